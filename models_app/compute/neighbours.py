"""Exact nearest neighbours under any metric, and their vote."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from operator import call

import numpy as np

from models_app.compute.arrays import Bools, Floats, Ints, plain
from models_app.compute.distances import POWERS, Points, from_chords, pair_seconds, pairwise
from models_app.compute.jit import kernel
from models_app.compute.kd_tree import Tree, grow_tree, search_tree
from models_app.compute.parallel import parallel_map, spans

# A tree prunes little in more columns than this.
_TREE_WIDTHS = dict.fromkeys(POWERS, 10) | {"gower": 12}
_QUERIES = 1024
_TILE = 512
_REACH_SAMPLE = 1000


@dataclass(frozen=True)
class Neighbours:
    """(queries, neighbours) arrays, nearest first."""

    indices: Ints
    distances: Floats


@dataclass(frozen=True)
class Vote:
    """labels: each query's winner. shares: (queries, classes). tie: whether distance had to decide."""

    labels: Ints
    shares: Floats
    tie: Bools


@dataclass(frozen=True)
class Index:
    """Finds neighbours among `points`. Keep it, since it builds its tree only once."""

    points: Points

    def nearest(self, queries: Points, count: int) -> Neighbours:
        count = min(count, len(self.points))
        found = Neighbours(np.zeros((len(queries), count), np.int64), np.full((len(queries), count), np.inf))
        if self._has_tree:
            self._search_tree(queries, found)
        else:
            self._search_all(queries, found)
        return found

    @cached_property
    def _has_tree(self) -> bool:
        points = self.points
        return _uses_tree(points.metric, points.values.shape[-1]) and not np.isnan(points.values).any()

    @cached_property
    def _tree(self) -> Tree:
        return grow_tree(self.points.values, self.points.categories if self.points.metric == "gower" else 0)

    def _search_tree(self, queries: Points, found: Neighbours) -> None:
        values, power = plain(queries.values, np.float64), POWERS.get(queries.metric, 1.0)
        if len(queries) <= _QUERIES:
            search_tree(self._tree, values, power, found.indices, found.distances)
        else:
            preparations: list[Callable[[], Tree]] = [lambda: self._tree, lambda: grow_tree(np.nan_to_num(values), 0)]
            tree, of_queries = parallel_map(call, preparations)

            def search(span: tuple[int, int]) -> None:
                # Queries that lie together visit the same leaves, which are then in the cache.
                part = of_queries.order[slice(*span)]
                shape = len(part), found.indices.shape[1]
                indices, sums = np.empty(shape, np.int64), np.empty(shape)
                search_tree(tree, values.take(part, axis=0), power, indices, sums)
                found.indices[part], found.distances[part] = indices, sums

            parallel_map(search, spans(len(queries), _QUERIES))
        if queries.metric == "gower":
            cells = np.count_nonzero(~np.isnan(values), axis=1)[:, None]
            found.distances[:] = np.where(cells, found.distances / np.maximum(cells, 1), 1.0)
        elif power == 2:
            np.sqrt(found.distances, out=found.distances)
        from_chords(queries.metric, found.distances)

    @cached_property
    def _tiles(self) -> list[tuple[int, Points]]:
        return [(start, self.points[start:stop]) for start, stop in spans(len(self.points), _TILE)]

    def _search_all(self, queries: Points, found: Neighbours) -> None:
        tiles = self._tiles

        def search(span: tuple[int, int]) -> None:
            part = slice(*span)
            found.indices[part], found.distances[part] = _nearest_in_tiles(queries[part], tiles, found.indices.shape[1])

        parallel_map(search, spans(len(queries), 256))


def _nearest_in_tiles(queries: Points, tiles: list[tuple[int, Points]], count: int) -> tuple[Ints, Floats]:
    """Each query gathers the points within its bound, which tightens whenever the points seen have doubled.

    Among equal distances the earlier point stays.
    """
    room = 2 * (count + _TILE)
    indices, distances = np.zeros((len(queries), room), np.int64), np.full((len(queries), room), np.inf)
    held, bounds = np.zeros(len(queries), np.int64), np.full(len(queries), np.inf)
    due = count
    for start, tile in tiles:
        most = _gather_nearer(pairwise(queries, tile), start, bounds, indices, distances, held)
        if start + len(tile) >= due or most > room - _TILE or tile is tiles[-1][1]:
            bounds = np.partition(distances[:, : max(most, count)], count - 1, axis=1)[:, count - 1].copy()
            _drop_farther(count, bounds, indices, distances, held)
            due = 2 * (start + len(tile))
    order = np.argsort(distances[:, :count], axis=1, kind="stable")
    return np.take_along_axis(indices, order, axis=1), np.take_along_axis(distances, order, axis=1)


