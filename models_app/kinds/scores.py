"""How predicted labels compare with the actual ones, as tables and a chart."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from models_app.compute.arrays import Ints
from models_app.figures.matrix import MOST_LINES, heatmap
from models_app.report import Chart, Sheet
from models_app.wording import number


def precision_recall(names: Sequence[str], correct: Ints, predicted: Ints, actual: Ints) -> pl.DataFrame:
    """A score is null where it has nothing to divide by."""
    with np.errstate(invalid="ignore"):
        scores = {
            "precision": correct / predicted,
            "recall": correct / actual,
            "f1": 2 * correct / (predicted + actual),
        }
    return pl.DataFrame({"label": names, "count": actual, **scores}, nan_to_null=True)


def label_scores(labels: Sequence[str], confusion: Ints) -> pl.DataFrame:
    return precision_recall(labels, confusion.diagonal(), confusion.sum(axis=0), confusion.sum(axis=1))


def confusion_sheet(labels: Sequence[str], confusion: Ints) -> Sheet:
    names, (actual, predicted) = pl.Series(labels), confusion.nonzero()
    cells = {
        "actual": names.gather(actual),
        "predicted": names.gather(predicted),
        "count": confusion[actual, predicted],
    }
    return Sheet(pl.DataFrame(cells), "Confusion", "How often each label was taken for each other.", public=True)


def confusion_chart(labels: Sequence[str], confusion: Ints) -> Chart:
    shown = np.sort(np.argsort(-confusion.sum(axis=1), kind="stable")[:MOST_LINES])
    names, cells = [labels[label] for label in shown], confusion[np.ix_(shown, shown)].astype(float)
    figure = heatmap(cells, names, names, row_title="Actual", column_title="Predicted", written=number)
    # Shaded by the share of each row, or one common label would leave all the others pale.
    figure["data"][0] |= {"z": cells / cells.sum(axis=1, keepdims=True).clip(1), "zmax": 1}
    caption = "Right answers lie on the diagonal; the other cells show what is taken for what."
    cut = f" Only the {MOST_LINES} commonest labels are shown." if len(labels) > MOST_LINES else ""
    return Chart(figure, "Actual against predicted", caption + cut, public=True)
