"""Adds new observations to the sequences that a model was fitted on."""

from dataclasses import replace

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats, Ints
from models_app.compute.errors import InputError, quoted
from models_app.intake.sequences.model import Coded, Sequences, offsets_of, ranges
from models_app.intake.sequences.timing import as_numbers, idle_span, with_gaps, without_repeats
from models_app.wording import counted


def continued(old: Sequences, new: Sequences) -> Sequences:
    """`new`, read with the symbols of `old` as its known ones, carries on those sequences that have the same id.

    Without ids, only a lone series is carried on, by a lone series. All others are added as sequences of their own.
    """
    carries_on = _partners(old, new)
    both = _side_by_side(old, new)
    absent: Floats = np.zeros(both.steps)
    if both.times is not None and both.times.dtype != pl.String and new.times is not None:
        carries_on, absent = _across_time(both, len(old), carries_on)
    if absent.any():
        both = with_gaps(both, absent)

    added = np.flatnonzero(carries_on < 0)
    owners = np.concatenate((np.arange(len(old)), carries_on))
    owners[len(old) + added] = len(old) + np.arange(len(added))
    order = np.argsort(owners, kind="stable")
    lengths = np.bincount(owners, both.lengths).astype(np.int64)
    ids = pl.concat([old.ids, new.ids.gather(added) if new.named else _next_numbers(old.ids, len(added))])
    joined = both.take(ranges(both.offsets[order], both.lengths[order]), offsets_of(lengths), ids)
    if old.reading.roles.collapse:
        joined = without_repeats(joined)
    note = (
        f"The latest addition brought {counted(new.steps, 'observation')}, which carried on "
        f"{counted(len(new) - len(added), 'sequence')} and began {len(added):,}."
    )
    earlier = [each for each in old.notes if not each.startswith("The latest addition")]
    return replace(joined, notes=(*earlier, note))


def _partners(old: Sequences, new: Sequences) -> Ints:
    """For each new sequence the old one that it carries on, or -1."""
    if not (old.named and new.named):
        lone = len(old) == len(new) == 1 and not old.reading.ends
        return np.full(len(new), 0 if lone else -1)
    latest = pl.DataFrame({"id": old.ids}).with_row_index("old").unique("id", keep="last")
    found = pl.DataFrame({"id": new.ids}).join(latest, "id", "left", maintain_order="left")
    return np.where(new.ids.is_first_distinct(), found["old"].cast(pl.Int64).fill_null(-1), -1)


def _next_numbers(ids: pl.Series, count: int) -> pl.Series:
    last = ids.cast(pl.Int32, strict=False).cast(pl.Int64).append(pl.Series([len(ids)])).drop_nulls().to_numpy().max()
    return pl.Series(np.arange(last + 1, last + 1 + count)).cast(pl.String)


def _across_time(both: Sequences, old_count: int, carries_on: Ints) -> tuple[Ints, Floats]:
    """Which sequences still carry on once idle times are minded, and how many periods are absent before each step."""
    assert both.times is not None
    reading, times = both.reading, as_numbers(both.times)
    pairs = np.flatnonzero(carries_on >= 0)
    last, first = both.offsets[carries_on[pairs] + 1] - 1, both.offsets[old_count + pairs]
    waits = np.rint(reading.grid.between(times[last], times[first])) - 1 if reading.grid else times[first] - times[last]
    for late in np.flatnonzero(waits < 0)[:1]:
        raise InputError(
            f"{quoted(both.ids[int(old_count + pairs[late])])} already runs to {both.times[int(last[late])]}, and the "
            f"new rows begin at {both.times[int(first[late])]}. Add only later rows, or refit on the whole file."
        )
    absent, carries_on = np.zeros(both.steps), carries_on.copy()
    if reading.grid:
        absent[first] = waits
    if reading.roles.idle:
        carries_on[
            pairs[times[first] - times[last] > idle_span(both.times.dtype.is_temporal(), reading.roles.idle)]
        ] = -1
    return carries_on, absent


def _side_by_side(old: Sequences, new: Sequences) -> Sequences:
    weights = None
    if old.weights is not None or new.weights is not None:
        weights = np.concatenate([np.ones(part.steps) if part.weights is None else part.weights for part in (old, new)])
    return Sequences(
        _joined(old.observed, new.observed) if isinstance(old.observed, Coded) else np.vstack((old.values, new.values)),  # type: ignore[arg-type]
        np.concatenate((old.offsets, old.steps + new.offsets[1:])),
        pl.concat([old.ids, new.ids]),
        old.named,
        times=None if old.times is None else _joined_column(old.times, new.times, new.steps),
        weights=weights,
        labels=_joined(old.labels, new.labels) if old.labels and new.labels else None,
        carried=None if old.carried is None else _joined_frame(old.carried, new),
        reading=old.reading,
        rows_read=old.rows_read + new.rows_read,
        rows_used=old.rows_used + new.rows_used,
    )


def _joined(old: Coded, new: Coded) -> Coded:
    return Coded(np.concatenate((old.codes, new.codes)), new.names)


def _joined_frame(old: pl.DataFrame, new: Sequences) -> pl.DataFrame:
    given = {} if new.carried is None else new.carried.to_dict()
    return pl.DataFrame([_joined_column(column, given.get(column.name), new.steps) for column in old])


def _joined_column(old: pl.Series, new: pl.Series | None, steps: int) -> pl.Series:
    if new is None:
        return old.extend_constant(None, steps)
    if isinstance(old.dtype, pl.Enum) or old.dtype == pl.String:
        return pl.concat([old.cast(pl.String), new.cast(pl.String)])
    if (old.dtype.is_temporal(), old.dtype.is_numeric()) != (new.dtype.is_temporal(), new.dtype.is_numeric()):
        raise InputError("The new times must be of the same kind as the model's: both dates, or both numbers.", "time")
    return pl.concat([old.to_frame(), new.to_frame(old.name)], how="vertical_relaxed").to_series()