def query_seconds(metric: str, points: int, width: int) -> float:
    """About how long it takes to find a few neighbours of one query."""
    every_pair = 2 * points * pair_seconds(metric, width)
    return min(5e-7 * 1.5**width, every_pair) if _uses_tree(metric, width) else every_pair


def _uses_tree(metric: str, width: int) -> bool:
    return width <= _TREE_WIDTHS.get(metric, 0)


def vote(neighbours: Neighbours, labels: Ints, classes: int, weighted: bool = False) -> Vote:
    """`labels` holds the class, from 0, of each indexed point.

    A weighted vote counts each neighbour by 1 / distance, so that exact matches alone decide where there are any.
    A tie goes to the class whose voters are nearer on average, and then to that of the nearest voter.
    """
    queries = len(neighbours.indices)
    result = Vote(np.empty(queries, np.int64), np.zeros((queries, classes)), np.empty(queries, np.bool_))

    def count(span: tuple[int, int]) -> None:
        part = slice(*span)
        voters, distances = (
            plain(labels[neighbours.indices[part]], np.int64),
            plain(neighbours.distances[part], np.float64),
        )
        _count_votes(voters, distances, weighted, result.labels[part], result.shares[part], result.tie[part])

    parallel_map(count, spans(queries, 16 * _QUERIES))
    return result


def usual_reach(points: Points) -> float:
    """How far a new point may be from its nearest neighbour before it counts as an outlier.

    That is 2.5 times the gap within which 95% of a sample of the points have a different point.
    """
    count = min(len(points), _REACH_SAMPLE, int(np.sqrt(0.2 / points.pair_seconds)) + 10)
    sample = points[np.random.default_rng(0).choice(len(points), count, replace=False)]
    distances = pairwise(sample, sample)
    gaps = distances.min(axis=1, where=distances > 0, initial=np.inf)
    gaps = gaps[np.isfinite(gaps)]
    return 2.5 * float(np.quantile(gaps, 0.95, method="lower")) if len(gaps) else 0.0


@kernel
def _gather_nearer(block: Floats, offset: int, bounds: Floats, indices: Ints, distances: Floats, held: Ints) -> int:
    """Returns the most that any query now holds."""
    most, width = 0, block.shape[1]
    for i in range(len(block)):
        bound, place = bounds[i], held[i]
        nearer = 0
        for j in range(width):
            nearer += block[i, j] < bound
        stop, j = place + nearer, 0
        while place < stop:
            if block[i, j] < bound:
                distances[i, place], indices[i, place] = block[i, j], offset + j
                place += 1
            j += 1
        held[i], most = place, max(most, place)
    return most


@kernel
def _drop_farther(count: int, bounds: Floats, indices: Ints, distances: Floats, held: Ints) -> None:
    """Keep each query's `count` nearest, of which the farthest is at its bound."""
    for i in range(len(held)):
        at_bound, place = count, 0
        for j in range(held[i]):
            at_bound -= distances[i, j] < bounds[i]
        for j in range(held[i]):
            distance, distances[i, j] = distances[i, j], np.inf
            at_bound -= distance == bounds[i]
            if distance < bounds[i] or (distance == bounds[i] and at_bound >= 0):
                distances[i, place], indices[i, place] = distance, indices[i, j]
                place += 1
        held[i] = place


@kernel
def _count_votes(voters: Ints, distances: Floats, weighted: bool, winners: Ints, shares: Floats, tie: Bools) -> None:
    remoteness = np.empty(shares.shape[1])
    for i in range(len(voters)):
        for label in voters[i]:
            remoteness[label] = 0.0
        total = most = 0.0
        for j, label in enumerate(voters[i]):
            weight = distances[i, 0] / distances[i, j] if weighted and distances[i, j] > 0 else 1.0
            shares[i, label] += weight
            remoteness[label] += weight * distances[i, j]
            total += weight
            most = max(most, shares[i, label])
        winner, tie[i] = -1, False
        for label in voters[i]:
            if label != winner and shares[i, label] >= most * (1 - 1e-12):
                tie[i] |= winner >= 0
                if winner < 0 or remoteness[label] < remoteness[winner] * (1 - 1e-12):
                    winner = label
        winners[i] = winner
        for label in range(shares.shape[1]):
            shares[i, label] /= total
