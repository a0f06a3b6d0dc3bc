"""Edges as people type them: `a -> c; b -> c`, `a, b -> c` or `a -- b -- d`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from models_app.compute.arrays import Ints
from models_app.compute.errors import InputError, quoted
from models_app.compute.graph.model import Graph
from models_app.compute.graph.structure import distinct_edges
from models_app.formats.assembly import tidy
from models_app.formats.scanner import STRING, in_quotes, unquoted

MAX_TYPED_EDGES = 5_000_000

# Word processors turn -> and -- into arrows and long dashes. A lone en dash is left alone, as in "1914–18".
ARROW = r"<[-–—]++>|↔|[-–—]++>|[→⟶➔]|<[-–—]++|[←⟵]|[-–—]{2,}+|—|(?<=\s)–(?=\s)"
_TOKEN = re.compile(
    rf"[^\S\r\n]*+(?:(?P<comment>#(?!\w)[^\r\n]*+|//[^\r\n]*+)|(?P<end>[;；\r\n]|\Z)|(?P<comma>[,，])|(?P<arrow>{ARROW})"
    rf"|(?P<quoted>{STRING}|“[^“”]*+”)|(?P<name>(?:\w++|(?!{ARROW}|(?<=\s)#\s)[^;；\r\n,，\"])++)|(?P<stray>.))",
    re.DOTALL,
)
_NOT_AN_ARROW = re.compile(r"\s[-~]\s|>(?!=?\s?\d)|=>|[<-]\Z|\A-(?!\d)|[{}|]|\]\[")
_PLAIN_NAME = re.compile(r"\w+([ .-]\w+)*\Z")
_HOW = "Write an edge as a -> b, or as a -- b if it has no direction, and put quotes around a name with punctuation."


@dataclass(frozen=True)
class TypedEdges:
    """directed: None where there are only lone variables."""

    names: tuple[str, ...]
    edges: Ints
    directed: bool | None


def read_edges(text: str) -> TypedEdges:
    index: dict[str, int] = {}
    pairs: list[tuple[int, int]] = []
    first_of: dict[bool, str] = {}
    for statement, groups, arrows in _statements(text):
        numbered = [[index.setdefault(name, len(index)) for name in group] for group in groups]
        for (left, right), arrow in zip(pairwise(numbered), arrows, strict=True):
            backward, forward = arrow[0] in "<←⟵↔", arrow[-1] in ">→⟶➔↔"
            if backward and forward:
                raise InputError(f"{quoted(statement)} points both ways, which is a cycle. {_HOW}")
            if len(pairs) + len(left) * len(right) > MAX_TYPED_EDGES:
                raise InputError(f"The text is past the limit of {MAX_TYPED_EDGES:,} edges. Upload them as a table.")
            first_of.setdefault(backward or forward, statement)
            pairs += [(end, start) if backward else (start, end) for start in left for end in right]
        if len(first_of) > 1:
            raise InputError(
                f"A graph is either directed or undirected, but {quoted(first_of[True])} has an arrow and "
                f"{quoted(first_of[False])} has an edge without one."
            )
    directed = next(iter(first_of), None)
    return TypedEdges(tuple(index), distinct_edges(np.array(pairs, np.int64).reshape(-1, 2), bool(directed)), directed)


def _statements(text: str) -> Iterator[tuple[str, list[list[str]], list[str]]]:
    """Each as it was typed, with its groups of names and the arrows between them."""
    start, shape, arrows = 0, [], []
    groups: list[list[str]] = [[]]
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup or ""
        if kind == "stray":
            raise InputError(f"The quotation mark in {quoted(text[start : token.end() + 20].strip())} is never closed.")
        if kind == "arrow":
            arrows.append(token[kind])
            groups.append([])
        elif kind in ("name", "quoted"):
            groups[-1].append(_name(token[kind], kind == "quoted"))
        if kind not in ("end", "comment"):
            shape.append(kind[0].replace("q", "n"))
            continue
        if shape:
            statement = text[start : token.start()].strip()
            _check_shape(statement, "".join(shape))
            yield statement, groups, arrows
        start, shape, arrows, groups = token.end(), [], [], [[]]


def _name(typed: str, is_quoted: bool) -> str:
    name = tidy((unquoted(typed) if typed[0] == '"' else typed[1:-1]) if is_quoted else " ".join(typed.split()))
    if not name or (not is_quoted and (_NOT_AN_ARROW.search(name) or name.count("(") != name.count(")"))):
        raise InputError(f"{quoted(typed.strip())} is neither a name nor an edge. {_HOW}")
    return name


def _check_shape(statement: str, shape: str) -> None:
    """`shape` has a letter for each name, arrow and comma. A list of names may only open or close a statement."""
    if shape == "nan" or re.fullmatch(r"n|n(cn)*+(an)++(cn)*+c?", shape):
        return
    if re.search(r"an(cn)++a", shape):
        raise InputError(f"{quoted(statement)} can be read in two ways. Part edges with ; or a new line, not a comma.")
    raise InputError(f"{quoted(statement)} is not a whole edge. {_HOW}")


def write_edges(graph: Graph) -> str:
    """An edge a line, and then each variable that has none."""
    names = [name if _PLAIN_NAME.match(name) else in_quotes(name) for name in graph.names]
    link = "->" if graph.directed else "--"
    lone = np.setdiff1d(np.arange(len(names)), graph.edges)
    edges = (f"{names[start]} {link} {names[end]}" for start, end in graph.edges.tolist())
    return "\n".join([*edges, *(names[variable] for variable in lone)])
