"""The charts that judge a clustering: profiles, agreement, silhouettes and the numbers of clusters tried."""

from typing import Any

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats
from models_app.compute.cluster.choosing import Trials
from models_app.compute.cluster.silhouette import Silhouettes
from models_app.compute.errors import quoted
from models_app.figures.base import NEUTRAL, axis, colour, figure, safe, safe_all
from models_app.figures.curve import Line, curves
from models_app.figures.matrix import MOST_LINES, heatmap
from models_app.kinds.clusterings.model import Clustering
from models_app.kinds.clusterings.profiles import Agreement, Profiles
from models_app.report import Chart, Figure
from models_app.wording import number

_MOST_CLUSTERS = 16
_MOST_TRAITS = 16
_TICK_WIDTH = 12
_POINTS_PER_SILHOUETTE = 60


def _shown(model: Clustering) -> tuple[list[str], str]:
    """The titles of the clusters that fit in a chart, and what to say where that is not all."""
    titles = [model.title(cluster) for cluster in range(min(len(model.names), _MOST_CLUSTERS))]
    return titles, f" The {_MOST_CLUSTERS} largest clusters are shown." if len(titles) < len(model.names) else ""


def _by_cluster(values: Floats, rows: list[str], titles: list[str], **settings: Any) -> Figure:
    drawn = heatmap(values, rows, titles, row_title="", column_title="", **settings)
    drawn["layout"]["xaxis"]["ticktext"] = safe_all(titles, _TICK_WIDTH)
    return drawn


def profiles(model: Clustering, found: Profiles, public: bool) -> Chart:
    titles, cut = _shown(model)
    differences = found.differences[: len(titles)]
    telling = np.sort(np.argsort(-np.nan_to_num(np.abs(differences)).max(axis=0), kind="stable")[:_MOST_TRAITS])
    if len(telling) < len(found.columns):
        cut += f" The {_MOST_TRAITS} most telling traits are shown."
    traits = found.traits
    drawn = _by_cluster(
        differences[:, telling].T,
        [traits[trait] for trait in telling],
        titles,
        written=lambda value: "" if np.isnan(value) else f"{value:+.1f}",
        signed=True,
    )
    caption = f"How far each cluster is above (blue) or below (orange) the average, in standard deviations.{cut}"
    return Chart(drawn, "What sets each cluster apart", caption, public)


def agreement(model: Clustering, found: Agreement, public: bool) -> Chart:
    titles, cut = _shown(model)
    totals = found.counts.group_by("label", maintain_order=True).agg(pl.col("count").sum())
    labels = totals.sort("count", descending=True, maintain_order=True)["label"].head(MOST_LINES).to_list()
    shown = found.counts.filter(pl.col("label").is_in(labels), pl.col("cluster") < len(titles))
    counts = np.zeros((len(labels), len(titles)))
    counts[[labels.index(label) for label in shown["label"]], shown["cluster"].to_list()] = shown["count"]
    if len(labels) < totals.height:
        cut += f" The {MOST_LINES} commonest labels are shown."
    caption = (
        f"Rows by label and cluster. Agreement is {found.adjusted_rand:.2f} (the adjusted Rand index), "
        f"where 1 is the same grouping and 0 is chance.{cut}"
    )
    drawn = _by_cluster(counts, labels, titles, written=number)
    return Chart(drawn, f"Clusters against {quoted(found.column)}", caption, public)


def silhouettes(model: Clustering, found: Silhouettes) -> Chart:
    titles, cut = _shown(model)
    labels, sizes = model.partition.labels[found.indices], model.partition.sizes[: len(titles)]
    # Heights follow sizes, but the smallest cluster still has room for its name.
    heights = np.maximum(sizes / sizes.sum(), 1 / max(16, 1.2 * len(titles)))
    tops = np.cumsum(heights + 0.01) - heights
    steps = np.linspace(0, 1, _POINTS_PER_SILHOUETTE)
    traces = [
        {
            "type": "scatter",
            "mode": "none",
            "name": safe(title, 40),
            "x": np.quantile(found.widths[labels == cluster], 1 - steps).round(4),
            "y": (tops[cluster] + steps * heights[cluster]).round(5),
            "fill": "tozerox",
            "fillcolor": colour(cluster, 0.75),
            "hovertemplate": f"{safe(title)}: %{{x:.2f}}<extra></extra>",
        }
        for cluster, title in enumerate(titles)
    ]
    ticks = {
        "tickmode": "array",
        "tickvals": tops + heights / 2,
        "ticktext": [safe(title, _TICK_WIDTH) for title in titles],
    }
    mean = {"type": "line", "x0": found.mean, "x1": found.mean, "yref": "paper", "y0": 0, "y1": 1}
    drawn = figure(
        traces,
        height=max(300, 80 + 17 * len(titles)),
        xaxis=axis("Silhouette", range=[min(0.0, float(found.widths.min())) - 0.02, 1]),
        yaxis=axis(autorange="reversed", showgrid=False, fixedrange=True, **ticks),
        shapes=[{**mean, "line": {"color": NEUTRAL, "dash": "dot", "width": 1.5}}],
        showlegend=False,
    )
    caption = (
        "Each row's silhouette: near 1 it sits well inside its cluster, near 0 on a border, and below 0 nearer to "
        f"another. The dotted line is the mean.{cut}"
    )
    return Chart(drawn, "How well the rows fit", caption)


def trials(tried: Trials) -> Chart:
    line = Line("Silhouette", tried.counts, tried.silhouettes)
    drawn = curves([line], "Number of clusters", "Mean silhouette", chosen=tried.best)
    return Chart(drawn, "How many clusters?", "Higher is better. A lower peak may be worth a look too.", public=True)
