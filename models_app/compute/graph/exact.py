"""Exact inference on a planned junction tree."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from models_app.compute.arrays import Bools, Floats, Ints, plain
from models_app.compute.graph.annealing import SECONDS_PER_CELL, SECONDS_PER_PRODUCT
from models_app.compute.graph.answers import Approximation, Sample, Solution
from models_app.compute.graph.passes import solve_rows, trace
from models_app.compute.graph.plan import LEFT, RIGHT, SHARED, SUMMED, Tree
from models_app.compute.graph.potentials import Numbers, Scopes
from models_app.compute.graph.products import LOG_MAX, PLAIN
from models_app.compute.jit import kernel
from models_app.compute.parallel import Item, Result, parallel_map, spans

_MOST_CELLS_PER_THREAD = 2**23
_SECONDS_PER_NODE = 7e-8
_NUMBERS_AT_ONCE = 2**18
_LONGEST_COUNTED = 1e30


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
        """With room for any evidence that observes at least what one of the rows of `observed` does."""
        cells, _ = _measure(tree.children, tree.bounds, tree.variables, scopes.sizes, plain(observed, np.bool_))
        return cls(tree, scopes, int(1.0001 * cells) + 2)

    def seconds(self, observed: Bools | None = None) -> float:
        """For one row of evidence."""
        tree, sizes = self.tree, self.scopes.sizes
        rows = np.zeros((1, len(sizes)), np.bool_) if observed is None else plain(observed[None], np.bool_)
        return _measure(tree.children, tree.bounds, tree.variables, sizes, rows)[1]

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


@kernel
def _measure(children: Ints, bounds: Ints, variables: Ints, sizes: Ints, observed: Bools) -> tuple[float, float]:
    """The most cells and the most seconds that any row of evidence takes.

    A query stores every result, and needs room besides for the three tables of its largest node.
    """
    most_cells, most_seconds, lengths = 0.0, 0.0, np.zeros(4)
    for row in range(len(observed)):
        stored = largest = seconds = 0.0
        for node in range(len(children)):
            if children[node, 0] < 0:
                continue
            for group in range(4):
                length = 1.0
                for at in range(bounds[node, group], bounds[node, group + 1]):
                    length *= 1 if observed[row, variables[at]] else sizes[variables[at]]
                lengths[group] = min(length, _LONGEST_COUNTED)
            operands = (lengths[LEFT] + lengths[RIGHT]) * lengths[SUMMED] * lengths[SHARED]
            result = lengths[LEFT] * lengths[RIGHT] * lengths[SHARED]
            stored, largest = stored + operands, max(largest, operands + result)
            seconds += result * lengths[SUMMED] * SECONDS_PER_PRODUCT + operands * SECONDS_PER_CELL + _SECONDS_PER_NODE
        most_cells, most_seconds = max(most_cells, stored + largest), max(most_seconds, seconds)
    return most_cells, most_seconds
