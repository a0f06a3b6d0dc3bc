"""Steps that lack some of their correlated Gaussian columns.

With the columns that are there put first, one Cholesky factor gives their density, the regression of the others on
them, and the variance which that leaves. Steps with the same gaps share it.
"""

import math

import numpy as np

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.jit import bare_kernel, vector_kernel

_BLOCK = 256
_LEAST_OWN_VARIANCE = 1e-16


def partly_missing(data: Floats) -> Ints:
    """Those steps, with the ones that are alike together."""
    if not (missing := np.isnan(data)).any():
        return np.zeros(0, np.int64)
    steps = np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0))
    return steps[np.lexsort(np.packbits(missing.take(steps, axis=1), axis=0))]


def score_steps(means: Floats, covariances: Floats, data: Floats, steps: Ints, scores: Floats) -> None:
    _work(plain(means, float), plain(covariances, float), data, steps, scores, np.zeros((0, 0, 0)))


def tally_steps(means: Floats, covariances: Floats, data: Floats, steps: Ints, shares: Floats, tally: Floats) -> None:
    """Add them to the tally. What is missing counts as its regression on what is there, and the variance left."""
    _work(plain(means, float), plain(covariances, float), data, steps, shares, tally)


@vector_kernel
def _work(means: Floats, covariances: Floats, data: Floats, steps: Ints, cells: Floats, tally: Floats) -> None:
    """`cells` are the shares to tally or, where the tally is empty, the scores to fill in."""
    columns = len(data)
    order, factor = np.empty(columns, np.int64), np.empty((columns, columns))
    values, deviations, standard = np.empty((columns, _BLOCK)), np.empty((columns, _BLOCK)), np.empty((columns, _BLOCK))
    own, first = np.empty(_BLOCK), 0
    while first < len(steps):
        seen, count = _take_alike(data, steps[first : first + _BLOCK], order, values)
        for state in range(len(means)):
            _cholesky(covariances[state], order, factor)
            for row in range(columns if len(tally) else seen):
                own[:count] = 0.0
                for before in range(min(row, seen)):
                    for at in range(count):
                        own[at] += factor[row, before] * standard[before, at]
                mean, scale = means[state, order[row]], 1 / factor[row, row]
                for at in range(count):
                    deviations[row, at] = values[row, at] - mean if row < seen else own[at]
                    standard[row, at] = (deviations[row, at] - own[at]) * scale
            if len(tally):
                for at in range(count):
                    own[at] = cells[state, steps[first + at]]
                _add_moments(deviations, own[:count], factor, order, seen, tally[state])
                continue
            own[:count] = 0.0
            for row in range(seen):
                peak = -math.log(factor[row, row] * math.sqrt(2 * math.pi))
                for at in range(count):
                    own[at] += peak - 0.5 * standard[row, at] ** 2
            for at in range(count):
                cells[state, steps[first + at]] = own[at]
        first += count


@bare_kernel
def _take_alike(data: Floats, steps: Ints, order: Ints, values: Floats) -> tuple[int, int]:
    """Order the columns for the first step, and copy out the run of steps like it. Gives its columns and its steps."""
    seen, unseen = 0, len(data)
    for column in range(len(data)):
        if np.isnan(data[column, steps[0]]):
            unseen -= 1
            order[unseen] = column
        else:
            order[seen] = column
            seen += 1
    for at in range(len(steps)):
        for row in range(len(data)):
            values[row, at] = data[order[row], steps[at]]
            if np.isnan(values[row, at]) == (row < seen):
                return seen, at
    return seen, len(steps)


@bare_kernel
def _cholesky(covariance: Floats, order: Ints, factor: Floats) -> None:
    for row in range(len(order)):
        for column in range(row + 1):
            left = whole = covariance[order[row], order[column]]
            for before in range(column):
                left -= factor[row, before] * factor[column, before]
            if column < row:
                factor[row, column] = left / factor[column, column]
            else:
                factor[row, row] = math.sqrt(max(left, _LEAST_OWN_VARIANCE * whole))


@bare_kernel
def _add_moments(deviations: Floats, shares: Floats, factor: Floats, order: Ints, seen: int, tally: Floats) -> None:
    for row in range(len(order)):
        count = total = 0.0
        for at in range(len(shares)):
            count += shares[at]
            total += shares[at] * deviations[row, at]
        tally[order[row], 0] += count
        tally[order[row], 1] += total
        for column in range(row + 1):
            product = 0.0
            for at in range(len(shares)):
                product += shares[at] * deviations[row, at] * deviations[column, at]
            for unseen in range(seen, column + 1):
                product += count * factor[row, unseen] * factor[column, unseen]
            tally[order[row], 2 + order[column]] += product
            if column < row:
                tally[order[column], 2 + order[row]] += product
