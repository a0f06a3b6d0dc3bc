"""Ranges of numbers as states. A bin's name spells out its ends, so the bins travel wherever the names do."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from models_app.compute.arrays import Floats

_LEEWAY = 0.12
"""The share of a bin's rows that may change sides for the sake of a round number."""


def bin_names(cuts: Sequence[float]) -> tuple[str, ...]:
    texts = [repr(float(cut)).removesuffix(".0") for cut in cuts]
    between = (f"{low} to under {high}" for low, high in pairwise(texts))
    return f"under {texts[0]}", *between, f"{texts[-1]} and over"


def cuts_of(names: Sequence[str]) -> tuple[float, ...]:
    """The reverse of `bin_names`, or nothing where these are not such names."""
    cuts = tuple(as_number(name.partition(" ")[0]) for name in names[1:])
    is_rising = all(low < high for low, high in pairwise((-math.inf, *cuts, math.inf)))
    return cuts if cuts and is_rising and bin_names(cuts) == tuple(names) else ()


def as_number(text: str) -> float:
    """NaN for what is not one."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def even_cuts(values: Floats, bins: int) -> list[float]:
    """Round numbers that part the values into bins of about equal counts. Equal values always share a bin."""
    distinct, counts = np.unique(values, return_counts=True)
    below = np.cumsum(counts)[:-1]
    cuts, first, placed = list[float](), 0, 0
    for left in range(bins, 1, -1):
        if first >= len(below):
            break
        share = (len(values) - placed) / left
        ideal = first + int(np.abs(below[first:] - placed - share).argmin())
        lowest, past = np.searchsorted(below, below[ideal] + np.array([-_LEEWAY, _LEEWAY]) * share)
        cuts.append(_roundest(*distinct[[max(lowest, first), ideal + 1, past]].tolist()))
        first = int(np.searchsorted(distinct, cuts[-1]))
        placed = int(below[first - 1])
    return cuts


def _roundest(low: float, ideal: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    if low < 0 <= high:
        return 0.0
    for digits in range(16):
        for near in (ideal, low / 2 + ideal / 2):
            if low < (rounded := float(f"{near:.{digits}e}")) <= high:
                return rounded
    return ideal
