"""The passes over a junction tree: up for log Z, then down for the marginals, or for a sample or the best states.

The downward pass is the derivative of the upward one (Darwiche 2003): each result is replaced by ∂ log Z / ∂ result,
and the two multiplied are its posterior. Results are rescaled as they are made. Where one spans so many orders of
magnitude that a product could still underflow, the row is done again in logs.
"""

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.graph.arena import ADD, GATHER, SCATTER, Layout, first_cell, lay_out, new_layout, transfer
from models_app.compute.graph.plan import LEFT, RESULT, RIGHT, SUMMED, Tree
from models_app.compute.graph.potentials import Numbers, Scopes
from models_app.compute.graph.products import LOG_SUM, PLAIN, multiply, pick
from models_app.compute.jit import bare_kernel, inline_kernel, kernel

_LEAST_SAFE = 1e-280


@inline_kernel
def _slot(layout: Layout, arena: Floats, node: int) -> Floats:
    return arena[layout.slot[node] : layout.slot[node] + layout.cells[node]]


@bare_kernel
def _extremes(values: Floats) -> tuple[float, float]:
    """The least value above zero, and the greatest. Their bits order as they do, and integers compare in SIMD lanes."""
    bits, one = values.view(np.uint64), np.uint64(1)
    low, high = ~np.uint64(0), np.uint64(0)
    for cell in range(len(bits)):
        low, high = min(low, bits[cell] - one), max(high, bits[cell])
    return np.uint64(low + one).view(np.float64), np.uint64(high).view(np.float64)


@bare_kernel
def _upward(
    tree: Tree, scopes: Scopes, numbers: Numbers, layout: Layout, arena: Floats, spare: Floats, arithmetic: int
) -> float:
    """log Z, or NaN where plain arithmetic is not safe."""
    log_z, running = numbers.log_scale, 1.0
    for node in range(len(tree.parent)):
        left, right = tree.children[node, 0], tree.children[node, 1]
        scale = 1.0
        if left < 0:
            source = numbers.values if arithmetic == PLAIN else numbers.logs
            layout.lowest[node] = numbers.lowest[tree.table[node]]
        else:
            source = spare[: layout.cells[node]]
            first, second = _slot(layout, arena, left), _slot(layout, arena, right)
            if len(first) == len(second) == 1:
                source[0] = first[0] * second[0] if arithmetic == PLAIN else first[0] + second[0]
            else:
                multiply(
                    layout.lengths[node],
                    layout.order[node],
                    layout.strides[node],
                    RESULT,
                    source,
                    first,
                    second,
                    arithmetic,
                )
            if arithmetic == PLAIN:
                if layout.lowest[left] * layout.lowest[right] < _LEAST_SAFE:
                    return np.nan
                low, high = _extremes(source)
                if high == 0:
                    return -np.inf
                scale = 1 / high
                layout.lowest[node] = low * scale
                running *= high
                if not 1e-20 < running < 1e20:
                    log_z, running = log_z + np.log(running), 1.0
        layout.scale[node] = scale
        start = first_cell(tree, scopes, layout, node) if left < 0 else 0
        if layout.cells[node] == 1:
            arena[layout.slot[node]] = source[start] * scale
        else:
            transfer(tree, scopes, layout, node, source[start:], _slot(layout, arena, node), scale, GATHER)
    return log_z + (np.log(running) if arithmetic == PLAIN else arena[0])


@bare_kernel
def _collect(
    tree: Tree, scopes: Scopes, numbers: Numbers, layout: Layout, arena: Floats, spare: Floats, arithmetic: int
) -> tuple[float, int]:
    """log Z, and the arithmetic that it took."""
    log_z = _upward(tree, scopes, numbers, layout, arena, spare, arithmetic)
    if np.isnan(log_z):
        arithmetic = LOG_SUM
        log_z = _upward(tree, scopes, numbers, layout, arena, spare, arithmetic)
    return log_z, arithmetic


