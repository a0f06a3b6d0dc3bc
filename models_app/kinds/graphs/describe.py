"""A graph's own report."""

from collections.abc import Iterator
from graphlib import TopologicalSorter
from itertools import islice
from typing import Any

import polars as pl

from models_app.compute.errors import listed
from models_app.compute.graph.evidence import NO_EVIDENCE
from models_app.compute.graph.structure import parent_lists
from models_app.kinds.graphs.answers import accuracy
from models_app.kinds.graphs.drawing import degrees, overview, plain_figure
from models_app.kinds.graphs.factors import parameter_count
from models_app.kinds.graphs.learning_report import with_learning
from models_app.kinds.graphs.listing import every_number
from models_app.kinds.graphs.model import Network
from models_app.kinds.graphs.page import MOST_LISTED, page_data
from models_app.report import Chart, Public, Report, Sheet
from models_app.wording import counted


def describe(network: Network) -> Report:
    graph = network.graph
    count, needed = len(graph.names), network.tables_needed
    summary: dict[str, Any] = {
        "directed": graph.directed,
        "variables": count,
        "edges": len(graph.edges),
        "parameters": sum(parameter_count(factor, graph.directed) for factor in graph.factors),
        "tables_needed": needed,
        "factorization": _factorization(network) if count <= MOST_LISTED else None,
        "log_z": None if needed else 0.0,
    }
    key_figures = {"variables": "Variables", "edges": "Edges"}
    key_figures |= {"tables_needed": "Tables to fill in"} if needed else {"parameters": "Free parameters"}
    notes = [*network.notes]
    if not needed and not graph.directed:
        whole = network.engine.marginals(NO_EVIDENCE, [])
        exactness, caveats = accuracy(whole.approximation)
        summary |= {"log_z": whole.log_z, **exactness}
        key_figures["log_z"] = "log Z (the log of the total weight)"
        notes += caveats
    if needed and graph.factors:
        notes.append(f"Questions of probability need the tables of {listed(network.needed_names())}.")
    report = Report(
        finding=Public(_finding(network)),
        summary=summary,
        public_summary=frozenset(summary),
        key_figures=key_figures,
        tables={"edges": _edges(network), "variables": _variables(network), **every_number(graph)},
        figures={"network": _overview(network)},
        notes=[Public(note) for note in notes],
        page=page_data(network),
    )
    return with_learning(report, graph, network.learned) if network.learned else report


def _finding(network: Network) -> str:
    graph = network.graph
    kind, edge = ("Bayesian network", "arrow") if graph.directed else ("Markov random field", "edge")
    size = f"{counted(len(graph.names), 'variable')} and {counted(len(graph.edges), edge)}"
    if not network.tables_needed:
        return f"A {kind} of {size}."
    if not graph.factors and not network.unfinished:
        return f"A graph of {size}. It answers questions of structure, and needs tables for those of probability."
    return f"A draft {kind} of {size}, with {counted(network.tables_needed, 'table')} still to fill in."


def _factorization(network: Network) -> str:
    """Spaces part its terms, so those within a name become underscores."""
    graph = network.graph
    names = ["_".join(name.split()) for name in graph.names]

    def joined(variables: Any) -> str:
        return ",".join(names[variable] for variable in variables)

    terms: Iterator[str]
    if graph.directed:
        parents = parent_lists(graph)
        order = TopologicalSorter(dict(enumerate(parents))).static_order()
        terms = (f"p({names[child]}{'|' * bool(parents[child])}{joined(parents[child])})" for child in order)
    else:
        scopes = [*(factor.scope for factor in graph.factors), *network.blank_scopes]
        terms = (f"φ({joined(scope)})" for scope in scopes)
    product = " ".join(islice(terms, MOST_LISTED)) + (" …" if next(terms, None) else "")
    return product if graph.directed else f"{product or 1} / Z"


def _edges(network: Network) -> Sheet:
    names, edges = pl.Series(network.graph.names), network.graph.edges
    return Sheet(
        pl.DataFrame({"from": names.gather(edges[:, 0]), "to": names.gather(edges[:, 1])}), "Edges", public=True
    )


def _variables(network: Network) -> Sheet:
    graph = network.graph
    columns: dict[str, Any] = {"variable": graph.names, **({"name": network.labels} if network.labels else {})}
    if graph.named_states or graph.factors:
        columns["states"] = [", ".join(states) for states in graph.states]
    return Sheet(pl.DataFrame({**columns, "edges": degrees(network)}), "Variables", public=True)


def _overview(network: Network) -> Chart:
    graph = network.graph
    shown = overview(network)
    if len(shown) == len(graph.names):
        return Chart(
            plain_figure(network, shown), "The whole graph", "Click a variable to see its neighbourhood.", public=True
        )
    caption = f"The {len(shown)} variables nearest to the one with the most edges, of {len(graph.names):,}."
    return Chart(plain_figure(network, shown), "Part of the graph", caption, public=True)
