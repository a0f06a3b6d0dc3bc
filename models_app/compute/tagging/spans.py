"""Spans that BIO labels mark, read as the CoNLL shared tasks read them. BIOES and BILOU labels work as well."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models_app.compute.arrays import Bools, Ints

_LABEL = re.compile(r"([BIESLU])(?:[-_](.+))?")
UNTYPED = "span"


@dataclass(frozen=True)
class Scheme:
    """For each label, its span's type (-1 outside any), and whether it must open or close that span."""

    types: tuple[str, ...]
    type_of: Ints
    opens: Bools
    closes: Bools

    def spans(self, labels: Ints, offsets: Ints) -> Ints:
        """(spans, 3): first step, last step and type. A negative label is outside any span."""
        types = np.where(labels >= 0, self.type_of[labels], -1)
        breaks = np.ones(len(labels) + 1, np.bool_)
        breaks[1:-1] = (types[1:] != types[:-1]) | self.opens[labels[1:]] | self.closes[labels[:-1]]
        breaks[offsets] = True
        first, last = np.flatnonzero(breaks[:-1] & (types >= 0)), np.flatnonzero(breaks[1:] & (types >= 0))
        return np.stack([first, last, types[first]], axis=1)

    def matches(self, actual: Ints, predicted: Ints, offsets: Ints) -> Ints:
        """(3, types): how many spans were exactly right, were predicted, and are there."""
        true, found = self.spans(actual, offsets), self.spans(predicted, offsets)
        _, in_true, in_found = np.intersect1d(true[:, 0], found[:, 0], assume_unique=True, return_indices=True)
        right = true[in_true][(true[in_true] == found[in_found]).all(axis=1)]
        return np.array([np.bincount(spans[:, 2], minlength=len(self.types)) for spans in (right, found, true)])


def span_scheme(labels: Sequence[str]) -> Scheme | None:
    """None unless the labels mark spans."""
    parts = [_LABEL.fullmatch(label) for label in labels]
    typed = any(part and part[2] for part in parts) or {"B", "I"} <= set(labels)
    if not typed or any(not part and label != "O" for part, label in zip(parts, labels, strict=True)):
        return None
    names = [part and (part[2] or UNTYPED) for part in parts]
    types = tuple(sorted({name for name in names if name}))
    marks = np.array([part[1] if part else "O" for part in parts])
    type_of = np.array([types.index(name) if name else -1 for name in names])
    return Scheme(types, type_of, np.isin(marks, ["B", "S", "U"]), np.isin(marks, ["E", "L", "S", "U"]))
