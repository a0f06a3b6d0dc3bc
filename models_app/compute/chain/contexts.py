"""How often each symbol followed each run of up to `order` symbols, held as a tree of the runs that occurred.

Sequences are passed as flat `codes` (a negative code is a gap) cut by `offsets`: sequence i is
`codes[offsets[i]:offsets[i + 1]]`. No run crosses a gap or the edge of a sequence.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.errors import InputError
from models_app.compute.jit import inline_kernel, kernel

ROOT = 0
_LARGEST_TABLE = 1 << 20


class Trace(NamedTuple):
    """Sequences read against the counts.

    contexts: (steps,) the node of the longest run before each step that was ever followed by anything.
    runs: (steps,) the node of that run with the step's own symbol added, or -1 where that never occurred.
    last: (sequences,) the context for the step after each sequence.
    """

    contexts: Ints
    runs: Ints
    last: Ints


@dataclass(frozen=True)
class ContextCounts:
    """A node for every run of 0 to `order` + 1 symbols that occurred, sorted by length and then by symbols.

    Node 0 is the empty run. The children of a node add one later symbol to it, and are next to each other.

    parents: (nodes,) the run without its last symbol.
    symbols: (nodes,) the last symbol.
    counts: (nodes,) the summed weight of the steps at which the run ended.
    """

    alphabet: int
    order: int
    parents: Ints
    symbols: Ints
    counts: Floats

    @cached_property
    def children(self) -> Ints:
        """(nodes + 1,) the children of node i are the nodes from `children[i]` up to `children[i + 1]`."""
        return 1 + np.concatenate(([0], np.cumsum(np.bincount(self.parents[1:], minlength=len(self.parents)))))

    @cached_property
    def totals(self) -> Floats:
        """(nodes,) how often each run was followed by anything."""
        return np.bincount(self.parents[1:], self.counts[1:], len(self.parents)).astype(np.float64, copy=False)

    @cached_property
    def shorter(self) -> Ints:
        """(nodes,) the run without its first symbol, which is where a context backs off to."""
        return _link_shorter(plain(self.parents, np.int64), self._symbols, self.children)

    @cached_property
    def levels(self) -> Ints:
        """(order + 3,) the runs of length d are the nodes from `levels[d]` up to `levels[d + 1]`."""
        starts = [0]
        for _ in range(self.order + 2):
            starts.append(int(self.children[starts[-1]]))
        return np.array(starts)

    @cached_property
    def _symbols(self) -> Ints:
        return plain(self.symbols, np.int32)

    def level(self, length: int) -> Ints:
        """The nodes of all the runs of this length."""
        return np.arange(self.levels[length], self.levels[length + 1])

    def lengths(self, nodes: Ints) -> Ints:
        return np.searchsorted(self.levels, nodes, side="right") - 1

    def spell(self, nodes: Ints, length: int) -> Ints:
        """(nodes, length) the last symbols of each run, oldest first, with -1 before the start of a shorter one."""
        spelt = np.empty((len(nodes), length), np.int32)
        for place in reversed(range(length)):
            spelt[:, place], nodes = self.symbols[nodes], self.parents[nodes]
        return spelt

    def followers(self, node: int) -> tuple[Ints, Floats]:
        """The symbols that followed a run, and how often."""
        span = slice(self.children[node], self.children[node + 1])
        return self.symbols[span], self.counts[span]

    def trace(self, codes: Ints, offsets: Ints, order: int | None = None) -> Trace:
        """Read sequences with contexts of at most `order` symbols. A code outside the alphabet is never seen."""
        too_long = self.levels[1 + (self.order if order is None else min(order, self.order))]
        # For long data, a table of every context's children saves a search at each step.
        width = self.alphabet if too_long * self.alphabet <= min(len(codes), _LARGEST_TABLE) else 0
        direct = np.full((too_long, width), -1, np.int32)
        if width:
            known = np.arange(1, self.children[too_long])
            direct[self.parents[known], self.symbols[known]] = known
        tree = self._symbols, self.children, self.shorter, self.totals, direct
        return Trace(*_trace(*tree, plain(codes, np.int32), plain(offsets, np.int64)))

    def context_after(self, history: Ints) -> int:
        """The longest ending of `history` that was ever followed by anything. `lengths` tells if it backed off."""
        recent = history[max(len(history) - self.order, 0) :]
        return int(self.trace(recent, np.array([0, len(recent)])).last[0])

    def extend(self, contexts: Ints, symbols: Ints) -> Ints:
        """The longest run of at most `order` symbols that occurred and that ends each context with its symbol added."""
        tree = self._symbols, self.children, self.shorter, self.levels[self.order + 1]
        return _extend(*tree, plain(contexts, np.int64), plain(symbols, np.int32))

    def check(self) -> None:
        """Refuse arrays that are no such tree, since the kernels trust their indices."""
        size = len(self.parents)
        sound = (
            size >= 1
            and 0 <= self.order <= 10_000
            and self.parents.shape == self.symbols.shape == self.counts.shape == (size,)
            and self.parents.dtype.kind == self.symbols.dtype.kind == "i"
            and (self.parents[0], self.symbols[0]) == (ROOT, -1)
            and np.all((self.parents[1:] >= 0) & (self.parents[1:] < np.arange(1, size)))
            and np.all((self.symbols[1:] >= 0) & (self.symbols[1:] < self.alphabet))
            and np.all(np.diff(self.parents.astype(np.int64) * self.alphabet + self.symbols) > 0)
            and np.all(np.isfinite(self.counts) & (self.counts >= 0))
            and self.levels[-1] == size
            and np.all(self.shorter >= 0)
        )
        if not sound:
            raise InputError("The model's counts do not fit together.")


@inline_kernel
def _child(symbols: Ints, children: Ints, node: int, symbol: int) -> int:
    low, stop = children[node], children[node + 1]
    if 0 <= symbol < stop - low and symbols[low + symbol] == symbol:  # so it is in a row with nothing left out
        return low + symbol
    high = stop
    while low < high:
        middle = (low + high) >> 1
        if symbols[middle] < symbol:
            low = middle + 1
        else:
            high = middle
    return low if low < stop and symbols[low] == symbol else -1


@inline_kernel
def _advance(symbols: Ints, children: Ints, shorter: Ints, too_long: int, node: int, symbol: int) -> int:
    run = _child(symbols, children, node, symbol)
    while run < 0 and node != ROOT:
        node = shorter[node]
        run = _child(symbols, children, node, symbol)
    return ROOT if run < 0 else shorter[run] if run >= too_long else run


@kernel
def _link_shorter(parents: Ints, symbols: Ints, children: Ints) -> Ints:
    shorter = np.zeros(len(parents), np.int64)
    for node in range(children[1], len(parents)):
        above = shorter[parents[node]]
        shorter[node] = _child(symbols, children, above, symbols[node]) if above >= 0 else -1
    return shorter


@kernel
def _extend(symbols: Ints, children: Ints, shorter: Ints, too_long: int, contexts: Ints, added: Ints) -> Ints:
    runs = np.empty(len(contexts), np.int64)
    for index in range(len(contexts)):
        runs[index] = _advance(symbols, children, shorter, too_long, contexts[index], added[index])
    return runs


@kernel
def _trace(
    symbols: Ints, children: Ints, shorter: Ints, totals: Floats, direct: Ints, codes: Ints, offsets: Ints
) -> tuple[Ints, Ints, Ints]:
    contexts, runs = np.empty(len(codes), np.int32), np.empty(len(codes), np.int32)
    last, (too_long, width) = np.empty(len(offsets) - 1, np.int32), direct.shape
    for sequence in range(len(last)):
        matched = context = ROOT
        for step in range(offsets[sequence], offsets[sequence + 1]):
            code = codes[step]
            run = direct[context, code] if 0 <= code < width else _child(symbols, children, context, code)
            contexts[step], runs[step] = context, run
            if run >= 0 and matched == context:
                matched = shorter[run] if run >= too_long else run
            else:
                matched = _advance(symbols, children, shorter, too_long, matched, code)
            context = matched
            while totals[context] == 0 and context != ROOT:
                context = shorter[context]
        last[sequence] = context
    return contexts, runs, last
