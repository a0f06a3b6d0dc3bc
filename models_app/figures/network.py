"""Nodes and the edges between them.

Nodes, arrowheads and loops are sized in pixels, so the figure fills any width without changing their shape.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.graph.layout import Layout, ring_layout, stress_layout
from models_app.figures.base import ACCENT, NEUTRAL, colour, figure, safe, safe_all, switch
from models_app.report import Figure
from models_app.wording import percent

MOST_STATES = 30
"""How many states stay legible. The caller chooses which to show, and says so."""

_THRESHOLDS = (0.0, 0.01, 0.05, 0.1, 0.25, 0.5)
_WIDTHS = (0.6, 1.0, 1.5, 2.1, 2.9, 3.8)
_LEGIBLE_EDGES = 50
_MOST_LABELLED_EDGES = 24
_MOST_LABELLED_NODES = 80
_LOOP_RADIUS = 17
_CURVE = np.linspace(0, 1, 11)[:, None]
_GAP = np.full((1, 2), np.nan)
_HIDDEN_AXIS = {"visible": False, "fixedrange": True}


def state_graph(
    states: Sequence[str],
    probabilities: Floats,
    *,
    shares: Floats | None = None,
    colours: Sequence[int] | None = None,
    threshold: float | None = None,
) -> Figure:
    """A square matrix of transition probabilities as arrows, with a loop for staying put.

    shares: how much of the time is spent in each state, which sizes its node.
    colours: each state's position in its model, where only some are shown.
    threshold: arrows below it start hidden, and a menu brings them back. By default, as many show as stay legible.
    """
    count, matrix = len(states), np.nan_to_num(np.asarray(probabilities, np.float64))
    edges = np.argwhere((matrix > 0) & ~np.eye(count, dtype=bool))
    weights = matrix[edges[:, 0], edges[:, 1]]
    if threshold is None:
        threshold = next((t for t in _THRESHOLDS if (weights >= t).sum() <= _LEGIBLE_EDGES), _THRESHOLDS[-1])
    shown = edges[weights >= threshold]
    if count <= 6 or len(shown) > 3 * count:
        centres = ring_layout(count, 1.0)
    else:
        centres = stress_layout(shown, np.ones((count, 2)), 1.0).centres
    diameters = np.full(count, 34.0 if count <= 12 else 22.0)
    if shares is not None and (shares := np.nan_to_num(shares)).max() > 0:
        diameters *= 0.55 + 0.75 * np.sqrt(shares / shares.max())

    names = safe_all(states, 80)
    paths = _state_paths(centres, edges, matrix)
    bands = _bands(weights)
    traces, lowest = [], []
    for band in np.unique(bands):
        rows = np.flatnonzero(bands == band)
        group = _edge_traces([paths[row] for row in rows], diameters[edges[rows, 1]], _WIDTHS[band])
        group.append(_edge_labels(paths[rows], edges[rows], weights[rows], names, len(shown) <= _MOST_LABELLED_EDGES))
        traces += [{**trace, "visible": bool(weights[rows].max() >= threshold)} for trace in group]
        lowest += [_THRESHOLDS[band]] * len(group)

    stays = matrix.diagonal()
    hovers = [f"{name}<br>stays put: {percent(stay)}" for name, stay in zip(names, stays.tolist(), strict=True)]
    shades = [colour(index) for index in (range(count) if colours is None else colours)]
    shapes, annotations = _loops_and_names(states, centres, diameters, stays, shades)
    return figure(
        [*traces, _node_trace(centres, diameters, shades, hovers)],
        height=260 if count <= 2 else 420 if count <= 12 else 600,
        xaxis=_HIDDEN_AXIS,
        yaxis={**_HIDDEN_AXIS, **({"range": [-1, 1]} if count <= 2 else {})},
        shapes=shapes,
        annotations=annotations,
        updatemenus=_threshold_menu(lowest, threshold) if len(edges) > 6 else [],
        showlegend=False,
        hovermode="closest",
    )


def network(
    labels: Sequence[str],
    edges: Ints,
    layout: Layout,
    *,
    directed: bool,
    strengths: Floats | None = None,
    marked: int | None = None,
    sideways: bool = False,
) -> Figure:
    """A graph that has been laid out. `strengths`, from 0 to 1, widen the edges, and `marked` picks out a node.

    `sideways` turns rows into columns, which leaves more room for long names.
    """
    axes = slice(None, None, -1 if sideways else 1)
    count, centres = len(labels), layout.centres[:, axes]
    # Among many nodes, arrowheads and detours would hide more than they tell.
    is_small = count <= _MOST_LABELLED_NODES
    diameters = np.full(count, 16.0 if is_small else 7.0)
    routes = zip(layout.centres[edges], layout.bends, strict=True)
    paths = [np.array([start, *(bends if is_small else ()), end])[:, axes] for (start, end), bends in routes]
    bands = np.full(len(edges), 2 if is_small else 0) if strengths is None else _bands(strengths**2)
    traces = []
    for band in np.unique(bands):
        rows = np.flatnonzero(bands == band)
        heads = diameters[edges[rows, 1]] if directed and is_small else None
        traces += _edge_traces([paths[row] for row in rows], heads, _WIDTHS[band])
    shades = [colour(1) if node == marked else ACCENT for node in range(count)]
    nodes = _node_trace(centres, diameters, shades, safe_all(labels, 80))
    if is_small:
        place = "top center" if sideways else "middle right"
        nodes |= {"mode": "markers+text", "text": safe_all(labels, 22), "textposition": place}
    return figure(
        [*traces, nodes],
        height=int(np.clip(np.ptp(centres[:, 1]) + 120, 240, 1100 if sideways else 640)),
        margin={"l": 56, "r": 56, "t": 24, "b": 8} if sideways else {"l": 16, "r": 96, "t": 8, "b": 8},
        xaxis={"visible": False},
        yaxis={"visible": False, "autorange": "reversed"},
        showlegend=False,
        hovermode="closest",
    )


def _bands(weights: Floats) -> Ints:
    return np.searchsorted(_THRESHOLDS, weights, side="right") - 1


def _state_paths(centres: Floats, edges: Ints, matrix: Floats) -> Floats:
    """(edges, points, 2). An edge bows aside where another runs the opposite way."""
    start, end = centres[edges[:, 0], None], centres[edges[:, 1], None]
    bow = np.where(matrix[edges[:, 1], edges[:, 0]] > 0, 0.36, 0.0)[:, None, None]
    return start + (end - start) * _CURVE + (end - start)[..., ::-1] * [-1, 1] * bow * _CURVE * (1 - _CURVE)


def _points(points: Floats) -> dict[str, Any]:
    x, y = np.ascontiguousarray(points.T, np.float32)
    return {"type": "scatter", "x": x, "y": y, "cliponaxis": False}


def _edge_traces(paths: list[Floats], diameters: Floats | None, width: float) -> list[dict[str, Any]]:
    """Lines of one width. `diameters`, of the nodes at which they end, adds arrowheads."""
    joined = np.concatenate([part for path in paths for part in (path, _GAP)])
    style = {"color": NEUTRAL, "width": width, "shape": "spline", "smoothing": 0.8}
    lines = {**_points(joined), "mode": "lines", "line": style, "opacity": 0.7, "hoverinfo": "skip"}
    if diameters is None:
        return [lines]
    # A head points away from the marker before it, so each follows one of size 0.
    heads = {
        "symbol": "arrow",
        "angleref": "previous",
        "color": NEUTRAL,
        "opacity": 1,
        "line": {"width": 0},
        "size": np.tile([0, 6 + 2.2 * width], len(paths)),
        "standoff": np.repeat(diameters / 2, 2),
    }
    last_steps = np.concatenate([path[-2:] for path in paths])
    return [lines, {**_points(last_steps), "mode": "markers", "marker": heads, "hoverinfo": "skip"}]


def _edge_labels(paths: Floats, edges: Ints, weights: Floats, names: list[str], written: bool) -> dict[str, Any]:
    shown = [percent(weight) for weight in weights.tolist()]
    hovers = [f"{names[start]} → {names[end]}: {text}" for (start, end), text in zip(edges, shown, strict=True)]
    return {
        **_points(paths[:, 4]),
        "mode": "text",
        "text": shown if written else [""] * len(shown),
        "textfont": {"size": 11, "shadow": "auto"},
        "textposition": "top center",
        "hovertext": hovers,
        "hoverinfo": "text",
    }


def _node_trace(centres: Floats, diameters: Floats, shades: list[str], hovers: list[str]) -> dict[str, Any]:
    # plotly styles thousands of nodes far sooner from one value than from a list of it.
    size, shade = (each[0] if len(set(each)) == 1 else each for each in (diameters, shades))
    marker = {"size": size, "color": shade, "opacity": 1, "line": {"width": 0}}
    return {**_points(centres), "mode": "markers", "marker": marker, "hovertext": hovers, "hoverinfo": "text"}


def _loops_and_names(
    states: Sequence[str], centres: Floats, diameters: Floats, stays: Floats, shades: list[str]
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Each node's loop and then its name, above it in the upper half of the figure and below it in the lower."""
    shapes, annotations = [], []
    for state, (x, y), diameter, stay, shade in zip(states, centres.tolist(), diameters, stays, shades, strict=True):
        side, reach = (1 if y > -1e-9 else -1), diameter / 2
        place = {"x": x, "y": y, "showarrow": False}
        if stay > 0:
            middle = side * (reach + _LOOP_RADIUS - 6)
            box = {"x0": -_LOOP_RADIUS, "x1": _LOOP_RADIUS, "y0": middle - _LOOP_RADIUS, "y1": middle + _LOOP_RADIUS}
            anchor = {"xsizemode": "pixel", "ysizemode": "pixel", "xanchor": x, "yanchor": y}
            line = {"color": shade, "width": _WIDTHS[_bands(stay)] * 0.6 + 0.4}
            shapes.append({"type": "circle", "layer": "below", "line": line, **anchor, **box})
            annotations.append({**place, "text": percent(stay), "yshift": middle + side, "font": {"size": 10}})
            reach += 2 * _LOOP_RADIUS - 6
        annotations.append({**place, "text": f"<b>{safe(state, 22)}</b>", "yshift": side * (reach + 11)})
    return shapes, annotations


def _threshold_menu(lowest: list[float], threshold: float) -> list[dict[str, Any]]:
    """`lowest` is the least weight that each edge trace may hold. The nodes' trace comes after those."""
    levels = sorted(set(lowest))
    if len(levels) < 2:
        return []
    choices = {
        f"{percent(level)} or more" if level > levels[0] else "All arrows": {
            "visible": [*(least >= level for least in lowest), True]
        }
        for level in levels
    }
    active = max((index for index, level in enumerate(levels) if level <= threshold), default=0)
    return [{**menu, "active": active} for menu in switch(choices)]