@inline_kernel
def _write_marginals(
    tree: Tree, layout: Layout, node: int, side: int, posterior: Floats, places: Ints, out: Floats
) -> None:
    """Those of the variables that a node sums out, from the posterior of one child, which is used up."""
    length, after = layout.lengths[node, SUMMED], layout.strides[node, side, SUMMED]
    kept = length * after
    joint = posterior[:kept]
    for start in range(kept, len(posterior), kept):
        part = posterior[start:]
        for cell in range(kept):
            joint[cell] += part[cell]
    for variable in tree.variables[tree.bounds[node, SUMMED] : tree.bounds[node, SUMMED + 1]]:
        if layout.spans[variable] == 1:
            continue
        kept //= layout.spans[variable]
        for state in range(layout.spans[variable]):
            part, total = posterior[state * kept :], 0.0
            for cell in range(kept):
                total += part[cell]
            if places[variable] >= 0:
                out[places[variable] + state] = total
            for cell in range(kept if state else 0):
                joint[cell] += part[cell]


@bare_kernel
def _downward(
    tree: Tree,
    scopes: Scopes,
    layout: Layout,
    arena: Floats,
    spare: Floats,
    arithmetic: int,
    places: Ints,
    marginals: Floats,
    weight: float,
    counts: Floats,
) -> None:
    """A result that is a single number scales Z as a whole, so its derivative needs nothing from its parent."""
    for node in range(len(tree.parent) - 1, -1, -1):
        left, right = tree.children[node, 0], tree.children[node, 1]
        if left < 0 and len(counts):
            start = first_cell(tree, scopes, layout, node)
            if layout.cells[node] == 1:
                counts[start] += weight
            else:
                transfer(tree, scopes, layout, node, counts[start:], _slot(layout, arena, node), weight, ADD)
        if left < 0 or layout.cells[left] == layout.cells[right] == 1:
            continue
        result = spare[: layout.cells[node]]
        if len(result) == 1:
            result[0] = layout.scale[node] if arithmetic == PLAIN else -arena[layout.slot[node]]
        else:
            transfer(tree, scopes, layout, node, result, _slot(layout, arena, node), layout.scale[node], SCATTER)

        # A leaf's derivative is needed only for counts, or where no other child can give the marginals.
        values = (_slot(layout, arena, left), _slot(layout, arena, right))
        is_leaf = (tree.children[left, 0] < 0, tree.children[right, 0] < 0)
        read = int(len(values[RIGHT]) < len(values[LEFT]) if is_leaf[LEFT] == is_leaf[RIGHT] else is_leaf[LEFT])
        read = read if layout.lengths[node, SUMMED] > 1 else -1
        rest = spare[len(result) :]
        slopes = (rest[: len(values[LEFT])], rest[len(values[LEFT]) : len(values[LEFT]) + len(values[RIGHT])])
        needed = (
            len(values[LEFT]) > 1 and (len(counts) > 0 or read == LEFT or not is_leaf[LEFT]),
            len(values[RIGHT]) > 1 and (len(counts) > 0 or read == RIGHT or not is_leaf[RIGHT]),
        )
        for side in range(2):
            if needed[side]:
                first, second = (values[RIGHT], result) if side == LEFT else (result, values[LEFT])
                multiply(
                    layout.lengths[node],
                    layout.order[node],
                    layout.strides[node],
                    side,
                    slopes[side],
                    first,
                    second,
                    arithmetic,
                )
        for side in range(2):
            if not needed[side]:
                continue
            value, slope = values[side], slopes[side]
            if arithmetic == PLAIN:
                # The derivative at a zero is never needed, and could overflow further down.
                for cell in range(len(value)):
                    value[cell], slope[cell] = (slope[cell] if value[cell] > 0 else 0.0), value[cell] * slope[cell]
            else:
                for cell in range(len(value)):
                    value[cell], slope[cell] = slope[cell], np.exp(value[cell] + slope[cell])
            if is_leaf[side] and len(counts):  # It keeps its posterior instead.
                for cell in range(len(value)):
                    value[cell] = slope[cell]
            if side == read:
                _write_marginals(tree, layout, node, side, slope, places, marginals)


