"""Probabilities as people type them: 0.25, 0,25, 1/4 or 25%, in rows that may be a little off."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.serializers import ValidationError

from models_app.compute.arrays import Floats
from models_app.compute.errors import InputError, quoted, unknown
from models_app.kinds.options import as_label

TOLERANCE = 0.02

_PROBABILITY_SCHEMA = {"oneOf": [{"type": "number", "minimum": 0}, {"type": "string", "example": "1/3"}]}
_DISTRIBUTION_SCHEMA = {"type": "object", "additionalProperties": _PROBABILITY_SCHEMA}


def parse_probability(typed: object) -> float:
    text = str(typed).strip().replace(",", ".")
    top, slash, bottom = text.removesuffix("%").partition("/")
    try:
        value = float(top) / (float(bottom) if slash else 1) / (100 if text.endswith("%") else 1)
    except (ValueError, ZeroDivisionError):
        value = math.nan
    if not 0 <= value < math.inf:
        raise InputError(f"{quoted(typed)} is not a probability. Write it as 0.25, 1/4 or 25%.")
    return value


def normalised(values: Floats, what: str, field: str | None = None) -> Floats:
    """Scaled to sum to 1, where the sum is already within 2% of 1 or of 100. `what` opens the refusal."""
    total = float(values.sum())
    if min(abs(total - 1), abs(total / 100 - 1)) > TOLERANCE + 1e-12:
        raise InputError(f"{what} add up to {total:.6g}, and must add up to 1 (or 100%).", field)
    return values / total


def distribution_over(states: Sequence[str], given: Mapping[str, float], what: str, field: str) -> Floats:
    """`given` as a vector in the order of `states`, in which a state that is not named has no probability."""
    position = {state: index for index, state in enumerate(states)}
    values = np.zeros(len(states))
    for state, probability in given.items():
        if state not in position:
            raise unknown("state", state, states, field)
        values[position[state]] = probability
    return normalised(values, what, field)


def _by_label(data: Any, shape: str) -> dict[str, Any]:
    if not isinstance(data, Mapping):
        raise ValidationError(f"Give an object such as {shape}.")
    entries = {as_label(key): value for key, value in data.items()}
    if "" in entries or len(entries) < len(data):
        raise ValidationError("Each state needs a name of its own.")
    return entries


def _distribution(data: Any, place: str = "") -> dict[str, float]:
    parsed = {}
    for state, typed in _by_label(data, '{"rain": 0.3, "sun": 0.7}').items():
        try:
            parsed[state] = 0.0 if typed in ("", None) else parse_probability(typed)
        except InputError as error:
            raise ValidationError(f"At {place}{quoted(state)}: {error.message}") from None
    return parsed


@extend_schema_field(_DISTRIBUTION_SCHEMA)
class DistributionField(serializers.JSONField):
    """{state: probability}. Its sum is checked by `distribution_over`, once the states are known."""

    widget = "distribution"

    def to_internal_value(self, data: Any) -> Any:
        return _distribution(data)


@extend_schema_field({"type": "object", "additionalProperties": _DISTRIBUTION_SCHEMA})
class MatrixField(serializers.JSONField):
    """{row: {column: probability}}, which the form shows as a grid that takes a paste from a spreadsheet."""

    widget = "matrix"

    def to_internal_value(self, data: Any) -> Any:
        rows = _by_label(data, '{"rain": {"rain": 0.3, "sun": 0.7}}')
        return {name: _distribution(row, f"row {quoted(name)}, column ") for name, row in rows.items()}
