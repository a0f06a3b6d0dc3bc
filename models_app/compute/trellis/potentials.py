"""What every pass over a trellis is given."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from models_app.compute.arrays import Floats, Ints, plain

_STEPS_PER_TASK = 16_384


@dataclass(frozen=True)
class Trellis:
    """Sequences laid end to end. A path's weight is the exponential of the sum of its potentials.

    log_start: (states,)
    log_transitions: (states, states), from the row's state to the column's
    scores: (steps, states), the log-likelihood of each step's observation; zeros where it is missing
    offsets: (sequences + 1,), where each sequence begins and the last one ends

    Any potential may be -inf. One for ending in a state belongs in the scores of each last step.
    """

    log_start: Floats
    log_transitions: Floats
    scores: Floats
    offsets: Ints

    def __post_init__(self) -> None:
        steps, states = self.scores.shape
        if self.log_start.shape != (states,) or self.log_transitions.shape != (states, states) or not states:
            raise ValueError("The potentials disagree about the number of states.")
        if self.offsets[0] != 0 or self.offsets[-1] != steps or (np.diff(self.offsets) < 0).any():
            raise ValueError("The offsets do not cover the steps.")

    def chain(self) -> tuple[Floats, Floats]:
        """The start and the transitions, as kernels take them."""
        return plain(self.log_start, np.float64), plain(self.log_transitions, np.float64)


def log_of(probabilities: Floats) -> Floats:
    """The logarithm, which for zero is -inf and no cause for a warning."""
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


def tasks(offsets: Ints) -> list[Ints]:
    """The offsets in runs of whole sequences, each run worth handing to a thread."""
    offsets = plain(offsets, np.int64)
    if offsets[-1] <= _STEPS_PER_TASK:
        return [offsets]
    cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], _STEPS_PER_TASK))
    return [offsets[first : last + 1] for first, last in pairwise(np.unique([*cuts, len(offsets) - 1]))]


def sequence_sums(values: Floats, offsets: Ints) -> Floats:
    """The sum of each sequence's values, which for an empty one is zero."""
    sums = np.zeros(len(offsets) - 1)
    filled = offsets[1:] > offsets[:-1]
    sums[filled] = np.add.reduceat(values, offsets[:-1][filled])
    return sums
