"""What the OpenAPI schema needs beyond the options, which describe themselves."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter
from rest_framework.fields import empty

from models_app.kinds.options import Options

VERSION = OpenApiParameter("version", str, description="A number or an alias. By default, the latest.")
FILE = {"type": "string", "format": "binary"}

_REFUSALS = {
    "400": "Bad input. Each key is an option, or `non_field_errors` or `detail`, and says what is wrong.",
    "401": "No token, or one that was revoked.",
    "403": "Your role or your token does not allow this.",
    "404": "It does not exist, or you may not see it.",
    "409": "Someone else changed it first, or it is in no state to allow this.",
    "413": "The request is too large.",
    "429": "Too much at once. Try again shortly.",
    "503": "The disk is full or the database is out of reach. Nothing was saved.",
}


class Schema(AutoSchema):
    def get_operation(self, *arguments: Any, **settings: Any) -> Any:
        operation = super().get_operation(*arguments, **settings)
        if operation:
            content = {"application/json": {"schema": {"type": "object"}}}
            operation["responses"] |= {
                code: {"description": text, "content": content} for code, text in _REFUSALS.items()
            }
        return operation

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> Any:
        schema = super()._map_basic_serializer(serializer, direction)
        return {**schema, "additionalProperties": False} if isinstance(serializer, Options) else schema


def combined(name: str, *parts: type[Options], without: tuple[str, ...] = (), optional: bool = False) -> type[Options]:
    """One request body that holds the options of all `parts`. With `optional`, any may be left out or null."""

    def get_fields(self: Options) -> dict[str, Any]:
        fields = {key: field for part in parts for key, field in part().get_fields().items() if key not in without}
        for field in fields.values() if optional else ():
            field.required, field.allow_null, field.default = False, True, empty
        return fields

    return type(name, (Options,), {"get_fields": get_fields, "__doc__": " "})
