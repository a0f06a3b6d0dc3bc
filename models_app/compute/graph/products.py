"""The product of two tables, summed onto a third. All the arithmetic of exact inference is here."""

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.graph.plan import SHARED
from models_app.compute.jit import bare_kernel, inline_kernel

PLAIN, LOG_SUM, LOG_MAX = 0, 1, 2
"""The three arithmetics: sums of products, the same in logs, and the greatest product in logs."""

_BLOCK = 1024


@inline_kernel
def multiply(
    lengths: Ints, order: Ints, strides: Ints, into: int, out: Floats, first: Floats, second: Floats, arithmetic: int
) -> None:
    """Fill table `into` of a node from its two others, which are given in the order that follows it, going round."""
    for cell in range(len(out)):
        out[cell] = 0.0 if arithmetic == PLAIN else -np.inf
    slow, middle, fast, inner = order[0], order[1], order[2], order[3]
    swap = int(inner == (into + 2) % 3)
    o, p, q = strides[into], strides[(into + 1 + swap) % 3], strides[(into + 2 - swap) % 3]
    one, other = (first, second)[swap], (second, first)[swap]
    for start in range(0, lengths[inner], _BLOCK):
        run = min(_BLOCK, lengths[inner] - start)
        for x in range(lengths[slow]):
            for y in range(lengths[middle]):
                out_at = start * o[inner] + x * o[slow] + y * o[middle]
                first_at = start * p[inner] + x * p[slow] + y * p[middle]
                second_at = start * q[inner] + x * q[slow] + y * q[middle]
                for z in range(lengths[fast]):
                    c, a, b = (
                        out[out_at + z * o[fast] :],
                        one[first_at + z * p[fast] :],
                        other[second_at + z * q[fast] :],
                    )
                    if arithmetic != PLAIN:
                        for cell in range(run):
                            at, term = cell * o[inner], a[cell * p[inner]] + b[cell]
                            c[at] = max(c[at], term) if arithmetic == LOG_MAX else np.logaddexp(c[at], term)
                    elif inner == SHARED:
                        for cell in range(run):
                            c[cell] += a[cell] * b[cell]
                    elif inner == into:
                        total = 0.0
                        for cell in range(run):
                            total += a[cell] * b[cell]
                        c[0] += total
                    elif a[0] != 0:
                        weight = a[0]
                        for cell in range(run):
                            c[cell] += weight * b[cell]


@bare_kernel
def pick(weights: Floats, arithmetic: int, draw: float) -> int:
    """The greatest of the weights under LOG_MAX, and otherwise one at random. They are used up."""
    best = 0
    for cell in range(len(weights)):
        if weights[cell] > weights[best]:
            best = cell
    if arithmetic == LOG_MAX:
        return best
    total, highest = 0.0, weights[best]
    for cell in range(len(weights)):
        total += weights[cell] if arithmetic == PLAIN else np.exp(weights[cell] - highest)
        weights[cell] = total
    for cell in range(len(weights)):
        if weights[cell] > draw * total:
            return cell
    return best
