"""FasterPAM (Schubert and Rousseeuw 2021): swap a medoid for another point for as long as that lowers the cost.

No distance matrix is kept. Candidates come in blocks of near neighbours, one to a SIMD lane, and a bounded batch of
blocks is measured once and shown to the searches of all the starts. So the search never sees a metric, restarts share
the cost of measuring, and a point that is far from a whole block is skipped with one comparison.
"""

from functools import partial
from itertools import cycle
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from models_app.compute.arrays import Floats, Ints
from models_app.compute.distances import Points, pairwise
from models_app.compute.jit import inline_kernel, kernel, vector_kernel
from models_app.compute.parallel import parallel_map, spans, thread_count
from models_app.compute.progress import report_progress

_LANES = 64
_BATCH_CELLS = 2**22
# Starts run together until their distances to the medoids fill this many cells.
_WAVE_CELLS = 2**25


class _Search(NamedTuple):
    """One start. The judges are the points whose distances make up the cost."""

    medoids: Ints  # (clusters,) candidates
    to_medoids: Floats  # (clusters, judges)
    nearest: Ints  # (judges,) clusters
    first: Floats  # (judges,) the distance to the nearest medoid
    second: Floats  # and to the next
    removal: Floats  # (clusters,) what it would cost to lose each medoid
    quiet: Ints  # (1,) how many blocks in a row have offered no swap


