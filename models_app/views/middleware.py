from collections.abc import Callable

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from rest_framework.exceptions import NotFound

from models_app.api.errors import as_refusal
from models_app.services.errors import messages_of

_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; frame-ancestors 'none'"
)

Handler = Callable[[HttpRequest], HttpResponse]


def content_security_policy(handle: Handler) -> Handler:
    def with_policy(request: HttpRequest) -> HttpResponse:
        response = handle(request)
        response["Content-Security-Policy"] = _POLICY
        return response

    return with_policy


class Refusals(MiddlewareMixin):
    """A service's refusal as a page or, for a form that a script sent, in the API's form."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        from_script = request.headers.get("X-Requested-With") == "fetch"
        refusal = NotFound(str(error)) if from_script and isinstance(error, Http404) else as_refusal(error)
        if refusal is None:
            return None
        if from_script:
            body = refusal.detail if isinstance(refusal.detail, dict) else {"detail": refusal.detail}
            return JsonResponse(body, status=refusal.status_code)
        reasons = [message for _, message in messages_of(refusal)]
        # Without the request, so that the page needs no database when that is what failed.
        page = "403.html" if refusal.status_code == 403 else "refused.html"
        return render(None, page, {"reasons": reasons}, status=refusal.status_code)
