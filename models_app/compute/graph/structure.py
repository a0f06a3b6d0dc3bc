"""Questions that the edges answer without any table. The searches are sparse, so a million edges are no trouble."""

from collections.abc import Sequence
from itertools import combinations, islice

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from models_app.compute.arrays import Bools, Ints
from models_app.compute.errors import InputError
from models_app.compute.graph.model import Graph, TableFactor

MAX_CLIQUES = 200_000


def links(count: int, edges: Ints) -> csr_array:
    return csr_array((np.ones(len(edges)), edges.astype(np.int32).T), (count, count))


def distinct_edges(edges: Ints, directed: bool) -> Ints:
    """The edges in their order, without repeats."""
    start, end = (edges if directed else np.sort(edges, axis=1)).astype(np.int64).T
    return edges[np.sort(np.unique(start << 32 | end, return_index=True)[1])]


def scope_edges(scopes: Sequence[Sequence[int]], directed: bool) -> Ints:
    """The edges that factors on these scopes need."""
    if directed:
        pairs = [(parent, scope[-1]) for scope in scopes for parent in scope[:-1]]
    else:
        pairs = [pair for scope in scopes for pair in combinations(scope, 2)]
    return distinct_edges(np.array(pairs, np.int64).reshape(-1, 2), directed)


def parent_lists(graph: Graph) -> list[list[int]]:
    """Each variable's parents, in the order of its table where it has one."""
    parents: list[list[int]] = [[] for _ in graph.names]
    for parent, child in graph.edges.tolist():
        parents[child].append(parent)
    for factor in graph.factors:
        parents[factor.scope[-1]] = list(factor.scope[:-1])
    return parents


def find_cycle(count: int, edges: Ints) -> list[int]:
    """A directed cycle, whose first variable comes again at its end, or nothing where there is none."""
    part = connected_components(links(count, edges), connection="strong")[1]
    caught = edges[part[edges[:, 0]] == part[edges[:, 1]]]
    if not len(caught):
        return []
    start, end = caught[0].tolist()
    return [start, *_shortest_path(count, caught, [end], [start])]


def _shortest_path(count: int, edges: Ints, starts: Sequence[int], ends: Sequence[int]) -> list[int]:
    distance, previous, _ = dijkstra(links(count, edges), indices=starts, min_only=True, return_predecessors=True)
    path = [min(ends, key=lambda end: distance[end])]
    if np.isinf(distance[path[0]]):
        return []
    while previous[path[-1]] >= 0:
        path.append(int(previous[path[-1]]))
    return path[::-1]


def _nearest_first(
    count: int, edges: Ints, starts: Sequence[int], directed: bool, limit: float = np.inf
) -> tuple[Ints, Ints]:
    distance = dijkstra(links(count, edges), directed, indices=starts, min_only=True, limit=limit)
    reached = np.flatnonzero(np.isfinite(distance))
    reached = reached[np.argsort(distance[reached], kind="stable")]
    return reached, distance[reached].astype(np.int64)


def ancestors(graph: Graph, variable: int) -> tuple[Ints, Ints]:
    """The variable and then its ancestors, nearest first, and how many generations back each one first appears."""
    return _nearest_first(len(graph.names), graph.edges[:, ::-1], [variable], directed=True)


def descendants(graph: Graph, variables: Sequence[int]) -> Ints:
    """These variables, and all that lie below them."""
    return _nearest_first(len(graph.names), graph.edges, variables, directed=True)[0]


def neighbourhood(graph: Graph, variable: int, size: int) -> tuple[Ints, Ints]:
    """The variable and then those nearest to it, `size` in all, and how many edges away each one is."""
    reached, distance = _nearest_first(len(graph.names), graph.edges, [variable], directed=False, limit=size)
    return reached[:size], distance[:size]


