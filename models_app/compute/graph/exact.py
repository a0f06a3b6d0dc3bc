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
from models_app.compute.parallel import parallel_map, spans

_SECONDS_PER_NODE = 1.5e-7
_DRAWS_AT_ONCE = 2**18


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
        return Sample(self._trace(numbers, codes[None], 1, LOG_MAX, np.random.default_rng(0)), None)

    def sample(self, numbers: Numbers, codes: Ints, rows: int, random: np.random.Generator) -> Sample:
        return Sample(self._trace(numbers, codes[None], rows, PLAIN, random), None)

    def complete(self, numbers: Numbers, codes: Ints, random: np.random.Generator) -> Ints:
        """One draw for each row of evidence."""
        return self._trace(numbers, codes, len(codes), PLAIN, random)

    def _trace(self, numbers: Numbers, codes: Ints, rows: int, arithmetic: int, random: np.random.Generator) -> Ints:
        states = np.empty((rows, codes.shape[1]), np.int32)
        # Each part repeats the upward pass where the evidence is shared, so a costly tree gets longer parts.
        parts = spans(rows, max(max(_DRAWS_AT_ONCE, self.cells) // codes.shape[1], 1))

        def draw(part: tuple[tuple[int, int], np.random.Generator]) -> None:
            these = slice(*part[0])
            evidence, draws = codes[these] if len(codes) > 1 else codes, part[1].random(states[these].shape)
            trace(self.tree, self.scopes, numbers, np.empty(self.cells), evidence, arithmetic, draws, states[these])

        parallel_map(draw, zip(parts, random.spawn(len(parts)), strict=True))
        return states
