"""Questions that a draft can answer too."""

import math
from itertools import pairwise

import numpy as np
import polars as pl
from rest_framework import serializers

from models_app.compute.errors import InputError, listed
from models_app.compute.graph import structure
from models_app.compute.graph.layout import layered_layout
from models_app.compute.graph.model import Factor
from models_app.figures.network import network as network_figure
from models_app.formats.writing import require_room
from models_app.kinds.contract import Change, Cost, Inputs, Question
from models_app.kinds.graphs.answers import answer, spoken, variable_frame
from models_app.kinds.graphs.drawing import MOST_CARDS, NEIGHBOURHOOD, drawing, plain_figure
from models_app.kinds.graphs.fields import VariableField
from models_app.kinds.graphs.listing import cells_shown, grid_frame
from models_app.kinds.graphs.model import Network, Unfinished
from models_app.kinds.options import LabelsField, Options
from models_app.report import Report
from models_app.wording import counted

_MOST_IN_TREE = 63


class NodeOptions(Options):
    node = VariableField(label="Variable", help_text="Its name or, in a family tree, a person's id or name.")


class NeighbourhoodOptions(NodeOptions):
    size = serializers.IntegerField(
        default=NEIGHBOURHOOD, min_value=1, max_value=MOST_CARDS, label="Variables", help_text="How many to include."
    )


class IndependenceOptions(Options):
    x = LabelsField(required=True, min_length=1, label="Does knowing", help_text="One or more variables.")
    y = LabelsField(required=True, min_length=1, label="Tell anything about", help_text="One or more other variables.")
    given = LabelsField(label="Once these are known", help_text="Variables whose states are already known, if any.")


def _search_cost(network: Network, inputs: Inputs) -> Cost:
    size = len(network.graph.names) + len(network.graph.edges)
    return Cost(size * 3e-7, size * 200)


def _independence(network: Network, inputs: Inputs) -> Report:
    x, y, given = (network.variables(inputs.options.get(field, ()), field) for field in ("x", "y", "given"))
    if shared := (set(x) & set(y)) | (set(given) & {*x, *y}):
        raise InputError(f"Name {listed(network.names(shared))} in only one of the three places.")
    path = structure.open_path(network.graph, x, y, given)
    known = f", once {spoken(network, given)} {'is' if len(given) == 1 else 'are'} known" if given else ""
    tells = "can tell something" if path else "tells nothing"
    finding = f"Knowing {spoken(network, x)} {tells} about {spoken(network, y)}{known}."
    if 1 < len(path) <= 20:
        finding += f" The influence runs along {_spelled(network, path)}."
    tables = {"path": ("An open path", variable_frame(network, path))} if path else {}
    return answer(finding if path else f"They are independent. {finding}", {"independent": not path}, tables)


def _spelled(network: Network, path: list[int]) -> str:
    edges = set(map(tuple, structure.edges_among(network.graph, np.array(path))[0].tolist()))
    place = {variable: index for index, variable in enumerate(path)}
    text = network.label(path[0])
    for start, end in pairwise(path):
        link = "—" if not network.graph.directed else "→" if (place[start], place[end]) in edges else "←"
        text += f" {link} {network.label(end)}"
    return text


def _blanket(network: Network, inputs: Inputs) -> Report:
    node = network.variable(inputs.options["node"], "node")
    blanket = structure.markov_blanket(network.graph, node)
    members, label = list(blanket), network.label(node)
    frame = variable_frame(network, members, relation=pl.Series(blanket.values(), dtype=pl.String))
    if not members:
        return answer(f"No other variable tells anything about {label}.", {"size": 0}, {"blanket": ("Blanket", frame)})
    shown = np.array([node, *members[: MOST_CARDS - 1]])
    caption = "" if len(shown) > len(members) else f"The first {len(shown) - 1} of {len(members):,}."
    return answer(
        f"Once you know {spoken(network, members)}, nothing else tells anything more about {label}.",
        {"size": len(members)},
        {"blanket": ("Blanket", frame)},
        {"blanket": (f"The Markov blanket of {label}", caption, plain_figure(network, shown, marked=0))},
    )


def _ancestors(network: Network, inputs: Inputs) -> Report:
    if not network.graph.directed:
        raise InputError("An undirected graph has no parents, and so no ancestors. Ask for a Markov blanket instead.")
    node = network.variable(inputs.options["node"], "node")
    family, generations = structure.ancestors(network.graph, node)
    count, depth, label = len(family) - 1, int(generations[-1]), network.label(node)
    summary = {"ancestors": count, "generations": depth}
    tables = {"ancestors": ("Ancestors", variable_frame(network, family[1:].tolist(), generation=generations[1:]))}
    if not count:
        return answer(f"{label} has no ancestors in this graph.", summary, tables)

    shown = family[:_MOST_IN_TREE][generations[:_MOST_IN_TREE] <= 8]
    edges = structure.edges_among(network.graph, shown)[0]
    layout = layered_layout(edges, np.full((len(shown), 2), [12.0, 0.0]), 40)
    tree = network_figure(
        [network.label(each) for each in shown], edges, layout, directed=True, marked=0, sideways=True
    )
    caption = "" if len(shown) > count else f"The nearest {len(shown) - 1}. The table lists all {count:,}."
    finding = f"{label} has {counted(count, 'ancestor')}, over {counted(depth, 'generation')}."
    return answer(finding, summary, tables, {"tree": (f"The ancestors of {label}", caption, tree)})


