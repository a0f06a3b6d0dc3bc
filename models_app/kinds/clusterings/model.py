"""A stored clustering."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from models_app.compute.arrays import Ints
from models_app.compute.cluster.choosing import Trials
from models_app.compute.cluster.partition import Partition, members_of
from models_app.compute.cluster.projection import Projection, project
from models_app.compute.cluster.silhouette import Silhouettes
from models_app.compute.distances import METRICS, Points
from models_app.compute.errors import InputError
from models_app.compute.neighbours import Index, Neighbours
from models_app.intake.points import Measure, measurable
from models_app.kinds.clusterings.options import METHODS, MOST_CLUSTERS
from models_app.kinds.clusterings.source import Source

_MOST_TO_PROJECT = 20_000


@dataclass(frozen=True)
class Clustering:
    """used: the positions in the source of the rows that were clustered. The partition's points are these rows.

    reach: a new point whose nearest neighbour is farther than this is an outlier.
    drawings: charts that every `classify` shares, kept while the model stays loaded.
    """

    method: str
    measure: Measure
    source: Source
    used: Ints
    partition: Partition
    names: tuple[str, ...]
    silhouettes: Silhouettes | None
    trials: Trials | None
    fuzziness: float
    reach: float
    notes: tuple[str, ...]
    drawings: dict[Any, Any] = field(default_factory=dict, init=False, compare=False)

    @cached_property
    def cells(self) -> pl.DataFrame:
        return self.source.cells if len(self.used) == len(self.source.rows) else self.source.cells[self.used]

    @cached_property
    def rows(self) -> Ints:
        return self.source.rows.to_numpy()[self.used]

    @cached_property
    def points(self) -> Points:
        return self.measure.points(self.cells)

    def points_at(self, chosen: Ints | slice) -> Points:
        """Without making all the points, which take as much memory again as the cells."""
        return self.points[chosen] if self.measure.metric == "precomputed" else self.measure.points(self.cells[chosen])

    @cached_property
    def members(self) -> list[Ints]:
        return members_of(self.partition.labels, len(self.names))

    @cached_property
    def _voters(self) -> tuple[Index, Ints | None]:
        kept = self.points.informative()
        return Index(self.points if kept is None else self.points[kept]), kept

    def nearest(self, points: Points, count: int) -> Neighbours:
        index, kept = self._voters
        found = index.nearest(points, count)
        return found if kept is None else Neighbours(kept[found.indices], found.distances)

    @cached_property
    def projection(self) -> Projection:
        count, medoids = len(self.used), self.partition.medoids
        if count <= _MOST_TO_PROJECT:
            return project(self.points, medoids)
        chosen = np.random.default_rng(0).choice(count, _MOST_TO_PROJECT, replace=False)
        if medoids is None:
            return project(self.points_at(chosen))
        chosen = np.union1d(chosen, medoids)
        return project(self.points_at(chosen), np.searchsorted(chosen, medoids))

    def named(self, labels: Ints, column: str = "cluster") -> pl.Series:
        return pl.Series(column, self.names, pl.String)[labels]

    def title(self, cluster: int) -> str:
        """A cluster's name as it reads in a sentence or a legend."""
        name = self.names[cluster]
        return f"Cluster {name}" if name.isdecimal() else name


def check(model: Clustering) -> None:
    """Whatever the kernels take on trust."""
    measure, source, partition = model.measure, model.source, model.partition
    count, clusters, numeric = len(model.used), len(model.names), len(measure.numeric)

    def indexes(array: Any, shape: tuple[int, ...], size: int) -> bool:
        return array.dtype.kind in "iu" and array.shape == shape and bool(((array >= 0) & (array < size)).all())

    def floats(array: Any, *shape: int) -> bool:
        return array is not None and array.dtype == np.float64 and array.shape == shape and np.isfinite(array).all()

    medoids, trail, widths = partition.medoids, partition.trail, model.silhouettes
    sound = (
        model.method in METHODS
        and measure.metric in METRICS
        and model.fuzziness > 1
        and 1 <= clusters == len(set(model.names)) <= MOST_CLUSTERS
        and source.cells.shape == (len(source.rows), len(measure.columns))
        and tuple(source.cells.columns) == measure.columns
        and set(measure.columns) <= set(source.order)
        and all(name in source.cells or name in source.others for name in source.order + source.carried)
        and all(len(column) == len(source.rows) for column in (*source.others, source.known) if column is not None)
        and all(source.cells[name].dtype == pl.Float64 for name in measure.numeric)
        and (not measure.categories or (measure.metric == "gower" and set(measure.categories) <= set(measure.columns)))
        and (measure.metric != "great-circle" or numeric == 2)
        and (measure.metric != "precomputed" or numeric == count)
        and floats(measure.offsets, numeric)
        and floats(measure.spreads, numeric)
        and measure.spreads.all()
        and indexes(model.used, (count,), len(source.rows))
        and measurable(source.cells, measure.metric, source.rows)[model.used].all()
        and indexes(partition.labels, (count,), clusters)
        and np.bincount(partition.labels, minlength=clusters).all()
        and floats(partition.distances, count)
        and (
            floats(partition.means, clusters, numeric) and measure.metric == "euclidean" and medoids is None
            if model.method in ("kmeans", "fuzzy")
            else medoids is not None and indexes(medoids, (clusters,), count) and partition.means is None
        )
        and (trail is None or (indexes(trail, (len(trail), clusters), count) and len(trail) > 0))
        and (trail is None or indexes(partition.first_labels, (count,), clusters))
        and (
            widths is None
            or (indexes(widths.indices, widths.widths.shape, count) and floats(widths.by_cluster, clusters))
        )
    )
    if not sound:
        raise InputError("The parts of this clustering do not fit together.")
