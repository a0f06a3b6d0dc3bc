"""k-means: greedy k-means++ starts (Arthur and Vassilvitskii 2007), and Lloyd's loop with Hamerly's bounds (2010)."""

import numpy as np

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.cluster.partition import Partition, require_distinct, sampling_odds, weighted_sample
from models_app.compute.distances import Points, pairwise
from models_app.compute.jit import inline_kernel, vector_kernel
from models_app.compute.parallel import parallel_map
from models_app.compute.progress import report_progress

DEFAULT_RESTARTS = 10
SAMPLE = 30_000
_MOST_ROUNDS = 1000


def k_means(values: Floats, clusters: int, restarts: int | None = None, seed: int = 0) -> Partition:
    """Clusters of (points, columns) values. With many points, the starts compete on a sample and the best runs on."""
    points = Points("euclidean", plain(values, np.float64))
    require_distinct(points, clusters)
    rng = np.random.default_rng(seed)
    everyone: Floats = np.ones(len(points))
    sample, weights = points, everyone
    if len(points) > SAMPLE:
        chosen, weights = weighted_sample(sampling_odds(points, clusters, 2, rng), SAMPLE, rng)
        sample = points[chosen]
    starts = rng.spawn(restarts or DEFAULT_RESTARTS)

    def run(start: int) -> tuple[float, Floats]:
        report_progress(0.7 * start / len(starts), f"Start {start + 1} of {len(starts)}")
        means = _spread_out(sample, weights, clusters, starts[start])
        return _settle(sample, weights, means).cost, means

    _, means = min(parallel_map(run, range(len(starts))), key=lambda result: result[0])
    report_progress(0.7, "Moving the centres")
    return _settle(points, everyone, means, None if sample is points else len(sample)).largest_first()


def _spread_out(points: Points, weights: Floats, clusters: int, rng: np.random.Generator) -> Floats:
    chosen, trials = [], 2 + int(np.log(clusters))
    costs = np.full(len(points), np.inf)
    for cluster in range(clusters):
        cumulative = np.cumsum(weights * costs if cluster else weights)
        tried = np.minimum(np.searchsorted(cumulative, rng.random(trials) * cumulative[-1]), len(points) - 1)
        outcomes = np.minimum(pairwise(points[tried], points) ** 2, costs)
        best = (outcomes @ weights).argmin()
        chosen.append(tried[best])
        costs = outcomes[best]
    return points.values[chosen]


def _settle(points: Points, weights: Floats, means: Floats, sample: int | None = None) -> Partition:
    """Moves `means` in place."""
    labels, distances = np.zeros(len(points), np.int32), np.empty(len(points))
    converged = _lloyd(points.values, weights, means, labels, distances)
    cost = float(np.sum(weights * distances**2))
    return Partition(labels, distances, cost, means=means, sample=sample, converged=converged)


@inline_kernel
def _squared(a: Floats, i: int, b: Floats, j: int) -> float:
    total = 0.0
    for column in range(a.shape[1]):
        total += (a[i, column] - b[j, column]) ** 2
    return total


@vector_kernel
def _lloyd(values: Floats, weights: Floats, means: Floats, labels: Ints, upper: Floats) -> bool:
    """`upper` bounds each point's distance to its own mean, and ends as that distance. `lower` bounds the others."""
    lower, drift = np.zeros(len(values)), np.zeros(len(means))
    upper[:] = np.inf
    converged = False
    for done in range(_MOST_ROUNDS):
        if not _reassign(values, means, drift, labels, upper, lower) and done:
            converged = True
            break
        _move_means(values, weights, means, drift, labels, upper, lower)
    for i in range(len(values)):
        upper[i] = np.sqrt(_squared(values, i, means, labels[i]))
    return converged


@vector_kernel
def _reassign(values: Floats, means: Floats, drift: Floats, labels: Ints, upper: Floats, lower: Floats) -> bool:
    moved, most_drift = False, drift.max()
    for i in range(len(values)):
        upper[i] += drift[labels[i]]
        lower[i] -= most_drift
        if upper[i] <= lower[i]:
            continue
        nearest, first, second = labels[i], _squared(values, i, means, labels[i]), np.inf
        upper[i] = np.sqrt(first)
        if upper[i] <= lower[i]:
            continue
        for cluster in range(len(means)):
            if cluster != labels[i]:
                distance = _squared(values, i, means, cluster)
                second = min(second, max(first, distance))
                nearest = cluster if distance < first else nearest
                first = min(first, distance)
        moved |= nearest != labels[i]
        labels[i], upper[i], lower[i] = nearest, np.sqrt(first), np.sqrt(second)
    return moved


@vector_kernel
def _move_means(
    values: Floats, weights: Floats, means: Floats, drift: Floats, labels: Ints, upper: Floats, lower: Floats
) -> None:
    sizes = np.zeros(len(means), np.int64)
    for label in labels:
        sizes[label] += 1
    for cluster in range(len(means)):
        if not sizes[cluster]:
            farthest, most = 0, -1.0
            for i in range(len(values)):
                if sizes[labels[i]] > 1 and _squared(values, i, means, labels[i]) > most:
                    farthest, most = i, _squared(values, i, means, labels[i])
            sizes[labels[farthest]] -= 1
            labels[farthest], upper[farthest], lower[farthest], sizes[cluster] = cluster, np.inf, 0.0, 1
    # Offsets from the old means are summed, so that a large constant in a column costs no digits.
    shifts, totals = np.zeros(means.shape), np.zeros(len(means))
    for i, label in enumerate(labels):
        totals[label] += weights[i]
        for column in range(values.shape[1]):
            shifts[label, column] += weights[i] * (values[i, column] - means[label, column])
    for cluster in range(len(means)):
        squared = 0.0
        for column in range(values.shape[1]):
            means[cluster, column] += shifts[cluster, column] / totals[cluster]
            squared += (shifts[cluster, column] / totals[cluster]) ** 2
        drift[cluster] = np.sqrt(squared)
