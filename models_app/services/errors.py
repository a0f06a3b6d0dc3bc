"""Refusals beyond bad input, and the words for a failure."""

import errno
from collections.abc import Iterator
from typing import Any

from django.db import InterfaceError, OperationalError
from rest_framework.exceptions import ValidationError

from models_app.compute.errors import InputError


class Conflict(Exception):
    """Someone else changed it first, or it is in no state to allow this."""


class Busy(Exception):
    """The caller has asked for too much at once, and should try again shortly."""


def outage(error: BaseException) -> str | None:
    """What to tell the user where an error is the machine's trouble, and likely to pass."""
    text = str(error)
    is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    if is_full or "No space left on device" in text or "disk is full" in text:
        return "The server's disk is full, so nothing was saved. Try again once an administrator has made room."
    if isinstance(error, OperationalError | InterfaceError):
        return "The database could not be reached, so nothing was saved. Try again in a moment."
    if isinstance(error, MemoryError):
        return "The server ran out of memory. Try again, or with less data."
    return None


def messages_of(error: Exception) -> list[tuple[str, str]]:
    """Each of a refusal's messages, with the option that it concerns, if any."""
    if isinstance(error, InputError):
        return [(error.field or "", error.message)]
    if not isinstance(error, ValidationError):
        return [("", str(error))]
    by_field = error.detail if isinstance(error.detail, dict) else {"": error.detail}
    return [
        (str(field).removeprefix("non_field_errors"), message)
        for field, detail in by_field.items()
        for message in _flattened(detail)
    ]


def _flattened(detail: Any) -> Iterator[str]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            place = f"Item {key + 1}: " if isinstance(key, int) else "" if key == "non_field_errors" else f"{key}: "
            yield from (place + message for message in _flattened(inner))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _flattened(inner)
    else:
        yield str(detail)
