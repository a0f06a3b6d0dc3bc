"""What inference answers with. `approximation` is None wherever the answer is exact."""

from collections.abc import Iterable
from dataclasses import dataclass

from models_app.compute.arrays import Floats, Ints


@dataclass(frozen=True)
class Approximation:
    """residual: how far from settled the method was when it stopped, from 0 up."""

    method: str
    iterations: int
    converged: bool
    residual: float


def least_settled(approximations: Iterable[Approximation | None]) -> Approximation | None:
    return max(filter(None, approximations), key=lambda one: (not one.converged, one.residual), default=None)


@dataclass(frozen=True)
class Solution:
    """What either method finds for a batch of rows of evidence.

    log_z: (rows), the log of the total weight that agrees with each row, or -inf.
    marginals: (rows, the states of the wanted variables end to end), all zero in an impossible row.
    counts: for each cell of the potentials, its posterior probability summed over the weighted rows.
    """

    log_z: Floats
    marginals: Floats
    counts: Floats
    approximation: Approximation | None = None


@dataclass(frozen=True)
class Posterior:
    """log_z has the evidence in. log_evidence is that less the log Z of the graph alone."""

    marginals: list[Floats]
    log_evidence: float
    log_z: float
    approximation: Approximation | None


@dataclass(frozen=True)
class Joint:
    table: Floats
    approximation: Approximation | None


@dataclass(frozen=True)
class Explanation:
    """log_probability is that of the whole assignment, given the evidence."""

    states: Ints
    log_probability: float
    approximation: Approximation | None


@dataclass(frozen=True)
class Sample:
    """states: (rows, variables)."""

    states: Ints
    approximation: Approximation | None


@dataclass(frozen=True)
class Predictions:
    """probabilities: (rows, the target's states), NaN in a row that the graph holds to be impossible."""

    probabilities: Floats
    approximation: Approximation | None
