"""Workspaces, and the ways into them."""

import hashlib
import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone

from models_app.models.access import Caller, Guarded, Role
from models_app.models.base import NAME_LENGTH, Record


def digest_of(secret: str) -> str:
    """Secrets are long and random, so one quick hash keeps them safe at rest."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Workspaces(Guarded):
    to_workspace = ""


class Workspace(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=NAME_LENGTH)
    created = models.DateTimeField(default=timezone.now)
    # Where this user's work goes when they name no workspace.
    home_of = models.OneToOneField(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    objects = Workspaces.as_manager()
    role: str

    def __str__(self) -> str:
        return self.name


class Membership(models.Model):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    role = models.CharField(max_length=10, choices=Role)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("user", "workspace", name="one_role_in_a_workspace")]

    def __str__(self) -> str:
        return f"{self.user} as {self.role}"


class Invitation(Record):
    """A single-use link into a workspace, deleted when it is used."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=10, choices=Role)
    digest = models.CharField(max_length=64, unique=True)
    expires = models.DateTimeField()


class Token(Record):
    """An API token of the user who created it. Revoking deletes it."""

    name = models.CharField(max_length=NAME_LENGTH)
    digest = models.CharField(max_length=64, unique=True)
    read_only = models.BooleanField(default=False)
    workspace = models.ForeignKey(Workspace, models.CASCADE, null=True, related_name="+")
    last_used = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name

    @property
    def caller(self) -> Caller:
        return Caller(self.created_by, self.workspace_id, self.read_only)
