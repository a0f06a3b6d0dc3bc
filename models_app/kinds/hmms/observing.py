"""From a request's sequences to the arrays that an emission takes."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from models_app.compute.arrays import plain
from models_app.compute.errors import InputError, quoted
from models_app.compute.hmm.gaussian import LARGEST_VALUE
from models_app.compute.hmm.model import Observations
from models_app.compute.hmm.poisson import LARGEST_COUNT, with_factorials
from models_app.intake.column import Column
from models_app.intake.sequences.model import GAP, Sequences
from models_app.intake.sequences.roles import settle_roles
from models_app.intake.table import Table
from models_app.kinds.contract import Inputs
from models_app.kinds.hmms.model import HiddenModel, Model, WindowModel
from models_app.kinds.sequence_options import (
    Size,
    gives_sequences,
    read_sequences,
    sequence_size,
    sequence_table,
    unknown_note,
)
from models_app.report import Public
from models_app.wording import number

_SEPARATOR, _LETTER = re.compile(r"[\s,;>→]"), re.compile(r"[^\W\deE]")
_COUNT_NAME = re.compile(
    r"(?i)count(?!r|y)|^(n|num|number)(\b|_)|events|arrivals|calls|cases|claims|defects|errors|visits|goals"
)


def emission_for(columns: list[Column]) -> str:
    """The emission that suits observations pooled from these columns."""
    if any(column.type != "number" for column in columns):
        return "categorical"
    low, high = min(float(each.low or 0) for each in columns), max(float(each.high or 0) for each in columns)
    distinct, whole = max(column.distinct for column in columns), all(column.whole for column in columns)
    if whole and low >= 0 and high <= LARGEST_COUNT and _COUNT_NAME.search(columns[0].name):
        return "poisson"
    if whole and distinct <= (4 if low == 0 else 12) and (high - low < 12 or distinct * 10 <= _rows(columns[0])):
        return "categorical"
    # Counts come near to zero now and then. Whole numbers that stay far from it are rounded measurements.
    return "poisson" if whole and 0 <= low <= high / 4 and high <= 1000 else "gaussian"


def _rows(column: Column) -> int:
    return sum(count for _, count in column.commonest)


def emission_in(table: Table, options: dict[str, object]) -> str | None:
    """From the columns' profiles alone. None where the observations must first be split out of their cells."""
    roles = settle_roles(table, options)
    if roles.split:
        return "categorical" if roles.split == "characters" else None
    columns = [table.column(name) for name in roles.step_columns(table)]
    if set(roles.recode) & {column.name for column in columns}:
        return None
    return "gaussian" if len(roles.value) > 1 else emission_for(columns)


def choose_emission(inputs: Inputs) -> str:
    options = inputs.options
    if options["emission"] != "auto":
        return str(options["emission"])
    table = sequence_table(inputs)
    if table is not None and (emission := emission_in(table, options)):
        return emission
    lists = options.get("sequences") or []
    if any(isinstance(step, list) for run in (lists.values() if isinstance(lists, dict) else lists) for step in run):
        return "gaussian"
    symbols = read_sequences(inputs).symbols
    numbers = pl.Series(symbols, dtype=pl.String).cast(pl.Float64, strict=False).to_numpy()
    if not np.isfinite(numbers).all():
        return "categorical"
    whole = bool((numbers == numbers.round()).all())
    return emission_for([Column("", "number", 0, len(numbers), whole, numbers.min(), numbers.max())])


def observations(sequences: Sequences, emission: str, symbols: int = 0) -> Observations:
    """A symbol beyond the model's first `symbols` counts as missing."""
    if emission == "categorical":
        codes = sequences.codes
        data = plain(np.where(codes < symbols, codes, GAP) if len(sequences.symbols) > symbols else codes, np.int32)[
            None
        ]
    else:
        data = plain(sequences.values.T, np.float64)
        _refuse(sequences, np.abs(data) > LARGEST_VALUE, "is too large to work with")
    if emission == "poisson":
        if len(data) > 1:
            raise InputError("Counts come from one column. Several can be read only as measurements.", "value")
        is_no_count = (data < 0) | (data > LARGEST_COUNT) | (data > np.floor(data))
        _refuse(sequences, is_no_count, f"is not a count: a whole number from 0 to {number(LARGEST_COUNT)}")
        data = with_factorials(data[0])
    weights = np.ones(len(sequences)) if sequences.weights is None else sequences.weights[sequences.offsets[:-1]]
    seen = Observations(data, plain(sequences.offsets, np.int64), plain(weights, np.float64))
    if sequences.weights is not None and (seen.step_weights() != sequences.weights).any():
        raise InputError(
            "A weight counts a whole sequence, so it must be the same on all of that sequence's rows.", "weight"
        )
    return seen


