"""The options of a clustering and of its operations."""

from itertools import chain
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.serializers import ValidationError

from models_app.compute.cluster import choosing
from models_app.kinds.options import (
    ColumnField,
    ColumnsField,
    CountOrAuto,
    DatasetField,
    Label,
    Number,
    Options,
    Text,
    seed_field,
)
from models_app.kinds.predictions import NewRowsOptions
from models_app.kinds.row_options import RowOptions

MOST_CLUSTERS = 1000

METHODS = {
    "cmeans": "C-Means: a member is the centre",
    "cmeans-alternating": "C-Means, the textbook loop, step by step",
    "kmeans": "K-means: the average is the centre",
    "fuzzy": "Fuzzy c-means: rows belong by degrees",
}
METRICS = {
    "auto": "To suit the columns",
    "euclidean": "Euclidean: a straight line",
    "manhattan": "Manhattan: differences added up",
    "chebyshev": "Chebyshev: the largest difference",
    "cosine": "Cosine: direction, whatever the size",
    "great-circle": "Great-circle: km between places on Earth",
    "gower": "Gower: numbers, categories and missing cells",
    "edit": "Edit distance: strings and sequences",
    "precomputed": "Precomputed: the rows are a distance matrix",
}
SCALES = {"auto": "Standardise, unless plain coordinates", "standard": "Standardise", "none": "Leave as they are"}

_CELL = {"oneOf": [{"type": "number"}, {"type": "string"}, {"type": "boolean"}], "nullable": True}


@extend_schema_field({"type": "array", "items": {"oneOf": [_CELL, {"type": "array", "items": _CELL}]}})
class PointsField(serializers.Field[Any, Any, Any, Any]):
    """Lists of plain values, checked in one pass. A lone value is a point of one column."""

    def to_internal_value(self, data: Any) -> list[list[Any]]:
        if not isinstance(data, list) or not data:
            raise ValidationError("Give a list of points, such as [[0, 1], [4, 3]].")
        points = [point if isinstance(point, list) else [point] for point in data]
        if not all(points) or not set(map(type, chain.from_iterable(points))) <= {int, float, str, bool, type(None)}:
            raise ValidationError("Each point must be a list of one or more numbers, strings or nulls.")
        return points

    def to_representation(self, value: Any) -> Any:
        return value


def _with_blanks(rows: list[list[Any]]) -> list[list[Any]]:
    """The lower or upper triangle of a matrix, its diagonal included, as a square. Anything else is left as it is."""
    lengths, rising = list(map(len, rows)), list(range(1, len(rows) + 1))
    if lengths == rising:
        return [row + [None] * (len(rows) - len(row)) for row in rows]
    return [[None] * (len(rows) - len(row)) + row for row in rows] if lengths == rising[::-1] else rows


def _choice(choices: dict[str, str], label: str, help_text: str) -> serializers.ChoiceField:
    return serializers.ChoiceField(list(choices.items()), default=next(iter(choices)), label=label, help_text=help_text)


class ClusteringOptions(RowOptions):
    dataset = DatasetField()
    points = PointsField(required=False, label="Points", help_text="In place of a dataset: a list of values for each.")
    columns = ColumnsField(label="Compare rows by", help_text="By default, every number that is not an ID or a date.")
    clusters = CountOrAuto(
        1,
        MOST_CLUSTERS,
        default="auto",
        label="Number of clusters",
        help_text="Auto takes the number whose clusters stand most clearly apart.",
    )
    method = _choice(METHODS, "Method", "C-Means works with any distance. K-means and fuzzy c-means are Euclidean.")
    metric = _choice(METRICS, "Distance", "By default Euclidean for numbers, and Gower where there are categories.")
    scale = _choice(SCALES, "Scaling", "Standardised columns count equally, whatever their units.")
    label = ColumnField(label="Compare with", help_text="A column of known labels to check the clusters against.")  # type: ignore[assignment]
    split = Text(
        required=False,
        max_length=20,
        label="Split sequences into",
        help_text="For edit distance: `characters`, `words`, or a separator such as `>`.",
        style={"widget": "text"},
    )
    fuzziness = Number(
        default=2.0,
        min_value=1.000001,
        max_value=10,
        label="Fuzziness",
        help_text="For fuzzy c-means. Near 1 each row belongs to one cluster; higher values share it out more.",
    )
    max_clusters = serializers.IntegerField(
        required=False,
        min_value=2,
        max_value=choosing.MOST,
        label="Most clusters to try",
        help_text=f"When the number is auto. By default {choosing.USUAL_MOST}, and more while the score holds up.",
    )
    restarts = serializers.IntegerField(
        required=False,
        min_value=1,
        max_value=1000,
        label="Starts",
        help_text="The best of this many random starts is kept. By default, more for smaller data.",
    )
    keep = ColumnsField(label="Columns to keep", help_text="Columns to copy into the assignments, such as a name.")
    seed = seed_field()

    def validate(self, options: dict[str, Any]) -> dict[str, Any]:
        if ("dataset" in options) == ("points" in options):
            raise ValidationError({"dataset": "Give either a dataset or points."})
        if "points" in options:
            for name in ("columns", "label", "keep", "where", "recode"):
                if options.get(name):
                    raise ValidationError({name: "This names columns of a dataset, and points have none."})
            if options["metric"] == "precomputed":
                options["points"] = _with_blanks(options["points"])
        if options["method"] in ("kmeans", "fuzzy") and options["metric"] not in ("auto", "euclidean"):
            raise ValidationError({"metric": "An average is a centre only under Euclidean distance. Use C-Means."})
        return options


class ClassifyOptions(NewRowsOptions):
    points = PointsField(required=False, label="Points", help_text="Lists of values, in the order of the columns.")  # type: ignore[assignment]
    keep = ColumnsField(label="Columns to keep", help_text="Columns to copy into the answer. By default, all.")
    neighbours = serializers.IntegerField(
        default=5, min_value=1, max_value=1000, label="Neighbours", help_text="How many of the nearest rows vote (K)."
    )
    vote = _choice(
        {"plain": "One vote each", "weighted": "Nearer neighbours count more"},
        "Vote",
        "A weighted vote counts each neighbour by 1 / distance.",
    )


class PlotOptions(Options):
    x = Label(required=False, label="Across", help_text="A column, or `component 1`, `component 2` or `component 3`.")
    y = Label(required=False, label="Up", help_text="As for x.")
    z = Label(required=False, label="Depth", help_text="A third axis makes the chart 3-D.")


class RenameOptions(Options):
    names = serializers.DictField(
        child=Label(max_length=100),
        allow_empty=False,
        label="Names",
        help_text='New names by current name, such as {"1": "Small birds"}.',
    )
