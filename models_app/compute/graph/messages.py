"""Kernels for graphs too wide for a junction tree: loopy belief propagation, and Gibbs sampling. All is in logs.

A variable's belief is the sum of the messages from its tables. Messages stay finite: a state that is ruled out has
a belief of -inf for good.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models_app.compute.arrays import Floats, Ints
from models_app.compute.graph.potentials import Scopes
from models_app.compute.graph.products import LOG_MAX, LOG_SUM, pick
from models_app.compute.jit import bare_kernel, inline_kernel

_DEEPEST_MESSAGE = -1e5
"""Around a loop of hard constraints a message doubles on every round, and would swamp the rest of its belief."""


class Links(NamedTuple):
    """A link joins a table to one of its variables, and is numbered as in `Scopes.variables`.

    belief_at, message_at: where each variable's belief and each link's message start.
    links, bounds: the links of each variable. table: that of each link. walk: the variables, breadth first.
    """

    belief_at: Ints
    message_at: Ints
    links: Ints
    bounds: Ints
    table: Ints
    walk: Ints


class Beliefs(NamedTuple):
    """cells and weights are room for one table's cells and one variable's states."""

    beliefs: Floats
    messages: Floats
    cells: Floats
    weights: Floats


@inline_kernel
def _part(values: NDArray[Any], starts: Ints, index: int) -> NDArray[Any]:
    return values[starts[index] : starts[index + 1]]


@bare_kernel
def _pool(cells: Floats, size: int, stride: int, state: int, arithmetic: int) -> float:
    """The greatest, or the sum, of the cells in which a variable of this size and stride has this state."""
    highest, total = -np.inf, 0.0
    for start in range(state * stride, len(cells), size * stride):
        for value in cells[start : start + stride]:
            highest = max(highest, value)
    if arithmetic == LOG_MAX or highest == -np.inf:
        return highest
    for start in range(state * stride, len(cells), size * stride):
        for value in cells[start : start + stride]:
            total += np.exp(value - highest) if value < highest else 1.0
    return highest + np.log(total)


@bare_kernel
def _weigh(scopes: Scopes, links: Links, logs: Floats, now: Beliefs, table: int) -> None:
    """Put in `now.cells` a table times what its variables have heard from their other tables."""
    own = _part(logs, scopes.starts, table)
    for cell in range(len(own)):
        now.cells[cell] = own[cell]
    for link in range(scopes.bounds[table], scopes.bounds[table + 1]):
        belief, stride = _part(now.beliefs, links.belief_at, scopes.variables[link]), scopes.strides[link]
        for state in range(len(belief)):
            heard = belief[state] - now.messages[links.message_at[link] + state]
            for start in range(state * stride, len(own), len(belief) * stride):
                for cell in range(start, start + stride):
                    now.cells[cell] += heard


@bare_kernel
def _update(
    scopes: Scopes, links: Links, logs: Floats, now: Beliefs, table: int, arithmetic: int, step: float
) -> float:
    """Move a table's messages `step` of the way. Returns the widest gap, in probability, that there was to close."""
    _weigh(scopes, links, logs, now, table)
    cells, gap = now.cells[: scopes.starts[table + 1] - scopes.starts[table]], 0.0
    for link in range(scopes.bounds[table], scopes.bounds[table + 1]):
        belief, message = (
            _part(now.beliefs, links.belief_at, scopes.variables[link]),
            _part(now.messages, links.message_at, link),
        )
        old_top, new_top, message_top = -np.inf, -np.inf, -np.inf
        for state in range(len(belief)):
            now.weights[state] = _pool(cells, len(belief), scopes.strides[link], state, arithmetic)
            old_top, new_top = max(old_top, belief[state]), max(new_top, now.weights[state])
        for state in range(len(belief)):
            old, new = belief[state] - old_top, now.weights[state] - new_top
            belief[state] = -np.inf
            if now.weights[state] > -np.inf:
                gap = max(gap, abs(new - old) * np.exp(max(old, new)))
                belief[state] = old - message[state]
                message[state] += step * (new - old)
                message_top = max(message_top, message[state])
        for state in range(len(belief)):
            if belief[state] > -np.inf:
                message[state] = max(message[state] - message_top, _DEEPEST_MESSAGE)
                belief[state] += message[state]
    return gap


