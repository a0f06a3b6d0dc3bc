"""Deals sequences out to SIMD lanes, cutting long ones into pieces."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models_app.compute.arrays import Bools, Floats, Ints, plain
from models_app.compute.parallel import spans
from models_app.compute.trellis.potentials import tasks

_FEWEST_LANES = 8
_SHORTEST_PIECE, _LONGEST_PIECE = 256, 1024
_RUN_UP = 48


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
        longest = np.clip(self.offsets[-1] // 64, _SHORTEST_PIECE, _LONGEST_PIECE)
        parts = -(-lengths // longest)
        self.owners: Ints = np.repeat(np.arange(len(lengths)), parts)
        rank = np.arange(len(self.owners)) - (np.cumsum(parts) - parts)[self.owners]
        self._firsts = self.offsets[self.owners] + rank * lengths[self.owners] // parts[self.owners]
        self.lengths: Ints = np.diff(self._firsts, append=self.offsets[-1])
        self.opens: Bools = rank == 0
        self.seams: Ints = np.flatnonzero(rank)
        """The pieces that continue the one before them."""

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
        return self._deal(self.seams - 1, self._firsts[self.seams] - _RUN_UP, np.full(len(self.seams), _RUN_UP))

    @cached_property
    def run_outs(self) -> list[Batch]:
        """The first few steps of each piece that begins at a seam."""
        return self._deal(self.seams, self._firsts[self.seams], np.full(len(self.seams), _RUN_UP))

    def _deal(self, pieces: Ints, firsts: Ints, lengths: Ints) -> list[Batch]:
        batches = []
        # Few states need many lanes to make a matrix product worth its call.
        most = 128 if self.states < 8 else 64 if self.states < 32 else 32
        pairs = max(-(-len(pieces) // (2 * most)), 1)
        lanes = max(-(-len(pieces) // (2 * pairs * 32)) * 32, 32)
        for first, stop in spans(len(pieces), lanes):
            within = np.minimum(np.arange(lengths[first])[:, None], lengths[first:stop] - 1)
            steps = (firsts[first:stop] + within).ravel()
            batches.append(Batch(pieces[first:stop], lengths[first:stop], self.data.take(steps, axis=1)))
        return batches
