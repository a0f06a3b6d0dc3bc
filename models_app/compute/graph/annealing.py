"""Makes a tree of pairwise products cheaper by rotating it: (a × b) × c becomes (a × c) × b.

This is the simulated annealing of Kalachev, Panteleev and Yung (2021), with the cost of our own kernels.
"""

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.jit import bare_kernel

SECONDS_PER_PRODUCT = 0.35e-9
SECONDS_PER_CELL = 2e-9
"""What a multiplication and a stored cell cost, over both passes."""

_IN_THIRD, _IN_RESULT, _SEEN = 1, 2, 4


@bare_kernel
def _mark(marks: Ints, variables: Ints, flag: int) -> None:
    for variable in variables:
        marks[variable] |= flag


@bare_kernel
def anneal(
    children: Ints, kept: Ints, widths: Ints, costs: Floats, sizes: Floats, marks: Ints, draws: Floats, heat: float
) -> None:
    """One try at each inner node, in place, for each row of `draws` (sweeps, nodes).

    kept: (nodes + 1, most variables), the first `widths` of which are those of each node's result. The last row is
        room to work in.
    costs: (nodes, 2), the seconds of each node's multiplications and of its cells.
    marks: zeros, one for each variable.
    """
    trial = kept[-1]
    for sweep in range(len(draws)):
        for node in range(len(children)):
            draw = draws[sweep, node] * 4
            side, pick = int(draw) & 1, int(draw) >> 1
            inner, second = children[node, side], children[node, 1 - side]
            if inner < 0 or children[inner, 0] < 0:
                continue
            first, third = children[inner, pick], children[inner, 1 - pick]

            _mark(marks, kept[third, : widths[third]], _IN_THIRD)
            _mark(marks, kept[node, : widths[node]], _IN_RESULT)
            width, cells, inner_products, outer_products = 0, 1.0, 1.0, 1.0
            for operand in (first, second):
                for variable in kept[operand, : widths[operand]]:
                    mark = marks[variable]
                    marks[variable] |= _SEEN
                    if mark < _SEEN:
                        inner_products *= sizes[variable]
                    if 0 < mark < _SEEN:
                        trial[min(width, len(trial) - 1)] = variable
                        width += 1
                        cells *= sizes[variable]
            for variable in kept[third, : widths[third]]:
                if marks[variable] < _SEEN:
                    outer_products *= sizes[variable]
            for operand in (first, second, third):
                for variable in kept[operand, : widths[operand]]:
                    marks[variable] = 0

            outer_cost = outer_products * cells * SECONDS_PER_PRODUCT
            after = outer_cost + inner_products * SECONDS_PER_PRODUCT + cells * SECONDS_PER_CELL
            before = costs[node, 0] + costs[inner, 0] + costs[inner, 1]
            if width <= len(trial) and (after <= before or (before / after) ** (1 / heat) > draw - np.floor(draw)):
                children[inner, 1 - pick], children[node, 1 - side] = second, third
                widths[inner] = width
                for position in range(width):
                    kept[inner, position] = trial[position]
                costs[node, 0] = outer_cost
                costs[inner, 0], costs[inner, 1] = inner_products * SECONDS_PER_PRODUCT, cells * SECONDS_PER_CELL
