"""A tagger, as it is stored."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.errors import InputError
from models_app.compute.tagging.crf import Crf
from models_app.compute.tagging.features import templates
from models_app.compute.tagging.hmm import RUNGS, CountedHmm
from models_app.intake.sequences.model import Reading


@dataclass(frozen=True)
class Extra:
    """An extra column. One of many different numbers is cut into ranges at `edges`."""

    name: str
    edges: Floats | None = None


@dataclass(frozen=True)
class Marks:
    """How a tagging compares with the right labels.

    confusion: (labels, labels), actual by predicted. spans: for BIO labels, see `Scheme.matches`.
    """

    labels: tuple[str, ...]
    confusion: Ints
    spans: Ints | None = None

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())


@dataclass(frozen=True)
class Tagger:
    """reads_words: pasted text is prose, to be cut into words. baseline: the accuracy of a word's usual label."""

    fitted: Crf | CountedHmm
    labels: tuple[str, ...]
    label_counts: Ints
    words: tuple[str, ...]
    extras: tuple[Extra, ...]
    reading: Reading
    reads_words: bool
    sequences: int
    tested: Marks | None
    baseline: float | None
    notes: tuple[str, ...]

    @property
    def method(self) -> str:
        return "crf" if isinstance(self.fitted, Crf) else "hmm"

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(self.words)


def check(model: Tagger) -> None:
    fitted, count = model.fitted, len(model.labels)
    if isinstance(fitted, Crf):
        attributes = sum(map(len, fitted.values))
        sound = len(fitted.values) == len(templates(1 + len(model.extras))) and fitted.weights.shape == (
            attributes,
            count,
        )
    else:
        sound = (
            len(fitted.clues) == RUNGS
            and fitted.counts.shape == (1 + sum(map(len, fitted.clues)), count)
            and fitted.prior.shape == fitted.start.shape == (count,)
        )
    sound &= fitted.log_transitions.shape == (count, count) and bool(np.isfinite(fitted.log_transitions).all())
    sound &= model.tested is None or model.tested.confusion.shape == (count, count)
    if not sound or model.label_counts.shape != (count,):
        raise InputError("The tagger's parts do not fit together.")
