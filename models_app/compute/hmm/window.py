"""The window model: each symbol is a state, and the `width` symbols before it are its observation.

The most likely state given a window is the symbol that most often followed it, so the model is a tree of counts.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.chain.contexts import ROOT, ContextCounts
from models_app.compute.chain.counting import count_contexts
from models_app.compute.hmm.rows import pick
from models_app.compute.jit import kernel


@dataclass(frozen=True)
class Windows:
    """`runs` counts every window with the symbol after it, and `moves` the pairs of consecutive states."""

    runs: ContextCounts
    moves: ContextCounts

    @property
    def width(self) -> int:
        return self.runs.order

    @cached_property
    def observed(self) -> Ints:
        """The nodes of the whole windows, each with its state."""
        nodes = self.runs.level(self.width + 1)
        return nodes[self.runs.counts[nodes] > 0]

    @cached_property
    def commonest(self) -> Ints:
        """The nodes of the whole windows, the commonest first."""
        nodes = np.unique(self.runs.parents[self.observed])
        return nodes[np.argsort(-self.runs.totals[nodes], kind="stable")]

    @cached_property
    def state_counts(self) -> Floats:
        runs = self.runs
        return np.bincount(runs.symbols[self.observed], runs.counts[self.observed], runs.alphabet).astype(float)

    @cached_property
    def chances(self) -> Floats:
        """(nodes,) of each run's last symbol, given those before it."""
        totals = self.runs.totals[self.runs.parents]
        return self.runs.counts / np.where(totals > 0, totals, np.inf)

    @cached_property
    def onward(self) -> Ints:
        """(nodes,) the longest ending of each run that was ever followed by anything."""
        runs = self.runs
        onward = np.arange(len(runs.parents))
        for length in range(1, self.width + 2):
            unfollowed = runs.level(length)[runs.totals[runs.level(length)] == 0]
            onward[unfollowed] = onward[runs.shorter[unfollowed]]
        return onward

    @cached_property
    def next_symbols(self) -> sparse.csr_array:
        """(nodes, symbols) the chance of each symbol after each run."""
        return self._by_context(self.runs.symbols, self.runs.alphabet)

    @cached_property
    def _next_contexts(self) -> sparse.csr_array:
        return self._by_context(self.onward, len(self.onward))

    def _by_context(self, columns: Ints, count: int) -> sparse.csr_array:
        return sparse.csr_array((self.chances[1:], columns[1:], self.runs.children - 1), (len(columns), count))

    @cached_property
    def favourites(self) -> Ints:
        return favourites(self.runs)

    def ahead(self, now: sparse.csr_array, steps: int) -> Iterator[sparse.csr_array]:
        """(cases, symbols) for each step, from `now` (cases, nodes), a distribution over contexts."""
        for step in range(steps):
            now = now @ self._next_contexts if step else now
            yield now @ self.next_symbols

    def blended(self, contexts: Ints, codes: Ints) -> Floats:
        """(steps,) the chance of each symbol, with every shorter window blended in (Witten and Bell 1991).

        A window lends more to the shorter one the more kinds of symbol have followed it, so no chance is zero.
        """
        runs = self.runs
        tree = plain(runs.symbols, np.int32), runs.children, runs.shorter, plain(runs.counts, np.float64), runs.totals
        return _blend(*tree, runs.alphabet, plain(contexts, np.int32), plain(codes, np.int32))

    def simulate(self, sequences: int, length: int, seed: int) -> Ints:
        draws = np.random.default_rng(seed).random((sequences, length))
        runs = _wander(self.runs.children, self.chances, self.onward, draws)
        return self.runs.symbols[runs]

    def is_sound(self, symbols: int) -> bool:
        self.runs.check()
        self.moves.check()
        return (self.runs.alphabet, self.moves.alphabet, self.moves.order) == (symbols, symbols, 1) and bool(
            self.runs.totals[ROOT] > 0
        )


def favourites(runs: ContextCounts) -> Ints:
    """(nodes,) the symbol that most often followed each run. A tie goes to the next shorter window's choice."""
    chosen = np.zeros(len(runs.parents), np.int64)
    for length in range(1, runs.order + 2):
        nodes = runs.level(length)
        contexts = runs.parents[nodes]
        as_shorter = runs.symbols[nodes] == chosen[runs.shorter[contexts]]
        ranked = np.lexsort((~as_shorter, -runs.counts[nodes], contexts))
        best = ranked[np.diff(contexts[ranked], prepend=-1) > 0]
        chosen[contexts[best]] = runs.symbols[nodes[best]]
    return chosen


def count_windows(codes: Ints, offsets: Ints, alphabet: int, width: int, weights: Floats | None = None) -> Windows:
    """A step is a state only where a whole window lies before it, with no gap."""
    steps = np.arange(len(codes))
    begins = np.where(codes < 0, steps + 1, 0)
    firsts = offsets[:-1]
    begins[firsts] = np.maximum(begins[firsts], firsts)
    states = np.where(steps - np.maximum.accumulate(begins) >= width, codes, -1)
    return Windows(
        count_contexts(codes, offsets, alphabet, width, weights), count_contexts(states, offsets, alphabet, 1, weights)
    )


@kernel
def _blend(
    symbols: Ints,
    children: Ints,
    shorter: Ints,
    counts: Floats,
    totals: Floats,
    alphabet: int,
    contexts: Ints,
    codes: Ints,
) -> Floats:
    chances = np.empty(len(codes))
    for step, code in enumerate(codes):
        node, chance, lent = np.int64(contexts[step]), 0.0, 1.0
        while True:
            first, kinds = children[node], children[node + 1] - children[node]
            child = first + np.searchsorted(symbols[first : first + kinds], code)
            if child < first + kinds and symbols[child] == code:
                chance += lent * counts[child] / (totals[node] + kinds)
            lent *= kinds / (totals[node] + kinds) if kinds else 1.0
            if node == ROOT:
                break
            node = shorter[node]
        chances[step] = chance + lent / alphabet
    return chances


@kernel
def _wander(children: Ints, chances: Floats, onward: Ints, draws: Floats) -> Ints:
    cumulative = chances.copy()
    for node in range(len(onward)):
        for child in range(children[node] + 1, children[node + 1]):
            cumulative[child] += cumulative[child - 1]
    runs = np.empty(draws.shape, np.int64)
    for sequence in range(len(draws)):
        node = ROOT
        for step, draw in enumerate(draws[sequence]):
            runs[sequence, step] = run = children[node] + pick(cumulative[children[node] : children[node + 1]], draw)
            node = onward[run]
    return runs.ravel()
