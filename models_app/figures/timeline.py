"""Observations over time and by size, coloured by state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.figures.base import ACCENT, NEUTRAL, PALETTE, axis, colour, figure, label_axis, safe
from models_app.report import Figure

MOST_POINTS = 1500
"""How many steps stay legible. The caller chooses which to show, and says so."""

MOST_TRACKS = 4

_GAP = 0.05
_FAINT = "rgba(138,143,156,0.35)"
_MOST_SYMBOL_LABELS = 20


@dataclass(frozen=True)
class Track:
    """One column over time: numbers, or positions in `symbols`. NaN is a gap."""

    name: str
    values: Floats
    symbols: tuple[str, ...] = ()


def timeline(x: Any, x_title: str, tracks: Sequence[Track], states: Sequence[str], path: Ints, bands: Floats) -> Figure:
    """A panel for each track, with `path` (steps,) as its colours, above `bands` (steps, states) stacked to 100%."""
    heights = [(60 + 14 * min(len(track.symbols), _MOST_SYMBOL_LABELS)) if track.symbols else 170 for track in tracks]
    edges = np.cumsum([0, 90, *heights[::-1]]) / (90 + sum(heights))
    # Past the end of the palette, only the busiest states can be told apart.
    shown = np.sort(np.argsort(-bands.sum(axis=0), kind="stable")[: 2 * len(PALETTE)]).tolist()
    traces = [
        {
            **_of_state(states, state),
            "x": x,
            "y": bands[:, state].astype(np.float32).round(3),
            "mode": "lines",
            "stackgroup": "states",
            "line": {"width": 0, "shape": "hvh", "color": colour(state)},
            "fillcolor": colour(state, 0.75),
            "showlegend": len(states) <= len(PALETTE),
        }
        for state in shown
    ]
    axes = {
        "yaxis": axis("Probability", domain=[0, edges[1]], range=[0, 1], tickformat=".0%", dtick=0.5, fixedrange=True)
    }
    for place, track in enumerate(tracks[::-1], 2):
        domain = [edges[place - 1] + _GAP, edges[place]]
        labelled = 0 < len(track.symbols) <= _MOST_SYMBOL_LABELS
        plain_axis = axis(track.name, domain=domain, fixedrange=True, showticklabels=not track.symbols)
        axes[f"yaxis{place}"] = label_axis(track.symbols, domain=domain, showgrid=True) if labelled else plain_axis
        traces += [{**trace, "yaxis": f"y{place}"} for trace in _track_traces(x, track, states, path)]
    legend = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"}
    return figure(traces, height=190 + sum(heights), xaxis=axis(x_title, showgrid=False), legend=legend, **axes)


def _of_state(states: Sequence[str], state: int) -> dict[str, Any]:
    return {"type": "scatter", "name": safe(states[state], 40), "legendgroup": str(state)}


def _track_traces(x: Any, track: Track, states: Sequence[str], path: Ints) -> list[dict[str, Any]]:
    line = {"type": "scatter", "x": x, "y": track.values, "mode": "lines", "line": {"color": _FAINT, "width": 1}}
    traces = [] if track.symbols else [{**line, "hoverinfo": "skip", "showlegend": False}]
    for state in np.unique(path).tolist():
        steps = np.flatnonzero((path == state) & ~np.isnan(track.values))
        marker = {"color": colour(state), "size": 6 if len(path) <= 400 else 4}
        trace = {**_of_state(states, state), "x": x[steps], "y": track.values[steps], "marker": marker}
        if track.symbols:
            names = [safe(track.symbols[int(code)], 30) for code in track.values[steps]]
            trace |= {"text": names, "hovertemplate": "%{x}: %{text}"}
        traces.append({**trace, "mode": "markers", "showlegend": False})
    return traces


def fitted_histogram(
    title: str, edges: Floats, heights: Floats, x: Floats, curves: Mapping[int, tuple[str, Floats]], total: Floats
) -> Figure:
    """The data's bars under the `curves` of some states, by position in their model, and the `total` of all."""
    bars = {
        "type": "bar",
        "name": "Data",
        "x": (edges[:-1] + edges[1:]) / 2,
        "y": heights,
        "width": np.diff(edges) * 0.94,
    }
    lines = [(safe(name, 40), y, {"color": colour(state), "width": 2}) for state, (name, y) in curves.items()]
    lines.append(("All states", total, {"color": NEUTRAL, "width": 1.5, "dash": "dot"}))
    return figure(
        [
            {**bars, "marker": {"color": _FAINT, "line": {"width": 0}}},
            *(
                {"type": "scatter", "mode": "lines", "name": name, "x": x, "y": y, "line": line}
                for name, y, line in lines
            ),
        ],
        xaxis=axis(title, showgrid=False),
        yaxis=axis("Share of the data", showticklabels=False, range=[0, 1.25 * float(heights.max(initial=0)) or 1]),
    )


def fan(x: Ints, x_title: str, y_title: str, mean: Floats, low: Floats, high: Floats) -> Figure:
    """An expected value within its interval."""
    shared = {"type": "scatter", "x": x, "showlegend": False}
    edge = {**shared, "mode": "lines" if len(x) > 1 else "markers", "line": {"width": 0, "color": NEUTRAL}}
    return figure(
        [
            {**edge, "name": "Low", "y": low},
            {**edge, "name": "High", "y": high, "fill": "tonexty", "fillcolor": "rgba(99,112,230,0.18)"},
            {
                **shared,
                "name": "Expected",
                "y": mean,
                "mode": "lines+markers" if len(x) <= 30 else "lines",
                "line": {"color": ACCENT, "width": 2},
            },
        ],
        height=260,
        xaxis=axis(x_title, showgrid=False, **({"dtick": 1} if len(x) <= 12 else {})),
        yaxis=axis(y_title, hoverformat=".4~r"),
        hovermode="x unified",
    )
