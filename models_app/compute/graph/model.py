"""A graphical model: variables, edges and factors. Variables and their states go by index.

In a directed graph, a factor's scope is the parents, in any order, and then the child. Each variable has at most one
factor, and the graph is a draft until each has one. In an undirected graph, every scope is a clique, and a variable
that is in no scope is uniform.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.special import softmax

from models_app.compute.arrays import Bools, Floats, Ints

DEFAULT_STATES = ("no", "yes")
NOISY_RULES = ("noisy-or", "noisy-max", "or", "and")

MAX_SCOPE = 32
"""The most variables in a table."""

MAX_TABLE_CELLS = 2**24


@dataclass(frozen=True)
class TableFactor:
    """values: one axis for each variable of the scope.

    unseen: in a learned table, which rows had no data. It has one axis for each parent.
    """

    scope: tuple[int, ...]
    values: Floats
    unseen: Bools | None = None

    def table(self) -> Floats:
        return self.values


@dataclass(frozen=True)
class Feature:
    """values: one axis for each variable of the factor's scope."""

    name: str
    weight: float
    values: Floats


@dataclass(frozen=True)
class LogLinearFactor:
    """The potential exp(Σ weight × feature). In a directed graph, each row is scaled to sum to 1."""

    scope: tuple[int, ...]
    features: tuple[Feature, ...]

    def scores(self) -> Floats:
        return np.sum([feature.weight * feature.values for feature in self.features], axis=0)


@dataclass(frozen=True)
class NoisyFactor:
    """Each parent, and the leak, proposes a state of the child independently, and the strongest proposal wins.

    This is noisy-MAX (Henrion 1989), of which the other rules are special cases.

    rule: one of NOISY_RULES. It says how the user wrote the node, and has no part in the arithmetic.
    causes: for each parent, (its states, the child's states), each row a distribution over what it proposes.
    leak: (the child's states), the distribution of the child when no parent acts.
    order: the child's states from the weakest to the strongest.
    """

    scope: tuple[int, ...]
    rule: str
    causes: tuple[Floats, ...]
    leak: Floats
    order: tuple[int, ...]

    def strongest(self) -> Floats:
        """(a, b, c): 1 where state c of the child is the stronger of its states a and b."""
        rank = np.argsort(self.order)
        return (np.maximum.outer(rank, rank)[..., None] == rank).astype(np.float64)

    def link(self, cause: Floats) -> Floats:
        """(the strongest proposal so far, the parent's state, the strongest with this parent's too)."""
        return np.einsum("pb,abc->apc", cause, self.strongest())

    def table(self) -> Floats:
        """The full table, which grows exponentially with the parents."""
        values = self.leak
        for cause in self.causes:
            values = np.tensordot(values, self.link(cause), 1)
        return values


Factor: TypeAlias = TableFactor | LogLinearFactor | NoisyFactor


@dataclass(frozen=True)
class Graph:
    """edges: (edges, 2), from and to. An undirected edge is listed once, either way round.

    named_states: the states of each variable, or empty where all have DEFAULT_STATES. Read `states` instead.
    """

    names: tuple[str, ...]
    directed: bool
    edges: Ints
    factors: tuple[Factor, ...] = ()
    named_states: tuple[tuple[str, ...], ...] = ()

    @cached_property
    def states(self) -> tuple[tuple[str, ...], ...]:
        return self.named_states or (DEFAULT_STATES,) * len(self.names)

    @cached_property
    def sizes(self) -> Ints:
        """How many states each variable has."""
        return np.fromiter(map(len, self.states), np.int64, len(self.states))

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def unfilled(self) -> Ints:
        """The variables of a directed graph that have no table yet."""
        lacking = np.full(len(self.names), self.directed)
        lacking[[factor.scope[-1] for factor in self.factors]] = False
        return np.flatnonzero(lacking)

    def shape(self, scope: Sequence[int]) -> tuple[int, ...]:
        return tuple(len(self.states[variable]) for variable in scope)

    def table(self, factor: Factor) -> Floats:
        """Any factor as a plain table, with one axis for each variable of its scope."""
        if isinstance(factor, LogLinearFactor):
            return softmax(factor.scores(), axis=-1) if self.directed else np.exp(factor.scores())
        return factor.table()


def noisy_or(
    scope: Sequence[int], active: Sequence[Bools], strengths: Sequence[float], leak: float, rule: str = "noisy-or"
) -> NoisyFactor:
    """A child of two states, which each active parent turns on with the chance that is its strength.

    active: for each variable of the scope, the child too, which of its states count as on.
    """
    on = int(np.argmax(active[-1]))

    def proposal(chance: Floats) -> Floats:
        return np.stack([1 - chance, chance] if on else [chance, 1 - chance], axis=-1)

    causes = tuple(proposal(states * float(strength)) for states, strength in zip(active[:-1], strengths, strict=True))
    return NoisyFactor(tuple(scope), rule, causes, proposal(np.array(float(leak))), (1 - on, on))


def gate(scope: Sequence[int], active: Sequence[Bools], rule: str) -> NoisyFactor:
    """A child of two states that is on when any ("or") or all ("and") of its parents are."""
    deciding = active if rule == "or" else [~states for states in active]
    return noisy_or(scope, deciding, [1.0] * (len(scope) - 1), 0.0, rule)
