"""What sets each cluster apart, and how the clusters agree with known labels."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats
from models_app.kinds.clusterings.model import Clustering
from models_app.wording import percent

_NOTABLE = 0.4
_MOST_TRAITS = 3
_MOST_CATEGORIES = 12


@dataclass(frozen=True)
class Profiles:
    """A trait is a numeric column, or one label (its `value`) of a column of categories.

    means, differences: (clusters, traits). A label's mean is its share. A difference is from the overall mean, in
    standard deviations.
    fewest: the fewest rows that stand behind any mean or any label.
    """

    columns: list[str]
    values: list[str | None]
    means: Floats
    overall: Floats
    differences: Floats
    fewest: int

    @property
    def traits(self) -> list[str]:
        return [c if value is None else f"{c}: {value}" for c, value in zip(self.columns, self.values, strict=True)]

    def sentence(self, cluster: int) -> str:
        """The few traits in which the cluster differs most."""
        differences = np.nan_to_num(self.differences[cluster])
        strength = np.where([value is None for value in self.values], np.abs(differences), differences)
        phrases: dict[str, str] = {}
        for trait in np.argsort(-strength, kind="stable")[: int((strength >= _NOTABLE).sum())].tolist():
            column, value = self.columns[trait], self.values[trait]
            level = f"{'high' if differences[trait] > 0 else 'low'} {column}"
            share = f"{column} {value} ({percent(round(self.means[cluster, trait], 2))})"
            phrases.setdefault(column, level if value is None else share)
        return ", ".join(list(phrases.values())[:_MOST_TRAITS]) or "close to the average"

    def frame(self, model: Clustering) -> pl.DataFrame:
        clusters, traits = np.divmod(np.arange(self.means.size), len(self.columns))
        return pl.DataFrame(
            {
                "cluster": model.named(clusters),
                "column": pl.Series(self.columns).gather(traits),
                "value": pl.Series(self.values, dtype=pl.String).gather(traits),
                "mean": self.means.ravel(),
                "overall": self.overall[traits],
                "difference": self.differences.ravel(),
            }
        )


def profile(model: Clustering) -> Profiles | None:
    """None where the columns are no measurements: sequences, or distances to other rows."""
    if model.measure.metric in ("edit", "precomputed"):
        return None
    columns, values, summaries, fewest = [], [], [], len(model.used)
    for column in model.cells:
        counts = common_labels(column, _MOST_CATEGORIES)
        filled = np.bincount(model.partition.labels[column.is_not_null().to_numpy()])
        fewest = min(fewest, *counts.values(), filled.min(where=filled > 0, initial=fewest))
        labels = [*counts] if column.dtype == pl.String else [None]
        for label in labels:
            amounts = column if label is None else (column == label).cast(pl.Float64)
            columns.append(column.name)
            values.append(label)
            summaries.append(_summarise(amounts.to_numpy(), model))
    means, overall, deviations = (np.array(part) for part in zip(*summaries, strict=True))
    differences = (means.T - overall) / np.where(deviations > 1e-13 * np.abs(overall), deviations, np.inf)
    return Profiles(columns, values, means.T, overall, differences, int(fewest))


def common_labels(column: pl.Series, most: int) -> dict[str, int]:
    """With their counts, commonest first. A column of numbers has none."""
    if column.dtype != pl.String:
        return {}
    counts = column.drop_nulls().alias("label").value_counts().sort("count", "label", descending=[True, False])
    return dict(counts.head(most).iter_rows())


def _summarise(amounts: Floats, model: Clustering) -> tuple[Floats, float, float]:
    labels, clusters, known = model.partition.labels, len(model.names), ~np.isnan(amounts)
    if not known.any():
        return np.full(clusters, np.nan), np.nan, np.nan
    if not known.all():
        amounts, labels = amounts[known], labels[known]
    sizes = np.bincount(labels, minlength=clusters)
    return np.bincount(labels, amounts, clusters) / np.where(sizes, sizes, np.nan), amounts.mean(), amounts.std()


@dataclass(frozen=True)
class Agreement:
    """counts: cluster (by position), label and count, commonest first.

    purity: the share of rows whose label is the commonest in their cluster.
    adjusted_rand: Hubert and Arabie's (1985) index, 1 for the same grouping and about 0 for an unrelated one.
    """

    column: str
    counts: pl.DataFrame
    purity: float
    adjusted_rand: float

    @property
    def fewest(self) -> int:
        """The rows of the rarest label."""
        return int(self.counts.group_by("label").agg(pl.col("count").sum())["count"].to_numpy().min())

    @property
    def commonest(self) -> dict[int, str]:
        return dict(self.counts.unique("cluster", keep="first").select("cluster", "label").iter_rows())


def agreement(model: Clustering) -> Agreement | None:
    if (known := model.source.known) is None:
        return None
    pairs = pl.DataFrame({"cluster": model.partition.labels, "label": known.gather(model.used)}).drop_nulls()
    if pairs.is_empty():
        return None
    counts = (
        pairs.group_by("cluster", "label")
        .len("count")
        .sort("cluster", "count", "label", descending=[False, True, False])
    )

    def together(*keys: str) -> float:
        sizes = counts.group_by(keys, maintain_order=True).agg(pl.col("count").sum())["count"].to_numpy().astype(float)
        return float(sizes @ (sizes - 1)) / 2

    both, by_cluster, by_label = together("cluster", "label"), together("cluster"), together("label")
    chance = by_cluster * by_label / max(1, pairs.height * (pairs.height - 1) / 2)
    room = (by_cluster + by_label) / 2 - chance
    purity = counts.unique("cluster", keep="first")["count"].to_numpy().sum() / pairs.height
    return Agreement(known.name, counts, float(purity), (both - chance) / room if room else 1.0)
