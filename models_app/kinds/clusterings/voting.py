"""The vote on new rows, with the ties that hide at its edge."""

from dataclasses import replace

import numpy as np

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.compute.distances import Points
from models_app.compute.neighbours import Neighbours, Vote, vote
from models_app.kinds.clusterings.model import Clustering

# How many rows past the last voter are looked at, where the next is just as near.
_SPARE = 16
_ROUNDING = 1e-12


def poll(model: Clustering, points: Points, count: int, weighted: bool) -> tuple[Neighbours, Vote]:
    """It is a tie too where rows just as near as the last voter could have changed the result by voting instead."""
    found = model.nearest(points, count + 1)
    near = Neighbours(found.indices[:, :count], found.distances[:, :count])
    result = vote(near, model.partition.labels, len(model.names), weighted)
    if found.indices.shape[1] <= count:
        return near, result
    tie = result.tie.copy()
    crowded = np.flatnonzero(found.distances[:, -1] <= near.distances[:, -1] * (1 + _ROUNDING))
    if len(crowded):
        wider = model.nearest(points[crowded], count + _SPARE)
        tie[crowded] |= _could_lose(model, wider, count, result.labels[crowded], weighted)
    return near, replace(result, tie=tie)


def _could_lose(model: Clustering, wider: Neighbours, count: int, winners: Ints, weighted: bool) -> Bools:
    """Whether some rival draws level, once it has all the contested places that it could fill."""
    distances, rows = wider.distances, np.arange(len(winners))
    last, labels = distances[:, count - 1 : count], model.partition.labels[wider.indices]
    sure, contested = distances < last * (1 - _ROUNDING), np.abs(distances - last) <= last * _ROUNDING
    weights = np.ones(distances.shape)
    np.divide(distances[:, :1], distances, out=weights, where=weighted & (distances > 0))

    def by_cluster(amounts: Floats | Bools) -> Floats:
        totals = np.zeros((len(rows), len(model.names)))
        np.add.at(totals, (rows[:, None], labels), amounts)
        return totals

    held, candidates = by_cluster(weights * sure), by_cluster(contested)
    places, each = count - sure.sum(axis=1), weights[:, count - 1]
    others = contested.sum(axis=1) - candidates[rows, winners]
    worst = held[rows, winners] + each * np.maximum(0, places - others)
    best = held + each[:, None] * np.minimum(places[:, None], candidates)
    best[rows, winners] = -1
    return best.max(axis=1) >= worst * (1 - _ROUNDING)
