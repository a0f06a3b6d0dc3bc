"""What a CRF sees of each step: its word, affixes and shape, its neighbours, and any extra columns.

A step is described through a few windows, such as "the word before". What a window shows depends on one value
alone, so attributes are worked out once for each distinct value, and a step is just the values in its windows.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from models_app.compute.arrays import Ints
from models_app.compute.tagging.tokens import Tokens, shape

EDGE = "edge"
"""The trait of a window that looks past either end of the sequence."""

_TRAITS: dict[str, Callable[[str], str]] = {
    "any": lambda word: "",
    "is": str.lower,
    "exactly": lambda word: word,
    "shape": shape,
    "begins1": lambda word: word[:1].lower(),
    "begins2": lambda word: word[:2].lower(),
    "begins3": lambda word: word[:3].lower(),
    "ends1": lambda word: word[-1:].lower(),
    "ends2": lambda word: word[-2:].lower(),
    "ends3": lambda word: word[-3:].lower(),
    "ends4": lambda word: word[-4:].lower(),
}
_WORD_WINDOWS = {
    0: tuple(_TRAITS),
    -1: ("is", "shape", "ends2"),
    1: ("is", "shape", "ends2"),
    -2: ("is",),
    2: ("is",),
}
_EXTRA_WINDOWS = dict.fromkeys((0, -1, 1), ("exactly",))


@dataclass(frozen=True)
class Template:
    """One trait of the value in `column`, `offset` steps away. An attribute is a template with one of its values."""

    column: int
    offset: int
    trait: str


@dataclass(frozen=True)
class Views:
    """A view is one value seen through one window.

    of_steps: (steps, windows), each step's views. windows: where each window's views begin, and the last end.
    pointers, attributes: view v has the attributes `attributes[pointers[v]:pointers[v + 1]]`.
    """

    of_steps: Ints
    windows: Ints
    pointers: Ints
    attributes: Ints


@cache
def templates(columns: int) -> tuple[Template, ...]:
    return tuple(
        Template(column, offset, trait) for column, offset, traits in _windows(columns) for trait in (*traits, EDGE)
    )


def find_attributes(tokens: Tokens) -> tuple[list[dict[str, int]], Views]:
    """For each template, the number of each of its values; and the tokens in those terms."""
    index: list[dict[str, int]] = []

    def number(values: list[str]) -> list[int]:
        first = sum(map(len, index))
        distinct = dict.fromkeys(values)
        index.append(dict(zip(distinct, range(first, first + len(distinct)), strict=True)))
        return list(map(index[-1].__getitem__, values))

    return index, _views(tokens, number)


def known_attributes(tokens: Tokens, index: list[dict[str, int]]) -> Views:
    remaining = iter(index)

    def number(values: list[str]) -> list[int]:
        known = next(remaining)
        return [known.get(value, -1) for value in values]

    return _views(tokens, number)


def _windows(columns: int) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    for column in range(columns):
        for offset, traits in (_EXTRA_WINDOWS if column else _WORD_WINDOWS).items():
            yield column, offset, traits


def _views(tokens: Tokens, number: Callable[[list[str]], list[int]]) -> Views:
    """`number` is called for each template in turn, and gives its values' attributes, or -1 for none."""

    @cache
    def trait_values(column: int, trait: str) -> list[str]:
        return list(map(_TRAITS[trait], tokens.columns[column].values))

    steps, lengths = np.arange(len(tokens)), np.diff(tokens.offsets)
    first, stop = np.repeat(tokens.offsets[:-1], lengths), np.repeat(tokens.offsets[1:], lengths)
    of_steps, tables, starts = [], [], [0]
    for column, offset, traits in _windows(len(tokens.columns)):
        coded = tokens.columns[column]
        edge = len(coded.values)
        table = np.full((edge + 1, len(traits)), -1, np.int32)
        for place, trait in enumerate(traits):
            table[:edge, place] = number(trait_values(column, trait))
        table[edge, 0] = number([""])[0]
        seen = steps + offset
        values = np.where((seen >= first) & (seen < stop), coded.codes.take(seen, mode="clip"), edge)
        of_steps.append(starts[-1] + values)
        tables.append(table)
        starts.append(starts[-1] + edge + 1)
    sizes = np.concatenate([[0], *((table >= 0).sum(axis=1) for table in tables)])
    attributes = np.concatenate([table[table >= 0] for table in tables])
    return Views(np.stack(of_steps, axis=1, dtype=np.int32), np.array(starts), np.cumsum(sizes), attributes)
