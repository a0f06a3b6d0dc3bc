"""The numbers to expect, given how likely each state is."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, pdtr, xlogy

from models_app.compute.arrays import Floats, plain
from models_app.compute.hmm.gaussian import Gaussian
from models_app.compute.hmm.poisson import Poisson
from models_app.compute.jit import kernel

COVERAGE = 0.9

_TAILS = ((1 - COVERAGE) / 2, (1 + COVERAGE) / 2)
_FARTHEST = 5
"""By Cantelli's inequality, both ends lie within this many standard deviations."""
_MOST_STEPS, _CLOSE_ENOUGH = 60, 1e-12


@dataclass(frozen=True)
class Outlook:
    """Each is (cases, columns). `low` to `high` is the central interval that holds `COVERAGE` of the mixture."""

    mean: Floats
    sd: Floats
    low: Floats
    high: Floats


def moments(emission: Gaussian | Poisson) -> tuple[Floats, Floats]:
    """Each state's means and standard deviations, (states, columns)."""
    if isinstance(emission, Gaussian):
        return emission.means, emission.sds
    return emission.rates[:, None], np.sqrt(emission.rates)[:, None]


def densities(emission: Gaussian | Poisson, column: int, values: Floats) -> Floats:
    """(states, values): each state's density, or its probability of a count."""
    means, sds = (part[:, column, None] for part in moments(emission))
    if isinstance(emission, Poisson):
        return np.exp(xlogy(values, means) - means - gammaln(values + 1))
    return np.exp(-0.5 * np.clip((values - means) / sds, -40, 40) ** 2) / (sds * np.sqrt(2 * np.pi))


def outlook(emission: Gaussian | Poisson, beliefs: Floats) -> Outlook:
    """`beliefs` is (cases, states)."""
    means, sds = moments(emission)
    mean, shares = beliefs @ means, beliefs[:, :, None]
    sd = np.sqrt((shares * (sds**2 + (means - mean[:, None]) ** 2)).sum(axis=1))
    if isinstance(emission, Gaussian):
        low, high = _normal_ends(*(plain(part, np.float64) for part in (beliefs, means, sds, mean, sd)))
        return Outlook(mean, sd, low, high)
    # Each end is the least count that is enough, found by halving.
    tails, reach = np.array(_TAILS)[:, None, None], np.ceil(_FARTHEST * sd) + 1
    short, enough = (np.stack([end, end]) for end in (np.maximum(mean // 1 - reach, -1), mean // 1 + reach))
    while (enough - short).max(initial=0) > 1:
        middle = np.ceil((short + enough) / 2)
        is_short = (pdtr(middle[:, :, None], means) * shares).sum(axis=2) < tails
        short, enough = np.where(is_short, middle, short), np.where(is_short, enough, middle)
    return Outlook(mean, sd, *np.abs(enough))


@kernel
def _normal_ends(beliefs: Floats, means: Floats, sds: Floats, mean: Floats, sd: Floats) -> Floats:
    """(2, cases, columns), by Newton's method, which gives way to halving where it would leave the known bounds."""
    ends = np.empty((2, *mean.shape))
    for side, case, column in np.ndindex(ends.shape):
        centre, spread = mean[case, column], sd[case, column]
        low, high = centre - _FARTHEST * spread, centre + _FARTHEST * spread
        end = centre + (1.5 if side else -1.5) * spread
        for _ in range(_MOST_STEPS):
            excess, density = -_TAILS[side], 0.0
            for state in range(len(means)):
                standard = (end - means[state, column]) / (sds[state, column] * math.sqrt(2))
                excess += beliefs[case, state] * math.erfc(-standard) / 2
                density += beliefs[case, state] * math.exp(-(standard**2)) / sds[state, column]
            if abs(excess) < _CLOSE_ENOUGH:
                break
            low, high = (end, high) if excess < 0 else (low, end)
            end -= excess * math.sqrt(2 * math.pi) / density
            end = end if low < end < high else (low + high) / 2
        ends[side, case, column] = end
    return ends
