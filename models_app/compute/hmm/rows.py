"""Rows of probabilities."""

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.jit import kernel

UNUSED = 1e-100
"""An expected count too small to estimate anything from."""


def as_shares(counts: Floats, otherwise: Floats | float) -> Floats:
    """Each row over its sum. A row with nothing in it is taken from `otherwise`."""
    totals = counts.sum(axis=-1, keepdims=True)
    return np.where(totals > UNUSED, counts / np.maximum(totals, UNUSED), otherwise)


def at_least(rows: Floats, floor: float, allowed: Floats | float) -> Floats:
    """The rows with a floor under every probability that is not zero in `allowed`."""
    return as_shares(np.maximum(rows, floor * (allowed > 0)), rows)


def are_shares(rows: Floats, shape: tuple[int, ...]) -> bool:
    return bool(rows.shape == shape and rows.dtype == float and (rows >= 0).all() and np.allclose(rows.sum(axis=-1), 1))


@kernel
def pick(cumulative: Floats, draw: float) -> int:
    """The outcome of a uniform draw, which is never one of no probability."""
    return int(np.searchsorted(cumulative, draw * cumulative[-1], side="right"))


@kernel
def pick_each(cumulative: Floats, rows: Ints, draws: Floats) -> Ints:
    picked = np.empty(len(rows), np.int32)
    for index, row in enumerate(rows):
        picked[index] = pick(cumulative[row], draws[index])
    return picked
