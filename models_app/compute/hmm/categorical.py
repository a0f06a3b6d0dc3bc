"""Each state has its own odds for a set of symbols. Data is one row of int32 codes, negative where missing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.compute.hmm.rows import are_shares, as_shares, pick_each
from models_app.compute.jit import kernel
from models_app.compute.trellis import log_of

_FEATURES = 12


@dataclass(frozen=True)
class Categorical:
    """probabilities: (states, symbols)"""

    probabilities: Floats

    @staticmethod
    def blank(symbols: int) -> "Categorical":
        return Categorical(np.full((1, symbols), 1 / symbols))

    @staticmethod
    def observed(data: Ints) -> Bools:
        return data[0] >= 0

    @cached_property
    def _log_table(self) -> Floats:
        """A first column of zeros serves the missing steps."""
        table = np.zeros((len(self.probabilities), self.probabilities.shape[1] + 1))
        table[:, 1:] = log_of(self.probabilities)
        return table

    def score(self, data: Ints, scores: Floats) -> None:
        _look_up(self._log_table, data[0], scores)

    def tally(self, data: Ints, shares: Floats) -> Floats:
        return _count(data[0], shares, self.probabilities.shape[1] + 1)

    def refit(self, tally: Floats) -> "Categorical":
        return Categorical(as_shares(tally[:, 1:], self.probabilities))

    def coordinates(self) -> list[Floats]:
        return [np.sqrt(self.probabilities)]

    def at(self, roots: Floats) -> "Categorical":
        return Categorical(as_shares(roots**2, self.probabilities))

    def take(self, states: Ints) -> "Categorical":
        return Categorical(self.probabilities[states])

    def parted(self, first: int, second: int, random: np.random.Generator) -> "Categorical":
        probabilities = self.probabilities.copy()
        split = random.uniform(0.1, 0.9, probabilities.shape[1])
        probabilities[[first, second]] *= [split, 1 - split]
        return Categorical(as_shares(probabilities, self.probabilities))

    def features(self, data: Ints, random: np.random.Generator) -> Floats:
        """Symbols have no order, so each is given a place at random."""
        return random.normal(size=(self.probabilities.shape[1], _FEATURES))[data[0]]

    def places(self) -> Floats:
        return np.sqrt(self.probabilities)

    def order(self) -> Ints:
        return np.argsort(self.probabilities @ np.arange(self.probabilities.shape[1]), kind="stable")

    def parameters(self) -> int:
        return int(np.count_nonzero(self.probabilities)) - len(self.probabilities)

    def draw(self, states: Ints, random: np.random.Generator) -> Ints:
        return pick_each(self.probabilities.cumsum(axis=1), states, random.random(len(states)))[None]

    def is_sound(self, states: int) -> bool:
        return are_shares(self.probabilities, (states, self.probabilities.shape[-1]))


@kernel
def _look_up(table: Floats, codes: Ints, scores: Floats) -> None:
    for state in range(len(table)):
        for step in range(len(codes)):
            scores[state, step] = table[state, np.uint32(max(codes[step] + 1, 0))]


@kernel
def _count(codes: Ints, shares: Floats, columns: int) -> Floats:
    counts = np.zeros((len(shares), columns))
    for state in range(len(shares)):
        for step in range(len(codes)):
            counts[state, np.uint32(max(codes[step] + 1, 0))] += shares[state, step]
    return counts
