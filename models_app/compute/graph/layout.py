"""Where to draw the nodes of a graph. Sizes and positions are in pixels, with y running down."""

from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import accumulate, pairwise
from math import sqrt

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from models_app.compute.arrays import Floats, Ints
from models_app.compute.graph.structure import links

_ORDERING_SWEEPS = 8
_PLACING_SWEEPS = 8
_STRESS_STEPS = 60
_MOST_BENDS = 6000


@dataclass(frozen=True)
class Layout:
    """centres: (nodes, 2).

    bends: for each edge, the points that it passes through on its way round other nodes.
    """

    centres: Floats
    bends: list[list[tuple[float, float]]]


def ring_layout(count: int, radius: float) -> Floats:
    """Clockwise from the left."""
    angle = np.pi + 2 * np.pi * np.arange(count) / count
    return radius * np.column_stack([np.cos(angle), np.sin(angle)])


def stress_layout(edges: Ints, sizes: Floats, gap: float) -> Layout:
    """Nodes as far apart as they are in the graph, by stress majorisation (Gansner, Koren and North 2004).

    sizes: (nodes, 2), width and height. Time and memory grow with the square of the nodes.
    """
    count = len(sizes)
    if count == 1:
        return Layout(np.zeros((1, 2)), [[] for _ in edges])
    hops = shortest_path(links(count, edges), directed=False, unweighted=True)
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() * 0.6 + 1
    squared = hops**2
    centred = squared - squared.mean(axis=0) - squared.mean(axis=1)[:, None] + squared.mean()
    # LAPACK may return too few vectors when asked for a subset of equal eigenvalues.
    spread, axes = (part[..., -2:] for part in eigh(-centred / 2))
    # The ring parts nodes that classical scaling puts on one spot.
    points = (axes * np.sqrt(np.abs(spread)))[:, ::-1] + ring_layout(count, 0.05)
    weight = np.divide(1, squared, out=np.zeros_like(squared), where=squared > 0)
    solver, wish = np.linalg.inv(np.diag(weight.sum(axis=1)) - weight + 1 / count), weight * hops
    for _ in range(_STRESS_STEPS):
        pull = wish / (cdist(points, points) + 1e-9)
        points = solver @ (pull.sum(axis=1)[:, None] * points - pull @ points)
    centres = points * (sizes.mean(axis=0) + gap) * 1.1
    return Layout(_parted(centres, sizes + gap / 2), [[] for _ in edges])


def _parted(centres: Floats, sizes: Floats) -> Floats:
    """Overlapping boxes pushed apart, and the whole spread a little, until none overlaps."""
    needed = sizes.T[:, :, None] / 2 + sizes.T[:, None, :] / 2
    for _ in range(_STRESS_STEPS):
        clearance = np.maximum(
            *(np.abs(line[:, None] - line) / room for line, room in zip(centres.T, needed, strict=True))
        )
        np.fill_diagonal(clearance, 1)
        if clearance.min() >= 1:
            break
        push = (1.05 / np.maximum(clearance, 1e-6) - 1) * (clearance < 1)
        centres = 1.02 * (centres + (push.sum(axis=1)[:, None] * centres - push @ centres) / 3)
    return centres


def layered_layout(edges: Ints, sizes: Floats, gap: float) -> Layout:
    """An acyclic graph in rows, with every edge pointing down (Sugiyama, Tagawa and Toda 1981).

    sizes: (nodes, 2), width and height.
    """
    count, pairs = len(sizes), edges.tolist()
    rank = _ranks(count, pairs)
    routed = sum(rank[end] - rank[start] - 1 for start, end in pairs) <= _MOST_BENDS

    # An edge gets a thin stand-in node in each row that it crosses, which keeps the real nodes out of its way.
    paths = []
    for start, end in pairs:
        crossed = range(rank[start] + 1, rank[end]) if routed else range(0)
        paths.append([start, *range(len(rank), len(rank) + len(crossed)), end])
        rank.extend(crossed)
    above, below = _adjacent(len(rank), [step for path in paths for step in pairwise(path)])
    rows = _ordered_rows(rank, above, below)
    widths = [*(sizes[:, 0] + gap / 2).tolist(), *[gap / 4] * (len(rank) - count)]
    x = _places(rows, widths, above, below, count)

    heights = np.zeros(len(rows))
    np.maximum.at(heights, rank[:count], sizes[:, 1])
    tops = np.cumsum(heights + gap) - heights - gap
    centres = np.column_stack([x[:count], (tops + heights / 2)[rank[:count]]])
    spans = np.column_stack([tops, tops + heights]).tolist()
    return Layout(centres, [[(x[node], y) for node in path[1:-1] for y in spans[rank[node]]] for path in paths])


def _adjacent(count: int, pairs: list) -> tuple[list[list[int]], list[list[int]]]:
    above: list[list[int]] = [[] for _ in range(count)]
    below: list[list[int]] = [[] for _ in range(count)]
    for start, end in pairs:
        above[end].append(start)
        below[start].append(end)
    return above, below


