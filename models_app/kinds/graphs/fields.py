"""The kinds of value that a graph's options take."""

import math
import re
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.serializers import ValidationError

from models_app.compute.errors import InputError, quoted
from models_app.kinds.options import Label
from models_app.kinds.probabilities import parse_probability

_CELL_SCHEMA = {"oneOf": [{"type": "number"}, {"type": "string", "example": "1/3"}], "nullable": True}
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2},\d{3}")


def _cell(typed: Any) -> float | None:
    if typed is None or not (text := str(typed).strip().replace("−", "-")):
        return None
    if _THOUSANDS_OR_DECIMALS.fullmatch(text.removeprefix("-")):
        raise ValidationError(f"The comma in {quoted(text)} could mark thousands or decimals. Write it without one.")
    try:
        return parse_probability(text.removeprefix("-")) * (-1 if text.startswith("-") else 1)
    except InputError:
        raise ValidationError(f"{quoted(typed)} is not a number. Write it as 0.25, 1/4 or 25%.") from None


@extend_schema_field({"type": "array", "items": _CELL_SCHEMA})
class CellsField(serializers.Field[Any, Any, Any, Any]):
    """A flat list of numbers, in which null is a cell still to be filled in. One number may come without a list."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**{"required": False, **settings})

    def to_internal_value(self, data: Any) -> list[float | None]:
        cells = data if isinstance(data, list) else [data]
        if any(isinstance(cell, list) for cell in cells[:1]):
            raise ValidationError("Give one flat list, with the last variable of the scope changing fastest.")
        return [cell if type(cell) is float and math.isfinite(cell) else _cell(cell) for cell in cells]

    def to_representation(self, value: Any) -> Any:
        return value


class VariableField(Label):
    """A variable of the graph, which the form offers from a list."""

    widget = "state"


class StateField(Label):
    """The name of a state. JSON's true and false stand for those words."""

    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(str(data).lower() if isinstance(data, bool) else data)


class ByName(serializers.DictField):
    """A mapping whose keys are tidied as every name is."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**{"required": False, **settings})

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        given, label = super().to_internal_value(data), Label()
        tidied = {label.run_validation(name): value for name, value in given.items()}
        if len(tidied) < len(given):
            raise ValidationError("A name is given twice.")
        return tidied
