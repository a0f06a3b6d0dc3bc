"""The textbook loop: find each cluster's medoid, move each point to its nearest medoid, until nothing changes."""

from dataclasses import replace

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.cluster.partition import Partition, assign, members_of, require_distinct
from models_app.compute.distances import Points, pairwise
from models_app.compute.parallel import parallel_map, spans
from models_app.compute.progress import report_progress, stage

_MOST_ROUNDS = 300
# Finding all the medoids by comparing every pair of members may take about this long in a round.
_EXACT_SECONDS = 0.002
_FIRST_REFERENCES = 32


def alternate(points: Points, clusters: int, restarts: int = 1, seed: int = 0) -> Partition:
    """The best of `restarts` runs, each from random clusters."""
    require_distinct(points, clusters)
    rng = np.random.default_rng(seed)

    def run(restart: int) -> Partition:
        labels = rng.permutation(len(points)).astype(np.int32) % clusters
        medoids = np.array([_medoid(points, members, members[0], 0) for members in members_of(labels, clusters)])
        with stage(restart / restarts, (restart + 1) / restarts):
            return replace(settle(points, medoids), first_labels=labels)

    return min(map(run, range(restarts)), key=lambda partition: partition.cost).largest_first()


def settle(points: Points, medoids: Ints) -> Partition:
    """Run the loop from the given medoids. Its cost never rises."""
    clusters, trail = len(medoids), []
    references = int(_EXACT_SECONDS / points.pair_seconds / len(points))
    before: Ints = np.full(len(points), -1, np.int32)
    while True:
        medoids, labels, distances = _assign_to_all(points, medoids)
        trail.append(medoids)
        moved = labels != before
        changed = np.intersect1d(np.r_[labels[moved], before[moved]], np.arange(clusters))
        if not len(changed) or len(trail) == _MOST_ROUNDS:
            break
        report_progress(1 - 0.85 ** len(trail), f"Moving the centres, round {len(trail)}")
        members = members_of(labels, clusters)
        jobs = [(points, members[cluster], medoids[cluster], references) for cluster in changed]
        medoids, before = medoids.copy(), labels
        medoids[changed] = parallel_map(lambda job: _medoid(*job), jobs)
        if np.array_equal(medoids, trail[-1]):
            break
    cost = float(distances.sum())
    return Partition(labels, distances, cost, medoids, converged=len(trail) < _MOST_ROUNDS, trail=np.array(trail))


def _assign_to_all(points: Points, medoids: Ints) -> tuple[Ints, Ints, Floats]:
    """Assign the points so that no cluster is empty: a medoid that repeats another moves to the farthest point."""
    medoids, numbers = medoids.copy(), np.arange(len(medoids))
    for _ in numbers:
        labels, distances = assign(points, points[medoids])
        repeats = np.flatnonzero(labels[medoids] != numbers)
        if not len(repeats) or not distances.any():
            break
        medoids[repeats[0]] = distances.argmax()
    # Rows with missing cells can differ and yet be no distance apart.
    labels[medoids] = numbers
    return medoids, labels, distances


def _medoid(points: Points, members: Ints, incumbent: int, references: int) -> int:
    """The member with the least summed distance to the others. The incumbent wins a tie.

    In a large cluster the candidates are first thinned against growing samples of the members, as in Baharav and Tse
    (2019), "Ultra fast medoid identification via correlated sequential halving". The last ones meet every member.
    """
    candidates = members
    references = max(references, _FIRST_REFERENCES)
    if references < len(members):
        members = np.random.default_rng(0).permutation(members)
    cluster = points[members]
    while references < len(members):
        kept = max(len(candidates) // 4, min(len(candidates), 16))
        sums = summed_distances(points[candidates], cluster[:references])
        candidates = np.sort(candidates[np.argpartition(sums, kept - 1)[:kept]])
        references *= 4
    candidates = np.r_[incumbent, candidates]
    sums = summed_distances(points[candidates], cluster)
    return int(candidates[sums.argmin()] if sums.min() < sums[0] * (1 - 1e-13) else incumbent)


def summed_distances(candidates: Points, others: Points) -> Floats:
    sums = np.zeros(len(candidates))
    for start, stop in spans(len(candidates), 2048):
        part = candidates[start:stop]
        for first, last in spans(len(others), 2**16 // len(part)):
            if len(part) >= last - first:
                sums[start:stop] += pairwise(others[first:last], part).sum(axis=0)
            else:
                sums[start:stop] += pairwise(part, others[first:last]).sum(axis=1)
    return sums
