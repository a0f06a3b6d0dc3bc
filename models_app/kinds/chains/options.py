"""What a chain can be told, and asked."""

from rest_framework import serializers

from models_app.kinds.chains.model import MOST_ORDER
from models_app.kinds.options import ColumnField, CountOrAuto, Label, LabelsField, Number, Options, seed_field
from models_app.kinds.probabilities import DistributionField, MatrixField
from models_app.kinds.row_options import RowOptions
from models_app.kinds.sequence_options import NewSequenceOptions, RunField, SequenceOptions, weight_field


def _ends_field() -> serializers.ChoiceField:
    return serializers.ChoiceField(
        [("auto", "Work it out from the data"), ("stop", "It has ended"), ("open", "It is still going on")],
        default="auto",
        label="After a sequence's last step",
        help_text="A finished case or journey moves to the state (end) and stays there. By default, paths and logs "
        "with irregular times have ended, and panels and single series go on.",
    )


class FitOptions(SequenceOptions, RowOptions):
    matrix = MatrixField(
        required=False, label="Matrix", help_text="The chance of each next state (columns) after each state (rows)."
    )
    order = CountOrAuto(
        1,
        MOST_ORDER,
        default=1,
        label="Order",
        help_text="How many of the latest states the next one depends on. `auto` compares them and takes the best.",
    )
    smoothing = Number(
        default=0.0,
        min_value=0,
        max_value=1e6,
        label="Smoothing",
        help_text="Added to every count, so that a move which was never seen keeps a small chance.",
    )
    ends = _ends_field()
    weight = weight_field()
    weights_are = serializers.ChoiceField(
        [("auto", "Counts if they are whole numbers"), ("counts", "Repeat counts"), ("importance", "Importance")],
        required=False,
        label="Weights are",
        help_text="Importance, such as a survey's weights, adds no observations, so it does not narrow the intervals.",
    )
    collapse = serializers.BooleanField(
        required=False, label="Collapse repeats", help_text="Count a run of the same state as one step."
    )
    idle = Number(
        required=False,
        min_value=1e-9,
        max_value=1e12,
        label="New visit after",
        help_text="Splits a case wherever it was idle for longer: in minutes, or in the unit of a numeric time.",
    )
    by = ColumnField(label="Compare by", help_text="Fits each group of this column, and tests whether they differ.")
    conversions = ColumnField(label="Conversions", help_text="How many times each path ended in a conversion.")
    nulls = ColumnField(("number",), label="Non-conversions", help_text="How many times it ended without one.")
    conversion_value = ColumnField(("number",), label="Value", help_text="What its conversions were worth in all.")


class _Within(Options):
    within = Label(required=False, label="Group", help_text="Use the chain of one group of the `by` column.")


class _Origin(_Within):
    start = DistributionField(required=False, label="Start", help_text="The chance of being in each state now.")
    history = RunField(label="Latest states", help_text="Oldest first, as a list or written `a > b`.")


class ForecastOptions(_Origin, NewSequenceOptions):
    steps = serializers.IntegerField(
        default=1,
        min_value=1,
        max_value=10**15,
        label="Steps ahead",
        help_text="Past 1,000, only the last step is answered.",
    )
    each = serializers.BooleanField(
        required=False, label="For each case", help_text="A forecast for each of the fitted sequences."
    )


class ScoreOptions(_Within, NewSequenceOptions):
    weight = weight_field()
    ends = _ends_field()


class SimulateOptions(_Origin):
    length = serializers.IntegerField(
        default=20, min_value=1, max_value=10_000_000, label="Steps", help_text="A sequence that ends is shorter."
    )
    rows = serializers.IntegerField(
        default=1, min_value=1, max_value=1_000_000, label="Sequences", help_text="How many to draw."
    )
    seed = seed_field()


class PassageOptions(_Within):
    target = LabelsField(required=True, allow_empty=False, label="Target", help_text="The state, or states, to reach.")
    avoid = LabelsField(label="Before", help_text="Count only arrivals that come before any of these states.")


class AppendOptions(SequenceOptions):
    values = RunField(label="What came next", help_text="One sequence, as a list or written `a > b`.")
    weight = weight_field()
