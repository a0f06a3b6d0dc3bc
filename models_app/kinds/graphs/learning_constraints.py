"""The edges that a search must and must not find."""

import re
from math import prod
from typing import Any

import numpy as np

from models_app.compute.arrays import Ints
from models_app.compute.errors import InputError, quoted, unknown
from models_app.compute.graph.model import Graph
from models_app.compute.graph.scores import MAX_FAMILY_CELLS
from models_app.compute.graph.search import Search
from models_app.compute.graph.structure import find_cycle
from models_app.formats.edge_text import read_edges
from models_app.intake.column import name_key

_BDEU_ROWS = 10.0
_ANY = "*"
_NO_EDGES = np.zeros((0, 2), np.int64)
_STATEMENT = re.compile(r'(?:"[^"]*"|[^;\r\n])+')
"""Each is read apart, since arrows and plain edges may be mixed here."""


def search_of(variables: Graph, options: dict[str, Any]) -> Search:
    required, forbidden = (
        np.concatenate(
            [_NO_EDGES, *(_edges(variables, text, field) for text in _STATEMENT.findall(options.get(field, "")))]
        )
        for field in ("required", "forbidden")
    )
    prior = _BDEU_ROWS if options["score"] == "bdeu" else 0.0
    search = Search(
        np.unique(required, axis=0), forbidden, options["max_parents"], prior, options["restarts"], options["seed"]
    )
    _check(variables, search)
    return search


def _edges(variables: Graph, text: str, field: str) -> Ints:
    try:
        typed = read_edges(text)
    except InputError as error:
        raise InputError(error.message, field) from None
    meant = {_ANY: list(range(len(variables.names)))}
    meant |= {name_key(name): [variable] for variable, name in enumerate(variables.names)}
    for position, name in enumerate(typed.names):
        if name_key(name) not in meant:
            raise unknown("variable", name, variables.names, field)
        if position not in typed.edges:
            raise InputError(f"{quoted(name)} is not a whole edge. Write one as a -> b.", field)
    ends = [meant[name_key(name)] for name in typed.names]
    pairs = [(one, other) for start, end in typed.edges for one in ends[start] for other in ends[end] if one != other]
    edges = np.array(pairs, np.int64).reshape(-1, 2)
    if not pairs or (typed.directed and variables.directed):
        return edges
    if field == "forbidden":
        return np.concatenate([edges, edges[:, ::-1]])
    if variables.directed:
        raise InputError("Say which way a required edge points, as in a -> b.", field)
    return np.sort(edges, axis=1)


def _check(variables: Graph, search: Search) -> None:
    names = variables.names
    if cycle := find_cycle(len(names), search.required):
        raise InputError(f"The required edges make a cycle: {' -> '.join(names[at] for at in cycle)}.", "required")
    for start, end in search.required[np.isin(search.required @ [len(names), 1], search.forbidden @ [len(names), 1])]:
        raise InputError(f"{quoted(f'{names[start]} -> {names[end]}')} is both required and forbidden.", "forbidden")
    for child in np.unique(search.required[:, 1]).tolist():
        parents = search.required[search.required[:, 1] == child, 0].tolist()
        if len(parents) > search.most_parents:
            raise InputError(
                f"The required edges give {quoted(names[child])} more parents than the {search.most_parents} allowed.",
                "max_parents",
            )
        if prod(variables.shape([*parents, child])) > MAX_FAMILY_CELLS:
            raise InputError(
                f"The required edges give {quoted(names[child])} a table of over {MAX_FAMILY_CELLS:,} cells.",
                "required",
            )
