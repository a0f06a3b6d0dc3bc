"""What is known of each step from its past alone."""

from dataclasses import dataclass

import numpy as np

from models_app.compute.arrays import Floats
from models_app.compute.parallel import parallel_map
from models_app.compute.trellis.potentials import Trellis, sequence_sums, tasks
from models_app.compute.trellis.stepwise import filter_steps


@dataclass(frozen=True)
class Filtered:
    """
    probabilities: (steps, states), given the observations up to and including each step
    evidence: (steps,), the log-likelihood of each observation given those before it; -inf where it cannot happen
    log_likelihoods: (sequences,), the log of the summed weight of every path
    """

    probabilities: Floats
    evidence: Floats
    log_likelihoods: Floats


def forward(trellis: Trellis) -> Filtered:
    cells = np.array(trellis.scores.T, np.float64, order="C")
    evidence = np.empty(cells.shape[1])
    parallel_map(lambda offsets: filter_steps(*trellis.chain(), cells, offsets, evidence), tasks(trellis.offsets))
    return Filtered(np.maximum(cells, 0.0, out=cells).T, evidence, sequence_sums(evidence, trellis.offsets))
