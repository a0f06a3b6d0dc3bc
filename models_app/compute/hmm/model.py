"""A hidden Markov model (Rabiner 1989), and what follows from its parameters alone.

Every emission has the same methods:

    observed(data)           which steps hold anything
    score(data, scores)      fills in (states, steps) log-likelihoods, zero for a missing step
    tally(data, shares)      sums, given each state's share of each step, that add up over batches
    refit(tally)             the emission that best fits those sums
    coordinates()            arrays in which to extrapolate
    at(*coordinates)         the nearest sound emission to those
    take(states)             the emission with these states, in this order
    parted(a, b, random)     the emission with two copies of one state moved apart
    features(data, random)   (steps, features) in which to look for first guesses
    places()                 (states, features) in which states that are alike lie close
    order()                  the states in their fixed order
    parameters()             how many are free
    draw(states, random)     observations
    is_sound(states)         whether the parts fit together
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from models_app.compute.arrays import Floats, Ints
from models_app.compute.hmm.categorical import Categorical
from models_app.compute.hmm.gaussian import Gaussian
from models_app.compute.hmm.poisson import Poisson
from models_app.compute.hmm.rows import are_shares, at_least, pick
from models_app.compute.jit import kernel
from models_app.compute.trellis import Trellis, log_of

Emission: TypeAlias = Categorical | Gaussian | Poisson
Data: TypeAlias = NDArray[Any]


@dataclass(frozen=True)
class Observations:
    """data: (columns, steps), contiguous. offsets: (sequences + 1,). weights: (sequences,)."""

    data: Data
    offsets: Ints
    weights: Floats

    @property
    def steps(self) -> int:
        return self.data.shape[1]

    def step_weights(self) -> Floats:
        return np.repeat(self.weights, np.diff(self.offsets))


@dataclass(frozen=True)
class Hmm:
    """start: (states,). transitions: (states, states)."""

    start: Floats
    transitions: Floats
    emission: Emission

    @property
    def states(self) -> int:
        return len(self.start)

    def trellis(self, data: Data, offsets: Ints) -> Trellis:
        self.emission.score(data, scores := np.empty((self.states, data.shape[1])))
        return Trellis(log_of(self.start), log_of(self.transitions), scores.T, offsets)

    def take(self, states: Ints) -> "Hmm":
        return Hmm(self.start[states], self.transitions[np.ix_(states, states)], self.emission.take(states))

    def with_floors(self, start: float, moves: float, allowed: "Hmm | None" = None) -> "Hmm":
        """The model with nothing quite impossible, unless it is so in `allowed`."""
        emission = self.emission
        if isinstance(emission, Categorical):
            mask = allowed.emission.probabilities if allowed and isinstance(allowed.emission, Categorical) else 1.0
            emission = Categorical(at_least(emission.probabilities, moves / emission.probabilities.shape[1], mask))
        return Hmm(
            at_least(self.start, start, allowed.start if allowed else 1.0),
            at_least(self.transitions, moves, allowed.transitions if allowed else 1.0),
            emission,
        )

    def parameters(self) -> int:
        """How many are free. A probability that is held at zero is not."""
        chain = np.count_nonzero(self.start) - 1 + np.count_nonzero(self.transitions) - self.states
        return int(chain) + self.emission.parameters()

    def ahead(self, first: Floats, steps: int) -> Floats:
        """(steps, ..., states): the probabilities of the states, from `first` (..., states) onward."""
        beliefs = np.empty((steps, *first.shape))
        beliefs[0] = first
        for step in range(1, steps):
            beliefs[step] = beliefs[step - 1] @ self.transitions
        return beliefs

    def simulate(self, sequences: int, length: int, seed: int) -> tuple[Ints, Data]:
        """The states and the observations of sequences laid end to end."""
        random = np.random.default_rng(seed)
        cumulative = np.vstack([self.transitions, self.start]).cumsum(axis=1)
        states = _walk(cumulative, random.random((sequences, length)))
        return states, self.emission.draw(states, random)

    def is_sound(self) -> bool:
        states = self.states
        chain = are_shares(self.start, (states,)) and are_shares(self.transitions, (states, states))
        return chain and self.emission.is_sound(states)


@kernel
def _walk(cumulative: Floats, draws: Floats) -> Ints:
    """The last row of `cumulative` is the start."""
    states = np.empty(draws.shape, np.int32)
    for sequence in range(len(draws)):
        state = len(cumulative) - 1
        for step in range(draws.shape[1]):
            state = states[sequence, step] = pick(cumulative[state], draws[sequence, step])
    return states.ravel()
