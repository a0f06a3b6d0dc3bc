"""The search for the best fit: many starts, the most promising run on, and the winner's states reseated."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from models_app.compute.arrays import Floats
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
CLOSE_BIC = 6
"""A smaller difference is not strong evidence."""

_GUESS_STEPS = 5000
_STRETCH = 500
_ROUGH_GAIN, _HEAT_ITERATIONS = 3e-5, 60
_THREADED_CELLS = 10_000


@dataclass(frozen=True)
class Effort:
    restarts: int | None = None
    max_iterations: int = 1000
    tolerance: float = 1e-4
    seed: int = 0

    def starts(self, states: int, steps: int) -> int:
        return 1 if states == 1 else self.restarts or int(np.clip(300_000 // max(steps * states, 1), 10, 60))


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


def fit_states(blank: Emission, seen: Observations, states: int, effort: Effort, to_beat: Hmm | None = None) -> Fit:
    """The best model found with this many states, which come in their fixed order."""
    sample = _stretches(seen, SEARCH_STEPS)
    with stage(0, 1 if sample is seen else 0.5):
        climbs = _Search(blank, sample, states, effort).run(to_beat)
    best = climbs[0]
    if sample is not seen:
        with stage(0.5, 1):
            best = _climb_all(best.model.with_floors(1e-3, 1e-6), seen, effort)
    fit = _finished(best, seen, effort)
    traces = tuple(np.array(climb.trace) for climb in climbs)
    return replace(fit, hmm=fit.hmm.take(fit.hmm.emission.order()), traces=traces, sampled=sample is not seen)


def fit_each_count(blank: Emission, seen: Observations, effort: Effort, most: int) -> list[Fit]:
    """Quick fits with 1, 2, 3… states, until two in a row fail to better the BIC. Close calls then get full effort."""
    fits: list[Fit] = []
    for states in range(1, min(most, MOST_AUTOMATIC_STATES, int(blank.observed(seen.data).sum())) + 1):
        restarts = effort.restarts or max(effort.starts(states, seen.steps) // 4, 4)
        quick = replace(effort, restarts=restarts, tolerance=max(effort.tolerance, 3e-6 * seen.steps, 0.01))
        with stage(0.8 - 0.8**states, 0.8 - 0.8 ** (states + 1), f"Trying {states} state{'s' * (states > 1)}"):
            fits.append(fit_states(blank, seen, states, quick))
        if np.argmin([fit.bic for fit in fits]) < len(fits) - 2:
            break
    close = [fit for fit in fits if fit.bic < min(each.bic for each in fits) + CLOSE_BIC]
    for place, rough in enumerate(close):
        with stage(0.8 + 0.2 * place / len(close), 0.8 + 0.2 * (place + 1) / len(close)):
            fits[rough.hmm.states - 1] = fit_states(blank, seen, rough.hmm.states, effort, rough.hmm)
    return fits


def refine(model: Hmm, seen: Observations, effort: Effort) -> Fit:
    """Baum-Welch from a given model, whose zeros and order of states are kept."""
    climb = _climb_all(model, seen, effort)
    return replace(_finished(climb, seen, effort, allowed=model), traces=(np.array(climb.trace),))


def observation_count(emission: Emission, seen: Observations) -> float:
    return float(seen.step_weights() @ emission.observed(seen.data))


class _Search:
    """`climbs` holds every start, and every rival that overtook the best of them."""

    def __init__(self, blank: Emission, seen: Observations, states: int, effort: Effort) -> None:
        self.blank, self.seen, self.states, self.effort = blank, seen, states, effort
        self.layout = Layout(seen.data, seen.offsets, states, seen.weights)
        self.starts = effort.starts(states, seen.steps)
        self.random = np.random.default_rng([effort.seed, states])
        self.rough = max(effort.tolerance, _ROUGH_GAIN * observation_count(blank, seen))
        self.climbs: list[Climb] = []

    @property
    def best(self) -> Climb:
        return min(self.climbs, key=_shortfall)

    def run(self, to_beat: Hmm | None) -> list[Climb]:
        """The best first."""
        self._start()
        self.climbs += [self._heat(to_beat)] if to_beat else []
        report_progress(0.5, "Running the best starts on")
        self._each(self._run_on, sorted(self.climbs, key=_shortfall)[: max(self.starts // 4, 3)])
        self._reseat()
        self.best.run(self.effort.tolerance, self.effort.max_iterations, _report_iteration)
        return sorted(self.climbs, key=_shortfall)

    def _start(self) -> None:
        observed = self.seen.data.compress(self.blank.observed(self.seen.data), axis=1)
        whole = Observations(observed, np.array([0, observed.shape[1]]), np.ones(1))
        guide, randoms = _stretches(whole, max(_GUESS_STEPS, 100 * self.states)), self.random.spawn(self.starts)

        def attempt(number: int) -> Climb:
            report_progress(0.5 * number / self.starts, f"Start {number + 1} of {self.starts}")
            return self._heat(first_guess(self.blank, guide.data, self.states, number, randoms[number]))

        self.climbs = self._each(attempt, range(self.starts))

    def _reseat(self) -> None:
        patience, failures = min(self.starts, 8 * (self.states - 1)), 0
        for _ in range(2 * (self.states + patience)):
            if failures >= patience:
                break
            report_progress(0.7 + 0.2 * failures / patience, "Looking for a better use of each state")
            best = self.best
            pair = [reseated(best.model, best.occupancy, failures + turn, self.random) for turn in range(2)]
            failures = 0 if self._overtakes(min(self._each(self._heat, pair), key=_shortfall)) else failures + 2
        # With few sequences, the start settles on one state before the states have found their places.
        self._overtakes(self._run_on(Climb(self.best.model.with_floors(start=1, moves=0), self.layout)))

    def _overtakes(self, rival: Climb) -> bool:
        if is_ahead := rival.log_likelihood > self.best.log_likelihood + self.rough / 3:
            self.climbs.append(self._run_on(rival))
        return is_ahead

    def _heat(self, model: Hmm) -> Climb:
        return Climb(model, self.layout).run(self.rough, min(self.effort.max_iterations, _HEAT_ITERATIONS))

    def _run_on(self, climb: Climb) -> Climb:
        return climb.run(max(self.effort.tolerance, self.rough / 30), self.effort.max_iterations)

    def _each(self, work: Callable[[Any], Climb], items: Iterable[Any]) -> list[Climb]:
        """Threads only get in each other's way where an iteration is mostly Python."""
        return parallel_map(work, items) if self.seen.steps * self.states > _THREADED_CELLS else list(map(work, items))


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
