"""Fuzzy c-means (Bezdek 1981): every point belongs to every cluster, by degrees."""

from collections.abc import Callable

import numpy as np

from models_app.compute.arrays import Floats
from models_app.compute.cluster.kmeans import k_means
from models_app.compute.cluster.partition import Partition, assign
from models_app.compute.distances import Points, pairwise
from models_app.compute.errors import InputError
from models_app.compute.jit import kernel
from models_app.compute.parallel import spans
from models_app.compute.progress import report_progress, stage
from models_app.compute.sums import summed

_MOST_LEAPS = 250
_LONGEST_STRIDE = 30
# The centres have settled once they move by less than this share of a typical distance from point to centre.
_TOLERANCE = 1e-5


def fuzzy_c_means(
    values: Floats, clusters: int, fuzziness: float = 2.0, restarts: int | None = None, seed: int = 0
) -> Partition:
    """Starts from the best k-means, which is the answer's limit as the fuzziness falls to 1."""
    with stage(0.0, 0.3):
        start = k_means(values, clusters, restarts, seed)
    assert start.means is not None
    points = Points("euclidean", values)
    parts = [points[first:last] for first, last in spans(len(points), max(256, 2**16 // clusters))]

    def move(means: Floats) -> tuple[Floats, float]:
        moments, masses, cost = summed(lambda part: _weighted_sums(means, fuzziness, part), parts)
        return moments / masses[:, None], float(cost)

    with stage(0.3, 1.0):
        means, cost, converged = _settle(move, start.means, _TOLERANCE * np.sqrt(start.cost / len(points)))
    labels, distances = assign(points, Points("euclidean", means))
    if not np.bincount(labels, minlength=clusters).all():
        message = f"At a fuzziness of {fuzziness:g} some clusters merge into one. Lower it, or ask for fewer clusters."
        raise InputError(message, "fuzziness")
    return Partition(labels, distances, cost, means=means, converged=converged).largest_first()


def _settle(move: Callable[[Floats], tuple[Floats, float]], means: Floats, enough: float) -> tuple[Floats, float, bool]:
    """`move` gives the next centres and the cost of the present ones.

    After every two moves the centres leap ahead, unless that raises the cost (Varadhan and Roland 2008).
    """
    once, cost = move(means)
    for done in range(_MOST_LEAPS):
        if np.abs(once - means).max() <= enough:
            return once, cost, True
        report_progress(1 - 0.93**done, f"Moving the centres, round {done + 1}")
        twice, cost_once = move(once)
        step, bend = once - means, twice - once - (once - means)
        stride = np.clip(np.linalg.norm(step) / (np.linalg.norm(bend) or np.inf), 1, _LONGEST_STRIDE)
        means = means + 2 * stride * step + stride**2 * bend
        with np.errstate(invalid="ignore"):  # A centre that leaps too far may be left with no weight.
            once, cost = move(means)
        if not (cost <= cost_once and np.isfinite(once).all()):
            means, (once, cost) = twice, move(twice)
    return once, cost, False


def memberships(points: Points, means: Floats, fuzziness: float) -> Floats:
    """(clusters, points) degrees, which sum to 1 for each point."""
    degrees = _nearness(points, means)[0] ** (1 / (fuzziness - 1))
    degrees /= degrees.sum(axis=0)
    return degrees


def _nearness(points: Points, means: Floats) -> tuple[Floats, Floats]:
    """Each point's least squared distance over that to each centre, and that least.

    The ratios are at most 1, so the huge power of a fuzziness near 1 cannot overflow.
    """
    ratios = pairwise(Points("euclidean", means), points)
    least = ratios.min(axis=0)
    _to_ratios(ratios, least)
    return ratios, least**2


def _weighted_sums(means: Floats, fuzziness: float, points: Points) -> tuple[Floats, Floats, Floats]:
    weights, least = _nearness(points, means)
    shares = weights if fuzziness == 2 else weights ** (1 / (fuzziness - 1))
    totals = shares.sum(axis=0)
    # A degree to the power of the fuzziness is its ratio times its share times this, which saves a power in each cell.
    scales = totals**-fuzziness
    weights *= shares
    return weights @ (points.values * scales[:, None]), weights @ scales, least @ (totals * scales)


@kernel
def _to_ratios(distances: Floats, least: Floats) -> None:
    for centre in range(len(distances)):
        for j in range(len(least)):
            distances[centre, j] = (least[j] / distances[centre, j]) ** 2 if distances[centre, j] > 0 else 1.0
