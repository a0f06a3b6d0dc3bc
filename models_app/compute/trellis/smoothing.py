"""What is known of each step from the whole of its sequence, and the counts that follow from it.

A chain soon forgets where it began, so the pieces of a long sequence can be worked side by side, each from a guess at
its edges. The answer stands only if every guess matches what the neighbouring piece then finds. Where the chain is
slow to forget, the edges are worked out instead from each piece's bridge: its matrix from the state before it to its
last state. Failing that too, the pass is made one step at a time.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import partial, reduce
from operator import add, call
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from models_app.compute.arrays import Bools, Floats, Ints, plain
from models_app.compute.jit import kernel
from models_app.compute.parallel import parallel_map
from models_app.compute.trellis.lanes import NEGLIGIBLE, backward_lanes, bridge_lanes, forward_lanes
from models_app.compute.trellis.layout import Batch, Layout
from models_app.compute.trellis.potentials import Trellis, sequence_sums
from models_app.compute.trellis.stepwise import filter_steps, scaled_chain, smooth_steps

Tally = TypeVar("Tally")
Scorer: TypeAlias = Callable[[NDArray[Any], Floats], None]
"""Given data (columns, steps), fills in its scores (states, steps)."""

_MOST_PASSES = 4
_MOST_BRIDGED_STATES = 24
_SEAM_TOLERANCE = 1e-6


class Method(IntEnum):
    """The quickest first."""

    GUESSES = 0
    BRIDGES = 1
    STEPS = 2


@dataclass(frozen=True)
class Smoothed:
    """All but `log_likelihoods` are multiplied by their sequence's weight.

    probabilities: (steps, states), given all the observations of each sequence
    starts: (states,), expected counts
    transitions: (states, states), expected counts
    log_likelihoods: (sequences,), the log of the summed weight of every path
    """

    probabilities: Floats
    starts: Floats
    transitions: Floats
    log_likelihoods: Floats


@dataclass(frozen=True)
class Expectation(Generic[Tally]):
    """As `Smoothed`, with what the caller made of each batch's probabilities in their place."""

    tallies: list[Tally]
    starts: Floats
    transitions: Floats
    log_likelihoods: Floats
    method: Method


def smooth(trellis: Trellis, weights: Floats | None = None) -> Smoothed:
    scores = plain(trellis.scores, np.float64)
    layout = Layout(np.arange(len(scores))[None], trellis.offsets, scores.shape[1], weights)
    probabilities = np.empty(scores.shape)
    found = expect(*trellis.chain(), layout, partial(_gather, scores), partial(_scatter, probabilities))
    return Smoothed(probabilities, found.starts, found.transitions, found.log_likelihoods)


def expect(
    log_start: Floats,
    log_transitions: Floats,
    layout: Layout,
    score: Scorer,
    tally: Callable[[NDArray[Any], Floats], Tally],
    first_try: Method = Method.GUESSES,
) -> Expectation[Tally]:
    """Smooth a batch at a time, handing `tally` each batch's data and its probabilities (states, steps).

    A batch may be handed over more than once, and the array of probabilities is used again once `tally` returns.
    """
    in_lanes = first_try < Method.STEPS and layout.fills_lanes
    if in_lanes and (found := _Lanes(log_start, log_transitions, layout, score).settle(tally, first_try)):
        return found

    def work(task: tuple[Ints, Floats]) -> tuple[Tally, Floats, Floats, Floats]:
        bounds, weights = task
        data, offsets = np.ascontiguousarray(layout.data[:, bounds[0] : bounds[-1]]), bounds - bounds[0]
        cells, evidence = np.empty((len(log_start), offsets[-1])), np.empty(offsets[-1])
        score(data, cells)
        filter_steps(log_start, log_transitions, cells, offsets, evidence)
        starts, moves = smooth_steps(log_transitions, cells, offsets, weights)
        return tally(data, cells), starts, moves, sequence_sums(evidence, offsets)

    tallies, starts, moves, log_likelihoods = zip(*parallel_map(work, layout.runs), strict=True)
    return Expectation(
        list(tallies), reduce(add, starts), reduce(add, moves), np.concatenate(log_likelihoods), Method.STEPS
    )


