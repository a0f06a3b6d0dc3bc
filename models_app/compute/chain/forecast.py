"""Where a walk will be."""

from collections.abc import Iterator
from math import lcm

import numpy as np
from scipy import sparse

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.chain.contexts import ContextCounts
from models_app.compute.chain.structure import find_classes
from models_app.compute.chain.walk import Walk, membership
from models_app.compute.errors import InputError
from models_app.compute.jit import kernel
from models_app.compute.progress import report_progress

MOST_CELLS = 10_000_000
_ALWAYS_SQUARED, _MOST_SQUARED = 300, 4_000
_MOST_WORK = 2e10


def standing(counts: ContextCounts, walk: Walk, codes: Ints, offsets: Ints) -> tuple[Ints, Ints, Ints]:
    """For each sequence: its node at its last known state (or -1), the steps since, and the states of context used."""
    last, known = offsets[1:] - 1, (codes >= 0) & (codes < walk.states)
    if not known[last].all():
        given = np.append(-1, np.flatnonzero(known))
        last = given[np.searchsorted(given, last, side="right") - 1]
    places = last[:, None] + np.arange(1 - counts.order, 1)
    recent = np.where(places >= offsets[:-1, None], codes[np.maximum(places, 0)], -1)
    contexts = counts.trace(recent.ravel(), np.arange(len(last) + 1) * counts.order).last
    nodes = np.where(contexts > 0, walk.node_of[contexts], recent[:, -1])
    return nodes, np.where(nodes < 0, 0, offsets[1:] - 1 - last), np.maximum(counts.lengths(contexts), 1)


def mixed(walk: Walk, nodes: Ints, lags: Ints, weights: Floats) -> Floats:
    """(nodes,) where these walks are now, each having been at its node `lags` steps ago."""
    now: Floats = np.zeros(walk.nodes)
    elapsed = int(lags.max())
    for lag in np.unique(lags)[::-1].tolist():
        now = far_ahead(walk, now, elapsed - lag) + np.bincount(nodes[lags == lag], weights[lags == lag], walk.nodes)
        elapsed = lag
    now = far_ahead(walk, now, elapsed)
    return now / now.sum()


def ahead(walk: Walk, now: Floats, steps: int) -> Floats:
    """(steps, states) the distribution after each step."""
    path = np.empty((steps, walk.nodes if walk.nodes == walk.states else walk.states))
    for step in range(steps):
        now = walk.step(now)
        path[step] = walk.over_states(now)
    return path


def far_ahead(walk: Walk, now: Floats, steps: int) -> Floats:
    """(nodes,) after any number of steps: by squaring a small matrix, or by stepping until nothing changes."""
    if steps > 100 and walk.nodes <= _ALWAYS_SQUARED:
        return _by_squaring(walk, now, steps)
    period = steps
    if steps > 100:
        classes = find_classes(walk)
        period = lcm(*set(classes.periods[: classes.closed].tolist()))
    step_work = walk.moves.nnz + 4 * walk.nodes + 10_000
    most = min(_MOST_WORK, walk.nodes**3 if walk.nodes <= _MOST_SQUARED else np.inf) // step_work + 100
    before, done = now, 0
    while done < steps:
        now, done = walk.step(now), done + 1
        if done % period == 0:
            if np.abs(now - before).sum() <= 1e-15:
                steps = done + (steps - done) % period
            before = now = now * (before.sum() / now.sum())
        if done > most:
            return _by_squaring(walk, now, steps - done)
        if done % 1000 == 0:
            report_progress(done / min(steps, most), f"Step {done:,}")
    return now


def _by_squaring(walk: Walk, now: Floats, steps: int) -> Floats:
    if walk.nodes > _MOST_SQUARED:
        raise InputError("This chain is too large, and settles too slowly, to look so far ahead.", "steps")
    power = walk.moves.toarray() + walk.jump[:, None] / walk.nodes
    while steps:
        if steps & 1:
            now = now @ power
        steps >>= 1
        power = power @ power
        power[power < 1e-150] = 0  # subnormal numbers are a hundred times slower
        power /= power.sum(axis=1, keepdims=True)  # or rounding would double with every squaring
    return now


def each_ahead(walk: Walk, nodes: Ints, lags: Ints, steps: list[int]) -> Iterator[sparse.csr_array]:
    """(walks, states) for each of these rising numbers of steps."""
    now = membership(nodes, walk.nodes)
    for lag in range(int(lags.max()), 0, -1):
        late = sparse.diags_array((lags >= lag).astype(np.float64)) @ now
        now = now - late + _each_step(walk, late)
    for count in np.diff(steps, prepend=0).tolist():
        if count > 100:
            _refuse_past(len(nodes) * walk.nodes)
            now = sparse.csr_array(np.array([far_ahead(walk, row, count) for row in now.toarray()]))
        else:
            for _ in range(count):
                now = _each_step(walk, now)
        yield now @ walk.by_state


def _each_step(walk: Walk, now: sparse.csr_array) -> sparse.csr_array:
    everywhere = now.shape[0] * walk.nodes
    _refuse_past(everywhere if walk.jumps else min(everywhere, np.diff(walk.moves.indptr)[now.indices].sum()))
    return sparse.csr_array(walk.step(now.toarray().T).T) if walk.jumps else now @ walk.moves


def _refuse_past(cells: int) -> None:
    if cells > MOST_CELLS:
        raise InputError(f"That would take over {MOST_CELLS:,} probabilities. Ask for fewer steps or cases.", "steps")


def flows(walk: Walk, now: Floats, shown: Ints, steps: int) -> Floats:
    """(steps, shown + 1, shown + 1) the share that moves between states at each step. The last stands for the rest."""
    slots = np.full(walk.states, len(shown))
    slots[shown] = np.arange(len(shown))
    members = membership(slots[walk.state_of], len(shown) + 1).toarray()
    moved = []
    for _ in range(steps):
        later = walk.step(members * now[:, None])
        moved.append(later.T @ members)
        now = later.sum(axis=1)
    return np.array(moved)


def simulate(walk: Walk, first: Floats, count: int, length: int, endings: int, seed: int) -> Ints:
    """(count, length) states, the first drawn from `first` (nodes,). After one of the last `endings` states come -1."""
    random, graph = np.random.default_rng(seed), walk.linked
    nodes = random.choice(walk.nodes, count, p=first / first.sum())
    rows = plain(graph.indptr, np.int64), plain(graph.indices, np.int64), graph.data
    return _wander(*rows, plain(walk.state_of, np.int64), walk.states - endings, nodes, random.random((count, length)))


@kernel
def _wander(
    starts: Ints, targets: Ints, chances: Floats, state_of: Ints, first_ending: int, nodes: Ints, draws: Floats
) -> Ints:
    summed = chances.copy()
    for node in range(len(starts) - 1):
        for move in range(starts[node] + 1, starts[node + 1]):
            summed[move] += summed[move - 1]
    states = np.full(draws.shape, -1, np.int32)
    for index, node in enumerate(nodes):
        for step, draw in enumerate(draws[index]):
            states[index, step] = state_of[node]
            if state_of[node] >= first_ending:
                break
            move = starts[node] + np.searchsorted(summed[starts[node] : starts[node + 1] - 1], draw, side="right")
            node = targets[move]
            if node == len(state_of):  # a jump, and what is left of the draw says where to
                node = min(max(int((summed[move] - draw) / chances[move] * node), 0), node - 1)
    return states
