"""A smoothed Markov model of each class's text.

A model fitted on more text fits any text better, whoever wrote it. So each class's text is cut into parts as long as
the smallest class's, each part gets a model of its own, and a class scores the mean of its parts' log-likelihoods.
That is averaged over the orders from 0 up too, so that a short text still counts where its longer runs are new.

With additive smoothing, the log of (run + a) / (context + a V) is the same constant for every class, plus a gain
log(1 + run / a), less a cost log(1 + context / (a V)). Both are zero for what a class never showed, and both can be
averaged over its parts beforehand.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.chain.contexts import ROOT, ContextCounts
from models_app.compute.chain.counting import count_contexts
from models_app.compute.jit import inline_kernel, kernel

SHORTEST_SHARE = 0.1
"""No part is cut shorter than this share of the middle class's text, or one scrap of a class would ruin them all."""


@dataclass(frozen=True)
class Texts:
    """Text i is `codes[offsets[i]:offsets[i + 1]]`. A code of `alphabet` or more is a symbol never seen."""

    codes: Ints
    offsets: Ints
    alphabet: int

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def owners(self) -> Ints:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)


@dataclass(frozen=True)
class TextModel:
    """gains, costs: (nodes of `tree`, classes). sharpness: turns scores into calibrated probabilities."""

    tree: ContextCounts
    gains: sparse.csr_array
    costs: sparse.csr_array
    sharpness: float

    def probabilities(self, texts: Texts) -> Floats:
        """(texts, classes), with no class favoured beforehand."""
        owners, summed = texts.owners(), np.zeros((len(texts.lengths), self.gains.shape[1]))
        for nodes, table, sign in self._terms(texts):
            _add_rows(summed, owners, nodes, *table, sign)
        return softmax(self.sharpness * scaled(summed, texts.lengths, self.tree.order), axis=1)

    def evidence(self, texts: Texts, labels: Ints, rivals: Ints) -> Floats:
        """(steps,): what each symbol adds to the log odds of its text's label against its text's rival."""
        owners, summed = texts.owners(), np.zeros(len(texts.codes))
        sides = np.zeros((len(labels), self.gains.shape[1]))
        sides[np.arange(len(labels)), labels], sides[np.arange(len(labels)), rivals] = 1.0, -1.0
        sides = self.sharpness * scaled(sides, texts.lengths, self.tree.order)
        for nodes, table, sign in self._terms(texts):
            _weigh_rows(summed, owners, nodes, *table, sign * sides)
        return summed

    def _terms(self, texts: Texts) -> Iterator[tuple[Ints, tuple[Ints, Ints, Floats], float]]:
        """For each order, the gains and then the costs: each step's node, the table, and its sign."""
        gains, costs = _parts(self.gains), _parts(self.costs)
        for order in range(self.tree.order + 1):
            contexts, runs = _trace(self.tree, texts, order)
            yield runs, gains, 1.0
            yield contexts, costs, -1.0


