"""Improves an explanation that the junction tree could only find approximately."""

import numpy as np

from models_app.compute.arrays import Ints
from models_app.compute.graph.answers import Approximation
from models_app.compute.graph.problem import Problem

_MOST_STEPS = 200
_MOST_CELLS = 2**25


def climb(problem: Problem, states: Ints) -> tuple[Ints, Approximation]:
    """Change whichever one variable helps most, until none does."""
    sizes = problem.solver.scopes.sizes
    free = np.flatnonzero(problem.codes[: len(states)] < 0)
    changed = np.repeat(free, sizes[free])
    values = np.arange(len(changed)) - np.searchsorted(changed, changed)
    steps = min(_MOST_STEPS, _MOST_CELLS // (len(changed) * len(sizes) + 1))
    for step in range(steps):
        rows = problem.rows(range(len(states)), np.tile(states, (len(changed) + 1, 1)))
        rows[np.arange(1, len(rows)), changed] = values
        scores = problem.solve(rows=rows).log_z
        if scores.max() <= scores[0] + 1e-12:
            return states, Approximation("local search", step + 1, True, 0.0)
        states = rows[scores.argmax(), : len(states)]
    return states, Approximation("local search", steps, False, 1.0)
