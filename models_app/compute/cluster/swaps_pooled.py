"""Swaps under any metric, where all the starts share the cost of measuring.

Swaps are made among a small pool of candidates whose distances are kept. The other candidates are only scanned for
any that offer a swap. A scan changes nothing, so it runs on every core.
"""

from collections.abc import Callable
from itertools import cycle

import numpy as np

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.compute.cluster.alternating import summed_distances
from models_app.compute.cluster.partition import assign, members_of
from models_app.compute.cluster.swap_state import (
    LANES,
    Search,
    best_swap,
    count_judges,
    empty_tally,
    in_blocks,
    swap_if_better,
    within_reach,
)
from models_app.compute.distances import Points, pairwise
from models_app.compute.jit import kernel, vector_kernel
from models_app.compute.parallel import parallel_map, spans, thread_count
from models_app.compute.progress import report_progress

_POOL_CELLS = 2**23
_SCANS_A_ROUND = 6
_SHORTLISTING_STARTS = 3
_SHORTLIST_ONE_IN = 24
_SHORTLIST_JUDGES = 400


def swap_pooled(searches: list[Search], judges: Points, candidates: Points, blocks: Ints) -> list[Search]:
    """Swap until a whole round of the blocks offers nothing. Searches that meet on the way go on as one."""
    pool = _Pool(judges, candidates)
    if len(blocks) <= pool.size:
        pool.exhaust(searches, blocks)
        return searches
    order = blocks.ravel()
    likely = _shortlist(searches[:_SHORTLISTING_STARTS], judges, candidates)
    pool.exhaust(searches, in_blocks(order[likely[order]]))
    waves = np.array_split(blocks, min(_SCANS_A_ROUND, len(blocks)))
    going, finished = [(search, 0) for search in searches], []
    for step, wave in enumerate(cycle(waves)):
        report_progress(1 - 0.4 ** (step / len(waves)), "Trying other points as centres")
        going = list({np.sort(search.medoids).tobytes(): (search, quiet) for search, quiet in going}.values())
        before = [search.medoids.copy() for search, _ in going]
        offers = pool.scan([search for search, _ in going], wave)
        if tempted := [search for (search, _), offered in zip(going, offers, strict=True) if offered.any()]:
            pool.exhaust(tempted, in_blocks(wave[offers.any(axis=0)]))
        going = [
            (search, quiet + 1 if np.array_equal(search.medoids, medoids) else 0)
            for (search, quiet), medoids in zip(going, before, strict=True)
        ]
        finished += [search for search, quiet in going if quiet == len(waves)]
        if not (going := [(search, quiet) for search, quiet in going if quiet < len(waves)]):
            break
    return finished


class _Pool:
    """Room for the distances from every judge to `size` blocks of candidates."""

    def __init__(self, judges: Points, candidates: Points) -> None:
        self.judges, self.candidates = judges, candidates
        self.size = min(max(2, _POOL_CELLS // (len(judges) * LANES)), -(-len(candidates) // LANES))
        self.distances = np.empty((self.size, len(judges), LANES), np.float32)
        self.floors = np.empty((self.size, len(judges)), np.float32)

    def exhaust(self, searches: list[Search], blocks: Ints) -> None:
        """Make every swap that the blocks offer, taking as many of them at a time as there is room for."""
        for start, stop in spans(len(blocks), self.size):
            self._exhaust_held(searches, blocks[start:stop])

    def scan(self, searches: list[Search], blocks: Ints) -> Bools:
        """(searches, blocks, lanes): which candidates offer a swap."""
        changes = np.empty((len(searches), *blocks.shape), np.float32)

        def scan_block(number: int, slot: int) -> None:
            self._measure(blocks[number], slot)
            for search, out in zip(searches, changes, strict=True):
                _weigh(search, self.distances[slot], self.floors[slot], out[number])

        self._share_out(scan_block, len(blocks))
        return changes < 0

    def _exhaust_held(self, searches: list[Search], blocks: Ints) -> None:
        self._share_out(lambda number, _: self._measure(blocks[number], number), len(blocks))
        parallel_map(lambda search: _descend(search, blocks, self.distances, self.floors), searches)

    def _measure(self, block: Ints, slot: int) -> None:
        pairwise(self.judges, self.candidates[block], self.distances[slot])
        _row_minima(self.distances[slot].view(np.int32), self.floors[slot].view(np.int32))

    def _share_out(self, task: Callable[[int, int], object], count: int) -> None:
        """Each thread has a slot of its own, and takes the next number when it is free."""
        numbers = iter(range(count))
        parallel_map(lambda slot: [task(number, slot) for number in numbers], range(min(self.size, thread_count())))


def _shortlist(searches: list[Search], judges: Points, candidates: Points) -> Bools:
    """The candidates near the middle of their clusters. Once swaps with those are made, the scans find few more."""
    likely = np.zeros(len(candidates), np.bool_)
    for search in searches:
        clusters = len(search.medoids)
        labels = assign(candidates, candidates[search.medoids])[0]
        likely[search.medoids] = True
        for standing, judging in zip(members_of(labels, clusters), members_of(search.nearest, clusters), strict=True):
            if len(standing) and len(judging):
                sums = summed_distances(candidates[standing], judges[judging[:: 1 + len(judging) // _SHORTLIST_JUDGES]])
                likely[standing[np.argsort(sums)[: 2 + len(standing) // _SHORTLIST_ONE_IN]]] = True
    return likely


@kernel
def _row_minima(block: Ints, out: Ints) -> None:
    """On the bits of the distances, which order as they do and whose minimum vectorises."""
    for judge in range(len(block)):
        least = np.int32(2**31 - 1)
        for lane in range(block.shape[1]):
            least = min(least, block[judge, lane])
        out[judge] = least


@vector_kernel
def _weigh(search: Search, distances: Floats, floors: Floats, changes: Floats) -> tuple[int, int]:
    near, tally = within_reach(search, floors), empty_tally(search, len(changes))
    count_judges(tally, search, near, distances, near)
    return best_swap(tally, changes)


@vector_kernel
def _descend(search: Search, blocks: Ints, distances: Floats, floors: Floats) -> None:
    _, count, lanes = distances.shape
    column, changes = np.empty(count, np.float32), np.empty(lanes, np.float32)
    block = quiet = 0
    while quiet < len(blocks):
        cluster, lane = _weigh(search, distances[block], floors[block], changes)
        if cluster >= 0:
            for judge in range(count):
                column[judge] = distances[block, judge, lane]
            if swap_if_better(search, cluster, blocks[block, lane], column):
                quiet = 0
                continue
        block, quiet = (block + 1) % len(blocks), quiet + 1
