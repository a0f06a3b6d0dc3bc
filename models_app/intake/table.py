"""A dataset as the kinds of model see it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Literal, TypeAlias

import polars as pl

from models_app.compute.errors import InputError, unknown
from models_app.intake import labels as spelling
from models_app.intake.column import Column, ColumnType, Conventions, name_key
from models_app.intake.numbers import read_numbers
from models_app.intake.packing import Packed
from models_app.intake.profile import describe_stray, sample_of
from models_app.intake.selection import select
from models_app.intake.times import read_times

__all__ = ["Column", "Layout", "Part", "Table"]

Layout: TypeAlias = Literal["table", "lines", "string", "text", "fasta", "conll"]
Part: TypeAlias = Literal["cells", "values"]


@dataclass(frozen=True)
class Table:
    """Rows and columns, which load when they are first read.

    load: a column's cells as typed, or their values if it holds numbers or times. Only cells have codes.
    roles: the sequence roles (`value`, `group`, `label`, `split`) where the format leaves no doubt.
    understood: how the file was read, in short phrases.
    file_notes: what was set aside or assumed in reading it. Each column has notes of its own.
    sheets: the names of a workbook's sheets.
    origin: for a part of a dataset, how many rows the whole has and where these stand in it.
    """

    rows: int
    columns: tuple[Column, ...]
    load: Callable[[str, Part], Packed]
    layout: Layout = "table"
    has_header: bool = True
    roles: dict[str, str] = field(default_factory=dict)
    understood: list[str] = field(default_factory=list)
    file_notes: list[str] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    conventions: Conventions = field(default_factory=Conventions)
    origin: tuple[int, pl.Series] | None = None
    selection_notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def rows_read(self) -> int:
        return self.origin[0] if self.origin else self.rows

    @cached_property
    def row_numbers(self) -> pl.Series:
        """Each row's place in the whole dataset, from 1."""
        return self.origin[1] if self.origin else pl.int_range(1, self.rows + 1, eager=True).alias("row")

    @property
    def notes(self) -> list[str]:
        return self.notes_on(*self.names)

    def notes_on(self, *names: str) -> list[str]:
        """What a report on these columns should say about its rows."""
        notes = list(dict.fromkeys(note for name in names for note in self.column(name).notes))
        more = [f"{len(notes) - 8:,} more notes of this kind are in the dataset's column profiles."] * (len(notes) > 8)
        return [*self.selection_notes, *self.file_notes, *notes[:8], *more]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        loose = {name_key(column.name): column for column in reversed(self.columns)}
        return loose | {column.name: column for column in self.columns}

    def has(self, name: str) -> bool:
        return name in self._by_name or name_key(name) in self._by_name

    def column(self, name: str, field: str | None = None) -> Column:
        """The column of that name, whatever its letter case and spaces."""
        if not self.has(name):
            raise unknown("column", name, self.names, field)
        return self._by_name.get(name) or self._by_name[name_key(name)]

    def text(self, name: str, field: str | None = None) -> pl.Series:
        """The cells as typed. Only an empty one is null."""
        return self.packed(name, field).whole

    def packed(self, name: str, field: str | None = None) -> Packed:
        return self.load(self.column(name, field).name, "cells")

    def ids(self, name: str, field: str | None = None) -> pl.Series:
        """The cells as the names of cases, which are never merged, and never missing unless empty."""
        return self.text(name, field)

    def labels(self, name: str, field: str | None = None, *, keep: Collection[str] = ()) -> pl.Series:
        """The cells as states. `keep` holds those of a model, which are never missing and keep their spelling."""
        return self.packed_labels(name, field, keep=keep).whole

    def packed_labels(self, name: str, field: str | None = None, *, keep: Collection[str] = ()) -> Packed:
        """The same, with entries that may repeat."""
        column = self.column(name, field)

        def as_labels(cells: pl.Series) -> pl.Series:
            cells = spelling.without(cells, [mark for mark in column.marks if mark not in keep])
            if len(keep) and column.type == "text" and not column.is_prose:
                cells = self._as_known(cells, keep)
            if column.folds:
                cells = spelling.renamed(cells, {old: new for old, new in self._spellings(column) if old not in keep})
            return cells

        return self.packed(name).changed(as_labels)

    def tidy(self, pieces: Packed, *, keep: Collection[str] = ()) -> tuple[Packed, list[str]]:
        """Pieces of cells, or the cells of several columns together, as states, and notes on what was changed."""
        counts = pieces.tally()
        marks = spelling.MISSING if self.conventions.missing is None else self.conventions.missing
        missing = {mark: counts.pop(mark) for mark in marks if mark not in keep and mark in counts}
        changes = spelling.commonest_spellings(counts, self.conventions.case)
        changes = {old: new for old, new in changes.items() if old not in keep}
        changes |= spelling.known_spellings(counts, keep, self.conventions.case)
        notes = [spelling.missing_note("the steps", missing)] if missing else []
        notes += [spelling.spelling_note("the steps", changes)] if changes else []
        return pieces.changed(lambda cells: spelling.renamed(spelling.without(cells, missing), changes)), notes

    def numbers(self, name: str, field: str | None = None) -> pl.Series:
        """Finite floats, with null where one is missing."""
        return self._values(self.column(name, field), "number", field)

    def times(self, name: str, field: str | None = None) -> pl.Series:
        """Times without a zone, in UTC where the file gave zones, with null where one is missing."""
        return self._values(self.column(name, field), "time", field)

    def take(self, indices: Any) -> Table:
        """The rows at these places, from 0."""
        places = pl.Series(indices, dtype=pl.UInt32)
        return replace(
            self,
            rows=len(places),
            load=cache(lambda name, part: Packed(self.load(name, part).rows(places))),
            origin=(self.rows_read, self.row_numbers.gather(places)),
        )

    def select(
        self,
        where: Mapping[str, Any] | None = None,
        recode: Mapping[str, Any] | None = None,
        *,
        group: str | None = None,
        new_data: bool = False,
    ) -> Table:
        """The rows that pass `where`, recoded.

        With `group`, a value that is given once for a case holds for all its rows. New data for a saved model need
        not have every column and value that the rules name.
        """
        return select(self, where or {}, recode or {}, group, new_data) if where or recode else self

    def _spellings(self, column: Column) -> list[tuple[str, str]]:
        rivals = spelling.rival_spellings(spelling.without(self.text(column.name), column.marks))
        rivals |= {label: self.rows + count for label, count in column.commonest}  # A part spells as the whole does.
        return list(spelling.commonest_spellings(rivals, self.conventions.case).items())

    def _as_known(self, cells: pl.Series, known: Collection[str]) -> pl.Series:
        return spelling.renamed(cells, spelling.known_spellings(spelling.tally(cells), known, self.conventions.case))

    def _values(self, column: Column, type_: ColumnType, field: str | None) -> pl.Series:
        if column.type == type_ and not column.strays and not column.ambiguity:
            return self.load(column.name, "values").whole
        marks = spelling.MISSING_MEASURES if self.conventions.missing is None else self.conventions.missing
        cells = spelling.without(self.text(column.name), marks)
        if column.type == type_:
            values, ambiguity = self.load(column.name, "values").whole, column.ambiguity
        else:
            reading = (read_numbers if type_ == "number" else read_times)(cells, sample_of(cells), self.conventions)
            values, ambiguity = reading.values, reading.ambiguity
        if values.null_count() > cells.null_count():
            stray = describe_stray(cells, values, type_, self.row_numbers)
            raise InputError(
                f"{stray} Correct it, filter it out, or list it among the dataset's missing values.", field
            )
        if ambiguity:
            raise InputError(ambiguity, field)
        return values
