"""The single most likely path (Viterbi 1967)."""

from dataclasses import dataclass

import numpy as np

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.jit import kernel
from models_app.compute.parallel import parallel_map
from models_app.compute.trellis.potentials import Trellis, tasks


@dataclass(frozen=True)
class Path:
    """
    states: (steps,), with ties going to the earlier state
    log_probabilities: (sequences,), the summed potentials of each path; -inf where a step cannot happen, in which
        case the path passes over that step's observation
    """

    states: Ints
    log_probabilities: Floats


def viterbi(trellis: Trellis) -> Path:
    cells, states = plain(trellis.scores.T, np.float64), np.empty(len(trellis.scores), np.int32)
    totals = parallel_map(lambda offsets: _decode(*trellis.chain(), cells, offsets, states), tasks(trellis.offsets))
    return Path(states, np.concatenate(totals))


@kernel
def _decode(log_start: Floats, log_transitions: Floats, cells: Floats, offsets: Ints, path: Ints) -> Floats:
    """Keeps the best weights and no pointers: a plain maximum vectorises, and the way back needs one column a step."""
    states, longest = len(log_start), 0
    for sequence in range(len(offsets) - 1):
        longest = max(longest, offsets[sequence + 1] - offsets[sequence])
    best, reach, totals = np.empty((longest, states)), np.empty(states), np.zeros(len(offsets) - 1)
    for sequence in range(len(offsets) - 1):
        first, length = offsets[sequence], offsets[sequence + 1] - offsets[sequence]
        for step in range(length):
            for target in range(states):
                reach[target] = -np.inf if step else log_start[target]
            for source in range(states if step else 0):
                so_far = best[step - 1, source]
                for target in range(states):
                    weight = so_far + log_transitions[source, target]
                    reach[target] = weight if weight > reach[target] else reach[target]
            possible = reachable = False
            for state in range(states):
                best[step, state] = reach[state] + cells[state, first + step]
                possible |= best[step, state] > -np.inf
                reachable |= reach[state] > -np.inf
            if not possible:
                totals[sequence] = -np.inf
                for state in range(states):
                    best[step, state] = reach[state] if reachable else 0.0
        chosen = 0
        for step in range(length - 1, -1, -1):
            is_last, following, top = step == length - 1, chosen, -np.inf
            for state in range(states):
                weight = best[step, state] + (0.0 if is_last else log_transitions[state, following])
                if weight > top:
                    top, chosen = weight, state
            path[first + step] = chosen
            if is_last:
                totals[sequence] += top
    return totals
