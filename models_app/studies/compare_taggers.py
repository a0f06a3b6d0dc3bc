"""The HMM against its undirected twin, the CRF, on the same held-out sequences."""

from dataclasses import replace

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats, Ints
from models_app.compute.classify.validation import FOLDS, losses
from models_app.compute.errors import InputError
from models_app.compute.parallel import parallel_map
from models_app.compute.progress import listening, report_progress, stage
from models_app.compute.tagging.tagging import commonest_labels, step_folds, tag
from models_app.compute.tagging.tokens import Tokens
from models_app.figures.bars import MOST_BARS, bars
from models_app.intake.table import Table
from models_app.kinds.contract import Cost, Inputs, Study, Suggestion
from models_app.kinds.scores import label_scores
from models_app.kinds.taggers import fitting
from models_app.kinds.taggers.describing import describe_marks
from models_app.kinds.taggers.model import Marks
from models_app.kinds.taggers.options import METHODS, LearningOptions
from models_app.kinds.taggers.reading import read_for_fit
from models_app.report import Chart, Report, Sheet
from models_app.studies.links import fit_link
from models_app.studies.ranking import Entry, rank
from models_app.wording import percent

_NAMES = {"crf": "The CRF", "hmm": "The HMM"}


def _run(inputs: Inputs) -> Report:
    read = read_for_fit(inputs)
    labels, tokens = fitting.labels_of(read), read.tokens
    folds, labelled = step_folds(tokens.offsets, FOLDS, inputs.options["seed"]), labels.codes >= 0
    if len(np.unique(folds[labelled])) < 2:
        raise InputError("There are too few labelled steps to hold any out.", "label")
    entries, marks = [], {}
    for method, share in zip(METHODS, ((0.0, 0.95), (0.95, 1.0)), strict=True):
        with stage(*share):
            predicted, loss = _held_out(method, tokens, labels.codes, len(labels.names), folds, inputs)
        entries.append(Entry(method, _NAMES[method], (predicted == labels.codes)[labelled], loss[labelled]))
        marks[method] = fitting.mark(labels.names, labels.codes, predicted, tokens.offsets)

    guessed = np.empty_like(labels.codes)
    for fold in np.unique(folds):
        guessed[folds == fold] = commonest_labels(tokens, labels.codes, folds != fold)[folds == fold]
    baseline = "Each word's commonest label", float(np.mean((guessed == labels.codes)[labelled]))
    groups = np.cumsum(np.diff(read.sequences.owners() * FOLDS + folds, prepend=0) != 0)
    report = rank(entries, baseline, groups[labelled], "words" if read.reads_words else "steps")
    span_scores = {method: describe_marks(each).summary.get("span_f1") for method, each in marks.items()}
    methods = report.tables["methods"]
    if marks["crf"].spans is not None:
        span_f1 = pl.Series([span_scores[method] for method in methods.frame["method"]], dtype=pl.Float64)
        methods = replace(methods, frame=methods.frame.with_columns(span_f1=span_f1))
    sheet, chart = _by_label(marks)
    return replace(
        report,
        tables={"methods": methods, "labels": sheet},
        figures=report.figures | {"labels": chart},
        notes=[*read.sequences.notes, *["Only the CRF can use the extra columns."] * bool(read.extras)],
        page={
            "links": [
                fit_link(method.upper(), "taggers", inputs.options | {"method": method})
                for method in methods.frame["method"]
            ]
        },
    )


def _held_out(
    method: str, tokens: Tokens, labels: Ints, count: int, folds: Ints, inputs: Inputs
) -> tuple[Ints, Floats]:
    """Each step's predicted label and log-loss."""
    predicted, loss = np.empty_like(labels), np.empty(len(labels))

    def test(fold: int) -> None:
        held = folds == fold
        report_progress(fold / FOLDS, f"Testing the {method.upper()} on part {fold + 1} of {FOLDS}")
        with listening(lambda fraction, doing: None):
            model = fitting.fit_method(
                method, tokens.take(~held), labels[~held], count, inputs.options["regularisation"]
            )
        tagged = tag(model, tokens.take(held))
        predicted[held], loss[held] = tagged.labels, losses(tagged.probabilities, labels[held])

    parallel_map(test, np.unique(folds).tolist())
    return predicted, loss


def _by_label(marks: dict[str, Marks]) -> tuple[Sheet, Chart]:
    crf, hmm = (label_scores(marks[method].labels, marks[method].confusion) for method in ("crf", "hmm"))
    frame = crf.select("label", "count", crf_f1="f1", hmm_f1=hmm["f1"]).sort("count", descending=True)
    shown = frame.head(MOST_BARS)
    figure = bars(shown["label"].to_list(), {"CRF": shown["crf_f1"], "HMM": shown["hmm_f1"]}, "F1", written=percent)
    caption = "F1 balances misses and false alarms. Commonest labels first."
    return Sheet(frame, "Label by label", caption), Chart(figure, "Label by label", caption)


def _estimate(inputs: Inputs) -> Cost:
    return fitting.method_cost(inputs, "crf", FOLDS)


def _suggest(table: Table) -> Suggestion | None:
    suited = fitting.suggest(table)
    return suited and Suggestion("See whether a CRF or an HMM labels it better.", suited.strength - 0.1, suited.options)


COMPARE_TAGGERS = Study(
    "compare-taggers",
    "Compare taggers",
    "Test a hidden Markov model and its undirected twin, a conditional random field, on the same held-out sequences.",
    LearningOptions,
    _estimate,
    _run,
    _suggest,
)
