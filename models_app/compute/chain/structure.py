"""Classes, periods and the long run. The graph alone decides which classes are closed; numbers come afterwards."""

from dataclasses import dataclass
from math import gcd

import numpy as np
from scipy import sparse, special
from scipy.sparse import csgraph

from models_app.compute.arrays import Bools, Floats, Ints, plain
from models_app.compute.chain.solving import Transient, UnsolvedError
from models_app.compute.chain.walk import Walk, membership
from models_app.compute.jit import kernel


@dataclass(frozen=True)
class Classes:
    """The sets of nodes that can reach each other. Those numbered below `closed` are never left.

    of: the class of each node of `Walk.linked`.
    periods: (classes,) 0 for a lone node that cannot be returned to.
    """

    of: Ints
    periods: Ints
    closed: int

    @property
    def recurrent(self) -> Bools:
        return self.of < self.closed


def find_classes(walk: Walk) -> Classes:
    graph = walk.linked
    count, labels = csgraph.connected_components(graph, connection="strong")
    sources = np.repeat(labels, np.diff(graph.indptr))
    is_open = np.zeros(count, np.bool_)
    is_open[sources[sources != labels[graph.indices]]] = True
    _, firsts = np.unique(labels, return_index=True)
    order = np.lexsort((firsts, is_open))
    labels = np.argsort(order)[labels]
    periods = _periods(plain(graph.indptr, np.int64), plain(graph.indices, np.int64), labels, firsts[order])
    if walk.jumps:
        periods[labels[-1]] = 1  # a jump may land where it began
    return Classes(labels, periods, int(count - is_open.sum()))


@kernel
def _periods(starts: Ints, targets: Ints, labels: Ints, roots: Ints) -> Ints:
    """The greatest common divisor of how far each edge is from going one level down (Jarvis and Shier, 1999)."""
    periods, depths = np.zeros(len(roots), np.int64), np.full(len(labels), -1)
    queue = np.empty(len(labels), np.int64)
    for label, root in enumerate(roots):
        queue[0], depths[root] = root, 0
        done, found = 0, 1
        while done < found:
            node = queue[done]
            done += 1
            for target in targets[starts[node] : starts[node + 1]]:
                if labels[target] == label and depths[target] < 0:
                    queue[found], depths[target] = target, depths[node] + 1
                    found += 1
                elif labels[target] == label and periods[label] != 1:
                    periods[label] = gcd(periods[label], depths[node] + 1 - depths[target])
    return periods


def stationary(walk: Walk, classes: Classes) -> Floats:
    """(nodes,) each closed class's stationary distribution, and 0 elsewhere.

    A node's share is its expected visits between two visits to one anchor of its class.
    """
    graph, recurrent = walk.linked, classes.recurrent
    busy = recurrent.astype(np.float64)
    for _ in range(30):  # an anchor that is seldom visited would make the others' visits overflow
        busy += busy @ graph
    ranked = np.lexsort((-busy, classes.of))
    anchors = ranked[np.searchsorted(classes.of[ranked], np.arange(classes.closed))]
    shares = np.zeros(len(recurrent))
    shares[anchors] = 1
    others = recurrent & (shares == 0)
    shares[others] = Transient(graph, others).visits((shares @ graph)[others])
    if not np.isfinite(shares).all():
        raise UnsolvedError
    shares, labels = shares[: walk.nodes], classes.of[: walk.nodes]
    return shares / np.where(recurrent[: walk.nodes], np.bincount(labels, shares)[labels], 1)


def entropy_rates(walk: Walk, classes: Classes, shares: Floats) -> Floats:
    """(closed classes,) in nats a step."""
    moves, floor = walk.moves, walk.jump / walk.states
    sizes = np.diff(moves.indptr)
    listed = np.add.reduceat(np.append(special.entr(moves.data + np.repeat(floor, sizes)), 0), moves.indptr[:-1])
    entropies = np.where(sizes > 0, listed, 0) + (walk.states - sizes) * special.entr(floor)
    return np.bincount(classes.of[: walk.nodes], shares * entropies)[: classes.closed].astype(np.float64)


def absorption(walk: Walk, classes: Classes, wanted: Ints) -> tuple[Floats, Floats]:
    """From each state: (states, wanted) the chance of ending in those closed classes, and the mean steps until any."""
    passing = ~classes.recurrent
    chances = membership(classes.of, len(classes.periods))[:, wanted].toarray()
    steps = np.zeros(len(passing))
    system = Transient(walk.linked, passing)
    steps[passing] = system.gathered(walk.ticks[passing])
    chances[passing] = 1 if classes.closed == 1 else system.gathered((walk.linked @ chances)[passing])
    return np.minimum(chances[: walk.states], 1), steps[: walk.states]


def reaching(graph: sparse.csr_array, targets: Bools, through: Bools) -> Bools:
    """The targets, and the nodes with a path to one that stays among `through` until then."""
    moves = plain(graph.indptr, np.int64), plain(graph.indices, np.int32), plain(graph.data, np.float64)
    return _reaching(*moves, targets.copy(), plain(through, np.bool_))


@kernel
def _reaching(starts: Ints, ends: Ints, chances: Floats, found: Bools, through: Bools) -> Bools:
    """Goes backwards from the nodes that are `found`, along a linked list of the moves into each."""
    last_into, before = np.full(len(found), -1, np.int64), np.empty(len(ends), np.int64)
    origins = np.empty(len(ends), np.int32)
    for node in np.flatnonzero(through):
        for move in range(starts[node], starts[node + 1]):
            if chances[move]:
                origins[move], before[move], last_into[ends[move]] = node, last_into[ends[move]], move
    waiting = list(np.flatnonzero(found))
    while waiting:
        move = last_into[waiting.pop()]
        while move >= 0:
            if not found[origins[move]]:
                found[origins[move]] = True
                waiting.append(origins[move])
            move = before[move]
    return found
