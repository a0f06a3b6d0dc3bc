"""Expectation-maximisation from one starting point (Baum, Petrie, Soules and Weiss 1970)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from models_app.compute.arrays import Floats
from models_app.compute.hmm.model import Hmm
from models_app.compute.hmm.rows import as_shares
from models_app.compute.trellis import log_of
from models_app.compute.trellis.layout import Layout
from models_app.compute.trellis.smoothing import Method, expect

_PLAIN_ITERATIONS, _CYCLE = 10, 3
_METHOD_RETRY = 20
_ROUNDING = 1e-10


class Climb:
    """A run of Baum-Welch that can be paused and taken up again. A zero in the first model stays zero.

    trace: the log-likelihood of the first model and of each since. The last is that of `model`.
    occupancy: the expected number of steps in each state under `model`.
    """

    def __init__(self, model: Hmm, layout: Layout) -> None:
        self.layout = layout
        self.trace: list[float] = []
        self._method, self._previous, self._longest_stride = Method.GUESSES, model, 4.0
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
        """Whether the last iteration, or cycle of them, gained less than `tolerance` or than rounding can hide."""
        back = _CYCLE if self.iterations > _PLAIN_ITERATIONS else 1
        least = max(tolerance, _ROUNDING * abs(self.log_likelihood))
        return self.iterations > 0 and self.log_likelihood - self.trace[-1 - back] < least

    def improved(self) -> Hmm:
        start, transitions = as_shares(self._starts, self.model.start), as_shares(self._moves, self.model.transitions)
        return Hmm(start, transitions, self.model.emission.refit(self._tally))

    def run(self, tolerance: float, most_iterations: int, on_step: Callable[["Climb"], None] | None = None) -> "Climb":
        while self.iterations < most_iterations and not self.has_settled(tolerance):
            self._step()
            if on_step:
                on_step(self)
        return self

    def _step(self) -> None:
        """Every third step tries a leap along the last two (SQUAREM, Varadhan and Roland 2008)."""
        previous, following = self._previous, self.improved()
        self._previous = self.model
        if self.iterations > _PLAIN_ITERATIONS and self.iterations % _CYCLE == 0:
            leap, stride = _leap(previous, self.model, following, self._longest_stride)
            gained = self._weigh(leap, at_least=self.log_likelihood)
            self._longest_stride = max(self._longest_stride, 3 * stride) if gained else max(stride / 3, 2)
            if gained:
                return
        self._weigh(following)

    def _weigh(self, model: Hmm, at_least: float = -np.inf) -> bool:
        """Move to the model, unless its log-likelihood falls short."""
        emission: Any = model.emission
        first_try = self._method if len(self.trace) % _METHOD_RETRY else Method.GUESSES
        chain = log_of(model.start), log_of(model.transitions)
        found = expect(*chain, self.layout, emission.score, emission.tally, first_try)
        weights = self.layout.weights
        log_likelihood = float(np.where(weights > 0, found.log_likelihoods, 0.0) @ weights)
        if self.trace and not log_likelihood >= at_least:
            return False
        self.model, self._method = model, found.method
        self._starts, self._moves, self._tally = found.starts, found.transitions, np.sum(found.tallies, axis=0)
        self.trace.append(log_likelihood)
        return True


def _leap(first: Hmm, second: Hmm, third: Hmm, longest: float) -> tuple[Hmm, float]:
    """Where three models in a row are heading, and how many steps' worth that is. Square roots keep zeros at zero."""
    parts = zip(
        *([np.sqrt(each.transitions), *each.emission.coordinates()] for each in (first, second, third)), strict=True
    )
    curves = [(one, two - one, (three - two) - (two - one)) for one, two, three in parts]
    _, speed, bend = curves[0]
    stride = min(max(float(np.linalg.norm(speed) / (np.linalg.norm(bend) + 1e-100)), 1.0), longest)
    roots, *emission = (origin + 2 * stride * speed + stride**2 * bend for origin, speed, bend in curves)
    return Hmm(third.start, as_shares(roots**2, third.transitions), third.emission.at(*emission)), stride
