"""What `classify` takes and gives, for every kind that has it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from rest_framework import serializers
from rest_framework.serializers import ValidationError

from models_app.compute.arrays import Floats, Ints
from models_app.compute.errors import InputError, listed
from models_app.intake.named_columns import named_column
from models_app.intake.read import table_from_rows
from models_app.intake.table import Table
from models_app.kinds.contract import Inputs
from models_app.kinds.options import ColumnsField, DatasetField, Options
from models_app.report import Sheet
from models_app.wording import counted, percent

_CELL_TYPES = (str, int, float, bool, type(None))


class _Rows(serializers.ListField):
    """Objects or lists of plain cells. They are checked in one pass, since DRF's fields would take one for each."""

    def __init__(self, shape: type, **settings: Any) -> None:
        self.shape = shape
        child = serializers.DictField() if shape is dict else serializers.ListField()
        super().__init__(child=child, required=False, allow_empty=False, **settings)

    def run_child_validation(self, data: list[Any]) -> list[Any]:
        for number, row in enumerate(data, 1):
            cells = row.values() if isinstance(row, dict) else row
            if not isinstance(row, self.shape) or not all(isinstance(cell, _CELL_TYPES) for cell in cells):
                wanted = "an object" if self.shape is dict else "a list"
                raise ValidationError(f"Row {number:,} must be {wanted} of numbers, text or nulls.")
        return data


class NewRowsOptions(Options):
    dataset = DatasetField(help_text="An uploaded dataset with the model's columns.")
    rows = _Rows(dict, label="Rows", help_text="Objects by column name. A cell that is left out is missing.")
    points = _Rows(list, label="Points", help_text="Lists of values, in the order of the model's columns.")
    row = serializers.DictField(
        child=serializers.CharField(allow_null=True, allow_blank=True),
        required=False,
        label="Row",
        help_text="One row, as an object by column name.",
    )
    keep = ColumnsField(label="Columns to keep", help_text="Columns to copy into the answer, such as a name.")


def count_new_rows(inputs: Inputs) -> int:
    return inputs.table.rows if inputs.table else len(inputs.options.get("rows") or inputs.options.get("points") or [0])


def new_rows(inputs: Inputs, columns: Sequence[str]) -> Table:
    """The rows to classify. `columns` are the model's, in the order in which a point lists them."""
    options = inputs.options
    given = [name for name in ("rows", "points", "row") if options.get(name)]
    if len(given) + (inputs.table is not None) != 1:
        raise InputError("Give the rows to classify in one way: as `row`, `rows`, `points` or a `dataset`.")
    if inputs.table is not None:
        return inputs.table
    for number, point in enumerate(options.get("points", ()), 1):
        if len(point) != len(columns):
            found = counted(len(point), "value")
            raise InputError(f"Point {number:,} has {found}, but the model takes {listed(columns)}.", "points")
    points = [dict(zip(columns, point, strict=True)) for point in options.get("points", ())]
    rows = points or options.get("rows") or [options["row"]]
    if not any(rows):
        raise InputError(f"Give a value for at least one of {listed(columns)}.", given[0])
    return table_from_rows(rows)


def prediction_sheets(
    table: Table, keep: Sequence[str], labels: Sequence[str], winners: Ints, probabilities: Floats, **more: Any
) -> dict[str, Sheet]:
    """probabilities: (rows, labels). A winner of -1 is no label. `more` are further columns of the predictions."""
    rows, names = table.row_numbers, (*labels, None)
    predictions = {
        "row": rows,
        "label": named_column("label", names, winners),
        "probability": probabilities[np.arange(len(winners)), winners],
        **more,
    }
    ids = [column.name for column in table.columns if column.is_id]
    for name in dict.fromkeys([*ids, *(table.column(name, "keep").name for name in keep)]):
        predictions[f"{name} (given)" if name in predictions else name] = table.text(name)
    every = {
        "row": np.repeat(rows.to_numpy(), len(labels)),
        "label": named_column("label", names, np.tile(np.arange(len(labels), dtype=np.uint32), len(rows))),
        "probability": probabilities.ravel(),
    }
    return {
        "predictions": Sheet(pl.DataFrame(predictions), "Predictions", "The likeliest label of each row."),
        "probabilities": Sheet(pl.DataFrame(every), "Probabilities", "Every label's probability for each row."),
    }


def prediction_finding(labels: Sequence[str], winners: Ints, probabilities: Floats) -> str:
    if len(winners) == 1:
        return f"Most likely {listed([labels[winners[0]]])}, at {percent(probabilities[0, winners[0]])}."
    counts = np.bincount(winners)
    commonest = f"{listed([labels[int(counts.argmax())]])} ({percent(counts.max() / len(winners))})"
    return f"{counted(len(winners), 'row')} classified, most often as {commonest}."
