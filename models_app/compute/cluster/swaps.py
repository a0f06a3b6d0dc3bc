"""FasterPAM (Schubert and Rousseeuw 2021): swap a medoid for another point for as long as that lowers the cost.

No distance matrix is kept. Candidates come in blocks of near neighbours, one to a SIMD lane, and a bounded batch of
blocks is measured once and shown to the searches of all the starts. So the search never sees a metric, restarts share
the cost of measuring, and a point that is far from a whole block is skipped with one comparison.
"""

from functools import partial
from itertools import cycle
from typing import NamedTuple

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.cluster.alternating import settle
from models_app.compute.distances import Points, pairwise
from models_app.compute.jit import inline_kernel, kernel, vector_kernel
from models_app.compute.neighbours import neighbourly_order
from models_app.compute.parallel import parallel_map, spans, thread_count
from models_app.compute.progress import report_progress, stage

_LANES = 64
_FEWEST_TO_REHEARSE = 500
_BATCH_CELLS = 2**21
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


class _Batch(NamedTuple):
    candidates: Ints  # (blocks, lanes)
    distances: Floats  # (blocks, judges, lanes)
    floors: Floats  # (blocks, judges) the least of the lanes


def swap_search(
    judges: Points, weights: Floats, candidates: Points, clusters: int, restarts: int, rng: np.random.Generator
) -> Ints:
    """The indices of the two or more candidates with the least weighted distance from the judges, of any start."""
    starts = _starts(judges, weights, candidates, clusters, restarts, rng)
    costs = _improve(starts, judges, weights, candidates, rng)
    return starts[costs.argmin()]


