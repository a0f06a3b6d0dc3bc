"""Texts as characters or words, and the fit of a Markov model to each class of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from models_app.compute.arrays import Ints
from models_app.compute.classify.text import Corpus, Texts, part_length
from models_app.compute.classify.text_choice import choose
from models_app.compute.classify.validation import FOLDS, stratified_folds
from models_app.compute.errors import InputError, listed
from models_app.compute.parallel import parallel_map
from models_app.compute.progress import report_progress, stage
from models_app.intake.sequences.model import offsets_of
from models_app.intake.sequences.symbols import SPACE, characters, encode, pieces
from models_app.intake.table import Table
from models_app.kinds.classifiers.columns import Labelled, known_codes
from models_app.kinds.classifiers.model import HeldOut, TextRule
from models_app.kinds.classifiers.options import HIGHEST_ORDER
from models_app.kinds.contract import Cost
from models_app.wording import counted

_ORDERS_TRIED = {"characters": 4, "words": 1}
_SHORTEST_PASSAGE = 20


@dataclass(frozen=True)
class _Split:
    texts: Texts
    symbols: tuple[str, ...]


def likely_columns(table: Table, target: str) -> list[str]:
    """The column with the longest text."""
    others = [each for each in table.columns if each.type == "text" and each != table.column(target, "target")]
    return [max(others, key=lambda column: column.mean_length).name] if others else []


def cost(length: float, rows: int, classes: int) -> Cost:
    scores = 35 * rows * classes
    return Cost(0.05 + length * (4e-7 + 1e-8 * classes) + 1e-8 * scores, 160 * length + 8 * scores)


def read_cells(table: Table, names: Sequence[str]) -> pl.Series:
    """Each row's text, with case and line breaks set aside."""
    columns = [table.text(name).cast(pl.String) for name in names]
    if len(columns) > 1:
        columns = pl.DataFrame(columns).select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).get_columns()
    cells = columns[0].fill_null("") if columns[0].has_nulls() else columns[0]
    return cells.str.normalize("NFC").str.to_lowercase().str.strip_chars()


def read_texts(cells: pl.Series, rule: TextRule) -> tuple[Texts, pl.Series | str]:
    """New texts in a model's codes, and their symbols."""
    unseen = len(rule.symbols)
    if rule.unit == "words":
        words, lengths = pieces(cells, "words", prose=True)
        codes = known_codes(words, rule.codes)[0]
        return Texts(np.where(codes < 0, unseen, codes), offsets_of(lengths), unseen), words
    texts = cells.str.replace_all(r"\s+", SPACE).to_list()
    spelt, lengths = "".join(texts), np.fromiter(map(len, texts), np.int64, len(texts))
    codes = rule.codes_by_character.take(np.frombuffer(spelt.encode("utf-32-le"), np.uint32), mode="clip")
    return Texts(codes, offsets_of(lengths), unseen), spelt


def fit(data: Labelled, names: Sequence[str], options: Mapping[str, Any]) -> tuple[TextRule, HeldOut, int]:
    """The model, its test, and how many rows had text."""
    cells = read_cells(data.table, names)
    filled = np.flatnonzero((cells != "").to_numpy())
    sizes = np.bincount(data.labels[filled], minlength=len(data.classes))
    if not sizes.all():
        lacking = listed(data.classes[label] for label in np.flatnonzero(sizes == 0))
        raise InputError(f"No row of {lacking} has any text in {listed(names)}.", "columns")
    notes = [f"{counted(empty, 'row')} dropped for having no text."] if (empty := len(cells) - len(filled)) else []
    passages, sources = _passages(cells.gather(filled), sizes[data.labels[filled]])
    if len(sources) > len(filled):
        notes.append(
            f"Where a class has fewer than {FOLDS} texts, they were cut into passages, which are tested apart."
        )
    labels, rows = data.labels[filled[sources]], data.table.row_numbers.to_numpy()[filled[sources]]

    report_progress(0.02, "Counting characters and words")
    orders = _orders(options)
    units, splits = list(orders), parallel_map(lambda unit: _split(passages, unit), orders)
    smoothing = options.get("smoothing", 0.1)
    corpora = parallel_map(
        lambda each: Corpus(splits[each].texts, labels, len(sizes), orders[units[each]][-1], smoothing),
        range(len(units)),
    )
    folds = stratified_folds(labels, options["seed"])
    with stage(0.2, 0.9):
        settings = [(position, order) for position, unit in enumerate(units) for order in orders[unit]]
        trials, best, probabilities = choose(corpora, settings, folds)
    unit, split = units[best.corpus], splits[best.corpus]
    fitted = Corpus(split.texts, labels, len(sizes), best.order, smoothing).fit(best.sharpness)
    tried = pl.DataFrame(
        [(units[each.corpus], each.order, each.accuracy, each.loss, each is best) for each in trials],
        schema=["unit", "order", "balanced_accuracy", "log_loss", "chosen"],
        orient="row",
    )
    notes += _short_classes(data.classes, np.bincount(labels, split.texts.lengths).astype(np.int64))
    rule = TextRule(tuple(names), unit, split.symbols, fitted, tried)
    return rule, HeldOut(probabilities, labels, rows, tuple(notes)), len(filled)


def _orders(options: Mapping[str, Any]) -> dict[str, range]:
    """For each unit to try, the orders."""
    units, order = [unit for unit in HIGHEST_ORDER if options["unit"] in (unit, "auto")], options["order"]
    if order == "auto":
        return {unit: range(_ORDERS_TRIED[unit] + 1) for unit in units}
    if order > HIGHEST_ORDER[units[0]]:
        raise InputError(f"The order for {units[0]} is at most {HIGHEST_ORDER[units[0]]}.", "order")
    return {unit: range(order, order + 1) for unit in units if order <= HIGHEST_ORDER[unit]}


def _split(cells: pl.Series, unit: str) -> _Split:
    if unit == "characters":
        coded, lengths = characters(cells)
    else:
        words, lengths = pieces(cells, "words", prose=True)
        coded = encode(words)
    return _Split(Texts(coded.codes, offsets_of(lengths), len(coded.names)), coded.names)


def _passages(cells: pl.Series, class_sizes: Ints) -> tuple[pl.Series, Ints]:
    """The texts, cut up where their class has too few to fill the folds, and the text that each came from."""
    if class_sizes.min() >= FOLDS:
        return cells, np.arange(len(cells))
    passages, sources = [], []
    for source, (text, size) in enumerate(zip(cells.to_list(), class_sizes.tolist(), strict=True)):
        for passage in _cut(text, -(-2 * FOLDS // size)) if size < FOLDS else [text]:
            passages.append(passage)
            sources.append(source)
    return pl.Series(passages), np.array(sources)


def _cut(text: str, parts: int) -> list[str]:
    parts, words = max(min(parts, len(text) // _SHORTEST_PASSAGE), 1), text.split()
    # Some scripts put no spaces between words.
    units, joiner = (words, " ") if len(words) >= parts else (list("".join(words)), "")
    bounds = np.linspace(0, len(units), parts + 1).astype(int)
    return [joiner.join(units[start:stop]) for start, stop in pairwise(bounds) if stop > start]


def _short_classes(classes: Sequence[str], amounts: Ints) -> list[str]:
    short = [classes[label] for label in np.flatnonzero(amounts < part_length(amounts)).tolist()]
    return [f"There is far less text of {listed(short)} than of the rest: too little to judge fairly."] if short else []
