"""The sequences that a tagger reads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from models_app.compute.arrays import Bools, Ints

_LONGEST_SHAPE = 6
_DIGITS = re.compile(r"\d")


@dataclass(frozen=True)
class Column:
    """A column of text: step i holds `values[codes[i]]`."""

    codes: Ints
    values: Sequence[str]


@dataclass(frozen=True)
class Tokens:
    """The words, and then any extra columns. Sequence i is the steps from `offsets[i]` up to `offsets[i + 1]`."""

    columns: tuple[Column, ...]
    offsets: Ints

    def __len__(self) -> int:
        return int(self.offsets[-1])

    def take(self, kept: Bools) -> "Tokens":
        columns = tuple(Column(column.codes[kept], column.values) for column in self.columns)
        return Tokens(columns, cut_offsets(self.offsets, kept))


def cut_offsets(offsets: Ints, kept: Bools) -> Ints:
    """The offsets of the kept steps. A sequence breaks wherever a step is left out."""
    begins = np.zeros(len(kept) + 1, np.bool_)
    begins[offsets] = True
    begins[1:] |= ~kept
    return np.append(np.flatnonzero(begins[:-1][kept]), np.count_nonzero(kept))


def followed(offsets: Ints) -> Ints:
    """The steps that have another after them in their sequence."""
    last = np.zeros(offsets[-1] + 1, np.bool_)
    last[offsets] = True
    return np.flatnonzero(~last[1:])


def count_transitions(labels: Ints, offsets: Ints, count: int) -> Ints:
    steps = followed(offsets)
    return np.bincount(labels[steps] * count + labels[steps + 1], minlength=count**2).reshape(count, count)


def shape(word: str) -> str:
    """ "McCoy-22" is "XxXx-9": capitals, other letters and digits, with repeats dropped."""
    if word.isalpha() and word.islower():
        return "x"
    kinds = ("X" if each.isupper() else "x" if each.isalpha() else each for each in _DIGITS.sub("9", word))
    return "".join(kind for kind, _ in groupby(kinds))[:_LONGEST_SHAPE]
