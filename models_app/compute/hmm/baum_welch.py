"""Expectation-maximisation from one starting point (Baum, Petrie, Soules and Weiss 1970)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from models_app.compute.arrays import Floats
from models_app.compute.hmm.model import Hmm
from models_app.compute.hmm.rows import as_shares
from models_app.compute.trellis import log_of
from models_app.compute.trellis.layout import Layout
from models_app.compute.trellis.smoothing import expect

_LANES_RETRY = 10
_ROUNDING = 1e-13


class Climb:
    """A run of Baum-Welch that can be paused and taken up again. A zero in the first model stays zero.

    trace: the log-likelihood of the first model and of each since. The last is that of `model`.
    occupancy: the expected number of steps in each state under `model`.
    """

    def __init__(self, model: Hmm, layout: Layout) -> None:
        self.layout = layout
        self.trace: list[float] = []
        self._in_lanes = True
        self._weigh(model)

    @property
    def log_likelihood(self) -> float:
        return self.trace[-1]

    @property
    def iterations(self) -> int:
        return len(self.trace) - 1

    @property
    def occupancy(self) -> Floats:
        return self._starts + self._moves.sum(axis=0)

    def has_settled(self, tolerance: float) -> bool:
        """Whether the last iteration gained less than `tolerance`, or so little that rounding hides it."""
        return self.iterations > 0 and self.trace[-1] - self.trace[-2] < max(tolerance, _ROUNDING * abs(self.trace[-1]))

    def improved(self) -> Hmm:
        start, transitions = as_shares(self._starts, self.model.start), as_shares(self._moves, self.model.transitions)
        return Hmm(start, transitions, self.model.emission.refit(self._tally))

    def run(self, tolerance: float, most_iterations: int, on_step: Callable[["Climb"], None] | None = None) -> "Climb":
        while self.iterations < most_iterations and not self.has_settled(tolerance):
            self._weigh(self.improved())
            if on_step:
                on_step(self)
        return self

    def _weigh(self, model: Hmm) -> None:
        emission: Any = model.emission
        try_lanes = self._in_lanes or len(self.trace) % _LANES_RETRY == 0
        chain = log_of(model.start), log_of(model.transitions)
        found = expect(*chain, self.layout, emission.score, emission.tally, try_lanes)
        self.model, self._in_lanes = model, found.in_lanes
        self._starts, self._moves, self._tally = found.starts, found.transitions, sum(found.tallies)
        weights = self.layout.weights
        self.trace.append(float(np.where(weights > 0, found.log_likelihoods, 0.0) @ weights))