@bare_kernel
def sweep(
    scopes: Scopes, links: Links, logs: Floats, now: Beliefs, arithmetic: int, step: float, backward: bool
) -> float:
    """Update every table once (Murphy, Weiss and Jordan 1999), and return the widest gap."""
    gap, count = 0.0, len(scopes.starts) - 1
    for table in range(count):
        gap = max(gap, _update(scopes, links, logs, now, count - 1 - table if backward else table, arithmetic, step))
    return gap


@bare_kernel
def bethe(scopes: Scopes, links: Links, logs: Floats, now: Beliefs, posteriors: Floats) -> float:
    """The Bethe estimate of log Z (Yedidia, Freeman and Weiss 2005), or -inf where the evidence is impossible.

    Turns the beliefs into probabilities, and fills in `posteriors` for every cell.
    """
    log_z = 0.0
    for table in range(len(scopes.starts) - 1):
        _weigh(scopes, links, logs, now, table)
        own, posterior = _part(logs, scopes.starts, table), _part(posteriors, scopes.starts, table)
        total = _pool(now.cells[: len(own)], 1, len(own), 0, LOG_SUM)
        if total == -np.inf:
            return total
        for cell in range(len(own)):
            posterior[cell] = np.exp(now.cells[cell] - total)
            if posterior[cell] > 0:
                log_z += posterior[cell] * (own[cell] - now.cells[cell] + total)
    for variable in range(len(scopes.sizes)):
        belief = _part(now.beliefs, links.belief_at, variable)
        total = _pool(belief, 1, len(belief), 0, LOG_SUM)
        for state in range(len(belief)):
            belief[state] = np.exp(belief[state] - total)
            if belief[state] > 0:
                log_z += (
                    (links.bounds[variable + 1] - links.bounds[variable] - 1) * belief[state] * np.log(belief[state])
                )
    return log_z


@bare_kernel
def decide(
    scopes: Scopes, links: Links, logs: Floats, now: Beliefs, arithmetic: int, draws: Floats, states: Ints
) -> None:
    """Fix the variables one by one from their beliefs, each in the light of the neighbours fixed before it."""
    for variable in links.walk:
        for link in _part(links.links, links.bounds, variable):
            _update(scopes, links, logs, now, int(links.table[link]), arithmetic, 1.0)
        belief = _part(now.beliefs, links.belief_at, variable)
        for state in range(len(belief)):
            now.weights[state], belief[state] = belief[state], -np.inf
        states[variable] = pick(now.weights[: len(belief)], arithmetic, draws[variable])
        belief[states[variable]] = 0.0


@bare_kernel
def redraw(
    scopes: Scopes, links: Links, logs: Floats, room: Floats, codes: Ints, arithmetic: int, draws: Floats, states: Ints
) -> None:
    """A Gibbs sweep over the unobserved variables for each row of `draws`. Under LOG_MAX, each takes its best state."""
    for row in range(len(draws)):
        for variable in range(len(states)):
            if codes[variable] >= 0:
                states[variable] = codes[variable]
                continue
            weights = room[: scopes.sizes[variable]]
            for state in range(len(weights)):
                weights[state] = 0.0
            for link in _part(links.links, links.bounds, variable):
                table = links.table[link]
                cell = scopes.starts[table]
                for other in range(scopes.bounds[table], scopes.bounds[table + 1]):
                    cell += 0 if other == link else scopes.strides[other] * states[scopes.variables[other]]
                for state in range(len(weights)):
                    # A finite price for a zero lets a start that breaks a hard constraint find its way out.
                    weights[state] += max(logs[cell + state * scopes.strides[link]], -1e9)
            states[variable] = pick(weights, arithmetic, draws[row, variable])
