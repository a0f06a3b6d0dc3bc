"""The forward and backward passes, one step at a time, exact whatever the potentials.

Scaling (Rabiner 1989) is fast, but rounds to zero a path that a late observation may yet need. So a probability too
small to be trusted is held as its logarithm, which its negative sign tells apart, and only those take the slow road.
Cells are (states, steps), and each pass overwrites them.
"""

import math

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.jit import kernel, vector_kernel

# Each bound is far above the one before, so that what a plain sum leaves out cannot show in it.
_SMALLEST_PLAIN = 1e-200
_SMALLEST_PREDICTION = 1e-150
_SMALLEST_TOTAL = 1e-100


@kernel
def _held(logarithm: float) -> float:
    return math.exp(logarithm) if logarithm > math.log(_SMALLEST_PLAIN) else logarithm


@kernel
def _log(held: float) -> float:
    return math.log(held) if held > 0 else held


@kernel
def _log_dot(held: Floats, logarithms: Floats) -> float:
    """The logarithm of the sum of held probabilities, each times the exponential of its partner."""
    top, total = -np.inf, 0.0
    for state in range(len(held)):
        if logarithms[state] > -np.inf and held[state] > -np.inf:
            term = _log(held[state]) + logarithms[state]
            total = total * math.exp(top - term) + 1 if term > top else total + math.exp(term - top)
            top = max(top, term)
    return top + math.log(total)


@kernel
def scaled_chain(log_transitions: Floats) -> tuple[float, Floats, Floats]:
    """The largest log potential, the transitions scaled by it, and their logarithms by destination."""
    states = len(log_transitions)
    shift = -np.inf
    for potential in log_transitions.flat:
        shift = max(shift, float(potential))
    shift = shift if shift > -np.inf else 0.0
    transitions, log_arrivals = np.empty((states, states)), np.empty((states, states))
    for source in range(states):
        for target in range(states):
            log_arrivals[target, source] = log_transitions[source, target] - shift
            transitions[source, target] = math.exp(log_arrivals[target, source])
    return shift, transitions, log_arrivals


@vector_kernel
def _predict(belief: Floats, transitions: Floats, predicted: Floats) -> None:
    for target in range(len(belief)):
        predicted[target] = 0.0
    for source in range(len(belief)):
        share = belief[source]
        if share > 0:
            for target in range(len(belief)):
                predicted[target] += share * transitions[source, target]


@kernel
def _observe_in_logs(predicted: Floats, scores: Floats, belief: Floats) -> float:
    """An observation that cannot happen is passed over, so that the steps after it still have an answer."""
    evidence = total = _log_dot(predicted, scores)
    if evidence == -np.inf:
        scores[:] = 0.0
        if _log_dot(predicted, scores) == -np.inf:
            predicted[:] = 1.0
        total = _log_dot(predicted, scores)
    for state in range(len(belief)):
        belief[state] = _held(_log(predicted[state]) + scores[state] - total)
    return evidence


@kernel
def filter_steps(log_start: Floats, log_transitions: Floats, cells: Floats, offsets: Ints, evidence: Floats) -> None:
    """Turn scores into held filtered probabilities, and note each step's log-likelihood given those before it."""
    states = len(log_start)
    shift, transitions, log_arrivals = scaled_chain(log_transitions)
    belief, predicted, scores = np.empty(states), np.empty(states), np.empty(states)
    for sequence in range(len(offsets) - 1):
        for step in range(offsets[sequence], offsets[sequence + 1]):
            is_first, top = step == offsets[sequence], -np.inf
            if is_first:
                for state in range(states):
                    top = max(top, log_start[state])
                scale = top if top > -np.inf else 0.0
                for state in range(states):
                    predicted[state] = _held(log_start[state] - scale)
            else:
                scale = shift
                _predict(belief, transitions, predicted)
                for state in range(states):
                    if predicted[state] < _SMALLEST_PREDICTION:
                        predicted[state] = _held(_log_dot(belief, log_arrivals[state]))
            top, total = -np.inf, 0.0
            for state in range(states):
                scores[state] = cells[state, step]
                top = max(top, scores[state])
            for state in range(states):
                belief[state] = max(predicted[state], 0.0) * math.exp(scores[state] - top)
                total += belief[state]
            if total > _SMALLEST_TOTAL:
                likelihood = top + math.log(total)
                for state in range(states):
                    if belief[state] > _SMALLEST_PLAIN:
                        belief[state] /= total
                    else:
                        belief[state] = _held(_log(predicted[state]) + scores[state] - likelihood)
            else:
                likelihood = _observe_in_logs(predicted, scores, belief)
            evidence[step] = likelihood + scale
            for state in range(states):
                cells[state, step] = belief[state]


@vector_kernel
def smooth_steps(log_transitions: Floats, cells: Floats, offsets: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """Turn held filtered probabilities into weighted smoothed ones, and give the expected starts and transitions.

    Each state's share of the next step is handed back to the states that predicted it, so nothing can overflow.
    """
    states = len(cells)
    _, transitions, log_arrivals = scaled_chain(log_transitions)
    starts, moves = np.zeros(states), np.zeros((states, states))
    belief, ratio, smoothed = np.empty(states), np.empty(states), np.empty(states)
    for sequence in range(len(offsets) - 1):
        first, last = offsets[sequence], offsets[sequence + 1] - 1
        if last < first:
            continue
        for state in range(states):
            cells[state, last] = max(cells[state, last], 0.0) * weights[sequence]
        for step in range(last - 1, first - 1, -1):
            for state in range(states):
                belief[state], smoothed[state] = cells[state, step], 0.0
            _predict(belief, transitions, ratio)
            for target in range(states):
                share, predicted = cells[target, step + 1], ratio[target]
                ratio[target] = share / predicted if predicted >= _SMALLEST_PREDICTION else 0.0
                if predicted < _SMALLEST_PREDICTION and share > 0:
                    _hand_back_in_logs(belief, log_arrivals[target], share, smoothed, moves[:, target])
            for source in range(states):
                total, share = smoothed[source], max(belief[source], 0.0)
                for target in range(states):
                    move = share * transitions[source, target] * ratio[target]
                    moves[source, target] += move
                    total += move
                cells[source, step] = total
        for state in range(states):
            starts[state] += cells[state, first]
    return starts, moves


@kernel
def _hand_back_in_logs(belief: Floats, log_arrivals: Floats, share: float, smoothed: Floats, moves: Floats) -> None:
    predicted = _log_dot(belief, log_arrivals)
    for source in range(len(belief)):
        if predicted == -np.inf:
            smoothed[source] += share * max(belief[source], 0.0)
        else:
            move = share * math.exp(_log(belief[source]) + log_arrivals[source] - predicted)
            smoothed[source] += move
            moves[source] += move
