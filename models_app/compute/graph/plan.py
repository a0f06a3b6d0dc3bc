"""Plans exact inference as a binary junction tree (Shenoy 1997), without allocating a single table.

The leaves are the tables. An inner node multiplies its two children and sums out the variables that no other table
needs. Its clique is never stored: only the result is.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from heapq import heapify, heappop, heappush
from itertools import chain
from math import prod
from typing import NamedTuple

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.graph.annealing import SECONDS_PER_CELL, SECONDS_PER_PRODUCT, anneal
from models_app.compute.graph.elimination import elimination_orders, sweep_order
from models_app.compute.graph.potentials import Scope

LEFT, RIGHT, RESULT = 0, 1, 2
"""The three tables that meet at an inner node. Group g of its variables is the one that table g lacks."""
SUMMED, SHARED = 2, 3

_MOST_VARIABLES = 40
_MOST_ROUGH_NUMBERS = 2**20
_HOPELESS = 1e3
_PLANNING_PER_QUERY = 20
"""A better tree is looked for only about as long as this many queries would take."""
_MOST_PLANNING_SECONDS = 0.4
_SECONDS_PER_DRAFTED_LEAF = 1e-4
_SECONDS_PER_ROTATION = 7e-8


class Tree(NamedTuple):
    """Each node comes after its children.

    children: (nodes, 2), or -1 for a leaf. parent: -1 for the root. table: a leaf's, among the potentials.
    bounds: (nodes, 5), where each of an inner node's four groups starts in `variables`, and where the last ends.
    """

    children: Ints
    parent: Ints
    table: Ints
    bounds: Ints
    variables: Ints


@dataclass
class _Draft:
    """A tree in the making, in the form that `anneal` works on. Its first nodes are the leaves."""

    children: Ints
    kept: Ints
    widths: Ints
    costs: Floats

    @property
    def seconds(self) -> float:
        return float(self.costs.sum())


def plan(scopes: Sequence[Scope], sizes: Ints, fixed: Collection[int] = ()) -> Tree | None:
    """A cheap tree for the tables, or None where every one tried is hopeless. The last table must be the constant 1.

    fixed: variables that will always be observed, and so join no tables together.
    """
    size_of, leaves = sizes.tolist(), _leaves(scopes, sizes, fixed)
    drafts = []
    for order in elimination_orders(leaves, size_of):
        if (draft := _draft(leaves, size_of, order, _MOST_VARIABLES)) and draft.seconds < _HOPELESS:
            drafts.append(draft)
            if _PLANNING_PER_QUERY * draft.seconds < _SECONDS_PER_DRAFTED_LEAF * len(leaves):
                break
    if not drafts:
        return None
    return _finish(_improve(min(drafts, key=lambda draft: draft.seconds), sizes), len(scopes) - 1)


def plan_roughly(scopes: Sequence[Scope], sizes: Ints) -> Tree | None:
    """A tree however costly. It serves rows of evidence that each leave only a few variables unobserved."""
    leaves = _leaves(scopes, sizes, ())
    draft = _draft(leaves, sizes.tolist(), sweep_order(leaves, len(sizes)), _MOST_ROUGH_NUMBERS // len(leaves))
    return _finish(draft, len(scopes) - 1) if draft else None


def _leaves(scopes: Sequence[Scope], sizes: Ints, fixed: Collection[int]) -> list[Scope]:
    free = set(np.flatnonzero(sizes > 1).tolist()).difference(fixed)
    leaves = [tuple(variable for variable in scope if variable in free) for scope in scopes[:-1]]
    # A variable is summed out where two tables meet, so one that has a single table is given a second, of ones.
    alone: list[Scope] = [(variable,) for variable, uses in Counter(chain.from_iterable(leaves)).items() if uses == 1]
    return leaves + (alone or [()])


def _draft(leaves: Sequence[Scope], sizes: Sequence[int], order: Sequence[int], widest: int) -> _Draft | None:
    """Bucket elimination, multiplying the smallest tables of each bucket first."""
    uses = Counter(chain.from_iterable(leaves))
    met = [dict.fromkeys(leaf, 1) for leaf in leaves]
    cells = [prod([float(sizes[variable]) for variable in leaf]) for leaf in leaves]
    children, products = [(-1, -1)] * len(leaves), [0.0] * len(leaves)
    rank = {variable: position for position, variable in enumerate(order)}
    buckets: list[list[tuple[float, int]]] = [[] for _ in range(len(order) + 1)]

    def bucket_of(node: int) -> list[tuple[float, int]]:
        return buckets[min(map(rank.__getitem__, met[node]), default=-1)]

    for leaf in range(len(leaves)):
        bucket_of(leaf).append((cells[leaf], leaf))
    for bucket in buckets:
        heapify(bucket)
        while len(bucket) > 1:
            (_, left), (_, right) = heappop(bucket), heappop(bucket)
            clique = met[left] | {
                variable: met[left].get(variable, 0) + count for variable, count in met[right].items()
            }
            if len(clique) > widest:
                return None
            met.append({variable: count for variable, count in clique.items() if count < uses[variable]})
            children.append((left, right))
            products.append(prod([float(sizes[variable]) for variable in clique]))
            cells.append(prod([float(sizes[variable]) for variable in met[-1]]))
            heappush(bucket_of(len(met) - 1), (cells[-1], len(met) - 1))

    widths = np.array([*map(len, met), 0])
    kept = np.zeros((len(widths), widths.max() + 3), np.int64)
    kept[np.arange(kept.shape[1]) < widths[:, None]] = list(chain.from_iterable(met))
    costs = np.column_stack([products, cells]) * (SECONDS_PER_PRODUCT, SECONDS_PER_CELL)
    return _Draft(np.array(children), kept, widths, costs)


def _improve(draft: _Draft, sizes: Ints) -> _Draft:
    """Anneal, and keep the best tree seen."""
    nodes, stages = len(draft.children), 12
    seconds = min(_PLANNING_PER_QUERY * draft.seconds, _MOST_PLANNING_SECONDS)
    sweeps = min(round(seconds / _SECONDS_PER_ROTATION / nodes / stages), 2000)
    if not sweeps:
        return draft
    random, marks = np.random.default_rng(0), np.zeros(len(sizes), np.int64)
    best = draft
    for heat in np.geomspace(0.3, 0.01, stages):
        draft = _Draft(draft.children.copy(), draft.kept.copy(), draft.widths.copy(), draft.costs.copy())
        draws = random.random((sweeps, nodes))
        anneal(draft.children, draft.kept, draft.widths, draft.costs, sizes.astype(np.float64), marks, draws, heat)
        best = min(best, draft, key=lambda one: one.seconds)
    return best


def _finish(draft: _Draft, constant: int) -> Tree:
    """Number the nodes depth first, so that a result is used while it is still in the cache, and group the cliques."""
    children = draft.children.tolist()
    order, waiting = [], [len(children) - 1]
    while waiting:
        order.append(node := waiting.pop())
        if children[node][0] >= 0:
            waiting += children[node]
    order.reverse()
    kept = [set(row[:width]) for row, width in zip(draft.kept.tolist(), draft.widths.tolist(), strict=True)]
    groups: list[set[int]] = []
    for node in order:
        left, right = (kept[child] for child in children[node])
        groups += [right - left, left - right, (left & right) - kept[node], left & right & kept[node]]
    # Variables that are summed out later change faster, which keeps one node's layout close to the next one's.
    summed_at = {variable: at for at, variable in enumerate(chain.from_iterable(groups[SUMMED::4]))}
    variables = [variable for group in groups for variable in sorted(group, key=summed_at.__getitem__)]
    edges = np.cumsum([0, *map(len, groups)])
    renumbered = np.append(np.argsort(order), -1)
    new_children = renumbered[draft.children[order]]
    parent = np.full(len(order) + 1, -1)
    parent[new_children] = np.arange(len(order))[:, None]
    bounds = np.column_stack([edges[:-1].reshape(-1, 4), edges[4::4]])
    return Tree(new_children, parent[:-1].copy(), np.minimum(order, constant), bounds, np.array(variables, np.int64))
