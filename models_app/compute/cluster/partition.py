"""What every method of clustering returns, and the steps that they share."""

from dataclasses import dataclass, replace

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.distances import Points, pairwise
from models_app.compute.errors import InputError
from models_app.compute.jit import kernel
from models_app.compute.parallel import parallel_map, spans


@dataclass(frozen=True)
class Partition:
    """labels, distances: each point's cluster, from 0, and how far it is from that cluster's centre.

    medoids or means: the centres, as indices of points or as (clusters, columns) coordinates.
    sample: how many points the search looked at, where that was not all.
    trail: (rounds, clusters), the medoids of each round of the textbook loop, which began from `first_labels`.
    """

    labels: Ints
    distances: Floats
    cost: float
    medoids: Ints | None = None
    means: Floats | None = None
    sample: int | None = None
    converged: bool = True
    trail: Ints | None = None
    first_labels: Ints | None = None

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels)

    def largest_first(self) -> "Partition":
        """Renumbered by size, and then by first member, so that numbers do not depend on how the search went."""
        sizes = self.sizes
        first_member = np.full(len(sizes), len(self.labels))
        np.minimum.at(first_member, self.labels, np.arange(len(self.labels)))
        order = np.lexsort((first_member, -sizes))
        number = np.argsort(order).astype(np.int32)
        return replace(
            self,
            labels=number[self.labels],
            medoids=None if self.medoids is None else self.medoids[order],
            means=None if self.means is None else self.means[order],
            trail=None if self.trail is None else self.trail[:, order],
            first_labels=None if self.first_labels is None else number[self.first_labels],
        )

    def extended(self, points: Points, clustered: Ints) -> "Partition":
        """From the medoids of `points[clustered]` to a partition of all the points."""
        assert self.medoids is not None
        labels, distances = assign(points, points[clustered[self.medoids]])
        labels[clustered], first_labels = self.labels, labels.copy()
        if self.first_labels is not None:
            first_labels[clustered] = self.first_labels
        return replace(
            self,
            labels=labels,
            distances=distances,
            cost=float(distances.sum()),
            medoids=clustered[self.medoids],
            trail=None if self.trail is None else clustered[self.trail],
            first_labels=None if self.first_labels is None else first_labels,
        ).largest_first()


def require_distinct(points: Points, clusters: int) -> None:
    distinct = points.count_distinct(clusters)
    if distinct < clusters:
        have = "is only 1 distinct point" if distinct == 1 else f"are only {distinct:,} distinct points"
        raise InputError(f"There {have}, too few for {clusters:,} clusters. Ask for fewer.", "clusters")


def assign(points: Points, centres: Points) -> tuple[Ints, Floats]:
    """Each point's nearest centre, the first among equals, and its distance."""
    labels, distances = np.zeros(len(points), np.int32), np.full(len(points), np.inf)
    step = max(64, min(4096, 2**17 // len(centres)))

    def assign_span(span: tuple[int, int]) -> None:
        for start in range(*span, step):
            part = slice(start, min(start + step, span[1]))
            _lower_to_least(pairwise(centres, points[part]), labels[part], distances[part])

    parallel_map(assign_span, spans(len(points), 16 * step))
    return labels, distances


def members_of(labels: Ints, clusters: int) -> list[Ints]:
    # Sixteen bits hold any number of clusters that is allowed, and numpy sorts them in linear time.
    order = np.argsort(labels.astype(np.int16), kind="stable")
    return np.split(order, np.cumsum(np.bincount(labels, minlength=clusters))[:-1])


def sampling_odds(points: Points, clusters: int, power: int, rng: np.random.Generator) -> Floats:
    """Odds for a sample that keeps small, remote groups: half uniform, half by cost under random centres.

    After Bachem, Lucic and Krause (2018), "Scalable k-means clustering via lightweight coresets".
    """
    costs = assign(points, points[rng.choice(len(points), clusters, replace=False)])[1] ** power
    odds = 1 + costs / (costs.mean() or 1.0)
    return odds / odds.sum()


def weighted_sample(odds: Floats, size: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """About `size` different points, and how many points each stands for."""
    chances = np.minimum(odds * size, 1.0)
    chosen = np.flatnonzero(rng.random(len(odds)) < chances)
    return chosen, 1 / chances[chosen]


@kernel
def _lower_to_least(block: Floats, labels: Ints, distances: Floats) -> None:
    for centre in range(len(block)):
        for j in range(block.shape[1]):
            nearer = block[centre, j] < distances[j]
            labels[j] = centre if nearer else labels[j]
            distances[j] = block[centre, j] if nearer else distances[j]
