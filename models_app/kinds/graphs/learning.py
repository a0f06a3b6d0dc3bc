"""A graph from a dataset: its edges unless they are given, and then its tables or potentials."""

from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
from scipy.special import rel_entr

from models_app.compute.arrays import Floats, Ints
from models_app.compute.errors import InputError, listed
from models_app.compute.graph.fields import learn_field
from models_app.compute.graph.model import MAX_SCOPE, MAX_TABLE_CELLS, Factor, Graph, TableFactor
from models_app.compute.graph.rows import tabulate
from models_app.compute.graph.search import Search, find_structure, resampled_edges
from models_app.compute.graph.structure import moralised, parent_lists, uncovered_scopes
from models_app.compute.graph.tables import Fitted, learn_tables
from models_app.compute.progress import stage
from models_app.intake.column import name_key
from models_app.intake.table import Table
from models_app.kinds.contract import Inputs
from models_app.kinds.graphs.learning_cases import new_codes, read_cases
from models_app.kinds.graphs.learning_constraints import search_of
from models_app.kinds.graphs.learning_options import (
    MAX_SEARCHED,
    resample_count,
    usual_columns,
)
from models_app.kinds.graphs.learning_report import Learned

_MOST_FIELD_CELLS = 2**20


def learn(inputs: Inputs, given: Graph | None) -> tuple[Graph, Learned]:
    """`given` has whatever was typed or uploaded. Its plain tables are learned anew, and only its edges are needed."""
    assert inputs.table is not None
    options = inputs.options
    table = inputs.table.select(options.get("where"), options.get("recode"))
    if not table.rows:
        raise InputError("There are no rows to learn from.", "dataset")
    searching = given is None or not (len(given.edges) or given.factors or options.get("edges") or inputs.file)
    if searching:
        directed = options.get("directed")
        directed = not options.get("inputs") if directed is None else directed
        given = replace(given, directed=directed) if given else Graph((), directed, np.zeros((0, 2), np.int64))
    assert given is not None
    usual, notes = usual_columns(table) if searching else ([], [])
    if (columns := options.get("columns") or usual) != usual:
        notes = []
    graph, codes = read_cases(table, given, [*columns, *options.get("inputs", [])], options)
    known = _inputs(graph, options)
    with stage(0.05, 0.7):
        graph, resampled = _with_edges(graph, codes, table, options, searching)
    with stage(0.7, 1):
        fitted = _with_tables(graph, codes, known, options)
    if graph.directed and (kept := [graph.names[factor.scope[-1]] for factor in _ruled(graph)]):
        notes.append(f"The rule for {listed(kept)} was kept as it was given.")
    strength, forward = _frequencies(graph, resampled) if resampled else (None, None)
    return fitted.graph, Learned(
        rows=table.rows,
        rows_with_gaps=int((codes < 0).any(axis=1).sum()),
        log_likelihood=fitted.log_likelihood,
        iterations=fitted.iterations,
        converged=fitted.converged,
        exact=fitted.approximation is None,
        searched=searching,
        closest=_closest(graph, codes),
        resamples=len(resampled),
        strength=strength,
        forward=forward,
        inputs=tuple(graph.names[variable] for variable in known),
        recode=options.get("recode", {}),
        notes=(*notes, *table.notes_on(*(table.column(name).name for name in graph.names))),
    )


def case_codes(table: Table, graph: Graph, learned: Learned | None) -> tuple[Ints, list[str]]:
    """New rows as codes, recoded as the learned rows were, and notes on what was not understood."""
    return new_codes(table.select(None, learned.recode, new_data=True) if learned and learned.recode else table, graph)


def _inputs(graph: Graph, options: dict[str, Any]) -> list[int]:
    index = {name_key(name): variable for variable, name in enumerate(graph.names)}
    known = sorted({index[name_key(name)] for name in options.get("inputs", [])})
    if known and graph.directed:
        raise InputError(
            "Only an undirected graph can be fitted to its inputs. Join its variables as a -- b.", "inputs"
        )
    if len(known) == len(graph.names):
        raise InputError("Every column is an input, which leaves nothing to predict.", "inputs")
    return known


