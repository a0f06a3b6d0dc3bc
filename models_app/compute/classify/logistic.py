"""Multinomial logistic regression with a ridge penalty, over numbers, categories and missing cells."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from models_app.compute.arrays import Floats, Ints
from models_app.compute.classify.log_loss import least_log_loss
from models_app.compute.classify.rows import Rows, block_starts, places, spreads

_ABSENT_CLASS = -1e3
_FARTHEST = 1e100


@dataclass(frozen=True)
class Logistic:
    """Each set of weights has a column per class.

    slopes: per standard deviation of each number. gaps: for that number being missing.
    effects: for each place of `block_starts`. usual: the mean effect of each category column over the fitted rows.
    """

    means: Floats
    deviations: Floats
    intercepts: Floats
    slopes: Floats
    gaps: Floats
    effects: Floats
    usual: Floats
    converged: bool

    def probabilities(self, rows: Rows) -> Floats:
        standard, missing = _standardised(rows, self.means, self.deviations)
        scores = self.intercepts + standard @ self.slopes + missing @ self.gaps
        for cells in places(rows).T:
            scores += self.effects[cells]
        return softmax(scores, axis=1)

    def contributions(self, rows: Rows) -> Floats:
        """(rows, columns, classes): what each cell adds to the log score of each class, beyond an average cell."""
        standard, missing = _standardised(rows, self.means, self.deviations)
        numbers = standard[:, :, None] * self.slopes + missing[:, :, None] * self.gaps
        return np.concatenate([numbers, self.effects[places(rows)] - self.usual], axis=1)


def fit_logistic(rows: Rows, labels: Ints, classes: int, regularisation: float) -> Logistic:
    """Minimises the summed log-loss plus `regularisation` / 2 times the squared weights."""
    means, deviations = spreads(rows.numbers)
    standard, missing = _standardised(rows, means, deviations)
    gappy, starts, cells = np.flatnonzero(missing.any(axis=0)), block_starts(rows.sizes), places(rows)
    numbers = np.hstack([standard, missing[:, gappy]])
    intercepts, weights, converged = _solve(numbers, cells, int(starts[-1]), labels, classes, regularisation)

    slopes, gap_weights, effects = np.split(weights, [len(means), len(means) + len(gappy)])
    gaps = np.zeros_like(slopes)
    gaps[gappy] = gap_weights
    shares = np.bincount(cells.ravel(), minlength=starts[-1]) / len(rows)
    usual = np.add.reduceat(effects * shares[:, None], starts[:-1], axis=0)
    # A category that these rows never show, like a gap in a column that had none, counts as an average cell.
    effects = np.where(shares[:, None] > 0, effects, np.repeat(usual, np.diff(starts), axis=0))
    return Logistic(means, deviations, intercepts, slopes, gaps, effects, usual, converged)


def _standardised(rows: Rows, means: Floats, deviations: Floats) -> tuple[Floats, Floats]:
    standard = np.clip(np.nan_to_num((rows.numbers - means) / deviations), -_FARTHEST, _FARTHEST)
    return standard, np.isnan(rows.numbers).astype(float)


def _solve(
    numbers: Floats, cells: Ints, place_count: int, labels: Ints, classes: int, regularisation: float
) -> tuple[Floats, Floats, bool]:
    is_present = np.bincount(labels, minlength=classes) > 0
    present, renumbered = np.flatnonzero(is_present), (np.cumsum(is_present) - 1)[labels]
    intercepts, weights = np.full(classes, _ABSENT_CLASS), np.zeros((numbers.shape[1] + place_count, classes))
    if len(present) == 1:
        intercepts[present] = 0.0
        return intercepts, weights, True
    # Two classes have one set of weights between them, which is twice either half.
    penalty = regularisation * (2 if len(present) == 2 else 1)
    intercepts[present], weights[:, present], settled = least_log_loss(numbers, cells, place_count, renumbered, penalty)
    return intercepts, weights, settled
