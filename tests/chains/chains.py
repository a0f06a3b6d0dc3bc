"""Chains, and the data for them, that several tests share."""

import numpy as np

from models_app.compute.chain.counting import join_levels
from models_app.compute.chain.walk import lift


def walk_of(matrix, smoothing=0.0):
    """`matrix` is dense or sparse."""
    size, (sources, targets) = matrix.shape[0], matrix.nonzero()
    singles = np.zeros(size, int), np.arange(size), np.ones(size)
    return lift(
        join_levels(size, [singles, (sources, targets, np.asarray(matrix[sources, targets], float))]), smoothing
    )


def random_matrix(seed, size, density):
    """Sparse enough to have several classes, some of them periodic."""
    random = np.random.default_rng(seed)
    matrix = random.random((size, size)) * (random.random((size, size)) < density)
    matrix[np.arange(size), random.integers(0, size, size)] += 0.3
    return matrix / matrix.sum(axis=1, keepdims=True)


def drawn(seed, steps, next_state, first="a"):
    """`next_state(states so far, a random number)` extends one sequence."""
    states = [first, first]
    for draw in np.random.default_rng(seed).random(steps - 2):
        states.append(next_state(states, draw))
    return states


def sticky(stay):
    return lambda states, draw: states[-1] if draw < stay else {"a": "b", "b": "a"}[states[-1]]
