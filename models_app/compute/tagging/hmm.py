"""An HMM tagger, fitted by counting, which guesses an unknown word from its shape and ending (Brants 2000).

A word has a ladder of clues, from its shape through ever longer endings to the word itself. The labels counted for
each clue are smoothed towards the estimate from the clue before, and Bayes' rule turns the last into a likelihood.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from models_app.compute.arrays import Floats, Ints
from models_app.compute.tagging.tokens import Column, Tokens, count_transitions, cut_offsets, shape

RARE = 10
"""Unknown words resemble rare ones, so only words seen this often at most say what a shape or an ending means."""

_ENDINGS = 4
RUNGS = _ENDINGS + 3
# On each rung, how many counts the estimate from the rung below is worth.
_TRUST = (*[4.0] * (_ENDINGS + 1), 1.0, 0.5)
_TRANSITION_PRIOR = 0.1


@dataclass(frozen=True)
class CountedHmm:
    """prior, start: (labels,). transitions: (labels, labels). clues: the values on each rung.
    counts: (clues of all rungs, and an empty row for one unknown; labels).
    """

    prior: Floats
    start: Floats
    transitions: Floats
    clues: tuple[tuple[str, ...], ...]
    counts: sparse.csr_array

    @cached_property
    def _index(self) -> list[dict[str, int]]:
        rows = iter(range(self.counts.shape[0]))
        return [dict(zip(rung, rows, strict=False)) for rung in self.clues]

    @property
    def log_transitions(self) -> Floats:
        return np.log(self.transitions)

    @property
    def word_counts(self) -> sparse.csr_array:
        """The labels counted for each word of `clues[-1]`."""
        return self.counts[-1 - len(self.clues[-1]) : -1]

    def scores(self, tokens: Tokens) -> Floats:
        """(steps, labels): log-likelihoods up to a constant for each step, with the start folded in."""
        words, unknown = tokens.columns[0], self.counts.shape[0] - 1
        rows = [
            [index.get(clue, unknown) for clue in rung] for index, rung in zip(self._index, _ladder(words), strict=True)
        ]
        estimate = np.tile(self.prior, (len(words.values), 1))
        counted = self.counts[np.array(rows, np.int64).ravel()].toarray().reshape(RUNGS, *estimate.shape)
        for counts, trust in zip(counted, _TRUST, strict=True):
            estimate = (counts + trust * estimate) / (counts.sum(axis=1, keepdims=True) + trust)
        scores = np.log(estimate / self.prior)[words.codes]
        scores[tokens.offsets[:-1]] += np.log(self.start)
        return scores


def fit_hmm(tokens: Tokens, labels: Ints, count: int) -> CountedHmm:
    """labels: (steps,), negative where a step has none."""
    labelled, words = labels >= 0, tokens.columns[0]
    known = labels[labelled]
    by_word = sparse.csr_array((np.ones(len(known)), (words.codes[labelled], known)), (len(words.values), count))
    totals = by_word.sum(axis=1)
    clues, counts = [], []
    for rung, values in enumerate(_ladder(words)):
        telling = np.flatnonzero((totals > 0) & ((totals <= RARE) | (rung > _ENDINGS)))
        index: dict[str, int] = {}
        rows = [index.setdefault(values[word], len(index)) for word in telling.tolist()]
        clues.append(tuple(index))
        counts.append(sparse.csr_array((np.ones(len(rows)), (rows, telling)), (len(index), len(totals))) @ by_word)
    first = labels[tokens.offsets[:-1]]
    return CountedHmm(
        prior=_smoothed(np.bincount(known, minlength=count)),
        start=_smoothed(np.bincount(first[first >= 0], minlength=count)),
        transitions=_smoothed(count_transitions(known, cut_offsets(tokens.offsets, labelled), count)),
        clues=tuple(clues),
        counts=sparse.vstack([*counts, sparse.csr_array((1, count))], format="csr"),
    )


def _smoothed(counts: Ints) -> Floats:
    padded = counts + _TRANSITION_PRIOR
    return padded / padded.sum(axis=-1, keepdims=True)


def _ladder(words: Column) -> list[list[str]]:
    shapes, lowered = list(map(shape, words.values)), list(map(str.lower, words.values))
    endings = [
        [f"{form} {word[-length:]}" for form, word in zip(shapes, lowered, strict=True)]
        for length in range(1, _ENDINGS + 1)
    ]
    return [shapes, *endings, lowered, list(words.values)]
