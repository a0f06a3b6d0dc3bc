"""Guesses which columns hold sequences, from their names and profiles, for a form to start from."""

import re
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import polars as pl

from models_app.intake.sequences.symbols import ARROWS
from models_app.intake.table import Column, Table

_STATE = re.compile(
    r"(?i)activity|state|status|stage|event|(?<!trans)action|page|screen|channel|rating|grade|concept:name"
)
_CASE = re.compile(r"(?i)case|(?<![a-z])id\b|_id|user|customer|session|patient|account|visitor|subject|loan|player")
_TIME = re.compile(
    r"(?i)time|date|day|week|month|quarter|year|period|step|(?<![a-z])round|wave|position|^(t|ts|seq|order)$"
)
_WEIGHT = re.compile(r"(?i)^(weights?|counts?|n|freq|frequency|times|repeats)$")
_ARROW = re.compile(r"[\w)]\s*(?:[-=]*>|→)\s*[\w(/]")
_FROM, _TO = re.compile(r"(?i)^(from|source|origin|previous)"), re.compile(r"(?i)^(to\b|to_|target|destination|next)")


@dataclass(frozen=True)
class Guess:
    """`options` are roles by their names in the API. `strength`, from 0 to 1, is how surely these are sequences."""

    options: dict[str, Any]
    reason: str
    strength: float


def guess_roles(table: Table, numeric: bool = False) -> Guess | None:
    """`numeric` allows a measured number as the observation, where no column of labels stands out."""
    if "value" in table.roles:
        column = table.column(table.roles["value"])
        if not numeric and column.type == "number" and not _holds_labels(column, table) and "split" not in table.roles:
            return None
        if "split" not in table.roles and (paths := _paths(table)):
            return paths
        return Guess(dict(table.roles), "The file holds sequences.", 0.5 if table.layout in ("text", "conll") else 0.9)
    return _paths(table) or _pairs(table) or _panel(table) or _long(table, numeric)


def _paths(table: Table) -> Guess | None:
    for column in table.columns:
        if column.type != "text" or column.mean_length < 3:
            continue
        cells = [label for label, _ in column.commonest] or table.text(column.name).drop_nulls().head(50).to_list()
        if 4 * sum(bool(_ARROW.search(cell)) for cell in cells) > len(cells) > 0:
            options = {"value": column.name, "split": ARROWS[0], **_weight(table)}
            if case := next((each for each in table.columns if each.is_id and each is not column), None):
                options["group"] = case.name
            return Guess(options, f"Each row of {column.name} is a path.", 0.95)
    return None


def _weight(table: Table) -> dict[str, str]:
    counts = (each for each in table.columns if each.type == "number" and each.whole and _WEIGHT.search(each.name))
    return next(({"weight": each.name} for each in counts), {})


def _pairs(table: Table) -> Guess | None:
    for first, second in zip(table.names, table.names[1:], strict=False):
        if _FROM.search(first) and _TO.search(second):
            options = {"first_step": first, "last_step": second, **_weight(table)}
            return Guess(options, f"Each row is a move from {first} to {second}.", 0.8)
    return None


def _panel(table: Table) -> Guess | None:
    """The longest run of neighbouring columns whose names differ only in a date or number, and that share labels."""

    def stem(column: Column) -> str:
        return re.sub(
            r"jan\w*|feb\w*|mar\w*|apr\w*|may|ju[nl]\w*|aug\w*|sep\w*|oct\w*|nov\w*|dec\w*|\d+",
            "#",
            column.name.lower(),
        )

    runs = (list(run) for name, run in groupby(table.columns, stem) if "#" in name)
    steps = [each for each in max(runs, key=len, default=[]) if not each.is_id]
    if len(steps) < 3 or not all(each.type == "text" or (each.whole and each.distinct <= 50) for each in steps):
        return None
    labels = [{label for label, _ in each.commonest} for each in steps]
    if labels[1] and not labels[1] & (labels[0] | labels[2]):
        return None
    options = {"first_step": steps[0].name, "last_step": steps[-1].name}
    if case := next(
        (each for each in table.columns if each not in steps and (each.is_id or _CASE.search(each.name))), None
    ):
        options["group"] = case.name
    reason = f"Each row is a sequence, from {steps[0].name} to {steps[-1].name}."
    return Guess(options, reason, 0.9 if table.has_header else 0.6)


def _holds_labels(column: Column, table: Table) -> bool:
    if column.type == "time" or column.is_prose or column.distinct < 2:
        return False
    return (
        column.distinct <= max(12, table.rows // 2) if column.type == "text" else column.whole and column.distinct <= 20
    )


def guess_group(table: Table, besides: tuple[str | None, ...] = ()) -> Column | None:
    """A column that names cases, each of which has several rows."""
    repeated = (each for each in table.columns if each.name not in besides and 1 < each.distinct <= 0.8 * table.rows)
    named = [each for each in repeated if each.type != "time" and (each.is_id or _CASE.search(each.name))]
    return max(named, key=lambda each: ("case" in each.name.lower(), each.is_id, -each.missing), default=None)


def series_column(table: Table, time: Column) -> Column | None:
    """Times that repeat belong to several series. This column tells them apart, having each time about once."""
    labels = [each for each in table.columns if each is not time and (each.type == "text" or each.whole)]
    enough = (
        each for each in labels if table.rows <= each.distinct * time.distinct and each.distinct <= table.rows / 2
    )
    for column in sorted(enough, key=lambda each: each.distinct)[:5]:
        pairs = pl.DataFrame([table.text(each.name).head(5_000) for each in (column, time)])
        if pairs.n_unique() >= 0.95 * len(pairs):
            return column
    return None


def _long(table: Table, numeric: bool) -> Guess | None:
    timed = [
        each for each in table.columns if each.type == "time" or (each.type == "number" and _TIME.search(each.name))
    ]
    time = max(timed, key=lambda each: (each.type == "time", -each.missing, each.distinct), default=None)
    group = guess_group(table, (time.name if time else None,))
    if time and not group and time.distinct <= table.rows / 2:
        group = series_column(table, time)
        time = time if group else None
    free = [each for each in table.columns if each not in (time, group) and not each.is_id]
    states = [each for each in free if _holds_labels(each, table)]
    value = max(
        states, key=lambda each: (bool(_STATE.search(each.name)), each.type == "text", -each.missing), default=None
    )
    if numeric and (value is None or value.type == "number"):
        value = next((each for each in free if each.type == "number"), value)
    # With nothing to order or group them, the rows of a wider table are cases and not steps.
    if value is None or not (time or group or len(table.columns) <= 2 or _STATE.search(value.name)):
        return None
    options = {role: column.name for role, column in (("value", value), ("group", group), ("time", time)) if column}
    each_case = f" for each {group.name}" if group else ""
    reason = f"{value.name}{each_case}, in the order of {time.name if time else 'the rows'}."
    strength = 0.95 if time and group else 0.75 if time else 0.6 if group or len(table.columns) <= 2 else 0.4
    if any(each.is_prose for each in table.columns) or (time and time.missing > table.rows / 4):
        strength = min(strength, 0.4)
    return Guess(options, reason, strength)
