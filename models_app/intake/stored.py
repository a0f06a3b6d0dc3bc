"""A Table as one Parquet file and a JSON description."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from models_app.intake.column import Column, Conventions
from models_app.intake.packing import Packed
from models_app.intake.table import Part, Table

_PLAIN = ("rows", "layout", "has_header", "roles", "understood", "file_notes", "sheets")
_MANY = 12


def write_table(table: Table, path: Path) -> dict[str, Any]:
    """Writes the cells and their values, and returns the description from which `open_table` reads them."""
    parts: dict[str, pl.Series] = {}
    shelves: list[pl.Series] = []
    shelved = {}
    for index, column in enumerate(table.columns):
        cells = table.load(column.name, "cells")
        if cells.codes is None:
            parts[f"cells_{index}"] = cells.entries
        else:
            parts[f"codes_{index}"] = pl.Series(cells.codes)
            shelved[str(index)] = _shelve(cells.entries, shelves, table.rows)
        if column.type != "text":
            parts[f"values_{index}"] = table.load(column.name, "values").whole
    for index, shelf in enumerate(shelves):
        parts[f"entries_{index}"] = shelf.extend_constant(None, table.rows - len(shelf))
    pl.DataFrame(parts).write_parquet(path, compression="lz4", statistics=False)
    return {
        "columns": [vars(column) for column in table.columns],
        "conventions": vars(table.conventions),
        "entries": shelved,
        **{key: getattr(table, key) for key in _PLAIN},
    }


def _shelve(entries: pl.Series, shelves: list[pl.Series], height: int) -> list[int]:
    """Packed columns share columns of the file for their entries. Returns which, from where, and how many."""
    if not shelves or len(shelves[-1]) + len(entries) > height:
        shelves.append(entries.clear())
    shelves[-1].append(entries)
    return [len(shelves) - 1, len(shelves[-1]) - len(entries), len(entries)]


def open_table(description: dict[str, Any], locate: Callable[[], Path]) -> Table:
    """`locate` gives the path of the Parquet file, and is called only when a column is first read."""
    columns = tuple(Column(**_frozen(column)) for column in description["columns"])
    places = {column.name: index for index, column in enumerate(columns)}
    path, shelved = cache(locate), description.get("entries", {})
    loaded: dict[str, pl.Series] = {}

    def read(part: str, index: int) -> pl.Series:
        key = f"{part}_{index}"
        if key not in loaded:
            # Each read goes through the whole footer, so a fit on many columns takes the rest in one.
            wanted = pl.col(f"^{part}_.*$").exclude(*loaded) if len(loaded) >= _MANY else key
            loaded.update(pl.scan_parquet(path(), glob=False).select(wanted).collect().to_dict())
        return loaded[key]

    @cache
    def shelf(index: int) -> pl.Series:
        used = max(start + count for each, start, count in shelved.values() if each == index)
        return pl.scan_parquet(path(), glob=False).select(f"entries_{index}").head(used).collect().to_series()

    @cache
    def load(name: str, part: Part) -> Packed:
        if part == "cells" and (where := shelved.get(str(places[name]))):
            entries = shelf(where[0]).slice(*where[1:]).rechunk()
            return Packed(entries.alias(name), read("codes", places[name]).to_numpy())
        return Packed(read(part, places[name]).alias(name))

    conventions = Conventions(**_frozen(description["conventions"]))
    return Table(columns=columns, load=load, conventions=conventions, **{key: description[key] for key in _PLAIN})


def _frozen(value: Any) -> Any:
    """With JSON's lists as the tuples that they were."""
    if isinstance(value, dict):
        return {key: _frozen(each) for key, each in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
