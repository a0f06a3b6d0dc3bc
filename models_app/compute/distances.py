"""Points under a metric, and blocks of distances between them. Nothing else knows how a metric is computed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.jit import inline_kernel, vector_kernel
from models_app.compute.parallel import spans

METRICS = ("euclidean", "manhattan", "chebyshev", "cosine", "great-circle", "gower", "edit", "precomputed")
EARTH_RADIUS_KM = 6371.0088

# The Minkowski power that orders pairs as the metric does. Cosine and great-circle points lie on the unit sphere.
POWERS = {"euclidean": 2.0, "cosine": 2.0, "great-circle": 2.0, "manhattan": 1.0, "chebyshev": np.inf}

# From this many columns on, a matrix product is quicker than subtracting.
_PRODUCT_WIDTH = 8
# A squared distance below this share of a squared norm has lost too many digits to the product.
_CANCELLED = 1e-3
_CACHED_CELLS = 2**15


@dataclass(frozen=True)
class Points:
    """Points ready to be measured. `embed` makes them from coordinates.

    values: (points, columns) floats; for edit distance, (points,) strings or lists; if precomputed, rows of `matrix`.
    categories: how many of the last columns hold category codes, under Gower's distance. There, NaN is a missing cell.
    matrix: precomputed distances, with a column for each point that these can be compared with.
    """

    metric: str
    values: NDArray[Any]
    categories: int = 0
    matrix: Floats | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, chosen: Ints | slice) -> "Points":
        values = self.values[chosen] if isinstance(chosen, slice) else self.values.take(chosen, axis=0)
        return Points(self.metric, values, self.categories, self.matrix)

    @cached_property
    def columns(self) -> Floats:
        return plain(self.values.T, self.values.dtype)

    @cached_property
    def squared_norms(self) -> Floats:
        return np.einsum("ij,ij->i", self.values, self.values)

    @property
    def pair_seconds(self) -> float:
        """About how long one distance takes. Sizes of samples follow from it, so it is a formula and not a timing."""
        if self.metric == "edit":
            return edit_seconds(float(np.mean([len(value) for value in self.values[:: len(self) // 200 + 1]])))
        return pair_seconds(self.metric, self.values[0].size)

    def informative(self) -> Ints | None:
        """The points that have at least half of their cells, or None where that is all or hardly any.

        Gower's distance puts a mostly empty row close to most others, so it would make a false centre or neighbour.
        """
        if self.metric != "gower":
            return None
        kept = np.flatnonzero(np.isnan(self.values).mean(axis=1) <= 0.5)
        return kept if len(self) / 2 < len(kept) < len(self) else None

    def single(self) -> "Points":
        """In single precision, for searches: twice as quick, and distances keep their proportions."""
        if self.metric in ("euclidean", "manhattan", "chebyshev"):
            middle = np.median(self.values[:: len(self) // 500 + 1], axis=0)
            parts = [slice(*span) for span in spans(len(self), 1 + _CACHED_CELLS // len(middle))]
            extent = max(np.abs(self.values[part] - middle).max() for part in parts) or 1.0
            scaled = np.empty(self.values.shape, np.float32)
            for part in parts:
                scaled[part] = (self.values[part] - middle) / extent
            return replace(self, values=scaled)
        return replace(self, values=self.values.astype(np.float32)) if self.values.ndim == 2 else self

    def count_distinct(self, enough: int) -> int:
        """How many different points there are. The count may stop once it has reached `enough`."""
        count = self[: 20 * enough]._count_distinct()
        return count if count >= enough else self._count_distinct()

    def _count_distinct(self) -> int:
        if self.metric == "edit":
            return len({tuple(value) for value in self.values})
        rows = self.values if self.matrix is None else self.matrix[self.values]
        if self.metric in ("cosine", "great-circle"):
            rows = rows.round(12)
        rows = plain(np.nan_to_num(rows, nan=np.inf) + 0.0, np.float64)
        return len(set(rows.view(f"V{rows[0].nbytes}").ravel().tolist()))


def pair_seconds(metric: str, width: int) -> float:
    per_column = {"manhattan": 0.04, "chebyshev": 0.04, "gower": 0.12}.get(metric, 0.012)
    return ({"great-circle": 1.0, "precomputed": 2.0}.get(metric, 0.15) + per_column * width) * 1e-9


def edit_seconds(length: float) -> float:
    return (20 + 3 * length * (1 + length // 64)) * 1e-9


def embed(metric: str, coordinates: Any, categories: int = 0) -> Points:
    """Points from rows of coordinates, latitudes and longitudes in degrees, sequences, or rows of distances."""
    if metric == "edit":
        return Points(metric, np.fromiter(coordinates, object, len(coordinates)))
    values = plain(coordinates, np.float64)
    if metric == "precomputed":
        return Points(metric, np.arange(len(values)), matrix=values)
    if metric == "cosine":
        values = values / np.abs(values).max(axis=1, keepdims=True)
        values /= np.linalg.norm(values, axis=1, keepdims=True)
    if metric == "great-circle":
        latitude, longitude = np.radians(values).T
        ring = np.cos(latitude)
        values = np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])
    return Points(metric, values, categories)


def pairwise(a: Points, b: Points, out: Floats | None = None) -> Floats:
    """The (len(a), len(b)) distances. Quickest where `b` has from 64 to a few thousand points."""
    precision = np.float32 if a.values.dtype == np.float32 else np.float64
    block = out if out is not None and out.dtype == precision else np.empty((len(a), len(b)), precision)
    if a.matrix is not None:
        block[:] = a.matrix[np.ix_(a.values, b.values)]
    elif a.metric == "edit":
        block[:] = cdist(a.values, b.values, scorer=Levenshtein.distance)
    elif a.metric == "gower":
        _gower(a.values, b.columns, a.categories, block)
    elif POWERS[a.metric] == 2 and a.values.shape[1] >= _PRODUCT_WIDTH:
        np.matmul(a.values, b.columns, out=block)
        _finish_products(a.values, a.squared_norms, b.values, b.squared_norms, block)
    else:
        minkowski(a.values, b.columns, POWERS[a.metric], block)
    from_chords(a.metric, block)
    if out is not None and out is not block:
        out[:] = block
    return block


def from_chords(metric: str, distances: Floats) -> None:
    """Turn straight-line distances through the unit sphere into the metric's own, in place."""
    if metric == "cosine":
        distances *= distances
        distances *= 0.5
    elif metric == "great-circle":
        distances *= 0.5
        np.arcsin(np.minimum(distances, 1.0, out=distances), out=distances)
        distances *= 2 * EARTH_RADIUS_KM


