"""Lines over a shared axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from models_app.figures.base import NEUTRAL, axis, colour, figure, safe
from models_app.report import Figure

_MOST_POINTS = 1000
_MOST_MARKERS = 30


@dataclass(frozen=True)
class Line:
    """`colour` is the position of the line's state in its model; by default, lines are coloured in order."""

    name: str
    x: Any
    y: Any
    colour: int | None = None
    dashed: bool = False


def curves(
    lines: Sequence[Line], x_title: str, y_title: str, *, percentages: bool = False, chosen: float | None = None
) -> Figure:
    """`chosen` marks a place on the x axis. A long line is thinned evenly."""
    traces = [_trace(line, position) for position, line in enumerate(lines)]
    whole_steps = all(np.asarray(line.x).dtype.kind in "iu" and np.ptp(line.x) <= 12 for line in lines if len(line.x))
    marker = {"type": "line", "x0": chosen, "x1": chosen, "yref": "paper", "y0": 0, "y1": 1}
    y_format = {"tickformat": ".3~%", "hoverformat": ".3~p", "rangemode": "tozero"} if percentages else {}
    return figure(
        traces,
        xaxis=axis(x_title, showgrid=False, **({"dtick": 1} if whole_steps else {})),
        yaxis=axis(y_title, **y_format),
        showlegend=len(lines) > 1,
        hovermode="x unified" if len(lines) <= 12 else "closest",
        shapes=[] if chosen is None else [{**marker, "line": {"color": NEUTRAL, "dash": "dot", "width": 1.5}}],
    )


def _trace(line: Line, position: int) -> dict[str, Any]:
    kept = np.linspace(0, len(line.x) - 1, min(len(line.x), _MOST_POINTS)).round().astype(np.intp)
    shade = colour(position if line.colour is None else line.colour)
    return {
        "type": "scatter",
        "mode": "lines+markers" if len(kept) <= _MOST_MARKERS else "lines",
        "name": safe(line.name, 40),
        "x": np.asarray(line.x)[kept],
        "y": np.asarray(line.y, dtype=np.float64)[kept],
        "line": {"color": shade, "width": 2, "dash": "dot" if line.dashed else "solid"},
    }
