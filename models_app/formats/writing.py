"""What the writers share."""

import math
import re
from collections.abc import Iterator, Sequence
from graphlib import TopologicalSorter

import numpy as np

from models_app.compute.arrays import Floats
from models_app.compute.errors import InputError, quoted
from models_app.compute.graph.model import MAX_SCOPE, MAX_TABLE_CELLS, Factor, Graph
from models_app.formats.assembly import MAX_CELLS

TRUE_NAME = "markovsite_name"
"""The attribute that keeps a name which the format's own identifiers cannot spell."""


def require_room(graph: Graph, factors: Sequence[Factor]) -> None:
    """Refuse factors that would be too large as plain tables, as a noisy-OR of many causes can be."""
    cells = [math.prod(graph.shape(factor.scope)) for factor in factors]
    for factor, count in zip(factors, cells, strict=True):
        if count > MAX_TABLE_CELLS or len(factor.scope) > MAX_SCOPE:
            raise InputError(f"Written out in full, the table of {quoted(graph.names[factor.scope[-1]])} is too large.")
    if sum(cells) > MAX_CELLS:
        raise InputError(f"Written out in full, the tables are past the limit of {MAX_CELLS:,} cells.")


def parents_first(graph: Graph, form: str) -> list[Factor]:
    """The factors of a finished Bayesian network."""
    if not graph.directed:
        raise InputError(f"{form} holds only directed graphs. Export this one as UAI or DOT.")
    by_child = {factor.scope[-1]: factor for factor in graph.factors}
    order = TopologicalSorter({child: factor.scope[:-1] for child, factor in by_child.items()}).static_order()
    return [by_child[child] for child in order]


def families(graph: Graph, form: str) -> Iterator[tuple[int, tuple[int, ...], Floats]]:
    """Each variable with its parents and its full table."""
    factors = parents_first(graph, form)
    require_room(graph, factors)
    return ((factor.scope[-1], factor.scope[:-1], graph.table(factor)) for factor in factors)


def number_rows(table: Floats, separator: str = " ") -> list[str]:
    """With every digit that reading them back needs."""
    return [separator.join(map(repr, row)) for row in np.reshape(table, (-1, table.shape[-1])).tolist()]


def identifiers(names: Sequence[str]) -> list[str]:
    """Distinct names of ASCII letters, digits and underscores, as near to those given as may be."""
    taken: dict[str, None] = {}
    for position, name in enumerate(names):
        plain = re.sub(r"\W", "_", name, flags=re.ASCII)
        plain = plain if plain[0].isalpha() else f"x{plain}"
        while plain in taken:
            plain += f"_{position}"
        taken[plain] = None
    return list(taken)
