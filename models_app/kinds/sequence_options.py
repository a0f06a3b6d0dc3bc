"""The options through which chains, hidden Markov models and taggers take sequences, and the reading of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.serializers import ValidationError

from models_app.compute.errors import InputError, listed, quoted
from models_app.intake.read import read_text, table_from_rows
from models_app.intake.sequences.grid import GRIDS
from models_app.intake.sequences.guessing import guess_group, series_column
from models_app.intake.sequences.inline import read_lists, split_run
from models_app.intake.sequences.model import Reading, Sequences
from models_app.intake.sequences.read import TEXT_STEPS, Wanted, read_table
from models_app.intake.sequences.roles import Roles, settle_roles
from models_app.intake.sequences.symbols import characters, encode, pieces
from models_app.intake.table import Column, Table
from models_app.kinds.contract import Cost, Inputs
from models_app.kinds.options import ColumnField, ColumnsField, DatasetField, Options, Text, as_label

_SOURCES = ("dataset", "text", "sequences", "values", "history")
_COLUMN_ROLES = ("value", "group", "time", "weight", "label", "first_step", "last_step", "split", "keep", "where")
_SCALARS = {str, int, float, bool, type(None)}
_SCALAR_SCHEMA = {"oneOf": [{"type": "string"}, {"type": "number"}, {"type": "boolean"}], "nullable": True}
_RUN_SCHEMA = {"type": "array", "items": {"oneOf": [_SCALAR_SCHEMA, {"type": "array", "items": _SCALAR_SCHEMA}]}}


def _run(data: Any) -> list[Any]:
    if isinstance(data, list):
        kinds = set(map(type, data))
        if list in kinds:
            kinds = kinds - {list} | {type(cell) for step in data if isinstance(step, list) for cell in step}
        if kinds <= _SCALARS:
            return data
    raise ValidationError('A sequence is a list of its observations, such as ["sun", "rain", null, "sun"].')


@extend_schema_field(
    {"oneOf": [{"type": "array", "items": _RUN_SCHEMA}, {"type": "object", "additionalProperties": _RUN_SCHEMA}]}
)
class SequencesField(serializers.JSONField):
    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            return {as_label(name): _run(steps) for name, steps in data.items()}
        if not isinstance(data, list) or not all(isinstance(steps, list) for steps in data):
            raise ValidationError('Give a list of sequences, each a list, such as [["sun", "rain"], ["rain"]].')
        return [_run(steps) for steps in data]


@extend_schema_field({"oneOf": [{"type": "string"}, _RUN_SCHEMA]})
class RunField(serializers.JSONField):
    """One sequence, as a list or typed as `a > b`. Declared as `history` or `values`, `read_sequences` reads it."""

    widget = "text"

    def __init__(self, **settings: Any) -> None:
        super().__init__(**{"required": False, **settings})

    def to_internal_value(self, data: Any) -> Any:
        return data if isinstance(data, str) else _run(data)


class SequenceOptions(Options):
    """A kind that needs them adds `label`, `weight`, `ends`, `collapse` or `idle`, and may make `value` a list."""

    dataset = DatasetField()
    text = Text(required=False, label="Sequences", help_text="One sequence a line, or a table with a header.")
    sequences = SequencesField(
        required=False,
        label="Sequences as lists",
        help_text="Lists of observations, or such lists by id. Null is a gap.",
    )
    value = ColumnField(label="Observations", help_text="The column that holds what was seen at each step.")
    group = ColumnField(label="Case", help_text="Who or what each row is about. Cases are never joined.")
    time = ColumnField(("time", "number"), label="Time", help_text="Without one, rows are taken in their order.")
    first_step = ColumnField(label="First step", help_text="Where each row is a sequence: its first column.")
    last_step = ColumnField(label="Last step", help_text="Where each row is a sequence: its last column.")
    split = Text(
        required=False,
        max_length=20,
        label="Split into",
        help_text="Where each cell is a sequence: `characters`, `words`, or a separator such as `>`.",
        style={"widget": "text"},
    )
    step = serializers.ChoiceField(
        [
            ("auto", "Work it out from the times"),
            ("event", "Each row, whenever it came"),
            *((n, f"One {n}") for n in GRIDS),
        ],
        required=False,
        label="One step is",
        help_text="On a regular grid, a period without a row is a gap.",
    )


class NewSequenceOptions(SequenceOptions):
    """New data for a saved model. Roles that are left out are those of the fit."""

    keep = ColumnsField(label="Columns to keep", help_text="Copied into the answer.", max_length=100)


def weight_field() -> ColumnField:
    return ColumnField(("number",), label="Weight", help_text="How many times each row counts.")


@dataclass(frozen=True)
class Size:
    """A guess at how much data there is, made without reading it all, and at what reading it costs."""

    steps: float = 0
    symbols: float = 0
    sequences: float = 0
    columns: int = 1

    @property
    def cost(self) -> Cost:
        return Cost(0.002 + self.steps * self.columns * 1e-7, self.steps * (60 + 30 * self.columns))


def gives_sequences(inputs: Inputs) -> bool:
    return inputs.table is not None or any(inputs.options.get(name) is not None for name in _SOURCES)


def sequence_size(inputs: Inputs, fitted: Reading | None = None) -> Size:
    options, table = inputs.options, inputs.table
    if table is None:
        given = options.get("sequences") or [
            options.get("text") or options.get("values") or options.get("history") or ""
        ]
        runs = list(given.values() if isinstance(given, Mapping) else given)
        steps = sum(map(len, runs))
        return Size(steps, min(steps, 30 + steps**0.5), len(runs) + options.get("text", "").count("\n"))
    roles = settle_roles(table, options, fitted.roles if fitted else None)
    columns = [table.column(name) for name in roles.step_columns(table)]
    symbols = max(column.distinct for column in columns)
    if roles.first_step:
        return Size(table.rows * len(columns), symbols, table.rows)
    if roles.split:
        return _size_of_cells(table, columns[0], roles.split)
    return Size(table.rows, symbols, table.column(roles.group).distinct if roles.group else 1, len(columns))


def _size_of_cells(table: Table, column: Column, split: str) -> Size:
    """Scaled up from the beginnings of a few cells."""
    sample = (
        table.text(column.name).gather_every(table.rows // 200 + 1).str.slice(0, 200_000 // min(table.rows + 1, 200))
    )
    coded = characters(sample)[0] if split == "characters" else encode(pieces(sample, split)[0])
    growth = max(1, table.rows * column.mean_length / max(int(sample.str.len_bytes().sum()), 1))
    has_more = len(coded.names) > len(coded.codes) / 20
    return Size(len(coded.codes) * growth, len(coded.names) * (growth**0.7 if has_more else 1), table.rows)


def sequence_table(inputs: Inputs) -> Table | None:
    """The dataset, or the pasted `text` read like a file. None where the sequences came as lists."""
    options = inputs.options
    given = [name for name in _SOURCES[1:] if options.get(name) is not None] + ["dataset"] * (inputs.table is not None)
    if len(given) != 1:
        wrong = f"Give only one of {listed(given)}." if given else "Give a `dataset`, `text` or `sequences` to read."
        raise InputError(wrong, given[0] if given else "text")
    if given != ["text"]:
        return inputs.table
    if options.get("split") and not options.get("value"):
        lines = [{"sequence": line} for line in as_label(options["text"]).splitlines() if line.strip()]
        return _lines_table(lines) if lines else read_text("")
    return read_text(options["text"])


def _lines_table(lines: list[dict[str, Any]]) -> Table:
    return replace(table_from_rows(lines), layout="lines", has_header=False, roles={"value": "sequence"})


def read_sequences(
    inputs: Inputs,
    *,
    numeric: bool = False,
    fitted: Reading | None = None,
    known: Sequence[str] = (),
    known_labels: Sequence[str] = (),
    carry: Sequence[str] = (),
    amounts: Sequence[str] = (),
) -> Sequences:
    """The sequences that a request gives, by whichever option.

    numeric: read the observations as numbers.
    fitted, known, known_labels: a saved model's reading and names, where this is new data for it.
    carry: the options, besides `keep`, that name columns to bring along in `Sequences.carried`.
    amounts: the options that name columns of counts, which are carried as numbers under the option's own name.
    """
    options = inputs.options
    if fitted and fitted.step in TEXT_STEPS.values() and options.get("text") and not options.get("value"):
        options = {"split": fitted.roles.split, **options}
    table = sequence_table(replace(inputs, options=options))
    named = {field: options.get(field) or [] for field in ("keep", *carry)}
    columns = [
        (name, field) for field, names in named.items() for name in ([names] if isinstance(names, str) else names)
    ]
    counted = [(options[field], field) for field in amounts if options.get(field)]
    wanted = Wanted(numeric, known, known_labels, columns, fitted, counted)
    if table is not None:
        roles = settle_roles(table, options, fitted.roles if fitted else None)
        return _with_warning(read_table(table, roles, wanted), table)
    for field in (*_COLUMN_ROLES, *carry, *amounts):
        if options.get(field):
            raise InputError("This applies to a dataset or a pasted table, not to lists.", field)
    lists = options.get("sequences")
    if lists is None:
        run = options["values"] if options.get("values") is not None else options["history"]
        lists = [split_run(run, known) if isinstance(run, str) else run]
    return read_lists(lists, (fitted.roles if fitted else Roles()).with_options(options), wanted)


def _with_warning(sequences: Sequences, table: Table) -> Sequences:
    roles = sequences.reading.roles
    if roles.group or not roles.row_per_step:
        return sequences
    case = guess_group(table, (*roles.value, roles.time, roles.label))
    if not case and roles.time and table.column(roles.time).distinct <= table.rows / 2:
        case = series_column(table, table.column(roles.time))
    if case and case.name not in roles.value:
        return sequences.noting(
            f"All rows were read as one sequence. If {quoted(case.name)} tells cases apart, choose it as the case."
        )
    return sequences


def unknown_note(sequences: Sequences, known: int) -> list[str]:
    """Names the symbols beyond a model's `known` ones."""
    unknown = sequences.symbols[known:]
    return [f"The model has never seen {listed(unknown)}."] if unknown else []
