"""The scaled forward and backward passes over many stretches of sequence at once, one to each SIMD lane.

A step of all the lanes is a matrix product, whatever the number of states. Scaling can lose a very unlikely path, so
the backward pass keeps an upper bound on what any lost path could have come to, and says when that is not negligible.
"""

import math
from typing import Any

import numpy as np
from numba import float64, int64
from numba.extending import intrinsic

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.compute.jit import bare_kernel, inline_kernel, vector_kernel

NEGLIGIBLE = 1e-150
_LARGEST_FACTOR = 1e60
_SMALLEST_EXPONENT = -650.0
_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


@intrinsic
def _float_from_bits(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(float64))

    return float64(int64), generate


@inline_kernel
def _exp(exponent: float) -> float:
    """The exponential of a number that is not positive. The C library's would keep a loop from being vectorised."""
    bounded = exponent if exponent > _SMALLEST_EXPONENT else _SMALLEST_EXPONENT
    doublings = np.floor(bounded * (1 / math.log(2)) + 0.5)
    rest, series = bounded - doublings * math.log(2), 0.0
    for coefficient in _SERIES:
        series = series * rest + coefficient
    power = _float_from_bits((np.int64(doublings) + 1023) << 52)
    return series * power if exponent > _SMALLEST_EXPONENT else 0.0


@bare_kernel
def _exponentiate(cells: Floats, step: int, top: Floats) -> None:
    """Turn a step's scores into likelihoods over that of each lane's highest, which is left in `top`."""
    states, _, lanes = cells.shape
    for lane in range(lanes):
        top[lane] = cells[0, step, lane]
    for state in range(1, states):
        for lane in range(lanes):
            score = cells[state, step, lane]
            top[lane] = score if score > top[lane] else top[lane]
    for state in range(states):
        for lane in range(lanes):
            cells[state, step, lane] = _exp(cells[state, step, lane] - top[lane])


@vector_kernel
def forward_lanes(
    arrivals: Floats, opening: Floats, before: Floats, cells: Floats, lengths: Ints, beliefs: Floats
) -> Floats:
    """Fill in `beliefs`, turn scores into scaled likelihoods, and give each lane's log-likelihood, or NaN.

    arrivals: (states, states), the transitions by destination
    opening: (states, lanes), the start in each lane that begins a sequence, and zeros in the rest
    before: (states, lanes), the belief before each lane that continues a sequence, and zeros in the rest
    cells: (states, steps, lanes)
    beliefs: (steps + 1, states, lanes), of which the first becomes `before`
    """
    states, steps, lanes = cells.shape
    top, scale = np.empty(lanes), np.empty(lanes)
    product, log_likelihoods = np.ones(lanes), np.zeros(lanes)
    for state in range(states):
        for lane in range(lanes):
            beliefs[0, state, lane] = before[state, lane]
    for step in range(steps):
        belief = beliefs[step + 1]
        np.dot(arrivals, beliefs[step], belief)
        if step == 0:
            for state in range(states):
                for lane in range(lanes):
                    belief[state, lane] += opening[state, lane]
        _exponentiate(cells, step, top)
        for lane in range(lanes):
            scale[lane] = 0.0
        for state in range(states):
            for lane in range(lanes):
                scale[lane] += belief[state, lane] * cells[state, step, lane]
        extremes = 0
        for lane in range(lanes):
            is_live, total = step < lengths[lane], scale[lane]
            gain = top[lane] if total > 1 / _LARGEST_FACTOR else np.nan
            log_likelihoods[lane] += gain if is_live else 0.0
            product[lane] *= total if is_live else 1.0
            scale[lane] = 1 / total if is_live else 0.0
            extremes += (product[lane] < NEGLIGIBLE) | (product[lane] > 1 / NEGLIGIBLE)
        if extremes or step == steps - 1:
            for lane in range(lanes):
                log_likelihoods[lane] += math.log(product[lane])
                product[lane] = 1.0
        for state in range(states):
            for lane in range(lanes):
                likelihood = cells[state, step, lane] * scale[lane]
                share = belief[state, lane] * likelihood
                cells[state, step, lane] = likelihood
                belief[state, lane] = share if share > NEGLIGIBLE else 0.0
    return log_likelihoods


@vector_kernel
def backward_lanes(
    transitions: Floats, after: Floats, cells: Floats, lengths: Ints, weights: Floats, beliefs: Floats
) -> tuple[Floats, Floats, bool]:
    """Turn scaled likelihoods into weighted smoothed probabilities. Lanes come longest first.

    after: (states, lanes), in proportion to the likelihood of what follows each lane, given its last state

    Gives the same for the step before each lane, the expected transitions, and whether no path of weight was lost.
    """
    states, steps, lanes = cells.shape
    future, onward = np.zeros((states, lanes)), np.empty((states, lanes))
    moves, step_moves = np.zeros((states, states)), np.empty((states, states))
    live, excesses = 0, 0
    for step in range(steps - 1, -1, -1):
        belief = beliefs[step + 1]
        while live < lanes and lengths[live] > step:
            total = 0.0
            for state in range(states):
                total += belief[state, live] * after[state, live]
            for state in range(states):
                future[state, live] = after[state, live] * weights[live] / total
            live += 1
        for state in range(states):
            for lane in range(lanes):
                bound = future[state, lane] + NEGLIGIBLE * weights[lane]
                excesses += not bound <= _LARGEST_FACTOR * weights[lane]
                onward[state, lane] = cells[state, step, lane] * bound
                cells[state, step, lane] = belief[state, lane] * bound
        np.dot(transitions, onward, future)
        np.dot(beliefs[step], onward.T, step_moves)
        for source in range(states):
            for target in range(states):
                moves[source, target] += step_moves[source, target] * transitions[source, target]
    return future, moves, excesses == 0


@vector_kernel
def bridge_lanes(arrivals: Floats, opens: Bools, cells: Floats, lengths: Ints, bridges: Floats) -> None:
    """Fill in `bridges`, (lanes, last state, state before): in proportion to the weight of all the paths between.

    A lane that `opens` a sequence has no state before it, and its first stands in. Lanes come longest first.
    """
    states, steps, lanes = cells.shape
    reach, onward = np.zeros((states, states * lanes)), np.empty((states, states * lanes))
    top, scale, totals, live = np.empty(lanes), np.empty(lanes), np.ones(lanes), lanes
    for state in range(states):
        for origin in range(states):
            for lane in range(lanes):
                onward[state, origin * lanes + lane] = (state == origin) if opens[lane] else arrivals[state, origin]
    for step in range(steps):
        _exponentiate(cells, step, top)
        for lane in range(lanes):
            top[lane], totals[lane] = 1 / (totals[lane] + NEGLIGIBLE), 0.0
        for state in range(states):
            for lane in range(lanes):
                scale[lane] = cells[state, step, lane] * top[lane]
            for origin in range(states):
                first = np.uint64(origin * lanes)
                for lane in range(np.uint64(lanes)):
                    weight = onward[state, first + lane] * scale[lane]
                    reach[state, first + lane] = weight if weight > NEGLIGIBLE else 0.0
                    totals[lane] += weight
        while live and lengths[live - 1] == step + 1:
            live -= 1
            for state in range(states):
                for origin in range(states):
                    bridges[live, state, origin] = reach[state, origin * lanes + live]
        np.dot(arrivals, reach, onward)
