"""A graph's factors as plain tables laid end to end, which is the form that the kernels read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain
from math import prod
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.graph.model import Graph, LogLinearFactor, NoisyFactor
from models_app.compute.jit import kernel

Scope = tuple[int, ...]


class Numbers(NamedTuple):
    """The cells of all tables, each table scaled so that its largest is 1.

    lowest: for each table, its least cell that is not truly zero. log_scale: what the scaling took out of log Z.
    """

    values: Floats
    logs: Floats
    lowest: Floats
    log_scale: float


class Scopes(NamedTuple):
    """Table t has the variables from bounds[t] to bounds[t + 1], and the cells from starts[t] to starts[t + 1]."""

    sizes: Ints
    variables: Ints
    strides: Ints
    bounds: Ints
    starts: Ints


@dataclass(frozen=True)
class Potentials:
    """sizes: the states of the graph's variables, and then of the helpers that chain a noisy node's causes.

    tables_of: for each factor of the graph, the tables that stand for it. The last table of all is the constant 1.
    home: for each of the graph's variables, a table that holds it. In a directed graph it is the variable's own.
    """

    sizes: Ints
    scopes: Sequence[Scope]
    tables_of: Sequence[range]
    home: Sequence[int]
    logs: Floats

    @cached_property
    def flat(self) -> Scopes:
        variables = np.fromiter(chain.from_iterable(self.scopes), np.int64)
        bounds = np.fromiter(accumulate(map(len, self.scopes), initial=0), np.int64)
        strides, starts = _place_cells(self.sizes, variables, bounds)
        return Scopes(self.sizes, variables, strides, bounds, starts)

    @cached_property
    def numbers(self) -> Numbers:
        return self.scaled(self.logs)

    def shape(self, table: int) -> tuple[int, ...]:
        return tuple(self.sizes[list(self.scopes[table])].tolist())

    def cells(self, flat: Floats, table: int) -> Floats:
        """One table's part of an array that has a number for every cell, as a view."""
        shape = self.shape(table)
        return flat[self.flat.starts[:-1][table] :][: prod(shape)].reshape(shape)

    def scaled(self, logs: Floats) -> Numbers:
        """The numbers for tables of the same shapes, from their logs."""
        logs, lowest, log_scale = _lower(plain(logs, np.float64), self.flat.starts)
        return Numbers(np.exp(logs), logs, lowest, log_scale)

    def altered(self, cut: Iterable[int], likelihood: Mapping[int, Floats]) -> Numbers:
        """The numbers with the `cut` tables made constant, and each variable's states weighted."""
        logs = self.logs.copy()
        for table in cut:
            self.cells(logs, table)[...] = 0.0
        for variable, weights in likelihood.items():
            table = self.home[variable]
            self.cells(logs, table).swapaxes(self.scopes[table].index(variable), -1)[...] += log(weights)
        return self.scaled(logs)

    def with_probe(self, scope: Scope) -> "Potentials":
        """With one more table of ones, the last but one, whose posterior is the joint distribution of `scope`."""
        ones = np.zeros(int(self.sizes[list(scope)].prod()))
        return replace(self, scopes=[*self.scopes[:-1], scope, ()], logs=np.concatenate([self.logs, ones]))


@kernel
def _place_cells(sizes: Ints, variables: Ints, bounds: Ints) -> tuple[Ints, Ints]:
    """The strides and the starts."""
    strides, starts = np.zeros(len(variables), np.int64), np.zeros(len(bounds), np.int64)
    for table in range(len(bounds) - 1):
        cells = 1
        for at in range(bounds[table + 1] - 1, bounds[table] - 1, -1):
            strides[at], cells = cells, cells * sizes[variables[at]]
        starts[table + 1] = starts[table] + cells
    return strides, starts


@kernel
def _lower(logs: Floats, starts: Ints) -> tuple[Floats, Floats, float]:
    """The logs less the highest of their table, each table's least cell above zero, and the sum of what was taken."""
    lowered, lowest, taken = np.empty(len(logs)), np.empty(len(starts) - 1), 0.0
    for table in range(len(lowest)):
        own, into = logs[starts[table] : starts[table + 1]], lowered[starts[table] : starts[table + 1]]
        low, high = np.inf, -np.inf
        for cell in range(len(own)):
            high = own[cell] if own[cell] > high else high
            low = own[cell] if -np.inf < own[cell] < low else low
        if high == -np.inf:
            low = high = 0.0
        for cell in range(len(own)):
            into[cell] = own[cell] - high
        lowest[table], taken = np.exp(low - high), taken + high
    return lowered, lowest, taken


def log(values: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(values)


@np.errstate(divide="ignore")
def potentials_of(graph: Graph) -> Potentials:
    """A noisy node becomes a chain, a link to a parent: the temporal transformation of Heckerman and Breese."""
    sizes = graph.sizes.tolist()
    scopes: list[Scope] = []
    logs: list[Floats] = []
    tables_of = []
    home: dict[int, int] = {}
    for factor in graph.factors:
        first = len(scopes)
        if isinstance(factor, NoisyFactor):
            *parents, child = factor.scope
            links = [*range(len(sizes), len(sizes) + len(parents)), child]
            sizes += [sizes[child]] * len(parents)
            scopes += [(links[0],), *zip(links, parents, links[1:], strict=False)]
            logs += [np.log(factor.leak), *(np.log(factor.link(cause)) for cause in factor.causes)]
        else:
            scopes.append(factor.scope)
            if isinstance(factor, LogLinearFactor):
                logs.append(log_softmax(factor.scores(), axis=-1) if graph.directed else factor.scores())
            else:
                logs.append(np.log(factor.table()))
        tables_of.append(range(first, len(scopes)))
        home.update(dict.fromkeys(factor.scope[-1:] if graph.directed else factor.scope, len(scopes) - 1))
    for variable in range(len(graph.names)):
        if variable not in home:
            home[variable] = len(scopes)
            scopes.append((variable,))
            logs.append(np.zeros(sizes[variable]))
    homes = [home[variable] for variable in range(len(graph.names))]
    return Potentials(np.array(sizes), [*scopes, ()], tables_of, homes, np.concatenate([*logs, [0.0]], axis=None))
