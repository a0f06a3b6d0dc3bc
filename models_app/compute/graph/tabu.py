"""Tabu search over directed acyclic graphs (Glover 1989; Bouckaert 1995), by adding, dropping and turning one edge."""

from typing import NamedTuple

import numpy as np

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.compute.graph.scores import Tally, score_changes
from models_app.compute.jit import bare_kernel, kernel

_TIE = 1e-7
_CACHED_NUMBERS = 2**21


class Space(NamedTuple):
    """The graphs that may be visited. `allowed` and `required` are (child, parent).

    keys, cached: the results of `score_changes`, each filed under the XOR of the `tags` (child or parent, variable).
    """

    allowed: Bools
    required: Bools
    most_parents: int
    tags: Ints
    keys: Ints
    cached: Floats


class Walk(NamedTuple):
    """has: (child, parent). changes: (child, parent), by `score_changes`. highest: each child's best change.

    above: (variables, words), the bits of each variable's ancestors. barred_until: the step at which a pair is free.
    """

    has: Bools
    families: Ints
    parents: Ints
    changes: Floats
    highest: Floats
    above: Ints
    barred_until: Ints
    may_add: Bools


def space(allowed: Bools, required: Bools, most_parents: int) -> Space:
    count = len(allowed)
    slots = min(_CACHED_NUMBERS // count, 256 * count)
    tags = np.random.default_rng(0).integers(1, 2**62, (2, count))
    return Space(allowed, required, most_parents, tags, np.full(slots, -1), np.empty((slots, count)))


@bare_kernel
def _rescore(data: Tally, space: Space, walk: Walk, child: int) -> None:
    family, key, count = walk.families[child], space.tags[0, child], 0
    for parent in range(len(walk.has)):
        if walk.has[child, parent]:
            family[count] = parent
            key ^= space.tags[1, parent]
            count += 1
    family[count], walk.parents[child] = child, count
    slot = key % len(space.keys)
    if space.keys[slot] != key:
        for other in range(len(walk.has)):
            walk.may_add[other] = (
                count < space.most_parents and space.allowed[child, other] and not walk.has[child, other]
            )
        score_changes(data, family[: count + 1], walk.may_add, space.cached[slot])
        space.keys[slot] = key
    highest = -np.inf
    for other in range(len(walk.has)):
        walk.changes[child, other] = -np.inf if space.required[child, other] else space.cached[slot, other]
        if other != child:
            highest = max(highest, walk.changes[child, other])
    walk.highest[child] = highest


@bare_kernel
def _is_above(walk: Walk, ancestor: int, variable: int) -> bool:
    return bool(walk.above[variable, ancestor >> 6] >> (ancestor & 63) & 1)


@bare_kernel
def _trace_ancestors(walk: Walk) -> None:
    for variable in range(len(walk.has)):
        for word in range(walk.above.shape[1]):
            walk.above[variable, word] = 0
    changed = True
    while changed:
        changed = False
        for child in range(len(walk.has)):
            for parent in walk.families[child, : walk.parents[child]]:
                for word in range(walk.above.shape[1]):
                    bits = walk.above[child, word] | walk.above[parent, word]
                    bits |= (word == parent >> 6) << (parent & 63)
                    changed |= bits != walk.above[child, word]
                    walk.above[child, word] = bits


@bare_kernel
def _best_move(walk: Walk, step: int, record: float) -> tuple[float, int, int, bool]:
    """Its gain, child and parent, and whether it turns the edge round. A barred move must gain more than `record`."""
    best, best_child, best_parent, turns = -np.inf, -1, -1, False
    for child in range(len(walk.has) - 1, -1, -1):  # Among equals, an arrow points from the earlier column.
        family = walk.families[child, : walk.parents[child]]
        for parent in family:
            gain = walk.changes[child, parent] + walk.changes[parent, child]
            if gain > best + _TIE and (walk.barred_until[child, parent] <= step or gain > record):
                other_way = False
                for other in family:
                    other_way |= _is_above(walk, parent, other)
                if not other_way:
                    best, best_child, best_parent, turns = gain, child, parent, True
        for parent in range(len(walk.has) if walk.highest[child] > best + _TIE else 0):
            gain = walk.changes[child, parent]
            if gain <= best + _TIE or parent == child or _is_above(walk, child, parent):
                continue
            if walk.barred_until[child, parent] <= step or gain > record:
                best, best_child, best_parent, turns = gain, child, parent, False
    return best, best_child, best_parent, turns


@kernel
def tabu_search(data: Tally, space: Space, has: Bools, patience: int, tenure: int) -> float:
    """Walk from the graph `has` until `patience` steps bring nothing better. Scores the best, left in `has`."""
    count = len(has)
    walk = Walk(
        has,
        np.empty((count, count), np.int64),
        np.empty(count, np.int64),
        np.empty((count, count), np.float64),
        np.empty(count, np.float64),
        np.empty((count, (count + 63) // 64), np.int64),
        np.zeros((count, count), np.int64),
        np.empty(count, np.bool_),
    )
    score = 0.0
    for child in range(count):
        _rescore(data, space, walk, child)
        score += walk.changes[child, child]
    since_best = np.empty((patience + 1, 3), np.int64)
    best, step, idle = score, 0, 0
    while idle <= patience:
        _trace_ancestors(walk)
        gain, child, parent, turns = _best_move(walk, step, best - score + _TIE)
        if child < 0:
            break
        _move(has, child, parent, turns)
        _rescore(data, space, walk, child)
        if turns:
            _rescore(data, space, walk, parent)
        score, step = score + gain, step + 1
        walk.barred_until[child, parent] = walk.barred_until[parent, child] = step + tenure
        since_best[idle, 0], since_best[idle, 1], since_best[idle, 2] = child, parent, turns
        idle += 1
        if score > best + 10 * _TIE:
            best, idle = score, 0
    for undone in range(idle):
        _move(has, since_best[undone, 0], since_best[undone, 1], since_best[undone, 2] > 0)
    return best


@bare_kernel
def _move(has: Bools, child: int, parent: int, turns: bool) -> None:
    """Made twice, a move undoes itself, and moves may be made in any order."""
    has[child, parent] = not has[child, parent]
    if turns:
        has[parent, child] = not has[parent, child]