class _Lanes:
    """Passes in lanes. `before` and `after` are (states, pieces): what each piece takes to lie beyond its edges."""

    def __init__(self, log_start: Floats, log_transitions: Floats, layout: Layout, score: Scorer) -> None:
        self.layout, self.score = layout, score
        self.shift, self.transitions, _ = scaled_chain(log_transitions)
        self.arrivals = self.transitions.T.copy()
        self.start_shift = max(log_start.max(), np.finfo(float).min)
        self.start = np.exp(log_start - self.start_shift)[:, None]
        shape = (len(log_start), len(layout.owners))
        self.before, self.after = np.ones(shape), np.ones(shape)
        self.found_last, self.found_first = np.empty(shape), np.empty(shape)

    def settle(self, tally: Callable[[NDArray[Any], Floats], Tally], method: Method) -> Expectation[Tally] | None:
        layout = self.layout
        if method == Method.BRIDGES:
            self._bridge()
        elif len(layout.seams):
            guesses = [partial(self._guess_first, batch) for batch in layout.run_outs]
            parallel_map(call, guesses + [partial(self._guess_last, batch) for batch in layout.run_ups])
            self._join()
        self.before[:, layout.opens] = 0.0
        for _ in range(_MOST_PASSES):
            results = parallel_map(lambda batch: self._sweep(batch, tally), layout.batches)
            if not all(results):
                return None
            if self._join():
                tallies, starts, moves, gains = zip(*results, strict=True)
                by_piece = layout.lengths * self.shift + layout.opens * (self.start_shift - self.shift)
                by_piece[np.concatenate([batch.pieces for batch in layout.batches])] += np.concatenate(gains)
                log_likelihoods = np.bincount(layout.owners, by_piece, len(layout.weights)).astype(float)
                return Expectation(list(tallies), reduce(add, starts), reduce(add, moves), log_likelihoods, method)
            if method == Method.GUESSES and layout.states <= _MOST_BRIDGED_STATES:
                return self.settle(tally, Method.BRIDGES)
        return None

    def _bridge(self) -> None:
        def across(batch: Batch) -> Floats:
            bridges = np.empty((len(batch.pieces), *self.arrivals.shape))
            bridge_lanes(self.arrivals, self.layout.opens[batch.pieces], self._scored(batch)[0], batch.lengths, bridges)
            return bridges

        pieces = np.concatenate([batch.pieces for batch in self.layout.cut])
        bridges, order = np.concatenate(parallel_map(across, self.layout.cut)), np.argsort(pieces)
        _cross(bridges, order, pieces, self.layout.opens, self.start, self.found_last, self.found_first)
        self._join()

    def _scored(self, batch: Batch) -> tuple[Floats, Floats]:
        cells, beliefs = self.layout.workspace(batch)
        self.score(batch.data, cells.reshape(len(cells), -1))
        return cells, beliefs

    def _forward(self, batch: Batch, opening: Floats) -> tuple[Floats, Floats, Floats]:
        cells, beliefs = self._scored(batch)
        before = self.before.take(batch.pieces, axis=1)
        return cells, beliefs, forward_lanes(self.arrivals, opening, before, cells, batch.lengths, beliefs)

    def _backward(self, batch: Batch, cells: Floats, beliefs: Floats, weights: Floats) -> tuple[Floats, bool]:
        after = self.after.take(batch.pieces, axis=1)
        first, moves, is_safe = backward_lanes(self.transitions, after, cells, batch.lengths, weights, beliefs)
        self.found_first[:, batch.pieces] = first
        return moves, is_safe

    def _guess_last(self, batch: Batch) -> None:
        _, beliefs, _ = self._forward(batch, np.zeros((len(self.start), len(batch.pieces))))
        self.found_last[:, batch.pieces] = beliefs[-1]

    def _guess_first(self, batch: Batch) -> None:
        cells, beliefs, _ = self._forward(batch, np.zeros((len(self.start), len(batch.pieces))))
        self._backward(batch, cells, beliefs, np.ones(len(batch.pieces)))

    def _sweep(self, batch: Batch, tally: Callable[[NDArray[Any], Floats], Tally]) -> tuple[Any, ...]:
        """The batch's tally, starts, transitions and log-likelihoods, or nothing where scaling will not do."""
        opens = self.layout.opens[batch.pieces]
        cells, beliefs, gains = self._forward(batch, self.start * opens)
        if not np.isfinite(gains).all():
            return ()
        if len(self.layout.seams):
            self.found_last[:, batch.pieces] = beliefs[batch.lengths, :, np.arange(len(opens))].T
        moves, is_safe = self._backward(batch, cells, beliefs, self.layout.weights[self.layout.owners[batch.pieces]])
        return (tally(batch.data, cells.reshape(len(cells), -1)), cells[:, 0] @ opens, moves, gains) if is_safe else ()

    def _join(self) -> bool:
        """Give each piece its neighbours' findings, and say whether it had them already."""
        seams = self.layout.seams
        agree_before = _replace(self.before, seams, self.found_last, seams - 1)
        return _replace(self.after, seams - 1, self.found_first, seams) and agree_before


@kernel
def _cross(
    bridges: Floats, order: Ints, pieces: Ints, opens: Bools, start: Floats, last: Floats, first: Floats
) -> None:
    """Find both edges of each piece, from the start of its sequence onward and from the end of it back."""
    states = len(start)
    for turn in range(len(order)):
        ahead, behind = order[turn], order[-1 - turn]
        piece, other = pieces[ahead], pieces[behind]
        closes, last_total, first_total = other + 1 == len(opens) or opens[other + 1], NEGLIGIBLE, NEGLIGIBLE
        for state in range(states):
            last[state, piece] = first[state, other] = 0.0
            for via in range(states):
                before = start[via, 0] if opens[piece] else last[via, piece - 1]
                last[state, piece] += bridges[ahead, state, via] * before
                first[state, other] += bridges[behind, via, state] * (1.0 if closes else first[via, other + 1])
            last_total, first_total = last_total + last[state, piece], first_total + first[state, other]
        for state in range(states):
            last[state, piece] /= last_total
            first[state, other] /= first_total


@kernel
def _replace(guesses: Floats, pieces: Ints, findings: Floats, neighbours: Ints) -> bool:
    agree = True
    for seam in range(len(pieces)):
        total = 0.0
        for state in range(len(guesses)):
            total += findings[state, neighbours[seam]]
        for state in range(len(guesses)):
            found = findings[state, neighbours[seam]] / total if total > 0 else 1 / len(guesses)
            agree &= abs(found - guesses[state, pieces[seam]]) <= _SEAM_TOLERANCE * found + NEGLIGIBLE
            guesses[state, pieces[seam]] = found
    return agree


@kernel
def _gather(scores: Floats, steps: Ints, cells: Floats) -> None:
    for place, step in enumerate(steps[0]):
        for state in range(len(cells)):
            cells[state, place] = scores[step, state]


@kernel
def _scatter(probabilities: Floats, steps: Ints, cells: Floats) -> None:
    """Backward, so that a short lane's true last step overwrites its repeats."""
    for place in range(steps.shape[1] - 1, -1, -1):
        for state in range(len(cells)):
            probabilities[steps[0, place], state] = cells[state, place]
