"""The numbers to expect, given how likely each state is."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, ndtr, pdtr, xlogy

from models_app.compute.arrays import Floats
from models_app.compute.hmm.gaussian import Gaussian
from models_app.compute.hmm.poisson import Poisson

COVERAGE = 0.9

_HALVINGS = 36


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
    tails = np.array([1 - COVERAGE, 1 + COVERAGE])[:, None, None] / 2
    # By Cantelli's inequality, both ends lie within five standard deviations.
    ends, reach = np.stack([mean, mean]), 5 * sd + isinstance(emission, Poisson)
    for _ in range(_HALVINGS):
        reach = reach / 2
        if isinstance(emission, Poisson):
            below = np.where(ends[:, :, None] < 0, 0.0, pdtr(np.floor(np.abs(ends))[:, :, None], means))
        else:
            below = ndtr((ends[:, :, None] - means) / sds)
        ends += np.where((below * shares).sum(axis=2) < tails, reach, -reach)
    return Outlook(mean, sd, *(np.abs(ends.round()) if isinstance(emission, Poisson) else ends))
