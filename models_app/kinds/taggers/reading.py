"""Sequences as a tagger reads them: words as they were typed, extra columns, and labels."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import polars as pl

from models_app.compute.errors import InputError, listed, quoted
from models_app.compute.tagging.tokens import Column, Tokens
from models_app.intake.read import read_text
from models_app.intake.sequences.inline import split_run
from models_app.intake.sequences.model import Coded, Sequences
from models_app.intake.sequences.roles import Roles, settle_roles
from models_app.intake.sequences.symbols import PROSE_WORD, encode, natural_label
from models_app.intake.table import Table
from models_app.kinds.contract import Inputs
from models_app.kinds.sequence_options import read_sequences, sequence_table
from models_app.kinds.taggers.model import Extra, Tagger
from models_app.wording import number

_RANGES = 8
_FEW_SYMBOLS = 30
_TABLE_OPTIONS = ("sequences", "value", "group", "time", "label", "first_step", "split", "keep")
_CONTRACTION = re.compile(r"(?i)(.+?)(n't|'\w+)")


@dataclass(frozen=True)
class Read:
    sequences: Sequences
    tokens: Tokens
    extras: tuple[Extra, ...]
    reads_words: bool


def read_for_fit(inputs: Inputs) -> Read:
    inputs = _with_exact_words(inputs, None)
    table, sequences = inputs.table, _with_listed_labels(read_sequences(inputs), inputs.options, ())
    roles, names = sequences.reading.roles, inputs.options.get("columns", [])
    if names and table is None:
        raise InputError("Extra columns come from a dataset or a pasted table, not from lists.", "columns")
    extras = tuple(_extra(table, name, roles) for name in dict.fromkeys(names)) if table else ()
    is_text = roles.split == "words" or (table is not None and table.layout == "conll")
    reads_words = is_text or (not roles.split and len(sequences.symbols) > _FEW_SYMBOLS)
    return Read(sequences, _tokens(sequences, table, extras), extras, reads_words)


def read_for_tagging(model: Tagger, inputs: Inputs) -> Read:
    known = () if model.reads_words else model.words
    if (text := _running_text(model, inputs)) is not None:
        lists = list(_typed_sequences(model, text))
        if not lists:
            raise InputError("There is nothing here to tag.", "text")
        if model.reads_words:
            # Their order does not matter, and naming them spares a sort that takes half of a short answer's time.
            known = tuple(filter(None, dict.fromkeys(map(natural_label, dict.fromkeys(chain.from_iterable(lists))))))
        inputs = Inputs({"sequences": lists, "labels": inputs.options.get("labels")})
    inputs = _with_exact_words(inputs, model.reading.roles)
    sequences = read_sequences(inputs, fitted=model.reading, known=known, known_labels=model.labels)
    sequences = _with_listed_labels(sequences, inputs.options, model.labels)
    if absent := [extra.name for extra in model.extras if not (inputs.table and inputs.table.has(extra.name))]:
        sequences = sequences.noting(f"The model was fitted with {listed(absent)} too, and is less reliable without.")
    return Read(sequences, _tokens(sequences, inputs.table, model.extras), model.extras, model.reads_words)


def _with_exact_words(inputs: Inputs, fitted: Roles | None) -> Inputs:
    """With any pasted table read. "?" is a word here rather than a gap, and "Bill" is not "bill"."""
    table = sequence_table(inputs)
    if table is None:
        return inputs
    words = settle_roles(table, inputs.options, fitted).step_columns(table)
    options = {name: value for name, value in inputs.options.items() if name != "text"}
    columns = tuple(
        replace(each, marks=(), folds=False, notes=()) if each.name in words else each for each in table.columns
    )
    exact = replace(table, columns=columns, conventions=replace(table.conventions, missing=(), case="keep"))
    return replace(inputs, options=options, table=exact)


def _with_listed_labels(sequences: Sequences, options: Mapping, known: Sequence[str]) -> Sequences:
    given = options.get("labels")
    if given is None:
        return sequences
    lists = [given.get(name, []) for name in sequences.ids] if isinstance(given, Mapping) else list(filter(None, given))
    if [len(labels) for labels in lists] != sequences.lengths.tolist():
        raise InputError("Give a list of labels for each sequence, with one label for each step.", "labels")
    labels = pl.Series([natural_label(label) for label in chain.from_iterable(lists)], dtype=pl.String)
    return replace(sequences, labels=encode(labels, known))


def _extra(table: Table, name: str, roles: Roles) -> Extra:
    column = table.column(name, "columns")
    if roles.label and column == table.column(roles.label):
        raise InputError(f"{quoted(name)} holds the labels, which would give the answer away.", "columns")
    if column.type != "number" or column.distinct <= 2 * _RANGES:
        return Extra(column.name)
    values = table.numbers(name, "columns").drop_nulls().to_numpy()
    return Extra(column.name, np.unique(np.quantile(values, np.arange(1, _RANGES) / _RANGES, method="lower")))


def _tokens(sequences: Sequences, table: Table | None, extras: Sequence[Extra]) -> Tokens:
    columns = [_column(Coded(sequences.codes, sequences.symbols))]
    for extra in extras:
        if table is None or sequences.rows is None or not table.has(extra.name):
            columns.append(Column(np.zeros(sequences.steps, np.int32), ["(not given)"]))
            continue
        coded = encode(table.labels(extra.name)) if extra.edges is None else _ranges(table, extra.name, extra.edges)
        columns.append(_column(Coded(np.append(-1, coded.codes)[sequences.rows], coded.names)))
    return Tokens(tuple(columns), sequences.offsets)


def _ranges(table: Table, name: str, edges: np.ndarray) -> Coded:
    values = table.numbers(name).to_numpy()
    names = (*(f"#{rank} (up to {number(edge)})" for rank, edge in enumerate(edges, 1)), f"over {number(edges[-1])}")
    return Coded(np.where(np.isnan(values), -1, np.searchsorted(edges, values)), names)


def _column(coded: Coded) -> Column:
    """A gap is one more value, an empty one."""
    return Column(np.where(coded.codes < 0, len(coded.names), coded.codes), [*coded.names, ""])


def _running_text(model: Tagger, inputs: Inputs) -> str | None:
    """What was pasted or uploaded, if it is plain lines to cut up here rather than a table."""
    options, table = inputs.options, inputs.table
    if any(options.get(name) for name in _TABLE_OPTIONS) or (table is None) != ("text" in options):
        return None
    if table is not None:
        is_text = model.reads_words and table.layout in ("lines", "text", "string") and len(table.names) == 1
        return table.text(table.names[0]).str.join("\n").item() if is_text else None
    header, _, rest = options["text"].strip().partition("\n")
    names = {name.casefold() for name in model.reading.roles.value}
    has_header = bool(rest) and any(cell.strip(' "\r').casefold() in names for cell in re.split("[,;|]", header))
    return None if has_header or "\t" in rest or _is_conll(options["text"]) else options["text"]


def _is_conll(text: str) -> bool:
    try:
        return bool(re.search(r"\n\s*\n", text.strip())) and read_text(text).layout == "conll"
    except InputError:
        return False


def _typed_sequences(model: Tagger, text: str) -> Iterator[list[str]]:
    for line in filter(str.strip, text.splitlines()):
        if not model.reads_words:
            yield split_run(line, model.vocabulary)
            continue
        words, start = [word for chunk in line.split() for word in _words(chunk, model.vocabulary)], 0
        for position in range(1, len(words)):
            if words[position - 1] in (".", "!", "?") and words[position][0].isupper():
                yield words[start:position]
                start = position
        yield words[start:]


def _words(chunk: str, known: Collection[str]) -> list[str]:
    """What stands between two spaces, cut as the model's own data was, as far as its vocabulary tells."""
    words: list[str] = []
    for word in [chunk] if chunk in known else re.findall(PROSE_WORD, chunk):
        parts = _CONTRACTION.fullmatch(word.replace("’", "'"))
        if parts and parts[2].lower() in known:
            words += [word[: parts.end(1)], word[parts.end(1) :]]
        elif word == "." and words and "." in words[-1] and words[-1] + "." in known:
            words[-1] += "."
        else:
            words.append(word)
    return words
