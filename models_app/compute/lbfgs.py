"""Minimises a smooth convex loss by L-BFGS (Liu and Nocedal 1989).

Unlike scipy's, it takes a preconditioner, which may change along the way, and it lets other threads run.
"""

from collections.abc import Callable, Iterator
from itertools import count
from typing import TypeAlias

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.jit import vector_kernel

Loss: TypeAlias = Callable[[Floats], tuple[float, Floats]]
Preconditioner: TypeAlias = Callable[[Floats], Floats]
"""Multiplies by a guess at the inverse of the Hessian, which must be symmetric and positive definite."""

_MEMORY = 8
_FIRST_RENEWAL = 5
_MOST_BACKTRACKS = 30
_SUFFICIENT_SHARE = 1e-4


def descend(loss: Loss, size: int, new_preconditioner: Callable[[], Preconditioner]) -> Iterator[tuple[Floats, float]]:
    """Each position from zero onward with its loss, until no step can lower that. The loss is never negative.

    new_preconditioner: gives one for the position at which the loss was last taken. It is called ever more rarely.
    """
    position = np.zeros(size)
    value, gradient = loss(position)
    precondition, renewal = new_preconditioner(), _FIRST_RENEWAL
    steps, changes = np.empty((2, _MEMORY, size), np.float32)
    bends, shares = np.empty((2, _MEMORY))
    scale = value / max(float(gradient @ precondition(gradient)), value, 1e-300)
    for done in count():
        yield position, value
        newest_first = np.arange(done - 1, max(done - _MEMORY, 0) - 1, -1) % _MEMORY
        direction = gradient.copy()
        _strip(steps, changes, bends, newest_first, shares, direction)
        direction = precondition(direction)
        direction *= scale
        _restore(steps, changes, bends, newest_first[::-1].copy(), shares, direction)

        length, slope = 1.0, float(gradient @ direction)
        for _ in range(_MOST_BACKTRACKS if slope > 0 else 0):
            step = -length * direction
            reached, new_gradient = loss(position + step)
            if reached < value - _SUFFICIENT_SHARE * length * slope:
                break
            # The least of the parabola through what is known, kept within bounds.
            length *= min(0.5, max(0.1, length * slope / (2 * (reached - value + length * slope))))
        else:
            return
        change, slot = new_gradient - gradient, done % _MEMORY
        position, value, gradient = position + step, reached, new_gradient
        steps[slot], changes[slot], bends[slot] = step, change, step @ change
        if bends[slot] <= 0:
            return
        if done + 1 == renewal:
            precondition, renewal = new_preconditioner(), 2 * renewal
        scale = bends[slot] / (change @ precondition(change))


@vector_kernel
def _strip(steps: Floats, changes: Floats, bends: Floats, slots: Ints, shares: Floats, direction: Floats) -> None:
    """Take out of a gradient the share that each remembered step accounts for."""
    for slot in slots:
        shares[slot] = _dot(steps[slot], direction) / bends[slot]
        _add(changes[slot], -shares[slot], direction)


@vector_kernel
def _restore(steps: Floats, changes: Floats, bends: Floats, slots: Ints, shares: Floats, direction: Floats) -> None:
    for slot in slots:
        _add(steps[slot], shares[slot] - _dot(changes[slot], direction) / bends[slot], direction)


@vector_kernel
def _dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for at in range(len(one)):
        total += one[at] * other[at]
    return total


@vector_kernel
def _add(values: Floats, times: float, into: Floats) -> None:
    for at in range(len(values)):
        into[at] += times * values[at]
