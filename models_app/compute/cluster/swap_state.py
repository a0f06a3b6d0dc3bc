"""One start of FasterPAM (Schubert and Rousseeuw 2021): what each swap would gain, and the making of one.

Candidates come in blocks of near neighbours, one to a SIMD lane. Nothing here sees a metric.
"""

from typing import NamedTuple

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.distances import Points, pairwise
from models_app.compute.jit import inline_kernel, vector_kernel

LANES = 64


class Search(NamedTuple):
    """The judges are the points whose distances make up the cost."""

    medoids: Ints  # (clusters,) candidates
    weights: Floats  # (judges,)
    to_medoids: Floats  # (clusters, judges)
    nearest: Ints  # (judges,) clusters
    runner_up: Ints  # (judges,) clusters
    first: Floats  # (judges,) the distance to the nearest medoid
    second: Floats  # and to the runner-up
    removal: Floats  # (clusters,) what it would cost to lose each medoid


class Tally(NamedTuple):
    """Swapping a cluster's medoid for a lane's candidate changes the cost by the sum of these three."""

    gain: Floats  # (lanes,)
    loss: Floats  # (clusters, lanes), from the judges that were counted
    rest: Floats  # (clusters,), from those that are too far from the block for the lane to matter


def begin(medoids: Ints, judges: Points, weights: Floats, candidates: Points) -> Search:
    """The search changes `medoids` in place."""
    to_medoids = np.empty((len(medoids), len(judges)), np.float32)
    pairwise(candidates[medoids], judges, to_medoids)
    nearest, runner_up = np.empty((2, len(judges)), np.uint32)
    first, second = np.empty((2, len(judges)), np.float32)
    search = Search(medoids, weights, to_medoids, nearest, runner_up, first, second, np.zeros(len(medoids)))
    _rank_all(search)
    return search


def in_blocks(candidates: Ints) -> Ints:
    """(blocks, lanes), with the last candidate repeated to fill them."""
    return np.pad(candidates, (0, -len(candidates) % LANES), "edge").reshape(-1, LANES)


def cost_of(search: Search) -> float:
    return float(np.sum(search.first * search.weights, dtype=np.float64))


@vector_kernel
def empty_tally(search: Search, lanes: int) -> Tally:
    loss = np.zeros((len(search.medoids), lanes), np.float32)
    return Tally(np.zeros(lanes, np.float32), loss, search.removal.copy())


@vector_kernel
def within_reach(search: Search, floors: Floats) -> Ints:
    """The judges that a block can sway, given the least distance of each from it."""
    second, judges, count = search.second, np.empty(len(floors), np.uint32), np.uint64(0)
    for judge in range(len(floors)):
        judges[count] = judge
        count += np.uint64(floors[judge] < second[judge])
    return judges[:count]


@vector_kernel
def count_judges(tally: Tally, search: Search, judges: Ints, distances: Floats, rows: Ints) -> None:
    """`distances` has a column for each lane, and `rows` says which of its rows is each judge's."""
    nearest, first, second, weights = search.nearest, search.first, search.second, search.weights
    gain, loss, rest = tally
    # Were the number of lanes a constant, the compiler would unroll this loop rather than vectorise it.
    zero, lanes = np.float32(0), distances.shape[1]
    for place in range(len(judges)):
        judge, row = judges[place], rows[place]
        cluster, near, far, weight = nearest[judge], first[judge], second[judge], weights[judge]
        rest[cluster] -= weight * (far - near)
        for lane in range(lanes):
            change = weight * (min(distances[row, lane], far) - near)
            gain[lane] += min(change, zero)
            loss[cluster, lane] += max(change, zero)


@vector_kernel
def best_swap(tally: Tally, changes: Floats) -> tuple[int, int]:
    """The cluster and lane of the swap that lowers the cost most, or (-1, -1). Fills in each lane's least change."""
    gain, loss, rest = tally
    for lane in range(len(changes)):
        changes[lane] = np.inf
    for cluster in range(len(loss)):
        base = np.float32(rest[cluster])
        for lane in range(len(changes)):
            changes[lane] = min(changes[lane], base + loss[cluster, lane] + gain[lane])
    best_lane = best_cluster = 0
    for lane in range(len(changes)):
        best_lane = lane if changes[lane] < changes[best_lane] else best_lane
    if not changes[best_lane] < 0:
        return -1, -1
    for cluster in range(len(loss)):
        if rest[cluster] + loss[cluster, best_lane] < rest[best_cluster] + loss[best_cluster, best_lane]:
            best_cluster = cluster
    return best_cluster, best_lane


@vector_kernel
def swap_if_better(search: Search, cluster: int, candidate: int, distances: Floats) -> bool:
    """Checks the swap in double precision first, since rounding could otherwise lead the search in a circle."""
    nearest, runner_up, first, second = search.nearest, search.runner_up, search.first, search.second
    weights, to_medoids, removal = search.weights, search.to_medoids, search.removal
    change = moved = 0.0
    for judge in range(len(distances)):
        near, far = first[judge], second[judge]
        step = weights[judge] * (np.float64(min(distances[judge], far if nearest[judge] == cluster else near)) - near)
        change += step
        moved += abs(step)
    if not change < -1e-10 * moved:
        return False
    for judge in range(len(distances)):
        old, new = to_medoids[cluster, judge], distances[judge]
        to_medoids[cluster, judge] = new
        if min(old, new) > second[judge]:
            continue
        removal[nearest[judge]] -= weights[judge] * (second[judge] - first[judge])
        if new > second[judge]:
            nearest[judge], runner_up[judge], first[judge], second[judge] = _two_nearest(to_medoids, judge)
        else:
            other = np.int64(runner_up[judge] if nearest[judge] == cluster else nearest[judge])
            kept = second[judge] if nearest[judge] == cluster else first[judge]
            nearest[judge], runner_up[judge] = (cluster, other) if new < kept else (other, cluster)
            first[judge], second[judge] = min(new, kept), max(new, kept)
        removal[nearest[judge]] += weights[judge] * (second[judge] - first[judge])
    search.medoids[cluster] = candidate
    return True


@vector_kernel
def _rank_all(search: Search) -> None:
    nearest, runner_up, first, second = search.nearest, search.runner_up, search.first, search.second
    weights, to_medoids, removal = search.weights, search.to_medoids, search.removal
    for judge in range(len(weights)):
        nearest[judge], runner_up[judge], first[judge], second[judge] = _two_nearest(to_medoids, judge)
        removal[nearest[judge]] += weights[judge] * (second[judge] - first[judge])


@inline_kernel
def _two_nearest(to_medoids: Floats, judge: int) -> tuple[int, int, np.float32, np.float32]:
    nearest, runner_up, first, second = 0, 0, np.float32(np.inf), np.float32(np.inf)
    for cluster in range(len(to_medoids)):
        distance = to_medoids[cluster, judge]
        if distance < second:
            nearest, runner_up = (cluster, nearest) if distance < first else (nearest, cluster)
            first, second = min(first, distance), max(first, distance)
    return nearest, runner_up, first, second
