"""Cross-validation, and the measures of held-out predictions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from models_app.compute.arrays import Floats, Ints
from models_app.compute.parallel import parallel_map
from models_app.compute.progress import report_progress

FOLDS = 5

LEAST_PROBABILITY = 1e-6
"""The log-loss takes a smaller probability as this one, since a single zero would make it infinite."""

_ROC_POINTS = 200


@dataclass(frozen=True)
class Roc:
    """One class against the rest."""

    label: int
    false_rates: Floats
    true_rates: Floats
    area: float


@dataclass(frozen=True)
class Assessment:
    """confusion: (classes, classes), actual by predicted."""

    accuracy: float
    log_loss: float
    confusion: Ints
    curves: tuple[Roc, ...]


def stratified_folds(labels: Ints, seed: int) -> Ints:
    """The fold of each row. Every class is dealt round the folds, however few rows it has."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    folds, narrow = np.empty(len(labels), np.int8), np.min_scalar_type(labels.max())  # Narrow keys sort in one pass.
    folds[shuffled[np.argsort(labels[shuffled].astype(narrow), kind="stable")]] = np.arange(len(labels)) % FOLDS
    return folds


def held_out(predict: Callable[[Ints, Ints], Floats], folds: Ints) -> Floats:
    """(rows, classes): each row's probabilities from `predict(train, test)`, whose `train` leaves out its fold."""

    def run(fold: int) -> Floats:
        report_progress(fold / FOLDS, f"Testing on part {fold + 1} of {FOLDS}")
        return predict(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))

    by_fold = np.concatenate(parallel_map(run, np.flatnonzero(np.bincount(folds)).tolist()))
    probabilities = np.empty_like(by_fold)
    probabilities[np.argsort(folds, kind="stable")] = by_fold
    return probabilities


def majority_baseline(sizes: Ints) -> tuple[float, float]:
    """The accuracy and log-loss of going by the sizes of the classes alone."""
    shares = sizes / sizes.sum()
    return float(shares.max()), float(entr(shares).sum())


def losses(probabilities: Floats, labels: Ints) -> Floats:
    return -np.log(np.maximum(probabilities[np.arange(len(labels)), labels], LEAST_PROBABILITY))


def confusion(actual: Ints, predicted: Ints, classes: int) -> Ints:
    return np.bincount(actual.astype(np.int64) * classes + predicted, minlength=classes**2).reshape(classes, classes)


def assess(probabilities: Floats, labels: Ints, curves: int) -> Assessment:
    """With a ROC curve for each of the `curves` largest classes."""
    counts = confusion(labels, probabilities.argmax(axis=1), probabilities.shape[1])
    largest = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:curves]).tolist()
    rocs = tuple(parallel_map(lambda label: roc(probabilities[:, label], labels, label), largest))
    return Assessment(float(counts.trace() / len(labels)), float(losses(probabilities, labels).mean()), counts, rocs)


def roc(scores: Floats, labels: Ints, label: int) -> Roc:
    ranked = np.sort(-scores)
    last_of_each_score = np.append(np.flatnonzero(np.diff(ranked)), len(ranked) - 1)
    hits = np.append(0, np.searchsorted(np.sort(-scores[labels == label]), ranked[last_of_each_score], "right"))
    misses = np.append(0, last_of_each_score + 1) - hits
    false_rates, true_rates = misses / misses[-1], hits / hits[-1]
    kept = np.unique(np.searchsorted(false_rates + true_rates, np.linspace(0, 2, _ROC_POINTS)))
    return Roc(label, false_rates[kept], true_rates[kept], float(np.trapezoid(true_rates, false_rates)))
