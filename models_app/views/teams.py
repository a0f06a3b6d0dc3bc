"""The pages of a workspace's members and of one's own tokens."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from models_app.models import Role, Workspace
from models_app.services import accounts, teams
from models_app.views.context import SESSION_KEY, caller_of, current_workspace
from models_app.views.forms import Form


@require_safe
def switch(request: HttpRequest, pk: Any) -> HttpResponse:
    request.session[SESSION_KEY] = str(Workspace.objects.fetch(caller_of(request), pk).pk)
    return redirect("team" if "team" in request.GET else "home")


@require_safe
def team(request: HttpRequest) -> HttpResponse:
    workspace = current_workspace(request)
    is_owner = workspace.role == Role.OWNER
    context = {
        "workspace": workspace,
        "is_owner": is_owner,
        "roles": Role.choices,
        "members": teams.members_of(workspace),
        "invitations": teams.open_invitations(workspace) if is_owner else [],
        "invite_form": Form(teams.InvitationOptions, prefix="invite"),
        "rename_form": Form(teams.WorkspaceOptions, {"name": workspace.name}, "rename"),
        "new_form": Form(teams.WorkspaceOptions, prefix="new"),
    }
    return render(request, "teams/team.html", context)


@require_safe
def tokens(request: HttpRequest) -> HttpResponse:
    context = {"tokens": accounts.tokens_of(caller_of(request)), "form": Form(accounts.TokenOptions)}
    return render(request, "teams/tokens.html", context)
