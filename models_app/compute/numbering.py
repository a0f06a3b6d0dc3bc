"""Numbers the different values of a long column in one pass, from their hashes."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from models_app.compute.arrays import Ints, read_only
from models_app.compute.jit import bare_kernel, inline_kernel, kernel


class Numbering(NamedTuple):
    codes: Ints  # (rows,) int32, in order of first appearance
    firsts: Ints  # (values,) the row at which each first appears
    counts: Ints  # (values,)


class _Found(NamedTuple):
    slots: Ints  # a hash table of codes
    hashes: Ints  # (room, 2) by code, as are the others
    firsts: Ints
    counts: Ints


def number_hashes(pieces: Iterable[tuple[Ints, Ints]], rows: int) -> Numbering:
    """Rows hold the same value when both of their independent 64-bit hashes agree.

    The hashes come a piece at a time, so that they never leave the cache.
    """
    codes, done, count = np.empty(rows, np.int32), 0, 0
    found = _Found(np.empty(0, np.int32), np.empty((0, 2), np.uint64), np.empty(0, np.int32), np.empty(0, np.int32))
    for hashes, checks in pieces:
        if count + len(hashes) > len(found.firsts):
            found = _with_room(found, count, min(rows, 2 * (count + len(hashes))))
        count = _number(read_only(hashes, np.uint64), read_only(checks, np.uint64), found, count, codes, done)
        done += len(hashes)
    return Numbering(codes, found.firsts[:count], found.counts[:count])


def look_up(codes: Ints, places: Ints) -> Ints:
    """`codes[places]` for 32-bit arrays, without the copy of `places` in 64 bits that numpy makes."""
    places = places.view(np.uint32)
    if len(places) and places.max() >= len(codes):
        raise IndexError("A place lies beyond the codes.")
    found = np.empty(len(places), np.int32)
    _look_up(read_only(codes, np.int32), read_only(places, np.uint32), found)
    return found


@kernel
def _look_up(codes: Ints, places: Ints, found: Ints) -> None:
    for row in range(len(places)):
        found[row] = codes[places[row]]


def _with_room(found: _Found, count: int, room: int) -> _Found:
    slots = np.full(2 << room.bit_length(), -1, np.int32)
    grown = _Found(slots, np.empty((room, 2), np.uint64), np.empty(room, np.int32), np.empty(room, np.int32))
    for old, new in zip(found[1:], grown[1:], strict=True):
        new[:count] = old[:count]
    _fill_slots(slots, grown.hashes, count)
    return grown


@bare_kernel
def _fill_slots(slots: Ints, known: Ints, count: int) -> None:
    for code in range(count):
        slots[_slot(slots, known, known[code, 0], known[code, 1])] = code


@bare_kernel
def _number(hashes: Ints, checks: Ints, found: _Found, count: int, codes: Ints, start: int) -> int:
    slots, known, firsts, counts = found
    piece = codes[start:]
    for row in range(len(hashes)):
        slot = _slot(slots, known, hashes[row], checks[row])
        if slots[slot] < 0:
            slots[slot], firsts[count], counts[count] = count, start + row, 0
            known[count, 0], known[count, 1] = hashes[row], checks[row]
            count += 1
        piece[row] = slots[slot]
        counts[np.uint32(slots[slot])] += 1
    return count


@inline_kernel
def _slot(slots: Ints, known: Ints, hash_: np.uint64, check: np.uint64) -> np.uint64:
    """Where the value is, or else would go."""
    mask = np.uint64(len(slots) - 1)
    slot = hash_ & mask
    while slots[slot] >= 0:
        code = np.uint32(slots[slot])
        if (known[code, 0] == hash_) & (known[code, 1] == check):
            break
        slot = (slot + np.uint64(1)) & mask
    return slot