def _starts(
    judges: Points, weights: Floats, candidates: Points, clusters: int, restarts: int, rng: np.random.Generator
) -> Ints:
    """Random medoids. Where there are many points, they first make their long moves on a few, which is cheap."""
    few = max(_FEWEST_TO_REHEARSE, 10 * clusters, len(candidates) // 8)
    if min(len(judges), len(candidates)) < 3 * few:
        return np.array([rng.choice(len(candidates), clusters, replace=False) for _ in range(restarts)])
    judging, standing = (rng.choice(len(points), few, replace=False) for points in (judges, candidates))
    starts = np.array([rng.choice(few, clusters, replace=False) for _ in range(restarts)])
    with stage(0.0, 0.0):
        _improve(starts, judges[judging], weights[judging], candidates[standing], rng)
        starts = np.unique(np.sort(standing[starts]), axis=0)
        # The textbook loop often saves a whole round of swaps, but many starts share a round and cannot share the loop.
        if judges is candidates and len(starts) <= 2:
            starts = np.unique(np.sort(np.array([settle(judges, medoids).medoids for medoids in starts])), axis=0)
    return starts


def _improve(starts: Ints, judges: Points, weights: Floats, candidates: Points, rng: np.random.Generator) -> Floats:
    """Swaps the medoids of each start, in place, until no swap helps. Returns their costs."""
    order = neighbourly_order(candidates)
    judge_order = order if judges is candidates else neighbourly_order(judges)
    judges, weights = judges[judge_order], weights[judge_order].astype(np.float32)
    blocks = rng.permutation(np.resize(order, (-(-len(order) // _LANES), _LANES)))

    def begin(medoids: Ints) -> _Search:
        to_medoids = np.empty((len(medoids), len(judges)), np.float32)
        pairwise(candidates[medoids], judges, to_medoids)
        first, second = np.empty((2, len(judges)), np.float32)
        nearest = np.empty(len(judges), np.uint32)
        search = _Search(medoids, to_medoids, nearest, first, second, np.empty(len(medoids)), np.zeros(1, np.int64))
        _rank_all(search, weights)
        return search

    costs = []
    for start, stop in spans(len(starts), max(1, _WAVE_CELLS // (starts.shape[1] * len(judges)))):
        searches = [begin(medoids) for medoids in starts[start:stop]]
        with stage(start / len(starts), stop / len(starts)):
            _run(searches, judges, weights, candidates, blocks)
        costs += [np.sum(search.first * weights, dtype=np.float64) for search in searches]
    return np.array(costs)


def _run(searches: list[_Search], judges: Points, weights: Floats, candidates: Points, blocks: Ints) -> None:
    """Show the blocks to the searches, round and round, until none has found a swap in a whole round."""
    size = min(len(blocks), max(2, _BATCH_CELLS // (len(judges) * _LANES)))
    buffers = [np.empty((size, len(judges), _LANES), np.float32) for _ in range(2)]
    floors = np.empty((2, size, len(judges)), np.float32)

    def measure(batch: _Batch, slot: int) -> None:
        pairwise(judges, candidates[batch.candidates[slot]], batch.distances[slot])
        _row_minima(batch.distances[slot].view(np.int32), batch.floors[slot].view(np.int32))

    ready = None
    for step, (start, stop) in enumerate(cycle(spans(len(blocks), size))):
        # One batch is measured while the searches go through the one before, so even a lone start uses every core.
        coming = _Batch(blocks[start:stop], buffers[step % 2], floors[step % 2])
        tasks = [partial(_sweep, search, weights, ready, len(blocks)) for search in searches] if ready else []
        if not ready or size < len(blocks):
            tasks += [partial(measure, coming, slot) for slot in range(stop - start)]
        _share_out(tasks)
        ready, searches = coming, [search for search in searches if search.quiet[0] < len(blocks)]
        if not searches:
            return
        report_progress(1 - 0.6 ** (step * size / len(blocks)), "Trying other points as centres")


def _share_out(tasks: list[partial[None]]) -> None:
    """Each thread takes the next task when it is free. They are independent, so who takes which changes nothing."""
    waiting = iter(tasks)
    parallel_map(lambda _: [task() for task in waiting], range(min(len(tasks), thread_count())))


@kernel
def _row_minima(block: Ints, out: Ints) -> None:
    """On the bits of the distances, which order as they do and whose minimum vectorises."""
    for judge in range(len(block)):
        least = np.int32(2**31 - 1)
        for lane in range(block.shape[1]):
            least = min(least, block[judge, lane])
        out[judge] = least


@vector_kernel
def _sweep(search: _Search, weights: Floats, batch: _Batch, blocks: int) -> None:
    """Make every swap that a batch offers. A batch that holds all the blocks is gone through until it offers none."""
    candidates, distances, floors = batch
    while True:
        for slot in range(len(candidates)):
            if search.quiet[0] >= blocks:
                return
            while True:
                cluster, lane = _best_swap(search, weights, distances[slot], floors[slot])
                if cluster < 0 or not _swap_if_better(search, weights, cluster, distances[slot], lane):
                    break
                search.medoids[cluster] = candidates[slot, lane]
                search.quiet[0] = 0
            search.quiet[0] += 1
        if len(candidates) < blocks:
            return


@vector_kernel
def _best_swap(search: _Search, weights: Floats, block: Floats, floors: Floats) -> tuple[int, int]:
    """The cluster and lane of the swap that lowers the cost most, or (-1, -1)."""
    nearest, first, second = search.nearest, search.first, search.second
    # Were the number of lanes a constant, the compiler would unroll these loops rather than vectorise them.
    zero, lanes = np.float32(0), block.shape[1]
    gain = np.zeros(lanes, np.float32)
    loss = np.zeros((len(search.medoids), lanes), np.float32)
    skipped_loss = search.removal.copy()
    for judge in range(len(block)):
        if floors[judge] < second[judge]:
            cluster, near, far, weight = nearest[judge], first[judge], second[judge], weights[judge]
            skipped_loss[cluster] -= weight * (far - near)
            for lane in range(lanes):
                change = weight * (min(block[judge, lane], far) - near)
                gain[lane] += min(change, zero)
                loss[cluster, lane] += max(change, zero)
    best, best_cluster, best_lane = zero, -1, -1
    for cluster in range(len(loss)):
        base = np.float32(skipped_loss[cluster])
        better = False
        for lane in range(lanes):
            better |= base + loss[cluster, lane] + gain[lane] < best
        if better:
            for lane in range(lanes):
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
def _two_nearest(to_medoids: Floats, judge: int) -> tuple[int, np.float32, np.float32]:
    nearest, first, second = 0, np.float32(np.inf), np.float32(np.inf)
    for cluster in range(len(to_medoids)):
        distance = to_medoids[cluster, judge]
        second = min(second, max(first, distance))
        nearest = cluster if distance < first else nearest
        first = min(first, distance)
    return nearest, first, second
