"""The rows that a classifier reads, and what it answers."""

from dataclasses import dataclass

import numpy as np

from models_app.compute.arrays import Floats, Ints


@dataclass(frozen=True)
class Rows:
    """numbers: (rows, number columns), NaN where missing.
    codes: (rows, category columns), -1 where missing or unknown.
    sizes: how many categories each category column has.

    Wherever columns are listed together, the numbers come first.
    """

    numbers: Floats
    codes: Ints
    sizes: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, index: Ints | slice) -> "Rows":
        return Rows(self.numbers[index], self.codes[index], self.sizes)


def block_starts(sizes: tuple[int, ...]) -> Ints:
    """Where each category column begins, with all of them side by side and each led by a place for a missing cell."""
    return np.concatenate([[0], np.cumsum(np.array(sizes, np.int64) + 1)])


def places(rows: Rows) -> Ints:
    """(rows, category columns): each cell's place among `block_starts`."""
    return rows.codes + block_starts(rows.sizes)[:-1] + 1


def moments(numbers: Floats) -> tuple[Floats, Floats, Ints]:
    """Each column's mean, summed squared deviation and count, over the cells that are present."""
    present = ~np.isnan(numbers)
    counts = present.sum(axis=0)
    means = np.nansum(numbers, axis=0) / np.maximum(counts, 1)
    return means, np.nansum((numbers - means) ** 2, axis=0), counts


def spreads(numbers: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation. A constant column's is infinite, which scales it to nothing."""
    means, squares, counts = moments(numbers)
    deviations = np.sqrt(squares / np.maximum(counts, 1))
    return means, np.where(deviations > 1e-14 * np.abs(means), deviations, np.inf)
