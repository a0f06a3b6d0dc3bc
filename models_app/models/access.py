"""The one rule behind every page, route, download and job: you reach what lies in a workspace that you belong to."""

from dataclasses import dataclass
from typing import Any, Self
from uuid import UUID

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import models
from django.http import Http404


class Role(models.TextChoices):
    VIEWER = "viewer"
    EDITOR = "editor"
    OWNER = "owner"


@dataclass(frozen=True)
class Caller:
    """Who is asking, within the limits of the token that they ask with."""

    user: User
    only_workspace: UUID | None = None
    read_only: bool = False

    def may(self, needed: Role, held: str) -> bool:
        return Role.values.index(needed) <= Role.values.index(Role.VIEWER if self.read_only else held)

    def require(self, needed: Role, held: str) -> None:
        if self.read_only and needed != Role.VIEWER:
            raise PermissionDenied("This token is read-only.")
        if not self.may(needed, held):
            raise PermissionDenied(f"This needs the {needed} role in the workspace, and yours is {held}.")

    def require_whole_account(self) -> None:
        if self.read_only or self.only_workspace:
            raise PermissionDenied("This needs a token that is neither read-only nor limited to one workspace.")


class Guarded(models.QuerySet[Any]):
    """Rows that belong to a workspace, which `to_workspace` leads to."""

    to_workspace = "workspace__"

    def visible_to(self, caller: Caller) -> Self:
        """Each row also gets the caller's `role` in its workspace."""
        member = f"{self.to_workspace}memberships__"
        rows = self.filter(**{f"{member}user": caller.user.pk}).annotate(role=models.F(f"{member}role"))
        return rows.filter(**{f"{self.to_workspace}id": caller.only_workspace}) if caller.only_workspace else rows

    def fetch(self, caller: Caller, pk: object, needed: Role = Role.VIEWER) -> Any:
        """The row, or 404 where the caller may not see it, or 403 where they may see it but lack the role."""
        try:
            row = self.visible_to(caller).get(pk=pk)
        except (self.model.DoesNotExist, ValidationError, ValueError):
            raise Http404(f"There is no such {self.model._meta.verbose_name}.") from None
        caller.require(needed, row.role)
        return row
