"""The single most likely path (Viterbi 1967)."""

from dataclasses import dataclass

import numpy as np

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.jit import bare_kernel, inline_kernel
from models_app.compute.parallel import parallel_map
from models_app.compute.trellis.potentials import Trellis, tasks

UNROLLED_SIZES = (2, 4, 8)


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
    """Keeps the best weights and no pointers: a plain maximum is cheaper, and the way back needs one column a step."""
    log_start, log_transitions = trellis.chain()
    cells, states = plain(trellis.scores.T, np.float64), len(log_start)
    path = np.empty(len(trellis.scores), np.int32)
    # The length of a tuple is known to the compiler, which then unrolls the loops over a few states.
    unrolled = next(((0,) * size for size in UNROLLED_SIZES if states <= size), ())
    width = len(unrolled) or -(-states // 4) * 4
    moves = np.full((width, width), -np.inf)
    moves[:states, :states] = log_transitions
    arrivals = moves.T.copy()

    def decode(offsets: Ints) -> Floats:
        best, totals = np.empty((np.diff(offsets).max(initial=0), width)), np.zeros(len(offsets) - 1)
        _decode(log_start, moves, arrivals, cells, offsets, unrolled, best, np.empty(width), path, totals)
        return totals

    return Path(path, np.concatenate(parallel_map(decode, tasks(trellis.offsets))))


@inline_kernel
def _larger(one: float, other: float) -> float:
    return one if one > other else other


@bare_kernel
def _decode(
    log_start: Floats,
    moves: Floats,
    arrivals: Floats,
    cells: Floats,
    offsets: Ints,
    unrolled: tuple[int, ...],
    best: Floats,
    reach: Floats,
    path: Ints,
    totals: Floats,
) -> None:
    states, width = len(log_start), len(unrolled) or len(moves)
    for sequence in range(len(offsets) - 1):
        first, length = np.uint64(offsets[sequence]), offsets[sequence + 1] - offsets[sequence]
        for step in range(length):
            now, before = best[step], best[max(step - 1, 0)]
            if step == 0:
                for target in range(width):
                    reach[target] = log_start[target] if target < states else -np.inf
            elif len(unrolled):
                for target in range(width):
                    top = before[0] + arrivals[target, 0]
                    for source in range(1, width):
                        top = _larger(before[source] + arrivals[target, source], top)
                    reach[target] = top
            else:
                _advance(before, moves, reach)
            possible = False
            for state in range(width):
                weight = reach[state] + cells[min(state, states - 1), first + np.uint64(step)]
                now[state] = weight
                possible |= weight > -np.inf
            if not possible:
                totals[sequence] = -np.inf
                _pass_over(reach, now, states)
        chosen = 0
        for step in range(length - 1, -1, -1):
            is_last, following, top = step == length - 1, arrivals[np.uint64(chosen)], -np.inf
            for state in range(width):
                weight = best[step, state] + (0.0 if is_last else following[state])
                chosen = state if weight > top else chosen
                top = _larger(weight, top)
            path[first + np.uint64(step)] = chosen
            if is_last:
                totals[sequence] += top


@bare_kernel
def _advance(before: Floats, moves: Floats, reach: Floats) -> None:
    """Four sources at a time, so that `reach` is loaded and stored a quarter as often."""
    for target in range(len(reach)):
        reach[target] = -np.inf
    for source in range(0, len(reach), 4):
        a, b, c, d = before[source], before[source + 1], before[source + 2], before[source + 3]
        from_a, from_b, from_c, from_d = moves[source], moves[source + 1], moves[source + 2], moves[source + 3]
        for target in range(len(reach)):
            one = _larger(a + from_a[target], b + from_b[target])
            other = _larger(c + from_c[target], d + from_d[target])
            reach[target] = _larger(_larger(one, other), reach[target])


@bare_kernel
def _pass_over(reach: Floats, now: Floats, states: int) -> None:
    reachable = False
    for state in range(states):
        reachable |= reach[state] > -np.inf
    for state in range(states):
        now[state] = reach[state] if reachable else 0.0
