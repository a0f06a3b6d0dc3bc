"""Named variables, edges and tables to a Graph. Every reader ends here, so all of them refuse the same faults."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.errors import InputError, listed, quoted, unknown
from models_app.compute.graph.check import check_graph
from models_app.compute.graph.model import DEFAULT_STATES, MAX_SCOPE, MAX_TABLE_CELLS, Factor, Graph, TableFactor
from models_app.compute.graph.structure import distinct_edges, find_cycle, scope_edges
from models_app.wording import counted

MAX_STATES = 10_000
MAX_CELLS = 2 * MAX_TABLE_CELLS

_ROUNDING = 0.02 + 1e-12
_NO_EDGES = np.zeros((0, 2), np.int64)


@dataclass(frozen=True)
class Reading:
    """labels: what to show in place of each variable's name, where the source says. An empty label shows the name."""

    graph: Graph
    notes: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()


def tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def numbers(text: str, what: str) -> Floats:
    """Those in `text`, which spaces or commas part. `what` opens the refusal."""
    words = text.replace(",", " ").split()
    try:
        return np.array(words, np.float64)
    except ValueError as error:
        raise InputError(f"{what} holds {str(error).partition(': ')[2][:60]}, which is not a number.") from None


def influence_diagram(node: str, role: str) -> InputError:
    return InputError(
        f"This is an influence diagram: {quoted(node)} is a {role} node. Only networks of chance nodes can be read."
    )


def checked_graph(graph: Graph) -> Graph:
    """The graph, once it has passed every check. A cycle is spelled out."""
    if graph.directed and (cycle := [graph.names[node] for node in find_cycle(len(graph.names), graph.edges)]):
        shown = cycle if len(cycle) <= 40 else [*cycle[:30], f"… {len(cycle) - 32:,} more …", *cycle[-2:]]
        raise InputError(f"The arrows make a cycle: {' -> '.join(shown)}. Remove or reverse one of them.")
    check_graph(graph)
    return graph


