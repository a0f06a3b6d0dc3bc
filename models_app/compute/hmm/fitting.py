"""The search for the best fit: many starts, the most promising run on, and the winner's states reseated."""

import math
from dataclasses import dataclass, replace

import numpy as np

from models_app.compute.arrays import Floats, plain
from models_app.compute.errors import InputError
from models_app.compute.hmm.baum_welch import Climb
from models_app.compute.hmm.guesses import first_guess, reseated
from models_app.compute.hmm.model import Emission, Hmm, Observations
from models_app.compute.parallel import parallel_map
from models_app.compute.progress import report_progress, stage
from models_app.compute.trellis.layout import Layout

SEARCH_STEPS = 100_000
"""Starts compete on about this many steps, and the winner runs on over the rest."""

MOST_AUTOMATIC_STATES = 12

_GUESS_STEPS = 5000
_STRETCH = 500
_FINALISTS = 3
_RESEATINGS = 6
_THREADED_CELLS = 10_000


@dataclass(frozen=True)
class Effort:
    restarts: int | None = None
    max_iterations: int = 1000
    tolerance: float = 1e-4
    seed: int = 0

    def starts(self, states: int, steps: int) -> int:
        return 1 if states == 1 else self.restarts or (20 if steps * states < 50_000 else 10)


@dataclass(frozen=True)
class Fit:
    """
    observations: how many steps held anything, by weight
    traces: the log-likelihood at each iteration of each start, the winner's first
    sampled: whether the traces are of a sample of the data
    """

    hmm: Hmm
    log_likelihood: float
    observations: float
    iterations: int = 0
    converged: bool = True
    traces: tuple[Floats, ...] = ()
    sampled: bool = False

    @property
    def aic(self) -> float:
        return 2 * self.hmm.parameters() - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return math.log(max(self.observations, 1)) * self.hmm.parameters() - 2 * self.log_likelihood


def fit_states(blank: Emission, seen: Observations, states: int, effort: Effort) -> Fit:
    """The best model found with this many states, which come in their fixed order."""
    sample = _stretches(seen, SEARCH_STEPS)
    with stage(0, 1 if sample is seen else 0.5):
        climbs = _search(blank, sample, states, effort)
    best = climbs[0]
    if sample is not seen:
        with stage(0.5, 1):
            best = _climb_all(best.model.with_floors(1e-3, 1e-6), seen, effort)
    fit = _finished(best, seen, effort)
    traces = tuple(np.array(climb.trace) for climb in climbs)
    return replace(fit, hmm=fit.hmm.take(fit.hmm.emission.order()), traces=traces, sampled=sample is not seen)


def fit_each_count(blank: Emission, seen: Observations, effort: Effort, most: int) -> list[Fit]:
    """Fits with 1, 2, 3… states, until two in a row have failed to better the BIC."""
    fits: list[Fit] = []
    for states in range(1, min(most, MOST_AUTOMATIC_STATES, int(blank.observed(seen.data).sum())) + 1):
        with stage(1 - 0.8 ** (states - 1), 1 - 0.8**states, f"Trying {states} state{'s' * (states > 1)}"):
            fits.append(fit_states(blank, seen, states, effort))
        if np.argmin([fit.bic for fit in fits]) < len(fits) - 2:
            break
    return fits


def refine(model: Hmm, seen: Observations, effort: Effort) -> Fit:
    """Baum-Welch from a given model, whose zeros and order of states are kept."""
    climb = _climb_all(model, seen, effort)
    return replace(_finished(climb, seen, effort, allowed=model), traces=(np.array(climb.trace),))


def observation_count(emission: Emission, seen: Observations) -> float:
    return float(seen.step_weights() @ emission.observed(seen.data))


