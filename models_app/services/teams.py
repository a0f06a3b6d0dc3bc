"""Workspaces, their members, and invitations."""

import secrets
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.http import Http404
from django.utils import timezone
from rest_framework import serializers

from models_app.kinds.options import Options
from models_app.models import Caller, Invitation, Job, Membership, Role, ShareLink, Token, Workspace
from models_app.models.base import NAME_LENGTH
from models_app.models.teams import digest_of
from models_app.services import jobs
from models_app.services.errors import Conflict


class WorkspaceOptions(Options):
    name = serializers.CharField(max_length=NAME_LENGTH, label="Name")


class RoleOptions(Options):
    role = serializers.ChoiceField(Role.choices, label="Role")


class InvitationOptions(Options):
    role = serializers.ChoiceField(Role.choices, default=Role.EDITOR.value, label="Role")
    days = serializers.IntegerField(default=7, min_value=1, max_value=90, label="Expires after (days)")


def home_of(user: User) -> Workspace:
    if home := Workspace.objects.filter(home_of=user).first():
        return home
    with transaction.atomic():
        home, is_new = Workspace.objects.get_or_create(home_of=user, defaults={"name": f"{user.username}’s workspace"})
        if is_new:
            home.memberships.create(user=user, role=Role.OWNER)
    return home


def workspaces_of(caller: Caller) -> Any:
    home_of(caller.user)
    return Workspace.objects.visible_to(caller).order_by("created")


@transaction.atomic
def create_workspace(caller: Caller, data: Any) -> Workspace:
    caller.require_whole_account()
    workspace: Workspace = Workspace.objects.create(**WorkspaceOptions.parse(data))
    workspace.role = workspace.memberships.create(user=caller.user, role=Role.OWNER).role
    return workspace


def rename(workspace: Workspace, data: Any) -> None:
    workspace.name = WorkspaceOptions.parse(data)["name"]
    workspace.save(update_fields=["name"])


def members_of(workspace: Workspace) -> Any:
    return workspace.memberships.select_related("user").order_by("user__username")


@transaction.atomic
def set_role(workspace: Workspace, user_id: int, role: str | None) -> None:
    """No role removes the member. Their models stay; what would let them act or look in from outside does not."""
    members = list(workspace.memberships.select_for_update(of=["self"]).select_related("user").order_by("pk"))
    member = next((each for each in members if each.user_id == user_id), None)
    if member is None:
        raise Http404("There is no such member.")
    other_owners = [each for each in members if each != member and each.role == Role.OWNER and each.user.is_active]
    if member.role == Role.OWNER and role != Role.OWNER and not other_owners:
        raise Conflict("A workspace needs an owner. Make someone else an owner first.")
    theirs = {"created_by": user_id, "workspace": workspace}
    if role != Role.OWNER:
        Invitation.objects.filter(**theirs).delete()
        Workspace.objects.filter(pk=workspace.pk, home_of=user_id).update(home_of=None)
    if role in (None, Role.VIEWER):
        ShareLink.objects.filter(created_by=user_id, model__workspace=workspace).delete()
    if role:
        Membership.objects.filter(pk=member.pk).update(role=role)
    else:
        Token.objects.filter(**theirs).delete()
        jobs.cancel(Job.objects.filter(**theirs))
        member.delete()


def remove_member(caller: Caller, workspace: Workspace, user_id: int) -> None:
    """Owners remove anyone, and anyone may leave."""
    if user_id != caller.user.pk or caller.read_only:
        caller.require(Role.OWNER, workspace.role)
    set_role(workspace, user_id, None)


def invite(caller: Caller, workspace: Workspace, data: Any) -> tuple[Invitation, str]:
    """The invitation and its path, which cannot be shown again."""
    options, secret = InvitationOptions.parse(data), secrets.token_urlsafe(32)
    expires = timezone.now() + timedelta(days=options["days"])
    invitation = workspace.invitations.create(
        created_by=caller.user, role=options["role"], digest=digest_of(secret), expires=expires
    )
    return invitation, f"/join/{secret}/"


def open_invitations(workspace: Workspace) -> Any:
    return workspace.invitations.filter(expires__gt=timezone.now()).select_related("created_by").order_by("-created")


def withdraw(workspace: Workspace, invitation_id: UUID) -> None:
    if not workspace.invitations.filter(pk=invitation_id).delete()[0]:
        raise Http404("There is no such invitation.")


def find_invitation(secret: str) -> Invitation:
    found = Invitation.objects.filter(digest=digest_of(secret), expires__gt=timezone.now(), created_by__is_active=True)
    if invitation := found.select_related("workspace", "created_by").first():
        return invitation
    raise Http404("This invitation has been used, has expired or was withdrawn. Ask for a new one.")


@transaction.atomic
def accept(user: User, secret: str) -> Workspace:
    """Someone who is already a member keeps their role, and leaves the invitation unused."""
    invitation = find_invitation(secret)
    workspace = invitation.workspace
    member, is_new = workspace.memberships.get_or_create(user=user, defaults={"role": invitation.role})
    if is_new:
        withdraw(workspace, invitation.pk)
    workspace.role = member.role
    return workspace
