"""Sums over batches, on every core and always in the same order."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from models_app.compute.arrays import Floats
from models_app.compute.parallel import parallel_map, spans

Batch = TypeVar("Batch")

_BATCHES_A_TASK = 4
_MOST_TASKS = 8


def summed(terms: Callable[[Batch], Sequence[float | Floats]], batches: Sequence[Batch]) -> list[Floats]:
    """The sum over the batches of each of their terms, which it may overwrite."""

    def add_up(span: tuple[int, int]) -> list[Floats]:
        totals = list(map(np.asarray, terms(batches[span[0]])))
        for batch in batches[span[0] + 1 : span[1]]:
            for total, term in zip(totals, terms(batch), strict=True):
                total += term
        return totals

    parts = parallel_map(add_up, spans(len(batches), max(_BATCHES_A_TASK, -(-len(batches) // _MOST_TASKS))))
    return [sum(rest, first) for first, *rest in zip(*parts, strict=True)]
