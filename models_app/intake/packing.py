"""A long column that repeats itself, as its different cells and a code for each row.

What is asked of every cell is then worked out once for each different one, and a fit finds its symbols numbered.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from models_app.compute.arrays import Ints
from models_app.compute.numbering import Numbering, number_hashes
from models_app.intake import labels

_PIECE = 2**16


@dataclass(frozen=True)
class Packed:
    """`codes` (rows,) are int32 places in `entries`, each of which some row uses. Without them, each row has its own.

    Entries stand in order of first appearance. As a file's column is packed they all differ, until they are changed.
    """

    entries: pl.Series
    codes: Ints | None = None

    @cached_property
    def whole(self) -> pl.Series:
        return self.spread(self.entries)

    def spread(self, values: pl.Series) -> pl.Series:
        """A value for each entry, as one for each row."""
        return values if self.codes is None else values.gather(self.codes.view(np.uint32))

    def rows(self, places: pl.Series) -> pl.Series:
        return self.entries.gather(places if self.codes is None else self.codes[places.to_numpy()])

    def rows_of(self, entries: pl.Series) -> pl.Series:
        """The first row of each of these entries."""
        return entries if self.codes is None else pl.Series(self.codes).arg_unique().gather(entries)

    def tally(self) -> dict[str, int]:
        if self.codes is None:
            return labels.tally(self.entries)
        counts = pl.DataFrame({"cell": self.entries, "count": np.bincount(self.codes)})
        return dict(counts.drop_nulls().group_by("cell").sum().iter_rows())

    def changed(self, change: Callable[[pl.Series], pl.Series]) -> "Packed":
        """After a change that takes each cell by itself."""
        entries = change(self.entries)
        return self if entries is self.entries else Packed(entries, self.codes)

    def alias(self, name: str) -> "Packed":
        return Packed(self.entries.alias(name), self.codes)


def joined(columns: Sequence[Packed]) -> Packed:
    """One below the other."""
    entries = pl.concat([column.entries for column in columns])
    if all(column.codes is None for column in columns):
        return Packed(entries)
    starts = np.cumsum([0, *(len(column.entries) for column in columns[:-1])], dtype=np.int32)
    own = (np.arange(len(each.entries), dtype=np.int32) if each.codes is None else each.codes for each in columns)
    return Packed(entries, np.concatenate([codes + start for codes, start in zip(own, starts, strict=True)]))


def pack(cells: pl.Series) -> Packed:
    if len(cells) <= labels.FEW:
        return Packed(cells)
    codes, firsts, _ = number(cells)
    return Packed(cells.gather(firsts), codes)


def number(cells: pl.Series) -> Numbering:
    pieces = (cells.slice(start, _PIECE) for start in range(0, len(cells), _PIECE))
    return number_hashes(((piece.hash(1).to_numpy(), piece.hash(2).to_numpy()) for piece in pieces), len(cells))
