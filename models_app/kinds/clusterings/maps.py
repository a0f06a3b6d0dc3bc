"""Scatterplots of a clustering, on columns or on principal components."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats, Ints
from models_app.compute.cluster.partition import assign
from models_app.compute.distances import POWERS, Points
from models_app.compute.errors import unknown
from models_app.compute.parallel import spans
from models_app.figures import scatter
from models_app.figures.scatter import Marks, Window
from models_app.kinds.clusterings.model import Clustering
from models_app.report import Chart, Figure
from models_app.wording import percent

COMPONENTS = ("component 1", "component 2", "component 3")
_MOST_MARKERS = 2500
_MOST_ANIMATED = 600
_MOST_ANIMATED_ROUNDS = 30
_REGION_PIXELS = 200
_PLACED_AT_ONCE = 2**15


def axis_choices(model: Clustering) -> list[str]:
    columns = [] if model.measure.metric == "precomputed" else model.measure.numeric
    return [*columns, *(name for name in COMPONENTS if name not in columns)]


def default_axes(model: Clustering) -> tuple[str, ...]:
    measure = model.measure
    if measure.metric == "precomputed" or len(measure.numeric) != len(measure.columns) or len(measure.columns) > 2:
        return COMPONENTS[:2]
    if measure.metric == "great-circle":
        return measure.columns[::-1]
    return measure.columns * 2 if len(measure.columns) == 1 else measure.columns


@dataclass(frozen=True)
class View:
    """The clustering seen along two or three of its `axis_choices`."""

    model: Clustering
    axes: Sequence[str]

    @classmethod
    def along(cls, model: Clustering, asked: dict[str, str | None]) -> "View":
        choices = {name.casefold(): name for name in axis_choices(model)}
        for field, name in asked.items():
            if name and name.casefold() not in choices:
                raise unknown("axis", name, choices.values(), field)
        names = [asked[field] or usual for field, usual in zip("xyz", (*default_axes(model), None), strict=True)]
        return cls(model, [choices[name.casefold()] for name in names if name])

    @cached_property
    def projected(self) -> list[str]:
        return [name for name in self.axes if name not in self.model.measure.numeric]

    @property
    def titles(self) -> list[str]:
        shares = dict(zip(COMPONENTS, self.model.projection.shares, strict=True)) if self.projected else {}
        of_what = " of the spread" if len(self.axes) == 2 else ""
        return [
            f"{name.capitalize()} ({percent(round(shares[name], 2))}{of_what})" if name in self.projected else name
            for name in self.axes
        ]

    def place(self, cells: pl.DataFrame, points: Points) -> Floats:
        projected = self.model.projection.place(points) if self.projected else np.empty(0)
        return np.column_stack(
            [projected[:, COMPONENTS.index(n)] if n in self.projected else cells[n].to_numpy() for n in self.axes]
        )

    def place_members(self, chosen: Ints | slice) -> Floats:
        return self.place(self.model.cells[chosen], self.model.points_at(chosen))

    def _place_everyone(self) -> Floats:
        parts = spans(len(self.model.used), _PLACED_AT_ONCE)
        return np.concatenate([self.place_members(slice(*part)) for part in parts])

    def base(self, most_markers: int, winners: Callable[[Points], Ints] | None) -> tuple[Figure, str]:
        """The clustered rows, over the regions that `winners` gives where they can be drawn; and a caption."""
        model = self.model
        labels, shown = model.partition.labels, scatter.fair_sample(model.members, most_markers)
        sampled, flat = len(shown) < len(labels), len(self.axes) == 2
        everyone = flat and sampled and (not self.projected or model.projection.landmarks is None)
        places = self._place_everyone() if everyone else self.place_members(shown)
        window, pictures, caption = Window.around(places), [], []
        if self.projected:
            caption.append("The axes combine the columns so that rows that are alike lie close together.")
        if winners and self.has_regions:
            pictures.append(scatter.regions_picture(winners(self._grid(window))))
        if everyone:
            # The axes reach only as far as the dots do.
            known = np.where(np.isnan(places), (window.low + window.high) / 2, places)
            shown = np.union1d(shown, [known.argmin(axis=0), known.argmax(axis=0)])
            pictures.append(scatter.density_picture(places, labels, window))
            caption.append(f"Every row is a speck, and a sample of {len(shown):,} are dots that you can point at.")
        elif sampled:
            caption.append(f"A sample of {len(shown):,} of the {len(labels):,} rows, taken from every cluster.")
        marks = Marks(places[shown] if everyone else places, labels[shown], self._hover_text(shown))
        titles = [model.title(cluster) for cluster in range(len(model.names))]
        return scatter.scatter(marks, titles, self.titles, scatter.backdrop(pictures, window)), " ".join(caption)

    @property
    def has_regions(self) -> bool:
        measure = self.model.measure
        return measure.metric in POWERS and len(measure.columns) == 2 and sorted(self.axes) == sorted(measure.columns)

    def _grid(self, window: Window) -> Points:
        grid, measure = window.grid(_REGION_PIXELS), self.model.measure
        # The origin has no direction for the cosine, so a pixel exactly there is nudged off it.
        grid[~grid.any(axis=1), 0] = 1e-30
        return measure.points(pl.from_numpy(grid, list(self.axes), orient="row").select(measure.columns))

    def _hover_text(self, chosen: Ints) -> list[str]:
        model = self.model
        naming = (model.source.carried or (model.source.others.columns if model.measure.split else ()))[:1]
        ids = model.source.shown(naming[0]).gather(model.used[chosen]) if naming else [None] * len(chosen)
        return [
            f"{model.title(label)} · row {row}" + ("" if name is None else f" · {name}")
            for label, row, name in zip(model.partition.labels[chosen], model.rows[chosen].tolist(), ids, strict=True)
        ]

    def chart(self) -> Chart:
        model, partition = self.model, self.model.partition
        if partition.means is None:
            assert partition.medoids is not None
            cells, centres = model.cells[partition.medoids], model.points_at(partition.medoids)
        else:
            cells = pl.from_numpy(model.measure.unscaled(partition.means), list(model.measure.columns), orient="row")
            centres = Points("euclidean", partition.means)
        figure, caption = self.base(_MOST_MARKERS, lambda grid: assign(grid, centres)[0])
        clusters = range(len(model.names))
        marks = Marks(self.place(cells, centres), np.array(clusters), [f"Centre of {model.title(c)}" for c in clusters])
        shading = "Shading shows which centre is nearest. " if self.has_regions else ""
        return Chart(scatter.with_marks(figure, marks, "Centres", "diamond"), "The clusters", shading + caption)

    def steps(self) -> Chart:
        """The rounds of the textbook loop."""
        model, trail, first = self.model, self.model.partition.trail, self.model.partition.first_labels
        assert trail is not None and first is not None
        shown = scatter.fair_sample(model.members, _MOST_ANIMATED)
        groups = first[shown]
        steps = [("Start: rows are dealt into random clusters", groups, np.full((len(model.names), 2), np.nan))]
        rounds = min(_MOST_ANIMATED_ROUNDS, 6000 // len(model.names))
        for done in sorted({*range(min(len(trail), rounds)), len(trail) - 1}):
            centres = self.place_members(trail[done])
            steps.append((f"Round {done + 1}: find the centres", groups, centres))
            groups = assign(model.points_at(shown), model.points_at(trail[done]))[0]
            steps.append((f"Round {done + 1}: rows join the nearest centre", groups, centres))
        sample = f" It shows a sample of {len(shown):,} rows." if len(shown) < len(first) else ""
        caption = f"Press Play or drag the slider. The loop stops when nothing changes.{sample}"
        return Chart(scatter.animation(self.place_members(shown), steps, self.titles), "Step by step", caption)