@inline_kernel
def fold(total: float, difference: Any, power: float) -> float:
    """Take one more column into a Minkowski distance, which under a power of 2 is still squared."""
    if power == 2:
        return total + difference * difference
    return total + abs(difference) if power == 1 else max(total, abs(difference))


@vector_kernel
def minkowski(a: Floats, columns: Floats, power: float, out: Floats) -> None:
    """From each row of `a` to each of the points whose (width, count) `columns` are given."""
    width, count = columns.shape
    if power == 2 and width == 2:
        for i in range(len(a)):
            x, y = a[i, 0], a[i, 1]
            for j in range(count):
                out[i, j] = np.sqrt((columns[0, j] - x) ** 2 + (columns[1, j] - y) ** 2)
        return
    for i in range(len(a)):
        for j in range(count):
            out[i, j] = 0
        # Taking four columns at once saves most of the loads and stores of the sums.
        for c in range(0, width - 3, 4):
            w, x, y, z = a[i, c], a[i, c + 1], a[i, c + 2], a[i, c + 3]
            for j in range(count):
                total = fold(fold(out[i, j], columns[c, j] - w, power), columns[c + 1, j] - x, power)
                out[i, j] = fold(fold(total, columns[c + 2, j] - y, power), columns[c + 3, j] - z, power)
        for c in range(width - width % 4, width):
            x = a[i, c]
            for j in range(count):
                out[i, j] = fold(out[i, j], columns[c, j] - x, power)
        if power == 2:
            for j in range(count):
                out[i, j] = np.sqrt(out[i, j])


@vector_kernel
def minkowski_to_box(columns: Floats, lows: Floats, highs: Floats, power: float, out: Floats) -> None:
    """From each point to the nearest place in a box."""
    width, count = columns.shape
    zero = np.float32(0)
    for j in range(count):
        out[j] = 0
    for column in range(width):
        low, high = lows[column], highs[column]
        for j in range(count):
            gap = max(low - columns[column, j], columns[column, j] - high, zero)
            out[j] = fold(out[j], gap, power)
    if power == 2:
        for j in range(count):
            out[j] = np.sqrt(out[j])


@vector_kernel
def _finish_products(a: Floats, a_norms: Floats, b: Floats, b_norms: Floats, out: Floats) -> None:
    """Turn dot products into Euclidean distances, and measure close pairs again by subtracting."""
    for i in range(len(a)):
        norm = a_norms[i]
        doubtful = np.sqrt(norm * np.float32(_CANCELLED))
        close = False
        for j in range(len(b)):
            out[i, j] = np.sqrt(abs(norm + b_norms[j] - out[i, j] - out[i, j]))
            close |= out[i, j] < doubtful
        if close:
            for j in range(len(b)):
                if out[i, j] < doubtful:
                    total = np.float32(0)
                    for column in range(a.shape[1]):
                        total += (a[i, column] - b[j, column]) ** 2
                    out[i, j] = np.sqrt(total)


@vector_kernel
def _gower(a: Floats, columns: Floats, categories: int, out: Floats) -> None:
    """Gower (1971): the mean difference over the cells that both points have, and 1 where they share none."""
    width, count = columns.shape
    zero, one = np.float32(0), np.float32(1)
    shared = np.empty(count, out.dtype)
    for i in range(len(a)):
        for j in range(count):
            out[i, j] = shared[j] = 0
        for column in range(width):
            x = a[i, column]
            # Codes of different categories are at least 1 apart, so capping the difference compares them.
            cap = one if column >= width - categories else np.float32(np.inf)
            # NaN fails every comparison. Written with min() or a branch, this loop does not vectorise.
            for j in range(count):
                difference = abs(columns[column, j] - x)
                shared[j] += np.float32(difference >= zero)
                difference = difference if difference >= zero else zero
                out[i, j] += difference if difference < cap else cap
        for j in range(count):
            out[i, j] = out[i, j] / shared[j] if shared[j] else one
