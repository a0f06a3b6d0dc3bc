"""The format of the UAI inference competitions. It has no names: variables and states go by their index from 0."""

import re

import numpy as np

from models_app.compute.arrays import Floats
from models_app.compute.errors import InputError
from models_app.compute.graph.model import Graph
from models_app.formats.assembly import MAX_STATES, Assembly, Reading, numbers
from models_app.formats.writing import number_rows, parents_first, require_room

_MAX_TOTAL_STATES = 2_000_000


class _Numbers:
    def __init__(self, text: str) -> None:
        self.left = numbers(text, "The file")

    def take(self, count: int) -> Floats:
        if count > len(self.left):
            raise InputError("The file ends too soon.")
        taken, self.left = self.left[:count], self.left[count:]
        return taken

    def whole(self, what: str, most: int) -> int:
        value = float(self.take(1)[0])
        if not (value.is_integer() and 0 <= value <= most):
            raise InputError(f"The file gives {value:g} as {what}, which must be a whole number from 0 to {most:,}.")
        return int(value)

    def count(self, what: str) -> int:
        return self.whole(f"the number of {what}", 10**9)


def read_uai(text: str) -> Reading:
    kind, body = re.sub(r"#[^\r\n]*+", " ", text).split(maxsplit=1)
    assembly, stream = Assembly(directed=kind.upper() == "BAYES"), _Numbers(body)
    sizes = [stream.whole("a number of states", MAX_STATES) for _ in range(stream.count("variables"))]
    if sum(sizes) > _MAX_TOTAL_STATES:
        raise InputError(f"The variables together are past the limit of {_MAX_TOTAL_STATES:,} states.")
    for variable, size in enumerate(sizes):
        assembly.declare(str(variable), map(str, range(size)))
    scopes = [
        [str(stream.whole("a variable", len(sizes) - 1)) for _ in range(stream.count("variables in a factor"))]
        for _ in range(stream.count("factors"))
    ]
    for names in scopes:
        values = stream.take(stream.count("entries in a table"))
        if not names and sizes and len(values) == 1 and not assembly.directed:
            # A constant still counts toward the partition function.
            names, values = ["0"], values.repeat(sizes[0])
        scope = assembly.scope(names)
        assembly.add_table(scope, values)
    if len(stream.left):
        raise InputError("The file goes on after its last table.")
    return assembly.finish()


def write_uai(graph: Graph) -> str:
    factors = sorted(parents_first(graph, "UAI"), key=lambda each: each.scope[-1]) if graph.directed else graph.factors
    require_room(graph, factors)
    lines = ["BAYES" if graph.directed else "MARKOV", str(len(graph.names)), " ".join(map(str, graph.sizes))]
    lines += [str(len(factors)), *(" ".join(map(str, (len(factor.scope), *factor.scope))) for factor in factors)]
    for factor in factors:
        try:
            with np.errstate(all="ignore" if graph.directed else "raise"):
                table = graph.table(factor)
        except FloatingPointError:
            raise InputError("A log-linear score is too far from 0 for UAI, which holds plain potentials.") from None
        lines += ["", str(table.size), *number_rows(table)]
    return "\n".join(lines) + "\n"
