"""Classifies new rows or texts, and says why."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats, Ints
from models_app.compute.classify.bayes import NaiveBayes
from models_app.compute.classify.knn import Knn, search_seconds
from models_app.compute.classify.logistic import Logistic
from models_app.compute.classify.rows import Rows
from models_app.compute.classify.text import Texts
from models_app.compute.errors import InputError, listed, quoted
from models_app.compute.neighbours import vote
from models_app.figures.bars import bars
from models_app.intake.cases import Variable, cases_of
from models_app.intake.sequences.symbols import SPACE
from models_app.intake.table import Table
from models_app.kinds.classifiers.columns import numbers_first, read_rows
from models_app.kinds.classifiers.describing import MISSING
from models_app.kinds.classifiers.model import Classifier, RowRule, TextRule
from models_app.kinds.classifiers.texts import read_cells, read_texts
from models_app.kinds.contract import Cost, Inputs
from models_app.kinds.predictions import count_new_rows, new_rows, prediction_finding, prediction_sheets
from models_app.report import Chart, Public, Report, Sheet
from models_app.wording import counted, number, percent

EXPLAINED_ROWS = 100
_MOST_SHOWN = 10
_FRAGMENT = re.compile(f"[^{SPACE}]{{1,16}}{SPACE}?")


@dataclass(frozen=True)
class _Answer:
    """more: further columns of the predictions. why: the tables that explain them."""

    probabilities: Floats
    winners: Ints
    why: dict[str, Sheet]
    more: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def estimate(model: Classifier, inputs: Inputs) -> Cost:
    rule, rows, classes, table = model.rule, count_new_rows(inputs), len(model.classes), inputs.table
    cells = rows * len(rule.columns)
    reading = (2e-6 if table is None else 1e-7) * cells
    cost = Cost(reading + (2e-8 * cells + 1e-7 * rows) * classes, 60 * (cells + rows * classes))
    columns = [] if table is None else [table.column(name) for name in rule.columns if table.has(name)] or table.columns
    if isinstance(rule, TextRule):
        typed = sum(len(str(inputs.options.get(name, ""))) for name in ("text", "row", "rows", "points"))
        length = typed + rows * sum(column.mean_length for column in columns)
        return cost + Cost(length * (3e-7 + 1e-8 * classes), 80 * length)
    if isinstance(rule.fitted, Knn):
        sizes = [len(each.categories) for each in rule.predictors if each.type == "text"]
        gaps = rows if table is None else sum(column.missing for column in columns)
        seconds = search_seconds(len(rule.fitted.labels), len(rule.fitted.means), sizes, rows, gaps)
        return cost + Cost(seconds, 48 * rows * inputs.options.get("neighbours", rule.fitted.neighbours))
    return cost


def classify(model: Classifier, inputs: Inputs) -> Report:
    (table, matching), rule = _new_table(model, inputs), model.rule
    if isinstance(rule, TextRule):
        answer = _by_text(model, rule, table)
    else:
        rows, notes = read_rows(table, rule.predictors)
        if isinstance(rule.fitted, Knn):
            answer = _by_vote(model, rule, rule.fitted, rows, table, inputs)
        else:
            answer = _by_weights(model, rule, rule.fitted, rows, table)
        answer.notes.extend(notes)
    keep = inputs.options.get("keep", ())
    sheets = prediction_sheets(table, keep, model.classes, answer.winners, answer.probabilities, **answer.more)
    finding = prediction_finding(model.classes, answer.winners, answer.probabilities)
    summary: dict[str, Any] = {"rows": table.rows}
    if table.rows == 1:
        summary |= {"label": model.classes[answer.winners[0]], "probability": answer.probabilities[0].max()}
    if table.has(model.target) and (accuracy := _accuracy(model, table, answer.winners)) is not None:
        summary["accuracy"] = accuracy
        finding += f" {percent(accuracy)} agree with the {quoted(model.target)} given." * (table.rows > 1)
    # All but the neighbours follow from the model and the asker's own rows.
    return Report(
        finding=Public(finding),
        summary=summary,
        public_summary=frozenset(summary),
        tables={name: replace(sheet, public=True) for name, sheet in sheets.items()} | answer.why,
        figures=_figures(model, answer),
        notes=[Public(note) for note in (*matching, *answer.notes)],
    )


def _new_table(model: Classifier, inputs: Inputs) -> tuple[Table, list[str]]:
    columns, options = model.rule.columns, inputs.options
    if "neighbours" in options and model.method != "knn":
        raise InputError("Only a model of nearest neighbours takes this.", "neighbours")
    if "text" in options:
        if not isinstance(model.rule, TextRule):
            raise InputError(f"This model reads the columns {listed(columns)}, not a text.", "text")
        inputs = replace(inputs, options=options | {"row": {columns[0]: options["text"]}})
    table, notes = new_rows(inputs, columns), []
    is_unnamed = not table.has_header or (inputs.table is not None and isinstance(model.rule, TextRule))
    if is_unnamed and len(table.names) == len(columns) and not all(map(table.has, columns)):
        notes.append(f"The file's columns were taken, in order, as {listed(columns)}.")
        table = _renamed(table, columns)
    table = table.select(None, model.recode, new_data=True)
    if absent := [name for name in columns if not table.has(name)]:
        # A typed row may leave cells out, but a name that the model does not know is then likely a slip.
        known = {
            table.column(name).name for name in (*columns, model.target, *options.get("keep", ())) if table.has(name)
        }
        strangers = [name for name in table.names if name not in known]
        if inputs.table is not None or strangers or len(absent) == len(columns):
            raise InputError(f"The model needs {listed(absent)}, and these rows have {listed(table.names, 40)}.")
    return table, notes


def _renamed(table: Table, names: Sequence[str]) -> Table:
    old = dict(zip(names, table.names, strict=True))
    columns = tuple(replace(table.column(old[name]), name=name) for name in names)
    return replace(table, columns=columns, load=lambda name, part: table.load(old[name], part).alias(name))


def _accuracy(model: Classifier, table: Table, winners: Ints) -> float | None:
    actual = cases_of(table, [Variable(model.target, model.classes)]).codes[:, 0]
    labelled = table.labels(model.target, keep=model.classes).count()
    return np.count_nonzero(actual == winners) / labelled if labelled else None


def _top_two(probabilities: Floats) -> tuple[Ints, Ints]:
    ranked = np.argsort(-probabilities[:EXPLAINED_ROWS], axis=1, kind="stable")
    return ranked[:, 0], ranked[:, 1]


def _reasons(model: Classifier, table: Table, probabilities: Floats, owners: Ints, **columns: Any) -> dict[str, Sheet]:
    """`owners` holds the index of the row that each reason is about."""
    names, (labels, rivals) = np.array(model.classes), _top_two(probabilities)
    frame = pl.DataFrame(
        {
            "row": table.row_numbers.head(EXPLAINED_ROWS).to_numpy()[owners],
            **columns,
            "label": names[labels[owners]],
            "rival": names[rivals[owners]],
        }
    )
    caption = "The effect is what each adds to the log odds of the label against its nearest rival."
    cut = f" Only the first {EXPLAINED_ROWS} rows are explained." if table.rows > EXPLAINED_ROWS else ""
    return {"reasons": Sheet(frame, "Why", caption + cut, public=True)}


def _by_weights(model: Classifier, rule: RowRule, fitted: NaiveBayes | Logistic, rows: Rows, table: Table) -> _Answer:
    probabilities = fitted.probabilities(rows)
    labels, rivals = _top_two(probabilities)
    pushes, index = fitted.contributions(rows.take(slice(EXPLAINED_ROWS))), np.arange(len(labels))
    effects = pushes[index, :, labels] - pushes[index, :, rivals]
    strongest = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :_MOST_SHOWN]
    owners, columns = np.repeat(index, strongest.shape[1]), strongest.ravel()
    names = [predictor.name for predictor in numbers_first(rule.predictors)]
    shown = [names[column] for column in columns.tolist()]
    cells = {name: table.text(name)[:EXPLAINED_ROWS].to_list() for name in set(shown) if table.has(name)}
    values = [cells[name][row] if name in cells else None for row, name in zip(owners.tolist(), shown, strict=True)]
    about = {"column": shown, "value": pl.Series(values, dtype=pl.String), "effect": effects[owners, columns]}
    why = _reasons(model, table, probabilities, owners, **about)
    return _Answer(probabilities, probabilities.argmax(axis=1), why)


def _by_vote(model: Classifier, rule: RowRule, fitted: Knn, rows: Rows, table: Table, inputs: Inputs) -> _Answer:
    found = fitted.nearest(rows, inputs.options.get("neighbours", fitted.neighbours))
    votes, outliers = vote(found, fitted.labels, fitted.classes), fitted.outliers(rows, found)
    why = {}
    if inputs.sees_rows and rule.rows is not None:
        nearest = found.indices[:EXPLAINED_ROWS]
        voters = {
            "row": np.repeat(table.row_numbers[:EXPLAINED_ROWS].to_numpy(), nearest.shape[1]),
            "neighbour_row": rule.rows[nearest.ravel()],
            "label": pl.Series(model.classes)[fitted.labels[nearest.ravel()]],
            "distance": found.distances[:EXPLAINED_ROWS].ravel(),
        }
        caption = f"The fitted rows that voted, nearest first, for up to {EXPLAINED_ROWS} rows."
        why["neighbours"] = Sheet(pl.DataFrame(voters), "Why", caption)
    far = int(outliers.sum())
    notes = (
        [f"Far from all that the model has seen, so that the label is a guess: {counted(far, 'row')}."] if far else []
    )
    return _Answer(votes.shares, votes.labels, why, {"tie": votes.tie, "outlier": outliers}, notes)


def _by_text(model: Classifier, rule: TextRule, table: Table) -> _Answer:
    texts, symbols = read_texts(read_cells(table, [name for name in rule.columns if table.has(name)]), rule)
    probabilities = rule.fitted.probabilities(texts)
    labels, rivals = _top_two(probabilities)
    offsets = texts.offsets[: len(labels) + 1]
    evidence = rule.fitted.evidence(Texts(texts.codes[: offsets[-1]], offsets, texts.alphabet), labels, rivals)
    found = [
        (row, fragment, effect)
        for row, (start, stop) in enumerate(pairwise(offsets.tolist()))
        for fragment, effect in _fragments(symbols[start:stop], evidence[start:stop])
    ]
    owners, fragments, effects = ([each[place] for each in found] for place in range(3))
    about = {"fragment": pl.Series(fragments, dtype=pl.String), "effect": np.array(effects, np.float64)}
    why = _reasons(model, table, probabilities, np.array(owners, np.int64), **about)
    known = np.diff(np.append(0, np.cumsum(texts.codes < texts.alphabet))[texts.offsets])
    strange = int(np.sum(2 * known <= texts.lengths))
    note = (
        f"Empty, or mostly of {rule.unit} new to the model, so that the label is a guess: {counted(strange, 'text')}."
    )
    return _Answer(probabilities, probabilities.argmax(axis=1), why, notes=[note] if strange else [])


def _fragments(symbols: pl.Series | str, evidence: Floats) -> list[tuple[str, float]]:
    """The words that weighed most, each summed over its uses. A long word of characters counts in pieces."""
    if isinstance(symbols, str):
        words = list(_FRAGMENT.finditer(symbols))
        evidence = np.add.reduceat(evidence, [word.start() for word in words]) if words else evidence[:0]
        fragments = [word[0].strip(SPACE) for word in words]
    else:
        fragments = symbols.to_list()
    effects: defaultdict[str, float] = defaultdict(float)
    for fragment, effect in zip(fragments, evidence.tolist(), strict=True):
        effects[fragment] += effect
    return sorted(effects.items(), key=lambda pair: -abs(pair[1]))[:_MOST_SHOWN]


def _telling(reasons: pl.DataFrame) -> list[dict[str, Any]]:
    return [reason for reason in reasons.to_dicts() if abs(reason["effect"]) >= 0.005]


def _figures(model: Classifier, answer: _Answer) -> dict[str, Chart]:
    alone = len(answer.winners) == 1
    values = answer.probabilities[0] if alone else np.bincount(answer.winners, minlength=len(model.classes))
    top = np.argsort(-values, kind="stable")[:_MOST_SHOWN].tolist()
    names, title = [model.classes[label] for label in top], "Probability" if alone else "Rows"
    ranking = bars(names, {title: values[top]}, title, colours=top, written=percent if alone else number)
    figures = {"labels": Chart(ranking, "How likely each label is" if alone else "Rows by label", public=True)}
    if alone and "reasons" in answer.why and (reasons := _telling(answer.why["reasons"].frame)):
        causes = [each.get("fragment") or f"{each.get('column')} = {each.get('value') or MISSING}" for each in reasons]
        effects = [round(each["effect"], 2) for each in reasons]
        sides = [top[0] if effect >= 0 else top[1] for effect in effects]
        caption = f"Bars to the right speak for {quoted(names[0])}, and those to the left for {quoted(names[1])}."
        chart = bars(causes, {"Effect": effects}, "Effect on the log odds", colours=sides, label_width=28)
        figures["reasons"] = Chart(chart, "Why", caption, public=True)
    return figures
