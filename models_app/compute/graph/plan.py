"""Plans exact inference as a binary junction tree (Shenoy 1997), without allocating a single table.

The leaves are the tables. An inner node multiplies its two children and sums out the variables that no other table
needs. Its clique is never stored: only the result is.
"""

from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.compute.graph.annealing import SECONDS_PER_CELL, SECONDS_PER_PRODUCT, anneal
from models_app.compute.graph.elimination import Leaves, elimination_orders, sweep_order
from models_app.compute.graph.potentials import Scopes
from models_app.compute.jit import kernel

LEFT, RIGHT, RESULT = 0, 1, 2
"""The three tables that meet at an inner node. Group g of its variables is the one that table g lacks."""
SUMMED, SHARED = 2, 3

_MOST_VARIABLES = 40
_MOST_ROUGH_NUMBERS = 2**20
_HOPELESS = 1e3
_MOST_PLANNING_SECONDS = 0.4
_SECONDS_PER_DRAFTED_LEAF, _SECONDS_PER_DRAFT = 5e-6, 1e-4
_SECONDS_PER_ROTATION = 7e-8
_HEATS = np.geomspace(0.3, 0.01, 12).tolist()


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


class _Draft(NamedTuple):
    """A tree in the making, in the form that `anneal` works on. Its first nodes are the leaves."""

    children: Ints
    kept: Ints
    widths: Ints
    costs: Floats

    @property
    def seconds(self) -> float:
        return float(self.costs.sum())


def plan(scopes: Scopes, fixed: Bools, cut: Bools, queries: int) -> Tree | None:
    """A cheap tree for the tables, or None where every one tried is hopeless. The last table must be the constant 1.

    fixed: which variables will always be observed, and so join no tables together. cut: which tables are constant.
    queries: a better tree is looked for only about as long as this many would take.
    """
    leaves, best, least = _leaves(scopes, fixed, cut), None, _HOPELESS
    for order in elimination_orders(leaves, scopes.sizes):
        if (draft := _draft(leaves, scopes.sizes, order, _MOST_VARIABLES)) and (seconds := draft.seconds) < least:
            best, least = draft, seconds
        if queries * least < _SECONDS_PER_DRAFT + _SECONDS_PER_DRAFTED_LEAF * len(leaves.bounds):
            break
    return _finish(_improve(best, queries * least, scopes.sizes), scopes) if best else None


def plan_roughly(scopes: Scopes) -> Tree | None:
    """A tree however costly. It serves rows of evidence that each leave only a few variables unobserved."""
    count = len(scopes.sizes)
    leaves = _leaves(scopes, np.zeros(count, bool), np.zeros(len(scopes.bounds) - 1, bool))
    draft = _draft(leaves, scopes.sizes, sweep_order(leaves, count), _MOST_ROUGH_NUMBERS // len(leaves.bounds))
    return _finish(draft, scopes) if draft else None


def _leaves(scopes: Scopes, fixed: Bools, cut: Bools) -> Leaves:
    return Leaves(*_free_variables(scopes.sizes, scopes.variables, scopes.bounds, fixed, cut))


@kernel
def _free_variables(sizes: Ints, variables: Ints, bounds: Ints, fixed: Bools, cut: Bools) -> tuple[Ints, Ints]:
    free, edges = np.empty(2 * len(variables), np.int64), np.zeros(len(bounds) + len(sizes), np.int64)
    uses, used, leaves = np.zeros(len(sizes), np.int64), 0, len(bounds) - 2
    for table in range(leaves):
        for variable in variables[bounds[table] : bounds[table + 1]]:
            if sizes[variable] > 1 and not fixed[variable] and not cut[table]:
                free[used] = variable
                uses[variable] += 1
                used += 1
        edges[table + 1] = used
    # A variable is summed out where two tables meet, so one that has a single table is given a second, of ones.
    for variable in free[:used]:
        if uses[variable] == 1:
            free[used] = variable
            used, leaves = used + 1, leaves + 1
            edges[leaves] = used
    if leaves == len(bounds) - 2:
        leaves += 1
        edges[leaves] = used
    return free[:used], edges[: leaves + 1]


def _draft(leaves: Leaves, sizes: Ints, order: Ints, widest: int) -> _Draft | None:
    draft = _Draft(*_eliminate(*leaves, sizes, order, widest))
    return draft if len(draft.kept) else None


@kernel
def _eliminate(variables: Ints, bounds: Ints, sizes: Ints, order: Ints, widest: int) -> tuple[Ints, Ints, Ints, Floats]:
    """Bucket elimination, multiplying the smallest tables of each bucket first. `kept` is empty if it grows too wide.

    From starts[node] onward, `met` has each variable of a node's result, and how many of its tables went into that.
    """
    leaves, count = len(bounds) - 1, len(sizes)
    nodes = 2 * leaves - 1
    children, costs = np.full((nodes, 2), -1), np.zeros((nodes, 2))
    starts, widths = np.zeros(nodes + 1, np.int64), np.zeros(nodes + 1, np.int64)
    uses, rank, together = np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count, np.int64)
    for place in range(count):
        rank[order[place]] = place
    met, waiting, most = [(count, count)][:0], [(count, 0.0, count)][:0], 0
    for variable in variables:
        uses[variable] += 1
        met.append((variable, 1))
    for node in range(nodes):
        if node < leaves:
            starts[node + 1] = bounds[node + 1]
        else:
            children[node, 0] = heappop(waiting)[2]
            children[node, 1] = heappop(waiting)[2]
            for child in children[node]:
                for variable, tables in met[starts[child] : starts[child + 1]]:
                    together[variable] += tables
            products, width = 1.0, 0
            for child in children[node]:
                for variable, _ in met[starts[child] : starts[child + 1]]:
                    if together[variable]:
                        products, width = products * sizes[variable], width + 1
                        if together[variable] < uses[variable]:
                            met.append((variable, together[variable]))
                        together[variable] = 0
            if width > widest:
                return children, np.zeros((0, 0), np.int64), widths, costs
            starts[node + 1], costs[node, 0] = len(met), products * SECONDS_PER_PRODUCT
        bucket, cells = count, 1.0
        for variable, _ in met[starts[node] : starts[node + 1]]:
            bucket, cells = min(bucket, rank[variable]), cells * sizes[variable]
        widths[node], costs[node, 1] = starts[node + 1] - starts[node], cells * SECONDS_PER_CELL
        most = max(most, widths[node])
        heappush(waiting, (bucket, cells, node))

    kept = np.zeros((nodes + 1, most + 3), np.int64)
    for node in range(nodes):
        for place in range(widths[node]):
            kept[node, place] = met[starts[node] + place][0]
    return children, kept, widths, costs


