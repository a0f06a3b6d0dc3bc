"""Text to symbols: cutting cells into steps, and numbering the labels."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import polars as pl

from models_app.compute.arrays import Ints
from models_app.compute.numbering import look_up
from models_app.intake.lines import ANY_ARROW
from models_app.intake.packing import Packed, number
from models_app.intake.sequences.model import GAP, Coded

SPACE = "␣"
"""The symbol for white space in text that is read a character at a time."""

ARROWS = (">", "->", "→", "=>", ">>")
PROSE_WORD = r"\w+(?:['’.,-]\w+)*|[^\w\s]"


def encode(labels: pl.Series | Packed, known: Sequence[str] = ()) -> Coded:
    """The `known` names keep their places, and the others follow in natural order. Null is a gap."""
    if isinstance(labels, Packed):
        entries = encode(labels.entries, known)
        return entries if labels.codes is None else Coded(look_up(entries.codes, labels.codes), entries.names)
    codes, found = numbered(labels)
    names = _ordered(found.drop_nulls(), known)
    places = found.cast(pl.Enum(names)).to_physical().cast(pl.Int32).fill_null(GAP).to_numpy()
    return Coded(look_up(places, codes), tuple(names))


def numbered(labels: pl.Series) -> tuple[Ints, pl.Series]:
    """A code for each label, and the labels in order of first appearance."""
    codes, firsts, _ = number(labels)
    return codes, labels.gather(firsts).cast(pl.String)


def relabel(coded: Coded, names: pl.Series, known: Sequence[str] = ()) -> Coded:
    """The same steps with each name replaced by its entry in `names`, which may repeat or be null."""
    renamed = encode(names, known)
    return Coded(np.append(renamed.codes, np.int32(GAP)).take(coded.codes), renamed.names)


def _ordered(found: pl.Series, known: Sequence[str]) -> pl.Series:
    first = pl.Series("name", known, pl.String)
    others = found.filter(~found.is_in(first.implode())) if known else found
    if len(others) < 2:
        return first.append(others)
    name = pl.col("name")
    order = (
        ~name.str.contains(r"^under -?\d"),  # the lowest of a column's bins
        name.cast(pl.Float64, strict=False),
        name.str.extract(r"^(\D*)").str.to_lowercase(),
        name.str.extract(r"([0-9]+)").cast(pl.Float64, strict=False),
        name,
    )
    return first.append(others.to_frame("name").sort(order, nulls_last=True).to_series())


def characters(cells: pl.Series, known: Sequence[str] = ()) -> tuple[Coded, Ints]:
    """The characters of all the cells, and how many each cell has."""
    cells = cells.fill_null("").str.strip_chars().str.replace_all(r"\s+", SPACE)
    text = cells.str.join().item()
    points = np.frombuffer(*((text.encode(), np.uint8) if text.isascii() else (text.encode("utf-32-le"), np.uint32)))
    occurs = np.zeros(int(points.max(initial=0)) + 1, np.bool_)
    occurs[points] = True
    found = encode(pl.Series([chr(point) for point in np.flatnonzero(occurs)], dtype=pl.String), known)
    code_of = np.zeros(len(occurs), np.int32)
    code_of[occurs] = found.codes
    return Coded(code_of[points], found.names), cells.str.len_chars().to_numpy().astype(np.int64)


def pieces(cells: pl.Series, separator: str, prose: bool = False) -> tuple[pl.Series, Ints]:
    """The pieces of all the cells, and how many each cell has. An empty piece between two others is null."""
    cells = cells.fill_null("")
    if separator == "words" or separator == " ":
        lists = cells.str.extract_all(PROSE_WORD if prose else r"\S+")
    else:
        separator = separator.strip() or separator
        if separator in ARROWS and separator != ">>":
            cells, separator = cells.str.replace_all(ANY_ARROW, ">"), ">"
        ending = rf"(?:\s|{pl.escape_regex(separator)})+$"
        lists = cells.str.replace(ending, "").replace("", None).str.split(separator)
    lengths = lists.list.len().fill_null(0)
    parts = lists.filter(lengths > 0).explode().str.strip_chars().replace("", None)
    return parts, lengths.to_numpy().astype(np.int64)


def natural_label(value: object) -> str | None:
    """A JSON value as a label, and None where it is blank."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip()) or (SPACE if value else None)
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else str(value).removesuffix(".0")
