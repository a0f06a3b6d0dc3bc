"""Counts the runs of symbols in sequences, in time and memory that follow the data and never the possible runs."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.chain.contexts import ROOT, ContextCounts
from models_app.compute.jit import kernel
from models_app.compute.parallel import parallel_map, spans

Level: TypeAlias = tuple[Ints, Ints, Floats]
"""The runs of one length: the index of each one's parent among the runs one shorter, its last symbol, its count."""

_LARGEST_TABLE = 1 << 24
_STEPS_PER_TASK = 1 << 20


def count_contexts(
    codes: Ints, offsets: Ints, alphabet: int, order: int, weights: Floats | None = None
) -> ContextCounts:
    """Count every run of up to `order` + 1 symbols, each with the weight of the step at which it ends.

    codes: (steps,) below `alphabet`, and negative for a gap. offsets: (sequences + 1,). weights: (steps,).
    """
    codes, offsets = plain(codes, np.int32), plain(offsets, np.int64)
    weights = np.empty(0) if weights is None else plain(weights, np.float64)
    fits_table = (alphabet + 1) ** (order + 1) <= min(_LARGEST_TABLE, len(codes))
    count = _levels_by_table if fits_table and order else _levels_by_sorting
    return join_levels(alphabet, list(count(codes, offsets, alphabet, order, weights)))


def join_levels(alphabet: int, levels: list[Level]) -> ContextCounts:
    starts = np.cumsum([0, 1, *(len(symbols) for _, symbols, _ in levels)])
    return ContextCounts(
        alphabet,
        len(levels) - 1,
        parents=np.concatenate([[ROOT], *(level[0] + start for level, start in zip(levels, starts, strict=False))]),
        symbols=np.concatenate([[-1], *(level[1] for level in levels)], dtype=np.int32),
        counts=np.concatenate([[levels[0][2].sum()], *(level[2] for level in levels)]),
    )


def _levels_by_table(codes: Ints, offsets: Ints, alphabet: int, order: int, weights: Floats) -> Iterator[Level]:
    """One pass fills a table of the longest runs, in which digit 0 is "nothing". The shorter runs are its margins."""
    base = alphabet + 1
    tasks = spans(len(codes), max(_STEPS_PER_TASK, 4 * base ** (order + 1)))
    first, *others = parallel_map(lambda span: _tally(codes, offsets, weights, base, order, *span), tasks)
    for other in others:
        first += other
    tables = [first]
    for _ in range(order):
        tables.append(tables[-1].reshape(base, -1).sum(axis=0))

    found: list[tuple[Ints, Floats]] = []
    needed = np.empty(0, np.int64)
    for length, table in zip(range(order + 1, 0, -1), tables, strict=True):
        occurs = table > 0
        occurs[needed] = True  # a run of no weight can still begin or end a longer one
        whole = np.zeros((base,) * length, np.bool_)
        whole[(slice(1, None),) * length] = True
        keys: Ints = np.flatnonzero(occurs & whole.ravel())
        found.append((keys, table[keys]))
        needed = np.concatenate((keys // base, keys % base ** (length - 1)))

    above: Ints = np.zeros(1, np.int64)
    for keys, counts in reversed(found):
        yield np.searchsorted(above, keys // base), keys % base - 1, counts
        above = keys


@kernel
def _tally(codes: Ints, offsets: Ints, weights: Floats, base: int, order: int, start: int, stop: int) -> Floats:
    table = np.zeros(base ** (order + 1))
    weighted = len(weights) > 0
    for sequence in range(np.searchsorted(offsets, start, side="right") - 1, np.searchsorted(offsets, stop)):
        first = offsets[sequence]
        begin, end = max(first, start), min(offsets[sequence + 1], stop)
        for step in range(begin, min(first + order, end)):
            key = 0
            for earlier in range(first, step + 1):
                key = key * base + max(codes[earlier] + 1, 0)
            table[key] += weights[step] if weighted else 1.0
        # Unsigned indices spare the test for negative ones.
        for step in range(np.uint64(max(begin, first + order)), np.uint64(end)):
            key = max(codes[step - np.uint64(order)] + 1, 0)
            for back in range(order - 1, 0, -1):
                key = key * base + max(codes[step - np.uint64(back)] + 1, 0)
            table[np.uint64(key * base + max(codes[step] + 1, 0))] += weights[step] if weighted else 1.0
    return table


def _levels_by_sorting(codes: Ints, offsets: Ints, alphabet: int, order: int, weights: Floats) -> Iterator[Level]:
    """Keep the steps sorted by the run that ends at each, and lengthen the runs by one symbol at a time."""
    continues = np.append(codes >= 0, False)
    continues[offsets] = False
    marked = 2 * codes + continues[1:]
    steps: Ints = np.flatnonzero(codes >= 0).astype(np.uint32)
    bounds = np.array([0, len(steps)])
    for _ in range(order + 1):
        # Gathered here, the scattered reads overlap, which they cannot do among the kernel's branches.
        given = marked.take(steps), weights.take(steps) if len(weights) else weights
        parents, symbols, counts, steps, bounds = _lengthen(*given, alphabet, steps, bounds)
        yield parents.copy(), symbols.copy(), counts.copy()


@kernel
def _lengthen(
    marked: Ints, weights: Floats, alphabet: int, steps: Ints, bounds: Ints
) -> tuple[Ints, Ints, Floats, Ints, Ints]:
    """`steps[bounds[i]:bounds[i + 1]]` follow run i. Split them by symbol, and find those that follow each new run.

    `marked` is twice each step's symbol, plus 1 where another step follows it.
    """
    most = min(len(steps), (len(bounds) - 1) * alphabet)
    parents, symbols, counts = np.empty(most, np.int64), np.empty(most, np.int32), np.empty(most)
    next_steps, next_bounds = np.empty(len(steps), np.uint32), np.zeros(most + 1, np.int64)
    owner, room, sums = np.full(alphabet, -1), np.zeros(alphabet, np.int64), np.zeros(alphabet)
    runs = 0
    for parent in range(len(bounds) - 1):
        first = runs
        for index in range(bounds[parent], bounds[parent + 1]):
            symbol = marked[index] >> 1
            if owner[symbol] != parent:
                owner[symbol], room[symbol], sums[symbol] = parent, 0, 0.0
                symbols[runs] = symbol
                runs += 1
            sums[symbol] += weights[index] if len(weights) else 1.0
            room[symbol] += marked[index] & 1
        if runs - first > 1:
            _sort(symbols[first:runs])
        for run in range(first, runs):
            symbol = symbols[run]
            parents[run], counts[run] = parent, sums[symbol]
            next_bounds[run + 1] = next_bounds[run] + room[symbol]
            room[symbol] = next_bounds[run]
        for index in range(bounds[parent], bounds[parent + 1]):
            if marked[index] & 1:
                next_steps[room[marked[index] >> 1]] = steps[index] + 1
                room[marked[index] >> 1] += 1
    return parents[:runs], symbols[:runs], counts[:runs], next_steps[: next_bounds[runs]], next_bounds[: runs + 1]


@kernel
def _sort(values: Ints) -> None:
    """Shell's sort. Most groups hold a few symbols, for which numba's own sort spends its time allocating."""
    stride = 1
    while stride < len(values) // 3:
        stride = 3 * stride + 1
    while stride:
        for index in range(stride, len(values)):
            value, place = values[index], index
            while place >= stride and values[place - stride] > value:
                values[place] = values[place - stride]
                place -= stride
            values[place] = value
        stride //= 3
