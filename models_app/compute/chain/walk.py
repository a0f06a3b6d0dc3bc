"""A chain of any order as a first-order walk over its contexts, which is what every question is put to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.compute.chain.contexts import ContextCounts
from models_app.compute.errors import InputError

MOST_SMOOTHED_MOVES = 10_000_000


@dataclass(frozen=True)
class Walk:
    """Node i below `states` is state i with nothing known before it. Any others are longer contexts.

    moves: (nodes, nodes) probabilities. A state that was never left stays where it is.
    jump: (nodes,) the further chance of going to a state drawn evenly. First-order smoothing stays sparse so.
    state_of: (nodes,) the latest state of each context.
    node_of: for each run in the counts, the node of its longest ending that has a row.
    """

    states: int
    moves: sparse.csr_array
    jump: Floats
    state_of: Ints
    node_of: Ints

    @property
    def nodes(self) -> int:
        return len(self.state_of)

    @cached_property
    def jumps(self) -> bool:
        return bool(self.jump.any())

    @cached_property
    def arrivals(self) -> sparse.csr_array:
        return self.moves.T.tocsr()

    @cached_property
    def by_state(self) -> sparse.csr_array:
        """(nodes, states) ones, which sum a distribution over nodes into one over states."""
        return membership(self.state_of, self.states)

    @cached_property
    def linked(self) -> sparse.csr_array:
        """The moves, with jumps routed through one more node, where no time passes."""
        if not self.jumps:
            return self.moves
        evenly = np.full((1, self.nodes), 1 / self.nodes)
        return sparse.block_array([[self.moves, sparse.csr_array(self.jump[:, None])], [evenly, None]], format="csr")

    @cached_property
    def ticks(self) -> Floats:
        """The steps that leaving each node of `linked` takes."""
        return (np.arange(self.linked.shape[0]) < self.nodes).astype(np.float64)

    def step(self, now: Floats) -> Floats:
        """(nodes,) or (nodes, columns) distributions, one step on."""
        later = self.arrivals @ now
        return later + self.jump @ now / self.nodes if self.jumps else later

    def over_states(self, distribution: Floats) -> Floats:
        return distribution if self.nodes == self.states else self.by_state.T @ distribution

    def nodes_in(self, states: Ints) -> Bools:
        """Which nodes of `linked` stand in any of these states."""
        return np.append(np.isin(self.state_of, states), np.zeros(int(self.jumps), np.bool_))

    def among(self, states: Ints) -> Floats:
        """The chance of each of these states after each, with nothing known before it."""
        return (self.moves[states] @ self.by_state)[:, states].toarray() + self.jump[states, None] / self.states


def membership(labels: Ints, count: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)), (len(labels), count))


def lift(counts: ContextCounts, smoothing: float = 0.0, endings: int = 0) -> Walk:
    """`smoothing` is added to every count, except after the last `endings` states, which nothing follows."""
    states, followed = counts.alphabet, counts.totals > 0
    longer = np.flatnonzero(followed[counts.levels[2] :]) + counts.levels[2]
    node_of = np.full(len(followed), -1)
    node_of[counts.level(1)] = counts.symbols[counts.level(1)]
    node_of[longer] = states + np.arange(len(longer))
    for length in range(2, counts.order + 2):
        unfollowed = counts.level(length)[~followed[counts.level(length)]]
        node_of[unfollowed] = node_of[counts.shorter[unfollowed]]

    state_of = np.concatenate((np.arange(states), counts.symbols[longer]))
    nodes = len(state_of)
    runs = np.flatnonzero(counts.counts[counts.levels[2] :] > 0) + counts.levels[2]
    sources = node_of[counts.parents[runs]]
    added = np.where(state_of < states - endings, smoothing, 0.0)
    totals = np.bincount(sources, counts.counts[runs], nodes) + added * states
    stuck = np.flatnonzero(totals == 0)
    totals[stuck] = 1
    parts = [(sources, node_of[runs], counts.counts[runs]), (stuck, stuck, np.ones(len(stuck)))]
    if smoothing and nodes > states:
        parts.append(_smoothed_moves(counts, longer, node_of, added))
        added = np.zeros(nodes)
    sources, targets, weights = (np.concatenate(column) for column in zip(*parts, strict=True))
    moves = sparse.csr_array((weights / totals[sources], (sources, targets)), (nodes, nodes))
    moves.eliminate_zeros()
    return Walk(states, moves, added * states / totals, state_of, node_of)


def _smoothed_moves(counts: ContextCounts, longer: Ints, node_of: Ints, added: Floats) -> tuple[Ints, Ints, Floats]:
    states = counts.alphabet
    if len(added) * states > MOST_SMOOTHED_MOVES:
        raise InputError(
            f"Smoothing would give a chance to {len(added) * states:,} moves, past the limit of "
            f"{MOST_SMOOTHED_MOVES:,}. Lower the order, or leave smoothing at 0.",
            "smoothing",
        )
    contexts = np.concatenate((np.zeros(states, np.int64), longer))
    contexts[counts.symbols[counts.level(1)]] = counts.level(1)
    sources, symbols = np.divmod(np.arange(len(added) * states), states)
    targets = node_of[counts.extend(contexts[sources], symbols)]
    return sources, np.where(targets < 0, symbols, targets), added[sources]
