"""Whether the parts of a graph fit together. The kernels trust whatever has passed here."""

from collections import Counter
from collections.abc import Iterable
from itertools import combinations

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from models_app.compute.arrays import Floats
from models_app.compute.errors import InputError, listed, quoted
from models_app.compute.graph.model import (
    MAX_SCOPE,
    MAX_TABLE_CELLS,
    NOISY_RULES,
    Factor,
    Graph,
    NoisyFactor,
    TableFactor,
)

_ROW_TOLERANCE = 1e-9


def check_graph(graph: Graph) -> None:
    """Raise InputError unless the graph is sound. A draft is sound."""
    _check_variables(graph)
    _check_edges(graph)
    for factor in graph.factors:
        _check_factor(graph, factor)
    if graph.factors:
        (_check_families if graph.directed else _check_cliques)(graph)


def _repeated(names: Iterable[object]) -> list[object]:
    return [name for name, count in Counter(names).items() if count > 1]


def _check_variables(graph: Graph) -> None:
    if not graph.names:
        raise InputError("A graph needs at least one variable.")
    if len(graph.index) < len(graph.names):
        raise InputError(f"More than one variable is called {listed(_repeated(graph.names))}.")
    if len(graph.states) != len(graph.names):
        raise InputError("The lists of states do not match the variables.")
    for name, states in zip(graph.names, graph.named_states, strict=False):
        if not states:
            raise InputError(f"The variable {quoted(name)} has no states.")
        if len(set(states)) < len(states):
            raise InputError(f"The variable {quoted(name)} has more than one state called {listed(_repeated(states))}.")


def _check_edges(graph: Graph) -> None:
    edges, count = graph.edges, len(graph.names)
    if edges.shape[1:] != (2,) or edges.dtype.kind != "i" or ((edges < 0) | (edges >= count)).any():
        raise InputError("The edges do not match the variables.")
    start, end = (edges if graph.directed else np.sort(edges, axis=1)).astype(np.int64).T
    if (start == end).any():
        raise InputError(f"The variable {quoted(graph.names[start[start == end][0]])} has an edge to itself.")
    if (np.diff(np.sort(start * count + end)) == 0).any():
        raise InputError("An edge is listed twice.")
    if graph.directed:
        links = coo_array((np.ones(len(edges), bool), (start, end)), (count, count))
        parts, part = connected_components(links, connection="strong")
        if parts < count:
            caught = np.flatnonzero(part == np.bincount(part).argmax())
            raise InputError(f"The edges make a cycle among {listed(graph.names[variable] for variable in caught)}.")


def _check_factor(graph: Graph, factor: Factor) -> None:
    scope = factor.scope
    if not scope or min(scope) < 0 or max(scope) >= len(graph.names) or len(set(scope)) < len(scope):
        raise InputError("A factor must name one or more variables of the graph, each once.")
    shape = graph.shape(scope)
    title = f"The table of {listed(graph.names[variable] for variable in (scope[-1:] if graph.directed else scope))}"
    if isinstance(factor, NoisyFactor):
        _check_noisy(graph, factor, title)
    elif len(scope) > MAX_SCOPE:
        raise InputError(f"{title} has more than {MAX_SCOPE} variables.")
    elif isinstance(factor, TableFactor):
        _check_weights(factor.values, shape, title, conditional=graph.directed)
        if factor.unseen is not None and (factor.unseen.shape != shape[:-1] or factor.unseen.dtype != bool):
            raise InputError(f"{title} marks rows that it does not have.")
    else:
        if not factor.features:
            raise InputError(f"{title} has no features.")
        for feature in factor.features:
            _check_numbers(feature.values, shape, f"The feature {quoted(feature.name)}")
        with np.errstate(over="ignore", invalid="ignore"):
            if not (np.abs(factor.scores()) < 1e100).all():
                raise InputError(f"{title} has a weight that is too large, or is not a number.")


def _check_noisy(graph: Graph, factor: NoisyFactor, title: str) -> None:
    *parents, child = graph.shape(factor.scope)
    if not graph.directed:
        raise InputError("Only a directed graph can have noisy-OR, AND and OR nodes.")
    if factor.rule not in NOISY_RULES or len(factor.causes) != len(parents) or sorted(factor.order) != [*range(child)]:
        raise InputError(f"{title} does not match its parents and states.")
    if max(sum(parents), child) * child**2 > MAX_TABLE_CELLS:
        raise InputError(f"{title} has too many states for a noisy node.")
    _check_weights(factor.leak, (child,), title, conditional=True)
    for cause, size in zip(factor.causes, parents, strict=True):
        _check_weights(cause, (size, child), title, conditional=True)


def _check_numbers(values: Floats, shape: tuple[int, ...], title: str) -> None:
    if values.shape != shape or values.dtype != np.float64:
        raise InputError(f"{title} needs {' × '.join(map(str, shape))} numbers.")
    if not np.isfinite(values).all():
        raise InputError(f"{title} holds something that is not a finite number.")


def _check_weights(values: Floats, shape: tuple[int, ...], title: str, conditional: bool) -> None:
    _check_numbers(values, shape, title)
    if values.min() < 0:
        raise InputError(f"{title} holds a negative number.")
    if not values.any():
        raise InputError(f"{title} is all zeros, which makes everything impossible.")
    if conditional and np.abs(values.sum(axis=-1) - 1).max() > _ROW_TOLERANCE:
        raise InputError(f"{title} has a row that does not sum to 1.")


def _check_families(graph: Graph) -> None:
    if twice := _repeated(graph.names[factor.scope[-1]] for factor in graph.factors):
        raise InputError(f"There is more than one table for {listed(twice)}.")
    parents: dict[int, set[int]] = {factor.scope[-1]: set() for factor in graph.factors}
    for parent, child in graph.edges[np.isin(graph.edges[:, 1], list(parents))].tolist():
        parents[child].add(parent)
    for factor in graph.factors:
        if set(factor.scope[:-1]) != parents[factor.scope[-1]]:
            raise InputError(f"The table of {quoted(graph.names[factor.scope[-1]])} does not match its parents.")


def _check_cliques(graph: Graph) -> None:
    joined = set(map(tuple, np.sort(graph.edges, axis=1).tolist()))
    for factor in graph.factors:
        for pair in combinations(sorted(factor.scope), 2):
            if pair not in joined:
                raise InputError(f"{listed(graph.names[variable] for variable in pair)} share a factor but no edge.")
