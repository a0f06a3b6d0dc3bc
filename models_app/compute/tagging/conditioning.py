"""A cheap guess at the inverse of a CRF's Hessian, with which the rounds of training hardly grow with the data.

Scaling each weight by its own curvature is not enough, because some weights can move together at no cost but their
penalty. One attribute's weights can all rise, and so can the transitions. And a label's bias, which is its weight for
the attribute that every step has, can undo the average effect of any of its other weights.
"""

import numpy as np
from scipy import sparse

from models_app.compute.arrays import Floats, Ints
from models_app.compute.jit import vector_kernel

# Attributes overlap, so each one's own curvature overstates that of moving it along with the others.
_DAMPING, _POWER = 0.15, 0.75
_TINY = 1e-100
# Under a weaker penalty, the guess would send the weights much too far along the moves that it takes to be free.
_WEAK_PENALTY = 0.3


class Conditioner:
    def __init__(self, curvatures: sparse.csr_array, totals: Floats, moves: Floats, regularisation: float) -> None:
        """
        curvatures: (attributes, labels), along each weight. The first attribute is the one that every step has.
        totals: (attributes,), the same summed over every label, whether or not the attribute has a weight for it.
        moves: (labels, labels), the expected transitions.
        """
        biases = slice(curvatures.indptr[1])
        self.labels, self.biased = curvatures.indices.astype(np.uint32), curvatures.indices[biases]
        of_bias = np.full(len(moves), _TINY)
        of_bias[self.biased] += curvatures.data[biases]
        self.on_bias = curvatures.data / of_bias[self.labels]
        self.on_bias[biases] = 0.0
        self.on_source, self.on_target = moves / (moves.sum(axis=1)[:, None] + _TINY), moves / (moves.sum(0) + _TINY)

        # A block is an attribute's weights, or the transitions. Its Hessian is taken as a diagonal less a matrix of
        # rank one, as a softmax's is, and inverted by the formula of Sherman and Morrison.
        own = np.append(curvatures.data, moves * of_bias.sum() / (moves.sum() + _TINY))
        self.bounds = np.append(curvatures.indptr, len(own)).astype(np.uint32)
        sizes = np.diff(self.bounds)
        blocks = np.repeat(np.arange(len(sizes)), sizes)
        regularisation = max(regularisation, (regularisation * _WEAK_PENALTY) ** 0.5)
        damped = _DAMPING * own**_POWER
        self.diagonal = 1 / (regularisation + damped)
        together = damped * self.diagonal
        unweighted = np.append(np.maximum(totals / (np.bincount(blocks, own)[:-1] + _TINY) - 1, 0), 0)
        resistance = unweighted * np.bincount(blocks, damped) + regularisation * np.bincount(blocks, together)
        self.together = together / np.sqrt(resistance + _TINY)[blocks]

    def __call__(self, gradient: Floats) -> Floats:
        count, biases, split = len(self.on_source), slice(len(self.biased)), len(self.labels)
        of_bias, on_biases, result = np.zeros(count), np.zeros(count), gradient.copy()
        of_bias[self.biased] = gradient[biases]
        moves = result[split:].reshape(count, count)
        moves -= self.on_source * of_bias[:, None] + self.on_target * of_bias
        _solve(self.bounds, self.diagonal, self.together, self.labels, self.on_bias, of_bias, result, on_biases)
        on_biases += (self.on_source * moves).sum(axis=1) + (self.on_target * moves).sum(axis=0)
        result[biases] -= on_biases[self.biased]
        return result


@vector_kernel
def _solve(
    bounds: Ints,
    diagonal: Floats,
    together: Floats,
    labels: Ints,
    on_bias: Floats,
    of_bias: Floats,
    values: Floats,
    on_biases: Floats,
) -> None:
    """Take the biases' part out of the gradient, solve each block in place, and sum what that adds to each bias."""
    for at in range(len(labels)):
        values[at] -= on_bias[at] * of_bias[labels[at]]
    for block in range(len(bounds) - 1):
        total = 0.0
        for at in range(bounds[block], bounds[block + 1]):
            total += together[at] * values[at]
        for at in range(bounds[block], bounds[block + 1]):
            values[at] = diagonal[at] * values[at] + together[at] * total
    for at in range(len(labels)):
        on_biases[labels[at]] += on_bias[at] * values[at]
