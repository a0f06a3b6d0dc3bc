"""Where the data really was some steps after each state, beside where the chain says that it should be."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from models_app.compute.arrays import Bools, Floats, Ints, plain
from models_app.compute.chain.contexts import Trace
from models_app.compute.chain.walk import Walk
from models_app.compute.jit import kernel

_NOTABLE = 0.05
_FALSE_ALARMS = 0.05


@dataclass(frozen=True)
class Horizons:
    """`observed` and `predicted` are (horizons, shown, shown) shares of the `pairs` (horizons, shown, 1)."""

    steps: Ints
    pairs: Floats
    observed: Floats
    predicted: Floats

    def disagreements(self, scale: float) -> Bools:
        """Too wide to ignore or to be chance. Pairs n steps apart overlap, so only one in n counts as independent."""
        independent = self.pairs * scale / self.steps[:, None, None]
        middle, apart = (self.observed + self.predicted) / 2, np.abs(self.observed - self.predicted)
        errors = special.ndtri(_FALSE_ALARMS / 2 / max(int(np.count_nonzero(middle > 0)), 1))
        return (apart >= _NOTABLE) & (apart**2 * independent > errors**2 * middle * (1 - middle))


def check_horizons(
    walk: Walk, trace: Trace, codes: Ints, offsets: Ints, weights: Floats | None, shown: Ints, steps: Ints, ended: bool
) -> Horizons:
    """With `ended`, a sequence stays in its last state for ever. `steps` must rise."""
    slots = np.full(walk.states + 1, len(shown), np.int32)
    slots[shown], slots[-1] = np.arange(len(shown)), -1
    given = np.empty(0) if weights is None else plain(weights, np.float64)
    data = plain(codes, np.int32), plain(offsets, np.int64), given, trace.runs, walk.node_of, slots, len(shown)
    (observed, starts), predicted = _pairs(*data, walk.nodes, plain(steps, np.int64), ended), []
    for step, origins in zip(steps, starts.T, strict=True):
        now = origins[:, None] * (walk.state_of[:, None] == shown)
        for _ in range(step):
            now = walk.step(now)
        predicted.append(walk.over_states(now)[shown].T)
    pairs = observed.sum(axis=2, keepdims=True)
    with np.errstate(invalid="ignore", divide="ignore"):
        return Horizons(steps, pairs, observed[..., :-1] / pairs, np.array(predicted) / pairs)


@kernel
def _pairs(
    codes: Ints,
    offsets: Ints,
    weights: Floats,
    runs: Ints,
    node_of: Ints,
    slots: Ints,
    shown: int,
    nodes: int,
    horizons: Ints,
    ended: bool,
) -> tuple[Floats, Floats]:
    moved, origins = np.zeros((len(horizons), shown, shown + 1)), np.zeros((nodes, len(horizons)))
    for sequence in range(len(offsets) - 1):
        last = offsets[sequence + 1] - 1
        for step in range(offsets[sequence], last):
            origin = slots[codes[step]]
            if not 0 <= origin < shown:
                continue
            weight = weights[step] if len(weights) else 1.0
            node = np.uint64(node_of[runs[step]] if runs[step] > 0 else codes[step])
            for horizon in range(len(horizons)):
                later = step + horizons[horizon]
                target = slots[codes[np.uint64(min(later, last))]]
                if target >= 0 and (ended or later <= last):
                    moved[horizon, np.uint64(origin), np.uint64(target)] += weight
                    origins[node, horizon] += weight
    return moved, origins
