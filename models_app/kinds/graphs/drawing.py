"""Where everything goes in the drawing that the page and the editor fill with beliefs, and the plain figure."""

from itertools import chain
from typing import Any

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.graph.layout import Layout, layered_layout, stress_layout
from models_app.compute.graph.structure import edges_among, neighbourhood
from models_app.figures.network import network as network_figure
from models_app.kinds.graphs.model import Network
from models_app.report import Figure

MOST_CARDS = 60
"""A larger graph is drawn one neighbourhood at a time."""

NEIGHBOURHOOD = 16

_CARD = {"header": 32, "row": 22, "foot": 6, "most_rows": 7}
_MOST_DOTS = {True: 2_000, False: 300}
_GAP = 48
_MARGIN = 16


def _laid_out(network: Network, edges: Ints, sizes: Floats, gap: float) -> Layout:
    return (layered_layout if network.graph.directed else stress_layout)(edges, sizes, gap)


def _strengths(network: Network, rows: Ints) -> Floats | None:
    strength = network.learned.strength if network.learned else None
    return None if strength is None else strength[rows]


def degrees(network: Network) -> Ints:
    return np.bincount(network.graph.edges.ravel(), minlength=len(network.graph.names))


def opening_view(network: Network, most: int) -> Ints:
    """Every variable if there are few enough, and otherwise those round the one with the most edges."""
    count = len(network.graph.names)
    if count <= most:
        return np.arange(count)
    return neighbourhood(network.graph, int(degrees(network).argmax()), NEIGHBOURHOOD)[0]


def overview(network: Network) -> Ints:
    """The variables of the plain figure."""
    graph = network.graph
    return opening_view(network, _MOST_DOTS[graph.directed] if len(graph.edges) <= 10_000 else MOST_CARDS)


def is_bare(network: Network) -> bool:
    """Whether it is only names and edges, as a family tree is."""
    graph = network.graph
    has_more = graph.factors or graph.named_states or network.unfinished
    return not has_more and (bool(network.labels) or len(graph.names) > NEIGHBOURHOOD)


def _card_width(network: Network, variables: Ints, names_only: bool) -> float:
    """Room for the longest name with a remark beside it, or the longest state with its percentage."""

    def length(text: str) -> float:
        return sum(13 if letter > "\u2e80" else 8.6 if letter.isupper() else 7 for letter in text[:30])

    states = [] if names_only else [state for each in variables for state in network.graph.states[each][:50]]
    widest_name = max(length(network.label(variable)) for variable in variables)
    return round(np.clip(max(widest_name + 52, max(map(length, states), default=0) + 88), 132, 220))


def drawing(network: Network, variables: Ints) -> dict[str, Any]:
    """A card for each variable, by its top left corner, and the route of each edge between them."""
    graph = network.graph
    edges, rows = edges_among(graph, variables)
    names_only = is_bare(network)
    state_rows = np.minimum(graph.shape(variables.tolist()), 0 if names_only else _CARD["most_rows"])
    heights = _CARD["header"] + state_rows * _CARD["row"] + _CARD["foot"] * (state_rows > 0)
    card_width = _card_width(network, variables, names_only)
    sizes = np.column_stack([np.full(len(variables), card_width), heights])
    layout = _laid_out(network, edges, sizes, _GAP)

    corners = layout.centres - sizes / 2
    points = np.vstack([corners, corners + sizes, *(bend for bends in layout.bends for bend in bends)])
    origin = points.min(axis=0) - _MARGIN
    width, height = (points.max(axis=0) + _MARGIN - origin).round().tolist()
    hidden = degrees(network)[variables] - np.bincount(edges.ravel(), minlength=len(variables))
    unfilled = np.isin(variables, graph.unfilled if graph.directed else list(set(chain(*network.blank_scopes))))
    strengths = _strengths(network, rows)
    cards = [
        {
            "name": graph.names[variable],
            "label": network.label(variable),
            "states": graph.states[variable],
            "x": x,
            "y": y,
            "height": int(heights[place]),
            "rows": int(state_rows[place]),
            "hidden": int(hidden[place]),
            "unfilled": bool(unfilled[place]) and not names_only,
        }
        for place, (variable, (x, y)) in enumerate(zip(variables, (corners - origin).round().tolist(), strict=True))
    ]
    routes = [
        {
            "from": start,
            "to": end,
            "bends": (np.reshape(layout.bends[place], (-1, 2)) - origin).round().tolist(),
            "strength": None if strengths is None else float(strengths[place]),
        }
        for place, (start, end) in enumerate(edges.tolist())
    ]
    return {
        "directed": graph.directed,
        "width": width,
        "height": height,
        "card": {**_CARD, "width": card_width},
        "cards": cards,
        "edges": routes,
    }


def plain_figure(network: Network, variables: Ints, marked: int | None = None) -> Figure:
    """Dots and lines. `marked` is a position in `variables`."""
    edges, rows = edges_among(network.graph, variables)
    layout = _laid_out(network, edges, np.full((len(variables), 2), 10.0), 40)
    labels = [network.label(variable) for variable in variables]
    strengths, directed = _strengths(network, rows), network.graph.directed
    return network_figure(labels, edges, layout, directed=directed, strengths=strengths, marked=marked)
