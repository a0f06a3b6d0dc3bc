"""The options that say how a file is read, and which of its rows a fit takes."""

import math
from itertools import pairwise
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.serializers import ValidationError

from models_app.compute.errors import listed, quoted
from models_app.intake.overrides import DELIMITERS
from models_app.kinds.options import Label, LabelsField, Options, as_label

_TESTS = ("in", "not", "min", "max", "missing")
_MOST_BINS = 1_000


def _label(value: Any, column: str) -> str:
    if isinstance(value, list | dict):
        raise ValidationError(f"A value for {quoted(column)} must be text or a number.")
    return "" if value is None else as_label(str(value).lower() if isinstance(value, bool) else value)


class _ByColumn(serializers.Field[Any, Any, Any, Any]):
    example: str

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, dict):
            raise ValidationError(f"Give an object whose keys are columns, such as {self.example}.")
        return {as_label(column): self.rule(column, rule) for column, rule in data.items()}

    def to_representation(self, value: Any) -> Any:
        return value

    def rule(self, column: str, rule: Any) -> dict[str, Any]:
        raise NotImplementedError


@extend_schema_field({"type": "object", "additionalProperties": {}})
class WhereField(_ByColumn):
    example = '{"region": ["north", "east"], "age": {"min": 18}}'

    def rule(self, column: str, rule: Any) -> dict[str, Any]:
        tests = rule if isinstance(rule, dict) else {"in": rule}
        if not tests or set(tests) - set(_TESTS):
            raise ValidationError(f"For {quoted(column)}, give a value, a list, or any of {listed(_TESTS)}.")
        return {test: self._operand(column, test, operand) for test, operand in tests.items()}

    def _operand(self, column: str, test: str, operand: Any) -> Any:
        if test == "missing":
            return serializers.BooleanField().to_internal_value(operand)
        if test in ("in", "not"):
            return [_label(value, column) for value in (operand if isinstance(operand, list) else [operand])]
        return operand if _is_number(operand) else _label(operand, column)


@extend_schema_field({"type": "object", "additionalProperties": {"type": "object", "additionalProperties": {}}})
class RecodeField(_ByColumn):
    example = '{"weather": {"drizzle": "rain"}, "age": {"bins": [18, 65]}}'

    def rule(self, column: str, rule: Any) -> dict[str, Any]:
        if not isinstance(rule, dict) or not rule:
            raise ValidationError(f"For {quoted(column)}, give new labels or bins, as in {self.example}.")
        if isinstance(rule.get("bins"), list):
            return self._bins(column, rule)
        return {as_label(old): _label(new, column) for old, new in rule.items()}

    def _bins(self, column: str, rule: dict[str, Any]) -> dict[str, Any]:
        cuts, names = rule["bins"], rule.get("names")
        if set(rule) - {"bins", "names"}:
            raise ValidationError(f"Bins for {quoted(column)} take only 'bins' and 'names'.")
        if not 0 < len(cuts) <= _MOST_BINS or not all(map(_is_number, cuts)) or any(a >= b for a, b in pairwise(cuts)):
            raise ValidationError(f"Bins for {quoted(column)} need 1 to {_MOST_BINS:,} cut points, in rising order.")
        if names is None:
            return {"bins": cuts}
        if not isinstance(names, list) or len(names) != len(cuts) + 1:
            raise ValidationError(f"The cut points of {quoted(column)} make {len(cuts) + 1} bins. Name each, or none.")
        return {"bins": cuts, "names": [_label(name, column) for name in names]}


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e308 and math.isfinite(value)


class RowOptions(Options):
    """A base for the options of every fit on a dataset. `Table.select` applies them."""

    where = WhereField(
        required=False,
        label="Filter rows",
        help_text="Keeps the rows that pass every test. For each column give a value, a list of values, or an object "
        f"with any of `in`, `not`, `min`, `max` and `missing`: `{WhereField.example}`.",
    )
    recode = RecodeField(
        required=False,
        label="Recode values",
        help_text="For each column (`*` for all), old labels with their new ones, or the cut points that bin its "
        f"numbers: `{RecodeField.example}`.",
    )


class ReadingOptions(Options):
    """How to read a file. Whatever is left out is worked out from the file."""

    encoding = Label(required=False, max_length=40, label="Encoding", help_text="Such as utf-8 or windows-1252.")
    delimiter = serializers.CharField(
        required=False,
        trim_whitespace=False,
        max_length=12,
        label="Separator",
        help_text=f"What parts the cells: one character, or any of {', '.join(DELIMITERS)}.",
    )
    decimal = serializers.ChoiceField(
        [(".", "Point, as in 1,234.5"), (",", "Comma, as in 1.234,5")],
        required=False,
        label="Decimal mark",
        help_text="The mark before a number's decimals.",
    )
    header = serializers.BooleanField(
        required=False, allow_null=True, label="Header", help_text="Whether the first row names the columns."
    )
    sheet = Label(required=False, label="Sheet", help_text="A workbook's sheet, by name or by number from 1.")
    missing = LabelsField(
        child=Label(allow_blank=True),
        max_length=1_000,
        label="Missing values",
        help_text="The cells that count as missing, in place of NA, N/A, NaN, #N/A, null and ?. Empty cells always do.",
    )
    dates = serializers.ChoiceField(
        [("day-first", "Day first"), ("month-first", "Month first"), ("year-first", "Year first")],
        required=False,
        label="Date order",
        help_text="How to read a date such as 03/04/26.",
    )
    case = serializers.ChoiceField(
        [("merge", "Rain and rain are one label"), ("keep", "Rain and rain are two labels")],
        required=False,
        label="Letter case",
        help_text="By default ordinary words are merged, and codes such as AA and Aa are kept apart.",
    )
    layout = serializers.ChoiceField(
        [
            ("table", "A table"),
            ("lines", "One sequence a line"),
            ("string", "Strings of characters"),
            ("text", "Running text"),
            ("fasta", "FASTA"),
            ("conll", "CoNLL"),
        ],
        required=False,
        label="Layout",
        help_text="What a text file holds.",
    )
    skip = serializers.IntegerField(
        required=False, min_value=0, max_value=1_000_000, label="Lines to skip", help_text="Lines above the table."
    )
    keep_rows = serializers.BooleanField(
        required=False,
        allow_null=True,
        label="Totals and units",
        help_text="Keep as data the rows that look like totals, units or a footer.",
    )
