"""Fits a clustering, and says beforehand what that will cost."""

from functools import partial
from typing import Any

import numpy as np

from models_app.compute.cluster.alternating import alternate
from models_app.compute.cluster.axioms import check_metric
from models_app.compute.cluster.choosing import USUAL_MOST, trial_size, try_counts
from models_app.compute.cluster.fuzzy import fuzzy_c_means
from models_app.compute.cluster.kmeans import k_means
from models_app.compute.cluster.medoids import default_restarts, find_medoids, full_swap_limit
from models_app.compute.cluster.partition import Partition
from models_app.compute.cluster.silhouette import silhouettes
from models_app.compute.distances import Points, edit_seconds, pair_seconds
from models_app.compute.errors import InputError, listed, quoted
from models_app.compute.neighbours import usual_reach
from models_app.compute.parallel import thread_count
from models_app.compute.progress import report_progress, stage
from models_app.intake.points import Measure, measurable, why_unmeasurable
from models_app.kinds.clusterings.model import Clustering
from models_app.kinds.clusterings.source import Source, asked_metric, columns_of, read_source
from models_app.kinds.contract import Cost, Inputs
from models_app.wording import counted


def fit(inputs: Inputs) -> Clustering:
    options = inputs.options
    report_progress(0.0, "Reading the columns")
    source, chosen = read_source(inputs)
    usable = measurable(source.cells, chosen.metric, source.rows)
    notes = [*chosen.notes, *_on_dropped_rows(source, usable, chosen.metric)]
    cells = source.cells.filter(usable)
    measure = Measure.learn(cells, chosen.metric, options["scale"], chosen.split)
    points = measure.points(cells)
    if points.matrix is not None:
        names = map(quoted, measure.columns) if source.has_header else (f"row {row:,}" for row in source.rows)
        notes += check_metric(points.matrix, list(names))
    if (kept := points.informative()) is not None:
        sparse = counted(len(points) - len(kept), "row")
        notes.append(f"Placed in a cluster, but too empty to be its centre or to vote on new rows: {sparse}.")
    cluster = partial(_cluster, options)
    automatic = options["clusters"] == "auto"
    with stage(0.05, 0.5):
        trials = try_counts(points, cluster, options.get("max_clusters"), options["seed"]) if automatic else None
    with stage(0.5 if automatic else 0.05, 0.9):
        partition = cluster(points, trials.best if trials else options["clusters"])
    report_progress(0.9, "Measuring how well the rows fit")
    return Clustering(
        options["method"],
        measure,
        source,
        np.flatnonzero(usable).astype(np.int32),
        partition,
        tuple(str(number) for number in range(1, len(partition.sizes) + 1)),
        silhouettes(points, partition.labels),
        trials,
        options["fuzziness"],
        max(usual_reach(points), float(np.median(partition.distances))),
        tuple(notes),
    )


def _cluster(options: dict[str, Any], points: Points, clusters: int) -> Partition:
    restarts, seed = options.get("restarts"), options["seed"]
    if (kept := points.informative()) is not None and points[kept].count_distinct(clusters) >= clusters:
        return _cluster(options, points[kept], clusters).extended(points, kept)
    match options["method"]:
        case "cmeans-alternating":
            return alternate(points, clusters, restarts or 1, seed)
        case "kmeans":
            return k_means(points.values, clusters, restarts, seed)
        case "fuzzy":
            return fuzzy_c_means(points.values, clusters, options["fuzziness"], restarts, seed)
    return find_medoids(points, clusters, restarts, seed)


def _on_dropped_rows(source: Source, usable: np.ndarray, metric: str) -> list[str]:
    if not len(usable):
        raise InputError("There are no rows to cluster.")
    dropped = source.rows.filter(~usable)
    if dropped.is_empty():
        return []
    why = why_unmeasurable(metric)
    gappy = listed((column.name for column in source.cells if column.has_nulls()), 6)
    advice = (
        f" Gaps are in {gappy}; Gower distance can use such rows." if gappy and metric not in ("gower", "edit") else ""
    )
    if not usable.any():
        raise InputError(f"Every row has {why}.{advice}", "columns")
    which = ", ".join(map(str, dropped.head(10))) + ("…" if len(dropped) > 10 else "")
    return [f"Not clustered, for having {why}: {counted(len(dropped), 'row')} ({which}).{advice}"]


def estimate(inputs: Inputs) -> Cost:
    options, table = inputs.options, inputs.table
    if table is None:
        first = options["points"][0]
        rows, width, metric = len(options["points"]), len(first), asked_metric(options)
        length, stored = float(max(width, len(str(first[0])))), 100.0 * width
        metric = "edit" if metric == "auto" and width == 1 and isinstance(first[0], str) else metric
    else:
        chosen = columns_of(table.select(options.get("where"), options.get("recode")), options)
        rows, width, metric = table.rows, len(chosen.names), chosen.metric
        length = width if width > 1 else table.column(chosen.names[0]).mean_length
        stored = sum(3 * (16 + column.mean_length) for column in table.columns if column.name not in chosen.names)
    pair = edit_seconds(length) if metric == "edit" else pair_seconds(metric, width)
    automatic = options["clusters"] == "auto"
    clusters = options.get("max_clusters", USUAL_MOST) if automatic else options["clusters"]
    seconds = 0.02 + rows * (width * 4e-8 + stored * 2e-9) + _search_seconds(options, rows, clusters, pair)
    if automatic:
        tries = clusters if "max_clusters" in options else 2 * clusters  # It may go on in strides.
        seconds += tries * _search_seconds(options, min(rows, trial_size(pair)), clusters // 2, pair)
    if metric == "precomputed":
        seconds += 5e-11 * min(rows, width) ** 3 + 1e-3 * width
    per_row = 200 + stored + 56 * width + (48 * clusters if options["method"] == "fuzzy" else 0)
    pools = 5e7 * (min(thread_count(), clusters) if automatic else 1)
    return Cost(
        seconds, pools + min(rows, 20_000) * clusters * 30 + rows * (per_row + 60 * length * (metric == "edit"))
    )


def _search_seconds(options: dict[str, Any], rows: int, clusters: int, pair: float) -> float:
    searched = min(rows, full_swap_limit(pair, clusters))
    restarts = options.get("restarts") or default_restarts(max(rows, 1))
    swaps = searched**2 * (4 * pair + 2e-10 * restarts) + 3e-8 * searched * clusters * restarts
    rounds = 20 if options["method"] == "cmeans" else 200 if options["method"] == "fuzzy" else 40
    return 0.003 + swaps + rounds * rows * (clusters + 100) * pair
