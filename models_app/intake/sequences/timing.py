"""Putting one observation a row in order: by case and by time, with gaps, visits and repeats."""

from dataclasses import replace

import numpy as np
import polars as pl

from models_app.compute.arrays import Bools, Ints
from models_app.compute.errors import InputError, quoted
from models_app.intake.sequences.grid import GRIDS, MINUTE, Grid, Times, find_grid
from models_app.intake.sequences.model import GAP, Coded, Reading, Sequences, offsets_of
from models_app.intake.table import Table
from models_app.wording import counted

_SAMPLE = 50_000
_COMPACT_DATES = {(190001, 219912): 1, (19000101, 21991231): 0}


def read_times(table: Table, name: str) -> pl.Series:
    """Datetimes or numbers. 202612 and 20261231 are dates, since the next is not one more."""
    column = table.column(name, "time")
    if column.type == "text" and (periods := _numbered_periods(table.labels(name, "time"))) is not None:
        return periods
    if column.type != "number":
        return table.times(name, "time")
    numbers = table.numbers(name, "time")
    if not column.whole:
        return numbers
    wholes = numbers.cast(pl.Int64, strict=False)
    for (low, high), lacks_day in _COMPACT_DATES.items():
        if wholes.is_between(low, high).all():
            digits = wholes * 100 + 1 if lacks_day else wholes
            dates = digits.cast(pl.String).str.to_datetime("%Y%m%d", time_unit="us", strict=False)
            if dates.null_count() == numbers.null_count():
                return dates
    return wholes if wholes.null_count() == numbers.null_count() else numbers


def _numbered_periods(labels: pl.Series) -> pl.Series | None:
    """The numbers in labels such as Week 9 and Week 10, if nothing else tells them apart."""
    parts = labels.cast(pl.String).str.extract_groups(r"^(\p{L}+)[ _#-]?([0-9]{1,9})$").struct.unnest()
    words, numbers = parts.get_columns()
    if numbers.null_count() > labels.null_count() or words.drop_nulls().str.to_lowercase().n_unique() != 1:
        return None
    return numbers.cast(pl.Int64).alias(labels.name)


def as_numbers(times: pl.Series) -> Times:
    return (times.fill_null(strategy="forward") if times.has_nulls() else times).to_physical().to_numpy()


def idle_span(dated: bool, idle: float) -> float:
    """`idle` is in minutes for dates, and in the column's own unit for numbers."""
    return idle * MINUTE if dated else idle


def on_clock(sequences: Sequences, fitted: Reading | None) -> Sequences:
    """Sequences in order of time, cut into visits, or given a gap for each absent period of a regular grid."""
    assert sequences.times is not None
    roles, times, dated = sequences.reading.roles, as_numbers(sequences.times), sequences.times.dtype.is_temporal()
    follows = _follows(sequences)[1:]
    if ties := int(np.count_nonzero((times[1:] == times[:-1]) & follows)):
        sequences = sequences.noting(
            f"{counted(ties, 'row')} had the same time as the one before: file order was kept."
        )

    if roles.idle:
        sequences = _cut(sequences, 1 + np.flatnonzero(follows & (np.diff(times) > idle_span(dated, roles.idle))))
    if roles.step in GRIDS and not dated:
        raise InputError(f"{quoted(roles.time)} holds numbers, not dates, so the step cannot be chosen.", "step")
    grid: Grid | None = GRIDS.get(roles.step)
    if fitted and fitted.roles.time and roles.step == fitted.roles.step and (dated or not _needs_dates(fitted.grid)):
        grid = fitted.grid
    elif roles.step == "auto" and not roles.idle:
        pairs = _some(follows)
        grid = find_grid(times[pairs], times[pairs + 1], dated, roles.time or "")
    sequences = replace(sequences, reading=replace(sequences.reading, grid=grid, step=grid.name if grid else "event"))
    if grid is None:
        return sequences

    periods = np.concatenate(([1], np.rint(grid.between(times[:-1], times[1:]))))
    periods[sequences.offsets[:-1]] = 1
    if shared := int(np.count_nonzero(periods == 0)) - ties:
        sequences = sequences.noting(f"{counted(shared, 'row')} fell in the same {grid.name} as the one before.")
    if absent := np.maximum(periods - 1, 0).sum():
        note = f"{counted(absent, grid.name)} had no row. Each is a gap, and no step was counted across it."
        return with_gaps(sequences, np.maximum(periods - 1, 0)).noting(note)
    return sequences


def _some(chosen: Bools) -> Ints:
    """The places that are chosen, or a sample of them."""
    if len(chosen) <= _SAMPLE:
        return np.flatnonzero(chosen)
    drawn = np.sort(np.random.default_rng(0).integers(0, len(chosen), _SAMPLE))
    return drawn[chosen[drawn]]


def _needs_dates(grid: Grid | None) -> bool:
    return grid is not None and grid.unit != "fixed"


def _follows(sequences: Sequences) -> Bools:
    """(steps,) false at the first step of each sequence."""
    follows = np.ones(sequences.steps, np.bool_)
    follows[sequences.offsets[:-1]] = False
    return follows


def _cut(sequences: Sequences, starts: Ints) -> Sequences:
    offsets = np.sort(np.concatenate((sequences.offsets, starts)))
    ids = sequences.ids.gather(np.searchsorted(sequences.offsets, offsets[:-1], side="right") - 1)
    note = f"{counted(len(sequences), 'case')} made {counted(len(ids), 'visit')}, each a sequence of its own."
    return replace(sequences, offsets=offsets, ids=ids).noting(note)


def with_gaps(sequences: Sequences, before: np.ndarray) -> Sequences:
    """With this many gaps `before` each step. The longest silences are shortened where they would outweigh the data."""
    room = 2 * sequences.steps + 100_000
    if before.sum() > room:
        before = np.minimum(before, room // int(np.count_nonzero(before)))
    ends = offsets_of(before.astype(np.int64) + 1)
    steps = np.full(ends[-1], GAP)
    steps[ends[1:] - 1] = np.arange(sequences.steps)
    return sequences.take(steps, ends[sequences.offsets], sequences.ids)


def without_repeats(sequences: Sequences) -> Sequences:
    if not isinstance(sequences.observed, Coded):
        raise InputError("Repeats can be collapsed only among symbols.", "collapse")
    kept = ~_follows(sequences)
    kept[1:] |= sequences.codes[1:] != sequences.codes[:-1]
    steps = np.flatnonzero(kept)
    fewer = sequences.take(steps, np.searchsorted(steps, sequences.offsets), sequences.ids)
    fewer = replace(fewer, reading=replace(fewer.reading, step="change"))
    return fewer.noting(f"{counted(sequences.steps - len(steps), 'repeat')} of the state before were left out.")
