"""Starting points for Baum-Welch that differ in kind, and not only in their random numbers."""

from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter1d

from models_app.compute.arrays import Floats, Ints
from models_app.compute.cluster.kmeans import k_means
from models_app.compute.hmm.gaussian import Gaussian
from models_app.compute.hmm.model import Data, Emission, Hmm
from models_app.compute.hmm.rows import as_shares
from models_app.compute.progress import listening

# Slices come round most often, since they differ most from one draw to the next.
_STYLES = ("clusters", "spells", "slices", "restless", "draws", "slices", "draws", "slices", "spells", "slices")
_TAME_ATTEMPTS = 6


def fitted_to(blank: Emission, data: Data, shares: Floats) -> Emission:
    """The emission that best fits the data, given each state's share of each step (states, steps)."""
    emission: Any = blank.take(np.zeros(len(shares), np.int64))
    for _ in range(2):  # sums of squares are accurate only once they are taken about the right means
        emission = emission.refit(emission.tally(data, shares))
    return emission


def first_guess(blank: Emission, data: Data, states: int, attempt: int, random: np.random.Generator) -> Hmm:
    """A model from a rough sorting of the steps into states. `data` has no missing steps."""
    style, steps = _STYLES[attempt % len(_STYLES)], data.shape[1]
    features = blank.features(data, random)
    is_clustered = style in ("clusters", "restless")
    if is_clustered:  # states differ in their values
        labels = _clustered(features, states, random)
    elif style == "spells":  # states last, and may differ only in their spread or their mix of symbols
        reach = int(np.exp(random.uniform(np.log(3), np.log(np.clip(steps / states / 2, 3, 60)))))
        described = np.hstack([features, np.abs(features - np.median(features, axis=0))])
        labels = _clustered(uniform_filter1d(described, reach, axis=0), states, random)
    elif style == "slices":  # of random sizes along a random direction
        ranks = (features @ random.normal(size=features.shape[1])).argsort().argsort()
        labels = np.searchsorted(random.dirichlet(np.full(states, 2.0)).cumsum()[:-1] * steps, ranks)
    else:  # the steps nearest to a few that are drawn at random
        drawn = features[random.integers(steps, size=states)]
        labels = ((drawn**2).sum(axis=1) - 2 * features @ drawn.T).argmin(axis=1)

    # Each state gets a little of every step, since a zero would stay one. That would swamp a tight cluster's variance.
    blur = 0.0 if isinstance(blank, Gaussian) and is_clustered else random.uniform(0.05, 0.5)
    shares = random.random((states, steps)) * blur / states
    shares[labels, np.arange(steps)] += 1
    if style == "restless":
        transitions: Floats = random.dirichlet(np.ones(states), states)
    elif style == "clusters":
        seen = np.bincount(labels[:-1] * states + labels[1:], minlength=states**2).reshape(states, states)
        transitions = as_shares(seen + 1.0, 0.0)
    else:
        staying = random.uniform(0.6, 0.95)
        transitions = staying * np.eye(states) + (1 - staying) / states
    return Hmm(np.full(states, 1 / states), transitions, fitted_to(blank, data, shares))


def _clustered(features: Floats, states: int, random: np.random.Generator) -> Ints:
    # Repeats and a little noise make sure of enough distinct points.
    points = np.tile(features, (-(-states // len(features)), 1))
    points += random.normal(0, 1e-7, points.shape) * (1 + np.abs(points))
    with listening(lambda *_: None):
        return k_means(points, states, 1, int(random.integers(2**32))).labels[: len(features)]


def reseated(model: Hmm, occupancy: Floats, attempt: int, random: np.random.Generator) -> Hmm:
    """The model with its least needed state given half of another's work (after Ueda et al. 2000).

    An empty state is the least needed. Otherwise it is the smaller of the two that are most alike. After the first
    few attempts it is any state, and the transitions are shaken too.
    """
    places = model.emission.places()
    distances = np.array([((places - place) ** 2).sum(axis=1) for place in places])
    loss = distances * np.outer(occupancy, occupancy) / (occupancy[:, None] + occupancy + 1)
    loss[np.diag_indices(model.states)] = np.inf
    is_wild = attempt >= min(model.states - 1, _TAME_ATTEMPTS)
    pair = np.unravel_index(loss.argmin(), loss.shape)
    if is_wild:
        pair = (state := random.integers(model.states)), loss[state].argmin()
    spare, heir = sorted(map(int, pair), key=lambda state: occupancy[state])
    others = [state for state in np.argsort(-occupancy) if state != spare]
    split = random.choice(others) if is_wild else others[attempt]

    start, transitions = model.start.copy(), model.transitions.copy()
    for arrivals in (start, transitions.T):
        arrivals[heir] += arrivals[spare]
        arrivals[spare] = arrivals[split] = arrivals[split] / 2
    transitions[spare] = transitions[split]
    sources = np.arange(model.states)
    sources[spare] = split
    emission = model.emission.take(sources).parted(split, spare, random)
    if is_wild:
        transitions = as_shares((transitions + 0.1 / model.states) * random.exponential(size=transitions.shape) ** 2, 0)
    return Hmm(start, transitions, emission).with_floors(0.02 / model.states, 0.02 / model.states)
