"""The options of a tagger's fit, and of `tag`."""

from rest_framework import serializers

from models_app.kinds.options import ColumnField, ColumnsField, Number, Text, seed_field
from models_app.kinds.row_options import RowOptions
from models_app.kinds.sequence_options import NewSequenceOptions, SequenceOptions, SequencesField

METHODS = {"crf": "Conditional random field (CRF)", "hmm": "Hidden Markov model (HMM)"}


class LabelOptions(SequenceOptions):
    label = ColumnField(label="Labels", help_text="The column that holds the right label of each step.")  # type: ignore[assignment]
    labels = SequencesField(
        required=False, label="Labels as lists", help_text="With `sequences`: lists of the same lengths."
    )


class LearningOptions(LabelOptions, RowOptions):
    """What a fit and a comparison of the two methods share."""

    split = Text(
        required=False,
        max_length=20,
        label="Split into",
        help_text="Where each cell is a sequence, as is each label's: `words`, `characters`, or a separator.",
        style={
            "choices": {
                "words": "A whole sentence, and its labels",
                "characters": "A string, and a string of labels",
                ">": "A path such as a > b, and its labels",
            }
        },
    )
    columns = ColumnsField(
        label="Extra columns", help_text="More that the CRF may know about each step.", max_length=50
    )
    regularisation = Number(
        default=0.3,
        min_value=1e-4,
        max_value=1e6,
        label="Regularisation",
        help_text="For the CRF: more gives smaller weights and more cautious confidence.",
    )
    seed = seed_field()


class TaggerOptions(LearningOptions):
    method = serializers.ChoiceField(
        list(METHODS.items()),
        default="crf",
        label="Method",
        help_text="The CRF weighs spelling and neighbours, and is usually more accurate. The HMM only counts, at once.",
    )
    test = serializers.BooleanField(
        default=True,
        label="Test on held-out sequences",
        help_text="A second model is fitted without a fifth of the sequences, and scored on them.",
    )


class TagOptions(LabelOptions, NewSequenceOptions):
    text = Text(required=False, label="Text", help_text="Running text, one sequence a line, or a table with a header.")