def _improve(draft: _Draft, seconds: float, sizes: Ints) -> _Draft:
    """Anneal for about that long, and keep the best tree seen."""
    nodes, allowed = len(draft.children), min(seconds, _MOST_PLANNING_SECONDS)
    sweeps = min(round(allowed / _SECONDS_PER_ROTATION / nodes / len(_HEATS)), 2000)
    if not sweeps:
        return draft
    random, marks = np.random.default_rng(0), np.zeros(len(sizes), np.int64)
    best = draft
    for heat in _HEATS:
        draft = _Draft._make(map(np.copy, draft))
        anneal(*draft, sizes.astype(np.float64), marks, random.random((sweeps, nodes)), heat)
        best = min(best, draft, key=lambda one: one.seconds)
    return best


def _finish(draft: _Draft, scopes: Scopes) -> Tree:
    return Tree(*_arrange(draft.children, draft.kept, draft.widths, len(scopes.sizes), len(scopes.bounds) - 2))


@kernel
def _arrange(drafted: Ints, kept: Ints, widths: Ints, count: int, constant: int) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    """Number the nodes depth first, so that a result is used while it is still in the cache, and group the cliques."""
    nodes, numbers = len(drafted), 0
    order, renumbered, waiting = np.zeros(nodes, np.int64), np.zeros(nodes, np.int64), np.zeros(nodes, np.int64)
    waiting[0], depth = nodes - 1, 1
    for place in range(nodes - 1, -1, -1):
        depth -= 1
        order[place] = node = waiting[depth]
        renumbered[node], numbers = place, numbers + widths[node]
        if drafted[node, 0] >= 0:
            waiting[depth], waiting[depth + 1] = drafted[node, 0], drafted[node, 1]
            depth += 2

    children, parent, table = np.full((nodes, 2), -1), np.full(nodes, -1), np.zeros(nodes, np.int64)
    bounds, variables, used = np.zeros((nodes, 5), np.int64), np.zeros(numbers, np.int64), 0
    holders, summed_at = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for place in range(nodes):
        node = order[place]
        table[place] = min(node, constant)
        if drafted[node, 0] < 0:
            bounds[place] = used
            continue
        tables = (drafted[node, LEFT], drafted[node, RIGHT], node)
        for side in range(2):
            children[place, side], parent[renumbered[tables[side]]] = renumbered[tables[side]], place
        for side in range(3):
            for variable in kept[tables[side], : widths[tables[side]]]:
                holders[variable] |= 1 << side
        for group in range(4):
            bounds[place, group], holder = used, tables[RIGHT if group == LEFT else LEFT]
            for variable in kept[holder, : widths[holder]]:
                if holders[variable] == 0b111 & ~(1 << group):
                    variables[used], holders[variable], used = variable, 0, used + 1
                    summed_at[variable] = place * count + variable
        bounds[place, 4] = used

    # Variables that are summed out later change faster, which keeps one node's layout close to the next one's.
    for place in range(nodes):
        for group in range(4):
            for at in range(bounds[place, group] + 1, bounds[place, group + 1]):
                variable, to = variables[at], at
                while to > bounds[place, group] and summed_at[variables[to - 1]] > summed_at[variable]:
                    variables[to], to = variables[to - 1], to - 1
                variables[to] = variable
    return children, parent, table, bounds, variables[:used]
