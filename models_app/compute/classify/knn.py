"""The vote of the nearest labelled rows.

Complete rows of numbers are compared by straight-line distance. With categories, or where the row to classify has
gaps, it is Gower's distance over the cells that the row has. The fitted rows have their gaps filled, with the mean or
with a category of its own, since a nearly empty row would otherwise be near to everything.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.compute.classify.rows import Rows, spreads
from models_app.compute.distances import Points, embed
from models_app.compute.neighbours import Index, Neighbours, query_seconds, usual_reach, vote

_COUNTS_TRIED = (1, 3, 5, 7, 9, 11, 15, 21, 31)
_ROWS_TRIED = 1000
# Two different categories are 1 apart, which is made as far as this many standard deviations of a number.
_DEVIATIONS_PER_CATEGORY = 2.0
_FARTHEST = 1e100


@dataclass(frozen=True)
class Knn:
    """values: (fitted rows, columns), scaled. sources: which of the rows given to the fit each of those is."""

    means: Floats
    units: Floats
    values: Floats
    labels: Ints
    sources: Ints
    classes: int
    neighbours: int

    def probabilities(self, rows: Rows) -> Floats:
        """The shares of the vote, with a hair added to the winner's so that it leads after a tie."""
        found = vote(self.nearest(rows, self.neighbours), self.labels, self.classes)
        found.shares[np.arange(len(rows)), found.labels] += 1e-12 * found.tie
        return found.shares

    def nearest(self, rows: Rows, count: int) -> Neighbours:
        shape = len(rows), min(count, len(self.labels))
        found = Neighbours(np.empty(shape, np.int64), np.empty(shape))
        for chosen, space, points in self._by_space(rows):
            part = space.index.nearest(points, count)
            found.indices[chosen], found.distances[chosen] = part.indices, part.distances
        return found

    def outliers(self, rows: Rows, found: Neighbours) -> Bools:
        flags = np.empty(len(rows), np.bool_)
        for chosen, space, _ in self._by_space(rows):
            flags[chosen] = found.distances[chosen, 0] > space.reach
        return flags

    def _by_space(self, rows: Rows) -> Iterator[tuple[Bools, "_Space", Points]]:
        numbers = np.clip((rows.numbers - self.means) / self.units, -_FARTHEST, _FARTHEST)
        values = np.hstack([numbers, np.where(rows.codes < 0, np.nan, rows.codes)])
        is_plain = ~np.isnan(values).any(axis=1) & (not rows.sizes)
        for chosen, metric in ((is_plain, "euclidean"), (~is_plain, "gower")):
            if chosen.any():
                if metric not in self._spaces:
                    self._spaces[metric] = _Space(Index(embed(metric, self.values, len(rows.sizes))))
                yield chosen, self._spaces[metric], embed(metric, values[chosen], len(rows.sizes))

    @cached_property
    def _spaces(self) -> dict[str, "_Space"]:
        """By metric, each made when first needed."""
        return {}


@dataclass(frozen=True)
class _Space:
    index: Index

    @cached_property
    def reach(self) -> float:
        return usual_reach(self.index.points)


def search_seconds(rows: int, numbers: int, sizes: Sequence[int], queries: int, gaps: int) -> float:
    """About how long `queries` rows, with `gaps` missing cells among them, take to find their neighbours."""
    plain, mixed = (query_seconds(metric, rows, numbers + len(sizes)) for metric in ("euclidean", "gower"))
    return queries * mixed if sizes else queries * plain + min(queries, gaps) * mixed


def fit_knn(rows: Rows, labels: Ints, classes: int, neighbours: int | None, standardise: bool) -> Knn:
    """Without a number of `neighbours`, it takes the one that best predicts each row from the others."""
    means, units = spreads(rows.numbers)
    if rows.sizes:
        units = units * _DEVIATIONS_PER_CATEGORY
    elif not standardise:
        units = np.ones_like(units)
    # The earlier of two equally near rows wins, which in a file sorted by class would favour the first class.
    order = np.random.default_rng(0).permutation(len(rows))
    values = np.hstack([np.nan_to_num((rows.numbers - means) / units), rows.codes])[order]
    model = Knn(means, units, values, labels[order], order, classes, min(neighbours or 1, len(rows)))
    return model if neighbours or len(rows) < 3 else replace(model, neighbours=_best_count(model, rows))


def _best_count(model: Knn, rows: Rows) -> int:
    """By the Brier score, which is steadier than accuracy and also rewards sound probabilities."""
    counts = [count for count in _COUNTS_TRIED if count < len(rows)]
    tried = np.arange(min(len(rows), _ROWS_TRIED))
    found = model.nearest(rows.take(model.sources[tried]), counts[-1] + 1).indices
    itself_last = np.argsort(found == tried[:, None], axis=1, kind="stable")
    voters = model.labels[np.take_along_axis(found, itself_last, axis=1)]
    scores = []
    for count in counts:
        cells = (tried[:, None] * model.classes + voters[:, :count]).ravel()
        errors = np.bincount(cells, minlength=len(tried) * model.classes).reshape(len(tried), -1) / count
        errors[tried, model.labels[tried]] -= 1
        scores.append((errors**2).sum())
    # Among equals, the count nearest to the customary five.
    return min(zip(np.round(scores, 9), counts, strict=True), key=lambda pair: (pair[0], abs(pair[1] - 5)))[1]