@kernel
def solve_rows(
    tree: Tree,
    scopes: Scopes,
    numbers: Numbers,
    arena: Floats,
    codes: Ints,
    places: Ints,
    weights: Floats,
    log_z: Floats,
    marginals: Floats,
    counts: Floats,
) -> None:
    """Fill in a Solution. places: where each variable's marginal starts in a row, or -1 where it is not wanted."""
    layout = new_layout(tree, scopes.sizes)
    for row in range(len(codes)):
        spare = arena[lay_out(tree, scopes.sizes, codes[row], layout) :]
        log_z[row], arithmetic = _collect(tree, scopes, numbers, layout, arena, spare, int(PLAIN))
        if log_z[row] == -np.inf or marginals.shape[1] + len(counts) == 0:
            continue
        _downward(tree, scopes, layout, arena, spare, arithmetic, places, marginals[row], weights[row], counts)
        for variable in range(len(places)):
            if places[variable] >= 0 and layout.state[variable] >= 0:
                marginals[row, places[variable] + layout.state[variable]] = 1.0


@inline_kernel
def _choose(
    tree: Tree, layout: Layout, arena: Floats, spare: Floats, arithmetic: int, node: int, draw: float, states: Ints
) -> None:
    """The states of the variables that a node sums out, given those of the variables that it keeps."""
    left_at, right_at = layout.slot[tree.children[node, LEFT]], layout.slot[tree.children[node, RIGHT]]
    strides = layout.strides[node]
    for group in range(4):
        position = 0
        if group != SUMMED:
            for variable in tree.variables[tree.bounds[node, group] : tree.bounds[node, group + 1]]:
                if layout.spans[variable] > 1:
                    position = position * layout.spans[variable] + states[variable]
        left_at += position * strides[LEFT, group]
        right_at += position * strides[RIGHT, group]
    weights = spare[: layout.lengths[node, SUMMED]]
    for cell in range(len(weights)):
        first, second = arena[left_at + cell * strides[LEFT, SUMMED]], arena[right_at + cell * strides[RIGHT, SUMMED]]
        weights[cell] = first * second if arithmetic == PLAIN else first + second
    chosen = pick(weights, arithmetic, draw)
    for at in range(tree.bounds[node, SUMMED + 1] - 1, tree.bounds[node, SUMMED] - 1, -1):
        variable = tree.variables[at]
        if layout.spans[variable] > 1:
            chosen, states[variable] = divmod(chosen, layout.spans[variable])


@bare_kernel
def _choose_all(
    tree: Tree, layout: Layout, arena: Floats, spare: Floats, arithmetic: int, draws: Floats, states: Ints
) -> None:
    for node in range(len(tree.parent) - 1, -1, -1):
        if tree.children[node, 0] >= 0 and layout.lengths[node, SUMMED] > 1:
            draw = draws[tree.variables[tree.bounds[node, SUMMED]]]
            _choose(tree, layout, arena, spare, arithmetic, node, draw, states)


@kernel
def trace(
    tree: Tree,
    scopes: Scopes,
    numbers: Numbers,
    arena: Floats,
    codes: Ints,
    arithmetic: int,
    draws: Floats,
    states: Ints,
) -> None:
    """Fill each row of `states` with a sample, or under LOG_MAX with the best states.

    codes: one row of evidence for all, or one for each. draws: (rows, variables), uniform.
    """
    layout = new_layout(tree, scopes.sizes)
    spare, total, used = arena, 0.0, arithmetic
    for row in range(len(states)):
        if row < len(codes):
            spare = arena[lay_out(tree, scopes.sizes, codes[row], layout) :]
            total, used = _collect(tree, scopes, numbers, layout, arena, spare, arithmetic)
        for variable in range(len(layout.state)):
            states[row, variable] = max(layout.state[variable], 0)
        if total > -np.inf:
            _choose_all(tree, layout, arena, spare, used, draws[row], states[row])
