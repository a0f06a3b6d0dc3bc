"""A linear-chain conditional random field (Lafferty, McCallum and Pereira 2001).

It has a weight for every pair of neighbouring labels, and for every attribute with each label that it was seen with.
Training minimises the negative log-likelihood plus `regularisation` / 2 times the squared weights.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.jit import bare_kernel, kernel
from models_app.compute.lbfgs import descend
from models_app.compute.parallel import parallel_map
from models_app.compute.progress import report_progress
from models_app.compute.tagging.conditioning import Conditioner
from models_app.compute.tagging.features import Views, find_attributes, known_attributes
from models_app.compute.tagging.tokens import Tokens, count_transitions, cut_offsets
from models_app.compute.trellis.layout import Layout
from models_app.compute.trellis.smoothing import expect

MAX_ITERATIONS = 500
TOLERANCE = 3e-6
_LEVEL_ITERATIONS, _USUAL_ITERATIONS = 3, 80


@dataclass(frozen=True)
class Crf:
    """values: for each template, the values of its attributes. weights: (attributes, labels)."""

    values: tuple[tuple[str, ...], ...]
    weights: sparse.csr_array
    log_transitions: Floats
    objective: float
    iterations: int
    converged: bool

    @cached_property
    def _index(self) -> list[dict[str, int]]:
        numbers = iter(range(self.weights.shape[0]))
        return [dict(zip(values, numbers, strict=False)) for values in self.values]

    def scores(self, tokens: Tokens) -> Floats:
        """(steps, labels): the summed weights of each step's attributes."""
        views = known_attributes(tokens, self._index)
        by_view = np.empty((len(views.pointers) - 1, self.weights.shape[1]))
        weights = plain(self.weights.data, np.float64)
        _score_views(views.pointers, views.attributes, *_pattern(self.weights), weights, by_view)
        scores = np.empty((by_view.shape[1], len(views.of_steps)))
        _score_steps(by_view, plain(views.of_steps.T, np.int32), scores)
        return scores.T


class Objective:
    """The loss and its gradient, for a vector of the attributes' weights followed by the transitions'."""

    def __init__(self, views: Views, offsets: Ints, labels: Ints, count: int, regularisation: float) -> None:
        """labels: (steps,), negative where a step has none, which then only informs its neighbours."""
        labelled = labels >= 0
        of_steps, labels, offsets = views.of_steps[labelled], labels[labelled], cut_offsets(offsets, labelled)
        self.views, self.count, self.regularisation = views, count, regularisation
        self.layout = Layout(plain(of_steps.T, np.int32), offsets, count)
        self.by_view = np.empty((len(views.pointers) - 1, count))

        cells = of_steps.ravel(), np.repeat(labels, of_steps.shape[1])
        view_counts = sparse.csr_array((np.ones(of_steps.size), cells), self.by_view.shape)
        self.members = sparse.csr_array((np.ones(len(views.attributes)), views.attributes, views.pointers))
        self.seen = sparse.csr_array(self.members.T @ view_counts)
        self.pattern = _pattern(self.seen)
        self.observed = np.concatenate([self.seen.data, count_transitions(labels, offsets, count).ravel()])

    def split(self, weights: Floats) -> tuple[Floats, Floats]:
        return weights[: self.seen.nnz], weights[self.seen.nnz :].reshape(self.count, self.count)

    def __call__(self, weights: Floats) -> tuple[float, Floats]:
        own, transitions = self.split(weights)
        self._by_window(partial(self._score, own))
        self._found = found = expect(
            np.zeros(self.count),
            transitions,
            self.layout,
            partial(_score_steps, self.by_view),
            lambda of_steps, probabilities: (of_steps, probabilities.T.copy()),
        )
        expected = np.concatenate([np.zeros(len(own)), found.transitions.ravel()])
        self._by_window(partial(self._expect, found.tallies, expected))
        penalty = self.regularisation * weights
        loss = found.log_likelihoods.sum() + weights @ (penalty / 2 - self.observed)
        return float(loss), expected - self.observed + penalty

    def conditioner(self) -> Conditioner:
        """For the weights at which the loss was last taken."""
        variances = [(of_steps, np.abs(chances * (1 - chances))) for of_steps, chances in self._found.tallies]
        self._by_window(partial(self._expect, variances, curvatures := np.zeros(len(self.observed))))
        totals = self.by_view.sum(axis=1) @ self.members
        return Conditioner(self.by_attribute(curvatures), totals, self._found.transitions, self.regularisation)

    def by_attribute(self, weights: Floats) -> sparse.csr_array:
        return sparse.csr_array((self.split(weights)[0], self.seen.indices, self.seen.indptr), self.seen.shape)

    def _by_window(self, work: Callable[[int, int], None]) -> None:
        """No two windows share a view or an attribute. The step's own word has about as many as the rest together."""
        parallel_map(lambda windows: work(*windows), [(0, 1), (1, len(self.views.windows) - 1)])

    def _score(self, weights: Floats, first: int, stop: int) -> None:
        start, end = self.views.windows[[first, stop]]
        pointers, attributes = self.views.pointers[start:], self.views.attributes
        _score_views(pointers, attributes, *self.pattern, weights, self.by_view[start:end])

    def _expect(self, batches: list[tuple[Ints, Floats]], expected: Floats, first: int, stop: int) -> None:
        start, end = self.views.windows[[first, stop]]
        self.by_view[start:end] = 0.0
        for of_steps, probabilities in batches:
            _expect_views(of_steps[first:stop], probabilities, self.by_view)
        pointers, attributes = self.views.pointers[start:], self.views.attributes
        _expect_weights(pointers, attributes, *self.pattern, self.by_view[start:end], expected)


