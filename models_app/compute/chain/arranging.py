"""Gathers the rows of a long log case by case, in two passes."""

from typing import NamedTuple

import numpy as np

from models_app.compute.arrays import Floats, Ints, read_only
from models_app.compute.jit import kernel
from models_app.compute.parallel import parallel_map, spans

_LONGEST_SORTED = 64
_CASES_A_TASK = 50_000


class Gathered(NamedTuple):
    rows: Ints  # (rows,) uint32: case by case, each in order of time and then of its rows
    offsets: Ints  # (cases + 1,)
    times: Ints | Floats | None  # (rows,) in that order


def gather_cases(cases: Ints, count: int, times: Ints | Floats | None) -> Gathered:
    keys = read_only(() if times is None else _sortable(times), np.int64)
    rows, clock = np.empty(len(cases), np.uint32), np.empty(len(keys), np.int64)
    offsets = _gather(read_only(cases, np.int32), count, keys, rows, clock)
    if times is None:
        return Gathered(rows, offsets, None)
    parts = spans(count, _CASES_A_TASK)
    for long_cases in parallel_map(lambda part: _sort_short(offsets[part[0] : part[1] + 1], rows, clock), parts):
        for start, stop in long_cases:
            order = np.argsort(clock[start:stop], kind="stable")
            rows[start:stop], clock[start:stop] = rows[start:stop][order], clock[start:stop][order]
    return Gathered(rows, offsets, times[rows] if times.dtype.kind == "f" else clock)


def _sortable(times: Ints | Floats) -> Ints:
    """Whole numbers in the same order. The bits of a float rise with its size, whatever its sign."""
    if times.dtype.kind != "f":
        return times  # type: ignore[return-value]
    return np.abs(times.astype(np.float64)).view(np.int64) * np.where(times < 0, -1, 1)


@kernel
def _gather(cases: Ints, count: int, times: Ints, rows: Ints, clock: Ints) -> Ints:
    offsets = np.zeros(count + 1, np.int64)
    for case in cases:
        offsets[np.uint32(case + 1)] += 1
    for case in range(count):
        offsets[case + 1] += offsets[case]
    filled = offsets[:-1].astype(np.uint32)
    for row in range(len(cases)):
        place = filled[np.uint32(cases[row])]
        filled[np.uint32(cases[row])] = place + 1
        rows[place] = row
        if len(times):
            clock[place] = times[row]
    return offsets


@kernel
def _sort_short(offsets: Ints, rows: Ints, clock: Ints) -> Ints:
    """Returns where each long case that is out of order starts and stops, since insertion is too slow for those."""
    left, count = np.empty(((offsets[-1] - offsets[0]) // _LONGEST_SORTED, 2), np.int64), 0
    for case in range(len(offsets) - 1):
        start, stop = offsets[case], offsets[case + 1]
        for index in range(start + 1, stop):
            if clock[index] < clock[index - 1]:
                if stop - start > _LONGEST_SORTED:
                    left[count, 0], left[count, 1] = start, stop
                    count += 1
                    break
                time, row, place = clock[index], rows[index], index
                while place > start and clock[place - 1] > time:
                    clock[place], rows[place] = clock[place - 1], rows[place - 1]
                    place -= 1
                clock[place], rows[place] = time, row
    return left[:count]
