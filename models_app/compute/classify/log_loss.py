"""Finds the weights of a multinomial logistic regression, by L-BFGS with a preconditioner.

The preconditioner holds each class's curvature along the principal axes of the commonest features, after George et al.
(2018), "Fast approximate natural gradient descent in a Kronecker-factored eigenbasis". Columns that repeat one another
then cost no extra steps.
"""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy import sparse

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.jit import vector_kernel
from models_app.compute.lbfgs import Preconditioner, descend
from models_app.compute.parallel import spans
from models_app.compute.sums import summed

_MOST_STEPS = 1000
# The search has settled once two steps lower the loss by less than this share of it.
_TOLERANCE = 1e-6
# Where rows are all but certain, their curvature says little of how far it is safe to step.
_LEAST_CURVATURE = 0.1
_BATCH_CELLS = 2**16
_MOST_NUMBERS_TURNED = 384
_MOST_PLACES_TURNED = 128


@dataclass(frozen=True)
class _Batch:
    """Some rows. Their features are the columns of `numbers`, of which the first is all ones, then of `indicators`."""

    numbers: Floats
    indicators: sparse.csr_array
    labels: Ints

    def residuals(self, weights: Floats) -> tuple[float, Floats]:
        """The loss, and (rows, classes) probabilities less 1 for each row's own class."""
        width = self.numbers.shape[1]
        scores = self.numbers @ weights[:width]
        if self.indicators.nnz:
            scores += self.indicators @ weights[width:]
        loss = _lower_to_zero(scores, self.labels)
        return loss + _normalise(np.exp(scores, out=scores), self.labels), scores

    def sums(self, amounts: Floats, squared: bool = False) -> Floats:
        """(features, classes): each feature, or its square, times the (rows, classes) amounts."""
        of_numbers = (self.numbers**2 if squared else self.numbers).T @ amounts
        return np.vstack([of_numbers, self.indicators.T @ amounts]) if self.indicators.nnz else of_numbers

    def dense(self, features: Ints) -> Floats:
        """The columns of the `_commonest_features`."""
        width = self.numbers.shape[1]
        numbers, places = self.numbers[:, 1 : 1 + _MOST_NUMBERS_TURNED], features[features >= width] - width
        return np.hstack([numbers, self.indicators[:, places].toarray()]) if len(places) else numbers


