"""The rows of a fit, from a dataset or from inline points."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from models_app.compute.errors import InputError, quoted
from models_app.intake.point_columns import PointColumns, choose_columns
from models_app.intake.points import read_cells
from models_app.intake.read import table_from_rows
from models_app.intake.sequences.symbols import natural_label
from models_app.intake.table import Column, Table
from models_app.kinds.contract import Inputs
from models_app.wording import counted

STEP_SEPARATOR = ">"
_LARGEST_EXACT_WHOLE = 2**53


@dataclass(frozen=True)
class Source:
    """Every row that the filter let through, whether or not it could be clustered.

    cells: the measured columns. others: the rest, and the measured ones that are shown otherwise than measured.
    order: the names of all the columns, as in the file. carried: those that go into the assignments.
    known: the labels to compare the clusters with.
    """

    rows: pl.Series
    cells: pl.DataFrame
    others: pl.DataFrame
    order: tuple[str, ...]
    carried: tuple[str, ...] = ()
    known: pl.Series | None = None
    has_header: bool = False
    recode: dict[str, Any] = field(default_factory=dict)

    def shown(self, name: str) -> pl.Series:
        """A column as a spreadsheet should have it."""
        column = self.others[name] if name in self.others else self.cells[name]
        if column.dtype == pl.Float64 and ((column % 1 == 0) & (column.abs() < _LARGEST_EXACT_WHOLE)).all():
            return column.cast(pl.Int64)
        return column


def asked_metric(options: dict[str, Any]) -> str:
    return "euclidean" if options["method"] in ("kmeans", "fuzzy") else str(options["metric"])


def columns_of(table: Table, options: dict[str, Any]) -> PointColumns:
    besides = [table.column(options["label"], "label").name] if options.get("label") else []
    return choose_columns(table, options.get("columns", ()), asked_metric(options), options.get("split"), besides)


def read_source(inputs: Inputs) -> tuple[Source, PointColumns]:
    options = inputs.options
    if inputs.table is None:
        source, chosen = _from_points(options["points"], asked_metric(options), options.get("split"))
    else:
        source, chosen = _from_table(inputs.table.select(options.get("where"), options.get("recode")), options)
    return (replace(source, cells=_square(source.cells)) if chosen.metric == "precomputed" else source), chosen


def _from_table(table: Table, options: dict[str, Any]) -> tuple[Source, PointColumns]:
    chosen = columns_of(table, options)
    labelled = [name for name in chosen.names if table.column(name).type == "text" and chosen.metric == "gower"]
    cells = read_cells(table, chosen.names, chosen.metric, dict.fromkeys(labelled, ()), chosen.split)
    known = table.labels(options["label"], "label") if options.get("label") else None
    others = [c for c in table.columns if c.name not in cells or chosen.metric == "edit" or _names_row(c)]
    own = [column.name for column in others if _names_row(column)]
    carried = dict.fromkeys([*own, *(table.column(name, "keep").name for name in options.get("keep", ()))])
    source = Source(
        table.row_numbers,
        cells,
        pl.DataFrame([table.text(c.name) if c.name in cells else _as_given(table, c) for c in others]),
        tuple(table.names),
        tuple(carried),
        known,
        table.has_header,
        options.get("recode", {}),
    )
    return source, replace(chosen, notes=[*chosen.notes, *table.notes_on(*chosen.names)])


def _names_row(column: Column) -> bool:
    return column.is_id or column.type == "time"


def _as_given(table: Table, column: Column) -> pl.Series:
    """Numbers as numbers, and all else as typed, so that an ID such as 007 survives."""
    if column.type == "number" and not column.is_id and not column.ambiguity:
        numbers = table.numbers(column.name)
        if not column.whole or (numbers.abs() < _LARGEST_EXACT_WHOLE).all():
            return numbers
    return table.text(column.name)


def joined_steps(points: list[list[Any]]) -> list[list[Any]]:
    """Points that list the steps of a sequence, as points of one cell."""
    return [[f" {STEP_SEPARATOR} ".join(filter(None, map(natural_label, point)))] for point in points]


def _from_points(points: list[list[Any]], metric: str, split: str | None) -> tuple[Source, PointColumns]:
    if metric == "edit" and not split and any(len(point) > 1 for point in points):
        points, split = joined_steps(points), STEP_SEPARATOR
    names = [f"column_{number}" for number in range(1, len(points[0]) + 1)]
    for number, point in enumerate(points, 1):
        if len(point) != len(names):
            message = f"Point {number:,} has {counted(len(point), 'value')}, but the first has {len(names):,}."
            raise InputError(message, "points")
    values = None if metric == "edit" or split else _as_numbers(points)
    if values is None:
        table = replace(table_from_rows([dict(zip(names, point, strict=True)) for point in points]), has_header=False)
        for column, given in zip(table.columns, zip(*points, strict=True), strict=True):
            if metric == "auto" and not split and not {int, float}.isdisjoint(map(type, given)):
                table.numbers(column.name, "points")  # Names a word among numbers, which is no column of categories.
        return _from_table(table, {"method": "cmeans", "metric": metric, "columns": names, "split": split})
    if metric == "great-circle" and len(names) != 2:
        raise InputError("Under great-circle distance, each point is a latitude and a longitude.", "points")
    cells = pl.from_numpy(values, names, orient="row").fill_nan(None)
    source = Source(pl.int_range(1, len(points) + 1, eager=True).alias("row"), cells, pl.DataFrame(), tuple(names))
    return source, PointColumns(names, "euclidean" if metric == "auto" else metric)


def _as_numbers(points: list[list[Any]]) -> np.ndarray | None:
    try:
        return np.array(points, np.float64)
    except (ValueError, OverflowError):
        return None


def _square(cells: pl.DataFrame) -> pl.DataFrame:
    """A distance matrix, of which one triangle is enough."""
    if cells.height != cells.width:
        shape = f"{counted(cells.height, 'row')} and {counted(cells.width, 'column')} of numbers"
        raise InputError(f"A distance matrix must be square, but this has {shape}.", "metric")
    matrix = cells.to_numpy(writable=True)
    np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal()))
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    for row, column in np.argwhere(np.isnan(matrix))[:1].tolist():
        raise InputError(f"The distance in row {row + 1:,} of {quoted(cells.columns[column])} is missing.")
    return pl.from_numpy(matrix, cells.columns, orient="row")
