"""How well a set of parents explains a variable: BIC (Schwarz 1978) or BDeu (Heckerman, Geiger and Chickering 1995).

Small tables are counted 64 rows at a time, from a bit set for each state. Large ones are counted row by row.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic
from scipy.special import xlogy

from models_app.compute.arrays import Bools, Floats, Ints, plain
from models_app.compute.jit import bare_kernel

MAX_FAMILY_CELLS = 2**18
"""The largest table that the search will give a variable."""

_MOST_MASKS = 192
_MOST_OVERLAPS = 500
"""Past this many passes over the bits, one over the rows is quicker."""
_WORDS_AT_ONCE = 32
"""Bit sets are padded to whole turns of a SIMD loop, since what is left over is counted a word at a time."""


class Tally(NamedTuple):
    """Complete rows, ready to count, and room to count them in. One thread may use it at a time.

    columns: (variables, rows). bits: (all states, words), the rows that have each state; a variable's start at `first`.
    n_log_n: by count. prior: BDeu's equivalent number of rows, or 0 for BIC.
    """

    columns: Ints
    sizes: Ints
    bits: Ints
    first: Ints
    n_log_n: Floats
    prior: float
    masks: Ints
    cell_of_row: Ints
    family: Ints
    counts: Ints


def tally(codes: Ints, sizes: Ints, prior: float) -> Tally:
    columns, words = plain(codes.T, np.int16), -(-len(codes) // (64 * _WORDS_AT_ONCE)) * _WORDS_AT_ONCE
    first = np.cumsum(sizes) - sizes
    bits = np.zeros((sizes.sum(), words * 8), np.uint8)
    for column, start, size in zip(columns, first.tolist(), sizes.tolist(), strict=True):
        for state in range(size if size <= _MOST_MASKS else 0):
            bits[start + state, : -(-len(codes) // 8)] = np.packbits(column == state)
    counts = np.arange(len(codes) + 1.0)
    room = np.empty((_MOST_MASKS, words), np.uint64), np.empty(len(codes), np.uint32)
    tables = np.empty(MAX_FAMILY_CELLS, np.int64), np.empty(MAX_FAMILY_CELLS, np.int64)
    return Tally(columns, sizes, bits.view(np.uint64), first, xlogy(counts, counts), float(prior), *room, *tables)


@intrinsic
def _ones(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@bare_kernel
def _overlap(one: Ints, other: Ints) -> int:
    total = np.uint64(0)
    for word in range(len(one)):
        total += _ones(one[word] & other[word])
    return np.int64(total)  # type: ignore[return-value]


@bare_kernel
def _score(data: Tally, counts: Ints, size: int) -> float:
    """counts: a row of `size` states for each combination of the parents."""
    rows, score = len(counts) // size, 0.0
    per_row, per_cell = data.prior / rows, data.prior / len(counts)
    row_base, cell_base = (math.lgamma(per_row), math.lgamma(per_cell)) if data.prior else (0.0, 0.0)
    for row in range(rows):
        total = 0
        for count in counts[row * size : (row + 1) * size]:
            total += count
            if not data.prior:
                score += data.n_log_n[count]
            elif count:
                score += math.lgamma(per_cell + count) - cell_base
        if not data.prior:
            score -= data.n_log_n[total]
        elif total:
            score -= math.lgamma(per_row + total) - row_base
    return score - _penalty(data, rows, size)


@bare_kernel
def _penalty(data: Tally, rows: int, size: int) -> float:
    return 0.0 if data.prior else 0.5 * np.log(data.columns.shape[1]) * rows * (size - 1)


@bare_kernel
def _make_masks(data: Tally, family: Ints) -> None:
    """The rows of data in each cell of the family's table."""
    cells = 1
    for word in range(data.masks.shape[1]):
        data.masks[0, word] = ~np.uint64(0)
    for variable in family[::-1]:
        for state in range(data.sizes[variable] - 1, -1, -1):
            bits = data.bits[data.first[variable] + state]
            for cell in range(cells):
                old, new = data.masks[cell], data.masks[state * cells + cell]
                if state:
                    for word in range(len(bits)):
                        new[word] = old[word] & bits[word]
                else:
                    for word in range(len(bits)):
                        old[word] &= bits[word]
        cells *= data.sizes[variable]
    for cell in range(cells):
        data.family[cell] = _overlap(data.masks[cell], data.masks[cell])


@bare_kernel
def _number_rows(data: Tally, family: Ints, cells: int) -> None:
    """The cell of the family's table in which each row of data falls."""
    cell_of_row = data.cell_of_row
    for row in range(len(cell_of_row)):
        cell_of_row[row] = 0
    for variable in family:
        column, size = data.columns[variable], np.uint32(data.sizes[variable])
        for row in range(len(column)):
            cell_of_row[row] = cell_of_row[row] * size + np.uint32(column[row])
    for cell in range(cells):
        data.family[cell] = 0
    for cell in cell_of_row:
        data.family[cell] += 1


@bare_kernel
def _count_with(data: Tally, variable: int, cells: int, by_masks: bool, counts: Ints) -> None:
    """The family's counts with one more parent, which changes slowest."""
    for cell in range(len(counts)):
        counts[cell] = 0
    if by_masks:
        for cell in range(cells):
            left = data.family[cell]
            for state in range(1, data.sizes[variable]):
                if left:
                    counts[state * cells + cell] = _overlap(data.masks[cell], data.bits[data.first[variable] + state])
                    left -= counts[state * cells + cell]
            counts[cell] = left
    else:
        column = data.columns[variable]
        for row in range(len(column)):
            counts[np.uint64(column[row] * cells + data.cell_of_row[row])] += 1


@bare_kernel
def score_changes(data: Tally, family: Ints, may_add: Bools, changes: Floats) -> None:
    """family: the parents and then the child. Fills in what adding or dropping each variable as a parent would gain.

    The child's own place gets the family's score. A parent that may not be added, or cannot help, gets -inf.
    """
    child, size, cells = family[-1], data.sizes[family[-1]], 1
    for variable in family:
        cells *= data.sizes[variable]
    numbered = cells > _MOST_MASKS
    if numbered:
        _number_rows(data, family, cells)
    else:
        _make_masks(data, family)
    own, filled = _score(data, data.family[:cells], size), 0
    for cell in range(cells):
        filled += data.family[cell] > 0

    for variable in range(len(changes)):
        changes[variable] = -np.inf
        wider = cells * data.sizes[variable]
        if may_add[variable] and cells < wider <= MAX_FAMILY_CELLS and -_penalty(data, wider // size, size) > own:
            has_masks = max(cells, data.sizes[variable]) <= _MOST_MASKS
            by_masks = has_masks and filled * (data.sizes[variable] - 1) <= _MOST_OVERLAPS
            if not by_masks and not numbered:
                _number_rows(data, family, cells)
                numbered = True
            _count_with(data, variable, cells, by_masks, data.counts[:wider])
            changes[variable] = _score(data, data.counts[:wider], size) - own

    stride = cells
    for parent in family[:-1]:
        block, stride = stride, stride // data.sizes[parent]
        counts = data.counts[: cells // data.sizes[parent]]
        for cell in range(len(counts)):
            counts[cell] = 0
        for cell in range(cells):
            counts[cell // block * stride + cell % stride] += data.family[cell]
        changes[parent] = _score(data, counts, size) - own
    changes[child] = own
