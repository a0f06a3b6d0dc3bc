"""Hugin's NET language."""

import numpy as np

from models_app.compute.errors import listed, quoted
from models_app.compute.graph.model import Graph
from models_app.formats.assembly import Assembly, Reading, influence_diagram, numbers
from models_app.formats.scanner import Scanner, in_quotes, unquoted, words
from models_app.formats.writing import TRUE_NAME, families, identifiers, number_rows

_BRACKETS = str.maketrans("()", "  ")


def read_net(text: str) -> Reading:
    scanner, assembly = Scanner(text, r"%[^\n]*+"), Assembly()
    names: dict[str, str] = {}
    potentials: list[tuple[list[str], str]] = []
    if in_class := scanner.skips("class"):
        scanner.through("{")
    while not scanner.skips("}") if in_class else scanner.peek():
        match keyword := scanner.take().lower():
            case "net":
                _read_attributes(scanner)
            case "node":
                node, attributes = scanner.take(), _read_attributes(scanner)
                names[node] = unquoted(attributes.get(TRUE_NAME, node))
                states = words(attributes.get("states", "").removeprefix("(").removesuffix(")"))
                if not any(states):
                    states = words(attributes.get("state_values", "").translate(_BRACKETS))[: len(states)]
                assembly.declare(names[node], states, unquoted(attributes.get("label", "")))
            case "potential":
                potentials.append((_read_family(scanner), _read_attributes(scanner).get("data", "")))
            case "decision" | "utility":
                raise influence_diagram(scanner.take(), keyword)
            case "continuous" | "function" | "instance":
                raise scanner.error(
                    f"The network has a node of the kind {quoted(keyword)}. Only discrete ones can be read."
                )
            case _ if in_class and scanner.skips("="):
                scanner.through(";")
            case _ if keyword != "discrete":
                raise scanner.unexpected(keyword, "'node' or 'potential'")
    if scanner.peek():
        raise scanner.error("The file holds more than one class. Save the network on its own.")
    _add_tables(assembly, [([names.get(node, node) for node in family], data) for family, data in potentials])
    return assembly.finish()


def _read_attributes(scanner: Scanner) -> dict[str, str]:
    scanner.expect("{")
    attributes = {}
    while not scanner.skips("}"):
        key = scanner.take()
        scanner.expect("=")
        attributes[key] = scanner.through(";").strip()
    return attributes


def _read_family(scanner: Scanner) -> list[str]:
    scanner.expect("(")
    child, _, parents = scanner.through(")").partition("|")
    if len(words(child)) != 1:
        raise scanner.error("A potential must be that of one node, given its parents.")
    return [*words(parents), *words(child)]


def _add_tables(assembly: Assembly, potentials: list[tuple[list[str], str]]) -> None:
    scaled = []
    for family, data in potentials:
        scope = assembly.scope(family)
        if not data:
            continue
        given = numbers(data.translate(_BRACKETS), assembly.title(scope))
        values = assembly.shaped(scope, given, assembly.reserve(scope))
        # Hugin takes each row as weights, whatever they sum to.
        if ((values >= 0) & (values < 1e300)).all():
            totals = values.sum(axis=-1, keepdims=True)
            if np.abs(totals - 1).max() > 1e-5:
                scaled.append(family[-1])
                values = values / np.where(totals > 0, totals, 1)
        assembly.add_shaped(scope, values)
    if scaled:
        assembly.notes.append(f"Rows of {listed(scaled)} did not sum to 1. They were scaled to, as Hugin does.")


def write_net(graph: Graph) -> str:
    nodes, lines = identifiers(graph.names), ["net", "{", "}"]
    for node, name, states in zip(nodes, graph.names, graph.states, strict=True):
        lines += [f"node {node}", "{", f"  states = ({' '.join(map(in_quotes, states))});"]
        lines += [f"  {key} = {in_quotes(name)};" for key in ("label", TRUE_NAME) if node != name]
        lines.append("}")
    for child, parents, table in families(graph, "NET"):
        given = f" | {' '.join(nodes[parent] for parent in parents)}" if parents else ""
        nested = [f"({row})" for row in number_rows(table)]
        for size in table.shape[-2::-1]:
            nested = ["(" + "\n    ".join(nested[start : start + size]) + ")" for start in range(0, len(nested), size)]
        lines += [f"potential ({nodes[child]}{given})", "{", f"  data = {nested[0]};", "}"]
    return "\n".join(lines) + "\n"
