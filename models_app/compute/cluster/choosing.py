"""Chooses the number of clusters by the mean silhouette."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.cluster.partition import Partition, require_distinct
from models_app.compute.cluster.silhouette import silhouettes
from models_app.compute.distances import Points
from models_app.compute.errors import InputError
from models_app.compute.progress import stage

_MOST_POINTS = 3000
_MATRIX_SECONDS = 0.03


@dataclass(frozen=True)
class Trials:
    """The mean silhouette for each of `counts` clusters, on `points` points. NaN where no such clusters exist."""

    counts: Ints
    silhouettes: Floats
    points: int

    @property
    def best(self) -> int:
        return int(self.counts[np.nan_to_num(self.silhouettes, nan=-np.inf).argmax()])


def trial_size(pair_seconds: float) -> int:
    return int(np.clip(np.sqrt(_MATRIX_SECONDS / pair_seconds), 60, _MOST_POINTS))


def try_counts(points: Points, fit: Callable[[Points, int], Partition], most: int, seed: int) -> Trials:
    """From 2 clusters to `most`, but never so many that they average under two points."""
    require_distinct(points, 2)
    if len(points) > (size := trial_size(points.pair_seconds)):
        points = points[np.sort(np.random.default_rng(seed).choice(len(points), size, replace=False))]
    counts = np.arange(2, max(2, min(most, len(points) // 2, points.count_distinct(most))) + 1)
    scores = np.full(len(counts), np.nan)
    for step, count in enumerate(counts.tolist()):
        with stage(step / len(counts), (step + 1) / len(counts), f"Trying {count} clusters"):
            try:
                found = silhouettes(points, fit(points, count).labels)
            except InputError:
                continue  # Fuzzy clusters that merge rule out this count alone.
        scores[step] = found.mean if found else np.nan
    return Trials(counts, scores, len(points))
