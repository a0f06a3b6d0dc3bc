"""Every refusal as an HTTP status with its messages. The pages use the same table."""

import logging
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied, RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from rest_framework.exceptions import APIException, ParseError, ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from models_app.api.media import JsonRenderer
from models_app.compute.errors import InputError
from models_app.services.errors import Busy, Conflict, outage

logger = logging.getLogger(__name__)


def as_refusal(error: Exception) -> APIException | None:
    match error:
        case APIException():
            return error
        case InputError():
            return ValidationError({error.field or "non_field_errors": [error.message]})
        case RecursionError():
            return ParseError("The input is nested too deeply.")
        case PermissionDenied():
            return _refusal(403, str(error) or "You may not do this.")
        case Conflict():
            return _refusal(409, str(error))
        case RequestDataTooBig() | TooManyFieldsSent() | TooManyFilesSent():
            most = f"{settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes and {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files"
            return _refusal(413, f"A request holds at most {most}. Upload large data as a dataset.")
        case Busy():
            return _refusal(429, str(error))
    if message := outage(error):
        logger.error("Could not serve a request", exc_info=error)
        return _refusal(503, message)
    return None


def _refusal(status: int, message: str) -> APIException:
    refusal = APIException(message)
    refusal.status_code = status
    return refusal


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    request = context["request"]
    request.accepted_renderer, request.accepted_media_type = JsonRenderer(), JsonRenderer.media_type
    return exception_handler(as_refusal(error) or error, context)
