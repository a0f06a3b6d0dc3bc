"""What the scripts of a graph's page, and of its editor, are given."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from models_app.compute.graph.engine import Engine
from models_app.compute.graph.model import TableFactor
from models_app.compute.graph.structure import descendants, scope_edges
from models_app.kinds.graphs.drawing import MOST_CARDS, drawing, is_bare, opening_view, overview
from models_app.kinds.graphs.model import Network

MOST_LISTED = 5_000
"""Past this many variables, a page has no list of them to choose from, and the factorization is left out."""

_QUICK_SECONDS = 0.02
_NEED_TABLES = ("query", "explain", "joint", "simulate", "classify", "information", "sensitivity", "table")


def page_data(network: Network) -> dict[str, Any]:
    graph, is_whole = network.graph, len(network.graph.names) <= MOST_CARDS
    page: dict[str, Any] = {
        "drawing": drawing(network, opening_view(network, MOST_CARDS)),
        "whole": is_whole,
        "draft": bool(network.tables_needed),
        "is_bare": is_bare(network),
        "not_asked": [
            "neighbourhood",
            *(_NEED_TABLES if network.tables_needed else ()),
            *(() if graph.directed else ("ancestors", "moralise")),
            *(() if network.learned else ("detach",)),
        ],
        **({"prior": _prior(network)} if is_whole else {"overview": network.names(overview(network))}),
    }
    if len(graph.names) <= MOST_LISTED and len(graph.edges) <= 4 * MOST_LISTED:
        labels = [network.label(variable) for variable in range(len(graph.names))]
        uses = Counter([*graph.names, *map(str.casefold, network.labels)])
        page |= {
            "variables": [{"name": name, "label": label} for name, label in zip(graph.names, labels, strict=True)],
            "edges": graph.edges.tolist(),
            "blank_scopes": network.blank_scopes,
            # The pickers offer a label only where it stands for one variable. They each list `states` in their markup,
            # so those of a large graph share one list, which the page's script makes from `offered`.
            "states" if is_whole else "offered": [
                label if uses[label.casefold()] == 1 and label not in graph.index else name
                for name, label in zip(graph.names, labels, strict=True)
            ],
        }
    return page


def _prior(network: Network) -> dict[str, list[float]]:
    """Beliefs before any evidence, where they are quick. A draft has them above its missing tables."""
    graph, unknown = network.graph, set[int]()
    if not network.tables_needed:
        engine = network.engine
    elif graph.directed and graph.factors:
        unknown = set(descendants(graph, graph.unfilled.tolist()).tolist())
        factors = [factor for factor in graph.factors if factor.scope[-1] not in unknown]
        factors += [TableFactor((each,), np.full(graph.sizes[each], 1 / graph.sizes[each])) for each in unknown]
        edges = scope_edges([factor.scope for factor in factors], directed=True)
        engine = Engine(replace(graph, edges=edges, factors=tuple(factors)))
    else:
        return {}
    if not engine.exact or engine.seconds > _QUICK_SECONDS:
        return {}
    marginals = enumerate(engine.marginals().marginals)
    return {graph.names[variable]: beliefs.tolist() for variable, beliefs in marginals if variable not in unknown}
