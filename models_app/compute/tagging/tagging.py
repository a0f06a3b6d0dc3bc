"""Tags sequences with either model, and holds some out to test it."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.compute.tagging.crf import Crf
from models_app.compute.tagging.hmm import CountedHmm
from models_app.compute.tagging.tokens import Tokens
from models_app.compute.trellis import Trellis, smooth, viterbi

Scorer: TypeAlias = Crf | CountedHmm

_BLOCKS_PER_FOLD = 2


@dataclass(frozen=True)
class Tagged:
    """labels: (steps,), the likeliest labelling of each sequence. probabilities: (steps, labels), each step's own."""

    labels: Ints
    probabilities: Floats

    @property
    def confidence(self) -> Floats:
        return self.probabilities[np.arange(len(self.labels)), self.labels].clip(max=1.0)


def tag(model: Scorer, tokens: Tokens) -> Tagged:
    transitions = model.log_transitions
    trellis = Trellis(np.zeros(len(transitions)), transitions, model.scores(tokens), tokens.offsets)
    return Tagged(viterbi(trellis).states, smooth(trellis).probabilities)


def step_folds(offsets: Ints, folds: int, seed: int) -> Ints:
    """The fold of each step. A sequence stays whole, unless it is so long that the folds would be far from even."""
    steps = int(offsets[-1])
    longest = max(steps // (_BLOCKS_PER_FOLD * folds), 1)
    lengths = np.diff(offsets)
    cuts = [np.arange(offsets[each], offsets[each + 1], longest) for each in np.flatnonzero(lengths > 2 * longest)]
    blocks = np.diff(np.unique(np.concatenate([offsets, *cuts])))
    return np.repeat(np.random.default_rng(seed).permutation(len(blocks)) % folds, blocks)


def commonest_labels(tokens: Tokens, labels: Ints, train: Bools) -> Ints:
    """The baseline: for each step, its word's commonest label among the steps of `train`, or the commonest of all."""
    words, known = tokens.columns[0], train & (labels >= 0)
    counts = np.zeros((len(words.values), labels.max() + 1), np.float32)
    np.add.at(counts, (words.codes[known], labels[known]), 1)
    return (counts + counts.sum(axis=0) / (1 + counts.sum())).argmax(axis=1)[words.codes]
