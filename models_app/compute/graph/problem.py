"""One question made ready for whichever method will answer it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.graph.answers import Solution, least_settled
from models_app.compute.graph.approximate import Propagation
from models_app.compute.graph.exact import JunctionTree, map_within_memory
from models_app.compute.graph.potentials import Numbers
from models_app.compute.parallel import spans

Solver: TypeAlias = JunctionTree | Propagation

_MOST_PARTS = 16
_MOST_COUNTS = 2**24
_CELLS_PER_PART = 20_000


@dataclass(frozen=True)
class Wanted:
    """The variables whose marginals are asked for. places: where each variable's starts in a row of them, or -1."""

    places: Ints
    width: int


def wanted(sizes: Ints, variables: Sequence[int] = ()) -> Wanted:
    chosen = np.array(list(dict.fromkeys(variables)), np.int64)
    places = np.full(len(sizes), -1)
    places[chosen] = np.cumsum(sizes[chosen]) - sizes[chosen]
    return Wanted(places, int(sizes[chosen].sum()))


@dataclass(frozen=True)
class Problem:
    """codes: the evidence, as a state or -1 for every variable of the potentials."""

    solver: Solver
    numbers: Numbers
    codes: Ints

    def rows(self, variables: Sequence[int] | Ints, states: Ints) -> Ints:
        """The evidence once for each row of `states`, with these variables observed in those states."""
        codes = np.tile(self.codes, (len(states), 1))
        codes[:, variables] = states
        return codes

    def solve(
        self, asked: Wanted | None = None, rows: Ints | None = None, weights: Floats | Ints | None = None
    ) -> Solution:
        """For the evidence, or for each of the `rows` in its place. Counts are made where weights are given."""
        codes = self.codes[None] if rows is None else plain(rows, np.int32)
        asked = asked or wanted(self.solver.scopes.sizes)
        log_z, marginals = np.empty(len(codes)), np.zeros((len(codes), asked.width))
        cells = 0 if weights is None else len(self.numbers.logs)
        row_weights = np.ones(len(codes)) if weights is None else plain(weights, np.float64)

        def part(span: tuple[int, int]) -> Solution:
            these = slice(*span)
            found = Solution(log_z[these], marginals[these], np.zeros(cells))
            approximation = self.solver.fill(self.numbers, codes[these], asked.places, row_weights[these], found)
            return replace(found, approximation=approximation) if approximation else found

        most_parts = max(min(_MOST_PARTS, _MOST_COUNTS // (cells + 1)), 1)
        size = max(-(-len(codes) // most_parts), _CELLS_PER_PART // len(self.numbers.logs), 1)
        if len(codes) <= size:
            return part((0, len(codes)))
        parts = map_within_memory(part, spans(len(codes), size), self.solver.cells)
        counts = np.sum([found.counts for found in parts], axis=0)
        return Solution(log_z, marginals, counts, least_settled(found.approximation for found in parts))
