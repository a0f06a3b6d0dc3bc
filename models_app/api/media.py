"""Request and response bodies."""

from typing import Any

import orjson
from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from rest_framework.exceptions import ParseError
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer

from models_app.report import to_json


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: Any, media_type: Any = None, parser_context: Any = None) -> Any:
        if int(parser_context["request"].META.get("CONTENT_LENGTH") or 0) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            raise RequestDataTooBig
        return parse_json(stream.read())


def parse_json(text: bytes | str) -> Any:
    try:
        parsed = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise ParseError(f"This is not valid JSON: {error}.") from None
    if not isinstance(parsed, dict):
        raise ParseError("Send the options as a JSON object.")
    return parsed


class JsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(self, data: Any, accepted_media_type: Any = None, renderer_context: Any = None) -> bytes:
        return b"" if data is None else to_json(data)


class CsvRenderer(BaseRenderer):
    """Only lets `?format=csv` be chosen: the view streams the file itself."""

    media_type = "text/csv"
    format = "csv"
