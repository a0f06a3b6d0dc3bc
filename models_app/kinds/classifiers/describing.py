"""A classifier's report: how well it tested, and what it goes by."""

from typing import Any

import numpy as np
import polars as pl

from models_app.compute.classify.bayes import NaiveBayes
from models_app.compute.classify.knn import Knn
from models_app.compute.classify.logistic import Logistic
from models_app.compute.classify.validation import FOLDS, majority_baseline
from models_app.compute.errors import quoted
from models_app.figures.bars import MOST_BARS, bars
from models_app.figures.roc import roc_curves
from models_app.intake.column import name_key
from models_app.kinds.classifiers.columns import Predictor, numbers_first
from models_app.kinds.classifiers.model import Classifier, RowRule, TextRule
from models_app.kinds.classifiers.options import METHODS
from models_app.kinds.scores import confusion_chart, confusion_sheet, label_scores
from models_app.report import Chart, Public, Report, Sheet
from models_app.wording import percent

MISSING = "(missing)"
_MOST_CHOICES = 60
_FRAGMENTS_PER_CLASS = 15

Parts = tuple[dict[str, Any], dict[str, Sheet], dict[str, Chart]]


def describe(model: Classifier) -> Report:
    rule, tested = model.rule, model.tested
    settings, tables, figures = _text_parts(model, rule) if isinstance(rule, TextRule) else _row_parts(model, rule)
    baseline_accuracy, baseline_log_loss = majority_baseline(tested.confusion.sum(axis=1))
    summary = {
        "method": model.method,
        "target": model.target,
        "labels": list(model.classes),
        "columns": list(rule.columns),
        "accuracy": tested.accuracy,
        "log_loss": tested.log_loss,
        "baseline_accuracy": baseline_accuracy,
        "baseline_log_loss": baseline_log_loss,
        "folds": FOLDS,
        "rows_read": model.rows_read,
        "rows_used": model.rows_used,
        **settings,
    }
    areas = {curve.label: curve.area for curve in tested.curves}
    scores = label_scores(model.classes, tested.confusion).with_columns(
        auc=pl.Series([areas.get(label) for label in range(len(model.classes))], dtype=pl.Float64)
    )
    unsettled = isinstance(rule.fitted, Logistic) and not rule.fitted.converged
    return Report(
        finding=Public(_finding(model, baseline_accuracy)),
        summary=summary,
        public_summary=frozenset(summary),
        key_figures={
            "accuracy": "Right on held-out rows",
            "baseline_accuracy": "Right by guessing",
            "log_loss": "Log-loss (lower is better)",
            "baseline_log_loss": "Log-loss of guessing",
            "rows_used": "Rows used",
        },
        tables={
            "confusion": confusion_sheet(model.classes, tested.confusion),
            "scores": Sheet(scores, "Scores by label", _SCORES_CAPTION, public=True),
            **tables,
            "mistakes": Sheet(
                model.mistakes, "Surest mistakes", "Rows misjudged while held out. Check them for wrong labels."
            ),
        },
        figures={"confusion": confusion_chart(model.classes, tested.confusion), **figures, "roc": _roc(model)},
        notes=[*model.notes, *[Public("The weights did not settle. Raise the regularisation.")] * unsettled],
        page={
            "method": model.method,
            "not_asked": ["graph"],
            "inputs": [_input(each, model.recode) for each in rule.predictors] if isinstance(rule, RowRule) else [],
        },
    )


_SCORES_CAPTION = (
    "Precision: how often it is right when it gives the label. Recall: how many rows of the label it finds. "
    "F1 balances the two. AUC is the area under the ROC curve, for the commonest labels."
)


def _finding(model: Classifier, baseline_accuracy: float) -> str:
    commonest = model.classes[model.tested.confusion.sum(axis=1).argmax()]
    start = f"{METHODS[model.method]} gets {quoted(model.target)} right for {percent(model.tested.accuracy)}"
    contrast = "against" if model.tested.accuracy > baseline_accuracy else "which is no better than the"
    guessing = f"{percent(baseline_accuracy)} from always guessing {quoted(commonest)}"
    return f"{start} of rows that it has not seen, {contrast} {guessing}."


def _roc(model: Classifier) -> Chart:
    curves, sizes = model.tested.curves, model.tested.confusion.sum(axis=1)
    if len(model.classes) == 2:
        curves = (curves[sizes.argmin()],)
    caption = "How many rows of a label are found as more false alarms are allowed. Nearer the top left is better."
    if len(model.classes) > len(model.tested.curves):
        caption += f" Only the {len(curves)} commonest labels are drawn."
    drawn = [(model.classes[curve.label], curve, curve.label) for curve in curves]
    return Chart(roc_curves(drawn), "Finds against false alarms (ROC)", caption, public=True)


def _input(predictor: Predictor, recode: dict[str, Any]) -> dict[str, Any]:
    """What the form for a new row needs of a column. One that the model cuts into bins is typed as a number."""
    if any(
        name_key(name) == name_key(predictor.name) and isinstance(rule.get("bins"), list)
        for name, rule in recode.items()
    ):
        return {"name": predictor.name, "type": "number", "choices": ()}
    offered = len(predictor.categories) <= _MOST_CHOICES and not predictor.identifying
    return {"name": predictor.name, "type": predictor.type, "choices": predictor.categories if offered else ()}