class Assembly:
    """Collects a graph's parts. Variables are declared before the tables that use them."""

    def __init__(self, directed: bool = True) -> None:
        self.directed = directed
        self.index: dict[str, int] = {}
        self.names: list[str] = []
        self.states: list[tuple[str, ...]] = []
        self.labels: dict[int, str] = {}
        self.scopes: list[tuple[int, ...]] = []
        self.factors: list[Factor] = []
        self.notes: list[str] = []
        self._rounded: dict[str, None] = {}
        self._cells = 0

    def declare(self, name: str, states: Iterable[str] = DEFAULT_STATES, label: str = "") -> int:
        name, named = tidy(name), DEFAULT_STATES if states is DEFAULT_STATES else tuple(map(tidy, states))
        if not name:
            raise InputError("A variable has no name.")
        if name in self.index:
            raise InputError(f"More than one variable is called {quoted(name)}.")
        if not 0 < len(named) <= MAX_STATES or "" in named:
            raise InputError(f"The variable {quoted(name)} needs from 1 to {MAX_STATES:,} states, each with a name.")
        if tidy(label) not in ("", name):
            self.labels[len(self.names)] = tidy(label)
        self.index[name] = len(self.names)
        self.names.append(name)
        self.states.append(named)
        return self.index[name]

    def scope(self, names: Iterable[str]) -> tuple[int, ...]:
        """The variables of a factor, whose edges the graph then has, whether or not the factor's numbers follow."""
        named = [tidy(name) for name in names]
        for name in named:
            if name not in self.index:
                raise unknown("variable", name, self.names)
        if not named or len(set(named)) < len(named):
            raise InputError(
                f"A table must name one or more variables, each once. One names {listed(named) or 'none'}."
            )
        self.scopes.append(tuple(self.index[name] for name in named))
        return self.scopes[-1]

    def title(self, scope: Sequence[int]) -> str:
        return f"The table of {listed(self.names[variable] for variable in (scope[-1:] if self.directed else scope))}"

    def reserve(self, scope: Sequence[int]) -> tuple[int, ...]:
        """The shape of a table that is about to be made, if there is room for it."""
        shape = tuple(len(self.states[variable]) for variable in scope)
        if len(scope) > MAX_SCOPE or math.prod(shape) > MAX_TABLE_CELLS:
            raise InputError(
                f"{self.title(scope)} is past the limit of {MAX_TABLE_CELLS:,} cells or {MAX_SCOPE} variables."
            )
        self._cells += math.prod(shape)
        if self._cells > MAX_CELLS:
            raise InputError(f"The tables together are past the limit of {MAX_CELLS:,} cells.")
        return shape

    def shaped(self, scope: Sequence[int], values: Floats, shape: Sequence[int]) -> Floats:
        if values.size != math.prod(shape):
            needed = f"{math.prod(shape):,} ({' × '.join(map(str, shape))})"
            raise InputError(f"{self.title(scope)} has {counted(values.size, 'number')}, and needs {needed}.")
        return values.reshape(shape)

    def add_table(self, scope: tuple[int, ...], values: Floats) -> None:
        """`values` has the last variable changing fastest."""
        self.add_shaped(scope, self.shaped(scope, values, self.reserve(scope)))

    def add_shaped(self, scope: tuple[int, ...], values: Floats) -> None:
        self.factors.append(TableFactor(scope, self.distributions(scope, values) if self.directed else values))

    def causes_and_leak(self, scope: tuple[int, ...], values: Floats) -> tuple[tuple[Floats, ...], Floats]:
        """Those of a noisy-MAX, from a row for each state of each parent and a last row for the leak."""
        *sizes, width = (len(self.states[variable]) for variable in scope)
        *causes, leak = np.split(self.shaped(scope, values, (sum(sizes) + 1, width)), np.cumsum(sizes, dtype=int))
        scaled = (self.distributions((parent, scope[-1]), cause) for parent, cause in zip(scope, causes, strict=False))
        return tuple(scaled), self.distributions(scope[-1:], leak[0])

    def row_name(self, parents: Sequence[int], row: int) -> str:
        states = np.unravel_index(row, [len(self.states[parent]) for parent in parents]) if parents else ()
        pairs = zip(parents, states, strict=True)
        return ", ".join(f"{self.names[parent]} = {self.states[parent][state]}" for parent, state in pairs)

    def distributions(self, scope: Sequence[int], values: Floats) -> Floats:
        """Each row scaled to sum to 1, where it already sums to 1, or to 100, within rounding."""
        if not ((values >= 0) & (values < 1e300)).all():
            raise InputError(f"{self.title(scope)} holds something that is not a probability.")
        totals = values.sum(axis=-1, keepdims=True)
        error = np.minimum(np.abs(totals - 1), np.abs(totals / 100 - 1)).ravel()
        if len(wrong := np.flatnonzero(error > _ROUNDING)):
            rows = [
                f"{self.row_name(scope[:-1], row) or 'its row'} sums to {totals.flat[row]:.6g}" for row in wrong[:5]
            ]
            more = f"; and {counted(len(wrong) - 5, 'more row')}" if len(wrong) > 5 else ""
            raise InputError(f"{self.title(scope)} needs rows that sum to 1, but {'; '.join(rows)}{more}.")
        if error.max() > 1e-5:
            self._rounded[self.names[scope[-1]]] = None
        # Rows that are already right keep the very numbers that were typed.
        return np.ascontiguousarray(values / np.where(np.abs(totals - 1) < 1e-13, 1, totals))

    def finish(self, edges: Ints = _NO_EDGES) -> Reading:
        """The graph with `edges`, and those that its scopes need."""
        needed = scope_edges(self.scopes, self.directed)
        joined = distinct_edges(np.concatenate([edges, needed]), self.directed)
        states = () if all(states == DEFAULT_STATES for states in self.states) else tuple(self.states)
        graph = checked_graph(Graph(tuple(self.names), self.directed, joined, tuple(self.factors), states))
        if self._rounded:
            self.notes.append(f"Rows of {listed(self._rounded)} summed to nearly 1, and were scaled to sum to 1.")
        labels = tuple(self.labels.get(variable, "") for variable in range(len(self.names))) if self.labels else ()
        return Reading(graph, tuple(self.notes), labels)
