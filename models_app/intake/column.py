"""What is known of a column without reading it."""

import unicodedata
from dataclasses import dataclass
from typing import Literal, TypeAlias

import polars as pl

ColumnType: TypeAlias = Literal["number", "text", "time"]


@dataclass(frozen=True)
class Column:
    """A column, with its profile over the whole dataset.

    distinct: how many labels it has. An estimate where there are many thousands.
    whole: every value is a whole number.
    low, high: the range of a number, or of a time in ISO form.
    commonest: the commonest labels, with their counts.
    histogram: how a sample of its numbers or times falls into equal steps from `low` to `high`.
    is_id: it names cases or rows, and measures nothing.
    is_prose: it holds running text.
    ambiguity: the question to answer before it can be used as numbers or times.
    strays: how many cells are neither missing nor of the column's type.
    marks: the spellings of a missing value that occur in it.
    folds: some word occurs in it in several letter cases, which make one label.
    """

    name: str
    type: ColumnType = "text"
    missing: int = 0
    distinct: int = 0
    whole: bool = False
    low: float | str | None = None
    high: float | str | None = None
    commonest: tuple[tuple[str, int], ...] = ()
    histogram: tuple[int, ...] = ()
    mean_length: float = 0.0
    is_id: bool = False
    is_prose: bool = False
    ambiguity: str | None = None
    strays: int = 0
    marks: tuple[str, ...] = ()
    folds: bool = False
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Conventions:
    """How a file spells its values. None leaves the matter to each column.

    likely_decimal: the decimal mark to assume where a column could be read either way.
    typed: the source knows its own numbers, which are therefore written with a decimal point.
    """

    missing: tuple[str, ...] | None = None
    case: str | None = None
    decimal: str | None = None
    dates: str | None = None
    likely_decimal: str | None = None
    typed: bool = False


@dataclass(frozen=True)
class Reading:
    """A column's cells as numbers or times, with null for any that is neither.

    settles: the convention that the column proves, as a field of Conventions and its value.
    depends_on: the field of Conventions that would change the values, where the column does not prove it.
    """

    values: pl.Series
    understood: tuple[str, ...] = ()
    settles: tuple[str, str] | None = None
    depends_on: str | None = None
    ambiguity: str | None = None


def name_key(name: object) -> str:
    """What is left of a name when case and spaces are set aside."""
    return "".join(unicodedata.normalize("NFC", str(name)).casefold().split())