def _search(blank: Emission, seen: Observations, states: int, effort: Effort) -> list[Climb]:
    """Every run that was made, the best first."""
    layout = Layout(seen.data, seen.offsets, states, seen.weights)
    observed = plain(seen.data[:, blank.observed(seen.data)], seen.data.dtype)
    guide = Observations(observed, np.array([0, observed.shape[1]]), np.ones(1))
    guide = _stretches(guide, max(_GUESS_STEPS, 100 * states))
    starts = effort.starts(states, seen.steps)
    *randoms, random = np.random.default_rng([effort.seed, states]).spawn(starts + 1)
    rough = max(effort.tolerance, 1e-5 * observation_count(blank, seen))
    heat = min(effort.max_iterations, 100)
    # Threads only get in each other's way where an iteration is mostly Python.
    each = parallel_map if seen.steps * states > _THREADED_CELLS else lambda work, items: list(map(work, items))

    def attempt(number: int) -> Climb:
        report_progress(0.6 * number / starts, f"Start {number + 1} of {starts}")
        return Climb(first_guess(blank, guide.data, states, number, randoms[number]), layout).run(rough, heat)

    climbs = sorted(each(attempt, range(starts)), key=_shortfall)
    report_progress(0.6, "Running the best starts on")
    each(lambda climb: climb.run(max(effort.tolerance, rough / 30), effort.max_iterations), climbs[:_FINALISTS])
    best, failures = min(climbs, key=_shortfall), 0
    for _ in range(3 * states):
        if failures >= min(2 * (states - 1), _RESEATINGS):
            break
        report_progress(0.7 + 0.2 * failures / _RESEATINGS, "Looking for a better use of each state")
        rival = Climb(reseated(best.model, best.occupancy, failures, random), layout).run(rough, heat)
        failures += 1
        if rival.log_likelihood > best.log_likelihood + rough:
            best, failures = rival.run(max(effort.tolerance, rough / 30), effort.max_iterations), 0
            climbs.append(best)
    best.run(effort.tolerance, effort.max_iterations, _report_iteration)
    return sorted(climbs, key=_shortfall)


def _shortfall(climb: Climb) -> float:
    return -climb.log_likelihood


def _report_iteration(climb: Climb) -> None:
    report_progress(0.9 + 0.1 * climb.iterations / (climb.iterations + 50), f"Iteration {climb.iterations}")


def _climb_all(model: Hmm, seen: Observations, effort: Effort) -> Climb:
    def report(climb: Climb) -> None:
        report_progress(climb.iterations / (climb.iterations + 20), f"Iteration {climb.iterations} on all the data")

    climb = Climb(model, Layout(seen.data, seen.offsets, model.states, seen.weights))
    if not math.isfinite(climb.log_likelihood):
        raise InputError("The data cannot happen under this model: one of its zeros rules out something in the data.")
    return climb.run(effort.tolerance, effort.max_iterations, report)


def _finished(climb: Climb, seen: Observations, effort: Effort, allowed: Hmm | None = None) -> Fit:
    """Maximum likelihood makes impossible whatever the data happened not to show, such as any start but the one seen.

    The floors leave new data room to disagree, and cost the fit about 0.0002 of log-likelihood for each state.
    """
    count = observation_count(climb.model.emission, seen)
    model = climb.model.with_floors(1e-4 / max(seen.weights.sum(), 1), 1e-4 / max(count, 1), allowed)
    log_likelihood = Climb(model, climb.layout).log_likelihood
    return Fit(model, log_likelihood, count, climb.iterations, climb.has_settled(effort.tolerance))


def _stretches(seen: Observations, steps: int) -> Observations:
    """About `steps` steps, in stretches spread evenly over the data; or all of it, where that is not much more."""
    if seen.steps <= 2 * steps:
        return seen
    firsts = np.linspace(0, seen.steps - _STRETCH, steps // _STRETCH).astype(np.int64)
    kept = (firsts[:, None] + np.arange(_STRETCH)).ravel()
    owners = np.searchsorted(seen.offsets, kept, side="right") - 1
    begins = np.flatnonzero((np.diff(owners, prepend=-1) != 0) | (np.diff(kept, prepend=-2) != 1))
    return Observations(seen.data.take(kept, axis=1), np.append(begins, len(kept)), seen.weights[owners[begins]])
