"""A saved graph, and its variables and states by name."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import orjson

from models_app.compute.errors import InputError, listed, quoted, unknown
from models_app.compute.graph.check import check_graph
from models_app.compute.graph.engine import Engine
from models_app.compute.graph.model import Graph
from models_app.compute.graph.structure import uncovered_scopes
from models_app.intake.cases import Variable
from models_app.kinds.graphs.learning_report import Learned, check_learned


@dataclass(frozen=True)
class Unfinished:
    """A factor with blanks in it. `typed` is its option as JSON, from which the editor carries on."""

    scope: tuple[int, ...]
    typed: str

    @classmethod
    def of(cls, scope: tuple[int, ...], option: dict[str, Any]) -> "Unfinished":
        return cls(scope, orjson.dumps(option).decode())


@dataclass(frozen=True)
class Network:
    """labels: what to show for each variable in place of its name, or nothing.

    factors_on: where an undirected graph still needs factors, on its "cliques" or on its "edges".
    """

    graph: Graph
    labels: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    unfinished: tuple[Unfinished, ...] = ()
    factors_on: str = "cliques"
    learned: Learned | None = None

    @cached_property
    def blank_scopes(self) -> list[tuple[int, ...]]:
        """Of an undirected graph: the factors that were left unfinished, and those that its bare edges call for."""
        graph, begun = self.graph, [factor.scope for factor in self.unfinished]
        if graph.directed:
            return []
        bare = uncovered_scopes(
            graph, [*begun, *(factor.scope for factor in graph.factors)], self.factors_on == "edges"
        )
        return [*begun, *(tuple(sorted(scope, key=graph.names.__getitem__)) for scope in bare)]

    @property
    def tables_needed(self) -> int:
        return len(self.graph.unfilled) + len(self.blank_scopes)

    def needed_names(self) -> Iterable[str]:
        if self.graph.directed:
            return map(self.graph.names.__getitem__, self.graph.unfilled)
        return (", ".join(self.names(scope)) for scope in self.blank_scopes)

    @cached_property
    def engine(self) -> Engine:
        if self.tables_needed:
            raise InputError(f"This graph is a draft. Fill in the tables of {listed(self.needed_names())} first.")
        return Engine(self.graph)

    def held_bytes(self) -> int:
        """Of the junction tree, once a question of probability has compiled it."""
        return self.engine.bytes if "engine" in vars(self) and "solver" in vars(self.engine) else 0

    def names(self, variables: Iterable[int]) -> list[str]:
        return [self.graph.names[variable] for variable in variables]

    def label(self, variable: int) -> str:
        return (self.labels and self.labels[variable]) or self.graph.names[variable]

    def variable(self, name: str, field: str) -> int:
        """By its name or, failing that, by a label that no other has."""
        if name in self.graph.index:
            return self.graph.index[name]
        wanted = name.casefold()
        matches = [variable for variable, label in enumerate(self.labels) if label.casefold() == wanted]
        if len(matches) > 1:
            raise InputError(
                f"Several are called {quoted(name)}. Give one of the ids {listed(self.names(matches))}.", field
            )
        if not matches:
            raise unknown("variable", name, self.graph.names, field)
        return matches[0]

    def variables(self, names: Iterable[str], field: str) -> list[int]:
        return list(dict.fromkeys(self.variable(name, field) for name in names))

    def state(self, variable: int, name: str, field: str) -> int:
        states = self.graph.states[variable]
        if name in states:
            return states.index(name)
        if (state := Variable(self.graph.names[variable], states).code_of(name)) < 0:
            raise unknown(f"state of {quoted(self.graph.names[variable])} called", name, states, field)
        return state


def check(network: Network) -> None:
    check_graph(network.graph)
    if network.learned:
        check_learned(network.graph, network.learned)
    count = len(network.graph.names)
    scopes = np.array([variable for factor in network.unfinished for variable in factor.scope], np.int64)
    if len(network.labels) not in (0, count) or ((scopes < 0) | (scopes >= count)).any():
        raise InputError("The labels or the unfinished tables do not match the variables.")
    if not all(isinstance(orjson.loads(factor.typed), dict) for factor in network.unfinished):
        raise InputError("An unfinished table is damaged.")
