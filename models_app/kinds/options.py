"""An option is declared once, here in DRF's terms, and serves the forms, the API and its schema.

A field's `label` and `help_text` are what the user reads. Its `widget`, or `style={"widget": ...}`, names the
template in `templates/fields/` that draws it.
"""

import math
import unicodedata
import uuid
from collections.abc import Mapping
from functools import cache
from typing import Any

import orjson
from django.utils.datastructures import MultiValueDict
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.serializers import ValidationError

from models_app.compute.errors import listed


class Options(serializers.Serializer[Any]):
    """Refuses what it does not know. `dataset` and `file`, where declared, are resolved before a kind sees them."""

    @classmethod
    @cache
    def shared(cls) -> "Options":
        """One instance for every request, since DRF takes longer to copy the fields than to validate with them."""
        return cls()

    @classmethod
    def parse(cls, data: Any) -> dict[str, Any]:
        return dict(cls.shared().run_validation(data))

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, MultiValueDict):
            data = self.from_form(data)
        if isinstance(data, Mapping) and (unknown := [key for key in data if key not in self.fields]):
            message = f"There is no such option. The options are {listed(self.fields, 60) or 'none'}."
            raise ValidationError({key: [message] for key in unknown})
        return super().to_internal_value(data)

    def from_form(self, form: MultiValueDict[str, Any]) -> dict[str, Any]:
        """A form as the JSON that means the same.

        Blanks and inputs whose names start with "_" are left out. A list comes as repeated inputs, a
        mapping as inputs named `option[key]`, and either may come as JSON text instead.
        """
        data: dict[str, Any] = {}
        for key, sent in form.lists():
            values = [value for value in sent if value != "" or getattr(self.fields.get(key), "allow_blank", False)]
            name, bracket, entry = key.partition("[")
            if not values or key == "csrfmiddlewaretoken" or key.startswith("_"):
                continue
            if bracket and isinstance(data.setdefault(name, {}), dict):
                data[name][entry.removesuffix("]")] = values[-1]
            else:
                data[key] = _form_value(self.fields.get(key), values)
        return data


def _form_value(field: Any, values: list[Any]) -> Any:
    last = values[-1]
    holds_text = isinstance(field, serializers.CharField | serializers.ChoiceField)
    if len(values) == 1 and not holds_text and isinstance(last, str) and last.lstrip().startswith(("[", "{")):
        try:
            return orjson.loads(last)
        except orjson.JSONDecodeError:
            pass  # A label may begin with a bracket; the field itself refuses anything else.
    return values if isinstance(field, serializers.ListField | serializers.MultipleChoiceField) else last


class Text(serializers.CharField):
    """Data that was typed or pasted, spaces and all."""

    widget = "textarea"

    def __init__(self, **settings: Any) -> None:
        super().__init__(trim_whitespace=False, **settings)
        # DRF looks for surrogates a character at a time, and both parsers have already refused them.
        self.validators = [check for check in self.validators if "Surrogate" not in type(check).__name__]


class Label(serializers.CharField):
    """The name of a state, a symbol or a variable. A number is taken as its text."""

    def to_internal_value(self, data: Any) -> str:
        return as_label(super().to_internal_value(data))


def as_label(value: object) -> str:
    return unicodedata.normalize("NFC", str(value).strip())


class ColumnField(Label):
    """A column of the dataset, which the form offers from a list. `types` narrows that list."""

    widget = "column"

    def __init__(self, types: tuple[str, ...] = (), **settings: Any) -> None:
        self.types = types
        super().__init__(**{"required": False, **settings})


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]})
class LabelsField(serializers.ListField):
    """Several names. One may be given without a list."""

    widget = "labels"

    def __init__(self, **settings: Any) -> None:
        super().__init__(**{"required": False, "child": Label(), **settings})

    def to_internal_value(self, data: Any) -> list[Any]:
        return super().to_internal_value([data] if isinstance(data, str | int | float) else data)


class ColumnsField(LabelsField):
    widget = "columns"

    def __init__(self, types: tuple[str, ...] = (), **settings: Any) -> None:
        self.types = types
        super().__init__(**settings)


@extend_schema_field(OpenApiTypes.UUID)
class DatasetField(serializers.CharField):
    """Declared as the option `dataset`, whose table then arrives in `Inputs.table`."""

    widget = "dataset"

    def __init__(self, **settings: Any) -> None:
        super().__init__(**{"required": False, "label": "Dataset", "help_text": "An uploaded dataset.", **settings})

    def to_internal_value(self, data: Any) -> str:
        try:
            return str(uuid.UUID(str(data)))
        except ValueError:
            raise ValidationError("This is not the id of a dataset.") from None


@extend_schema_field(OpenApiTypes.BINARY)
class UploadField(serializers.FileField):
    """Declared as the option `file`, which then arrives in `Inputs.file`. `accept` guides the browser's picker."""

    widget = "file"

    def __init__(self, accept: str = "", **settings: Any) -> None:
        self.accept = accept
        super().__init__(**{"required": False, "label": "File", **settings})


class Number(serializers.FloatField):
    """A finite number."""

    def to_internal_value(self, data: Any) -> float:
        value = super().to_internal_value(data)
        if isinstance(data, bool) or not math.isfinite(value):
            self.fail("invalid")
        return value


@extend_schema_field({"oneOf": [{"type": "integer"}, {"type": "string", "enum": ["auto"]}]})
class CountOrAuto(serializers.Field[Any, Any, Any, Any]):
    """A whole number within bounds, or "auto"."""

    widget = "count_or_auto"

    def __init__(self, min_value: int, max_value: int, **settings: Any) -> None:
        self.min_value, self.max_value = min_value, max_value
        super().__init__(**settings)

    def to_internal_value(self, data: Any) -> int | str:
        text = str(data).strip().lower().removesuffix(".0")
        if text == "auto":
            return text
        if text.isdecimal() and len(text) < 20 and self.min_value <= int(text) <= self.max_value:
            return int(text)
        raise ValidationError(f"Give a whole number from {self.min_value:,} to {self.max_value:,}, or 'auto'.")

    def to_representation(self, value: Any) -> Any:
        return value


def seed_field() -> serializers.IntegerField:
    return serializers.IntegerField(
        default=0, min_value=0, max_value=2**32 - 1, label="Seed", help_text="The same seed gives the same answer."
    )
