"""The report of a clustering."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from models_app.compute.cluster.fuzzy import memberships
from models_app.compute.errors import listed, quoted
from models_app.figures.base import colour
from models_app.kinds.clusterings import charts
from models_app.kinds.clusterings.maps import View, axis_choices, default_axes
from models_app.kinds.clusterings.model import Clustering
from models_app.kinds.clusterings.profiles import Agreement, Profiles, agreement, common_labels, profile
from models_app.report import Public, Report, Sheet
from models_app.wording import counted, percent

# An average or a label of fewer rows than this would give those rows away to the visitors of a shared link.
_FEWEST_TO_SHARE = 5
_MOST_ON_PAGE = 100
_MOST_TYPED = 24
# Kaufman and Rousseeuw's (1990) reading of a mean silhouette.
_SEPARATIONS = (
    (0.7, "that stand well apart"),
    (0.5, "that are reasonably distinct"),
    (0.25, "that touch or overlap"),
    (-2, "with no clear gaps between them"),
)
_DISTANCES = {
    "cosine": "cosine distance",
    "great-circle": "great-circle distance, in kilometres",
    "edit": "edit distance",
}


def describe(model: Clustering) -> Report:
    model = replace(model)  # What is cached on this copy is freed before the model is stored.
    profiles, agreed = profile(model), agreement(model)
    traits = [profiles.sentence(cluster) for cluster in range(len(model.names))] if profiles else None
    summary = _summary(model, agreed)
    key_figures = {"clusters": "Clusters", "rows_used": "Rows clustered", "silhouette": "Separation (silhouette)"}
    return Report(
        finding=_finding(model, agreed),
        summary=summary,
        # The columns of a distance matrix are named after its rows.
        public_summary=frozenset(summary) - ({"columns"} if model.measure.metric == "precomputed" else set()),
        key_figures={**key_figures, "cost": "Total distance" if model.partition.means is None else "Squared distance"},
        tables=_tables(model, profiles, traits, agreed),
        figures=_figures(model, profiles, agreed),
        notes=[*model.notes, *map(Public, _notes(model))],
        page=_page(model, traits if _is_shareable(model, profiles) else None, agreed),
    )


def _is_shareable(model: Clustering, part: Profiles | Agreement | None) -> bool:
    return part is not None and bool(min(model.partition.sizes.min(), part.fewest) >= _FEWEST_TO_SHARE)


def _summary(model: Clustering, agreed: Agreement | None) -> dict[str, Any]:
    measure, partition = model.measure, model.partition
    return {
        "clusters": len(model.names),
        "names": list(model.names),
        "rows_used": len(model.used),
        "cost": partition.cost,
        "silhouette": model.silhouettes.mean if model.silhouettes else None,
        "method": model.method,
        "metric": measure.metric,
        "scale": measure.scale,
        "columns": list(measure.columns),
        "sampled": partition.sample is not None,
        "converged": partition.converged,
        **({"purity": agreed.purity, "adjusted_rand": agreed.adjusted_rand} if agreed else {}),
    }


def _finding(model: Clustering, agreed: Agreement | None) -> str:
    rows = counted(len(model.used), "row")
    if model.silhouettes is None:
        return Public(f"One cluster holds {'the only row' if len(model.used) == 1 else f'all {rows}'}.")
    separation = next(words for least, words in _SEPARATIONS if model.silhouettes.mean > least)
    match = f" They predict {quoted(agreed.column)} for {percent(agreed.purity)} of rows." if agreed else ""
    return Public(f"{rows} fall into {len(model.names):,} clusters {separation}.{match}")


def _notes(model: Clustering) -> list[str]:
    measure, partition, trials, widths = model.measure, model.partition, model.trials, model.silhouettes
    notes = []
    if measure.metric != "precomputed":
        distance = _DISTANCES.get(measure.metric, f"{measure.metric.capitalize()} distance")
        scaled = {"standard": ", after standardising each so that its units do not matter"}.get(measure.scale, "")
        notes.append(f"Rows were compared on {listed(measure.columns, 8)} by {distance}{scaled}.")
    if trials and len(trials.counts) > 1:
        sample = f", on a sample of {trials.points:,} rows" if trials.points < len(model.used) else ""
        last = int(trials.counts[-1])
        more = " It is at the end of that range, so more may be better still." if trials.best == last else ""
        tried = f"{len(trials.counts)} numbers from " * (len(trials.counts) < last - 1)
        notes.append(f"Of {tried}2 to {last} clusters, {trials.best} had the best silhouette{sample}.{more}")
    if partition.sample:
        what = "The starts were compared" if partition.medoids is None else "Swaps of centres were estimated"
        notes.append(f"{what} on a sample of {partition.sample:,} rows, and the best was refined on all of them.")
    if widths is None:
        notes.append("A single cluster has no silhouette, which compares each row's cluster with the next.")
    elif len(widths.indices) < len(model.used):
        notes.append(f"Silhouettes are estimated from a sample of {len(widths.indices):,} rows.")
    if model.method == "cmeans-alternating":
        notes.append("The textbook loop often stops short of the best clusters. The default C-Means searches further.")
    if not partition.converged:
        notes.append("The centres were still moving slightly when the limit on rounds was reached.")
    return notes


def _tables(
    model: Clustering, profiles: Profiles | None, traits: list[str] | None, agreed: Agreement | None
) -> dict[str, Sheet]:
    source, partition = model.source, model.partition
    position = np.full(len(source.rows), -1)
    position[model.used] = np.arange(len(model.used))
    spread = pl.Series(position).replace(-1, None)
    cluster = model.named(partition.labels).gather(spread)
    assigned = [source.rows.alias("row"), cluster, pl.Series("distance", partition.distances).gather(spread)]
    if model.silhouettes and len(model.silhouettes.indices) == len(model.used):
        widths = model.silhouettes.widths[np.argsort(model.silhouettes.indices)]
        assigned.append(pl.Series("silhouette", widths).gather(spread))
    fuzzy = {}
    if model.method == "fuzzy" and partition.means is not None:
        degrees = memberships(model.points, partition.means, model.fuzziness).T
        assigned.append(pl.Series("membership", degrees.max(axis=1)).gather(spread))
        each = model.named(np.tile(np.arange(len(model.names), dtype=np.uint32), len(degrees)))
        frame = pl.DataFrame(
            {"row": np.repeat(model.rows, len(model.names)), "cluster": each, "membership": degrees.ravel()}
        )
        fuzzy["memberships"] = Sheet(frame, "Memberships", "How much each row belongs to each cluster.")
    given = [name for name in source.order if model.measure.metric != "precomputed" or name in source.others]
    tables = {
        "clusters": Sheet(_clusters(model, traits), "Clusters", "Each cluster's size and centre."),
        "clustered": Sheet(
            _beside([cluster], [source.shown(name) for name in given], first=False),
            "Your data with its clusters",
            "Download it, or save it as a dataset to use the clusters in another model.",
        ),
        "assignments": Sheet(
            _beside(assigned, [source.shown(name) for name in source.carried]),
            "Assignments",
            "Each row's cluster, and its distance from that cluster's centre.",
        ),
        **fuzzy,
    }
    if profiles:
        caption = "Means (for a category, shares), and their difference from the overall in standard deviations."
        tables["profiles"] = Sheet(profiles.frame(model), "Profiles", caption, _is_shareable(model, profiles))
    if agreed:
        counts = agreed.counts.with_columns(model.named(agreed.counts["cluster"].to_numpy()))
        caption = f"Rows by cluster and {quoted(agreed.column)}."
        tables["agreement"] = Sheet(counts, "Agreement", caption, _is_shareable(model, agreed))
    if model.trials:
        tried = pl.DataFrame({"clusters": model.trials.counts, "silhouette": model.trials.silhouettes})
        tables["trials"] = Sheet(tried, "Numbers of clusters tried", public=True)
    return tables


def _beside(ours: list[pl.Series], theirs: list[pl.Series], first: bool = True) -> pl.DataFrame:
    """Our columns and the user's, which give way where a name is taken."""
    taken = {column.name for column in (*ours, *theirs)}
    kept = []
    for column in theirs:
        name = column.name
        if any(name == own.name for own in ours):
            while name in taken:
                name += " (given)"
        kept.append(column.alias(name))
    return pl.DataFrame([*ours, *kept] if first else [*kept, *ours])


