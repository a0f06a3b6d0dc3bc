"""Horizontal bars, one row for each label."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from models_app.figures.base import ACCENT, axis, colour, figure, label_axis, safe, safe_all
from models_app.report import Figure
from models_app.wording import number, percent

MOST_BARS = 25
"""How many labels stay legible. The caller chooses which to show, and says so."""


def bars(
    labels: Sequence[str],
    series: Mapping[str, Any],
    title: str = "",
    *,
    written: Callable[[float], str] = number,
    colours: Sequence[int] | None = None,
    label_width: int = 22,
) -> Figure:
    """Each of `series` has a value for each label. `colours` gives a lone series its states' own colours."""
    traces: list[dict[str, Any]] = []
    for position, (name, given) in enumerate(series.items()):
        values = np.array(given, dtype=np.float64)
        shade = ACCENT if colours is None else [colour(index) for index in colours]
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": safe(name, 40),
                "x": values,
                "y": np.arange(len(labels)),
                "text": [written(value) for value in values.tolist()],
                "textposition": "outside",
                "cliponaxis": False,
                "customdata": safe_all(labels),
                "hovertemplate": "%{customdata}: %{text}<extra></extra>",
                "marker": {"color": colour(position) if len(series) > 1 else shade},
            }
        )
    drawn = np.concatenate([[0.0], *(trace["x"][np.isfinite(trace["x"])] for trace in traces)])
    # Room on the left for the figure beside a negative bar, which would otherwise run into the labels.
    reach = {"range": [drawn.min() - 0.3 * np.ptp(drawn), drawn.max()]} if drawn.min() < 0 else {}
    return figure(
        traces,
        height=max(150, 90 + len(labels) * (12 + 16 * len(series))),
        margin={"l": 8, "r": 56, "t": 8, "b": 8},
        xaxis=axis(title, fixedrange=True, tickformat=".3~%" if written is percent else "", **reach),
        yaxis=label_axis(labels, autorange="reversed", ticklabelstandoff=6, ticktext=safe_all(labels, label_width)),
        showlegend=len(series) > 1,
        bargap=0.3,
    )
