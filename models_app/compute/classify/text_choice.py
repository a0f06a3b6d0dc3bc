"""Chooses a text model's unit, order and sharpness by cross-validation, and tests that choice by nesting another."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy.special import log_softmax, softmax

from models_app.compute.arrays import Floats, Ints
from models_app.compute.classify.text import Corpus
from models_app.compute.parallel import parallel_map
from models_app.compute.progress import report_progress

_SHARPNESSES = np.geomspace(0.02, 50, 24)
_MOST_SCORES_TO_JUDGE = 20_000
_NO_TEXT = -1e4


@dataclass(frozen=True)
class Trial:
    """One setting's held-out results, in which every class weighs the same. `corpus` says which unit it reads."""

    corpus: int
    order: int
    sharpness: float
    loss: float
    accuracy: float


def choose(
    corpora: Sequence[Corpus], settings: Sequence[tuple[int, int]], folds: Ints
) -> tuple[list[Trial], Trial, Floats]:
    """Every (corpus, order) of `settings` as tried, the best, and each text's held-out probabilities.

    Those probabilities come from a setting that was chosen without the text's fold.
    """
    labels, numbers = corpora[0].labels, np.unique(folds).tolist()
    pairs = list(combinations_with_replacement(numbers, 2))
    # Entry f holds the scores of the texts from models that saw neither their own fold nor fold f.
    scores = np.zeros((len(numbers), len(settings), len(labels), corpora[0].classes), np.float32)

    def score_without(pair: tuple[int, int]) -> None:
        report_progress(pairs.index(pair) / len(pairs), "Trying units and orders")
        left_out = np.isin(folds, pair)
        train, test = np.flatnonzero(~left_out), np.flatnonzero(left_out)
        if len(train):
            by_corpus = [corpus.scores(train, test) for corpus in corpora]
            for position, (corpus, order) in enumerate(settings):
                scores[sum(pair) - folds[test], position, test] = np.maximum(by_corpus[corpus][order], _NO_TEXT)

    parallel_map(score_without, pairs)

    def judge(fold: int) -> Floats:
        inner = _trials(scores[fold][:, folds != fold], labels[folds != fold], settings)
        best = min(inner, key=lambda trial: trial.loss)
        return softmax(best.sharpness * scores[fold, inner.index(best), folds == fold].astype(float), axis=1)

    probabilities = np.empty(scores.shape[2:])
    for fold, found in zip(numbers, parallel_map(judge, numbers), strict=True):
        probabilities[folds == fold] = found
    trials = _trials(scores[folds, :, np.arange(len(labels))].swapaxes(0, 1), labels, settings)
    return trials, min(trials, key=lambda trial: trial.loss), probabilities


def _trials(scores: Floats, labels: Ints, settings: Sequence[tuple[int, int]]) -> list[Trial]:
    """scores: (settings, texts, classes)."""
    classes = scores.shape[2]
    judged = np.random.default_rng(0).permutation(len(labels))[: max(_MOST_SCORES_TO_JUDGE // classes, 500)]
    scores, labels = scores[:, judged], labels[judged]
    sizes = np.bincount(labels, minlength=classes)[labels]
    weights = 1 / sizes / (1 / sizes).sum()
    # Platt's soft targets keep the sharpness finite where every held-out text is placed rightly.
    doubt = 1 / (len(labels) + 2)
    trials = []
    for (corpus, order), found in zip(settings, scores, strict=True):
        logs = log_softmax(_SHARPNESSES[:, None, None].astype(np.float32) * found, axis=2)
        own = np.maximum(logs[:, np.arange(len(labels)), labels], -30)
        losses = -((1 - doubt) * own + doubt * np.log(np.maximum(-np.expm1(own), 1e-30))) @ weights
        accuracy = float((found.argmax(axis=1) == labels) @ weights)
        trials.append(Trial(corpus, order, float(_SHARPNESSES[losses.argmin()]), float(losses.min()), accuracy))
    return trials
