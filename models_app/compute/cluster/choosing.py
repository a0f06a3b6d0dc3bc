"""Chooses the number of clusters by the mean silhouette."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.cluster.partition import Partition, require_distinct
from models_app.compute.cluster.silhouette import silhouettes
from models_app.compute.distances import Points
from models_app.compute.errors import InputError
from models_app.compute.parallel import parallel_map
from models_app.compute.progress import stage

USUAL_MOST = 20
MOST = 100
_MOST_POINTS = 3000
_MATRIX_SECONDS = 0.03
_STRIDE = 1.2
# Strides stop once the score is this far below the best of the largest counts.
_FALL = 0.02
# Silhouettes rise for no good reason as clusters shrink towards a single value each.
_FEWEST_DISTINCT_EACH = 15
_STRONG = 0.7


@dataclass(frozen=True)
class Trials:
    """The mean silhouette for each of `counts` clusters, on `points` points. NaN where no such clusters exist."""

    counts: Ints
    silhouettes: Floats
    points: int

    @property
    def best(self) -> int:
        return int(self.counts[np.nan_to_num(self.silhouettes, nan=-np.inf).argmax()])

    @property
    def highest(self) -> float:
        return float(np.nan_to_num(self.silhouettes, nan=-1).max())


def trial_size(pair_seconds: float) -> int:
    return int(np.clip(np.sqrt(_MATRIX_SECONDS / pair_seconds), 60, _MOST_POINTS))


def try_counts(points: Points, fit: Callable[[Points, int], Partition], most: int | None, seed: int) -> Trials:
    """From 2 clusters to `most`, but never so many that they average under two points.

    Without a `most`, it goes on past the usual one in strides while the score holds up, then closes in on the best.
    What it finds there counts only if it stands out.
    """
    require_distinct(points, 2)
    if len(points) > (size := trial_size(points.pair_seconds)):
        points = points[np.sort(np.random.default_rng(seed).choice(len(points), size, replace=False))]
    distinct = points.count_distinct(len(points))
    scores: dict[int, float] = {}
    last = max(2, min(most or USUAL_MOST, len(points) // 2, distinct))
    farthest = most or min(MOST, distinct // _FEWEST_DISTINCT_EACH)

    def score(count: int) -> float:
        done = min(count / max(last, farthest), 1.0)
        with stage(done, done, f"Trying {count} clusters"):
            try:
                found = silhouettes(points, fit(points, count).labels)
            except InputError:
                return np.nan  # Fuzzy clusters that merge rule out this count alone.
        return found.mean if found else np.nan

    def attempt(counts: Collection[int]) -> Trials:
        scores.update(zip(counts, parallel_map(score, counts), strict=True))
        return Trials(np.array(sorted(scores)), np.array([scores[count] for count in sorted(scores)]), len(points))

    usual = trials = attempt(range(2, last + 1))
    while not most and (counts := _strides(trials, farthest) or _gaps_beside_best(trials)):
        trials = attempt(counts)
    return trials if trials.best <= last or _stands_out(trials.highest, usual.highest) else usual


def _stands_out(score: float, usual: float) -> bool:
    """Without any clusters, the score still creeps up with their number, by up to about 0.03."""
    return score >= _STRONG or score - usual >= max(0.04, 0.1 * usual)


def _strides(trials: Trials, farthest: int) -> list[int]:
    last, late = int(trials.counts[-1]), trials.silhouettes[trials.counts >= 0.75 * USUAL_MOST]
    if last >= farthest or not late[-1] >= np.nan_to_num(late, nan=-1).max() - _FALL:
        return []
    return sorted({min(round(last * _STRIDE**strides), farthest) for strides in (1, 2)})


def _gaps_beside_best(trials: Trials) -> list[int]:
    """The counts halfway from the best to its neighbours among those tried."""
    place = int(np.searchsorted(trials.counts, trials.best))
    around = trials.counts[max(place - 1, 0) : place + 2].tolist()
    return [(low + high) // 2 for low, high in pairwise(around) if high - low > 1]
