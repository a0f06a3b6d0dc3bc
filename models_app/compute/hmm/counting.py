"""A model counted from steps whose states are known."""

from dataclasses import replace
from typing import Any

import numpy as np

from models_app.compute.arrays import Ints, plain
from models_app.compute.hmm.categorical import Categorical
from models_app.compute.hmm.fitting import Fit, observation_count
from models_app.compute.hmm.gaussian import Gaussian
from models_app.compute.hmm.model import Emission, Hmm, Observations
from models_app.compute.hmm.rows import as_shares
from models_app.compute.parallel import spans
from models_app.compute.trellis import forward

_CELLS_AT_ONCE = 1 << 21
_NEVER_SEEN = 1e-13
"""Too small to show beside any count, but it lets new data do what the old never did."""


def count_states(blank: Emission, seen: Observations, labels: Ints, states: int, smoothing: float = 0.0) -> Fit:
    """`labels` (steps,) are negative where the state is not known. `smoothing` is added to every count."""
    weights = seen.step_weights() * (labels >= 0)
    known, firsts = np.maximum(labels, 0).astype(np.int64), seen.offsets[:-1]
    moved = weights[1:] * (labels[:-1] >= 0)
    moved[firsts[1:] - 1] = 0
    moves = np.bincount(known[:-1] * states + known[1:], moved, states**2).reshape(states, states)
    overall = as_shares(np.bincount(known, weights, states).astype(float), 1 / states)
    start = as_shares(np.bincount(known[firsts], weights[firsts], states) + smoothing, overall)

    def tally(emission: Any, first: int, stop: int) -> Any:
        shares = (known[first:stop] == np.arange(states)[:, None]) * weights[first:stop]
        return emission.tally(plain(seen.data[:, first:stop], seen.data.dtype), shares)

    emission = blank.take(np.zeros(states, np.int64))
    if isinstance(emission, Gaussian):  # a known state cannot be lured onto one value, so it needs little of a floor
        emission = replace(emission, floors=emission.floors / 100)
    for _ in range(2):  # sums of squares are accurate only once they are taken about the right means
        sums: Any = sum(tally(emission, *span) for span in spans(seen.steps, _CELLS_AT_ONCE // states))
        emission = emission.refit(sums + smoothing if isinstance(emission, Categorical) else sums)
    model = Hmm(start, as_shares(moves + smoothing, overall), emission).with_floors(_NEVER_SEEN, _NEVER_SEEN)
    log_likelihoods = forward(model.trellis(seen.data, seen.offsets)).log_likelihoods
    return Fit(model, float(log_likelihoods @ seen.weights), observation_count(blank, seen))
