"""A Table as one Parquet file and a JSON description."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from models_app.intake.column import Column, Conventions
from models_app.intake.table import Part, Table

_PLAIN = ("rows", "layout", "has_header", "roles", "understood", "file_notes", "sheets")
_MANY = 12


def write_table(table: Table, path: Path) -> dict[str, Any]:
    """Writes the cells and their values, and returns the description from which `open_table` reads them."""
    parts: dict[str, pl.Series] = {}
    for index, column in enumerate(table.columns):
        parts[f"cells_{index}"] = table.load(column.name, "cells")
        if column.type != "text":
            parts[f"values_{index}"] = table.load(column.name, "values")
    pl.DataFrame(parts).write_parquet(path, compression="lz4", statistics=False)
    return {
        "columns": [vars(column) for column in table.columns],
        "conventions": vars(table.conventions),
        **{key: getattr(table, key) for key in _PLAIN},
    }


def open_table(description: dict[str, Any], locate: Callable[[], Path]) -> Table:
    """`locate` gives the path of the Parquet file, and is called only when a column is first read."""
    columns = tuple(Column(**_frozen(column)) for column in description["columns"])
    places = {column.name: index for index, column in enumerate(columns)}
    path = cache(locate)
    loaded: dict[str, pl.Series] = {}

    def load(name: str, part: Part) -> pl.Series:
        key = f"{part}_{places[name]}"
        if key not in loaded:
            # Each read goes through the whole footer, so a fit on many columns takes the rest in one.
            wanted = pl.col(f"^{part}_.*$") if len(loaded) >= _MANY else key
            loaded.update(pl.scan_parquet(path(), glob=False).select(wanted).collect().to_dict())
        return loaded[key].alias(name)

    conventions = Conventions(**_frozen(description["conventions"]))
    return Table(columns=columns, load=load, conventions=conventions, **{key: description[key] for key in _PLAIN})


def _frozen(value: Any) -> Any:
    """With JSON's lists as the tuples that they were."""
    if isinstance(value, dict):
        return {key: _frozen(each) for key, each in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
