"""A tagger's report: how well it tested, and its strongest weights."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl
from scipy import sparse

from models_app.compute.tagging.crf import Crf
from models_app.compute.tagging.features import EDGE, Template, templates
from models_app.compute.tagging.hmm import CountedHmm
from models_app.compute.tagging.spans import span_scheme
from models_app.figures.bars import MOST_BARS, bars
from models_app.figures.matrix import MOST_LINES, heatmap
from models_app.kinds.scores import confusion_chart, confusion_sheet, label_scores, precision_recall
from models_app.kinds.taggers.model import Marks, Tagger
from models_app.report import Chart, Public, Report, Sheet
from models_app.wording import counted, percent

_WEIGHTS_PER_LABEL = 25
_PLACES = {0: "{}", -1: "previous {}", 1: "next {}", -2: "{} two before", 2: "{} two after"}
_VERBS = {"is": "is", "exactly": "is exactly", "shape": "is shaped like", "begins": "begins with", "ends": "ends in"}
_SCORES_CAPTION = "Precision: how often it is right when it says so. Recall: how many it finds. F1 balances the two."


def describe(model: Tagger) -> Report:
    marks = Report() if model.tested is None else describe_marks(model.tested)
    weights = _weights(model)
    summary = {
        "method": model.method,
        "labels": list(model.labels),
        "sequences": model.sequences,
        "steps": int(model.label_counts.sum()),
        **marks.summary,
    }
    if model.baseline is not None:
        summary["baseline_accuracy"] = model.baseline
    if isinstance(model.fitted, Crf):
        summary |= {"iterations": model.fitted.iterations, "converged": model.fitted.converged}
    key_figures = {
        "accuracy": "Right on held-out steps",
        "span_f1": "Whole spans (F1)",
        "baseline_accuracy": "Right by look-up alone",
        "steps": "Labelled steps",
        "sequences": "Sequences",
    }
    caption = "For each label, the clues that speak most strongly for it."
    top = weights.sort("weight", descending=True).head(15)
    names = [f"{label}: {feature}" for label, feature in top.select("label", "feature").iter_rows()]
    positions = [model.labels.index(label) for label in top["label"]]
    strongest = bars(names, {"Weight": top["weight"].round(2)}, "Weight", colours=positions, label_width=40)
    # The weights quote words of the data, which may be names, so they are not public.
    return Report(
        finding=Public(_finding(model)),
        summary=summary,
        public_summary=frozenset(summary),
        key_figures={key: label for key, label in key_figures.items() if key in summary},
        tables={**marks.tables, "weights": Sheet(weights, "Strongest weights", caption), **_transition_sheet(model)},
        figures={
            **marks.figures,
            "weights": Chart(strongest, "Strongest clues", "The table of weights has more for every label."),
            "transitions": _transition_chart(model),
        },
        notes=list(model.notes),
        page={"reads_words": model.reads_words},
    )


def describe_marks(marks: Marks) -> Report:
    """Scores for each label and, where the labels mark spans, for each type of span."""
    scores = label_scores(marks.labels, marks.confusion)
    shown = scores.with_row_index("position").filter(pl.col("count") > 0).sort("count", descending=True).head(MOST_BARS)
    chart = bars(
        shown["label"].to_list(), {"F1": shown["f1"]}, "F1", written=percent, colours=shown["position"].to_list()
    )
    report = Report(
        summary={"accuracy": marks.accuracy},
        tables={
            "scores": Sheet(scores, "Scores by label", _SCORES_CAPTION, public=True),
            "confusion": confusion_sheet(marks.labels, marks.confusion),
        },
        figures={
            "scores": Chart(
                chart,
                "How well each label is found",
                "F1 balances misses and false alarms. Commonest labels first.",
                True,
            ),
            "confusion": confusion_chart(marks.labels, marks.confusion),
        },
    )
    scheme = span_scheme(marks.labels)
    if scheme is None or marks.spans is None:
        return report
    overall = precision_recall([""], *marks.spans.sum(axis=1, keepdims=True)).row(0, named=True)
    caption = f"A span counts only if its start, end and type are all right. {_SCORES_CAPTION}"
    return replace(
        report,
        summary=report.summary | {f"span_{score}": overall[score] for score in ("precision", "recall", "f1")},
        tables={
            "span_scores": Sheet(precision_recall(scheme.types, *marks.spans), "Scores by span", caption, True),
            **report.tables,
        },
    )


def _finding(model: Tagger) -> str:
    name, steps = model.method.upper(), "words" if model.reads_words else "steps"
    if model.tested is None or model.baseline is None:
        return f"The {name} learned {counted(len(model.labels), 'label')} from {model.label_counts.sum():,} {steps}."
    return (
        f"The {name} labels {percent(model.tested.accuracy)} of {steps} rightly in sequences that it has not seen, "
        f"against {percent(model.baseline)} from giving each its commonest label."
    )


def _weights(model: Tagger) -> pl.DataFrame:
    noun, fitted = "word" if model.reads_words else "value", model.fitted
    table, name = _crf_weights(model, fitted, noun) if isinstance(fitted, Crf) else _hmm_weights(fitted, noun)
    by_label, found = table.tocsc(), []
    for position, label in enumerate(model.labels):
        entries = slice(*by_label.indptr[position : position + 2])
        rows, weights = by_label.indices[entries], by_label.data[entries]
        best = np.argsort(-weights, kind="stable")[:_WEIGHTS_PER_LABEL]
        found += [(label, name(rows[each]), float(weights[each])) for each in best if weights[each] > 0]
    return pl.DataFrame(found, {"label": pl.String, "feature": pl.String, "weight": pl.Float64}, orient="row")


def _crf_weights(model: Tagger, fitted: Crf, noun: str) -> tuple[sparse.csr_array, Callable[[int], str]]:
    starts = np.cumsum([0, *map(len, fitted.values)])
    nouns = [noun, *(extra.name for extra in model.extras)]

    def name(attribute: int) -> str:
        position = int(np.searchsorted(starts, attribute, side="right")) - 1
        template = templates(len(nouns))[position]
        return _feature_name(template, nouns[template.column], fitted.values[position][attribute - starts[position]])

    return fitted.weights, name


def _feature_name(template: Template, noun: str, value: str) -> str:
    subject = _PLACES[template.offset].format(noun)
    if template.trait == EDGE:
        return f"no {subject}"
    if template.trait == "any":
        return f"any {subject}"
    verb = "is" if template.column else _VERBS[template.trait.rstrip("1234")]
    return f"{subject} {verb} “{value}”"


def _hmm_weights(fitted: CountedHmm, noun: str) -> tuple[sparse.csr_array, Callable[[int], str]]:
    """A word's weight is the log of its odds for the label against all others, less the label's own odds."""
    weights = fitted.word_counts
    others = np.repeat(weights.sum(axis=1), np.diff(weights.indptr)) - weights.data
    prior = fitted.prior[weights.indices]
    weights.data = np.log((weights.data + prior) / (others + 1 - prior) * (1 - prior) / prior)
    return weights, lambda word: f"{noun} is “{fitted.clues[-1][word]}”"


def _transitions(model: Tagger) -> tuple[str, np.ndarray]:
    fitted = model.fitted
    return ("weight", fitted.log_transitions) if isinstance(fitted, Crf) else ("probability", fitted.transitions)


def _transition_sheet(model: Tagger) -> dict[str, Sheet]:
    (measure, values), names = _transitions(model), np.array(model.labels)
    frame = pl.DataFrame({"from": names.repeat(len(names)), "to": np.tile(names, len(names)), measure: values.ravel()})
    return {"transitions": Sheet(frame, "From label to label", "How readily each label follows each other.", True)}


def _transition_chart(model: Tagger) -> Chart:
    shown = np.sort(np.argsort(-model.label_counts, kind="stable")[:MOST_LINES])
    (measure, values), names = _transitions(model), [model.labels[label] for label in shown]
    if measure == "weight":
        figure = heatmap(values[np.ix_(shown, shown)], names, names, written="{:+.1f}".format, signed=True)
        caption = "Blue pairs are favoured, and orange ones avoided."
    else:
        figure, caption = heatmap(values[np.ix_(shown, shown)], names, names), "The chance of each next label."
    cut = f" Only the {MOST_LINES} commonest labels are shown." if len(shown) < len(model.labels) else ""
    return Chart(figure, "Which label follows which", caption + cut, public=True)