def _row_parts(model: Classifier, rule: RowRule) -> Parts:
    if isinstance(rule.fitted, Knn):
        return {"neighbours": rule.fitted.neighbours}, {}, {}
    assert rule.influence is not None
    predictors = numbers_first(rule.predictors)
    names = [predictor.name for predictor in predictors]
    influence = pl.DataFrame({"column": names, "influence": rule.influence}).sort("influence", descending=True)
    shown = influence.head(MOST_BARS)
    caption = "How far each column shifts the log odds between the labels, in an average row."
    chart = bars(shown["column"].to_list(), {"Influence": shown["influence"].round(3)}, "Shift in log odds")
    public = not any(predictor.identifying for predictor in predictors)
    parameters = _bayes_sheets if isinstance(rule.fitted, NaiveBayes) else _logistic_sheets
    tables = {
        "influence": Sheet(influence, "Influence of each column", caption, public=True),
        **parameters(rule.fitted, predictors, model.classes, public),  # type: ignore[arg-type]
    }
    cut = f" The top {MOST_BARS} are shown." if len(names) > MOST_BARS else ""
    return {}, tables, {"influence": Chart(chart, "What it goes by", caption + cut, public=True)}


def _places(predictors: list[Predictor]) -> list[tuple[str, str]]:
    return [(each.name, value) for each in predictors if each.type == "text" for value in (MISSING, *each.categories)]


def _by_label(terms: list[tuple[str, str]], classes: tuple[str, ...], **values: np.ndarray) -> pl.DataFrame:
    """A row for each (column, value) of `terms` with each label. Each of `values` is (terms, labels)."""
    frame = pl.DataFrame(terms, schema={"column": pl.String, "value": pl.String}, orient="row")
    crossed = frame.join(pl.DataFrame({"label": classes}), how="cross", maintain_order="left_right")
    return crossed.with_columns(pl.Series(name, cells.ravel()) for name, cells in values.items())


def _logistic_sheets(
    fitted: Logistic, predictors: list[Predictor], classes: tuple[str, ...], public: bool
) -> dict[str, Sheet]:
    numbers = [each.name for each in predictors if each.type != "text"]
    gappy = np.flatnonzero(fitted.gaps.any(axis=1))
    terms = [("(intercept)", ""), *((name, "(per unit)") for name in numbers)]
    terms += [*((numbers[column], MISSING) for column in gappy), *_places(predictors)]
    slopes = fitted.slopes / fitted.deviations[:, None]
    gaps = (fitted.gaps + fitted.means[:, None] * slopes)[gappy]
    weights = np.vstack([fitted.intercepts - fitted.means @ slopes, slopes, gaps, fitted.effects])
    caption = "A label's score is the sum of its weights. The difference between two scores is their log odds."
    return {"weights": Sheet(_by_label(terms, classes, weight=weights), "Weights", caption, public)}


def _bayes_sheets(
    fitted: NaiveBayes, predictors: list[Predictor], classes: tuple[str, ...], public: bool
) -> dict[str, Sheet]:
    numbers = [(each.name, "") for each in predictors if each.type != "text"]
    normals = _by_label(numbers, classes, mean=fitted.means, sd=fitted.deviations).drop("value")
    tables = _by_label(_places(predictors), classes, probability=np.exp(fitted.log_tables))
    sheets = {
        "numbers": Sheet(normals, "Numbers by label", "Each number's mean and standard deviation.", public=True),
        "categories": Sheet(
            tables.filter(pl.col("value") != MISSING), "Categories by label", "Each value's share of a label.", public
        ),
    }
    return {name: sheet for name, sheet in sheets.items() if sheet.frame.height}


def _text_parts(model: Classifier, rule: TextRule) -> Parts:
    names = [f"{unit.capitalize()}, order {order}" for unit, order in rule.trials.select("unit", "order").iter_rows()]
    caption = "Held-out log-loss, with every label weighing the same. The lowest was chosen."
    chart = bars(names, {"Log-loss": rule.trials["log_loss"].round(3)}, "Log-loss")
    tables = {
        "trials": Sheet(rule.trials, "Settings tried", caption, public=True),
        # These quote the texts, so they are not public.
        "fragments": Sheet(
            _telling_fragments(model, rule), "Telling fragments", "What each label uses most, beyond any other."
        ),
    }
    figures = {"trials": Chart(chart, "Settings tried", caption, public=True)} if len(names) > 1 else {}
    return {"unit": rule.unit, "order": rule.fitted.tree.order}, tables, figures


def _telling_fragments(model: Classifier, rule: TextRule) -> pl.DataFrame:
    tree, is_words = rule.fitted.tree, rule.unit == "words"
    length = 1 if is_words else int(np.count_nonzero(np.diff(tree.levels[1:])))
    nodes = tree.level(length)
    nodes = nodes[np.argsort(-tree.counts[nodes], kind="stable")[: 2_000_000 // len(model.classes)]]
    gains = rule.fitted.gains[nodes].toarray()
    leads = gains - np.partition(gains, -2, axis=1)[:, -2:-1]
    found = []
    for label, lead in zip(model.classes, leads.T, strict=True):
        leading = np.flatnonzero(lead > 0)
        best = leading[np.argsort(-lead[leading], kind="stable")[:_FRAGMENTS_PER_CLASS]]
        for codes, strength in zip(tree.spell(nodes[best], length).tolist(), lead[best].tolist(), strict=True):
            found.append((label, "".join(rule.symbols[code] for code in codes), strength))
    return pl.DataFrame(found, {"label": pl.String, "fragment": pl.String, "log_ratio": pl.Float64}, orient="row")
