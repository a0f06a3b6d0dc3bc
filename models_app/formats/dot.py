"""Graphviz's DOT, which holds edges and no tables."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from models_app.compute.graph.model import Graph
from models_app.formats.assembly import Assembly, Reading, tidy
from models_app.formats.scanner import C_COMMENTS, Scanner, in_quotes, unquoted


def read_dot(text: str) -> Reading:
    scanner = Scanner(text, C_COMMENTS + r"|#[^\n]*+")
    scanner.skips("strict")
    assembly = Assembly(directed=scanner.take().lower() == "digraph")
    edges: list[tuple[int, int]] = []
    scanner.through("{")
    while not scanner.skips("}"):
        if scanner.skips(";"):
            continue
        if any(scanner.skips(keyword) for keyword in ("graph", "node", "edge")):
            _read_attributes(scanner)
            continue
        chain = [_read_name(scanner)]
        if scanner.skips("="):
            scanner.take()
            continue
        while scanner.skips("->" if assembly.directed else "--"):
            chain.append(_read_name(scanner))
        nodes = [assembly.index[name] if name in assembly.index else assembly.declare(name) for name in chain]
        edges += pairwise(nodes)
        if (label := _read_attributes(scanner).get("label")) and len(nodes) == 1:
            assembly.labels[nodes[0]] = label
    return assembly.finish(np.array(edges, np.int64).reshape(-1, 2))


def _read_name(scanner: Scanner) -> str:
    token = scanner.take()
    if token.lower() in ("subgraph", "->", "--", *"{}()[]|,;="):
        raise scanner.unexpected(token, "the name of a node")
    return tidy(unquoted(token))


def _read_attributes(scanner: Scanner) -> dict[str, str]:
    attributes = {}
    while scanner.skips("["):
        while not scanner.skips("]"):
            key = scanner.take()
            if scanner.skips("="):
                attributes[key] = unquoted(scanner.take())
    return attributes


def write_dot(graph: Graph, labels: Sequence[str] = ()) -> str:
    names, link = [in_quotes(name) for name in graph.names], "->" if graph.directed else "--"
    shown = [f" [label={in_quotes(label)}]" if label else "" for label in labels or [""] * len(names)]
    lines = [f"{'digraph' if graph.directed else 'graph'} markovsite {{"]
    lines += [f"  {name}{label};" for name, label in zip(names, shown, strict=True)]
    lines += [f"  {names[start]} {link} {names[end]};" for start, end in graph.edges.tolist()]
    return "\n".join([*lines, "}\n"])