def _clusters(model: Clustering, traits: list[str] | None) -> pl.DataFrame:
    source, partition, measure = model.source, model.partition, model.measure
    sizes = partition.sizes
    ours = {"cluster": model.names, "size": sizes, "share": sizes / len(model.used)}
    if partition.medoids is not None:
        ours["row"] = model.rows[partition.medoids]
        names = dict.fromkeys([*source.carried, *(() if measure.metric == "precomputed" else measure.columns)])
        centres = [source.shown(name).gather(model.used[partition.medoids]) for name in names]
    else:
        assert partition.means is not None
        centres = pl.from_numpy(measure.unscaled(partition.means), list(measure.columns), orient="row").get_columns()
    if traits:
        ours["traits"] = traits
    ours["mean_distance"] = np.bincount(partition.labels, partition.distances) / sizes
    if model.silhouettes:
        ours["silhouette"] = model.silhouettes.by_cluster
    return _beside(pl.DataFrame(ours).get_columns(), centres)


def _figures(model: Clustering, profiles: Profiles | None, agreed: Agreement | None) -> dict[str, Any]:
    view = View(model, default_axes(model))
    drawn = {
        "scatter": view.chart(),
        "steps": model.partition.trail is not None and view.steps(),
        "profiles": profiles and charts.profiles(model, profiles, _is_shareable(model, profiles)),
        "agreement": agreed and charts.agreement(model, agreed, _is_shareable(model, agreed)),
        "silhouettes": model.silhouettes and charts.silhouettes(model, model.silhouettes),
        "trials": model.trials and charts.trials(model.trials),
    }
    return {name: chart for name, chart in drawn.items() if chart}


