"""A saved chain: its counts, and the sequences that they came from."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats, Ints
from models_app.compute.chain.contexts import ContextCounts
from models_app.compute.chain.counting import count_contexts
from models_app.compute.chain.inference import Fit, Test
from models_app.compute.chain.walk import Walk, lift
from models_app.compute.errors import InputError, unknown
from models_app.figures.base import NO_COLOUR
from models_app.intake.column import name_key
from models_app.intake.sequences.model import Coded, Reading, Sequences
from models_app.intake.sequences.symbols import encode
from models_app.kinds.chains.paths import OUTCOMES, Paths, ending_names, fitted_paths, has_outcomes
from models_app.kinds.contract import Inputs

MOST_ORDER = 20


@dataclass(frozen=True)
class Settings:
    """`columns` holds those of the options `by`, `conversions`, `nulls` and `conversion_value` that were given."""

    smoothing: float = 0.0
    importance: bool = False
    order_was_chosen: bool = False
    columns: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Chain:
    """Without `data`, the matrix was typed, and `counts` holds its probabilities.

    states: the data's symbols, and then any absorbing states in which its sequences end.
    compared: the comparison by which its order has just been chosen, which its report need not repeat.
    """

    states: tuple[str, ...]
    counts: ContextCounts
    data: Sequences | None = None
    settings: Settings = field(default_factory=Settings)
    notes: tuple[str, ...] = ()
    compared: list[tuple[list[Fit], list[Test]]] = field(default_factory=list, init=False)

    @property
    def order(self) -> int:
        return self.counts.order

    @property
    def endings(self) -> int:
        return 0 if self.data is None else len(self.states) - len(self.data.symbols)

    @property
    def reading(self) -> Reading:
        return Reading() if self.data is None else self.data.reading

    @cached_property
    def walk(self) -> Walk:
        return lift(self.counts, self.settings.smoothing, self.endings)

    @cached_property
    def names(self) -> pl.Series:
        return pl.Series("state", self.states, pl.String)

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {state: code for code, state in enumerate(self.states)}

    def code(self, state: str, option: str) -> int:
        if state not in self._codes:
            raise unknown("state", state, self.states, option)
        return self._codes[state]

    def _by_state(self, values: Floats) -> Floats:
        runs = self.counts.level(1)
        return np.bincount(self.counts.symbols[runs], values[runs], len(self.states)).astype(np.float64)

    @cached_property
    def shares(self) -> Floats:
        """(states,) how much of the data each state is. Even, for a typed matrix."""
        seen = self._by_state(self.counts.counts)
        return seen / seen.sum()

    @cached_property
    def never_left(self) -> Ints:
        return np.flatnonzero(self._by_state(self.counts.totals)[: len(self.states) - self.endings] == 0)

    def commonest(self, most: int, shares: Floats | None = None) -> Ints:
        """The states to show where not all fit, in the chain's own order."""
        return np.sort(np.argsort(-(self.shares if shares is None else shares), kind="stable")[:most])

    def named(self, states: Ints) -> list[str]:
        return [self.states[state] for state in states.tolist()]

    def colours(self, states: Ints) -> list[int]:
        """Each state keeps its colour in every chart. The ending that is no conversion is grey."""
        return np.where(states == (len(self.states) - 1 if self.endings else -1), NO_COLOUR, states).tolist()

    def spelt(self, runs: Ints, length: int) -> pl.Series:
        """Runs of one length, written `a > b`."""
        parts = [
            self.names.gather(column).alias(str(place))
            for place, column in enumerate(self.counts.spell(runs, length).T)
        ]
        return (
            parts[0]
            if length == 1
            else pl.DataFrame(parts).select(pl.concat_str(pl.all(), separator=" > ")).to_series()
        )

    @cached_property
    def groups(self) -> Coded | None:
        """The `by` label of each step of the data. One given once holds for its whole sequence."""
        return None if self.data is None else groups_of(self.data)

    @cached_property
    def _within(self) -> dict[str, "Chain"]:
        return {}

    @property
    def groups_show_cases(self) -> bool:
        """Groups of about one case each, whose names and chains tell of the rows."""
        if self.data is None or self.groups is None:
            return False
        is_id = name_key(self.settings.columns.get("by")) == name_key(self.reading.roles.group)
        return is_id or 2 * len(self.groups.names) > len(self.data) > 1

    def within(self, inputs: Inputs) -> "Chain":
        """The chain of the group that the option `within` names, or with none, this chain."""
        group = inputs.options.get("within")
        if group is None:
            return self
        if self.data is None or self.groups is None or (self.groups_show_cases and not inputs.sees_rows):
            raise InputError("This chain was not fitted by group.", "within")
        if group not in self.groups.names:
            raise unknown("group", group, self.groups.names, "within")
        chain = self._within.get(group)
        if chain is None:
            code = self.groups.names.index(group)
            own = self.data.subset(np.unique(self.data.owners()[self.groups.codes == code]))
            paths = fitted_paths(own)
            weights = (departing_groups(paths, self.groups.names) == code) * (
                1.0 if paths.weights is None else paths.weights
            )
            counts = count_contexts(paths.codes, paths.offsets, len(self.states), self.order, weights)
            if not counts.totals[counts.level(1)].any():
                raise InputError("No move was made within this group.", "within")
            chain = replace(self, counts=counts, data=own)
            self._within.clear()
            self._within[group] = chain
        return chain


def groups_of(data: Sequences, known: tuple[str, ...] = ()) -> Coded | None:
    if data.carried is None or "by" not in data.carried.columns:
        return None
    labels = data.carried["by"]
    if labels.has_nulls():
        owners = pl.DataFrame({"by": labels, "sequence": data.owners()})
        latest = owners.select(pl.col("by").forward_fill().over("sequence")).to_series()
        labels = latest.fill_null(data.first_given(labels).gather(owners["sequence"]))
    return encode(labels, known)


def departing_groups(paths: Paths, names: tuple[str, ...]) -> Ints:
    """(steps,) a move belongs to the group of the step that it leaves."""
    groups = groups_of(paths.data, names)
    assert groups is not None
    codes = paths.along(groups.codes)
    before = np.roll(codes, 1)
    before[paths.offsets[:-1]] = codes[paths.offsets[:-1]]
    return before


def check(chain: Chain) -> None:
    chain.counts.check()
    data = chain.data
    sound = (
        1 <= chain.order <= (MOST_ORDER if data else 1)
        and chain.counts.alphabet == len(set(chain.states)) == len(chain.states) > 0
        and all(isinstance(state, str) for state in chain.states)
        and 0 <= chain.settings.smoothing < np.inf
        and chain.counts.counts[chain.counts.level(1)].sum() > 0
    )
    if data is not None:
        data.check()
        sound = sound and isinstance(data.observed, Coded) and chain.states == (*data.symbols, *ending_names(data))
        if sound and data.carried is not None and has_outcomes(data):
            sound = all(kind.is_numeric() for name, kind in data.carried.schema.items() if name in OUTCOMES)
    if not sound:
        raise InputError("The chain's states, counts and sequences do not fit together.")
