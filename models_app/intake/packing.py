"""A long column that repeats itself, as its different cells and a code for each row.

What is asked of every cell is then worked out once for each different one, and a fit finds its symbols numbered.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from models_app.compute.arrays import Ints
from models_app.compute.numbering import Numbering, number_hashes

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

    def changed(self, change: Callable[[pl.Series], pl.Series]) -> "Packed":
        """After a change that takes each cell by itself."""
        entries = change(self.entries)
        return self if entries is self.entries else Packed(entries, self.codes)

    def alias(self, name: str) -> "Packed":
        return Packed(self.entries.alias(name), self.codes)


def number(cells: pl.Series) -> Numbering:
    pieces = (cells.slice(start, _PIECE) for start in range(0, len(cells), _PIECE))
    return number_hashes(((piece.hash(1).to_numpy(), piece.hash(2).to_numpy()) for piece in pieces), len(cells))
