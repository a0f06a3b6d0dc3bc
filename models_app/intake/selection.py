"""Filters and recodes: a fit's `where` and `recode`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from models_app.compute.errors import InputError, listed, quoted, unknown
from models_app.intake import labels as spelling
from models_app.intake.bins import bin_names
from models_app.intake.column import Column, Conventions
from models_app.intake.numbers import read_numbers
from models_app.intake.packing import Packed
from models_app.intake.profile import Profiled, profile
from models_app.intake.times import read_times
from models_app.wording import counted

if TYPE_CHECKING:
    from models_app.intake.table import Part, Table

EVERY_COLUMN = "*"


def select(
    table: Table, where: Mapping[str, Any], recode: Mapping[str, Any], group: str | None, new_data: bool
) -> Table:
    """Filters test the values in the file, before any recoding."""
    notes = []
    passing = pl.repeat(True, table.rows, eager=True)
    for name, rule in where.items():
        if new_data and not table.has(name):
            notes.append(f"This data has no column {quoted(name)}, so the model's filter on it was not applied.")
            continue
        column = table.column(name, "where")
        tests = rule if isinstance(rule, Mapping) else {"in": rule if isinstance(rule, list) else [rule]}
        passed, by_case = _filter(table, column, tests, group, new_data)
        before, passing = int(passing.sum()), passing & passed
        whole_cases = ", a value given once holding for its whole case" * by_case
        notes.append(
            f"The filter {quoted(column.name)} {_described(tests)} dropped "
            f"{counted(before - int(passing.sum()), 'row')} of {before:,}{whole_cases}."
        )
        if not passing.any():
            raise InputError(f"No row passes the filter. {' '.join(notes)}", "where")

    if not new_data:
        _check_old_labels(table, recode)
    chosen = table if passing.all() else table.take(passing.arg_true())
    for name, rule in recode.items():
        if name == EVERY_COLUMN or table.has(name) or not new_data:
            chosen = _recoded(chosen, _columns(table, name), rule)
            notes.append(_recode_note(name, rule))
    return replace(chosen, selection_notes=[*table.selection_notes, *notes])


def _filter(
    table: Table, column: Column, tests: Mapping[str, Any], group: str | None, new_data: bool
) -> tuple[pl.Series, bool]:
    """Which rows pass, and whether any took its value from another row of its case."""
    named = [str(value) for test in ("in", "not") for value in tests.get(test, ())]
    if tests.keys() <= {"min", "max"} and tests and not column.missing:
        return _within(table, column, tests), False
    labels = table.labels(column.name, keep=named)
    passed = pl.repeat(True, table.rows, eager=True)
    if "in" in tests:
        passed &= _among(table, column, labels, tests["in"], new_data)
    if "not" in tests:
        passed &= ~_among(table, column, labels, tests["not"], new_data)
    if "missing" in tests:
        passed &= labels.is_null() == tests["missing"]
    if "min" in tests or "max" in tests:
        # What `not` leaves out need not be a number.
        places = passed.arg_true()
        passed = passed.scatter(places, _within(table.take(places), column, tests))
    if group is None or not labels.has_nulls():
        return passed, False

    rows = pl.DataFrame({"case": table.ids(group, "group"), "label": labels, "passed": passed})
    given = pl.col("label").is_not_null()
    values_by_case = rows.filter(given).group_by("case").agg(pl.col("label").n_unique())["label"]
    if values_by_case.max() != 1:  # A measurement that changes within cases describes its own row.
        return passed, False
    of_case = pl.col("passed").filter(given).first().over("case")
    return rows.select(of_case.fill_null(pl.col("passed"))).to_series(), True


def _among(table: Table, column: Column, labels: pl.Series, wanted: list[Any], new_data: bool) -> pl.Series:
    """A number or time that no cell spells in the same way matches by its value."""
    texts = [str(value) for value in wanted]
    found = labels.is_in(texts).fill_null("" in texts)
    seen = {"", *labels.filter(found).unique().to_list()}
    for text in (text for text in texts if text not in seen):
        if column.type != "text":
            found |= _within(table, column, {"min": text, "max": text})
        elif not new_data:
            raise unknown(f"{quoted(column.name)} of", text, labels.drop_nulls().unique().sort(), "where")
    return found


def _within(table: Table, column: Column, tests: Mapping[str, Any]) -> pl.Series:
    bounds = {side: tests[side] for side in ("min", "max") if side in tests}
    as_times = column.type == "time" or any(re.match(r"\d{4}-\d", str(bound)) for bound in bounds.values())
    values = table.times(column.name, "where") if as_times else table.numbers(column.name, "where")
    inside = values.is_not_null()
    for side, bound in bounds.items():
        first, last = _span(column, str(bound)) if as_times else [_number(column, bound)] * 2
        inside &= values >= first if side == "min" else values <= last
    return inside.fill_null(False)


def _number(column: Column, bound: Any) -> float:
    reading = read_numbers(pl.Series([str(bound)]), [str(bound)], Conventions(likely_decimal="."))
    if reading.values[0] is None or reading.ambiguity:
        raise InputError(
            f"Filter {quoted(column.name)} by a plain number such as 1234.5, not {quoted(bound)}.", "where"
        )
    return float(reading.values[0])


def _span(column: Column, bound: str) -> tuple[datetime, datetime]:
    """The first and last moment of a time, so that a range that ends on a day or month takes in all of it."""
    period = "1y" if re.fullmatch(r"\d{4}", bound) else "1mo" if re.fullmatch(r"\d{4}-\d\d?", bound) else "1d"
    text = f"{bound}-01" if period == "1y" else bound
    reading = read_times(pl.Series([text]), [text], Conventions())
    if reading.values[0] is None or reading.ambiguity:
        raise InputError(f"Filter {quoted(column.name)} by a date such as 2026-01-31, not {quoted(bound)}.", "where")
    last = reading.values if ":" in bound else reading.values.dt.offset_by(period) - timedelta(microseconds=1)
    return reading.values[0], last[0]


def _described(tests: Mapping[str, Any]) -> str:
    def phrase(test: str, operand: Any) -> str:
        if test == "missing":
            return "is missing" if operand else "is given"
        if test in ("min", "max"):
            return f"is at {'least' if test == 'min' else 'most'} {operand}"
        return f"{'is' if test == 'in' else 'is not'} {'one of ' * (len(operand) > 1)}{listed(operand, 6)}"

    return " and ".join(phrase(test, operand) for test, operand in tests.items())


def _columns(table: Table, name: str) -> list[Column]:
    return list(table.columns) if name == EVERY_COLUMN and not table.has(name) else [table.column(name, "recode")]


def _is_binning(rule: Mapping[str, Any]) -> bool:
    return isinstance(rule.get("bins"), list)


def _check_old_labels(table: Table, recode: Mapping[str, Any]) -> None:
    for name, rule in recode.items():
        columns = _columns(table, name)
        if _is_binning(rule) or any(column.type == "number" for column in columns if name != EVERY_COLUMN):
            continue
        present = pl.concat([table.labels(column.name, keep=list(rule)).drop_nulls().unique() for column in columns])
        found = {"", *present.filter(present.is_in(list(rule)))}
        for old in (old for old in rule if old not in found):
            raise unknown(f"{quoted(name)} of", old, present.unique().sort(), "recode")


def _recoded(table: Table, columns: list[Column], rule: Mapping[str, Any]) -> Table:
    if len(columns) > 1:
        columns = [each for each in columns if not each.is_id and (each.type == "number" or not _is_binning(rule))]
    changed = [(_binned if _is_binning(rule) else _merged)(table, column, rule) for column in columns]
    by_name = {each.column.name: each for each in changed}

    def load(name: str, part: Part) -> Packed:
        return by_name[name].part(part) if name in by_name else table.load(name, part)

    profiles = tuple(by_name[column.name].column if column.name in by_name else column for column in table.columns)
    return replace(table, columns=profiles, load=load)


def _merged(table: Table, column: Column, rule: Mapping[str, Any]) -> Profiled:
    names = {str(old): "" if new is None else str(new) for old, new in rule.items()}
    cells = table.text(column.name)
    labels = table.labels(column.name, keep=[*names, *column.marks])
    if column.type == "number":  # -999 also names -999.0
        numbered = {value: new for old, new in names.items() if (value := _plain(old)) is not None}
        spelled = {
            cell: _plain(cell) for cell in cells.filter(cells.cast(float, strict=False).is_in(list(numbered))).unique()
        }
        names = {cell: numbered[value] for cell, value in spelled.items() if value in numbered} | names
    merged = spelling.renamed(labels.fill_null("") if "" in names else labels, names)
    marks = tuple(mark for mark in column.marks if mark not in names.values())
    conventions = replace(table.conventions, missing=marks, case="keep")
    return profile(spelling.without(merged, [""]), conventions)


def _plain(text: str) -> float | None:
    return float(text) if re.fullmatch(r"[+-]?[0-9]+(\.[0-9]+)?", text) else None


def _binned(table: Table, column: Column, rule: Mapping[str, Any]) -> Profiled:
    numbers = table.numbers(column.name, "recode")
    names = pl.Series(column.name, rule.get("names") or list(bin_names(rule["bins"])))
    places = pl.Series(np.searchsorted(rule["bins"], numbers.to_numpy(), side="right")).set(numbers.is_null(), None)
    return profile(spelling.without(names.gather(places), [""]), Conventions(missing=(), case="keep"))


def _recode_note(name: str, rule: Mapping[str, Any]) -> str:
    subject = "Every column" if name == EVERY_COLUMN else quoted(name)
    if _is_binning(rule):
        return f"{subject} was cut into bins: {listed(rule.get('names') or bin_names(rule['bins']), 8)}."
    changes = [f"{quoted(old)} to {quoted(new) if new else 'missing'}" for old, new in rule.items()]
    return f"{subject} was recoded: {', '.join(changes[:8])}{f', and {len(changes) - 8:,} more' * (len(changes) > 8)}."
