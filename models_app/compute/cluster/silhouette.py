"""Silhouettes (Rousseeuw 1987): how much nearer each point is to its own cluster than to the next."""

from dataclasses import dataclass

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.cluster.partition import members_of
from models_app.compute.distances import Points, pairwise
from models_app.compute.parallel import parallel_map, spans

_MOST_POINTS = 20_000
_SECONDS = 0.4
_LEAST_PER_CLUSTER = 20
_TILE = 1024


@dataclass(frozen=True)
class Silhouettes:
    """The `widths`, from -1 to 1, of the points `indices`: all of them, or a sample of each cluster."""

    indices: Ints
    widths: Floats
    by_cluster: Floats
    mean: float


def silhouettes(points: Points, labels: Ints) -> Silhouettes | None:
    """None for a single cluster, which has no next one."""
    sizes = np.bincount(labels)
    if len(sizes) < 2:
        return None
    share = min(_MOST_POINTS, np.sqrt(_SECONDS / points.pair_seconds)) / len(points)
    groups = members_of(labels, len(sizes))
    if share < 1:
        rng = np.random.default_rng(0)
        quotas = np.minimum(sizes, np.maximum(sizes * share, _LEAST_PER_CLUSTER)).astype(int)
        groups = [rng.choice(group, quota, replace=False) for group, quota in zip(groups, quotas, strict=True)]
    indices = np.concatenate(groups)
    widths = _widths(points[indices], labels[indices])
    by_cluster = np.bincount(labels[indices], widths) / np.bincount(labels[indices])
    return Silhouettes(indices, widths, by_cluster, float(np.average(by_cluster, weights=sizes)))


def _widths(points: Points, labels: Ints) -> Floats:
    """For points in the order of their clusters, so that each sum is over a run of a block's columns."""
    sizes = np.bincount(labels)
    tiles = [(points[a:b], *np.unique(labels[a:b], return_index=True)) for a, b in spans(len(points), _TILE)]

    def measure(span: tuple[int, int]) -> Floats:
        part, own = points[slice(*span)], labels[slice(*span)]
        sums = np.zeros((len(part), len(sizes)))
        for tile, clusters, starts in tiles:
            sums[:, clusters[0] : clusters[-1] + 1] += np.add.reduceat(pairwise(part, tile), starts, axis=1)
        home = np.arange(len(part)), own
        within = sums[home] / np.maximum(sizes[own] - 1, 1)
        sums[home] = np.inf
        between = (sums / sizes).min(axis=1)
        scale = np.maximum(within, between)
        return np.divide(between - within, scale, out=np.zeros(len(part)), where=(scale > 0) & (sizes[own] > 1))

    return np.concatenate(parallel_map(measure, spans(len(points), 96)))