def edges_among(graph: Graph, variables: Ints) -> tuple[Ints, Ints]:
    """The edges between these variables, whose ends are positions in `variables`, and their rows in `graph.edges`."""
    position = np.full(len(graph.names), -1)
    position[variables] = np.arange(len(variables))
    ends = position[graph.edges]
    rows = np.flatnonzero((ends[:, 0] >= 0) & (ends[:, 1] >= 0))
    return ends[rows], rows


def open_path(graph: Graph, first: Sequence[int], second: Sequence[int], given: Sequence[int]) -> list[int]:
    """A shortest path along which `first` can inform `second` once `given` is known, or nothing if they are separated.

    In a directed graph this is d-separation, by Shachter's Bayes-Ball (1998): a search in which each variable appears
    twice, as reached from a child and as reached from a parent.
    """
    count = len(graph.names)
    free: Bools = np.ones(count, bool)
    free[list(given)] = False
    if not graph.directed:
        usable = graph.edges[free[graph.edges].all(axis=1)]
        return _shortest_path(count, np.concatenate([usable, usable[:, ::-1]]), first, second)

    informed = np.zeros(count, bool)
    if given:
        informed[_nearest_first(count, graph.edges[:, ::-1], given, directed=True)[0]] = True
    parent, child = graph.edges.T
    from_parent = count
    moves = [
        (child, parent, free[child]),
        (parent, child + from_parent, free[parent]),
        (parent + from_parent, child + from_parent, free[parent]),
        (child + from_parent, parent, informed[child]),
    ]
    steps = np.concatenate([np.column_stack([start, end])[allowed] for start, end, allowed in moves])
    path = _shortest_path(2 * count, steps, first, [*second, *(variable + from_parent for variable in second)])
    return [step % count for step in path]


def markov_blanket(graph: Graph, variable: int) -> dict[int, str]:
    """The variables that shield this one from all the others, and how each is related to it."""
    start, end = graph.edges.T
    parents, children = start[end == variable], end[start == variable]
    if not graph.directed:
        return dict.fromkeys(sorted([*parents.tolist(), *children.tolist()]), "neighbour")
    related = {"parent": parents, "child": children, "other parent of a child": start[np.isin(end, children)]}
    blanket: dict[int, str] = {}
    for relation, members in related.items():
        for member in members[members != variable].tolist():
            blanket.setdefault(member, relation)
    return blanket


def maximal_cliques(edges: Ints) -> list[tuple[int, ...]]:
    """Those of two or more variables, in order."""
    import networkx as nx

    cliques = list(islice(nx.find_cliques(nx.Graph(edges.tolist())), MAX_CLIQUES + 1))
    if len(cliques) > MAX_CLIQUES:
        raise InputError(f"The graph has more than {MAX_CLIQUES:,} maximal cliques. Put its factors on the edges.")
    return sorted(tuple(sorted(clique)) for clique in cliques)


def uncovered_scopes(graph: Graph, scopes: Sequence[Sequence[int]], on_edges: bool) -> list[tuple[int, ...]]:
    """The edges of an undirected graph that lie in none of `scopes`, or the maximal cliques that hold those edges."""
    covered = scope_edges(scopes, directed=False)
    bare = distinct_edges(np.concatenate([covered, graph.edges]), directed=False)[len(covered) :]
    pairs = list(map(tuple, np.sort(bare, axis=1).tolist()))
    if on_edges or not pairs:
        return pairs
    wanted = set(pairs)
    return [clique for clique in maximal_cliques(graph.edges) if not wanted.isdisjoint(combinations(clique, 2))]


def moralised(graph: Graph) -> Graph:
    """The undirected graph with the same distribution: each family becomes a clique, and keeps its table."""
    families = [(*parents, child) for child, parents in enumerate(parent_lists(graph))]
    factors = tuple(TableFactor(factor.scope, graph.table(factor)) for factor in graph.factors)
    return Graph(graph.names, False, scope_edges(families, directed=False), factors, graph.named_states)
