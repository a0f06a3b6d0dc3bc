"""What a file's reader hands on to be typed and profiled."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from itertools import islice, zip_longest

import polars as pl

from models_app.intake.labels import FEW
from models_app.intake.limits import CELLS, COLUMNS
from models_app.intake.table import Layout

PADDING = " \t\n\r\0\x1a\xa0\u200b\u3000\ufeff"
BATCH = 4_000  # Rows at a time: few enough that their Python objects stay in the cache.


@dataclass
class Draft:
    """Named columns of trimmed text, in which an empty cell is null. `Table` and `Conventions` describe the rest.

    end: the row of the grid at which the data stops, and any footer begins.
    may_hold_totals: it was laid out for people to read, as a sheet or a text file may be.
    file_column: where several files were read, the column that names each row's.
    """

    frame: pl.DataFrame
    layout: Layout = "table"
    has_header: bool = True
    roles: dict[str, str] = field(default_factory=dict)
    understood: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    likely_decimal: str | None = "."
    typed: bool = False
    end: int = 0
    may_hold_totals: bool = False
    file_column: str | None = None


def cell_text(value: object) -> str:
    """A value from a workbook or from JSON, as it would stand in a text file."""
    if isinstance(value, str):
        text = value.strip(PADDING)
        return (
            text
            if text.isascii()
            else unicodedata.normalize("NFC", text.encode(errors="replace").decode().replace("\xa0", " "))
        )
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else str(value)


def check_size(rows: int, columns: int) -> None:
    COLUMNS.check(columns, f"The file, with {columns:,} columns,")
    CELLS.check(rows * columns, f"The file, with {rows:,} rows of {columns:,} columns,")


def frame_of(rows: Iterable[Sequence[str]]) -> pl.DataFrame:
    """Rows of any lengths as a frame of trimmed cells, with null for each empty one."""
    remaining, frames, height = iter(rows), [], 0
    while batch := list(islice(remaining, BATCH)):
        height += len(batch)
        check_size(height, max(map(len, batch)))
        columns = list(zip_longest(*batch)) or [(None,) * len(batch)]
        frames.append(pl.DataFrame([trimmed_cells(str(at), cells) for at, cells in enumerate(columns)]))
    return frames[0] if len(frames) == 1 else pl.concat(frames, how="diagonal") if frames else pl.DataFrame()


def trimmed_cells(name: str, cells: Sequence[str | None]) -> pl.Series:
    if len(cells) <= FEW:
        return pl.Series(name, [(cell and cell.strip(PADDING)) or None for cell in cells], pl.String)
    return pl.Series(name, cells, pl.String).to_frame().select(trimmed(pl.first())).to_series()


def trimmed(cells: pl.Expr) -> pl.Expr:
    return cells.str.strip_chars(PADDING).replace("", None)


def distinct_names(names: Iterable[str]) -> list[str]:
    """A name for each column: its own, a numbered one where it has none, and a suffix where it is taken."""
    taken: dict[str, int] = {}
    for place, given in enumerate(names, 1):
        name = base = " ".join(given.split()) or f"column_{place}"
        # polars would take such a name for a pattern.
        if name == "*" or (name.startswith("^") and name.endswith("$")):
            name = base = f"({name})"
        while name in taken:
            taken[base] += 1
            name = f"{base}_{taken[base]}"
        taken[name] = 1
    return list(taken)
