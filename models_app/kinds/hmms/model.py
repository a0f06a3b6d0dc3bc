"""What is stored of a hidden Markov model or a window model."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats, Ints
from models_app.compute.errors import InputError
from models_app.compute.hmm.categorical import Categorical
from models_app.compute.hmm.fitting import Fit
from models_app.compute.hmm.gaussian import Gaussian
from models_app.compute.hmm.model import Hmm
from models_app.compute.hmm.rows import are_shares
from models_app.compute.hmm.window import Windows
from models_app.intake.sequences.model import Reading, Sequences

MOST_STATES = 256

Source: TypeAlias = Literal["learned", "counted", "typed", "refined"]


@dataclass(frozen=True)
class Glimpse:
    """As much of a decoding as a chart can show: the `path` at some `steps`, and the `bands` averaged around them."""

    steps: Ints
    path: Ints
    bands: Floats


@dataclass(frozen=True)
class Training:
    """What a model keeps of the data that it was fitted on.

    comparison: the counts of states that were tried, where the count was left to the fit.
    shares: (states,) of all the steps.
    now: (sequences, states) where each sequence stands at its last step.
    """

    sequences: Sequences
    fit: Fit
    comparison: pl.DataFrame | None
    shares: Floats
    now: Floats
    glimpse: Glimpse


@dataclass(frozen=True)
class HiddenModel:
    """`symbols` name a categorical emission's outcomes, and `columns` what was observed. `notes` name no rows."""

    hmm: Hmm
    source: Source
    states: tuple[str, ...]
    columns: tuple[str, ...]
    symbols: tuple[str, ...] = ()
    reading: Reading = field(default_factory=Reading)
    training: Training | None = None
    notes: tuple[str, ...] = ()

    @property
    def emission_name(self) -> str:
        return type(self.hmm.emission).__name__.lower()

    @property
    def start_is_anecdotal(self) -> bool:
        """Whether the start rests on so few sequences that it says only how those happened to begin."""
        return self.source in ("learned", "counted") and self.training is not None and len(self.training.now) < 10

    def is_sound(self) -> bool:
        count, emission, training = len(set(self.states)), self.hmm.emission, self.training
        symbols = emission.probabilities.shape[-1] if isinstance(emission, Categorical) else 0
        columns = len(emission.floors) if isinstance(emission, Gaussian) else 1
        named = (count, len(self.states), len(self.symbols), len(self.columns))
        if not (self.hmm.is_sound() and named == (self.hmm.states, self.hmm.states, symbols, columns)):
            return False
        if training is None:
            return True
        sequences, glimpse = training.sequences, training.glimpse
        sequences.check()
        return bool(
            (
                sequences.symbols == self.symbols
                if symbols
                else getattr(sequences.observed, "shape", None) == (sequences.steps, columns)
            )
            and are_shares(training.shares, (count,))
            and are_shares(training.now, (len(sequences), count))
            and glimpse.bands.shape == (len(glimpse.steps), count) == (len(glimpse.path), count)
            and np.all((glimpse.steps >= 0) & (glimpse.steps < sequences.steps))
            and np.all((glimpse.path >= 0) & (glimpse.path < count))
        )


@dataclass(frozen=True)
class WindowModel:
    """Its states are the symbols of `sequences`, which it keeps so that they can be carried on."""

    windows: Windows
    sequences: Sequences

    @property
    def states(self) -> tuple[str, ...]:
        return self.sequences.symbols

    @property
    def symbols(self) -> tuple[str, ...]:
        return self.states

    @property
    def reading(self) -> Reading:
        return self.sequences.reading

    def is_sound(self) -> bool:
        self.sequences.check()
        return self.windows.is_sound(len(self.states))


Model: TypeAlias = HiddenModel | WindowModel


def check(model: Model) -> None:
    if not model.is_sound():
        raise InputError("The model's parts do not fit together.")
