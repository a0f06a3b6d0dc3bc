"""A classifier, as it is stored."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats, Ints
from models_app.compute.classify.bayes import NaiveBayes
from models_app.compute.classify.knn import Knn
from models_app.compute.classify.logistic import Logistic
from models_app.compute.classify.rows import block_starts
from models_app.compute.classify.text import TextModel
from models_app.compute.classify.validation import Assessment
from models_app.compute.errors import InputError
from models_app.kinds.classifiers.columns import Predictor

Fitted: TypeAlias = NaiveBayes | Logistic | Knn


@dataclass(frozen=True)
class RowRule:
    """influence: how far each column moves the scores, on average. rows: the dataset's row of each neighbour."""

    predictors: tuple[Predictor, ...]
    fitted: Fitted
    influence: Floats | None = None
    rows: Ints | None = None

    @property
    def columns(self) -> list[str]:
        return [predictor.name for predictor in self.predictors]


@dataclass(frozen=True)
class TextRule:
    """symbols: the characters or words that it knows. trials: how each unit and order tested."""

    columns: tuple[str, ...]
    unit: str
    symbols: tuple[str, ...]
    fitted: TextModel
    trials: pl.DataFrame

    @cached_property
    def codes(self) -> dict[str, int]:
        return {symbol: code for code, symbol in enumerate(self.symbols)}

    @cached_property
    def codes_by_character(self) -> Ints:
        """By Unicode number, for a model of characters. The last entry stands for all that follow it."""
        numbers = [ord(symbol) for symbol in self.symbols]
        codes = np.full(max(numbers, default=0) + 2, len(numbers), np.int32)
        codes[numbers] = np.arange(len(numbers))
        return codes


@dataclass(frozen=True)
class HeldOut:
    """What cross-validation predicted for each case, beside its label and its row in the dataset."""

    probabilities: Floats
    labels: Ints
    rows: Ints
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Classifier:
    """tested: its cross-validation. mistakes: the rows that were most confidently misjudged in that."""

    method: str
    target: str
    classes: tuple[str, ...]
    rule: RowRule | TextRule
    tested: Assessment
    mistakes: pl.DataFrame
    rows_read: int
    rows_used: int
    recode: dict[str, Any]
    notes: tuple[str, ...]


def check(model: Classifier) -> None:
    count, rule = len(model.classes), model.rule
    sound = (
        model.tested.confusion.shape == (count, count)
        and all(0 <= curve.label < count for curve in model.tested.curves)
        and (_text_is_sound(rule, count) if isinstance(rule, TextRule) else _rows_are_sound(rule, count))
    )
    if not sound:
        raise InputError("The classifier's parts do not fit together.")


def _text_is_sound(rule: TextRule, count: int) -> bool:
    fitted = rule.fitted
    fitted.tree.check()
    shaped = fitted.gains.shape == fitted.costs.shape == (len(fitted.tree.parents), count)
    spelt = rule.unit == "words" or (rule.unit == "characters" and all(len(symbol) == 1 for symbol in rule.symbols))
    return shaped and spelt and fitted.tree.alphabet == len(rule.symbols)


def _rows_are_sound(rule: RowRule, count: int) -> bool:
    sizes = tuple(len(predictor.categories) for predictor in rule.predictors if predictor.type == "text")
    numbers, places, fitted = len(rule.predictors) - len(sizes), block_starts(sizes)[-1], rule.fitted
    expected: list[tuple[Any, tuple[int, ...]]]
    if isinstance(fitted, NaiveBayes):
        expected = [(fitted.prior, (count,)), (fitted.log_tables, (places, count))]
        expected += [(fitted.means, (numbers, count)), (fitted.deviations, (numbers, count))]
    elif isinstance(fitted, Logistic):
        expected = [(fitted.means, (numbers,)), (fitted.deviations, (numbers,)), (fitted.intercepts, (count,))]
        expected += [(fitted.slopes, (numbers, count)), (fitted.gaps, (numbers, count))]
        expected += [(fitted.effects, (places, count)), (fitted.usual, (len(sizes), count))]
    else:
        rows = len(fitted.labels)
        votes = fitted.classes == count and 1 <= fitted.neighbours <= rows and np.isfinite(fitted.values).all()
        if not (votes and np.all((fitted.labels >= 0) & (fitted.labels < count))):
            return False
        expected = [(fitted.means, (numbers,)), (fitted.units, (numbers,)), (rule.rows, (rows,))]
        expected += [(fitted.labels, (rows,)), (fitted.values, (rows, len(rule.predictors)))]
    return all(np.shape(array) == shape for array, shape in expected)