def _refuse(sequences: Sequences, wrong: np.ndarray, why: str) -> None:
    if wrong.any():
        step, column = np.argwhere(wrong.T)[0].tolist()
        owner = int(sequences.owners()[step])
        place = f"step {step - sequences.offsets[owner] + 1:,} of sequence {quoted(sequences.ids[owner])}"
        place = place if sequences.rows is None else f"row {sequences.rows[step]:,}"
        raise InputError(f"{sequences.values[step, column]:.10g}, at {place}, {why}.", "value")


@dataclass(frozen=True)
class Subject:
    """The sequences that a question is about. An answer about the fitted ones is private."""

    sequences: Sequences
    public: bool
    notes: list[str]

    def said(self, text: str) -> str:
        return Public(text) if self.public else text


def fitted_sequences(model: Model) -> Sequences | None:
    keeper = model if isinstance(model, WindowModel) else model.training
    return keeper.sequences if keeper else None


def subject_size(model: Model, inputs: Inputs) -> Size:
    if gives_sequences(inputs):
        return sequence_size(inputs, model.reading)
    fitted = fitted_sequences(model)
    return Size(fitted.steps, len(model.symbols), len(fitted)) if fitted else Size()


def subject_of(model: Model, inputs: Inputs) -> Subject:
    """The sequences in the request or, where it has none, those of the fit."""
    fitted = fitted_sequences(model)
    if not gives_sequences(inputs) and fitted and inputs.sees_rows:
        if named := [name for name in ("value", "group", "time", "keep") if inputs.options.get(name)]:
            raise InputError("This applies to new data. Give a `dataset` or `text` with it.", named[0])
        return Subject(fitted, False, [])
    sequences = read_sequences(
        _with_typed_steps(model, inputs), numeric=not model.symbols, fitted=model.reading, known=model.symbols
    )
    if isinstance(model, HiddenModel) and not model.symbols and sequences.values.shape[1] != len(model.columns):
        wanted = " and ".join(map(quoted, model.columns))
        raise InputError(f"Each step needs a number for {wanted}, and these have {sequences.values.shape[1]} a step.")
    unknown = unknown_note(sequences, len(model.symbols)) if model.symbols else []
    return Subject(replace(sequences, weights=None), True, [*map(Public, unknown), *sequences.notes])


def _with_typed_steps(model: Model, inputs: Inputs) -> Inputs:
    """A few typed steps can look like a header or a string of characters, but the model knows what a step is."""
    source = "history" if "history" in inputs.options else "text"
    typed = inputs.options.get(source)
    if not isinstance(typed, str) or not typed.strip() or {"split", "value", "first_step"} & set(inputs.options):
        return inputs
    has_columns = isinstance(model, HiddenModel) and len(model.columns) > 1
    steps = _rows_of_numbers(typed.strip()) if has_columns else _step_a_line(typed.strip(), model.symbols)
    options = {name: value for name, value in inputs.options.items() if name != source}
    return replace(inputs, options={**options, "history": steps}) if steps else inputs


def _step_a_line(typed: str, symbols: tuple[str, ...]) -> list[str]:
    lines = [line.strip() for line in typed.splitlines()]
    if any(_SEPARATOR.search(line) for line in set(lines) - set(symbols)):
        return []
    is_one_word = len(lines) == 1 and any(len(symbol) > 1 for symbol in symbols)
    return lines if (lines[0] in symbols or is_one_word if symbols else not _LETTER.search(lines[0])) else []


def _rows_of_numbers(typed: str) -> list[list[str]]:
    """A step to a line, or with semicolons between the steps."""
    lines = [line.strip() for line in re.split("\n" if "\n" in typed else "[;>]", typed) if line.strip()]
    if not lines or _LETTER.search(lines[0]):
        return []
    return [re.split(r"\s*[;\t]\s*|,\s+|\s+" if re.search(r"[;\s]", line) else ",", line) for line in lines]
