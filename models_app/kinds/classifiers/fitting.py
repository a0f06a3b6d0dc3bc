"""Fits a classifier, and tests it by cross-validation."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats, Ints
from models_app.compute.classify.bayes import fit_naive_bayes
from models_app.compute.classify.knn import Knn, fit_knn, search_seconds
from models_app.compute.classify.logistic import fit_logistic
from models_app.compute.classify.rows import Rows
from models_app.compute.classify.validation import FOLDS, assess, held_out, stratified_folds
from models_app.compute.errors import InputError, listed
from models_app.compute.progress import report_progress, stage
from models_app.intake.points import Measure
from models_app.intake.table import Column, Table
from models_app.kinds.classifiers import texts
from models_app.kinds.classifiers.columns import (
    MOST_CLASSES,
    Labelled,
    chosen_columns,
    learn_predictors,
    read_labelled,
    too_many_labels,
)
from models_app.kinds.classifiers.model import Classifier, Fitted, HeldOut, RowRule, TextRule
from models_app.kinds.contract import Cost, Inputs, Suggestion
from models_app.wording import counted

MOST_CURVES = 8
_MOST_MISTAKES = 100
_CELLS_FOR_INFLUENCE = 2_000_000
_TARGET_NAMES = ("target", "label", "outcome", "survived", "churn", "species", "author", "language", "class", "y")


def fit(inputs: Inputs) -> Classifier:
    assert inputs.table is not None
    options = inputs.options
    method, names, column_notes = _plan(inputs.table, options)
    data = read_labelled(inputs.table, options)
    rule: RowRule | TextRule
    if method == "markov-text":
        rule, tested, rows_used = texts.fit(data, names, options)
    else:
        rule, tested = _fit_rows(data, names, method, options)
        rows_used = len(data.labels)
    rare = [data.classes[label] for label in np.flatnonzero(np.bincount(tested.labels) < FOLDS)]
    rare_note = [f"Fewer than {FOLDS} rows have {listed(rare, 8)}: too few to learn or test well."] if rare else []
    return Classifier(
        method,
        data.target,
        data.classes,
        rule,
        assess(tested.probabilities, tested.labels, MOST_CURVES),
        _mistakes(tested, data.classes),
        data.table.rows_read,
        rows_used,
        options.get("recode") or {},
        (*column_notes, *data.table.notes_on(data.target, *names), *data.notes, *tested.notes, *rare_note),
    )


def fit_method(method: str, rows: Rows, labels: Ints, classes: int, options: Mapping[str, Any]) -> Fitted:
    """An option that is absent takes its default."""
    if method == "naive-bayes":
        return fit_naive_bayes(rows, labels, classes, options.get("smoothing", 1.0))
    if method == "logistic":
        return fit_logistic(rows, labels, classes, options.get("regularisation", 1.0))
    neighbours = options.get("neighbours", "auto")
    return fit_knn(rows, labels, classes, None if neighbours == "auto" else neighbours, options.get("scale") != "none")


def settle_scale(options: Mapping[str, Any], names: list[str], rows: Rows) -> dict[str, Any]:
    """With `scale` decided as a clustering of the same numbers would decide it."""
    if rows.sizes or options.get("scale", "auto") != "auto":
        return dict(options)
    cells = pl.DataFrame(rows.numbers, names, orient="row", nan_to_null=True)
    return {**options, "scale": Measure.learn(cells, "euclidean").scale}


def cross_validate(method: str, rows: Rows, data: Labelled, folds: Ints, options: Mapping[str, Any]) -> Floats:
    def predict(train: Ints, test: Ints) -> Floats:
        fitted = fit_method(method, rows.take(train), data.labels[train], len(data.classes), options)
        return fitted.probabilities(rows.take(test))

    return held_out(predict, folds)


def row_folds(data: Labelled, seed: int) -> Ints:
    if len(data.classes) > max(20, len(data.labels) / 2):
        raise too_many_labels(data.target, len(data.classes))
    return stratified_folds(data.labels, seed)


def estimate(inputs: Inputs) -> Cost:
    assert inputs.table is not None
    method, names, _ = _plan(inputs.table, inputs.options)
    return method_cost(method, inputs.table, inputs.options["target"], names)


def method_cost(method: str, table: Table, target: str, names: list[str]) -> Cost:
    rows, classes = table.rows, min(table.column(target, "target").distinct, MOST_CLASSES)
    columns = [table.column(name) for name in names]
    if method == "markov-text":
        return texts.cost(rows * sum(column.mean_length for column in columns), rows, classes)
    cells, weights = rows * len(columns), classes * sum(each.distinct for each in columns if each.type == "text")
    reading = Cost(0.01 + 1e-3 * len(columns) + 1e-7 * cells + 1e-7 * rows * classes, 120 * (cells + rows * classes))
    if method == "knn":
        sizes, gaps = [each.distinct for each in columns if each.type == "text"], sum(each.missing for each in columns)
        return reading + Cost(search_seconds(rows, len(columns) - len(sizes), sizes, rows, gaps), 600 * rows)
    if method == "logistic":
        return reading + Cost(0.03 + cells * (5e-7 + 3e-8 * classes) + 1e-5 * weights, 1200 * weights)
    return reading + Cost(1e-8 * cells * classes, 80 * weights)


def suggest(table: Table) -> Suggestion | None:
    target = likely_target(table)
    if target is None or table.layout not in ("table", "text"):
        return None
    try:
        method, names, _ = _plan(table, {"target": target.name, "method": "auto"})
    except InputError:
        return None
    if not names:
        return None
    source = "the wording of the text" if method == "markov-text" else counted(len(names), "other column")
    # A column named y is as often a coordinate.
    named = 0.7 if target.name.lower() == "y" else 0.85 if target.name.lower() in _TARGET_NAMES else 0.35
    strength = max(named, 0.8 * (method == "markov-text"))
    options = {"target": target.name, "columns": names, "method": method}
    return Suggestion(f"Predict “{target.name}” from {source}.", strength, options)


def likely_target(table: Table) -> Column | None:
    """A column of a few labels: one named like a target, or else the last, with words before numbers."""
    few = [
        column
        for column in reversed(table.columns)
        if 2 <= column.distinct <= (50 if column.type == "text" else 10 * column.whole)
        and not (column.is_id or column.is_prose)
    ]
    named = (column for name in _TARGET_NAMES for column in few if column.name.lower() == name)
    return next(named, None) or min(few, key=lambda column: column.type != "text", default=None)


def _plan(table: Table, options: Mapping[str, Any]) -> tuple[str, list[str], list[str]]:
    """The method, the columns, and notes on how those were chosen."""
    method = options["method"]
    names, notes = chosen_columns(table, options)
    given = bool(options.get("columns"))
    prose = names if given else texts.likely_columns(table, options["target"])
    if method == "auto":
        is_long = bool(prose) and all(table.column(name).is_prose for name in prose)
        only_text = is_long and (given or len(names) < 2 or table.column(prose[0]).mean_length > 200)
        method = "knn" if options.get("neighbours", "auto") != "auto" else "markov-text" if only_text else "logistic"
    if method != "markov-text":
        return method, names, notes
    if not prose:
        raise InputError("Choose the column that holds the text.", "columns")
    return method, prose, []


def _fit_rows(data: Labelled, names: list[str], method: str, options: Mapping[str, Any]) -> tuple[RowRule, HeldOut]:
    folds = row_folds(data, options["seed"])
    predictors, rows = learn_predictors(data.table, names)
    numbers = data.table.row_numbers.to_numpy()
    options = settle_scale(options, names, rows) if method == "knn" else options
    with stage(0.05, 0.75):
        tested = HeldOut(cross_validate(method, rows, data, folds, options), data.labels, numbers)
    report_progress(0.75, "Fitting to every row")
    fitted = fit_method(method, rows, data.labels, len(data.classes), options)
    if isinstance(fitted, Knn):
        return RowRule(predictors, fitted, rows=numbers[fitted.sources]), tested
    stride = 1 + len(rows) * len(names) * len(data.classes) // _CELLS_FOR_INFLUENCE
    pushes = fitted.contributions(rows.take(slice(None, None, stride)))
    return RowRule(predictors, fitted, influence=np.ptp(pushes, axis=2).mean(axis=0)), tested


def _mistakes(tested: HeldOut, classes: tuple[str, ...]) -> pl.DataFrame:
    predicted, confidence = tested.probabilities.argmax(axis=1), tested.probabilities.max(axis=1)
    wrong = np.flatnonzero(predicted != tested.labels)
    worst = wrong[np.argsort(-confidence[wrong], kind="stable")[:_MOST_MISTAKES]]
    names = pl.Series(classes)
    return pl.DataFrame(
        {
            "row": tested.rows[worst],
            "actual": names.gather(tested.labels[worst]),
            "predicted": names.gather(predicted[worst]),
            "probability": confidence[worst],
        }
    )
