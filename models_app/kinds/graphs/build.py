"""A graph from typed edges and tables, from a file, or from a dataset."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import orjson

from models_app.compute.errors import InputError, listed, quoted
from models_app.compute.graph.model import DEFAULT_STATES
from models_app.compute.graph.structure import parent_lists
from models_app.formats.assembly import Assembly, Reading
from models_app.formats.edge_text import MAX_TYPED_EDGES, TypedEdges, read_edges, write_edges
from models_app.kinds.contract import Cost, Inputs
from models_app.kinds.graphs.drawing import is_bare
from models_app.kinds.graphs.factors import add_factor, as_option, has_blanks
from models_app.kinds.graphs.files import read_edge_table, read_file
from models_app.kinds.graphs.learning import learn
from models_app.kinds.graphs.learning_options import estimate_learning
from models_app.kinds.graphs.model import Network, Unfinished
from models_app.kinds.graphs.page import MOST_LISTED
from models_app.kinds.graphs.scenario import inference_cost

_MOST_SEARCHED_FOR_CLIQUES = 100_000
_QUICK_TO_READ = 0.05
_UNKNOWN_INFERENCE = Cost(seconds=2.0)


def estimate(inputs: Inputs) -> Cost:
    """A field's log Z is found as it is saved, and what that costs is known only once the graph has been read."""
    if inputs.table and inputs.options.get("edge_list"):
        return Cost(inputs.table.rows * 3e-6, inputs.table.rows * 600)
    reading = _reading_cost(inputs)
    if inputs.table:
        return reading + estimate_learning(inputs)
    if not inputs.file and (not inputs.options.get("factors") or _begins_directed(inputs.options)):
        return reading
    if reading.seconds > _QUICK_TO_READ:
        return reading + _UNKNOWN_INFERENCE
    network = fit(inputs)
    return reading if network.graph.directed or network.tables_needed else reading + inference_cost(network)


def _begins_directed(options: dict[str, Any]) -> bool:
    """One arrow makes a graph directed, or else refused."""
    try:
        return bool(options.get("directed") or read_edges(options.get("edges", "")[:200].partition("\n")[0]).directed)
    except InputError:
        return False


def _reading_cost(inputs: Inputs) -> Cost:
    if inputs.file:
        size = len(inputs.file.content) * (20 if inputs.file.content.startswith((b"\x1f\x8b", b"PK")) else 1)
        return Cost(size * 1.5e-7, size * 50)
    edges, factors = inputs.options.get("edges", ""), inputs.options.get("factors", [])
    cells = sum(len(part.get("values", ())) for factor in factors for part in (factor, *factor.get("features", ())))
    # A line such as "a, b, c -> d, e, f" makes an edge for each pair.
    crossed = min(MAX_TYPED_EDGES, sum(line.count(",") ** 2 / 4 for line in edges.split("\n")))
    work = len(edges) + crossed + len(factors) * 100 + cells / 10
    return Cost(work * 1e-6, work * 200)


def fit(inputs: Inputs) -> Network:
    options, table, directed = inputs.options, inputs.table, inputs.options.get("directed") is not False
    if table and options.get("edge_list"):
        return _from_reading(
            read_edge_table(table.select(options.get("where"), options.get("recode")), directed), options
        )
    given = None
    if inputs.file:
        given = _from_reading(read_file(inputs.file, directed), options)
    elif any(options.get(name) for name in ("edges", "variables", "factors")):
        given = _typed(options)
    if table:
        graph, learned = learn(inputs, given.graph if given else None)
        return Network(graph, notes=given.notes if given else (), learned=learned)
    if given is None:
        raise InputError("Type some edges, such as rain -> wet grass, or choose a file or a dataset.", "edges")
    return given


def _from_reading(reading: Reading, options: dict[str, Any]) -> Network:
    factors_on = options["factors_on"] if len(reading.graph.edges) <= _MOST_SEARCHED_FOR_CLIQUES else "edges"
    return Network(reading.graph, reading.labels, reading.notes, factors_on=factors_on)


