"""Directed models, their undirected twins and nearest neighbours, all predicting one column on the same folds."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from rest_framework import serializers

from models_app.compute.arrays import Floats, Ints
from models_app.compute.classify.validation import FOLDS, held_out, losses, majority_baseline, roc
from models_app.compute.errors import InputError, quoted
from models_app.compute.graph.engine import Engine
from models_app.compute.graph.model import Graph
from models_app.compute.graph.structure import scope_edges
from models_app.compute.progress import stage
from models_app.figures.roc import roc_curves
from models_app.intake.table import Table
from models_app.kinds.classifiers import fitting
from models_app.kinds.classifiers.columns import Labelled, chosen_columns, learn_predictors, read_labelled
from models_app.kinds.classifiers.options import METHODS, TargetOptions
from models_app.kinds.contract import Cost, Inputs, Study, Suggestion
from models_app.kinds.graphs.learning import case_codes, learn
from models_app.kinds.graphs.learning_options import LearningOptions, estimate_learning
from models_app.kinds.options import DatasetField
from models_app.report import Chart, Report
from models_app.studies.links import fit_link
from models_app.studies.ranking import Entry, rank

_GRAPHS = {"bayesian-network": "Bayesian network", "conditional-field": "Conditional random field"}
_METHODS = {method: METHODS[method] for method in ("naive-bayes", "logistic")} | _GRAPHS | {"knn": METHODS["knn"]}
_TWINS = (
    "Naive Bayes and the Bayesian network model every column. Their twins, logistic regression and the conditional "
    "random field, have the same links without arrows, and are fitted to predict the target alone."
)


class ComparisonOptions(TargetOptions):
    dataset = DatasetField(required=True)
    methods = serializers.ListField(
        child=serializers.ChoiceField(list(_METHODS.items())),
        default=list(_METHODS),
        allow_empty=False,
        label="Methods",
        help_text="Each has its default settings. The network's links are learned afresh for each test.",
        style={"widget": "boxes"},
    )


def _run(inputs: Inputs) -> Report:
    assert inputs.table is not None
    options = inputs.options
    names, notes = chosen_columns(inputs.table, options)
    data = read_labelled(inputs.table, options)
    folds, (_, rows) = fitting.row_folds(data, options["seed"]), learn_predictors(data.table, names)
    methods, found = list(dict.fromkeys(options["methods"])), {}
    settings = fitting.settle_scale({}, names, rows)
    for position, method in enumerate(methods):
        with stage(position / len(methods), (position + 1) / len(methods), f"Testing: {_METHODS[method]}"):
            try:
                if method in _GRAPHS:
                    found[method] = _cross_validate_graph(method, data, names, folds, options["seed"])
                else:
                    found[method] = fitting.cross_validate(method, rows, data, folds, settings)
            except InputError as error:
                if not found and method == methods[-1]:
                    raise
                notes.append(f"{_METHODS[method]} could not be tested. {error.message}")

    entries = [
        Entry(method, _METHODS[method], probabilities.argmax(axis=1) == data.labels, losses(probabilities, data.labels))
        for method, probabilities in found.items()
    ]
    baseline_accuracy, baseline_log_loss = majority_baseline(np.bincount(data.labels))
    report = rank(entries, ("Always the commonest label", baseline_accuracy), np.arange(len(folds)), "rows")
    report = _with_curves(report, found, data) if len(data.classes) == 2 else report
    how = f"Each method predicted {quoted(data.target)} for a fifth of the rows from the rest, {FOLDS} times over."
    return replace(
        report,
        summary=report.summary | {"baseline_log_loss": baseline_log_loss, "rows_used": len(folds), "columns": names},
        notes=[how, _TWINS, *notes, *data.table.notes_on(data.target, *names), *data.notes],
        page={"links": _links(report.tables["methods"].frame["method"].to_list(), data.target, names, options)},
    )


def _links(ranked: list[str], target: str, names: list[str], options: dict[str, Any]) -> list[dict[str, str]]:
    """To the forms that fit each method to the same data, best first."""
    shared = {name: options.get(name) for name in ("dataset", "where", "recode")}
    graphs = {"bayesian-network": {}, "conditional-field": {"inputs": names}}
    return [
        fit_link(_METHODS[method], "graphs", {**shared, "columns": [target, *names], **graphs[method]})
        if method in graphs
        else fit_link(_METHODS[method], "classifiers", {**shared, "target": target, "columns": names, "method": method})
        for method in ranked
    ]


def _graph_options(**given: Any) -> dict[str, Any]:
    options = LearningOptions(data={"bootstrap": 0, **given})
    options.is_valid(raise_exception=True)
    return dict(options.validated_data)


def _cross_validate_graph(method: str, data: Labelled, names: list[str], folds: Ints, seed: int) -> Floats:
    # The target comes first, with every label as a state, even one that a fold lacks.
    start = Graph((data.target,), True, np.zeros((0, 2), np.int64), named_states=(data.classes,))

    def predict(train: Ints, test: Ints) -> Floats:
        known = data.table.take(train)
        graph, _ = learn(Inputs(_graph_options(columns=names, seed=seed), known), start)
        if method == "conditional-field":
            twin = _undirected_twin(graph)
            graph, _ = learn(Inputs(_graph_options(inputs=list(twin.names[1:])), known), twin)
        codes, _ = case_codes(data.table.take(test), graph, None)
        return Engine(graph).classify(0, codes).probabilities

    return held_out(predict, folds)


def _undirected_twin(network: Graph) -> Graph:
    """The network's tables that hold the target, without arrows. The others cancel once the inputs are given."""
    families = [factor for factor in network.factors if 0 in factor.scope]
    kept = sorted({variable for factor in families for variable in factor.scope})
    factors = tuple(replace(factor, scope=tuple(map(kept.index, factor.scope))) for factor in families)
    return Graph(
        tuple(network.names[variable] for variable in kept),
        False,
        scope_edges([factor.scope for factor in factors], directed=False),
        factors,
        tuple(network.states[variable] for variable in kept),
    )


