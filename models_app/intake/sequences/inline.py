"""Sequences that come in the request itself, as lists or as a short typed run."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats
from models_app.compute.errors import InputError
from models_app.intake.lines import ANY_ARROW
from models_app.intake.sequences.model import GAP, Coded, Reading, Sequences, offsets_of
from models_app.intake.sequences.read import Wanted, as_values, finish, recoded, step_recode
from models_app.intake.sequences.roles import Roles
from models_app.intake.sequences.symbols import ARROWS, SPACE, encode, natural_label

_FEW_STEPS = 200


def read_lists(given: list[list[Any]] | Mapping[str, list[Any]], roles: Roles, wanted: Wanted) -> Sequences:
    """Lists of labels or numbers, in which None is a gap. A mapping gives each list its id."""
    by_id = given if isinstance(given, Mapping) else {str(place): each for place, each in enumerate(given, 1)}
    lists = {name: steps for name, steps in by_id.items() if steps}
    if not lists:
        raise InputError("Give at least one observation.", "sequences")
    ids, offsets = pl.Series(list(lists)), offsets_of(np.array([len(steps) for steps in lists.values()]))
    steps = list(chain.from_iterable(lists.values()))
    observed: Coded | Floats
    if wanted.numeric:
        observed = _numbers(steps, offsets, ids)
    else:
        observed = _symbols(steps, wanted)
        if rule := step_recode(roles):
            observed = recoded(observed, rule, wanted)
    reading = replace(wanted.fitted or Reading(), roles=roles)
    sequences = Sequences(observed, offsets, ids, named=isinstance(given, Mapping), reading=reading)
    return finish(sequences, False, wanted)


def _symbols(steps: list[Any], wanted: Wanted) -> Coded:
    if any(isinstance(step, list) for step in steps):
        raise InputError("Each step must be one symbol, not a list.", "sequences")
    labels = [natural_label(step) for step in steps]
    if len(labels) <= _FEW_STEPS and len(wanted.known) <= _FEW_STEPS:
        code_of: dict[str | None, int] = {None: GAP} | {name: code for code, name in enumerate(wanted.known)}
        if all(label in code_of for label in labels):
            return Coded(np.array([code_of[label] for label in labels], np.int32), tuple(wanted.known))
    return encode(pl.Series(labels, dtype=pl.String), wanted.known)


def _numbers(steps: list[Any], offsets: np.ndarray, ids: pl.Series) -> Floats:
    widths = {len(step) if isinstance(step, list) else 1 for step in steps if step is not None} or {1}
    if len(widths) > 1 or 0 in widths:
        raise InputError("Every step must hold as many numbers as the others.", "sequences")
    (width,) = widths
    cells = list(chain.from_iterable(step if isinstance(step, list) else [step] * width for step in steps))
    if set(map(type, cells)) <= {int, float}:
        return np.array(cells, np.float64).reshape(-1, width)
    coded = encode(pl.Series([natural_label(cell) for cell in cells], dtype=pl.String))
    return as_values(coded, offsets * width, ids, "Sequence").reshape(-1, width)


def split_run(text: str, known: Collection[str] = ()) -> list[str]:
    """A typed run such as `a > b`, `a, b`, `a b` or `0101` as its symbols."""
    text = natural_label(text) or ""
    if text in known or not text:
        return [text] if text else []
    text = text if any(">" in name for name in known) else re.sub(ANY_ARROW, ">", text)
    for mark in (" > ", *sorted(ARROWS, key=len, reverse=True), "\n", "\t", ";", ","):
        if mark in text and mark not in known:
            return [part.strip() for part in text.split(mark) if part.strip()]
    if known and all(len(name) == 1 for name in known):
        return list((SPACE if SPACE in known else "").join(text.split()))
    return text.split()