def fit_crf(tokens: Tokens, labels: Ints, count: int, regularisation: float) -> Crf:
    index, views = find_attributes(tokens)
    objective = Objective(views, tokens.offsets, labels, count, regularisation)
    losses: list[float] = []
    for rounds, (weights, loss) in enumerate(descend(objective, len(objective.observed), objective.conditioner)):  # noqa: B007
        losses.append(loss)
        report_progress(1 - np.exp(-2 * rounds / _USUAL_ITERATIONS), f"Learning the weights, round {rounds + 1}")
        is_level = rounds >= _LEVEL_ITERATIONS and losses[-1 - _LEVEL_ITERATIONS] - loss <= TOLERANCE * max(loss, 1)
        if is_level or rounds == MAX_ITERATIONS:
            break
    own, transitions = objective.by_attribute(weights), objective.split(weights)[1]
    return Crf(tuple(map(tuple, index)), own, transitions, loss, rounds, rounds < MAX_ITERATIONS)


def _pattern(weights: sparse.csr_array) -> tuple[Ints, Ints]:
    # Unsigned indices spare the kernels a test for negative ones.
    return weights.indptr.astype(np.uint32), weights.indices.astype(np.uint32)


@bare_kernel
def _score_views(pointers: Ints, attributes: Ints, starts: Ints, labels: Ints, weights: Floats, scores: Floats) -> None:
    for view in range(len(scores)):
        row = scores[view]
        row[:] = 0.0
        for attribute in attributes[pointers[view] : pointers[view + 1]]:
            for entry in range(starts[attribute], starts[attribute + 1]):
                row[labels[entry]] += weights[entry]


@bare_kernel
def _expect_weights(
    pointers: Ints, attributes: Ints, starts: Ints, labels: Ints, by_view: Floats, expected: Floats
) -> None:
    for view in range(len(by_view)):
        row = by_view[view]
        for attribute in attributes[pointers[view] : pointers[view + 1]]:
            for entry in range(starts[attribute], starts[attribute + 1]):
                expected[entry] += row[labels[entry]]


@kernel
def _score_steps(by_view: Floats, of_steps: Ints, scores: Floats) -> None:
    """of_steps: (windows, steps). scores: (labels, steps)."""
    count, steps = by_view.shape[1], of_steps.shape[1]
    total = np.zeros(count)
    for step in range(steps):
        for window in range(len(of_steps)):
            view = np.uint32(of_steps[window, step])
            for label in range(count):
                total[label] += by_view[view, label]
        for label in range(count):
            scores[label, step], total[label] = total[label], 0.0


@kernel
def _expect_views(of_steps: Ints, probabilities: Floats, by_view: Floats) -> None:
    """probabilities: (steps, labels)."""
    for step in range(len(probabilities)):
        for window in range(len(of_steps)):
            view = np.uint32(of_steps[window, step])
            for label in range(probabilities.shape[1]):
                by_view[view, label] += probabilities[step, label]
