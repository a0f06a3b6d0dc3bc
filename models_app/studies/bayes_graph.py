"""Naive Bayes opened as the Bayesian network that it is: the target, with an arrow to every other column."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from models_app.compute.arrays import Floats
from models_app.compute.classify.bayes import NaiveBayes
from models_app.compute.classify.rows import block_starts
from models_app.compute.errors import InputError, listed
from models_app.compute.graph.model import Graph, TableFactor
from models_app.intake.bins import bin_names, even_cuts
from models_app.kinds.classifiers import kind as classifiers
from models_app.kinds.classifiers.model import Classifier, RowRule
from models_app.kinds.contract import Change, Cost, Inputs
from models_app.kinds.graphs.model import Network
from models_app.kinds.options import Options

_RANGES = 6
_QUANTILES = 600
# No range is quite impossible, however far out it lies.
_LEAST_PROBABILITY = 1e-12


class GraphOfBayesOptions(Options):
    pass


def _as_graph(model: Classifier, inputs: Inputs) -> Network:
    rule = model.rule
    if not (isinstance(rule, RowRule) and isinstance(rule.fitted, NaiveBayes)):
        raise InputError("Only naive Bayes opens as a graph. Refit this classifier with that method.")
    numbers = list(_number_tables(rule, rule.fitted))
    children = [*numbers, *_category_tables(rule, rule.fitted)]
    factors = (TableFactor((0, child), table) for child, (_, _, table) in enumerate(children, 1))
    graph = Graph(
        names=(model.target, *(name for name, _, _ in children)),
        directed=True,
        edges=np.array([(0, child + 1) for child in range(len(children))], np.int64).reshape(-1, 2),
        factors=(TableFactor((0,), rule.fitted.prior), *factors),
        named_states=(model.classes, *(states for _, states, _ in children)),
    )
    binned = listed(name for name, _, _ in numbers)
    note = f"The numbers in {binned} are grouped into ranges here, so answers can differ from the classifier's."
    return Network(graph, notes=(note,) if numbers else ())


def _number_tables(rule: RowRule, fitted: NaiveBayes) -> Iterator[tuple[str, tuple[str, ...], Floats]]:
    """Each class's normal curve, summed over ranges that are about equally likely."""
    names = [predictor.name for predictor in rule.predictors if predictor.type != "text"]
    counts = np.ceil(_QUANTILES * fitted.prior).astype(int)
    scores = np.concatenate([ndtri((np.arange(count) + 0.5) / count) for count in counts])
    for name, means, deviations in zip(names, fitted.means, fitted.deviations, strict=True):
        if cuts := deviations.all() and even_cuts(means.repeat(counts) + deviations.repeat(counts) * scores, _RANGES):
            below = ndtr((np.array([-np.inf, *cuts, np.inf]) - means[:, None]) / deviations[:, None])
            table = np.maximum(np.diff(below), _LEAST_PROBABILITY)
            yield name, bin_names(cuts), table / table.sum(axis=1, keepdims=True)


def _category_tables(rule: RowRule, fitted: NaiveBayes) -> Iterator[tuple[str, tuple[str, ...], Floats]]:
    predictors = [predictor for predictor in rule.predictors if predictor.type == "text"]
    starts = block_starts(tuple(len(predictor.categories) for predictor in predictors))
    for predictor, start, stop in zip(predictors, starts[:-1] + 1, starts[1:], strict=True):
        if predictor.categories:
            yield predictor.name, predictor.categories, np.exp(fitted.log_tables[start:stop]).T.copy()


_OPEN_AS_GRAPH: Change[Classifier] = Change(
    "graph",
    "Open as a graph",
    "Save naive Bayes as a Bayesian network, which can be observed, edited and exported.",
    GraphOfBayesOptions,
    lambda model, inputs: Cost(0.01 + 1e-3 * len(model.rule.columns)),
    _as_graph,
    saves_as="graphs",
)

CLASSIFIERS = replace(classifiers.CLASSIFIERS, operations=(*classifiers.CLASSIFIERS.operations, _OPEN_AS_GRAPH))