class Corpus:
    """Labelled texts, read once, so that any of them can be fitted and any others scored."""

    def __init__(self, texts: Texts, labels: Ints, classes: int, order: int, smoothing: float) -> None:
        self.texts, self.labels, self.classes, self.smoothing = texts, labels, classes, smoothing
        self.tree = count_contexts(texts.codes, texts.offsets, texts.alphabet, order)
        self._offsets, self._parents = plain(texts.offsets, np.int64), plain(self.tree.parents, np.int32)
        self._runs = [_trace(self.tree, texts, each)[1] for each in range(order + 1)]

    def scores(self, train: Ints, test: Ints) -> Floats:
        """(orders, test texts, classes), before any sharpness. A class with no text to fit scores minus infinity."""
        scores = np.full((len(self._runs), len(test), self.classes), -np.inf)
        for label, gains, costs in self._fit_each(train):
            weights = gains - costs[self._parents]
            scores[:, :, label] = [_sum_runs(runs, self._offsets, test, weights) for runs in self._runs]
        orders = np.arange(len(self._runs))[:, None, None]
        return scaled(scores.cumsum(axis=0), self.texts.lengths[test], orders)

    def fit(self, sharpness: float) -> TextModel:
        fitted = [
            (sparse.csr_array(gains[None]), sparse.csr_array(costs[None]))
            for _, gains, costs in self._fit_each(np.arange(len(self.labels)))
        ]
        gains, costs = (sparse.vstack(rows).T.tocsr() for rows in zip(*fitted, strict=True))
        return TextModel(self.tree, gains, costs, sharpness)

    def _fit_each(self, train: Ints) -> Iterator[tuple[int, Floats, Floats]]:
        amounts = np.bincount(self.labels[train], self.texts.lengths[train], self.classes).astype(np.int64)
        part = part_length(amounts)
        fitted = np.zeros(len(self.labels), np.bool_)
        fitted[train] = True
        symbols = 1 + int(np.count_nonzero(np.bincount(self.texts.codes[np.repeat(fitted, self.texts.lengths)])))
        for label in np.flatnonzero(amounts).tolist():
            steps = _steps_of(self._offsets, train[self.labels[train] == label], amounts[label])
            starts = np.linspace(0, max(len(steps) - part, 0), -(-len(steps) // part)).astype(np.int64)
            gains, costs = np.zeros((2, len(self._parents)), np.float32)
            for runs in self._runs:
                _learn(runs, self._parents, steps, starts, part, self.smoothing, symbols, gains, costs)
            yield label, gains, costs


def part_length(amounts: Ints) -> int:
    """How much text each model is fitted on, given how much each class has."""
    present = np.sort(amounts[amounts > 0])
    return int(max(present[0], SHORTEST_SHARE * present[(len(present) - 1) // 2]))


def scaled(summed: Floats, lengths: Ints, order: int | Ints) -> Floats:
    """The symbols of a text are far from independent evidence, so its weight grows as the root of its length."""
    return summed / (order + 1) / np.sqrt(np.maximum(lengths, 1))[:, None]


def _trace(tree: ContextCounts, texts: Texts, order: int) -> tuple[Ints, Ints]:
    """Each step's context of exactly `order` symbols, and its run. Either is -1 where the tree has none."""
    contexts, runs, _ = tree.trace(texts.codes, texts.offsets, order)
    backed_off = contexts < tree.levels[order]
    contexts[backed_off] = runs[backed_off] = -1
    return contexts, runs


def _parts(table: sparse.csr_array) -> tuple[Ints, Ints, Floats]:
    return plain(table.indptr, np.int32), plain(table.indices, np.int32), plain(table.data, np.float32)


@kernel
def _steps_of(offsets: Ints, texts: Ints, total: int) -> Ints:
    steps, filled = np.empty(total, np.int32), 0
    for text in texts:
        for step in range(offsets[text], offsets[text + 1]):
            steps[filled] = step
            filled += 1
    return steps


@kernel
def _learn(
    runs: Ints,
    parents: Ints,
    steps: Ints,
    starts: Ints,
    part: int,
    smoothing: float,
    symbols: int,
    gains: Floats,
    costs: Floats,
) -> None:
    """Add one order's gains and costs, averaged over the parts of `steps` that begin at `starts`."""
    run_counts, context_counts = np.zeros(len(parents), np.int32), np.zeros(len(parents), np.int32)
    seen_runs, seen_contexts = np.empty(part + 1, np.int32), np.empty(part + 1, np.int32)
    for start in starts:
        found = contexts = 0
        for step in steps[start : start + part]:
            run = runs[step]
            if run > ROOT:
                seen_runs[found] = run
                found += run_counts[run] == 0
                run_counts[run] += 1
        for run in seen_runs[:found]:
            seen_contexts[contexts] = parents[run]
            contexts += context_counts[parents[run]] == 0
            context_counts[parents[run]] += run_counts[run]
        _pour(run_counts, seen_runs[:found], smoothing, len(starts), gains)
        _pour(context_counts, seen_contexts[:contexts], smoothing * symbols, len(starts), costs)


@inline_kernel
def _pour(counts: Ints, nodes: Ints, prior: float, parts: int, into: Floats) -> None:
    """Add log(1 + count / prior) / parts for each node, and clear its count. Most counts are small."""
    small = np.log1p(np.arange(32) / prior) / parts
    for node in nodes:
        count, counts[node] = counts[node], 0
        into[node] += small[count] if count < len(small) else np.log1p(count / prior) / parts


@kernel
def _sum_runs(runs: Ints, offsets: Ints, texts: Ints, weights: Floats) -> Floats:
    sums = np.empty(len(texts))
    for index, text in enumerate(texts):
        total = 0.0
        for run in runs[offsets[text] : offsets[text + 1]]:
            if run > ROOT:
                total += weights[run]
        sums[index] = total
    return sums


@kernel
def _add_rows(
    summed: Floats, owners: Ints, nodes: Ints, pointers: Ints, labels: Ints, values: Floats, sign: float
) -> None:
    for step, node in enumerate(nodes):
        if node >= 0:
            for entry in range(pointers[node], pointers[node + 1]):
                summed[owners[step], labels[entry]] += sign * values[entry]


@kernel
def _weigh_rows(
    summed: Floats, owners: Ints, nodes: Ints, pointers: Ints, labels: Ints, values: Floats, sides: Floats
) -> None:
    for step, node in enumerate(nodes):
        if node >= 0:
            for entry in range(pointers[node], pointers[node + 1]):
                summed[step] += sides[owners[step], labels[entry]] * values[entry]
