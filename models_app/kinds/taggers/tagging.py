"""Tags new sequences, and scores the result where they came with labels."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from models_app.compute.errors import InputError, listed
from models_app.compute.tagging.spans import Scheme, span_scheme
from models_app.compute.tagging.tagging import Tagged, tag
from models_app.figures.base import PALETTE
from models_app.intake.named_columns import named_column
from models_app.kinds.contract import Cost, Inputs
from models_app.kinds.sequence_options import sequence_size
from models_app.kinds.taggers.describing import describe_marks
from models_app.kinds.taggers.fitting import MOST_LABELS, mark
from models_app.kinds.taggers.model import Tagger
from models_app.kinds.taggers.reading import Read, read_for_tagging
from models_app.report import Public, Report, Sheet
from models_app.wording import counted, percent

UNSURE = 0.7
_STEPS_SHOWN = 300


def estimate(model: Tagger, inputs: Inputs) -> Cost:
    size, labels = sequence_size(inputs, model.reading), len(model.labels)
    return size.cost + Cost(
        1e-5 * size.symbols + size.steps * labels * (3e-8 + 1e-9 * labels), 40 * size.steps * labels
    )


def run(model: Tagger, inputs: Inputs) -> Report:
    read = read_for_tagging(model, inputs)
    sequences, tagged, scheme = read.sequences, tag(model.fitted, read.tokens), span_scheme(model.labels)
    words = read.tokens.columns[0]
    tags = sequences.step_frame().hstack(
        [
            named_column("value", [*words.values[:-1], None], words.codes),
            named_column("label", model.labels, tagged.labels),
            pl.Series("confidence", tagged.confidence),
        ]
    )
    unsure = int(np.count_nonzero(tagged.confidence < UNSURE))
    steps = counted(sequences.steps, "word" if model.reads_words else "step")
    finding = (
        f"Tagged {steps}, {f'{unsure:,}' if unsure else 'none'} of them with a confidence under {percent(UNSURE)}."
    )
    marks, given, notes = Report(), sequences.labels, list(sequences.notes)
    if given is not None and (given.codes >= 0).any():
        if len(given.names) > 2 * MOST_LABELS:
            raise InputError(f"There are {len(given.names):,} different labels. Is this the right column?", "label")
        marks = describe_marks(mark(given.names, given.codes, tagged.labels, sequences.offsets))
        tags = tags.with_columns(actual=given.series("actual"))
        finding = f"Tagged {steps}, and {percent(marks.summary['accuracy'])} agree with the labels given."
        if strangers := given.names[len(model.labels) :]:
            notes.append(f"The model has no label {listed(strangers)}, so those steps count as wrong.")
    for column in [] if sequences.carried is None else sequences.carried:
        tags = tags.with_columns(column.alias(f"{column.name} (given)" if column.name in tags.columns else column.name))
    tables = {"tags": Sheet(tags, "Tags", "Confidence is the probability of that label at that step.")}
    if scheme is not None:
        tables["spans"] = Sheet(
            _spans(scheme, read, tagged, tags), "Spans", "Confidence is that of the least sure step."
        )
    summary = {"sequences": len(sequences), "steps": sequences.steps, "unsure": unsure, **marks.summary}
    # Everything here follows from the model and the asker's own sequences.
    return Report(
        finding=Public(finding),
        summary=summary,
        public_summary=frozenset(summary),
        tables={name: replace(sheet, public=True) for name, sheet in (tables | marks.tables).items()},
        figures=marks.figures,
        notes=[Public(note) for note in notes],
        page={"lines": _lines(scheme, tagged, tags), "cut": sequences.steps > _STEPS_SHOWN},
    )


def _spans(scheme: Scheme, read: Read, tagged: Tagged, tags: pl.DataFrame) -> pl.DataFrame:
    first, last, types = scheme.spans(tagged.labels, read.tokens.offsets).T
    joiner = "" if read.sequences.reading.roles.split == "characters" else " "
    words, confidence = tags["value"].fill_null("").to_list(), tagged.confidence.tolist()
    bounds = list(zip(first.tolist(), (last + 1).tolist(), strict=True))
    return pl.DataFrame(
        {
            "sequence": tags["sequence"].gather(first),
            "first_step": tags["step"].gather(first),
            "last_step": tags["step"].gather(last),
            "text": pl.Series([joiner.join(words[start:stop]) for start, stop in bounds], dtype=pl.String),
            "label": pl.Series(scheme.types).gather(types),
            "confidence": pl.Series([min(confidence[start:stop]) for start, stop in bounds], dtype=pl.Float64),
        }
    )


def _lines(scheme: Scheme | None, tagged: Tagged, tags: pl.DataFrame) -> list[list[dict[str, Any]]]:
    """The first steps, by sequence, for the page to draw. A span's steps share its type's colour."""
    lines: list[list[dict[str, Any]]] = []
    for row, label in zip(tags.head(_STEPS_SHOWN).to_dicts(), tagged.labels[:_STEPS_SHOWN].tolist(), strict=True):
        if row["step"] == 1:
            lines.append([])
        position = label if scheme is None else int(scheme.type_of[label])
        lines[-1].append(
            {
                "value": row["value"],
                "label": row["label"],
                "colour": PALETTE[position % len(PALETTE)] if position >= 0 else "",
                "confidence": percent(row["confidence"]),
                "unsure": row["confidence"] < UNSURE,
            }
        )
    return lines
