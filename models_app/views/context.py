"""Who is looking, and at which workspace."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from models_app.models import Caller, Role, Workspace
from models_app.services import teams

SESSION_KEY = "workspace"


def caller_of(request: Any) -> Caller:
    return Caller(request.user)


def workspaces_of(request: Any) -> list[Workspace]:
    if not hasattr(request, "workspaces"):
        request.workspaces = list(teams.workspaces_of(caller_of(request)))
    return request.workspaces


def current_workspace(request: HttpRequest) -> Workspace:
    chosen = [each for each in workspaces_of(request) if str(each.pk) == request.session.get(SESSION_KEY)]
    return chosen[0] if chosen else _home(request)


def writable_workspace(request: HttpRequest, preferred: object = None) -> Workspace:
    """Where something new goes: the preferred workspace or the current one, or failing the role there, one's own."""
    wanted = preferred or current_workspace(request).pk
    return next(
        (each for each in workspaces_of(request) if each.pk == wanted and each.role != Role.VIEWER), _home(request)
    )


def _home(request: HttpRequest) -> Workspace:
    return next(each for each in workspaces_of(request) if each.home_of_id == request.user.pk)


def navigation(request: HttpRequest) -> dict[str, Any]:
    return {
        "workspaces": SimpleLazyObject(lambda: workspaces_of(request)),
        "current_workspace": SimpleLazyObject(lambda: current_workspace(request)),
        "writable_workspace": SimpleLazyObject(lambda: writable_workspace(request)),
        "sends_mail": settings.SENDS_MAIL,
        "open_signup": settings.OPEN_SIGNUP,
    }
