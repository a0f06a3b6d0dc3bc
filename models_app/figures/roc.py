"""ROC curves, over the diagonal that guessing would give."""

from collections.abc import Sequence

from models_app.compute.classify.validation import Roc
from models_app.figures.base import NEUTRAL
from models_app.figures.curve import Line, curves
from models_app.report import Figure


def roc_curves(drawn: Sequence[tuple[str, Roc, int]]) -> Figure:
    """Each curve comes with its name and the position of its colour."""
    lines = [
        Line(f"{name[:26]} (AUC {curve.area:.3f})", curve.false_rates, curve.true_rates, colour)
        for name, curve, colour in drawn
    ]
    figure = curves(lines, "False alarms", "Found", percentages=True)
    for trace in figure["data"]:
        trace["mode"] = "lines"
    guessing = {
        "type": "line",
        "x0": 0,
        "y0": 0,
        "x1": 1,
        "y1": 1,
        "line": {"color": NEUTRAL, "dash": "dot", "width": 1},
    }
    figure["layout"] |= {"shapes": [guessing], "showlegend": True, "hovermode": "closest"}
    figure["layout"]["xaxis"]["tickformat"] = ".0%"
    return figure
