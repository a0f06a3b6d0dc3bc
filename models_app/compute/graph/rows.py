"""Rows of coded states."""

from collections.abc import Sequence
from math import prod

import numpy as np

from models_app.compute.arrays import Floats, Ints


def distinct_rows(codes: Ints) -> tuple[Ints, Ints, Ints]:
    """The rows that differ, which of them each row is, and how often each occurs. Codes are -1 or more."""
    keys, room = np.zeros(len(codes), np.int64), 1
    for column in codes.T:
        size = int(column.max(initial=0)) + 2
        if room * size >= 2**62:
            keys, room = np.unique(keys, return_inverse=True)[1], len(codes)
        keys, room = keys * size + column + 1, room * size
    _, first, which, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    return codes[first], which, counts


def tabulate(codes: Ints, scope: Sequence[int], sizes: Ints, repeats: Ints | None = None) -> Floats:
    """How many rows have each combination of the scope's states. A row that lacks any of them is not counted."""
    shape = sizes[list(scope)].tolist()
    cells, lacking = np.zeros(len(codes), np.int32), np.zeros(len(codes), bool)
    for variable, size in zip(scope, shape, strict=True):
        cells *= size
        cells += codes[:, variable]
        lacking |= codes[:, variable] < 0
    whole = ~lacking if lacking.any() else slice(None)
    counts = np.bincount(cells[whole], None if repeats is None else repeats[whole], prod(shape))
    return counts.reshape(shape).astype(np.float64)
