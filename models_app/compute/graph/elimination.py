"""Orders in which to sum the variables out, by the greedy rules that Kjærulff (1990) compares."""

from collections.abc import Iterator
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from models_app.compute.arrays import Ints
from models_app.compute.jit import kernel

_EDGES_ADDED, _WEIGHT_ADDED, _CELLS = 0, 1, 2
_MOST_NEIGHBOURS = 36


class Leaves(NamedTuple):
    """Leaf t has the variables from bounds[t] to bounds[t + 1]."""

    variables: Ints
    bounds: Ints


def elimination_orders(leaves: Leaves, sizes: Ints) -> Iterator[Ints]:
    """The usual best first. Once a rule has run into a clique beyond all hope, the weaker ones are not tried."""
    for rule in (_EDGES_ADDED, _WEIGHT_ADDED, _CELLS):
        if rule == _WEIGHT_ADDED and (sizes == sizes[:1]).all():  # It would give the same order again.
            continue
        order = np.empty(len(sizes), np.int64)
        if not _greedy(*leaves, sizes, rule, order):
            break
        yield order
    yield sweep_order(leaves, len(sizes))


def sweep_order(leaves: Leaves, count: int) -> Ints:
    """From one side of the graph to the other, which on a grid beats every greedy rule."""
    holds = csr_array((np.ones(len(leaves.variables)), *leaves), (len(leaves.bounds) - 1, count))
    return reverse_cuthill_mckee(csr_array(holds.T @ holds).sorted_indices(), True).astype(np.int64)


@kernel
def _greedy(variables: Ints, bounds: Ints, sizes: Ints, rule: int, order: Ints) -> bool:
    """Fill in `order`, or say that it is hopeless.

    An edge is held twice: in the set `joined`, to test for it, and in each end's linked list in `links`, to walk
    along it. A variable that is gone has a degree of -1, and leaves a list when that is next walked.
    """
    count = len(sizes)
    # numba takes a collection's type from its first member, so each begins with one that is never used.
    joined, links = {-count - 1}, [(count, count)]
    heads, degrees = np.zeros(count, np.int64), np.zeros(count, np.int64)
    around, beyond, changed = np.empty(count, np.int64), np.empty(count, np.int64), np.arange(count)
    for leaf in range(len(bounds) - 1):
        for at in range(bounds[leaf], bounds[leaf + 1]):
            for before in range(bounds[leaf], at):
                _join(joined, links, heads, degrees, variables[at], variables[before])

    current, waiting = [(-1.0, -1.0, count)] * count, [(-1.0, -1.0, count)][:0]
    changed_in, stale = np.full(count, -1), count
    for turn in range(count):
        for one in changed[:stale]:
            score = _score(joined, links, heads, degrees, sizes, rule, one, beyond)
            if score != current[one]:
                current[one] = score
                heappush(waiting, score)
        best = heappop(waiting)
        while degrees[best[2]] < 0 or current[best[2]] != best:
            best = heappop(waiting)
        if best[1] > 2.0**_MOST_NEIGHBOURS:
            return False
        order[turn] = variable = best[2]
        width = stale = _neighbours(links, heads, degrees, variable, around)
        degrees[variable] = -1
        for at in range(width):
            degrees[around[at]] -= 1
            changed[at], changed_in[around[at]] = around[at], turn
        for at in range(width):
            for before in range(at):
                one, other = around[at], around[before]
                if _join(joined, links, heads, degrees, one, other) and rule != _CELLS:
                    one, other = (one, other) if degrees[one] < degrees[other] else (other, one)
                    for third in beyond[: _neighbours(links, heads, degrees, one, beyond)]:
                        if changed_in[third] != turn and _edge(third, other) in joined:
                            changed[stale], changed_in[third] = third, turn
                            stale += 1
    return True


@kernel
def _edge(one: int, other: int) -> int:
    """A number for the pair. The large odd multiplier keeps pairs distinct, and spreads them over a set's slots."""
    return min(one, other) * 2654435761 + max(one, other)


@kernel
def _join(joined: set[int], links: list[tuple[int, int]], heads: Ints, degrees: Ints, one: int, other: int) -> bool:
    """Whether the edge is new."""
    if _edge(one, other) in joined:
        return False
    joined.add(_edge(one, other))
    for start, end in ((one, other), (other, one)):
        links.append((end, heads[start]))
        heads[start] = len(links) - 1
        degrees[start] += 1
    return True


@kernel
def _neighbours(links: list[tuple[int, int]], heads: Ints, degrees: Ints, variable: int, into: Ints) -> int:
    """Write them out, and say how many there are."""
    link, found, heads[variable] = heads[variable], 0, 0
    while link:
        other, following = links[link]
        if degrees[other] >= 0:
            links[link], heads[variable], into[found] = (other, heads[variable]), link, other
            found += 1
        link = following
    return found


@kernel
def _score(
    joined: set[int],
    links: list[tuple[int, int]],
    heads: Ints,
    degrees: Ints,
    sizes: Ints,
    rule: int,
    variable: int,
    around: Ints,
) -> tuple[float, float, int]:
    """The least goes first: what the rule counts, then the cells of the result, then the variable."""
    if degrees[variable] > _MOST_NEIGHBOURS:
        return np.inf, np.inf, variable
    added, cells = 0.0, 1.0
    for at in range(_neighbours(links, heads, degrees, variable, around)):
        cells *= sizes[around[at]]
        for before in range(0 if rule == _CELLS else at):
            if _edge(around[at], around[before]) not in joined:
                added += 1 if rule == _EDGES_ADDED else sizes[around[at]] * sizes[around[before]]
    return added, cells, variable