def _page(model: Clustering, traits: list[str] | None, agreed: Agreement | None) -> dict[str, Any]:
    """Visitors are given all of this."""
    measure, commonest = model.measure, agreed.commonest if agreed and _is_shareable(model, agreed) else {}
    tells_apart = len(set(commonest.values())) == len(model.names)
    clusters = [
        {
            "name": name,
            "title": model.title(cluster),
            "proposal": name if not name.isdecimal() else commonest[cluster] if tells_apart else "",
            "colour": colour(cluster),
            "size": f"{counted(size, 'row')} · {percent(size / len(model.used))}",
            "traits": traits[cluster] if traits else "",
            "mostly": commonest.get(cluster, ""),
        }
        for cluster, (name, size) in enumerate(zip(model.names[:_MOST_ON_PAGE], model.partition.sizes, strict=False))
    ]
    typed = measure.columns if measure.metric != "precomputed" and len(measure.columns) <= _MOST_TYPED else ()
    return {
        "clusters": clusters,
        "columns": [{"name": name, "labels": _labels_to_offer(model, name)} for name in typed],
        "other_counts": _other_counts(model, agreed),
        "axes": axis_choices(model),
        "usual_axes": list(default_axes(model)),
    }


def _labels_to_offer(model: Clustering, column: str) -> list[str]:
    if not 0 < len(model.measure.categories.get(column, ())) <= _MOST_TYPED:
        return []
    counts = common_labels(model.cells[column], _MOST_TYPED)
    return sorted(label for label, count in counts.items() if count >= _FEWEST_TO_SHARE)


def _other_counts(model: Clustering, agreed: Agreement | None) -> list[int]:
    """Numbers of clusters worth trying instead of the automatic one: the runners-up, and that of the known labels."""
    if (trials := model.trials) is None:
        return []
    counts = set(trials.counts[np.argsort(-trials.silhouettes, kind="stable")[:4]].tolist())
    if agreed and (labels := agreed.counts["label"].n_unique()) in trials.counts:
        counts.add(labels)
    return sorted(counts - {trials.best})
