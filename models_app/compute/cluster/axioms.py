"""Checks a matrix of distances against the axioms of a metric."""

from collections.abc import Sequence

import numpy as np

from models_app.compute.arrays import Bools, Floats
from models_app.compute.errors import InputError
from models_app.compute.jit import kernel
from models_app.compute.parallel import parallel_map, spans

_ROUNDING = 1e-6


def check_metric(matrix: Floats, names: Sequence[str]) -> list[str]:
    """Refuses a square matrix that holds no distances, and describes the breaches that medoids can live with."""

    def cell(a: int, b: int) -> str:
        return f"from {names[a]} to {names[b]} is {matrix[a, b]:g}"

    slack = _ROUNDING * np.abs(matrix).mean()
    if pair := _first(matrix < -slack):
        raise InputError(f"A distance cannot be negative (non-negativity), but that {cell(*pair)}.")
    if pair := _first(np.diag(matrix.diagonal() > slack)):
        raise InputError(
            f"A point must be at distance 0 from itself (identity), but the distance {cell(*pair)}. "
            "If these are similarities, turn them into distances first."
        )
    if pair := _first(np.abs(matrix - matrix.T) > slack + _ROUNDING * matrix):
        raise InputError(
            f"A distance must be the same both ways (symmetry), but that {cell(*pair)} and that {cell(*pair[::-1])}."
        )
    breaches = []
    if pair := _first(np.triu(matrix == 0, 1)):
        breaches.append(f"The distance {cell(*pair)}, although they are different rows (identity of indiscernibles).")
    shortcuts = parallel_map(lambda span: _shortcut(matrix, *span, slack), spans(len(matrix), 32))
    if found := next((shortcut for shortcut in shortcuts if shortcut[0] >= 0), None):
        a, via, b = found
        breaches.append(
            f"The matrix breaks the triangle inequality: the distance {cell(a, b)}, but only "
            f"{matrix[a, via] + matrix[via, b]:g} by way of {names[via]}. The clusters are still valid."
        )
    return breaches


def _first(breached: Bools) -> tuple[int, int] | None:
    return divmod(int(breached.argmax()), len(breached)) if breached.any() else None


@kernel
def _shortcut(matrix: Floats, start: int, stop: int, slack: float) -> tuple[int, int, int]:
    """Points (a, via, b), with `a` in the span, for which the detour is the shorter way. Else (-1, -1, -1)."""
    for via in range(len(matrix)):
        for a in range(start, stop):
            leg, shorter = matrix[a, via] + slack, False
            for b in range(a):
                shorter |= leg + matrix[via, b] < matrix[a, b]
            if shorter:
                for b in range(a):
                    if leg + matrix[via, b] < matrix[a, b]:
                        return b, via, a
    return -1, -1, -1
