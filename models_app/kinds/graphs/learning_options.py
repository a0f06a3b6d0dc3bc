"""The options for learning a graph from a dataset, which datasets suit it, and what it costs."""

from typing import Any

from rest_framework import serializers

from models_app.compute.errors import listed
from models_app.compute.graph.search import FILLING_ROUNDS
from models_app.intake.cases import MAX_STATES, state_count
from models_app.intake.predictors import default_columns
from models_app.intake.table import Column, Table
from models_app.kinds.contract import Cost, Inputs, Suggestion
from models_app.kinds.options import ColumnsField, CountOrAuto, DatasetField, Number, Text, seed_field
from models_app.kinds.row_options import RowOptions
from models_app.wording import counted

MAX_SEARCHED = 1_000
"""The most columns among which edges are searched for."""

_AUTO_RESAMPLES = 100
_AUTO_SECONDS = 2.0
_USUAL_ITERATIONS = 40
_SECONDS_PER_INFERRED_CELL = 1.5e-7


class LearningOptions(RowOptions):
    dataset = DatasetField(help_text="Cases to learn from, one a row. With edges given, only the tables are learned.")
    columns = ColumnsField(
        label="Columns", help_text="Each becomes a variable. By default, all but IDs, names, dates and free text."
    )
    smoothing = Number(
        default=1.0,
        min_value=0,
        max_value=1e9,
        label="Smoothing",
        help_text="Imagined cases added to every cell of a table, so that what was never seen is not impossible.",
    )
    bins = serializers.IntegerField(
        default=4,
        min_value=2,
        max_value=50,
        label="Ranges for numbers",
        help_text="A column of many different numbers is cut into this many ranges, with about as many rows in each.",
    )
    score = serializers.ChoiceField(
        [("bic", "BIC: only the clearest edges"), ("bdeu", "BDeu: a Bayesian score, which keeps weaker edges too")],
        default="bic",
        label="Score",
        help_text="What the search for edges maximises.",
    )
    required = Text(  # type: ignore[assignment]  # DRF takes declared fields off the class, so nothing clashes.
        required=False, max_length=100_000, label="Edges that must be there", help_text="Such as age -> income."
    )
    forbidden = Text(
        required=False,
        max_length=100_000,
        label="Edges that must not be there",
        help_text="a -> b rules out that arrow, a -- b both directions, and * -> b every arrow into b.",
    )
    max_parents = serializers.IntegerField(
        default=6, min_value=0, max_value=16, label="Most parents", help_text="The most arrows into any one variable."
    )
    restarts = serializers.IntegerField(
        default=20,
        min_value=0,
        max_value=1_000,
        label="Restarts",
        help_text="How often the search shakes up its best network and tries again.",
    )
    bootstrap = CountOrAuto(
        0,
        1_000,
        default="auto",
        label="Resamples to test the edges",
        help_text="The search is repeated on resampled rows, and an edge's strength is how often it comes back. "
        f"'auto' makes {_AUTO_RESAMPLES} where that is quick.",
    )
    inputs = ColumnsField(
        label="Inputs",
        help_text="Columns that will always be known. The graph is then undirected, and is fitted to predict the other "
        "columns from these: a conditional random field.",
    )
    seed = seed_field()


def usual_columns(table: Table) -> tuple[list[str], list[str]]:
    """The columns to learn from when the user has not said, and notes on those left out."""
    crowded = [column.name for column in table.columns if column.type == "text" and column.distinct > MAX_STATES]
    names, notes = default_columns(table)
    if left_out := [name for name in names if name in crowded]:
        notes.append(f"Left out, with more than {MAX_STATES:,} different values: {listed(left_out)}.")
    empty = [name for name in names if table.rows < table.rows_read and table.labels(name).null_count() == table.rows]
    if empty:
        notes.append(f"Left out, with no values in these rows: {listed(empty)}.")
    return [name for name in names if name not in crowded + empty], notes


def suggest(table: Table) -> Suggestion | None:
    names = usual_columns(table)[0]
    if table.layout != "table" or not 2 <= len(names) <= MAX_SEARCHED or table.rows < 20:
        return None
    labelled = sum(table.column(name).distinct <= 12 for name in names)
    reason = f"Learn which of its {counted(len(names), 'column')} depend on which, then ask what if."
    return Suggestion(reason, 0.25 + 0.45 * labelled / len(names) * min(labelled / 4, 1), {"columns": names})


def _search_seconds(rows: int, columns: list[Column], bins: int, restarts: int) -> float:
    count = len(columns)
    states = sum(min(state_count(column, bins), 8) ** 2 for column in columns) / 4
    return (1 + restarts / 10) * (5e-4 + count * states * rows * 1e-10 + count**2 * (1e-6 + count * 2e-9))


def resample_count(rows: int, columns: list[Column], options: dict[str, Any], searching: bool) -> int:
    if options["bootstrap"] != "auto":
        return int(options["bootstrap"])
    is_quick = _AUTO_RESAMPLES * _search_seconds(rows, columns, options["bins"], 3) < _AUTO_SECONDS
    return _AUTO_RESAMPLES if searching and is_quick else 0


def _inferred_share(unknown: int, cells: int) -> float:
    """What a row costs against full inference. A few unknown cells fall into small patches, which cost little."""
    return min(1.0, 0.08 + (3 * unknown / max(cells, 1)) ** 3)


def estimate_learning(inputs: Inputs) -> Cost:
    table, options = inputs.table, inputs.options
    assert table is not None
    names = options.get("columns") or usual_columns(table)[0]
    columns = [table.column(name, "columns") for name in names]
    searching, cells = not options.get("edges"), table.rows * len(columns)
    missing = sum(column.missing for column in columns)
    gaps, outputs = min(table.rows, missing), len(columns) - len(options.get("inputs", ()))
    is_field = options.get("inputs") or options.get("directed") is False or "--" in options.get("edges", "")
    gapped = gaps * _inferred_share(missing, cells)
    predicted = table.rows * bool(options.get("inputs")) * _inferred_share(missing + outputs * table.rows, cells)
    inferred = len(columns) * (predicted + (3 * gapped + 1_000 if is_field else gapped))
    seconds = cells * 4e-8 + inferred * _SECONDS_PER_INFERRED_CELL * _USUAL_ITERATIONS
    if len(columns) <= MAX_SEARCHED:
        rounds = searching * (1 + FILLING_ROUNDS / 2 * bool(gaps))
        seconds += rounds * _search_seconds(table.rows, columns, options["bins"], options["restarts"])
        resamples = resample_count(table.rows, columns, options, searching)
        seconds += resamples * _search_seconds(table.rows, columns, options["bins"], 3)
    return Cost(seconds, cells * (60 if gaps or is_field else 24))
