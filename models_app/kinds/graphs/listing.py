"""A graph's numbers as frames: one factor as a grid, or all of them in one long list."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np
import polars as pl

from models_app.compute.graph.model import Factor, Graph, LogLinearFactor, NoisyFactor, TableFactor
from models_app.kinds.graphs.answers import combinations_frame
from models_app.kinds.graphs.model import Network
from models_app.report import Sheet

_MOST_LISTED_CELLS = 200_000


def cells_shown(graph: Graph, factor: Factor) -> int:
    *parents, child = shape = graph.shape(factor.scope)
    return (sum(parents) + 1) * child if isinstance(factor, NoisyFactor) else prod(shape)


def _conditions(graph: Graph, variables: Sequence[int]) -> Iterator[str]:
    each = ([f"{graph.names[variable]} = {state}" for state in graph.states[variable]] for variable in variables)
    return map(", ".join, product(*each))


def _causes(graph: Graph, factor: NoisyFactor) -> list[str]:
    """A label for each row of the causes, and for the leak."""
    return [*(f"{cause} alone" for parent in factor.scope[:-1] for cause in _conditions(graph, [parent])), "no cause"]


def _distributions(graph: Graph, factor: Factor) -> Any:
    if isinstance(factor, NoisyFactor):
        return np.vstack([*factor.causes, factor.leak])
    return graph.table(factor).reshape(-1, len(graph.states[factor.scope[-1]]))


def grid_frame(network: Network, factor: Factor) -> pl.DataFrame:
    graph = network.graph
    if isinstance(factor, TableFactor) and not graph.directed:
        return combinations_frame(network, factor.scope, {"potential": factor.values.ravel()})
    if isinstance(factor, LogLinearFactor) and not graph.directed:
        features = {f"{each.name} (× {each.weight:.4g})": each.values.ravel() for each in factor.features}
        return combinations_frame(network, factor.scope, {**features, "score": factor.scores().ravel()})
    states = graph.states[factor.scope[-1]]
    columns = {f"p({state})": column for state, column in zip(states, _distributions(graph, factor).T, strict=True)}
    if isinstance(factor, NoisyFactor):
        return pl.DataFrame({f"cause ({factor.rule})": _causes(graph, factor), **columns})
    if isinstance(factor, TableFactor) and factor.unseen is not None and factor.unseen.any():
        columns["had no data"] = factor.unseen.ravel()
    return combinations_frame(network, factor.scope[:-1], columns)


def every_number(graph: Graph) -> dict[str, Sheet]:
    """A table of them, unless there are none or too many. Two versions are compared by it."""
    if not 0 < sum(cells_shown(graph, factor) for factor in graph.factors) <= _MOST_LISTED_CELLS:
        return {}
    if graph.directed:
        name, caption, frame = "probabilities", "Each variable's table, given its parents.", _probabilities(graph)
    else:
        name, caption = "potentials", "Each factor's table, or the weights of its features."
        schema = {"factor": pl.String, "entry": pl.String, "weight": pl.Float64}
        frame = pl.DataFrame(dict(zip(schema, zip(*_potentials(graph), strict=True), strict=True)), schema)
    return {name: Sheet(frame, name.capitalize(), caption, public=True)}


def _probabilities(graph: Graph) -> pl.DataFrame:
    variables, states, given = list[str](), list[str](), list[str]()
    for factor in graph.factors:
        *parents, child = factor.scope
        rows = _causes(graph, factor) if isinstance(factor, NoisyFactor) else list(_conditions(graph, parents))
        own = graph.states[child]
        variables += [graph.names[child]] * (len(rows) * len(own))
        states += own * len(rows)
        given += [row for row in rows for _ in own]
    chances = np.concatenate([_distributions(graph, factor) for factor in graph.factors], axis=None, dtype=np.float64)
    return pl.DataFrame({"variable": variables, "state": states, "given": given, "probability": chances})


def _potentials(graph: Graph) -> Iterator[tuple[Any, ...]]:
    for factor in graph.factors:
        name = ", ".join(graph.names[variable] for variable in factor.scope)
        if isinstance(factor, LogLinearFactor):
            yield from ((name, feature.name, float(feature.weight)) for feature in factor.features)
        else:
            cells = zip(_conditions(graph, factor.scope), factor.table().ravel().tolist(), strict=True)
            yield from ((name, entry, weight) for entry, weight in cells)
