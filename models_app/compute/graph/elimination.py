"""Orders in which to sum the variables out, by the greedy rules that Kjærulff (1990) compares."""

from collections.abc import Callable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from math import inf, prod

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

Neighbours = dict[int, set[int]]
Rule = Callable[[set[int], Neighbours, Sequence[int]], float]

_MOST_NEIGHBOURS = 36


def elimination_orders(scopes: Sequence[Sequence[int]], sizes: Sequence[int]) -> Iterator[list[int]]:
    """The usual best first. Once a rule has run into a clique beyond all hope, the weaker ones are not tried."""
    for rule in (_edges_added, _weight_added, _cells):
        if (order := _greedy(_neighbours(scopes), sizes, rule)) is None:
            break
        yield order
    yield sweep_order(scopes, len(sizes))


def _neighbours(scopes: Sequence[Sequence[int]]) -> Neighbours:
    neighbours: Neighbours = {}
    for scope in scopes:
        for variable in scope:
            neighbours.setdefault(variable, set()).update(scope)
    for variable, around in neighbours.items():
        around.remove(variable)
    return neighbours


def _edges_added(around: set[int], neighbours: Neighbours, sizes: Sequence[int]) -> float:
    return sum([len(around - neighbours[one]) - 1 for one in around])


def _weight_added(around: set[int], neighbours: Neighbours, sizes: Sequence[int]) -> float:
    return sum([sizes[one] * sizes[other] for one in around for other in around - neighbours[one] if one < other])


def _cells(around: set[int], neighbours: Neighbours, sizes: Sequence[int]) -> float:
    return prod([sizes[one] for one in around])


def _greedy(neighbours: Neighbours, sizes: Sequence[int], rule: Rule) -> list[int] | None:
    def score(variable: int) -> tuple[float, float, int]:
        around = neighbours[variable]
        if len(around) > _MOST_NEIGHBOURS:
            return inf, inf, variable
        return rule(around, neighbours, sizes), _cells(around, neighbours, sizes), variable

    current = {variable: score(variable) for variable in neighbours}
    waiting = list(current.values())
    heapify(waiting)
    order = []
    while waiting:
        best = heappop(waiting)
        if current.get(variable := best[-1]) != best:
            continue
        if best[1] > 2**_MOST_NEIGHBOURS:
            return None
        order.append(variable)
        del current[variable]
        for changed in _eliminate(neighbours, variable):
            current[changed] = score(changed)
            heappush(waiting, current[changed])
    return order


def _eliminate(neighbours: Neighbours, variable: int) -> set[int]:
    """Remove a variable and join its neighbours. Returns the variables whose scores may have changed."""
    around = neighbours.pop(variable)
    changed = set(around)
    for one in around:
        neighbours[one].remove(variable)
    for one in around:
        added = around - neighbours[one] - {one}
        for other in added:
            changed |= neighbours[one] & neighbours[other]
        neighbours[one] |= added
    return changed


def sweep_order(scopes: Sequence[Sequence[int]], count: int) -> list[int]:
    """From one side of the graph to the other, which on a grid beats every greedy rule."""
    neighbours = _neighbours(scopes)
    pairs = np.array([(one, other) for one, around in neighbours.items() for other in around], np.int32).reshape(-1, 2)
    links = csr_array((np.ones(len(pairs)), tuple(pairs.T)), (count, count))
    return [variable for variable in reverse_cuthill_mckee(links, True).tolist() if variable in neighbours]
