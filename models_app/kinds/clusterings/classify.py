"""Places new rows in a clustering by the vote of their nearest neighbours."""

from dataclasses import replace

import numpy as np
import polars as pl

from models_app.compute.arrays import Bools, Ints
from models_app.compute.distances import Points, pair_seconds
from models_app.compute.errors import InputError, listed
from models_app.compute.neighbours import Neighbours, Vote, query_seconds, vote
from models_app.figures import scatter
from models_app.intake.point_columns import latitude_first
from models_app.intake.points import measurable, why_unmeasurable
from models_app.intake.table import Table
from models_app.kinds.clusterings.maps import View, default_axes
from models_app.kinds.clusterings.model import Clustering
from models_app.kinds.clusterings.source import STEP_SEPARATOR, joined_steps
from models_app.kinds.clusterings.voting import poll
from models_app.kinds.contract import Cost, Inputs
from models_app.kinds.predictions import count_new_rows, new_rows, prediction_sheets
from models_app.report import Chart, Public, Report, Sheet
from models_app.wording import counted, percent

_MOST_OLD_MARKERS = 500
_MOST_NEW_MARKERS = 1000
_MOST_DRAWINGS = 8
# Past this many neighbours or clusters, a vote at every pixel takes too long.
_MOST_FOR_REGIONS = 100
_HEADINGS = {
    "predictions": ("Where each row belongs", "The label is the cluster, and the probability its share of the vote."),
    "probabilities": ("Vote shares", "Every cluster's share of the vote on each row."),
}


def estimate(model: Clustering, inputs: Inputs) -> Cost:
    rows, known, width = count_new_rows(inputs), len(model.used), len(model.measure.columns)
    asked = min(inputs.options["neighbours"], known)
    metric = model.measure.metric
    if metric == "edit":
        search = 3 * known * model.points.pair_seconds
    else:
        has_gaps = metric == "gower" and any(column.has_nulls() for column in model.source.cells)
        search = 3 * known * pair_seconds(metric, width) if has_gaps else query_seconds(metric, known, width)
    cells = asked + len(model.names) + (len(inputs.table.columns) if inputs.table else width)
    return Cost(
        rows * (search + 1e-7 * asked + 5e-8 * cells) + 3e-7 * known, 70.0 * rows * cells + 40.0 * known * width
    )


def classify(model: Clustering, inputs: Inputs) -> Report:
    options, measure = inputs.options, model.measure
    if measure.metric == "precomputed" and not inputs.sees_rows:
        raise InputError("New rows are given by their distances to the clustered rows, which this link does not share.")
    if measure.split == STEP_SEPARATOR and options.get("points"):
        inputs = replace(inputs, options={**options, "points": joined_steps(options["points"])})
    table = new_rows(inputs, measure.columns).select(None, model.source.recode, new_data=True)
    names, notes = _matching_columns(model, table, inline=inputs.table is None)
    cells = measure.read(table, names)
    usable = measurable(cells, measure.metric, table.row_numbers)
    _check_some_usable(cells, usable, measure.metric)
    cells = cells if usable.all() else cells.filter(usable)
    points = measure.points(cells)
    # Exact weights would let a visitor work out where the clustered rows are.
    weighted = options["vote"] == "weighted" and inputs.sees_rows
    near, result = poll(model, points, options["neighbours"], weighted)
    outlier, voters = near.distances[:, 0] > model.reach, near.indices.shape[1]
    if voters < options["neighbours"]:
        notes.append(f"There were fewer rows to ask than neighbours wanted, so all {voters:,} voted.")
    if options["vote"] == "weighted" and not weighted:
        notes.append("On a shared link, every neighbour has one vote.")
    summary = {"rows": table.rows, "neighbours": voters, "ties": int(result.tie.sum()), "outliers": int(outlier.sum())}
    keep = options.get("keep") or ([] if measure.metric == "precomputed" else table.names)
    flags = {"tie": result.tie, "outlier": outlier, **({"distance": near.distances[:, 0]} if inputs.sees_rows else {})}
    sheets = prediction_sheets(
        table,
        keep,
        model.names,
        _spread(result.labels, usable, -1),
        _spread(result.shares, usable, np.nan),
        **{name: _spread_series(values, usable) for name, values in flags.items()},
    )
    report = Report(
        finding=Public(_finding(model, result, outlier, voters, weighted)),
        summary=summary,
        public_summary=frozenset(summary),
        tables={name: Sheet(sheet.frame, *_HEADINGS[name], public=True) for name, sheet in sheets.items()},
        notes=[*map(Public, notes + _on_flags(result, outlier, usable, measure.metric))],
    )
    if inputs.sees_rows:
        rows = table.row_numbers.to_numpy()[usable]
        report.tables["neighbours"] = _neighbours(model, rows, near)
        report.figures["scatter"] = _chart(model, cells, points, rows, result, voters, weighted)
    return report


