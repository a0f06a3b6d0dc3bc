"""Swaps in few columns, where the box around a block of candidates shows that most judges need not be measured."""

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.cluster.swap_state import (
    Search,
    best_swap,
    count_judges,
    empty_tally,
    swap_if_better,
    within_reach,
)
from models_app.compute.distances import POWERS, Points, minkowski, minkowski_to_box
from models_app.compute.jit import vector_kernel
from models_app.compute.parallel import parallel_map
from models_app.compute.progress import report_progress

_WIDEST = 5
# The distances from this many judges to a block stay in the fastest cache.
_JUDGES_AT_ONCE = 64


def suits(points: Points) -> bool:
    plain_metric = points.metric in ("euclidean", "manhattan", "chebyshev")
    return plain_metric and points.values.dtype == np.float32 and points.values.shape[1] <= _WIDEST


def swap_nearby(searches: list[Search], judges: Points, candidates: Points, blocks: Ints) -> list[Search]:
    """Show the blocks to each search, round and round, until it has found no swap in a whole round."""
    columns = np.ascontiguousarray(candidates.values[blocks].transpose(0, 2, 1))
    data = (judges.values, judges.columns, blocks, columns, columns.min(axis=2), columns.max(axis=2))

    def run(number: int) -> None:
        report_progress(number / len(searches), "Trying other points as centres")
        _descend(searches[number], *data, POWERS[judges.metric])

    parallel_map(run, range(len(searches)))
    return searches


@vector_kernel
def _descend(
    search: Search,
    values: Floats,
    judge_columns: Floats,
    blocks: Ints,
    block_columns: Floats,
    lows: Floats,
    highs: Floats,
    power: float,
) -> None:
    (count, width), lanes = values.shape, blocks.shape[1]
    rows = np.empty(_JUDGES_AT_ONCE, np.uint32)
    for row in range(len(rows)):
        rows[row] = row
    floors, changes = np.empty(count, np.float32), np.empty(lanes, np.float32)
    points, distances = np.empty((len(rows), width), np.float32), np.empty((len(rows), lanes), np.float32)
    to_candidate = np.empty((1, count), np.float32)
    block = quiet = 0
    while quiet < len(blocks):
        columns = block_columns[block]
        minkowski_to_box(judge_columns, lows[block], highs[block], power, floors)
        near, tally = within_reach(search, floors), empty_tally(search, lanes)
        for start in range(0, len(near), len(rows)):
            judges = near[start : start + len(rows)]
            for column in range(width):
                for row in range(len(judges)):
                    points[row, column] = values[judges[row], column]
            minkowski(points[: len(judges)], columns, power, distances)
            count_judges(tally, search, judges, distances, rows)
        cluster, lane = best_swap(tally, changes)
        if cluster >= 0:
            for column in range(width):
                points[0, column] = columns[column, lane]
            minkowski(points[:1], judge_columns, power, to_candidate)
            if swap_if_better(search, cluster, blocks[block, lane], to_candidate[0]):
                quiet = -1
        block, quiet = (block + 1) % len(blocks), quiet + 1
