"""The rows that a classifier reads, and what it answers."""

from dataclasses import dataclass

import numpy as np

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.jit import kernel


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
        if isinstance(index, slice):
            return Rows(self.numbers[index], self.codes[index], self.sizes)
        return Rows(self.numbers.take(index, axis=0), self.codes.take(index, axis=0), self.sizes)


def block_starts(sizes: tuple[int, ...]) -> Ints:
    """Where each category column begins, with all of them side by side and each led by a place for a missing cell."""
    return np.concatenate([[0], np.cumsum(np.array(sizes, np.int64) + 1)])


def places(rows: Rows) -> Ints:
    """(rows, category columns): each cell's place among `block_starts`."""
    return rows.codes + block_starts(rows.sizes)[:-1] + 1


def moments(numbers: Floats, labels: Ints, classes: int) -> tuple[Floats, Floats, Floats]:
    """(columns, classes) each: the mean, summed squared deviation and count of the cells that are present."""
    means, squares, counts = _moments(plain(numbers, np.float64), plain(labels, np.int32), classes)
    return means.T, squares.T, counts.T


@kernel
def _moments(numbers: Floats, labels: Ints, classes: int) -> tuple[Floats, Floats, Floats]:
    """Sums the steps from each class's first cell, so that a constant column's mean is exact however long it is."""
    firsts, steps, squares, counts = np.zeros((4, classes, numbers.shape[1]))
    for row, label in enumerate(labels):
        for column in range(numbers.shape[1]):
            if not np.isnan(numbers[row, column]):
                if not counts[label, column]:
                    firsts[label, column] = numbers[row, column]
                steps[label, column] += numbers[row, column] - firsts[label, column]
                counts[label, column] += 1
    means = firsts + steps / np.maximum(counts, 1)
    for row, label in enumerate(labels):
        for column in range(numbers.shape[1]):
            if not np.isnan(numbers[row, column]):
                squares[label, column] += (numbers[row, column] - means[label, column]) ** 2
    return means, squares, counts


def spreads(numbers: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation. A constant column's is infinite, which scales it to nothing."""
    means, squares, counts = (part[:, 0] for part in moments(numbers, np.zeros(len(numbers), np.int32), 1))
    deviations = np.sqrt(squares / np.maximum(counts, 1))
    return means, np.where(deviations > 1e-14 * np.abs(means), deviations, np.inf)
