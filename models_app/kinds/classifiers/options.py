"""The options of a classifier's fit, and of `classify`."""

from rest_framework import serializers

from models_app.kinds.options import ColumnField, ColumnsField, CountOrAuto, DatasetField, Number, Text, seed_field
from models_app.kinds.predictions import NewRowsOptions
from models_app.kinds.row_options import RowOptions

METHODS = {
    "logistic": "Logistic regression",
    "naive-bayes": "Naive Bayes",
    "knn": "Nearest neighbours",
    "markov-text": "A Markov model of text",
}
MOST_NEIGHBOURS = 200
HIGHEST_ORDER = {"characters": 8, "words": 3}


class TargetOptions(RowOptions):
    """What to predict, and from what."""

    target = ColumnField(required=True, label="Predict", help_text="The column that holds each row's label.")
    columns = ColumnsField(
        label="From",
        help_text="The columns to predict from. By default, all but IDs, names, dates and free text.",
    )
    seed = seed_field()


class ClassifierOptions(TargetOptions):
    dataset = DatasetField(required=True)
    method = serializers.ChoiceField(
        [("auto", "Whichever suits the columns"), *METHODS.items()],
        default="auto",
        label="Method",
        help_text="By default, logistic regression, or the Markov model where there is only text to go by.",
    )
    regularisation = Number(
        default=1.0,
        min_value=1e-6,
        max_value=1e6,
        label="Regularisation",
        help_text="For logistic regression: more gives smaller weights and more cautious predictions.",
    )
    smoothing = Number(
        required=False,
        min_value=1e-6,
        max_value=1e6,
        label="Smoothing",
        help_text="Added to every count, so that nothing unseen is impossible. By default 1, or 0.1 for text.",
    )
    neighbours = CountOrAuto(
        1, MOST_NEIGHBOURS, default="auto", label="Neighbours", help_text="How many of the nearest rows vote."
    )
    scale = serializers.ChoiceField(
        [
            ("auto", "Whichever suits the columns"),
            ("standard", "Give all the same spread"),
            ("none", "Leave them as they are"),
        ],
        default="auto",
        label="Scale",
        help_text="For nearest neighbours. By default, only plain coordinates such as x and y are left as they are.",
    )
    unit = serializers.ChoiceField(
        [("auto", "Whichever tests better"), ("characters", "Characters"), ("words", "Words")],
        default="auto",
        label="Read the text as",
        help_text="Characters suit languages and short texts; words suit authors and topics.",
    )
    order = CountOrAuto(
        0,
        max(HIGHEST_ORDER.values()),
        default="auto",
        label="Order",
        help_text="How many of the characters or words before it each one depends on.",
    )


class ClassifyOptions(NewRowsOptions):
    text = Text(required=False, label="Text", help_text="For a model of text: one text to classify.")
    neighbours = serializers.IntegerField(
        required=False,
        min_value=1,
        max_value=MOST_NEIGHBOURS,
        label="Neighbours",
        help_text="For nearest neighbours: how many vote, in place of the model's own number.",
    )
