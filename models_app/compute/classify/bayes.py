"""Naive Bayes: given the class, each number is normal and each category is drawn from its own table."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.classify.rows import Rows, block_starts, moments, places, spreads
from models_app.compute.jit import kernel

# A value this many standard deviations out says no more than that it is far out, and its square stays finite.
_FARTHEST = 1e100


@dataclass(frozen=True)
class NaiveBayes:
    """prior: (classes,). means, deviations: (number columns, classes); a deviation of 0 leaves the column out.
    log_tables: (places, classes), laid out by `block_starts`, and 0 for a missing cell, which is thereby summed out.
    """

    prior: Floats
    means: Floats
    deviations: Floats
    log_tables: Floats

    def probabilities(self, rows: Rows) -> Floats:
        with np.errstate(divide="ignore"):
            scores = np.tile(np.log(self.prior), (len(rows), 1))
        for column in range(rows.numbers.shape[1]):
            self._add_log_density(column, rows.numbers[:, column], scores)
        for cells in places(rows).T:
            scores += self.log_tables[cells]
        return softmax(scores, axis=1)

    def contributions(self, rows: Rows) -> Floats:
        """(rows, columns, classes): what each cell adds to the log score of each class."""
        numbers = np.zeros((rows.numbers.shape[1], len(rows), len(self.prior)))
        for column, values in enumerate(rows.numbers.T):
            self._add_log_density(column, values, numbers[column])
        return np.stack([*numbers, *self.log_tables[places(rows).T]], axis=1)

    def _add_log_density(self, column: int, values: Floats, scores: Floats) -> None:
        means, deviations = (plain(part[column], np.float64) for part in (self.means, self.deviations))
        if deviations.all():
            _add_log_density(plain(values, np.float64), means, deviations, scores)


@kernel
def _add_log_density(values: Floats, means: Floats, deviations: Floats, scores: Floats) -> None:
    logs = np.log(deviations)
    for row, value in enumerate(values):
        for label in range(0 if np.isnan(value) else len(means)):
            distance = min(abs(value - means[label]) / deviations[label], _FARTHEST)
            scores[row, label] -= 0.5 * distance**2 + logs[label]


def fit_naive_bayes(rows: Rows, labels: Ints, classes: int, smoothing: float) -> NaiveBayes:
    """`smoothing` is added to the count of every category in every class."""
    sizes = np.bincount(labels, minlength=classes)
    return NaiveBayes(sizes / len(labels), *_normals(rows, labels, classes), _tables(rows, labels, classes, smoothing))


def _normals(rows: Rows, labels: Ints, classes: int) -> tuple[Floats, Floats]:
    means, squares, counts = moments(rows.numbers, labels, classes)
    overall_mean, overall_deviation = (values[:, None] for values in spreads(rows.numbers))
    # Each class borrows one row's worth of the variance within classes, so that none collapses onto a single value.
    pooled = squares.sum(axis=1, keepdims=True) / np.maximum(counts - 1, 0).sum(axis=1, keepdims=True).clip(1)
    variances = (squares + np.maximum(pooled, 1e-3 * overall_deviation**2)) / np.maximum(counts, 1)
    deviations = np.where(counts > 0, np.sqrt(variances), overall_deviation)
    return np.where(counts > 0, means, overall_mean), np.nan_to_num(deviations, posinf=0.0)


def _tables(rows: Rows, labels: Ints, classes: int, smoothing: float) -> Floats:
    starts = block_starts(rows.sizes)
    cells = (places(rows) * classes + labels[:, None]).ravel()
    counts = np.bincount(cells, minlength=starts[-1] * classes).reshape(-1, classes)
    log_tables = np.zeros(counts.shape)
    for start, stop in zip(starts[:-1] + 1, starts[1:], strict=True):
        # A category that these rows never show is as good as missing.
        seen = start + np.flatnonzero(counts[start:stop].any(axis=1))
        smoothed = counts[seen] + smoothing
        log_tables[seen] = np.log(smoothed / smoothed.sum(axis=0))
    return log_tables
