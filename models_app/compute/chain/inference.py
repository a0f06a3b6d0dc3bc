"""Intervals, likelihoods and likelihood-ratio tests (Anderson and Goodman, 1957).

`scale` turns summed weights into as many independent observations as they are worth.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from models_app.compute.arrays import Floats, Ints
from models_app.compute.chain.contexts import ContextCounts

_Z = 1.959963984540054


def wilson(shares: Floats, trials: Floats) -> tuple[Floats, Floats]:
    """95% intervals, which run from 0 to 1 where there were no trials."""
    middle = (trials * shares + _Z**2 / 2) / (trials + _Z**2)
    reach = _Z * np.sqrt(np.maximum(trials * shares * (1 - shares), 0) + _Z**2 / 4) / (trials + _Z**2)
    return np.clip(middle - reach, 0, shares), np.clip(middle + reach, shares, 1)


@dataclass(frozen=True)
class Fit:
    """`parameters` counts one less than the number of states for each context that was seen."""

    order: int
    observations: float
    log_likelihood: float
    parameters: int

    @property
    def aic(self) -> float:
        return 2 * self.parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return self.parameters * float(np.log(max(self.observations, 1))) - 2 * self.log_likelihood


@dataclass(frozen=True)
class Test:
    """`thin` warns that the counts are too few for each degree of freedom for the p-value to be more than rough."""

    statistic: float
    freedom: int
    thin: bool

    @property
    def p_value(self) -> float:
        return float(special.chdtrc(self.freedom, self.statistic)) if self.freedom else 1.0


def fit_of(counts: ContextCounts, runs: Ints, weights: Floats, smoothing: float = 0.0, scale: float = 1.0) -> Fit:
    """Of runs of one length, with these positive weights."""
    contexts = counts.parents[runs]
    totals = np.bincount(contexts, weights)
    chances = (weights + smoothing) / (totals[contexts] + smoothing * counts.alphabet)
    parameters = int(np.count_nonzero(totals)) * (counts.alphabet - 1)
    order = int(counts.lengths(runs[:1]).max(initial=1)) - 1
    return Fit(order, scale * float(weights.sum()), scale * float(weights @ np.log(chances)), parameters)


def longest_runs(counts: ContextCounts) -> Ints:
    """The runs of a full context and the symbol after it that have any weight."""
    runs = counts.level(counts.order + 1)
    return runs[counts.counts[runs] > 0]


def compare_orders(counts: ContextCounts, scale: float = 1.0) -> tuple[list[Fit], list[Test]]:
    """Every order from 0 on the steps that have a full context, and the test of each but 0 against the one below."""
    runs = longest_runs(counts)
    weights: np.ndarray = counts.counts[runs]
    fits, tests = [fit_of(counts, runs, weights, scale=scale)], []
    for _ in range(counts.order):
        tests.append(homogeneity(counts.parents, counts.parents[runs], counts.shorter[runs], weights * scale))
        summed: np.ndarray = np.bincount(counts.shorter[runs], weights)
        runs = np.flatnonzero(summed)
        weights = summed[runs]
        fits.append(fit_of(counts, runs, weights, scale=scale))
    return fits[::-1], tests[::-1]


def homogeneity(parents: Ints, rows: Ints, runs: Ints, weights: Floats) -> Test:
    """Whether rows that share a context share its probabilities. Each cell has a row, a run and a positive weight."""
    contexts = parents[runs]
    by_row, by_run, by_context = (np.bincount(key, weights) for key in (rows, runs, contexts))
    statistic = 2 * weights @ np.log(weights / by_row[rows] * (by_context[contexts] / by_run[runs]))
    context_of_row = np.zeros(len(by_row), np.int64)
    context_of_row[rows] = contexts
    heights = np.bincount(context_of_row[by_row > 0], minlength=len(by_context))
    widths = np.bincount(parents[np.flatnonzero(by_run)], minlength=len(by_context))
    freedom = int(np.maximum(heights - 1, 0) @ np.maximum(widths - 1, 0))
    return Test(max(float(statistic), 0.0), freedom, bool(weights.sum() < 5 * freedom))
