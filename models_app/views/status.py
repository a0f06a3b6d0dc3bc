import sys

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from models_app.services import worker
from models_app.services.errors import outage


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    try:
        status = "ready" if worker.is_ready() else "waiting for a worker"
    except DatabaseError:
        status = "no database"
    response = JsonResponse({"status": status}, status=200 if status == "ready" else 503)
    response._has_been_logged = True  # type: ignore[attr-defined]  # A probe's every try is not an error to log.
    return response


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": "There is no such route. /api/v1/docs/ lists them."}, status=404)
    reason = exception.args[0] if exception.args and isinstance(exception.args[0], str) else ""
    return render(request, "404.html", {"reason": reason}, status=404)


def server_error(request: HttpRequest) -> HttpResponse:
    """Also meets an outage that struck outside a view, such as while loading the session."""
    cause = outage(sys.exc_info()[1] or Exception())
    status = 503 if cause else 500
    if request.path.startswith("/api/") or request.headers.get("X-Requested-With") == "fetch":
        return JsonResponse({"detail": cause or "Something went wrong on our side. It is in the log."}, status=status)
    return render(None, "refused.html" if cause else "500.html", {"reasons": [cause] if cause else []}, status=status)
