"""Sampling a directed graph from parents to children, which is exact however densely it is connected."""

from collections.abc import Sequence
from graphlib import TopologicalSorter

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.graph.potentials import Potentials
from models_app.compute.jit import kernel


def draw_downward(potentials: Potentials, factors: Sequence[int], states: Ints, random: np.random.Generator) -> None:
    """Fill in the columns of `states` for the children of these factors. Their other parents must be there already."""
    tables = {potentials.scopes[table][-1]: table for factor in factors for table in potentials.tables_of[factor]}
    families = {child: potentials.scopes[table][:-1] for child, table in tables.items()}
    for child in TopologicalSorter(families).static_order():
        if child in tables:
            values = potentials.cells(potentials.numbers.values, tables[child])
            rows = np.zeros(len(states), np.int64)
            for parent, size in zip(families[child], values.shape, strict=False):
                rows = rows * size + states[:, parent]
            states[:, child] = _draw(
                values.reshape(-1, values.shape[-1]).cumsum(axis=1), rows, random.random(len(rows))
            )


@kernel
def _draw(cumulative: Floats, rows: Ints, draws: Floats) -> Ints:
    drawn = np.zeros(len(rows), np.int32)
    for at, row in enumerate(rows):
        threshold = draws[at] * cumulative[row, -1]
        for state in range(cumulative.shape[1] - 1):
            drawn[at] += cumulative[row, state] <= threshold
    return drawn
