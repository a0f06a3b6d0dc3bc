from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from models_app.services import worker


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
