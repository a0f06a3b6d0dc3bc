"""Which columns make a point, and under which metric, where the user has not said."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from models_app.compute.errors import InputError, listed
from models_app.intake.numbers import is_number
from models_app.intake.predictors import default_columns
from models_app.intake.profile import sample_of
from models_app.intake.sequences.guessing import guess_roles
from models_app.intake.sequences.symbols import ARROWS, pieces
from models_app.intake.table import Column, Table
from models_app.wording import counted

_LATITUDE = re.compile(r"(?i)(?<![a-z])lat(itude)?(?![a-z])")
_LONGITUDE = re.compile(r"(?i)(?<![a-z])(lon|lng|long|longitude)(?![a-z])")
_PLAIN_AXIS = re.compile(r"(?i)[xyz]|column_\d+")
_ON_COORDINATES = ("euclidean", "manhattan", "chebyshev", "cosine")
_LONGEST_POINT = 2000
_LINES_JUDGED = 200
_CALENDAR = re.compile(r"(?i)year|month|week|day|date|time|timestamp")


@dataclass(frozen=True)
class PointColumns:
    """`split` is how edit distance cuts a single column into steps."""

    names: list[str]
    metric: str
    split: str | None = None
    notes: list[str] = field(default_factory=list)


def choose_columns(
    table: Table, asked: Sequence[str], metric: str = "auto", split: str | None = None, besides: Collection[str] = ()
) -> PointColumns:
    """Fills in what was left open. No column of `besides` is chosen by default."""
    names = list(dict.fromkeys(table.column(name, "columns").name for name in asked))
    notes: list[str] = []
    guess = guess_roles(table)
    roles = guess.options if guess else {}
    cell = roles["value"] if "split" in roles else None
    measurements = sum(column.type == "number" and not column.is_id for column in table.columns)
    if table.layout == "lines" and metric != "edit" and not split:
        _refuse_ragged_numbers(table, metric)
    coordinates = _plain_coordinates(table, besides) if metric in ("auto", *_ON_COORDINATES) and not split else []
    if coordinates and names in ([], coordinates):
        names, metric = coordinates, "euclidean" if metric == "auto" else metric
    if metric == "auto" and (split or (cell and (names == [cell] or (not names and measurements < 3)))):
        metric = "edit"
    if not names:
        names, notes = (
            (_sequence_columns(table, roles, besides), []) if metric == "edit" else _by_default(table, metric, besides)
        )
    if not names:
        raise InputError(f"No column suits this distance by default. Choose from {listed(table.names)}.", "columns")
    columns = [table.column(name) for name in names]
    if metric == "auto":
        metric = _natural_metric(columns)
    if metric == "great-circle":
        names = latitude_first(names)
    if metric == "edit" and len(names) == 1:
        split = split or (roles["split"] if names == [cell] else "characters")
    elif split:
        raise InputError("Only edit distance on a single column splits cells into steps.", "split")
    return PointColumns(names, metric, split, notes)


def are_plain_axes(names: Sequence[str]) -> bool:
    return len(names) in (2, 3) and all(map(_PLAIN_AXIS.fullmatch, names))


def _plain_coordinates(table: Table, besides: Collection[str]) -> list[str]:
    """All the columns, where they are bare coordinates. One stays so if it is constant, counts up or has a slip."""
    columns = [column for column in table.columns if column.name not in besides]
    names = [column.name for column in columns]
    may_have_ids = len(names) > 2 and not table.has_header and any(column.is_id for column in columns)
    if not are_plain_axes(names) or may_have_ids:
        return []
    words = (sample_of(table.labels(column.name)) for column in columns if column.type != "number")
    return names if all(3 * sum(map(is_number, cells)) >= 2 * len(cells) > 0 for cells in words) else []


def _refuse_ragged_numbers(table: Table, metric: str) -> None:
    """Points with a line that is too short or too long are read as sequences, and must not be clustered as such."""
    column, split = table.column(table.roles["value"]), table.roles["split"]
    if column.mean_length > _LONGEST_POINT:
        return
    cells = table.text(column.name)
    values, lengths = pieces(cells.head(_LINES_JUDGED), split)
    if split in ARROWS or not all(map(is_number, sample_of(values))):
        return
    if metric == "precomputed":
        raise InputError("The lines differ in length. Give the whole matrix, or save one triangle of it as CSV.")
    [(usual, lines)] = Counter(lengths.tolist()).most_common(1)
    if 2 * lines <= len(lengths):
        return
    lengths = pieces(cells, split)[1]
    for odd in np.flatnonzero(lengths != usual)[:1].tolist():
        raise InputError(
            f"Row {table.row_numbers[odd]:,} has {counted(int(lengths[odd]), 'number')}, but most have {usual:,}. "
            "Correct it or, if each line is a sequence, choose edit distance."
        )


def _sequence_columns(table: Table, roles: dict[str, str], besides: Collection[str]) -> list[str]:
    """A column of whole sequences, the columns of a panel, or else the column with the longest text."""
    if "split" in roles:
        return [roles["value"]]
    if "first_step" in roles:
        return table.names[table.names.index(roles["first_step"]) : table.names.index(roles["last_step"]) + 1]
    texts = [column for column in table.columns if column.type == "text" and column.name not in besides]
    return [max(texts, key=lambda column: column.mean_length).name] if texts else []


def _by_default(table: Table, metric: str, besides: Collection[str]) -> tuple[list[str], list[str]]:
    if metric == "precomputed":
        numeric = [column.name for column in table.columns if column.type == "number" and column.name not in besides]
        return numeric[1:] if len(numeric) == table.rows + 1 else numeric, []
    names, notes = default_columns(table, besides)
    if metric == "great-circle":
        return _coordinates([table.column(name) for name in names]), notes
    calendar = [name for name in names if _CALENDAR.fullmatch(name) and table.column(name).type == "number"]
    if calendar and len(calendar) < len(names):
        names = [name for name in names if name not in calendar]
        notes.append(f"Left out, as saying when rather than what: {listed(calendar)}.")
    numeric = [name for name in names if table.column(name).type == "number"]
    if metric == "gower" or (metric == "auto" and not numeric):
        return names, notes
    if categories := [name for name in names if name not in numeric]:
        notes.append(f"Only numbers were used. To use {listed(categories)} too, choose the columns yourself.")
    empty = [name for name in numeric if table.column(name).missing > table.rows_read / 2]
    if empty and len(empty) < len(numeric):
        return [name for name in numeric if name not in empty], [*notes, f"Left out, as mostly empty: {listed(empty)}."]
    return numeric, notes


def _natural_metric(columns: list[Column]) -> str:
    if all(column.type != "text" for column in columns):
        return "great-circle" if len(columns) == 2 and _named_coordinates(columns) else "euclidean"
    return "edit" if len(columns) == 1 else "gower"


def _named_coordinates(columns: list[Column]) -> list[str]:
    found = [next((c for c in columns if pattern.search(c.name)), None) for pattern in (_LATITUDE, _LONGITUDE)]
    latitude, longitude = found
    if latitude and longitude and latitude is not longitude and _within(latitude, 90) and _within(longitude, 360):
        return [latitude.name, longitude.name]
    return []


def _coordinates(columns: list[Column]) -> list[str]:
    """The columns that are named as a latitude and a longitude, or else the first pair that could be."""
    numeric = [column for column in columns if column.type == "number"]
    pairs = ([a.name, b.name] for a, b in pairwise(numeric) if _within(a, 90) and _within(b, 360))
    return _named_coordinates(numeric) or next(pairs, [column.name for column in numeric[:2]])


def _within(column: Column, most: float) -> bool:
    return column.type == "number" and -most <= float(column.low or 0) and float(column.high or 0) <= most


def latitude_first(names: list[str]) -> list[str]:
    if len(names) != 2:
        given = counted(len(names), "column")
        raise InputError(f"Great-circle distance takes a latitude and a longitude, not {given}.", "columns")
    return names[::-1] if _LONGITUDE.search(names[0]) or _LATITUDE.search(names[1]) else names