def _with_edges(
    graph: Graph, codes: Ints, table: Table, options: dict[str, Any], searching: bool
) -> tuple[Graph, list[Ints]]:
    """And the edges that were found in each resample."""
    resamples = resample_count(table.rows, [table.column(name) for name in graph.names], options, searching)
    for field in ("required", "forbidden"):
        if options.get(field, "").strip() and not searching:
            raise InputError(
                "This guides the search for edges, but all the edges are given. Leave out one or the other.", field
            )
    if not (searching or resamples):
        return graph, []
    if len(graph.names) > MAX_SEARCHED:
        raise InputError(f"Edges can be searched for among at most {MAX_SEARCHED:,} columns. Choose fewer.", "columns")
    search, bare = search_of(graph, options), replace(graph, directed=True, factors=())
    with stage(0, 0.3 if resamples else 1):
        found = find_structure(bare, codes, search)
    with stage(0.3 if resamples else 1, 1):
        resampled = resampled_edges(found.filled, graph.sizes, search, resamples)
    edges, *resampled = (
        each if graph.directed else _undirected(bare, each, search) for each in (found.edges, *resampled)
    )
    return replace(graph, edges=edges) if searching else graph, resampled


def _undirected(variables: Graph, arrows: Ints, search: Search) -> Ints:
    edges, key = moralised(replace(variables, edges=arrows)).edges, [len(variables.names), 1]
    return edges[~np.isin(edges @ key, search.forbidden @ key)]


def _frequencies(graph: Graph, resampled: list[Ints]) -> tuple[Floats, Floats]:
    found = np.zeros((len(graph.names), len(graph.names)))
    np.add.at(found, tuple(np.concatenate(resampled).T), 1)
    ends = tuple(graph.edges.T)
    return (found + found.T)[ends] / len(resampled), found[ends] / len(resampled)


def _ruled(graph: Graph) -> tuple[Factor, ...]:
    return tuple(factor for factor in graph.factors if not isinstance(factor, TableFactor))


def _with_tables(graph: Graph, codes: Ints, known: list[int], options: dict[str, Any]) -> Fitted:
    ruled = replace(graph, factors=_ruled(graph))
    if graph.directed:
        parents = parent_lists(ruled)
        _check_cells(graph, [(*parents[child], child) for child in ruled.unfilled.tolist()], MAX_TABLE_CELLS)
        return learn_tables(ruled, codes, options["smoothing"])
    given = [factor.scope for factor in graph.factors]
    scopes = [factor.scope for factor in graph.factors if isinstance(factor, TableFactor)]
    scopes += uncovered_scopes(graph, given, options.get("factors_on") == "edges")
    covered = {variable for scope in (*given, *scopes) for variable in scope}
    shaped = {variable for scope in scopes if set(scope) <= set(known) for variable in scope}
    scopes += [(at,) for at in range(len(graph.names)) if at not in covered or (at in known and at not in shaped)]
    _check_cells(graph, scopes, _MOST_FIELD_CELLS)
    blank = (TableFactor(scope, np.ones(graph.shape(scope))) for scope in scopes)
    return learn_field(replace(graph, factors=(*ruled.factors, *blank)), codes, known, options["smoothing"])


def _check_cells(graph: Graph, scopes: list[tuple[int, ...]], most: int) -> None:
    cells = {scope: prod(graph.shape(scope)) if len(scope) <= MAX_SCOPE else most + 1 for scope in scopes}
    if sum(cells.values()) > most:
        largest = listed(graph.names[variable] for variable in max(cells, key=cells.__getitem__))
        advice = "Use fewer edges or states" + ("." if graph.directed else ", or one table for each edge.")
        raise InputError(
            f"The tables would have over {most:,} cells to learn. The largest joins {largest}. {advice}", "edges"
        )


def _closest(graph: Graph, codes: Ints) -> int | None:
    """The edge with the most mutual information."""

    def information(edge: list[int]) -> float:
        counts = tabulate(codes, edge, graph.sizes)
        return float(rel_entr(counts, np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)).sum())

    return int(np.argmax(list(map(information, graph.edges.tolist())))) if len(graph.edges) else None
