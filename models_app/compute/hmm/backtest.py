"""Models of symbols, each fitted on the past and made to predict the same later steps, one at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from models_app.compute.arrays import Bools, Floats, Ints, plain
from models_app.compute.chain.counting import count_contexts
from models_app.compute.hmm.categorical import Categorical
from models_app.compute.hmm.fitting import Effort, fit_states
from models_app.compute.hmm.model import Observations
from models_app.compute.hmm.window import count_windows, favourites
from models_app.compute.parallel import spans
from models_app.compute.trellis import forward

_CELLS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Predictions:
    """For each tested step: the chance given to what happened, and the symbol that was thought most likely."""

    chances: Floats
    guesses: Ints


@dataclass(frozen=True)
class Trial:
    """`held_out` (steps,) marks an ending of each sequence, which may be all of it or none."""

    codes: Ints
    offsets: Ints
    weights: Floats
    alphabet: int
    held_out: Bools

    @property
    def tested(self) -> Ints:
        """The held-out steps that have a symbol before them to go by."""
        follows = np.append(False, self.codes[:-1] >= 0)
        follows[self.offsets[:-1]] = False
        return np.flatnonzero(self.held_out & follows & (self.codes >= 0))

    @property
    def past(self) -> tuple[Ints, Ints, Floats]:
        """The codes, offsets and weights to learn from."""
        kept = ~self.held_out
        return self.codes[kept], np.unique(np.append(0, kept.cumsum())[self.offsets]), self.weights[kept]

    def commonest(self) -> Predictions:
        codes, _, weights = self.past
        counts, actual = np.bincount(codes[codes >= 0], weights[codes >= 0], self.alphabet), self.codes[self.tested]
        return Predictions(counts[actual] / counts.sum(), np.full(len(actual), counts.argmax()))

    def chains(self, longest: int, smoothing: float) -> Iterator[Predictions]:
        """Of each order from 1."""
        codes, offsets, weights = self.past
        counts, tested = count_contexts(codes, offsets, self.alphabet, longest, weights), self.tested
        best = favourites(counts)
        for order in range(1, longest + 1):
            contexts, runs, _ = counts.trace(self.codes, self.offsets, order)
            seen, totals = np.where(runs[tested] >= 0, counts.counts[runs[tested]], 0), counts.totals[contexts[tested]]
            yield Predictions((seen + smoothing) / (totals + smoothing * self.alphabet), best[contexts[tested]])

    def window(self, width: int) -> Predictions:
        codes, offsets, weights = self.past
        windows, tested = count_windows(codes, offsets, self.alphabet, width, weights), self.tested
        contexts = windows.runs.trace(self.codes, self.offsets).contexts[tested]
        return Predictions(windows.blended(contexts, self.codes[tested]), windows.favourites[contexts])

    def hidden(self, states: int, effort: Effort) -> Predictions:
        """Each prediction is from the filtered state of the step before, which has seen nothing later."""
        codes, offsets, weights = self.past
        seen = Observations(plain(codes, np.int32)[None], offsets, weights[offsets[:-1]])
        model, tested = fit_states(Categorical.blank(self.alphabet), seen, states, effort).hmm, self.tested
        assert isinstance(model.emission, Categorical)
        filtered = forward(model.trellis(plain(self.codes, np.int32)[None], self.offsets))
        following, before = model.transitions @ model.emission.probabilities, filtered.probabilities[tested - 1]
        blocks = spans(len(tested), 1 + _CELLS_AT_ONCE // self.alphabet)
        guesses = [(before[first:stop] @ following).argmax(axis=1) for first, stop in blocks]
        return Predictions(np.exp(filtered.evidence[tested]), np.concatenate(guesses))
