"""How likely each sequence is under a chain, given its first state."""

from dataclasses import dataclass

import numpy as np

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.chain.contexts import ROOT, ContextCounts, Trace
from models_app.compute.jit import kernel


@dataclass(frozen=True)
class Scores:
    """All are (sequences,).

    steps: the moves that could be scored. One that follows a gap or an unknown symbol cannot.
    unseen: moves that never occurred in the counts, and unknown symbols.
    impossible: those of the steps that have no chance at all.
    log_likelihood: of the other steps.
    worst: the position, from 0, of the least likely step, or -1. `worst_log` is its log-probability.
    """

    steps: Ints
    unseen: Ints
    impossible: Ints
    log_likelihood: Floats
    worst: Ints
    worst_log: Floats

    @property
    def per_step(self) -> Floats:
        with np.errstate(invalid="ignore"):
            return self.log_likelihood / (self.steps - self.impossible)

    def ranking(self, most: int | None = None) -> Ints:
        """The most unusual first: by unseen steps, then by likelihood per step, so that length does not count."""
        per_step, chosen = np.nan_to_num(self.per_step, nan=np.inf), np.arange(len(self.steps))
        if most is not None and most < len(chosen):
            chosen = np.flatnonzero((self.unseen > 0) | (per_step <= np.partition(per_step, most)[most]))
        return chosen[np.lexsort((per_step[chosen], -self.unseen[chosen]))][:most]


def score(counts: ContextCounts, smoothing: float, trace: Trace, codes: Ints, offsets: Ints) -> Scores:
    """`trace` is that of these sequences. A code past the alphabet is an unknown symbol."""
    with np.errstate(divide="ignore", invalid="ignore"):
        log_totals = np.log(counts.totals + smoothing * counts.alphabet)
        seen = np.where(counts.counts > 0, np.log(counts.counts + smoothing) - log_totals[counts.parents], np.nan)
        unseen = np.log(smoothing) - log_totals
    unseen[ROOT] = -np.log(counts.alphabet) if smoothing else -np.inf
    steps = plain(codes, np.int32), plain(offsets, np.int64), trace.contexts, trace.runs
    tallies, sums = _score(*steps, seen, unseen, counts.alphabet)
    return Scores(tallies[0], tallies[1], tallies[2], sums[0], tallies[3], sums[1])


@kernel
def _score(
    codes: Ints, offsets: Ints, contexts: Ints, runs: Ints, seen: Floats, unseen: Floats, alphabet: int
) -> tuple[Ints, Floats]:
    tallies, sums = np.empty((4, len(offsets) - 1), np.int64), np.empty((2, len(offsets) - 1))
    for sequence in range(len(offsets) - 1):
        steps = strange = impossible = 0
        total, worst, worst_log, previous = 0.0, -1, np.inf, -1
        for step in range(offsets[sequence], offsets[sequence + 1]):
            code, before = codes[step], previous
            previous = code if code < alphabet else -1
            if code < 0 or (before < 0 and code < alphabet):
                continue
            value = seen[runs[step]] if runs[step] >= 0 and contexts[step] != ROOT else np.nan
            if np.isnan(value):
                strange += 1
                value = unseen[contexts[step]] if code < alphabet else -np.inf
                if value == -np.inf and code == before and contexts[step] == ROOT:
                    value = 0.0  # a state that was never left stays where it is
            steps += 1
            if value == -np.inf:
                impossible += 1
            else:
                total += value
            if value < worst_log:
                worst, worst_log = step - offsets[sequence], value
        tallies[0, sequence], tallies[1, sequence], tallies[2, sequence] = steps, strange, impossible
        tallies[3, sequence], sums[0, sequence], sums[1, sequence] = worst, total, worst_log
    return tallies, sums
