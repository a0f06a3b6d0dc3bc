"""The clusterings kind, and its small operations."""

from collections import Counter
from dataclasses import replace

import numpy as np

from models_app.compute.cluster.axioms import check_metric
from models_app.compute.cluster.fuzzy import fuzzy_c_means
from models_app.compute.cluster.medoids import find_medoids
from models_app.compute.distances import embed
from models_app.compute.errors import InputError, quoted, unknown
from models_app.compute.neighbours import Index, vote
from models_app.intake.point_columns import choose_columns
from models_app.intake.table import Table
from models_app.kinds.clusterings import classify, fitting
from models_app.kinds.clusterings.describe import describe
from models_app.kinds.clusterings.examples import EXAMPLES
from models_app.kinds.clusterings.maps import View
from models_app.kinds.clusterings.model import Clustering, check
from models_app.kinds.clusterings.options import ClassifyOptions, ClusteringOptions, PlotOptions, RenameOptions
from models_app.kinds.contract import Change, Cost, Inputs, Kind, Question, Suggestion
from models_app.report import Report
from models_app.wording import counted

_MOST_KNOWN_LABELS = 20


def rename(model: Clustering, inputs: Inputs) -> Clustering:
    new = inputs.options["names"]
    for old in new:
        if old not in model.names:
            raise unknown("cluster", old, model.names, "names")
    names = tuple(new.get(name, name) for name in model.names)
    [(commonest, uses)] = Counter(names).most_common(1)
    if uses > 1:
        raise InputError(f"Two clusters cannot both be named {quoted(commonest)}.", "names")
    return replace(model, names=names)


def plot(model: Clustering, inputs: Inputs) -> Report:
    view = View.along(model, {field: inputs.options.get(field) for field in "xyz"})
    return Report(summary={"axes": list(view.axes)}, figures={"scatter": view.chart()})


def _redrawing_cost(model: Clustering, inputs: Inputs) -> Cost:
    rows, width = len(model.used), len(model.source.order)
    return Cost(0.02 + rows * (2e-7 + 3e-8 * width), rows * (100 + 40.0 * width))


def suggest(table: Table) -> Suggestion | None:
    try:
        chosen = choose_columns(table, ())
    except InputError:
        return None
    if table.rows < 3:
        return None
    options: dict[str, object] = {"columns": chosen.names}
    if chosen.metric == "edit":
        return Suggestion("Group the sequences that are alike.", 0.3, options)
    if chosen.metric == "gower":
        return Suggestion("Group the rows that have the most in common.", 0.3, options)
    labels = (
        c for c in table.columns if c.type == "text" and 2 <= c.distinct <= min(_MOST_KNOWN_LABELS, table.rows / 3)
    )
    if label := next(labels, None):
        options["label"] = label.name
    mostly_numbers = len(chosen.names) >= max(2, len(table.columns) / 2)
    reason = f"Find groups of similar rows from {counted(len(chosen.names), 'column')} of numbers."
    return Suggestion(reason, 0.8 if mostly_numbers else 0.35, options)


def warm_up() -> None:
    many = np.random.default_rng(0).random((3000, 12))
    find_medoids(embed("euclidean", many), 2, 1)
    values = many[:12]
    for points in (embed("euclidean", values[:, :2]), embed("euclidean", values), embed("gower", values)):
        vote(Index(points).nearest(points, 3), find_medoids(points, 2, 1).labels, 2)
    fuzzy_c_means(values[:, :2], 2, restarts=1)
    check_metric(1 - np.eye(2), "ab")


CLUSTERINGS = Kind(
    slug="clusterings",
    title="Clustering",
    description="Find groups of similar rows, see what sets each apart, and place new rows by their neighbours.",
    options=ClusteringOptions,
    model=Clustering,
    estimate=fitting.estimate,
    fit=fitting.fit,
    describe=describe,
    check=check,
    warm_up=warm_up,
    operations=(
        Question(
            "classify",
            "Classify new rows",
            "The nearest clustered rows vote on where each new row belongs.",
            ClassifyOptions,
            classify.estimate,
            classify.classify,
            public=True,
        ),
        Change(
            "rename",
            "Name the clusters",
            "Names appear in every chart, table and answer.",
            RenameOptions,
            _redrawing_cost,
            rename,
        ),
        Question(
            "plot",
            "Choose the axes",
            "See the clusters along any two or three columns.",
            PlotOptions,
            _redrawing_cost,
            plot,
        ),
    ),
    examples=EXAMPLES,
    suggest=suggest,
)