def least_log_loss(
    numbers: Floats, cells: Ints, places: int, labels: Ints, penalty: float
) -> tuple[Floats, Floats, bool]:
    """Intercepts, (numbers + places, classes) weights, and whether they settled. Each class must have a row.

    cells: (rows, category columns), each one of `places`. The penalty is on half the squared weights.
    """
    sizes, width = np.bincount(labels), 1 + numbers.shape[1]
    # Each batch gives a whole gradient, which must not cost more than its rows do.
    batches = _batches(numbers, cells, places, labels, max(_BATCH_CELLS // max(len(sizes), width, 16), places, 256))
    start = np.zeros((width + places, len(sizes)))
    start[0] = np.log(sizes) - np.log(sizes).mean()
    weights = start.copy()
    turned = _commonest_features(width, np.bincount(cells.ravel(), minlength=places))
    axes = _principal_axes(batches, turned)

    def batch_loss(batch: _Batch) -> tuple[float, Floats]:
        value, residuals = batch.residuals(weights)
        return value, batch.sums(residuals)

    def loss(position: Floats) -> tuple[float, Floats]:
        np.add(start, position.reshape(start.shape), out=weights)
        value, gradient = summed(batch_loss, batches)
        gradient[1:] += penalty * weights[1:]
        return float(value + penalty / 2 * np.vdot(weights[1:], weights[1:])), gradient.ravel()

    values, settled = [], True
    steps = descend(loss, start.size, lambda: _preconditioner(batches, weights, turned, axes, penalty))
    for position, value in islice(steps, _MOST_STEPS):
        values.append(value)
        found = start + position.reshape(start.shape)
        if len(values) > 2 and values[-3] - value < _TOLERANCE * max(value, 1.0):
            break
    else:
        settled = len(values) < _MOST_STEPS
    return found[0], found[1:], settled


def _batches(numbers: Floats, cells: Ints, places: int, labels: Ints, size: int) -> list[_Batch]:
    def batch(start: int, stop: int) -> _Batch:
        rows, own = stop - start, cells[start:stop].ravel()
        indicators = sparse.csr_array((np.ones(len(own)), own, np.arange(rows + 1) * cells.shape[1]), (rows, places))
        with_ones = plain(np.hstack([np.ones((rows, 1)), numbers[start:stop]]), np.float64)
        return _Batch(with_ones, indicators, plain(labels[start:stop], np.int64))

    return [batch(*span) for span in spans(len(labels), size)]


def _commonest_features(width: int, counts: Ints) -> Ints:
    places = np.sort(np.argsort(-counts, kind="stable")[:_MOST_PLACES_TURNED])
    return np.r_[np.arange(1, width)[:_MOST_NUMBERS_TURNED], width + places]


def _principal_axes(batches: list[_Batch], features: Ints) -> Floats:
    def moments(batch: _Batch) -> tuple[float, Floats, Floats]:
        values = batch.dense(features)
        return len(values), values.sum(axis=0), values.T @ values

    count, sums, products = summed(moments, batches)
    return np.linalg.eigh(products - np.outer(sums, sums / count))[1]


def _preconditioner(
    batches: list[_Batch], weights: Floats, turned: Ints, axes: Floats, penalty: float
) -> Preconditioner:
    def moments(batch: _Batch) -> tuple[Floats, Floats, Floats]:
        errors = np.abs(batch.residuals(weights)[1])
        curvature = errors * (1 - errors)
        along_axes = batch.dense(turned) @ axes
        along_axes *= along_axes
        return batch.sums(curvature), batch.sums(curvature, squared=True), along_axes.T @ curvature

    sums, squares, squares_along_axes = summed(moments, batches)
    masses = sums[0] + _LEAST_CURVATURE
    # Features are measured from the middle of each class's doubtful rows, which unties them from its intercept.
    middles = sums / masses
    spreads = squares - middles * sums
    spreads[turned] = squares_along_axes - (axes.T @ middles[turned]) ** 2 * masses
    spreads = np.maximum(spreads, _LEAST_CURVATURE) + penalty
    middles[0], spreads[0] = 0, masses

    def precondition(flat: Floats) -> Floats:
        gradient = _level(flat.reshape(weights.shape))
        step = gradient - middles * gradient[0]
        step[turned] = axes.T @ step[turned]
        step /= spreads
        step[turned] = axes @ step[turned]
        step[0] -= np.einsum("fc,fc->c", middles, step)
        return _level(step).ravel()

    return precondition


def _level(weights: Floats) -> Floats:
    """Adding the same to every class changes no probability, so the search leaves that direction out."""
    return weights - weights.mean(axis=1, keepdims=True)


@vector_kernel
def _lower_to_zero(scores: Floats, labels: Ints) -> float:
    """Make each row's top score 0. Returns how far below that the rows' own classes are, in all."""
    total = 0.0
    for row in range(len(scores)):
        top = scores[row, 0]
        for label in range(scores.shape[1]):
            top = max(top, scores[row, label])
        total += top - scores[row, labels[row]]
        for label in range(scores.shape[1]):
            # Lower still, the exponential and its products would be subnormal, and slow.
            scores[row, label] = max(scores[row, label] - top, -200.0)
    return total


@vector_kernel
def _normalise(odds: Floats, labels: Ints) -> float:
    """Turn odds into residuals. Returns the summed logarithm of the rows' totals."""
    logarithms, product = 0.0, 1.0
    for row in range(len(odds)):
        total = 0.0
        for label in range(odds.shape[1]):
            total += odds[row, label]
        for label in range(odds.shape[1]):
            odds[row, label] /= total
        odds[row, labels[row]] -= 1
        product *= total
        if product > 1e200:
            logarithms, product = logarithms + np.log(product), 1.0
    return logarithms + np.log(product)
