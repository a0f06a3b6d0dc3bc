"""Sequences of observations, as chains, hidden Markov models and taggers all take them."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats, Ints
from models_app.compute.errors import InputError
from models_app.intake.named_columns import named_column
from models_app.intake.sequences.grid import Grid
from models_app.intake.sequences.roles import Roles

GAP = -1


@dataclass(frozen=True)
class Reading:
    """How sequences were read. A model keeps this, so as to read new data in the same way.

    step: what one step is, as a noun: "day", "month", "event", "step".
    ends: each sequence is complete, and came to an end, rather than still going on.
    """

    roles: Roles = field(default_factory=Roles)
    grid: Grid | None = None
    step: str = "step"
    ends: bool = False


@dataclass(frozen=True)
class Coded:
    """`codes` (steps,) are int32 positions in `names`, or GAP."""

    codes: Ints
    names: tuple[str, ...]

    def series(self, name: str) -> pl.Series:
        return named_column(name, (*self.names, None), self.codes)


@dataclass(frozen=True)
class Sequences:
    """Sequence i is the steps from `offsets[i]` up to `offsets[i + 1]`, and is never empty.

    observed: symbols, or (steps, columns) float64 with NaN for a gap.
    ids: (sequences,) text. They are `named` where they are the user's own, and otherwise count rows or lists.
    rows: (steps,) the dataset's row, from 1, or 0 for a period that has none.
    times: (steps,) datetimes, numbers, or the names of a panel's columns.
    weights: (steps,) not negative.
    carried: (steps,) rows of further columns, as typed.
    notes: what was read, used and dropped. They may name rows, so they are not public.
    """

    observed: Coded | Floats
    offsets: Ints
    ids: pl.Series
    named: bool = False
    rows: Ints | None = None
    times: pl.Series | None = None
    weights: Floats | None = None
    labels: Coded | None = None
    carried: pl.DataFrame | None = None
    reading: Reading = field(default_factory=Reading)
    rows_read: int = 0
    rows_used: int = 0
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def codes(self) -> Ints:
        assert isinstance(self.observed, Coded)
        return self.observed.codes

    @property
    def symbols(self) -> tuple[str, ...]:
        assert isinstance(self.observed, Coded)
        return self.observed.names

    @property
    def values(self) -> Floats:
        assert not isinstance(self.observed, Coded)
        return self.observed

    @property
    def steps(self) -> int:
        return int(self.offsets[-1])

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def owners(self) -> Ints:
        """(steps,) the sequence to which each step belongs."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def positions(self) -> Ints:
        """(steps,) each step's place in its sequence, from 0."""
        return np.arange(self.steps) - np.repeat(self.offsets[:-1], self.lengths)

    def step_frame(self) -> pl.DataFrame:
        """How a table with a row for each step begins: sequence, step (from 1), and the time where there is one."""
        frame = pl.DataFrame({"sequence": self.ids.gather(self.owners()), "step": self.positions() + 1})
        return frame if self.times is None else frame.with_columns(time=self.times)

    def per_sequence(self) -> pl.DataFrame:
        """The carried columns with a row for each sequence: the first value that it has."""
        return pl.DataFrame([] if self.carried is None else [self.first_given(column) for column in self.carried])

    def first_given(self, column: pl.Series) -> pl.Series:
        """(sequences,) from (steps,): the first value of each sequence that is not null."""
        if not column.has_nulls():
            return column.gather(self.offsets[:-1])
        given = np.append(column.is_not_null().arg_true().to_numpy(), self.steps)
        first = given[np.searchsorted(given, self.offsets[:-1])]
        return _gather(column, np.where(first < self.offsets[1:], first, GAP))

    def take(self, steps: Ints, offsets: Ints, ids: pl.Series) -> "Sequences":
        """Other sequences made of these steps, among which GAP stands for a step with nothing in it."""
        observed = self.observed
        weights = None if self.weights is None else self.weights[_held(steps)]
        return replace(
            self,
            observed=_take_coded(observed, steps) if isinstance(observed, Coded) else _take(observed, steps, np.nan),
            offsets=offsets,
            ids=ids,
            rows=None if self.rows is None else _take(self.rows, steps, 0),
            times=None if self.times is None else _gather(self.times, steps),
            weights=weights,
            labels=None if self.labels is None else _take_coded(self.labels, steps),
            carried=None if self.carried is None else pl.DataFrame([_gather(each, steps) for each in self.carried]),
        )

    def subset(self, chosen: Ints) -> "Sequences":
        """The sequences at these positions."""
        lengths = self.lengths[chosen]
        return self.take(ranges(self.offsets[chosen], lengths), offsets_of(lengths), self.ids.gather(chosen))

    def noting(self, *notes: str) -> "Sequences":
        return replace(self, notes=(*self.notes, *notes))

    def check(self) -> None:
        """Refuse parts that do not fit together, as in a damaged model file."""
        coded = [part for part in (self.observed, self.labels) if isinstance(part, Coded)]
        numbers = None if isinstance(self.observed, Coded) else self.observed
        per_step = (*(part.codes for part in coded), numbers, self.rows, self.times, self.weights, self.carried)
        sound = (
            self.offsets.shape == (len(self.ids) + 1,)
            and self.offsets.dtype.kind == "i"
            and self.offsets[0] == 0
            and np.all(self.lengths > 0)
            and all(part is None or len(part) == self.steps for part in per_step)
            and all(part.codes.ndim == 1 and part.codes.dtype.kind == "i" for part in coded)
            and all(np.all((part.codes >= GAP) & (part.codes < len(part.names))) for part in coded)
            and (
                self.weights is None
                or (self.weights.ndim == 1 and np.all((self.weights >= 0) & (self.weights < np.inf)))
            )
        )
        if not sound:
            raise InputError("The model's sequences do not fit together.")


def offsets_of(lengths: Ints) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Each `range(start, start + length)`, one after another."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def _held(steps: Ints) -> Ints:
    """`steps`, with each GAP replaced by the step before it."""
    absent = steps < 0
    return steps[np.maximum.accumulate(np.where(absent, 0, np.arange(len(steps))))] if absent.any() else steps


def _take(values: np.ndarray, steps: Ints, blank: float) -> np.ndarray:
    taken = values.take(steps, axis=0)
    taken[steps < 0] = blank
    return taken


def _take_coded(coded: Coded, steps: Ints) -> Coded:
    return Coded(_take(coded.codes, steps, GAP), coded.names)


def _gather(column: pl.Series, steps: Ints) -> pl.Series:
    return column.gather(pl.Series(steps).cast(pl.UInt32, strict=False))
