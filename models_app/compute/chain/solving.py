"""Solves (I - Q) x = b, where Q holds the moves among nodes that the walk is sure to leave in the end."""

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import linalg as sparse_linalg

from models_app.compute.arrays import Bools, Floats
from models_app.compute.errors import InputError
from models_app.compute.jit import vector_kernel

MOST_DENSE = 700
_TOLERANCE = 1e-12


class UnsolvedError(InputError):
    def __init__(self) -> None:
        super().__init__("This chain is too large, and moves between its parts too rarely, to be solved accurately.")


class Transient:
    """The system for the nodes `inside`. Its diagonal is a sum of the other moves, never 1 minus a number near 1."""

    def __init__(self, moves: sparse.csr_array, inside: Bools, most_dense: int = MOST_DENSE) -> None:
        rows = moves[inside]
        within, leaving = rows[:, inside], rows @ (~inside).astype(np.float64)
        self._factors: Floats | None = None
        if len(leaving) <= most_dense:
            self._factors = _eliminate(np.ascontiguousarray(within.toarray()), leaving)
        else:
            within = within - sparse.diags_array(within.diagonal())
            self._scale = within.sum(axis=1) + leaving
            self._matrix = (sparse.eye_array(len(leaving)) - sparse.diags_array(1 / self._scale) @ within).tocsr()
            self._incomplete: sparse_linalg.SuperLU | None = None

    def gathered(self, rewards: Floats) -> Floats:
        """From each node, the expected sum of `rewards`, (nodes,) or (nodes, columns), before leaving."""
        if self._factors is not None:
            return self._substitute(self._factors, rewards, transposed=False)
        return np.apply_along_axis(lambda column: self._iterate(column / self._scale, False), 0, rewards)

    def visits(self, start: Floats) -> Floats:
        """The expected visits to each node before leaving."""
        if self._factors is not None:
            return self._substitute(self._factors, start, transposed=True)
        return self._iterate(start, True) / self._scale

    @staticmethod
    def _substitute(factors: Floats, right: Floats, transposed: bool) -> Floats:
        if not len(right):
            return right
        return linalg.lu_solve((factors, np.arange(len(right))), right, int(transposed), check_finite=False)

    def _iterate(self, right: Floats, transposed: bool) -> Floats:
        """Krylov steps suit a well-mixed chain, whose factors would fill up. Factors suit a long thin one."""
        matrix, size = self._matrix.T if transposed else self._matrix, np.abs(right).max()
        if size == 0:
            return right
        right = right / size
        if self._incomplete is None:
            solution = _refined(matrix, right, None)
            if solution is not None:
                return solution * size
            try:
                self._incomplete = sparse_linalg.spilu(self._matrix.tocsc(), 1e-12, 15, diag_pivot_thresh=0)
            except RuntimeError as error:
                raise UnsolvedError from error
        incomplete = self._incomplete
        solution = _refined(matrix, right, lambda vector: incomplete.solve(vector, "T" if transposed else "N"))
        if solution is None:
            raise UnsolvedError
        return solution * size


def _refined(matrix: sparse.sparray, right: Floats, guide: Callable[[Floats], Floats] | None) -> Floats | None:
    operator = guide and sparse_linalg.LinearOperator(matrix.shape, guide, dtype=np.float64)
    # A start that is not zero keeps BiCGSTAB from breaking down on a right side with few entries.
    solution = guide(right) if guide else np.random.default_rng(0).random(len(right)) * np.abs(right).mean()
    before = np.inf
    with np.errstate(all="ignore"):
        for _ in range(12):
            residual = np.abs(right - matrix @ solution).max()
            if residual <= min(_TOLERANCE * max(1, np.abs(solution).max() / 100), 1e-5) and solution.min() > -1e-6:
                return np.maximum(solution, 0)
            if not residual < before / 2:
                return None
            before = residual if before < np.inf else 1e300
            solution, _ = sparse_linalg.bicgstab(matrix, right, solution, rtol=1e-14, maxiter=80, M=operator)
    return None


@vector_kernel
def _eliminate(moves: Floats, leaving: Floats) -> Floats:
    """The LU factors of I - `moves`, found without subtraction (Grassmann, Taksar and Heyman, 1985)."""
    size = len(moves)
    for pivot in range(size):
        onward = moves[pivot, pivot + 1 :]
        total = onward.sum() + leaving[pivot]
        moves[pivot, pivot] = -total
        for row in range(pivot + 1, size):
            if moves[row, pivot] != 0:
                share = moves[row, pivot] = moves[row, pivot] / total
                leaving[row] += share * leaving[pivot]
                rest = moves[row, pivot + 1 :]
                for column in range(len(rest)):
                    rest[column] += share * onward[column]
    return -moves
