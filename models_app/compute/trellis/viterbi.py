"""The single most likely path (Viterbi 1967)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.jit import bare_kernel
from models_app.compute.parallel import parallel_map
from models_app.compute.trellis.potentials import Trellis, tasks

_BLOCK = 8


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
    log_start, log_transitions = trellis.chain()
    cells, states = plain(trellis.scores.T, np.float64), len(log_start)
    path, width = np.empty(len(trellis.scores), np.int32), -(-states // _BLOCK) * _BLOCK
    padded = np.zeros((states, width))
    padded[:, :states] = log_transitions
    moves = padded.reshape(states, -1, _BLOCK).swapaxes(0, 1).copy()

    def decode(offsets: Ints) -> Floats:
        # A row for each step. Its last block may spill into the next row, which is written later.
        sources = np.empty(np.diff(offsets).max(initial=0) * states + _BLOCK, np.uint16)
        totals = np.zeros(len(offsets) - 1)
        _decode(log_start, moves, cells, offsets, np.empty(states), np.empty((2, width)), sources, path, totals)
        return totals

    return Path(path, np.concatenate(parallel_map(decode, tasks(trellis.offsets))))


@bare_kernel
def _decode(
    log_start: Floats,
    moves: Floats,
    cells: Floats,
    offsets: Ints,
    scores: Floats,
    reaches: Floats,
    sources: Ints,
    path: Ints,
    totals: Floats,
) -> None:
    """moves: (blocks, states, _BLOCK), the transitions into each block of states. `scores` to `sources` are scratch."""
    states = len(log_start)
    for sequence in range(len(offsets) - 1):
        first, length = np.uint64(offsets[sequence]), offsets[sequence + 1] - offsets[sequence]
        reach = reaches[0]
        for state in range(states):
            reach[state] = log_start[state]
        for step in range(length):
            before, reach = reach, reaches[step & 1]
            for block in range(len(moves) if step else 0):
                _advance(before, scores, moves, block, reach, sources, step * states)
            possible = False
            for state in range(states):
                scores[state] = score = cells[state, first + np.uint64(step)]
                possible |= reach[state] + score > -np.inf
            if not possible:
                totals[sequence], scores[:] = -np.inf, 0.0
                if _largest(reach, scores)[1] == -np.inf:
                    reach[:] = 0.0
        chosen, weight = _largest(reach, scores)
        totals[sequence] += weight if length else 0.0
        for step in range(length - 1, -1, -1):
            path[first + np.uint64(step)] = chosen
            chosen = sources[np.uint64(step * states + chosen)]


@bare_kernel
def _largest(reach: Floats, scores: Floats) -> tuple[int, float]:
    chosen, top = 0, -np.inf
    for state in range(len(scores)):
        if reach[state] + scores[state] > top:
            chosen, top = state, reach[state] + scores[state]
    return chosen, top


@intrinsic
def _advance(typing_context: Any, *kinds: Any) -> Any:
    """`_advance(before, scores, moves, block, reach, sources, row)`, with a block held in SIMD registers throughout:

        weights = (before + scores)[:, None] + moves[block]
        reach[block * _BLOCK :][:_BLOCK] = weights.max(axis=0)
        sources[row + block * _BLOCK :][:_BLOCK] = weights.argmax(axis=0)

    The compiler will not vectorise a loop as short as a block, and this is nearly all of the work.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        before, scores, moves, block, reach, sources, row = (
            context.make_array(kind)(context, builder, value) if isinstance(kind, types.Array) else value
            for kind, value in zip(kinds, cgutils.unpack_tuple(builder, arguments[0]), strict=True)
        )
        weights, places = ir.VectorType(ir.DoubleType(), _BLOCK), ir.VectorType(ir.IntType(16), _BLOCK)

        def repeated(value: Any, kind: Any) -> Any:
            lone = builder.insert_element(kind(None), value, ir.IntType(32)(0))
            return builder.shuffle_vector(lone, lone, ir.VectorType(ir.IntType(32), _BLOCK)(None))

        top, chosen = (
            cgutils.alloca_once_value(builder, weights(-np.inf)),
            cgutils.alloca_once_value(builder, places(0)),
        )
        rows = builder.gep(builder.bitcast(moves.data, weights.as_pointer()), [builder.mul(block, scores.nitems)])
        with cgutils.for_range(builder, scores.nitems) as source:
            terms = (builder.load(builder.gep(each.data, [source.index])) for each in (before, scores))
            so_far = repeated(builder.fadd(*terms), weights)
            weight, place = (
                builder.fadd(so_far, builder.load(builder.gep(rows, [source.index]), align=8)),
                builder.trunc(source.index, places.element),
            )
            is_better = builder.fcmp_ordered(">", weight, builder.load(top))
            builder.store(builder.select(is_better, weight, builder.load(top)), top)
            builder.store(builder.select(is_better, repeated(place, places), builder.load(chosen)), chosen)
        for found, target in ((top, reach.data), (chosen, builder.gep(sources.data, [row]))):
            builder.store(builder.load(found), builder.gep(builder.bitcast(target, found.type), [block]), align=2)

    return types.void(types.StarArgTuple(kinds)), generate
