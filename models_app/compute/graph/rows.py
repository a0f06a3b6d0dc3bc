"""Rows of coded states."""

import numpy as np

from models_app.compute.arrays import Ints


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
