"""A dataset as the kinds of model see it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias

import polars as pl

from models_app.compute.errors import InputError, quoted, unknown
from models_app.intake.column import Column, name_key

__all__ = ["Column", "Layout", "Table"]

Layout: TypeAlias = Literal["table", "lines", "string", "text", "fasta", "conll"]
MISSING = ("NA", "N/A", "NaN", "#N/A", "null", "?")


@dataclass(frozen=True)
class Table:
    """Rows and columns, which load when they are first read.

    roles: the sequence roles (`value`, `group`, `label`, `split`) where the format leaves no doubt.
    understood: how the file was read, in short phrases.
    selection_notes: what `select` dropped and changed, for a fit's report.
    """

    rows: int
    columns: tuple[Column, ...]
    load: Callable[[str], pl.Series]
    layout: Layout = "table"
    has_header: bool = True
    roles: dict[str, str] = field(default_factory=dict)
    understood: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    selection_notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def rows_read(self) -> int:
        return self.rows

    @property
    def row_numbers(self) -> pl.Series:
        return pl.int_range(1, self.rows + 1, eager=True).alias("row")

    @cached_property
    def _by_key(self) -> dict[str, Column]:
        return {name_key(column.name): column for column in self.columns}

    def has(self, name: str) -> bool:
        return name_key(name) in self._by_key

    def column(self, name: str, field: str | None = None) -> Column:
        if not self.has(name):
            raise unknown("column", name, self.names, field)
        return self._by_key[name_key(name)]

    def text(self, name: str, field: str | None = None) -> pl.Series:
        return self.load(self.column(name, field).name)

    def ids(self, name: str, field: str | None = None) -> pl.Series:
        return self.text(name, field)

    def labels(self, name: str, field: str | None = None, *, keep: Collection[str] = ()) -> pl.Series:
        return self.tidy(self.text(name, field), keep=keep)

    def tidy(self, pieces: pl.Series, *, keep: Collection[str] = ()) -> pl.Series:
        return pieces.set(pieces.is_in([mark for mark in MISSING if mark not in keep]).fill_null(False), None)

    def numbers(self, name: str, field: str | None = None) -> pl.Series:
        labels = self.labels(name, field)
        return self._checked(labels, labels.cast(pl.Float64, strict=False), "a number", field)

    def times(self, name: str, field: str | None = None) -> pl.Series:
        labels = self.labels(name, field)
        return self._checked(labels, labels.str.to_datetime(strict=False), "a time", field)

    def notes_on(self, *names: str) -> list[str]:
        return list(self.selection_notes)

    def select(
        self,
        where: Mapping[str, Any] | None = None,
        recode: Mapping[str, Any] | None = None,
        *,
        group: str | None = None,
        new_data: bool = False,
    ) -> Table:
        if where or recode:
            raise InputError("Filters and recodes are not available yet.", "where")
        return self

    def _checked(self, labels: pl.Series, values: pl.Series, what: str, field: str | None) -> pl.Series:
        for index in (labels.is_not_null() & values.is_null()).arg_true().head(1):
            raise InputError(
                f"Row {index + 1:,} of {quoted(labels.name)} is {quoted(labels[index])}, not {what}.", field
            )
        return values
