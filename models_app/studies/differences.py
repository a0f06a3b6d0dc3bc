"""What differs between two models' reports. Tables are matched by name, and their rows by their labels."""

import numpy as np
import polars as pl

from models_app.figures.bars import MOST_BARS, bars
from models_app.figures.matrix import MOST_LINES, heatmap
from models_app.report import Chart, Report, Sheet
from models_app.wording import number, percent

MOST_ROWS = 2_000_000
_MOST_ROWS_SHOWN = 1_000
# The tables that are a model's parameters, most telling first: the columns that name a row, and those that measure it.
_COMPARED = {
    "transitions": (("from", "to"), ("probability", "weight")),
    "attribution": (("state",), ("removal_effect",)),
    "emissions": (("state", "symbol", "column"), ("probability", "mean", "rate")),
    "start": (("state",), ("probability",)),
    "stationary": (("state",), ("probability",)),
    "edges": (("from", "to"), ()),
    "probabilities": (("variable", "state", "given"), ("probability",)),
    "potentials": (("factor", "entry"), ("potential", "value", "weight")),
    "profiles": (("cluster", "column", "value"), ("mean",)),
    "clusters": (("cluster",), ("size",)),
    "scores": (("label",), ("f1",)),
    "weights": (("column", "value", "feature", "label"), ("weight",)),
    "segments": (("segment",), ("share",)),
}


def differences(first: Report, second: Report) -> Report:
    tables, figures, notes, largest = {"summary": _summaries(first, second)}, {}, [], []
    for name in (name for name in _COMPARED if name in first.tables and name in second.tables):
        sheet = first.tables[name]
        changes = _changes(sheet.frame, second.tables[name].frame, *_COMPARED[name])
        if changes is None or changes.is_empty():
            continue
        is_probability = "probability" in sheet.frame.columns
        tables[name] = Sheet(
            changes.head(_MOST_ROWS_SHOWN), f"{sheet.title}: what differs", "Largest difference first."
        )
        figures[name] = _drawn(changes, name, sheet.title, is_probability)
        if changes.height > _MOST_ROWS_SHOWN:
            notes.append(
                f"{sheet.title}: these are the {_MOST_ROWS_SHOWN:,} largest of {changes.height:,} differences."
            )
        *labels, before, after, _ = changes.row(0)
        written = percent if is_probability else number
        largest.append(
            f"in {sheet.title.lower()}, {_joined(name, labels)} goes from {written(before)} to {written(after)}"
        )
    same = tables["summary"].frame.select((pl.col("first") == pl.col("second")).all()).item()
    unchanged = "The two agree in every figure that they share." if same else "The two differ in their key figures."
    return Report(
        finding=f"The two differ: {largest[0]}." if largest else unchanged,
        summary={"first": first.summary, "second": second.summary},
        tables=tables,
        figures=figures,
        notes=notes,
    )


def _summaries(first: Report, second: Report) -> Sheet:
    labels = first.key_figures | second.key_figures
    rows = [
        (
            labels.get(key, key.replace("_", " ").capitalize()),
            _shown(first.summary.get(key)),
            _shown(second.summary.get(key)),
        )
        for key in first.summary | second.summary
    ]
    schema = dict.fromkeys(("figure", "first", "second"), pl.String)
    return Sheet(pl.DataFrame(rows, schema, orient="row"), "Key figures")


def _shown(value: object) -> str:
    if isinstance(value, list | dict):
        return number(len(value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return number(value) if isinstance(value, int | float) else "–" if value is None else str(value)[:200]


def _changes(
    first: pl.DataFrame, second: pl.DataFrame, names: tuple[str, ...], measures: tuple[str, ...]
) -> pl.DataFrame | None:
    """The rows whose measure differs. A row that one side lacks counts as 0 there, and a row with no measure as 1."""
    shared = set(first.columns) & set(second.columns)
    measure = next((name for name in measures if name in shared and first.schema[name].is_numeric()), None)
    keys = [name for name in names if name in shared]
    if not keys or (measures and not measure):
        return None
    value = pl.col(measure).cast(pl.Float64) if measure else pl.lit(1.0)
    sides = [
        frame.select(pl.col(keys).cast(pl.String), value.alias(side))
        for side, frame in (("first", first), ("second", second))
    ]
    if any(side.select(keys).is_duplicated().any() for side in sides):
        return None
    both = sides[0].join(sides[1], keys, "full", coalesce=True, nulls_equal=True, maintain_order="left_right")
    both = both.with_columns(pl.col("first", "second").fill_null(0)).with_columns(
        difference=pl.col("second") - pl.col("first")
    )
    size = pl.col("difference").abs()
    return both.filter(size > 1e-12).sort(size, descending=True, maintain_order=True)


def _joined(table: str, labels: list[str] | tuple[str, ...]) -> str:
    return (" → " if _COMPARED[table][0] == ("from", "to") else ", ").join(label for label in labels if label)


def _drawn(changes: pl.DataFrame, table: str, title: str, is_probability: bool) -> Chart:
    written, labels = percent if is_probability else number, changes.columns[:-3]
    if labels == ["from", "to"] and is_probability:
        sources, targets = (changes[side].drop_nulls().unique().sort().to_list() for side in labels)
        if max(len(sources), len(targets)) <= MOST_LINES:
            cells = {(source, target): change for source, target, _, _, change in changes.rows()}
            grid = np.array([[cells.get((source, target), 0.0) for target in targets] for source in sources])
            caption = "The second less the first: blue rose and orange fell."
            return Chart(heatmap(grid, sources, targets, written=written, signed=True), title, caption)
    top = changes.head(MOST_BARS // 2)
    names = [_joined(table, row) for row in top.select(labels).rows()]
    figure = bars(names, {"First": top["first"], "Second": top["second"]}, written=written)
    return Chart(figure, title, "The largest differences." if top.height < changes.height else "")