def _with_curves(report: Report, found: dict[str, Floats], data: Labelled) -> Report:
    rarer = int(np.bincount(data.labels).argmin())
    curves = {method: roc(probabilities[:, rarer], data.labels, rarer) for method, probabilities in found.items()}
    drawn = [(_METHODS[method], curve, list(_METHODS).index(method)) for method, curve in curves.items()]
    caption = f"How many rows labelled {quoted(data.classes[rarer])} are found as more false alarms are allowed."
    methods = report.tables["methods"]
    areas = pl.Series("auc", [curves[method].area for method in methods.frame["method"]])
    return replace(
        report,
        tables={"methods": replace(methods, frame=methods.frame.with_columns(areas))},
        figures=report.figures | {"roc": Chart(roc_curves(drawn), "Finds against false alarms (ROC)", caption)},
    )


def _estimate(inputs: Inputs) -> Cost:
    table, options = inputs.table, inputs.options
    assert table is not None
    names, costs = chosen_columns(table, options)[0], []
    for method in set(options["methods"]):
        if method in _GRAPHS:
            once = estimate_learning(Inputs(_graph_options(columns=names), table))
            fitting_weights = 3e-6 * table.rows * len(names) * (method == "conditional-field")
            costs.append(Cost(FOLDS * (0.02 + once.seconds + fitting_weights), FOLDS * once.bytes))
        else:
            costs.append(fitting.method_cost(method, table, options["target"], names))
    return Cost(sum(cost.seconds for cost in costs), max(cost.bytes for cost in costs))


def _suggest(table: Table) -> Suggestion | None:
    suited = fitting.suggest(table)
    if suited is None or suited.options["method"] == "markov-text":
        return None
    options = {name: suited.options[name] for name in ("target", "columns")}
    reason = f"See whether a network, logistic regression or another method best predicts “{options['target']}”."
    return Suggestion(reason, suited.strength - 0.1, options)


COMPARE_CLASSIFIERS = Study(
    "compare-classifiers",
    "Compare classifiers",
    "Test a learned network, logistic regression and other methods on the same held-out rows.",
    ComparisonOptions,
    _estimate,
    _run,
    _suggest,
)
