"""What is known of a column without reading it."""

import unicodedata
from dataclasses import dataclass
from typing import Literal, TypeAlias

ColumnType: TypeAlias = Literal["number", "text", "time"]


@dataclass(frozen=True)
class Column:
    """A column and its profile.

    distinct: how many labels it has. An estimate where there are very many.
    whole: every value is a whole number.
    low, high: the range of a number, or of a time in ISO form.
    commonest: the commonest labels, with their counts.
    is_id: it names cases or rows, and measures nothing.
    is_prose: it holds running text.
    ambiguity: the question to answer before it can be used as numbers or times.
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
    mean_length: float = 0.0
    is_id: bool = False
    is_prose: bool = False
    ambiguity: str | None = None
    marks: tuple[str, ...] = ()
    folds: bool = False


def name_key(name: object) -> str:
    """What is left of a name when case and spaces are set aside."""
    return "".join(unicodedata.normalize("NFC", str(name)).casefold().split())
