"""Files and pasted text to a Table."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from models_app.compute.errors import InputError
from models_app.intake.decoding import decode
from models_app.intake.table import MISSING, Column, Table


@dataclass(frozen=True)
class SourceFile:
    name: str
    path: Path


def read_files(files: Sequence[SourceFile], overrides: Mapping[str, Any]) -> Table:
    return read_text(decode(files[0].path.read_bytes(), overrides.get("encoding")), overrides)


def read_text(text: str, overrides: Mapping[str, Any] | None = None) -> Table:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if not lines:
        raise InputError("The file is empty.")
    mark = next((mark for mark in ("\t", ";", ",", "->", ">", " ") if mark in lines[0]), "")
    if mark in (" ", ""):
        rows = [line.split() for line in lines]
    else:
        rows = [[cell.strip() for cell in row] for row in csv.reader(io.StringIO(text), delimiter=mark[-1]) if row]
    if len(lines) == 1 or ">" in mark or len({len(row) for row in rows}) > 1:
        roles = {"value": "sequence", "split": {"": "characters", " ": "words"}.get(mark, mark)}
        return _table(
            pl.DataFrame({"sequence": lines}), layout="lines" if mark else "string", has_header=False, roles=roles
        )
    header = all(cell not in rows[1] and not cell[:1].isdigit() for cell in rows[0])
    names = rows.pop(0) if header else [f"column_{index + 1}" for index in range(len(rows[0]))]
    frame = pl.DataFrame(rows, schema=dict.fromkeys(names, pl.String), orient="row").select(pl.all().replace("", None))
    return _table(frame, has_header=header, roles={"value": names[0]} if len(names) == 1 else {})


def table_from_frame(frame: pl.DataFrame) -> Table:
    return _table(frame.cast(pl.String))


def table_from_rows(rows: list[dict[str, Any]]) -> Table:
    return table_from_frame(pl.DataFrame(rows, strict=False))


def _table(frame: pl.DataFrame, **about: Any) -> Table:
    return Table(frame.height, tuple(map(_profile, frame)), frame.get_column, **about)


def _profile(text: pl.Series) -> Column:
    given = text.filter(~text.is_in(MISSING))
    numbers = given.cast(pl.Float64, strict=False)
    numeric = len(given) > 0 and not numbers.has_nulls()
    dated = len(given) > 0 and given.str.contains(r"^\d{4}[-/]\d\d[-/]\d\d").all()
    return Column(
        text.name,
        "number" if numeric else "time" if dated else "text",
        missing=len(text) - len(given),
        distinct=given.n_unique(),
        whole=numeric and (numbers % 1 == 0).all(),
    )
