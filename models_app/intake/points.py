"""Columns of a table to points under a metric, in a way that is stored and repeated on new rows.

The road is Table -> cells (a frame of Float64 measurements, String categories, or sequences) -> Points.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from models_app.compute.arrays import Bools, Floats
from models_app.compute.distances import Points, embed
from models_app.compute.errors import InputError, quoted
from models_app.compute.parallel import spans
from models_app.intake.packing import Packed
from models_app.intake.point_columns import are_plain_axes
from models_app.intake.sequences.symbols import pieces
from models_app.intake.table import Table

_MINKOWSKI = ("euclidean", "manhattan", "chebyshev")
# Squares of larger numbers, summed over a table, could overflow.
_LARGEST = 1e100
# Searches hold given distances in single precision.
_LARGEST_DISTANCE = 1e30
_ROWS_AT_ONCE = 8192


@dataclass(frozen=True)
class Measure:
    """Which columns are measured, under which metric, and how they are scaled first.

    scale: "none", "standard" (to a standard deviation of 1) or "range" (to a range of 1, for Gower's distance).
    offsets, spreads: for each numeric column, what is subtracted and what it is then divided by.
    categories: the labels of each column that is not numeric.
    split: how edit distance cuts a single column into steps.
    """

    metric: str
    columns: tuple[str, ...]
    scale: str = "none"
    offsets: Floats = field(default_factory=lambda: np.empty(0))
    spreads: Floats = field(default_factory=lambda: np.empty(0))
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)
    split: str | None = None

    @classmethod
    def learn(cls, cells: pl.DataFrame, metric: str, scale: str = "auto", split: str | None = None) -> "Measure":
        """From cells whose rows are all `measurable`."""
        measure = cls(metric, tuple(cells.columns), split=split)
        if metric == "edit":
            return measure
        labels = (column for column in cells if column.dtype == pl.String)
        measure = replace(measure, categories={c.name: tuple(c.drop_nulls().unique().sort()) for c in labels})
        scale, offsets, spreads = _scaling(cells.select(measure.numeric), metric, scale)
        return replace(measure, scale=scale, offsets=offsets, spreads=np.where(spreads > 0, spreads, 1.0))

    @property
    def numeric(self) -> list[str]:
        return [] if self.metric == "edit" else [name for name in self.columns if name not in self.categories]

    def read(self, table: Table, names: Sequence[str]) -> pl.DataFrame:
        """The cells of new rows, whose columns `names` stand for ours. One that the table lacks is all missing."""
        known = {
            name: self.categories[own] for name, own in zip(names, self.columns, strict=True) if own in self.categories
        }
        present = [name for name in names if table.has(name)]
        read = dict(zip(present, read_cells(table, present, self.metric, known, self.split), strict=True))
        return pl.DataFrame(
            {
                own: read[name]
                if name in read
                else pl.Series([], dtype=pl.Float64 if own in self.numeric else pl.String).clear(table.rows)
                for name, own in zip(names, self.columns, strict=True)
            }
        )

    def points(self, cells: pl.DataFrame) -> Points:
        if self.metric == "edit":
            return embed("edit", _sequences(cells))
        values, numeric = np.empty(cells.shape), self.numeric
        columns = [cells[name] for name in numeric]
        # A part stays in the cache while its columns are written, one stride at a time.
        for start, stop in spans(cells.height, _ROWS_AT_ONCE):
            part = values[start:stop, : len(numeric)]
            for position, column in enumerate(columns):
                part[:, position] = column.slice(start, stop - start).to_numpy()
            part -= self.offsets
            part /= self.spreads
        for position, (name, labels) in enumerate(self.categories.items(), len(numeric)):
            codes = cells[name].cast(pl.Enum(labels), strict=False).to_physical().to_numpy()
            # A label that was never seen differs from all that were.
            values[:, position] = np.where(cells[name].is_null(), np.nan, np.nan_to_num(codes, nan=-1))
        return embed(self.metric, values, len(self.categories))

    def unscaled(self, values: Floats) -> Floats:
        return values * self.spreads + self.offsets


def read_cells(
    table: Table,
    names: Sequence[str],
    metric: str,
    categories: Mapping[str, Collection[str]],
    split: str | None = None,
) -> pl.DataFrame:
    """`categories` names the columns to read as labels, each with the labels that are already known."""
    if metric == "edit":
        return pl.DataFrame([_steps(table, name, split) for name in names])
    return pl.DataFrame(
        [
            table.labels(name, "columns", keep=categories[name]) if name in categories else _numbers(table, name)
            for name in names
        ]
    )


def measurable(cells: pl.DataFrame, metric: str, rows: pl.Series) -> Bools:
    """Which rows the metric can place. A value that it can never take is an error, which names one of `rows`."""
    partial = metric in ("gower", "edit")
    usable, some_size = np.full(cells.height, not partial), np.zeros(cells.height, np.bool_)
    for position, column in enumerate(cells):
        if column.dtype != pl.Float64:
            usable |= column.is_not_null().to_numpy()
            continue
        values = column.to_numpy()
        low, high, what = _bounds(metric, position)
        for index in np.flatnonzero((values < low) | (values > high))[:1].tolist():
            place = f"Row {rows[index]:,} of {quoted(column.name)}"
            raise InputError(f"{place} is {values[index]:g}, but {what} must be from {low:g} to {high:g}.")
        usable = usable | ~np.isnan(values) if partial else usable & ~np.isnan(values)
        some_size |= values != 0
    return usable & some_size if metric == "cosine" else usable


def why_unmeasurable(metric: str) -> str:
    if metric in ("gower", "edit"):
        return "no value in any of the columns"
    return "a missing value" + (" or nothing but zeros" if metric == "cosine" else "")


def _bounds(metric: str, position: int) -> tuple[float, float, str]:
    if metric == "great-circle":
        return (-180, 360, "a longitude") if position else (-90, 90, "a latitude")
    if metric == "precomputed":
        return -_LARGEST_DISTANCE, _LARGEST_DISTANCE, "a distance"
    return -_LARGEST, _LARGEST, "a value"


def _scaling(numbers: pl.DataFrame, metric: str, scale: str) -> tuple[str, Floats, Floats]:
    def each(summary: pl.DataFrame) -> Floats:
        return np.nan_to_num(np.array(summary.rows(), np.float64).ravel())

    zeros, ones = np.zeros(numbers.width), np.ones(numbers.width)
    if metric in ("great-circle", "precomputed") or not numbers.width:
        return "none", zeros, ones
    lows, highs = each(numbers.min()), each(numbers.max())
    for position in np.flatnonzero((highs > lows) & (highs - lows < 1 / _LARGEST))[:1].tolist():
        raise InputError(f"The values of {quoted(numbers.columns[position])} differ by too little to measure.")
    if metric == "gower":
        return "range", lows, highs - lows
    # Rounding leaves a constant column a tiny deviation, which would blow it up.
    deviations = np.where(highs > lows, each(numbers.std(ddof=0)), 0.0)
    if scale == "auto":
        varying = deviations[deviations > 0]
        alike = (varying <= 10 * varying.min(initial=np.inf)).all()
        scale = "none" if alike and are_plain_axes(numbers.columns) else "standard"
    # Centring changes no Minkowski distance and saves digits. It would move the origin of the cosine's angles.
    offsets = each(numbers.head(1001).quantile(0.5)) if metric in _MINKOWSKI else zeros
    return scale, offsets, deviations if scale == "standard" else ones


def _numbers(table: Table, name: str) -> pl.Series:
    """Dates are measured in days."""
    if table.column(name).type == "time":
        return table.times(name, "columns").dt.epoch("ms") / 86_400_000
    return table.numbers(name, "columns")


def _steps(table: Table, name: str, split: str | None) -> pl.Series:
    if split is None:
        return table.labels(name, "columns")
    cells = table.text(name, "columns").cast(pl.String).str.strip_chars().str.normalize("NFC").replace("", None)
    if split == "characters":
        return cells
    parts, lengths = pieces(cells, split)
    steps, ends = table.tidy(Packed(parts))[0].whole.to_list(), np.cumsum(lengths).tolist()
    lists = [steps[end - length : end] or None for end, length in zip(ends, lengths.tolist(), strict=True)]
    return pl.Series(cells.name, lists, pl.List(pl.String)).list.drop_nulls()


def _sequences(cells: pl.DataFrame) -> list[str | list[str]]:
    """One column holds whole sequences. Several hold a step each."""
    whole = (
        cells.to_series() if cells.width == 1 else cells.select(pl.concat_list(pl.all()).list.drop_nulls()).to_series()
    )
    return whole.to_list()
