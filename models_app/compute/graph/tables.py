"""The tables of a Bayesian network from data: by counting, and by EM where cells are missing (Lauritzen 1995)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import xlogy

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.compute.errors import InputError
from models_app.compute.graph.answers import Approximation
from models_app.compute.graph.engine import Engine
from models_app.compute.graph.gaps import GappedRows
from models_app.compute.graph.model import Graph, TableFactor
from models_app.compute.graph.potentials import log
from models_app.compute.graph.rows import tabulate
from models_app.compute.graph.structure import parent_lists
from models_app.compute.progress import report_progress

_TOLERANCE = 1e-9
"""On the gain in log-likelihood per row."""


@dataclass(frozen=True)
class Fitted:
    """iterations: 0 where counting was enough."""

    graph: Graph
    log_likelihood: float
    iterations: int = 0
    converged: bool = True
    approximation: Approximation | None = None


def counted_tables(graph: Graph, codes: Ints, smoothing: float) -> Graph:
    """A table for each variable that has none, from the rows that give both it and its parents."""
    scopes = _families(graph)
    return _with_tables(graph, scopes, [tabulate(codes, scope, graph.sizes) for scope in scopes], smoothing)


def learn_tables(graph: Graph, codes: Ints, smoothing: float, most_iterations: int = 1000) -> Fitted:
    """A table for each variable that has none. `smoothing` is added to every count. No row is dropped."""
    scopes = _families(graph)
    # A row that is counted directly says nothing of how well the factors that were given fit it.
    is_whole = np.asarray((codes >= 0).all(axis=1) & (not graph.factors))
    whole = codes if is_whole.all() else np.asfortranarray(codes[is_whole])
    certain = [tabulate(whole, scope, graph.sizes) for scope in scopes]
    if is_whole.all():
        learned = _with_tables(graph, scopes, certain, smoothing)
        return Fitted(
            learned,
            sum(float(xlogy(n, graph.table(factor)).sum()) for n, factor in zip(certain, learned.factors, strict=True)),
        )

    fitted, expected = _expect_and_maximise(graph, codes, ~is_whole, certain, smoothing, most_iterations)
    # A row that gives the parents without the child adds to the expected counts, but teaches this table nothing.
    idle = [
        tabulate(codes[:, scope[:-1]][codes[:, scope[-1]] < 0], range(len(scope) - 1), graph.sizes[list(scope[:-1])])
        for scope in scopes
    ]
    return replace(fitted, graph=_with_tables(graph, scopes, expected, smoothing, idle))


def _expect_and_maximise(
    graph: Graph, codes: Ints, is_partial: Bools, certain: Sequence[Floats], smoothing: float, most_iterations: int
) -> tuple[Fitted, list[Floats]]:
    """The fit, and the expected counts from which its tables follow. The learned tables are the first potentials."""
    engine = Engine(counted_tables(graph, codes, max(smoothing, 0.5)))
    gapped = GappedRows(engine, codes[is_partial])
    potentials, known = engine.potentials, np.concatenate([[], *certain], axis=None)
    widths = np.repeat([count.shape[-1] for count in certain], [count[..., 0].size for count in certain]).astype(int)

    def normalised(weights: Floats) -> Floats:
        weights = weights + 1e-300
        return weights / np.repeat(np.add.reduceat(weights, np.cumsum(widths) - widths), widths)

    # Rows that start alike would stay alike under a variable that is never observed.
    spread = 0.3 if (codes < 0).all(axis=0).any() else 0.0
    values = normalised(np.exp(potentials.logs[: len(known)] + np.random.default_rng(0).normal(0, spread, len(known))))
    best = -np.inf
    for iteration in range(1, most_iterations + 1):
        report_progress(iteration / (iteration + 20), f"Estimating the missing cells, round {iteration}")
        found = gapped.expect(np.concatenate([log(values), potentials.logs[len(known) :]]))
        if found.log_weight == -np.inf:
            problem, rows = engine.pose_rows(codes[is_partial], range(len(graph.names)))
            impossible = np.count_nonzero(problem.solve(rows=rows).log_z == -np.inf)
            raise InputError(f"The rules that were typed make {impossible:,} of the rows impossible.", "factors")
        expected = known + found.counts[: len(known)]
        log_likelihood = found.log_weight + float(xlogy(known, values).sum())
        before, best = best, log_likelihood + float(xlogy(smoothing, values).sum())
        if converged := best - before < _TOLERANCE * len(codes):
            break
        values = normalised(expected + smoothing)
    counts = [potentials.cells(expected, table) for table in range(len(certain))]
    return Fitted(graph, log_likelihood, iteration, converged, found.approximation), counts


def _families(graph: Graph) -> list[tuple[int, ...]]:
    parents = parent_lists(graph)
    return [(*parents[child], child) for child in graph.unfilled.tolist()]


def _with_tables(
    graph: Graph,
    scopes: Sequence[tuple[int, ...]],
    counts: Sequence[Floats],
    smoothing: float,
    idle: Sequence[Floats] = (),
) -> Graph:
    tables = (
        TableFactor(scope, _rows(count + smoothing), np.asarray(count.sum(axis=-1) - (idle[at] if idle else 0) < 0.5))
        for at, (scope, count) in enumerate(zip(scopes, counts, strict=True))
    )
    return replace(graph, factors=(*tables, *graph.factors))


def _rows(counts: Floats) -> Floats:
    totals = counts.sum(axis=-1, keepdims=True)
    return np.divide(counts, totals, out=np.full(counts.shape, 1 / counts.shape[-1]), where=totals > 0)
