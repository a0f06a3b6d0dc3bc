"""Exact inference on a planned junction tree."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.compute.graph.annealing import SECONDS_PER_CELL, SECONDS_PER_PRODUCT
from models_app.compute.graph.answers import Approximation, Sample, Solution
from models_app.compute.graph.passes import solve_rows, trace
from models_app.compute.graph.plan import SHARED, SUMMED, Tree
from models_app.compute.graph.potentials import Numbers, Scopes
from models_app.compute.graph.products import LOG_MAX, PLAIN
from models_app.compute.parallel import Item, Result, parallel_map, spans

_MOST_CELLS_PER_THREAD = 2**23
_SECONDS_PER_NODE = 7e-8
_NUMBERS_AT_ONCE = 2**18


def map_within_memory(function: Callable[[Item], Result], items: list[Item], cells: int) -> list[Result]:
    """In parallel, unless each call takes so many cells that only one should run at a time."""
    return parallel_map(function, items) if cells <= _MOST_CELLS_PER_THREAD else list(map(function, items))


@dataclass(frozen=True)
class JunctionTree:
    """Holds nothing that a query changes, so threads may share it. cells: the room that a query is given."""

    tree: Tree
    scopes: Scopes
    cells: int

    @classmethod
    def sized(cls, tree: Tree, scopes: Scopes, observed: Bools) -> "JunctionTree":
        """With room for any evidence that observes at least what one of the rows of `observed` does.

        A query stores every result, and needs room besides for the three tables of its largest node.
        """
        most = 0.0
        for start, stop in spans(len(observed), max(_NUMBERS_AT_ONCE // len(tree.parent), 1)):
            lengths = _lengths(tree, scopes.sizes, observed[start:stop])
            tables = lengths.prod(axis=1, keepdims=True) / lengths[:, :SHARED]
            most = max(most, (tables[:, :SUMMED].sum(axis=(0, 1)) + tables.sum(axis=1).max(axis=0)).max())
        return cls(tree, scopes, int(1.0001 * most) + 2)

    def seconds(self, observed: Bools | None = None) -> float:
        """For one row of evidence."""
        observed = np.zeros(len(self.scopes.sizes), bool) if observed is None else observed
        lengths = _lengths(self.tree, self.scopes.sizes, observed[None])[..., 0]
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
        parts = spans(rows, max(max(_NUMBERS_AT_ONCE, self.cells) // codes.shape[1], 1))

        def draw(part: tuple[tuple[int, int], np.random.Generator]) -> None:
            these = slice(*part[0])
            evidence, draws = codes[these] if len(codes) > 1 else codes, part[1].random(states[these].shape)
            trace(self.tree, self.scopes, numbers, np.empty(self.cells), evidence, arithmetic, draws, states[these])

        map_within_memory(draw, list(zip(parts, random.spawn(len(parts)), strict=True)), self.cells)
        return states


def _lengths(tree: Tree, sizes: Ints, observed: Bools) -> Floats:
    """(inner nodes, 4, rows), the cells of each group."""
    starts = np.append(tree.bounds[tree.children[:, 0] >= 0, :4], len(tree.variables))
    groups = csr_array((np.log2(sizes)[tree.variables], tree.variables, starts), (len(starts) - 1, len(sizes)))
    return np.exp2(np.minimum(groups @ ~observed.T, 100)).round().reshape(-1, 4, len(observed))