def _depths(order: list[int], parents: list[list[int]], children: list[list[int]]) -> list[int]:
    """Under a node's parents, or close over its children where it has as many of those."""
    depth = [0] * len(order)
    for node in order:
        depth[node] = max((depth[parent] + 1 for parent in parents[node]), default=0)
    for node in reversed(order):
        if children[node] and len(children[node]) >= len(parents[node]):
            depth[node] = min(depth[child] for child in children[node]) - 1
    return depth


def _ranks(count: int, pairs: list[list[int]]) -> list[int]:
    """Each node's row, counted from whichever end gives shorter edges. The leaves of a crowded row move down."""
    parents, children = _adjacent(count, pairs)
    order = list(TopologicalSorter(dict(enumerate(parents))).static_order())
    heights = _depths(order[::-1], children, parents)
    tallest = max(heights)
    choices = _depths(order, parents, children), [tallest - height for height in heights]
    rank = min(choices, key=lambda rows: sum(rows[end] - rows[start] for start, end in pairs))

    room = max(6, int(1.5 * sqrt(count)))
    taken = Counter(rank[node] for node in order if children[node])
    leaves = defaultdict(list)
    for node in range(count):
        if not children[node]:
            leaves[rank[node]].append(node)
    waiting: list[int] = []
    for row in range(max(rank) + count):
        waiting += leaves.pop(row, ())
        # Those that stay are evenly spaced, so that the edges to the others pass between them.
        staying = min(len(waiting), max(room - taken[row], 2))
        for place in [share * len(waiting) // staying for share in reversed(range(staying))]:
            rank[waiting.pop(place)] = row
    return np.unique(rank, return_inverse=True)[1].tolist()


def _ordered_rows(rank: list[int], above: list[list[int]], below: list[list[int]]) -> list[list[int]]:
    """Few crossings: rows sorted by the mean position of each node's neighbours, sweeping down and up by turns."""
    rows: list[list[int]] = [[] for _ in range(max(rank) + 1)]
    for node in _depth_first(above, below):
        rows[rank[node]].append(node)
    place = {node: (index + 0.5) / len(row) for row in rows for index, node in enumerate(row)}
    best, fewest = list(rows), _crossings(rows, below, place)
    for sweep in range(_ORDERING_SWEEPS):
        if not fewest:
            break
        neighbours, step = (below, -1) if sweep % 2 else (above, 1)
        for level in range(len(rows))[::step]:
            wish = {node: _mean(place, neighbours[node] or [node]) for node in rows[level]}
            rows[level] = sorted(wish, key=wish.__getitem__)
            place.update((node, (index + 0.5) / len(wish)) for index, node in enumerate(rows[level]))
        if (crossings := _crossings(rows, below, place)) < fewest:
            best, fewest = list(rows), crossings
    return best


def _depth_first(above: list[list[int]], below: list[list[int]]) -> list[int]:
    """An order that keeps each branch together."""
    seen: dict[int, None] = {}
    waiting = list(range(len(above)))[::-1]
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen[node] = None
            waiting.extend(reversed(above[node] + below[node]))
    return list(seen)


def _mean(values: dict[int, float] | list[float], nodes: list[int]) -> float:
    return sum([values[node] for node in nodes]) / len(nodes)


def _crossings(rows: list[list[int]], below: list[list[int]], place: dict[int, float]) -> int:
    total = 0
    for row in rows:
        passed: list[float] = []
        for node in row:
            for end in sorted(place[other] for other in below[node]):
                index = bisect_right(passed, end)
                total += len(passed) - index
                passed.insert(index, end)
    return total


def _places(
    rows: list[list[int]], widths: list[float], above: list[list[int]], below: list[list[int]], real: int
) -> list[float]:
    """Each node as near the mean of its neighbours as its row's order allows, which is an isotonic regression."""
    x = [0.0] * len(widths)
    packed = [
        list(accumulate(((widths[a] + widths[b]) / 2 for a, b in pairwise(row)), initial=widths[row[0]] / 2))
        for row in rows
    ]
    # Stand-in nodes pull harder, so that long edges run straight.
    pulls = [[(len(above[node]) + len(below[node]) + 0.01) * (1 if node < real else 3) for node in row] for row in rows]
    for sweep in range(_PLACING_SWEEPS + 1):
        for level in range(len(rows))[:: -1 if sweep % 2 else 1]:
            wishes = [_mean(x, above[node] + below[node] or [node]) if sweep else 0.0 for node in rows[level]]
            shifts = [wish - place for wish, place in zip(wishes, packed[level], strict=True)]
            for node, place, shift in zip(rows[level], packed[level], _rising(shifts, pulls[level]), strict=True):
                x[node] = place + shift
    return x


def _rising(values: list[float], weights: list[float]) -> list[float]:
    """The nearest values that never fall, by pooling neighbours. scipy's takes ten times as long on a short row."""
    pools: list[tuple[float, float, int]] = []
    for value, weight in zip(values, weights, strict=True):
        mean, total, count = value, weight, 1
        while pools and pools[-1][0] > mean:
            before, its_total, its_count = pools.pop()
            mean = (mean * total + before * its_total) / (total + its_total)
            total, count = total + its_total, count + its_count
        pools.append((mean, total, count))
    return [mean for mean, _, count in pools for _ in range(count)]
