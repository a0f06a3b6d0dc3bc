"""Deals sequences out to SIMD lanes, cutting long ones into pieces."""

from dataclasses import dataclass
from functools import cached_property
from threading import get_ident
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models_app.compute.arrays import Bools, Floats, Ints, plain
from models_app.compute.trellis.potentials import tasks

_FEWEST_LANES = 8
_SHORTEST_PIECE, _LONGEST_PIECE = 256, 1500
_SHORTEST_RUN_UP = 64
_LANE_GROUP, _CACHE_LINE = 32, 8
_CELLS_A_BATCH, _CELLS_A_STEP = 1 << 16, 1 << 13


@dataclass(frozen=True)
class Batch:
    """Pieces side by side, longest first. `data` is (columns, steps * lanes); a short lane repeats its last step."""

    pieces: Ints
    lengths: Ints
    data: NDArray[Any]


class Layout:
    """Data of shape (columns, steps), arranged once for any number of passes. Empty sequences have no pieces."""

    def __init__(self, data: NDArray[Any], offsets: Ints, states: int, weights: Floats | None = None) -> None:
        self.data, self.offsets, self.states = data, plain(offsets, np.int64), states
        self.weights = np.ones(len(offsets) - 1) if weights is None else plain(weights, np.float64)
        lengths = np.diff(self.offsets)
        # Few states need more lanes to make a matrix product worth its call. Batches come in pairs, for two threads.
        self._least_lanes = _LANE_GROUP * (2 if states < 8 else 1)
        pairs = 1 + self.offsets[-1] // (2 * self._least_lanes * _LONGEST_PIECE)
        longest = max(1 + self.offsets[-1] // (2 * self._least_lanes * pairs), _SHORTEST_PIECE)
        self._run_up = max(longest // 7, _SHORTEST_RUN_UP)
        parts = -(-lengths // longest)
        self.owners: Ints = np.repeat(np.arange(len(lengths)), parts)
        rank = np.arange(len(self.owners)) - (np.cumsum(parts) - parts)[self.owners]
        self._firsts = self.offsets[self.owners] + rank * lengths[self.owners] // parts[self.owners]
        self.lengths: Ints = np.diff(self._firsts, append=self.offsets[-1])
        self.opens: Bools = rank == 0
        self.seams: Ints = np.flatnonzero(rank)
        """The pieces that continue the one before them."""
        self._memory: dict[int, Floats] = {}

    @property
    def fills_lanes(self) -> bool:
        return len(self.owners) >= _FEWEST_LANES

    @cached_property
    def runs(self) -> list[tuple[Ints, Floats]]:
        """The offsets and weights of whole sequences, for passes that are made one step at a time."""
        runs = tasks(self.offsets)
        ends = np.cumsum([len(offsets) - 1 for offsets in runs])
        return list(zip(runs, np.split(self.weights, ends[:-1]), strict=True))

    @cached_property
    def batches(self) -> list[Batch]:
        pieces = np.argsort(-self.lengths, kind="stable")
        return self._deal(pieces, self._firsts[pieces], self.lengths[pieces])

    @cached_property
    def run_ups(self) -> list[Batch]:
        """The last few steps of each piece that ends at a seam."""
        return self._deal(
            self.seams - 1, self._firsts[self.seams] - self._run_up, np.full(len(self.seams), self._run_up)
        )

    @cached_property
    def run_outs(self) -> list[Batch]:
        """The first few steps of each piece that begins at a seam."""
        return self._deal(self.seams, self._firsts[self.seams], np.full(len(self.seams), self._run_up))

    @cached_property
    def cut(self) -> list[Batch]:
        """The pieces of the sequences that were cut."""
        pieces = np.union1d(self.seams - 1, self.seams)
        pieces = pieces[np.argsort(-self.lengths[pieces], kind="stable")]
        return self._deal(pieces, self._firsts[pieces], self.lengths[pieces])

    def workspace(self, batch: Batch) -> tuple[Floats, Floats]:
        """This thread's cells and beliefs for a batch. Fresh memory would cost as much as the pass that fills it."""
        steps, lanes = int(batch.lengths[0]), len(batch.pieces)
        cells, size = self.states * steps * lanes, self.states * (2 * steps + 1) * lanes
        memory = self._memory.get(get_ident())
        if memory is None or len(memory) < size:
            memory = np.empty(size + _CACHE_LINE)
            memory = self._memory[get_ident()] = memory[-memory.ctypes.data // 8 % _CACHE_LINE :]
        return memory[:cells].reshape(-1, steps, lanes), memory[cells:size].reshape(steps + 1, -1, lanes)

    def _deal(self, pieces: Ints, firsts: Ints, lengths: Ints) -> list[Batch]:
        batches, first = [], 0
        while first < len(pieces):
            longest = int(lengths[first])
            # Enough lanes to outweigh each call, and few enough to stay in the cache and to keep two threads busy.
            wanted = min(_CELLS_A_BATCH // longest, _CELLS_A_STEP) // self.states
            wanted = min(max(wanted, self._least_lanes), len(pieces) // 2 + _LANE_GROUP - 1)
            stop = first + max(wanted // _LANE_GROUP, 1) * _LANE_GROUP
            within = np.minimum(np.arange(longest)[:, None], lengths[first:stop] - 1)
            steps = (firsts[first:stop] + within).ravel()
            batches.append(Batch(pieces[first:stop], lengths[first:stop], self.data.take(steps, axis=1)))
            first = stop
        return batches