def _matching_columns(model: Clustering, table: Table, inline: bool) -> tuple[list[str], list[str]]:
    """The table's column for each of the model's: by name or, where either had no header, by position."""
    ours, source = list(model.measure.columns), model.source
    absent = [name for name in ours if not table.has(name)]
    # In files without a header, column_2 is the same column only if the files are laid out alike.
    comparable = table.has_header or len(table.names) == len(source.order)
    if comparable and not absent:
        return ours, []
    if inline and len(absent) < len(ours):
        return ours, [f"No value was given for {listed(absent)}."]
    if not (table.has_header and source.has_header):
        for theirs in (table.names, [column.name for column in table.columns if not column.is_id]):
            if len(theirs) == len(ours):
                in_file = sorted(ours, key=source.order.index)
                theirs = [theirs[in_file.index(name)] for name in ours]
                theirs = latitude_first(theirs) if model.measure.metric == "great-circle" else theirs
                return theirs, [] if theirs == ours else [f"{listed(theirs)} were taken as {listed(ours)}."]
        if len(table.names) == len(source.order):
            theirs = [table.names[source.order.index(name)] for name in ours]
            return theirs, [f"{listed(theirs)} were taken, by their position, as {listed(ours)}."]
    raise InputError(
        f"The model measures {counted(len(ours), 'column')}: {listed(ours)}. "
        f"The new rows have {len(table.names):,}: {listed(table.names)}."
    )


def _check_some_usable(cells: pl.DataFrame, usable: Bools, metric: str) -> None:
    if not usable.any():
        gaps = listed(column.name for column in cells if column.has_nulls())
        subject = "The row has" if len(usable) == 1 else "Every row has"
        raise InputError(f"{subject} {why_unmeasurable(metric)}." + (f" Give a value for {gaps}." if gaps else ""))


def _spread(values: np.ndarray, usable: Bools, blank: float) -> np.ndarray:
    """Values of the usable rows, among blanks for the others."""
    if usable.all():
        return values
    whole = np.full((len(usable), *values.shape[1:]), blank, values.dtype)
    whole[usable] = values
    return whole


def _spread_series(values: np.ndarray, usable: Bools) -> pl.Series:
    whole = pl.Series(_spread(values, usable, 0))
    return whole if usable.all() else whole.scatter(np.flatnonzero(~usable), None)


def _finding(model: Clustering, result: Vote, outlier: Bools, voters: int, weighted: bool) -> str:
    if len(result.labels) > 1:
        counts = np.bincount(result.labels)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        parts = [f"{counts[cluster]:,} in {model.title(cluster)}" for cluster in order[:4]]
        rest = f", and {counts[order[4:]].sum():,} in others" if len(order) > 4 else ""
        return f"{len(result.labels):,} rows classified: {', '.join(parts)}{rest}."
    share, title = result.shares[0, result.labels[0]], model.title(result.labels[0])
    votes = (
        f"{percent(share)} of the weighted vote"
        if weighted
        else f"{round(share * voters)} of {counted(voters, 'vote')}"
    )
    if outlier[0]:
        return f"This is far from everything that was clustered. The nearest is {title}, with {votes}."
    return f"It belongs in {title}, with {votes}."


def _on_flags(result: Vote, outlier: Bools, usable: Bools, metric: str) -> list[str]:
    flagged = (
        (~usable, f"Not classified, for having {why_unmeasurable(metric)}"),
        (
            result.tie,
            "Tied, by a level vote or by equally near neighbours, and given to the cluster whose voters are nearer",
        ),
        (outlier, "Flagged as an outlier, too far from all that was clustered for a vote to mean much"),
    )
    return [f"{what}: {counted(int(flags.sum()), 'row')}." for flags, what in flagged if flags.any()]


def _neighbours(model: Clustering, rows: Ints, near: Neighbours) -> Sheet:
    voters, indices = near.indices.shape[1], near.indices.ravel()
    columns = {
        "row": np.repeat(rows, voters),
        "rank": np.tile(np.arange(1, voters + 1, dtype=np.int32), len(rows)),
        "neighbour": model.rows[indices],
        "cluster": model.named(model.partition.labels[indices]),
        "distance": near.distances.ravel(),
    }
    for name in model.source.carried:
        columns[f"neighbour's {name}"] = model.source.shown(name).gather(model.used[indices])
    return Sheet(pl.DataFrame(columns), "Neighbours", "Who voted. A neighbour is a row of the clustered data.")


def _chart(
    model: Clustering,
    cells: pl.DataFrame,
    points: Points,
    rows: Ints,
    result: Vote,
    voters: int,
    weighted: bool,
) -> Chart:
    def winners(grid: Points) -> Ints:
        return vote(model.nearest(grid, voters), model.partition.labels, len(model.names), weighted).labels

    view = View(model, default_axes(model))
    regions = view.has_regions and max(voters, len(model.names)) <= _MOST_FOR_REGIONS
    key = (voters, weighted) if regions else None
    if (drawing := model.drawings.get(key)) is None:
        drawing = view.base(_MOST_OLD_MARKERS, winners if regions else None)
        if len(model.drawings) < _MOST_DRAWINGS:
            model.drawings[key] = drawing
    base, caption = drawing
    shown = slice(0, _MOST_NEW_MARKERS)
    text = [f"New row {row}: {model.title(label)}" for row, label in zip(rows[shown], result.labels, strict=False)]
    marks = scatter.Marks(view.place(cells[shown], points[shown]), result.labels[shown], text)
    shading = "Shading shows how the vote would go. " if regions else ""
    first = f" The first {_MOST_NEW_MARKERS:,} new rows are drawn." if len(rows) > _MOST_NEW_MARKERS else ""
    return Chart(scatter.with_marks(base, marks, "New", "star"), "Where they fall", shading + caption + first)
