"""Numbers the labels of a long log, and gathers its rows case by case, each in one or two passes."""

import numpy as np

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.jit import kernel

_LONGEST_SORTED = 64


def number_hashes(hashes: Ints) -> tuple[Ints, Ints]:
    """A code for each hash, in order of first appearance, and the place at which each code first appears."""
    return _number(plain(hashes, np.uint64))


@kernel
def _number(hashes: Ints) -> tuple[Ints, Ints]:
    codes, firsts = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int32)
    found = np.empty(len(hashes), np.uint64)
    done = count = 0
    bits = 10
    while done < len(hashes):  # with a table that is four times as large each time
        slots, mask, shift = np.full(1 << bits, -1, np.int32), (1 << bits) - 1, np.uint64(64 - bits)
        for code in range(count):
            slot = np.int64(found[code] >> shift)
            while slots[slot] >= 0:
                slot = (slot + 1) & mask
            slots[slot] = code
        while done < len(hashes) and 3 * count < mask:
            slot = np.int64(hashes[done] >> shift)
            while slots[slot] >= 0 and found[slots[slot]] != hashes[done]:
                slot = (slot + 1) & mask
            if slots[slot] < 0:
                slots[slot], found[count], firsts[count] = count, hashes[done], done
                count += 1
            codes[done] = slots[slot]
            done += 1
        bits += 2
    return codes, firsts[:count].copy()


def gather_cases(cases: Ints, count: int, times: Ints | Floats | None) -> tuple[Ints, Ints]:
    """The rows case by case, each case in order of time and then of its rows, and the offsets that part the cases."""
    clock = np.empty(0) if times is None else plain(times, np.float64)
    rows, offsets, is_sorted = _gather(plain(cases, np.int32), count, clock)
    if times is None or is_sorted:
        return rows, offsets
    by_time = np.argsort(times, kind="stable").astype(np.uint32)
    return by_time[gather_cases(cases[by_time], count, None)[0]], offsets


@kernel
def _gather(cases: Ints, count: int, times: Floats) -> tuple[Ints, Ints, bool]:
    """Gives up on a long case that is out of order, for which insertion is too slow."""
    offsets = np.zeros(count + 1, np.int64)
    for case in cases:
        offsets[case + 1] += 1
    for case in range(count):
        offsets[case + 1] += offsets[case]
    rows, filled = np.empty(len(cases), np.uint32), offsets[:-1].copy()
    for row, case in enumerate(cases):
        rows[filled[case]] = row
        filled[case] += 1
    clock = np.empty(len(times))
    for place in range(len(times)):
        clock[place] = times[rows[place]]
    for case in range(count if len(times) else 0):
        start, stop = offsets[case], offsets[case + 1]
        for index in range(start + 1, stop):
            if clock[index] < clock[index - 1]:
                if stop - start > _LONGEST_SORTED:
                    return rows, offsets, False
                time, row, place = clock[index], rows[index], index
                while place > start and clock[place - 1] > time:
                    clock[place], rows[place] = clock[place - 1], rows[place - 1]
                    place -= 1
                clock[place], rows[place] = time, row
    return rows, offsets, True
