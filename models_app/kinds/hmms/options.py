"""The options of a fit and of each operation."""

from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.serializers import ValidationError

from models_app.compute.errors import listed
from models_app.compute.hmm.fitting import Effort
from models_app.kinds.hmms.model import MOST_STATES
from models_app.kinds.options import (
    ColumnField,
    ColumnsField,
    CountOrAuto,
    Label,
    Number,
    Options,
    as_label,
    seed_field,
)
from models_app.kinds.probabilities import DistributionField, MatrixField
from models_app.kinds.row_options import RowOptions
from models_app.kinds.sequence_options import NewSequenceOptions, RunField, SequenceOptions, weight_field

MOST_COLUMNS = 50
LONGEST_WINDOW = 50

_CELL_SCHEMA = {"oneOf": [{"type": "number"}, {"type": "string"}], "nullable": True}
_WAYS = {"window": "a window model", "label": "counting from known states", "matrix": "a typed model"}


@extend_schema_field(
    {"type": "object", "additionalProperties": {"type": "object", "additionalProperties": _CELL_SCHEMA}}
)
class EmissionsField(serializers.JSONField):
    """{state: {heading: cell}}. Only the headings tell whether the cells are probabilities, so they stay as typed."""

    widget = "matrix"

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, Mapping) or not all(isinstance(row, Mapping) for row in data.values()):
            raise ValidationError('Give an object such as {"fever": {"cold": 0.4, "dizzy": 0.6}}.')
        rows = {as_label(state): {as_label(key): cell for key, cell in row.items()} for state, row in data.items()}
        if list(map(len, rows.values())) != list(map(len, data.values())) or any("" in row for row in rows.values()):
            raise ValidationError("Each row and each column needs a name of its own.")
        return rows


class FitOptions(SequenceOptions, RowOptions):
    value = ColumnsField(
        label="Observations",
        help_text="What was seen at each step. Numbers may come from several columns.",
        max_length=MOST_COLUMNS,
    )  # type: ignore[assignment]
    weight = weight_field()
    emission = serializers.ChoiceField(
        [
            ("auto", "Work it out from the data"),
            ("categorical", "Symbols (categorical)"),
            ("gaussian", "Measurements (Gaussian)"),
            ("poisson", "Counts of events (Poisson)"),
        ],
        default="auto",
        label="The observations are",
        help_text="This decides the distribution that each state has.",
    )
    states = CountOrAuto(
        1,
        MOST_STATES,
        default="auto",
        label="Hidden states",
        help_text="How many regimes lie behind the data. Automatic tries 1, 2, 3… and keeps the best by BIC.",
    )
    covariance = serializers.ChoiceField(
        [
            ("auto", "Related, for up to 8 columns"),
            ("full", "Related (full covariance)"),
            ("diagonal", "Independent (diagonal)"),
        ],
        default="auto",
        label="Within a state, columns are",
        help_text="Applies to several columns of measurements.",
    )
    restarts = serializers.IntegerField(
        required=False,
        min_value=1,
        max_value=200,
        label="Starts",
        help_text="How many first guesses to try. By default 10 to 60, with more for small data.",
    )
    max_iterations = serializers.IntegerField(
        default=Effort.max_iterations,
        min_value=1,
        max_value=100_000,
        label="Most iterations",
        help_text="For each start.",
    )
    tolerance = Number(
        default=Effort.tolerance,
        min_value=0,
        label="Tolerance",
        help_text="The fit has converged once an iteration gains less log-likelihood than this.",
    )
    seed = seed_field()
    label = ColumnField(label="Known states", help_text="The column that holds the true state at each step.")  # type: ignore[assignment]
    smoothing = Number(
        default=0,
        min_value=0,
        max_value=1e9,
        label="Smoothing",
        help_text="Added to every count, where the states are known.",
    )
    window = serializers.IntegerField(
        required=False,
        min_value=1,
        max_value=LONGEST_WINDOW,
        label="Window",
        help_text="How many symbols to look back on when predicting the next.",
    )
    start = DistributionField(
        required=False, label="Start", help_text="The chance of beginning in each state. Even by default."
    )
    matrix = MatrixField(
        required=False, label="Transitions", help_text="The chance of moving from each row's state to each column's."
    )
    emissions = EmissionsField(
        required=False,
        label="What each state shows",
        help_text="A row for each state. The columns are symbols, with their chances; or `mean` and `sd`; or `rate`.",
    )

    def validate(self, options: dict[str, Any]) -> dict[str, Any]:
        typed = [name for name in ("start", "matrix", "emissions") if name in options]
        if typed and (lacking := {"matrix", "emissions"} - set(typed)):
            raise ValidationError(dict.fromkeys(lacking, "A typed model needs both `matrix` and `emissions`."))
        ways = [name for name in _WAYS if name in options]
        if len(ways) > 1:
            raise ValidationError({ways[0]: f"Give only one of {listed(ways)}: each is its own way to a model."})
        if ways and options["states"] not in ("auto", len(options.get("matrix", ()))):
            raise ValidationError({"states": f"The number of states cannot be chosen for {_WAYS[ways[0]]}."})
        if options["smoothing"] and "label" not in options:
            raise ValidationError({"smoothing": "This applies only to counting from known states, with `label`."})
        if "window" in options and options["emission"] not in ("auto", "categorical"):
            raise ValidationError({"emission": "A window model reads its observations as symbols."})
        return options


class NewDataOptions(NewSequenceOptions):
    value = ColumnsField(label="Observations", help_text="By default, the columns of the fit.", max_length=MOST_COLUMNS)  # type: ignore[assignment]


class ReplayOptions(NewDataOptions):
    midway = serializers.BooleanField(
        default=False,
        label="The sequences begin midway",
        help_text="Begin from the usual mix of states, rather than from the model's start.",
    )


class ForecastOptions(NewDataOptions):
    history = RunField(
        label="Latest observations", help_text="Oldest first. By default, the fitted data as it stands now."
    )
    start = DistributionField(required=False, label="Present state", help_text="The chance of being in each state now.")
    steps = serializers.IntegerField(
        default=1, min_value=1, max_value=10_000, label="Steps ahead", help_text="How far to look."
    )


class SimulateOptions(Options):
    length = serializers.IntegerField(
        default=100, min_value=1, max_value=10_000_000, label="Steps", help_text="In each sequence."
    )
    rows = serializers.IntegerField(
        default=1, min_value=1, max_value=1_000_000, label="Sequences", help_text="How many to draw."
    )
    seed = seed_field()


class AppendOptions(SequenceOptions):
    values = RunField(label="New symbols", help_text="They carry on from the end of the model's sequence.")


class RenameOptions(Options):
    names = serializers.DictField(
        child=Label(max_length=200),
        allow_empty=False,
        label="New names",
        help_text="Each state's new name, under its present one.",
    )
