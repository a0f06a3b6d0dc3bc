"""A table's columns as a classifier reads them: a label for each row, and numbers and categories or a text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats, Ints
from models_app.compute.classify.rows import Rows
from models_app.compute.errors import InputError, listed, quoted
from models_app.intake.predictors import default_columns
from models_app.intake.sequences.symbols import encode
from models_app.intake.table import Table
from models_app.wording import counted

MOST_CLASSES = 500
_LARGEST = 1e100
_MICROSECONDS_A_DAY = 86_400e6


@dataclass(frozen=True)
class Labelled:
    """The rows that have a target. `labels` holds each one's position in `classes`."""

    table: Table
    target: str
    classes: tuple[str, ...]
    labels: Ints
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Predictor:
    """A column to predict from. Its `type` is "number", "time" (counted in days) or "text", which has `categories`.

    identifying: its categories may name people or rows.
    """

    name: str
    type: str
    categories: tuple[str, ...] = ()
    identifying: bool = False

    @cached_property
    def codes(self) -> dict[str | None, int]:
        return {category: code for code, category in enumerate(self.categories)}


def read_labelled(table: Table, options: Mapping[str, Any]) -> Labelled:
    table = table.select(options.get("where"), options.get("recode"))
    target = table.column(options["target"], "target").name
    coded = encode(table.packed_labels(target, "target"))
    if len(coded.names) < 2:
        found = f"only {listed(coded.names)}" if coded.names else "no values"
        raise InputError(f"{quoted(target)} has {found}. A classifier needs two labels or more.", "target")
    if len(coded.names) > MOST_CLASSES:
        raise too_many_labels(target, len(coded.names))
    kept = np.flatnonzero(coded.codes >= 0)
    if len(kept) == table.rows:
        return Labelled(table, target, coded.names, coded.codes, ())
    note = f"{counted(table.rows - len(kept), 'row')} dropped for having no {quoted(target)}."
    return Labelled(table.take(kept), target, coded.names, coded.codes[kept], (note,))


def too_many_labels(target: str, count: int) -> InputError:
    return InputError(
        f"{quoted(target)} has {count:,} different values. A classifier predicts one of a few labels, at most "
        f"{MOST_CLASSES} and with several rows of each. Choose another column, or group this one's values first.",
        "target",
    )


def chosen_columns(table: Table, options: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """The columns to predict from, and a note on any that were left out by default."""
    target = table.column(options["target"], "target").name
    defaults, notes = default_columns(table, besides=[target])
    named = dict.fromkeys(table.column(name, "columns").name for name in options.get("columns", ()))
    names = [name for name in named if name != target] if named else defaults
    # A form sends back the default columns as its own choice.
    return names, notes if names == defaults else []


def learn_predictors(table: Table, names: Sequence[str]) -> tuple[tuple[Predictor, ...], Rows]:
    if not names:
        raise InputError(
            "There is no column to predict from. IDs, names, dates and free text are used only if you choose them.",
            "columns",
        )
    predictors, codes = [], []
    for column in map(table.column, names):
        if column.type == "text":
            coded = encode(table.packed_labels(column.name, "columns"))
            predictors.append(Predictor(column.name, "text", coded.names, column.is_id or column.is_prose))
            codes.append(coded.codes)
        else:
            predictors.append(Predictor(column.name, column.type))
    return tuple(predictors), _rows(table, predictors, codes)


def read_rows(table: Table, predictors: Sequence[Predictor]) -> tuple[Rows, list[str]]:
    """New rows in a model's terms, and notes on categories that it never saw. An absent column is all missing."""
    codes, notes = [], []
    for predictor in predictors:
        if predictor.type != "text":
            continue
        if not table.has(predictor.name):
            codes.append(np.full(table.rows, -1))
            continue
        found, strangers = known_codes(table.labels(predictor.name, keep=predictor.categories), predictor.codes)
        codes.append(found)
        if strangers:
            notes.append(f"The model never saw {listed(strangers, 5)} in {quoted(predictor.name)}: taken as missing.")
    return _rows(table, predictors, codes), notes


def known_codes(values: pl.Series, codes: Mapping[Any, int]) -> tuple[Ints, list[str]]:
    """Each value's code, or -1; and the values that have none."""
    if len(values) < 200:
        given = values.to_list()
        strangers = [value for value in dict.fromkeys(given) if value is not None and value not in codes]
        return np.array([codes.get(value, -1) for value in given], np.int32), strangers
    coded = encode(values)
    known = np.array([*(codes.get(name, -1) for name in coded.names), -1], np.int32)
    return known[coded.codes], [name for name in coded.names if name not in codes]


def numbers_first(predictors: Sequence[Predictor]) -> list[Predictor]:
    """In the order of the columns of `Rows`."""
    return sorted(predictors, key=lambda predictor: predictor.type == "text")


def _rows(table: Table, predictors: Sequence[Predictor], codes: list[Ints]) -> Rows:
    numbers = [_numbers(table, predictor) for predictor in predictors if predictor.type != "text"]
    return Rows(
        np.array(numbers, np.float64).reshape(-1, table.rows).T,
        np.array(codes, np.int32).reshape(-1, table.rows).T,
        tuple(len(predictor.categories) for predictor in predictors if predictor.type == "text"),
    )


def _numbers(table: Table, predictor: Predictor) -> Floats:
    if not table.has(predictor.name):
        return np.full(table.rows, np.nan)
    if predictor.type == "time":
        return table.times(predictor.name).dt.epoch("us").to_numpy() / _MICROSECONDS_A_DAY
    values = table.numbers(predictor.name).to_numpy()
    for index in np.flatnonzero(np.abs(values) > _LARGEST)[:1].tolist():
        row = table.row_numbers[index]
        raise InputError(f"Row {row:,} of {quoted(predictor.name)} is {values[index]:g}, which is too large to use.")
    return values
