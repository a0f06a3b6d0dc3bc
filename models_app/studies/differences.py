"""What differs between two models' reports. Tables are matched by name, and their rows by their labels."""

import numpy as np
import polars as pl

from models_app.figures.bars import MOST_BARS, bars
from models_app.figures.matrix import MOST_LINES, heatmap
from models_app.report import Chart, Report, Sheet
from models_app.wording import number, percent

MOST_ROWS = 2_000_000
_MOST_ROWS_SHOWN = 1_000
# The column that a table is about, where it has several numbers.
_MEASURES = ("probability", "removal_effect", "mean", "rate", "weight", "strength", "share", "size", "count")


def differences(first: Report, second: Report) -> Report:
    tables, figures, notes, largest = {"summary": _summaries(first, second)}, {}, [], []
    for name, sheet in first.tables.items():
        other = second.tables.get(name)
        changes = _changes(sheet.frame, other.frame) if other and sheet.public else None
        if changes is None or changes.is_empty():
            continue
        is_probability = "probability" in sheet.frame.columns
        tables[name] = Sheet(
            changes.head(_MOST_ROWS_SHOWN), f"{sheet.title}: what differs", "Largest difference first."
        )
        figures[name] = _drawn(changes, sheet.title, is_probability)
        if changes.height > _MOST_ROWS_SHOWN:
            notes.append(
                f"{sheet.title}: these are the {_MOST_ROWS_SHOWN:,} largest of {changes.height:,} differences."
            )
        *labels, before, after, _ = changes.row(0)
        written = percent if is_probability else number
        largest.append(f"in {sheet.title.lower()}, {_joined(labels)} goes from {written(before)} to {written(after)}")
    same = tables["summary"].frame.select((pl.col("first") == pl.col("second")).all()).item()
    unchanged = "The two agree in every figure that they share." if same else "The two differ in their key figures."
    return Report(
        finding=f"The largest difference: {largest[0]}." if largest else unchanged,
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


def _changes(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame | None:
    """The rows whose measure differs. A row that one side lacks counts as 0 there, and a row with no measure as 1."""
    shared = {name: dtype for name, dtype in first.schema.items() if name in second.columns}
    keys = [name for name, dtype in shared.items() if dtype in (pl.String, pl.Categorical, pl.Enum)]
    numbers = [name for name, dtype in shared.items() if dtype.is_numeric() and second.schema[name].is_numeric()]
    measure = next((name for name in _MEASURES if name in numbers), None)
    if not keys or (numbers and not measure) or {"first", "second", "difference"} & set(keys):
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


def _joined(labels: list[str] | tuple[str, ...]) -> str:
    return " → ".join(label for label in labels if label)


def _drawn(changes: pl.DataFrame, title: str, is_probability: bool) -> Chart:
    written, labels = percent if is_probability else number, changes.columns[:-3]
    if labels == ["from", "to"] and is_probability:
        sources, targets = (changes[side].drop_nulls().unique().sort().to_list() for side in labels)
        if max(len(sources), len(targets)) <= MOST_LINES:
            cells = {(source, target): change for source, target, _, _, change in changes.rows()}
            grid = np.array([[cells.get((source, target), 0.0) for target in targets] for source in sources])
            caption = "The second less the first: blue rose and orange fell."
            return Chart(heatmap(grid, sources, targets, written=written, signed=True), title, caption)
    top = changes.head(MOST_BARS // 2)
    names = [_joined(row) for row in top.select(labels).rows()]
    figure = bars(names, {"First": top["first"], "Second": top["second"]}, written=written)
    return Chart(figure, title, "The largest differences." if top.height < changes.height else "")