def swap_search(
    judges: Points, weights: Floats, candidates: Points, clusters: int, restarts: int, rng: np.random.Generator
) -> Ints:
    """The indices of the two or more candidates with the least weighted distance from the judges, of any start."""
    order = _neighbourly_order(candidates)
    judge_order = order if judges is candidates else _neighbourly_order(judges)
    judges, weights = judges[judge_order], weights[judge_order].astype(np.float32)
    blocks = rng.permutation(np.resize(order, (-(-len(order) // _LANES), _LANES)))
    starts = [rng.choice(len(candidates), clusters, replace=False) for _ in range(restarts)]

    def begin(medoids: Ints) -> _Search:
        to_medoids = np.empty((clusters, len(judges)), np.float32)
        pairwise(candidates[medoids], judges, to_medoids)
        first, second = np.empty((2, len(judges)), np.float32)
        nearest = np.empty(len(judges), np.uint32)
        search = _Search(medoids, to_medoids, nearest, first, second, np.empty(clusters), np.zeros(1, np.int64))
        _rank_all(search, weights)
        return search

    costs = []
    for start, stop in spans(restarts, max(1, _WAVE_CELLS // (clusters * len(judges)))):
        searches = [begin(medoids) for medoids in starts[start:stop]]
        _run(searches, judges, weights, candidates, blocks)
        costs += [np.sum(search.first * weights, dtype=np.float64) for search in searches]
    return starts[int(np.argmin(costs))]


def _neighbourly_order(points: Points) -> Ints:
    if points.values.ndim == 1 or len(points) <= 4 * _LANES:
        return np.arange(len(points))
    return cKDTree(np.nan_to_num(points.values), leafsize=_LANES // 2, compact_nodes=False).indices


def _run(searches: list[_Search], judges: Points, weights: Floats, candidates: Points, blocks: Ints) -> None:
    """Show the blocks to the searches, round and round, until none has found a swap in a whole round."""
    size = min(len(blocks), max(2, _BATCH_CELLS // (len(judges) * _LANES)))
    distances = np.empty((size, len(judges), _LANES), np.float32)
    floors = np.empty((size, len(judges)), np.float32)

    def measure(batch: Ints, slots: range) -> None:
        for slot in slots:
            pairwise(judges, candidates[batch[slot]], distances[slot])
            _row_minima(distances[slot].view(np.int32), floors[slot].view(np.int32))

    def improve(batch: Ints, turns: range) -> None:
        for turn in turns:
            _sweep(searches[turn], weights, batch, distances, floors, len(blocks))

    for step, (start, stop) in enumerate(cycle(spans(len(blocks), size))):
        batch = blocks[start:stop]
        parallel_map(partial(measure, batch), _dealt(len(batch)))
        parallel_map(partial(improve, batch), _dealt(len(searches)))
        searches = [search for search in searches if search.quiet[0] < len(blocks)]
        if not searches:
            return
        report_progress(1 - 0.7 ** (step * size / len(blocks)), "Trying other points as centres")


def _dealt(count: int) -> list[range]:
    """`range(count)` dealt out to the threads. The items are independent, so the deal changes no result."""
    hands = min(count, thread_count())
    return [range(hand, count, hands) for hand in range(hands)]


@kernel
def _row_minima(block: Ints, out: Ints) -> None:
    """On the bits of the distances, which order as they do and whose minimum vectorises."""
    for judge in range(len(block)):
        least = block[judge, 0]
        for lane in range(_LANES):
            least = min(least, block[judge, lane])
        out[judge] = least


@vector_kernel
def _sweep(search: _Search, weights: Floats, batch: Ints, distances: Floats, floors: Floats, blocks: int) -> None:
    """Make every swap that a batch offers. A batch that holds all the blocks is gone through until it offers none."""
    while True:
        for slot in range(len(batch)):
            if search.quiet[0] >= blocks:
                return
            while True:
                cluster, lane = _best_swap(search, weights, distances[slot], floors[slot])
                if cluster < 0 or not _swap_if_better(search, weights, cluster, distances[slot], lane):
                    break
                search.medoids[cluster] = batch[slot, lane]
                search.quiet[0] = 0
            search.quiet[0] += 1
        if len(batch) < blocks:
            return


@vector_kernel
def _best_swap(search: _Search, weights: Floats, block: Floats, floors: Floats) -> tuple[int, int]:
    """The cluster and lane of the swap that lowers the cost most, or (-1, -1)."""
    nearest, first, second = search.nearest, search.first, search.second
    zero = np.float32(0)
    gain = np.zeros(_LANES, np.float32)
    loss = np.zeros((len(search.medoids), _LANES), np.float32)
    skipped_loss = search.removal.copy()
    for judge in range(len(block)):
        if floors[judge] < second[judge]:
            cluster, near, far, weight = nearest[judge], first[judge], second[judge], weights[judge]
            skipped_loss[cluster] -= weight * (far - near)
            for lane in range(_LANES):
                change = weight * (min(block[judge, lane], far) - near)
                gain[lane] += min(change, zero)
                loss[cluster, lane] += max(change, zero)
    best, best_cluster, best_lane = zero, -1, -1
    for cluster in range(len(loss)):
        base = np.float32(skipped_loss[cluster])
        better = False
        for lane in range(_LANES):
            better |= base + loss[cluster, lane] + gain[lane] < best
        if better:
            for lane in range(_LANES):
                if base + loss[cluster, lane] + gain[lane] < best:
                    best, best_cluster, best_lane = base + loss[cluster, lane] + gain[lane], cluster, lane
    return best_cluster, best_lane


@vector_kernel
def _swap_if_better(search: _Search, weights: Floats, cluster: int, block: Floats, lane: int) -> bool:
    """Checks the swap in double precision first, since rounding could otherwise lead the search in a circle."""
    nearest, first, second, to_medoids = search.nearest, search.first, search.second, search.to_medoids
    column = np.empty(len(block), np.float32)
    for judge in range(len(block)):
        column[judge] = block[judge, lane]
    change = moved = 0.0
    for judge in range(len(column)):
        kept = second[judge] if nearest[judge] == cluster else first[judge]
        step = weights[judge] * (np.float64(min(column[judge], kept)) - first[judge])
        change += step
        moved += abs(step)
    if not change < -1e-10 * moved:
        return False
    removal = search.removal
    for judge in range(len(column)):
        old, new = to_medoids[cluster, judge], column[judge]
        to_medoids[cluster, judge] = new
        if min(old, new) <= second[judge]:
            removal[nearest[judge]] -= weights[judge] * (second[judge] - first[judge])
            nearest[judge], first[judge], second[judge] = _two_nearest(to_medoids, judge)
            removal[nearest[judge]] += weights[judge] * (second[judge] - first[judge])
    return True


@vector_kernel
def _rank_all(search: _Search, weights: Floats) -> None:
    nearest, first, second, to_medoids = search.nearest, search.first, search.second, search.to_medoids
    removal = search.removal
    removal[:] = 0
    for judge in range(len(weights)):
        nearest[judge], first[judge], second[judge] = _two_nearest(to_medoids, judge)
        removal[nearest[judge]] += weights[judge] * (second[judge] - first[judge])


@inline_kernel
def _two_nearest(to_medoids: Floats, judge: int) -> tuple[int, float, float]:
    nearest, first, second = 0, np.float32(np.inf), np.float32(np.inf)
    for cluster in range(len(to_medoids)):
        distance = to_medoids[cluster, judge]
        second = min(second, max(first, distance))
        nearest = cluster if distance < first else nearest
        first = min(first, distance)
    return nearest, first, second
