"""A k-d tree (Friedman, Bentley and Finkel 1977) that, unlike scipy's, takes categories and queries with gaps."""

from typing import NamedTuple

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.distances import fold
from models_app.compute.jit import inline_kernel, kernel

_LEAF = 40


class Tree(NamedTuple):
    """Node 0 is the root. Within a leaf, and so within equal points, the order is as it was given."""

    columns: Floats  # (width, points), in the tree's order
    order: Ints  # (points,) where each was among those given
    caps: Floats  # (width,) the most that a difference in each column counts for
    nodes: Ints  # (nodes, 4) start, stop, the earliest point, and the first of two children or else 0
    boxes: Floats  # (nodes, 2, width) lows and highs


def grow_tree(values: Floats, categories: int) -> Tree:
    """From (points, width) values without gaps, of which the last columns hold the codes of `categories`."""
    count, width = values.shape
    caps = np.r_[np.full(width - categories, np.inf), np.ones(categories)]
    # Room for the most lopsided tree, of which only what is written to takes memory.
    nodes, boxes = np.empty((2 * count, 4), np.int64), np.empty((2 * count, 2, width))
    tree = Tree(np.array(values.T, np.float64, order="C"), np.arange(count), caps, nodes, boxes)
    used = _grow(tree)
    return tree._replace(nodes=nodes[:used].copy(), boxes=boxes[:used].copy())


@kernel
def _grow(tree: Tree) -> int:
    """Halve each box across its longest side. Returns the number of nodes."""
    columns, order, caps, nodes, boxes = tree
    places, spare = np.empty(len(order), np.uint32), np.empty(len(order))
    nodes[0, 0], nodes[0, 1] = 0, len(order)
    waiting, used = [0], 1
    while waiting:
        node = waiting.pop()
        start, stop = nodes[node, 0], nodes[node, 1]
        nodes[node, 2], nodes[node, 3] = order[start], 0
        across, longest = 0, 0.0
        for column in range(len(caps)):
            low, high = _extremes(columns[column, start:stop])
            boxes[node, 0, column], boxes[node, 1, column] = low, high
            if min(high - low, caps[column]) > longest:
                across, longest = column, min(high - low, caps[column])
        if stop - start <= _LEAF:
            continue
        below = (stop - start) // 2
        if longest > 0:
            low, high = boxes[node, 0, across], boxes[node, 1, across]
            middle = low + (high - low) / 2
            below = _places(columns[across, start:stop], middle if middle < high else low, places)
            for column in range(len(caps)):
                _move(columns[column, start:stop], places, spare)
            _move(order[start:stop], places, spare)
        nodes[node, 3] = used
        for first, last in ((start, start + below), (start + below, stop)):
            nodes[used, 0], nodes[used, 1] = first, last
            waiting.append(used)
            used += 1
    return used


@inline_kernel
def _extremes(values: Floats) -> tuple[float, float]:
    low = high = values[0]
    for at in range(len(values)):
        low, high = min(low, values[at]), max(high, values[at])
    return low, high


@inline_kernel
def _places(values: Floats, middle: float, places: Ints) -> int:
    """Where each value goes so that those up to the middle come first, in their order. Returns how many they are."""
    below = 0
    for at in range(len(values)):
        below += values[at] <= middle
    lower = 0
    for at in range(len(values)):
        is_lower = values[at] <= middle
        places[at] = below + at - lower + is_lower * (2 * lower - below - at)
        lower += is_lower
    return below


@inline_kernel
def _move(values: Floats | Ints, places: Ints, spare: Floats) -> None:
    for at in range(len(values)):
        spare[places[at]] = values[at]
    for at in range(len(values)):
        values[at] = spare[at]


@kernel
def search_tree(tree: Tree, queries: Floats, power: float, indices: Ints, sums: Floats) -> None:
    """Fill in each query's nearest points, the earlier among equals, skipping any column in which it has NaN.

    sums: the capped differences, folded under that power.
    """
    columns, order, caps, nodes, boxes = tree
    waiting, floors, totals = np.empty(len(nodes) + 1, np.uint64), np.empty(len(nodes) + 1), np.empty(_LEAF)
    width, count = len(caps), indices.shape[1]
    for query in range(len(queries)):
        for rank in range(count):
            indices[query, rank], sums[query, rank] = len(order), np.inf
        waiting[0], floors[0], depth = 0, 0.0, 1
        while depth:
            depth -= 1
            node = waiting[depth]
            if not _before(floors[depth], nodes[node, 2], sums[query, 0], indices[query, 0]):
                continue
            left = np.uint64(nodes[node, 3])
            if left:
                right, to_left, to_right = left + np.uint64(1), 0.0, 0.0
                for column in range(width):
                    x, cap = queries[query, column], caps[column]
                    if x == x:
                        gap = max(boxes[left, 0, column] - x, x - boxes[left, 1, column], 0.0)
                        to_left = fold(to_left, min(gap, cap), power)
                        gap = max(boxes[right, 0, column] - x, x - boxes[right, 1, column], 0.0)
                        to_right = fold(to_right, min(gap, cap), power)
                waiting[depth], waiting[depth + 1] = (right, left) if to_left <= to_right else (left, right)
                floors[depth], floors[depth + 1] = max(to_left, to_right), min(to_left, to_right)
                depth += 2
                continue
            start, size = np.uint64(nodes[node, 0]), np.uint64(nodes[node, 1] - nodes[node, 0])
            for at in range(size):
                totals[at] = 0.0
            for column in range(width):
                x, cap = queries[query, column], caps[column]
                if x == x:
                    for at in range(size):
                        totals[at] = fold(totals[at], min(abs(columns[column, start + at] - x), cap), power)
            bound = sums[query, 0]
            for at in range(size):
                if totals[at] <= bound and _before(totals[at], order[start + at], bound, indices[query, 0]):
                    _replace_top(indices, sums, query, count, order[start + at], totals[at])
                    bound = sums[query, 0]
        for last in range(count - 1, 0, -1):
            index, total = indices[query, last], sums[query, last]
            indices[query, last], sums[query, last] = indices[query, 0], sums[query, 0]
            _replace_top(indices, sums, query, last, index, total)


@inline_kernel
def _before(total: float, index: int, other_total: float, other_index: int) -> bool:
    return (total < other_total) | ((total == other_total) & (index < other_index))


@inline_kernel
def _replace_top(indices: Ints, sums: Floats, row: int, size: int, index: int, total: float) -> None:
    """The first `size` of a row are a heap, with the farthest on top."""
    place, child = 0, 1
    while child < size:
        other = min(child + 1, size - 1)
        child += _before(sums[row, child], indices[row, child], sums[row, other], indices[row, other])
        if not _before(total, index, sums[row, child], indices[row, child]):
            break
        indices[row, place], sums[row, place] = indices[row, child], sums[row, child]
        place, child = child, 2 * child + 1
    indices[row, place], sums[row, place] = index, total
