"""A Table as one Parquet file and a JSON description."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from models_app.intake.table import Column, Table

_KEPT = ("rows", "layout", "has_header", "roles", "understood", "notes")


def write_table(table: Table, path: Path) -> dict[str, Any]:
    pl.DataFrame([table.text(name) for name in table.names]).write_parquet(path)
    return {"columns": [asdict(column) for column in table.columns], **{key: getattr(table, key) for key in _KEPT}}


def open_table(description: dict[str, Any], locate: Callable[[], Path]) -> Table:
    return Table(
        columns=tuple(Column(**column) for column in description["columns"]),
        load=cache(lambda name: pl.read_parquet(locate(), columns=[name]).to_series()),
        **{key: description[key] for key in _KEPT},
    )
