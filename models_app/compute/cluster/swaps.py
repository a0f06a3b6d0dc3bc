"""FasterPAM (Schubert and Rousseeuw 2021): swap a medoid for another point for as long as that lowers the cost.

No distance matrix is kept. This file chooses the starts, and hands them to one of two ways of measuring.
"""

import numpy as np
from scipy.spatial import cKDTree

from models_app.compute.arrays import Floats, Ints
from models_app.compute.cluster import swaps_nearby
from models_app.compute.cluster.swap_state import begin, cost_of, in_blocks
from models_app.compute.cluster.swaps_pooled import swap_pooled
from models_app.compute.distances import Points
from models_app.compute.parallel import parallel_map, spans
from models_app.compute.progress import stage

_LEAF = 40
_FEWEST_TO_REHEARSE = 500
# Starts run together until their distances to the medoids fill this many cells.
_WAVE_CELLS = 2**25


def swap_search(
    judges: Points, weights: Floats, candidates: Points, clusters: int, restarts: int, rng: np.random.Generator
) -> Ints:
    """The indices of the two or more candidates with the least weighted distance from the judges, of any start."""
    few = max(_FEWEST_TO_REHEARSE, 10 * clusters, len(candidates) // 8)
    if min(len(judges), len(candidates)) < 3 * few:
        starts = _random_starts(len(candidates), clusters, restarts, rng)
    else:
        # The starts first make their long moves on a few points, which is cheap.
        judging, standing = (rng.choice(len(points), few, replace=False) for points in (judges, candidates))
        starts = _random_starts(few, clusters, restarts, rng)
        with stage(0.0, 0.0):
            rehearsed = _improve(starts, judges[judging], weights[judging], candidates[standing], rng)
        starts = np.unique(np.sort(standing[[medoids for _, medoids in rehearsed]]), axis=0)
    return min(_improve(starts, judges, weights, candidates, rng), key=lambda result: result[0])[1]


def _random_starts(count: int, clusters: int, restarts: int, rng: np.random.Generator) -> Ints:
    return np.array([rng.choice(count, clusters, replace=False) for _ in range(restarts)])


def _improve(
    starts: Ints, judges: Points, weights: Floats, candidates: Points, rng: np.random.Generator
) -> list[tuple[float, Ints]]:
    """The cost and medoids of each start once no swap helps. Starts that meet on the way go on as one."""
    order = _neighbourly_order(candidates)
    judge_order = order if judges is candidates else _neighbourly_order(judges)
    judges, weights = judges[judge_order], weights[judge_order].astype(np.float32)
    swap = swaps_nearby.swap_nearby if swaps_nearby.suits(judges) else swap_pooled
    blocks, results = rng.permutation(in_blocks(order)), []
    for start, stop in spans(len(starts), max(1, _WAVE_CELLS // (starts.shape[1] * len(judges)))):
        searches = parallel_map(lambda medoids: begin(medoids, judges, weights, candidates), starts[start:stop])
        with stage(start / len(starts), stop / len(starts)):
            results += [(cost_of(search), search.medoids) for search in swap(searches, judges, candidates, blocks)]
    return results


def _neighbourly_order(points: Points) -> Ints:
    """An order in which runs of points lie close together, so that the same few judges matter to all of a block."""
    if points.values.ndim == 1 or len(points) <= 8 * _LEAF:
        return np.arange(len(points))
    return cKDTree(np.nan_to_num(points.values), _LEAF, compact_nodes=False, balanced_tree=False).indices