def _neighbourhood(network: Network, inputs: Inputs) -> Report:
    node = network.variable(inputs.options["node"], "node")
    near, distances = structure.neighbourhood(network.graph, node, inputs.options["size"])
    return answer(
        f"The {counted(len(near), 'variable')} nearest to {network.label(node)}, counting itself.",
        {"variables": len(near)},
        {"neighbourhood": ("Neighbourhood", variable_frame(network, near.tolist(), distance=distances))},
        page={"drawing": drawing(network, near)},
    )


def _factors_of(network: Network, inputs: Inputs) -> list[Factor]:
    node, graph = network.variable(inputs.options["node"], "node"), network.graph
    return [factor for factor in graph.factors if node in factor.scope[-1 if graph.directed else 0 :]]


def _table_cost(network: Network, inputs: Inputs) -> Cost:
    entries = sum(cells_shown(network.graph, factor) * len(factor.scope) for factor in _factors_of(network, inputs))
    return Cost(entries * 2e-8, entries * 24)


def _table(network: Network, inputs: Inputs) -> Report:
    factors, label = _factors_of(network, inputs), network.label(network.variable(inputs.options["node"], "node"))
    tables = {}
    for position, factor in enumerate(factors, 1):
        *parents, child = factor.scope
        given = f", given {spoken(network, parents)}" if parents else ""
        title = f"{network.label(child)}{given}" if network.graph.directed else spoken(network, factor.scope)
        frame = grid_frame(network, factor)
        tables["table" if position == 1 else f"table_{position}"] = (title, frame)
    finding = f"{label} has {counted(len(factors), 'table')}." if factors else f"{label} has no table yet."
    return answer(finding, {"tables": len(factors)}, tables)


def _moralise_cost(network: Network, inputs: Inputs) -> Cost:
    graph = network.graph
    if not graph.directed:
        raise InputError("This graph is undirected already.")
    require_room(graph, graph.factors)
    pairs = float((np.bincount(graph.edges[:, 1], minlength=1).astype(float) ** 2).sum())
    cells = sum(math.prod(graph.shape(factor.scope)) for factor in graph.factors)
    return Cost(2.0 + pairs * 1e-6, pairs * 100 + cells * 24)


def _moralise(network: Network, inputs: Inputs) -> Network:
    graph = network.graph
    moral = structure.moralised(graph)
    added = counted(len(moral.edges) - len(graph.edges), "edge")
    note = f"This is the moral graph of a directed one. Joining the parents of each child added {added}."
    parents = structure.parent_lists(graph)
    # A root's table covers no edge, so nothing else would show that it is still missing.
    families = [(*parents[child], child) for child in graph.unfilled.tolist() if graph.factors]
    blanks = tuple(Unfinished.of(scope, {"scope": network.names(scope), "rule": "table"}) for scope in families)
    return Network(moral, network.labels, (note,), blanks)


OPERATIONS: tuple[Question[Network] | Change[Network], ...] = (
    Question(
        "independence",
        "Are they independent?",
        "Whether the edges let some variables tell anything about others (d-separation, or separation).",
        IndependenceOptions,
        _search_cost,
        _independence,
        public=True,
    ),
    Question(
        "blanket",
        "Markov blanket",
        "The few variables that, once known, make all the others irrelevant to this one.",
        NodeOptions,
        _search_cost,
        _blanket,
        public=True,
    ),
    Question(
        "ancestors",
        "Ancestors",
        "A variable's parents, their parents and so on, drawn as a family tree.",
        NodeOptions,
        _search_cost,
        _ancestors,
        public=True,
    ),
    Question(
        "neighbourhood",
        "Neighbourhood",
        "The variables that are fewest edges away from this one.",
        NeighbourhoodOptions,
        _search_cost,
        _neighbourhood,
        public=True,
    ),
    Question(
        "table", "Show a table", "The numbers behind one variable.", NodeOptions, _table_cost, _table, public=True
    ),
    Change(
        "moralise",
        "Make it undirected",
        "Save the moral graph as a new model: parents of a child are joined, and the distribution stays the same.",
        Options,
        _moralise_cost,
        _moralise,
        saves_as="graphs",
    ),
    Change(
        "detach",
        "Edit the tables by hand",
        "Save a version that keeps the learned numbers but not the dataset. Editing it then opens its tables.",
        Options,
        _search_cost,
        lambda network, inputs: Network(network.graph, network.labels, factors_on=network.factors_on),
    ),
)
