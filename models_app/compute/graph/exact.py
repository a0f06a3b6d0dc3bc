"""Exact inference on a planned junction tree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.compute.graph.annealing import SECONDS_PER_CELL, SECONDS_PER_PRODUCT
from models_app.compute.graph.answers import Approximation, Sample, Solution
from models_app.compute.graph.passes import solve_rows, trace
from models_app.compute.graph.plan import SUMMED, Tree
from models_app.compute.graph.potentials import Numbers, Scopes
from models_app.compute.graph.products import LOG_MAX, PLAIN
from models_app.compute.parallel import spans

_SECONDS_PER_NODE = 1.5e-7
_DRAWS_AT_ONCE = 2**22


@dataclass(frozen=True)
class JunctionTree:
    """Holds nothing that a query changes, so threads may share it."""

    tree: Tree
    scopes: Scopes

    def _lengths(self, observed: Bools | None = None) -> Floats:
        """(inner nodes, 4), the cells of each group."""
        bits = np.log2(self.scopes.sizes if observed is None else np.where(observed, 1, self.scopes.sizes))
        running = np.concatenate([[0.0], np.cumsum(bits[self.tree.variables])])
        return np.exp2(np.diff(running[self.tree.bounds[self.tree.children[:, 0] >= 0]])).round()

    @cached_property
    def cells(self) -> int:
        """What a query without evidence stores: every result, and room for the three tables of the largest node."""
        lengths = self._lengths()
        tables = lengths.prod(axis=1, keepdims=True) / lengths[:, :3]
        return int(1.0001 * (tables[:, :SUMMED].sum() + tables.sum(axis=1).max())) + 2

    def seconds(self, observed: Bools | None = None) -> float:
        """For one row of evidence."""
        lengths = self._lengths(observed)
        products = lengths.prod(axis=1, keepdims=True)
        stored = (products / lengths[:, :SUMMED]).sum()
        return float(
            products.sum() * SECONDS_PER_PRODUCT + stored * SECONDS_PER_CELL + len(lengths) * _SECONDS_PER_NODE
        )

    def fill(
        self, numbers: Numbers, codes: Ints, places: Ints, weights: Floats, into: Solution
    ) -> Approximation | None:
        arena = np.empty(self.cells)
        solve_rows(
            self.tree, self.scopes, numbers, arena, codes, places, weights, into.log_z, into.marginals, into.counts
        )
        return None

    def best(self, numbers: Numbers, codes: Ints) -> Sample:
        return Sample(self._trace(numbers, codes, LOG_MAX, np.zeros((1, len(codes)))), None)

    def sample(self, numbers: Numbers, codes: Ints, rows: int, random: np.random.Generator) -> Sample:
        parts = [
            self._trace(numbers, codes, PLAIN, random.random((stop - start, len(codes))))
            for start, stop in spans(rows, max(_DRAWS_AT_ONCE // len(codes), 1))
        ]
        return Sample(np.concatenate(parts), None)

    def _trace(self, numbers: Numbers, codes: Ints, arithmetic: int, draws: Floats) -> Ints:
        states = np.zeros(draws.shape, np.int32)
        trace(self.tree, self.scopes, numbers, np.empty(self.cells), codes, arithmetic, draws, states)
        return states
