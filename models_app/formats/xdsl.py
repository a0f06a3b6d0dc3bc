"""GeNIe's XDSL: full tables, deterministic nodes and noisy-MAX."""

from xml.etree.ElementTree import Element

import numpy as np

from models_app.compute.errors import InputError, quoted, unknown
from models_app.compute.graph.model import Factor, Graph, NoisyFactor
from models_app.formats.assembly import Assembly, Reading, influence_diagram, numbers
from models_app.formats.markup import add, xml_text
from models_app.formats.writing import TRUE_NAME, identifiers, number_rows, parents_first, require_room


def read_xdsl(root: Element) -> Reading:
    if root.find("dynamic") is not None:
        raise InputError("This is a dynamic network. Unroll it in GeNIe, and save that.")
    nodes, assembly, names = root.findall("nodes/*"), Assembly(), {}
    labels = {node.get("id"): node.findtext("name", "") for node in root.iterfind("extensions//node")}
    for node in nodes:
        key = node.get("id", "")
        if node.tag in ("decision", "utility", "mau"):
            raise influence_diagram(key, "decision" if node.tag == "decision" else "utility")
        if node.tag not in _READERS:
            raise InputError(f"The node {quoted(key)} is of the kind {quoted(node.tag)}, which cannot be read.")
        kept = {each.get("id"): each.text or "" for each in node.iterfind("property")}
        states = [kept.get(f"{TRUE_NAME}_{at}", state.get("id", "")) for at, state in enumerate(node.iterfind("state"))]
        names[key] = kept.get(TRUE_NAME, key)
        assembly.declare(names[key], states, labels.get(key, ""))
    for node in nodes:
        family = [*node.findtext("parents", "").split(), node.get("id", "")]
        _READERS[node.tag](node, assembly, assembly.scope(names.get(key, key) for key in family))
    return assembly.finish()


def _read_table(node: Element, assembly: Assembly, scope: tuple[int, ...]) -> None:
    assembly.add_table(scope, numbers(node.findtext("probabilities", ""), assembly.title(scope)))


def _read_deterministic(node: Element, assembly: Assembly, scope: tuple[int, ...]) -> None:
    position = {state.get("id"): index for index, state in enumerate(node.iterfind("state"))}
    results = node.findtext("resultingstates", "").split()
    if strange := set(results) - set(position):
        raise unknown(f"state of {quoted(node.get('id'))} called", min(strange), position)
    shape = assembly.reserve(scope)
    chosen = assembly.shaped(scope, np.array([position[state] for state in results]), shape[:-1])
    assembly.add_shaped(scope, (chosen[..., None] == np.arange(shape[-1])).astype(np.float64))


def _read_noisy_max(node: Element, assembly: Assembly, scope: tuple[int, ...]) -> None:
    """`parameters` has a row for each state of each parent, in the order that `strengths` gives, and then the leak."""
    title = assembly.title(scope)
    ranked, leak = assembly.causes_and_leak(scope, numbers(node.findtext("parameters", ""), title))
    strengths, causes = numbers(node.findtext("strengths", ""), title), []
    for parent, rows in zip(scope, ranked, strict=False):
        order, strengths = np.split(strengths, [len(rows)])
        if sorted(order) != [*range(len(rows))]:
            raise InputError(f"{title} does not rank the states of {quoted(assembly.names[parent])}.")
        causes.append(rows[np.argsort(order)])
    assembly.factors.append(NoisyFactor(scope, "noisy-max", tuple(causes), leak, tuple(range(len(leak)))[::-1]))


_READERS = {"cpt": _read_table, "deterministic": _read_deterministic, "noisymax": _read_noisy_max}


def _fits_noisy_max(factor: Factor) -> bool:
    """GeNIe ranks the child's states from the strongest, and wants a state of each parent that has no effect."""
    return (
        isinstance(factor, NoisyFactor)
        and factor.order == tuple(range(len(factor.order)))[::-1]
        and all(cause[:, -1].max() == 1 for cause in factor.causes)
    )


def write_xdsl(graph: Graph) -> str:
    factors, keys = parents_first(graph, "XDSL"), identifiers(graph.names)
    require_room(graph, [factor for factor in factors if not _fits_noisy_max(factor)])
    root = Element("smile", version="1.0", id="markovsite")
    nodes = add(root, "nodes")
    for factor in factors:
        *parents, child = factor.scope
        node = add(nodes, "noisymax" if _fits_noisy_max(factor) else "cpt", id=keys[child])
        _write_names(node, graph.names[child], graph.states[child])
        if parents:
            add(node, "parents", " ".join(keys[parent] for parent in parents))
        if isinstance(factor, NoisyFactor) and node.tag == "noisymax":
            orders = [np.argsort(cause[:, -1], kind="stable") for cause in factor.causes]
            rows = np.vstack([*(cause[order] for cause, order in zip(factor.causes, orders, strict=True)), factor.leak])
            add(node, "strengths", " ".join(str(state) for order in orders for state in order))
            add(node, "parameters", " ".join(number_rows(rows)))
        else:
            add(node, "probabilities", " ".join(number_rows(graph.table(factor))))
    return xml_text(root)


def _write_names(node: Element, name: str, states: tuple[str, ...]) -> None:
    keys = identifiers(states)
    for key in keys:
        add(node, "state", id=key)
    if name != node.get("id"):
        add(node, "property", name, id=TRUE_NAME)
    for position, (key, state) in enumerate(zip(keys, states, strict=True)):
        if key != state:
            add(node, "property", state, id=f"{TRUE_NAME}_{position}")