def _typed(options: dict[str, Any]) -> Network:
    try:
        typed = read_edges(options.get("edges", ""))
        directed = _is_directed(typed, options)
        assembly = _declared(typed, options, directed)
        edges = np.array([assembly.index[name] for name in typed.names], np.int64)[typed.edges]
        bare = assembly.finish(edges).graph
    except InputError as error:
        raise InputError(error.message, error.field or "edges") from None
    try:
        parents = parent_lists(bare) if directed and len(edges) and options.get("factors") else None
        unfinished = _add_factors(assembly, options.get("factors", []), parents)
        reading = assembly.finish(edges)
    except InputError as error:
        raise InputError(error.message, "factors") from None
    network = Network(reading.graph, reading.labels, reading.notes, unfinished, options["factors_on"])
    if len(edges) and len(added := reading.graph.edges[len(edges) :]):
        spelled = listed(" -- ".join(network.names(edge)) for edge in added)
        return replace(
            network, notes=(*network.notes, f"Added {spelled}, since variables that share a table are joined.")
        )
    return network


def _is_directed(typed: TypedEdges, options: dict[str, Any]) -> bool:
    chosen = options.get("directed")
    if typed.directed is not None and chosen not in (None, typed.directed):
        raise InputError("The edges say otherwise: -> is directed, and -- is not.", "directed")
    return chosen is not False if typed.directed is None else typed.directed


def _declared(typed: TypedEdges, options: dict[str, Any], directed: bool) -> Assembly:
    assembly, states, labels = Assembly(directed), options.get("variables", {}), options.get("labels", {})
    mentioned = typed.names or [name for factor in options.get("factors", []) for name in factor["scope"]]
    try:
        for name in dict.fromkeys([*states, *mentioned]):
            assembly.declare(name, states.get(name, DEFAULT_STATES), labels.get(name, ""))
            if len(set(named := assembly.states[-1])) < len(named):
                raise InputError(f"The variable {quoted(name)} has two states of the same name.")
    except InputError as error:
        raise InputError(error.message, "variables") from None
    if strange := labels.keys() - assembly.index.keys():
        raise InputError(f"There is no variable {quoted(min(strange))} to show a name for.", "labels")
    if typed.names and (alone := states.keys() - set(typed.names)):
        assembly.notes.append(f"No edge mentions {listed(sorted(alone))}, which therefore stands alone.")
    if typed.directed is None and (dashed := [name for name in typed.names if "-" in name]):
        assembly.notes.append(f"One dash makes no edge, so each of {listed(dashed)} is a variable. Write -- or ->.")
    spellings = Counter(map(str.casefold, assembly.names))
    if twins := [name for name in assembly.names if len(name) > 1 and spellings[name.casefold()] > 1]:
        assembly.notes.append(f"{listed(twins)} differ only in capitals, and are separate variables.")
    return assembly


def _add_factors(
    assembly: Assembly, factors: list[dict[str, Any]], parents: list[list[int]] | None
) -> tuple[Unfinished, ...]:
    """Those that have blanks are handed back. `parents` is what typed arrows say that each table must match."""
    unfinished = []
    for given in factors:
        scope = assembly.scope(given["scope"])
        if parents and set(scope[:-1]) != set(parents[scope[-1]]):
            family = listed(assembly.names[variable] for variable in (*parents[scope[-1]], scope[-1]))
            raise InputError(
                f"{assembly.title(scope)} needs the scope {family}: its parents and then itself. "
                f"It has {listed(given['scope'])}."
            )
        if has_blanks(given):
            unfinished.append(Unfinished.of(scope, given))
        else:
            add_factor(assembly, scope, given)
    return tuple(unfinished)


def editable(network: Network) -> dict[str, Any] | None:
    """The options that define this very graph by hand. A learned one is learned again, from its own options."""
    if network.learned:
        return None
    graph = network.graph
    # Listing the variables keeps their order, which for a large family tree is not worth the weight.
    is_only_edges = is_bare(network) and len(graph.names) > MOST_LISTED
    factors = [as_option(graph, factor) for factor in graph.factors]
    return {
        "edges": write_edges(graph),
        "directed": graph.directed,
        "variables": {} if is_only_edges else dict(zip(graph.names, map(list, graph.states), strict=True)),
        "factors": [*factors, *(orjson.loads(factor.typed) for factor in network.unfinished)],
        "labels": {name: label for name, label in zip(graph.names, network.labels, strict=False) if label},
        "factors_on": network.factors_on,
    }
