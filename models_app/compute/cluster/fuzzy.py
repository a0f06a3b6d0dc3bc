"""Fuzzy c-means (Bezdek 1981): every point belongs to every cluster, by degrees."""

from functools import partial

import numpy as np

from models_app.compute.arrays import Floats
from models_app.compute.cluster.kmeans import k_means
from models_app.compute.cluster.partition import Partition, assign
from models_app.compute.distances import Points, pairwise
from models_app.compute.errors import InputError
from models_app.compute.parallel import parallel_map, spans
from models_app.compute.progress import report_progress, stage

_MOST_ROUNDS = 500
# The centres have settled once they move by less than this share of a typical distance from point to centre.
_TOLERANCE = 1e-5


def fuzzy_c_means(
    values: Floats, clusters: int, fuzziness: float = 2.0, restarts: int | None = None, seed: int = 0
) -> Partition:
    """Starts from the best k-means, which is the answer's limit as the fuzziness falls to 1."""
    with stage(0.0, 0.3):
        start = k_means(values, clusters, restarts, seed)
    assert start.means is not None
    points, means = Points("euclidean", values), start.means
    parts = [points[first:last] for first, last in spans(len(points), max(256, 2**16 // clusters))]
    enough = _TOLERANCE * np.sqrt(start.cost / len(points))
    for done in range(_MOST_ROUNDS):
        report_progress(1 - 0.7 * 0.97**done, f"Moving the centres, round {done + 1}")
        sums = parallel_map(partial(_weighted_sums, means, fuzziness), parts)
        moments, masses, cost = (np.sum(terms, axis=0) for terms in zip(*sums, strict=True))
        before, means = means, moments / masses[:, None]
        if converged := bool(np.abs(means - before).max() <= enough):
            break
    labels, distances = assign(points, Points("euclidean", means))
    if not np.bincount(labels, minlength=clusters).all():
        message = f"At a fuzziness of {fuzziness:g} some clusters merge into one. Lower it, or ask for fewer clusters."
        raise InputError(message, "fuzziness")
    return Partition(labels, distances, float(cost), means=means, converged=converged).largest_first()


def memberships(points: Points, means: Floats, fuzziness: float) -> Floats:
    """(clusters, points) degrees, which sum to 1 for each point."""
    return _degrees(pairwise(Points("euclidean", means), points), fuzziness)


def _degrees(distances: Floats, fuzziness: float) -> Floats:
    # Ratios to the nearest distance are at most 1, so the huge power of a fuzziness near 1 cannot overflow.
    degrees = np.divide(distances.min(axis=0), distances, out=np.ones_like(distances), where=distances > 0)
    degrees **= 2 / (fuzziness - 1)
    degrees /= degrees.sum(axis=0)
    return degrees


def _weighted_sums(means: Floats, fuzziness: float, points: Points) -> tuple[Floats, Floats, float]:
    distances = pairwise(Points("euclidean", means), points)
    weights = _degrees(distances, fuzziness)
    weights **= fuzziness
    distances *= distances
    return weights @ points.values, weights.sum(axis=1), float(np.vdot(weights, distances))
