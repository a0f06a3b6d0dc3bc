"""Each state has its own rate of events. Data is what `with_factorials` makes of the counts."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.compute.hmm.rows import UNUSED
from models_app.compute.jit import vector_kernel

LARGEST_COUNT = 1e9
"""Beyond it, rounding in the log-likelihood would outweigh the tolerance of a fit."""

_SMALLEST_RATE = 1e-10


def with_factorials(counts: Floats) -> Floats:
    """(2, steps): the counts, NaN where missing, and their log factorials, which no iteration need work out again."""
    return np.stack([counts, gammaln(counts + 1)])


@dataclass(frozen=True)
class Poisson:
    """rates: (states,)"""

    rates: Floats

    @staticmethod
    def blank() -> "Poisson":
        return Poisson(np.ones(1))

    @staticmethod
    def observed(data: Floats) -> Bools:
        return ~np.isnan(data[0])

    def score(self, data: Floats, scores: Floats) -> None:
        _score(self.rates, data[0], data[1], scores)

    def tally(self, data: Floats, shares: Floats) -> Floats:
        return _sums(data[0], shares)

    def refit(self, tally: Floats) -> "Poisson":
        steps, events = tally
        return Poisson(np.where(steps > UNUSED, events / np.maximum(steps, UNUSED), self.rates))

    def coordinates(self) -> list[Floats]:
        return [np.sqrt(self.rates)]

    def at(self, roots: Floats) -> "Poisson":
        return Poisson(roots**2)

    def take(self, states: Ints) -> "Poisson":
        return Poisson(self.rates[states])

    def parted(self, first: int, second: int, random: np.random.Generator) -> "Poisson":
        rates = self.rates.copy()
        rates[[first, second]] *= np.exp(np.array([-1, 1]) * random.uniform(0.3, 1) / np.sqrt(1 + rates[first]))
        return Poisson(rates)

    def features(self, data: Floats, random: np.random.Generator) -> Floats:
        return np.sqrt(data[:1]).T

    def places(self) -> Floats:
        return np.sqrt(self.rates)[:, None]

    def order(self) -> Ints:
        return np.argsort(self.rates, kind="stable")

    def parameters(self) -> int:
        return len(self.rates)

    def draw(self, states: Ints, random: np.random.Generator) -> Ints:
        return random.poisson(self.rates[states])[None]

    def is_sound(self, states: int) -> bool:
        rates = self.rates
        return bool(rates.shape == (states,) and rates.dtype == float and ((rates >= 0) & (rates < 1e15)).all())


@vector_kernel
def _score(rates: Floats, counts: Floats, log_factorials: Floats, scores: Floats) -> None:
    for state, rate in enumerate(rates):
        log_rate = math.log(max(rate, _SMALLEST_RATE))
        for step in range(len(counts)):
            score = counts[step] * log_rate - rate - log_factorials[step]
            scores[state, step] = 0.0 if np.isnan(score) else score


@vector_kernel
def _sums(counts: Floats, shares: Floats) -> Floats:
    sums = np.empty((2, len(shares)))
    for state in range(len(shares)):
        steps = events = 0.0
        for step in range(len(counts)):
            count, share = counts[step], shares[state, step]
            steps += 0.0 if np.isnan(count) else share
            events += 0.0 if np.isnan(count) else share * count
        sums[0, state], sums[1, state] = steps, events
    return sums
