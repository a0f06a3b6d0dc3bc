"""Medoid clustering: swaps from many starts, judged on a sample where the points are many."""

from dataclasses import replace

import numpy as np

from models_app.compute.arrays import Ints
from models_app.compute.cluster.alternating import settle
from models_app.compute.cluster.partition import Partition, require_distinct, sampling_odds, weighted_sample
from models_app.compute.cluster.swaps import swap_search
from models_app.compute.distances import Points
from models_app.compute.progress import stage

_MOST_FOR_FULL_SWAPS = 20_000
_ROUND_SECONDS = 0.8


def full_swap_limit(pair_seconds: float, clusters: int) -> int:
    """The most points for which every swap is judged on every point."""
    return max(min(_MOST_FOR_FULL_SWAPS, int(np.sqrt(_ROUND_SECONDS / pair_seconds))), 20 * clusters, 100)


def default_restarts(count: int) -> int:
    return int(np.clip(40_000 // count, 6, 64))


def find_medoids(
    points: Points, clusters: int, restarts: int | None = None, seed: int = 0, limit: int | None = None
) -> Partition:
    """With more than `limit` points, swaps are judged on one weighted batch of them.

    That follows de Mathelin et al. (2025), "OneBatchPAM". Either way the medoids are then settled on all the points,
    in double precision.
    """
    require_distinct(points, clusters)
    limit = limit or full_swap_limit(points.pair_seconds, clusters)
    restarts = restarts or default_restarts(len(points))

    def solve(searched: Points) -> Partition:
        with stage(0.0, 0.7):
            medoids, sample = _search(searched, clusters, restarts, limit, np.random.default_rng(seed))
        with stage(0.7, 1.0):
            return replace(settle(points, medoids), sample=sample, trail=None)

    partition = solve(points.single())
    if _too_fine_for_single(points, partition):
        partition = min(partition, solve(points), key=lambda found: found.cost)
    return partition.largest_first()


def _search(
    points: Points, clusters: int, restarts: int, limit: int, rng: np.random.Generator
) -> tuple[Ints, int | None]:
    if clusters == 1:
        return np.zeros(1, np.int64), None
    if len(points) <= limit:
        return swap_search(points, np.ones(len(points)), points, clusters, restarts, rng), None
    odds = sampling_odds(points, clusters, 1, rng)
    judges, weights = weighted_sample(odds, limit, rng)
    # A draw of their own, since a judge that is also a candidate would vote for itself.
    candidates, _ = weighted_sample(odds, limit // 2, rng)
    return candidates[swap_search(points[judges], weights, points[candidates], clusters, restarts, rng)], len(judges)


def _too_fine_for_single(points: Points, partition: Partition) -> bool:
    """Whether the clusters are so small beside the gaps between them that single precision blurred them."""
    if points.values.ndim == 1 or partition.medoids is None or not partition.cost:
        return False
    centres = points.values[partition.medoids[partition.labels[:2000]]]
    offset = np.nan_to_num(np.abs(points.values[:2000] - centres)).max(axis=1).mean()
    on_sphere = points.metric in ("cosine", "great-circle")
    extent = 1.0 if on_sphere else np.ptp(np.nan_to_num(points.values[partition.medoids]), axis=0).max()
    return bool(offset < 1e-5 * extent)
