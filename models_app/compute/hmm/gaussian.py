"""Each state has its own normal distribution over one or more columns. Data is float64, NaN where missing."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from models_app.compute.arrays import Bools, Floats, Ints, plain
from models_app.compute.hmm.partly_missing import partly_missing, score_steps, tally_steps
from models_app.compute.hmm.rows import UNUSED
from models_app.compute.jit import vector_kernel

LARGEST_VALUE = 1e100

_BLOCK = 512
_FLOOR_SAMPLE = 100_000
_LARGEST_CONDITION = 1e12


def smallest_sd(values: Floats) -> float:
    """The floor under a state's standard deviation, without which it could shrink onto one value.

    It is a share of the spread within a typical eighth of the distinct values, which neither a far outlier nor the
    distance between states can inflate. The share grows with that of the most repeated value, as its pull does.
    """
    values = values[~np.isnan(values)]
    distinct, repeats = np.unique(values[:: 1 + len(values) // _FLOOR_SAMPLE], return_counts=True)
    width = max(len(distinct) // 8, 1)
    spread = 2.5 * np.median(distinct[width:] - distinct[:-width]) if len(distinct) > 1 else abs(distinct[0]) or 1.0
    share = min(repeats.max() / repeats.sum() / 2, 0.1)
    return float(max(spread * share, 1e-13 * abs(np.median(distinct)), 1 / LARGEST_VALUE))


@dataclass(frozen=True)
class Gaussian:
    """
    means: (states, columns)
    covariances: (states, columns, columns), diagonal unless `full`
    floors: (columns,), the smallest standard deviations
    """

    means: Floats
    covariances: Floats
    floors: Floats
    full: bool = False

    @staticmethod
    def blank(data: Floats, full: bool) -> "Gaussian":
        floors = np.array([smallest_sd(column) for column in data])
        covariance = np.diag(np.maximum(np.nanvar(data, axis=1), floors**2))
        return Gaussian(np.nanmean(data, axis=1)[None], covariance[None], floors, full and len(data) > 1)

    @staticmethod
    def observed(data: Floats) -> Bools:
        return np.logical_not(np.isnan(data).all(axis=0))

    @cached_property
    def sds(self) -> Floats:
        return np.sqrt(self.covariances.diagonal(axis1=1, axis2=2))

    @cached_property
    def _whitening(self) -> Floats:
        """Lower triangles that turn deviations into independent standard ones."""
        if not self.full:
            return np.eye(len(self.floors)) / self.sds[:, None]
        correlations = self.covariances / self.sds[:, None] / self.sds[:, :, None]
        return plain(np.linalg.inv(np.linalg.cholesky(correlations)) / self.sds[:, None], float)

    def score(self, data: Floats, scores: Floats) -> None:
        _score(self.means, self._whitening, self.full, data, scores)
        if self.full and len(steps := partly_missing(data)):
            score_steps(self.means, self.covariances, data, steps, scores)

    def tally(self, data: Floats, shares: Floats) -> Floats:
        """(states, columns, 2 + columns): steps, deviations from the present means, and their products."""
        if not self.full or not len(steps := partly_missing(data)):
            return _moments(self.means, self.full, data, shares)
        tally = _moments(self.means, True, data, shares * ~np.isnan(data).any(axis=0))
        tally_steps(self.means, self.covariances, data, steps, shares, tally)
        return tally

    def refit(self, tally: Floats) -> "Gaussian":
        used = tally[..., :1] > UNUSED
        moments = tally[..., 1:] / np.maximum(tally[..., :1], UNUSED)
        shifts = moments[..., 0]
        covariances = np.where(used, moments[..., 1:] - shifts[:, None] * shifts[:, :, None], self.covariances)
        return Gaussian(self.means + shifts, self._floored(covariances), self.floors, self.full)

    def _floored(self, covariances: Floats) -> Floats:
        """Raising eigenvalues to the floor is the best fit under it, so an iteration still cannot do worse."""
        if not self.full:
            variances = np.maximum(covariances.diagonal(axis1=1, axis2=2), self.floors**2)
            return np.eye(len(self.floors)) * variances[:, None]
        units = np.outer(self.floors, self.floors)
        sizes, axes = np.linalg.eigh(covariances / units)
        lacking = np.maximum(np.maximum(sizes[:, -1:] / _LARGEST_CONDITION, 1) - sizes, 0)
        return covariances + (axes * lacking[:, None]) @ axes.mT * units

    def coordinates(self) -> list[Floats]:
        return [self.means, self.covariances]

    def at(self, means: Floats, covariances: Floats) -> "Gaussian":
        return replace(self, means=means, covariances=self._floored(covariances))

    def take(self, states: Ints) -> "Gaussian":
        return replace(self, means=self.means[states], covariances=self.covariances[states])

    def parted(self, first: int, second: int, random: np.random.Generator) -> "Gaussian":
        means, covariances = self.means.copy(), self.covariances.copy()
        direction = random.normal(size=len(self.floors))
        step = np.linalg.solve(self._whitening[first], direction / np.linalg.norm(direction)) * random.uniform(0.2, 0.9)
        means[[first, second]] += [step, -step]
        covariances[second] *= random.uniform(0.4, 1)
        return replace(self, means=means, covariances=self._floored(covariances))

    def features(self, data: Floats, random: np.random.Generator) -> Floats:
        """Half the time the extremes are drawn in, so that an outlier does not always claim a state."""
        filled = np.where(np.isnan(data.T), self.means[0], data.T)
        low, middle, high = np.quantile(filled, [0.02, 0.5, 0.98], axis=0)
        features = (filled - middle) / np.maximum(high - low, self.floors)
        return features.clip(-1, 1) if random.random() < 0.5 else features.clip(-1e6, 1e6)

    def places(self) -> Floats:
        return np.hstack([self.means / np.median(self.sds, axis=0), np.log(self.sds)])

    def order(self) -> Ints:
        return np.lexsort(self.means.T[::-1])

    def parameters(self) -> int:
        states, columns = self.means.shape
        return states * (columns + (columns * (columns + 1) // 2 if self.full else columns))

    def draw(self, states: Ints, random: np.random.Generator) -> Floats:
        values = random.normal(size=(len(self.floors), len(states)))
        for state, colouring in enumerate(np.linalg.inv(self._whitening)):
            steps = states == state
            values[:, steps] = colouring @ values[:, steps] + self.means[state, :, None]
        return values

    def is_sound(self, states: int) -> bool:
        columns, parts = len(self.floors), (self.means, self.covariances, self.floors)
        return bool(
            [part.shape for part in parts] == [(states, columns), (states, columns, columns), (columns,)]
            and all(part.dtype == float and np.isfinite(part).all() for part in parts)
            and (self.covariances.diagonal(axis1=1, axis2=2) > 0).all()
            and (np.linalg.eigvalsh(self.covariances / self.sds[:, None] / self.sds[:, :, None]) > 0).all()
        )


@vector_kernel
def _score(means: Floats, whitening: Floats, full: bool, data: Floats, scores: Floats) -> None:
    """A missing value scores nothing, and with `full` neither do the columns after it."""
    columns, steps = data.shape
    standard = np.empty(_BLOCK)
    for state in range(len(means)):
        for first in range(0, steps, _BLOCK):
            block = scores[state, first : first + _BLOCK]
            block[:] = 0.0
            for column in range(columns):
                standard[:] = 0.0
                for other in range(0 if full else column, column + 1):
                    values = data[other, first : first + _BLOCK]
                    mean, factor = means[state, other], whitening[state, column, other]
                    for step in range(len(block)):
                        standard[step] += (values[step] - mean) * factor
                peak = math.log(whitening[state, column, column] / math.sqrt(2 * math.pi))
                for step in range(len(block)):
                    score = peak - 0.5 * standard[step] ** 2
                    block[step] += 0.0 if np.isnan(score) else score


@vector_kernel
def _moments(means: Floats, full: bool, data: Floats, shares: Floats) -> Floats:
    columns, steps = data.shape
    tally, deviations = np.zeros((len(means), columns, 2 + columns)), np.empty((columns, _BLOCK))
    for state in range(len(means)):
        for first in range(0, steps, _BLOCK):
            block = shares[state, first : first + _BLOCK]
            for column in range(columns):
                values, mean = data[column, first : first + _BLOCK], means[state, column]
                count = total = square = 0.0
                for step in range(len(block)):
                    share, missing = block[step], np.isnan(values[step])
                    deviation = deviations[column, step] = 0.0 if missing else values[step] - mean
                    count += 0.0 if missing else share
                    total += share * deviation
                    square += share * deviation * deviation
                tally[state, column, 0] += count
                tally[state, column, 1] += total
                tally[state, column, 2 + column] += square
                for other in range(column if full else 0):
                    product = 0.0
                    for step in range(len(block)):
                        product += block[step] * deviations[column, step] * deviations[other, step]
                    tally[state, column, 2 + other] += product
                    tally[state, other, 2 + column] += product
    return tally
