"""Finds the edges of a Bayesian network from data, and how often they come back when the rows are resampled."""

from dataclasses import dataclass, replace

import numpy as np

from models_app.compute.arrays import Bools, Floats, Ints, plain
from models_app.compute.graph.engine import Engine
from models_app.compute.graph.model import Graph
from models_app.compute.graph.scores import tally
from models_app.compute.graph.tables import learn_tables
from models_app.compute.graph.tabu import space, tabu_search
from models_app.compute.jit import kernel
from models_app.compute.parallel import parallel_map
from models_app.compute.progress import report_progress, stage

FILLING_ROUNDS = 4
_EM_ITERATIONS = 2

_BOOTSTRAP_RESTARTS = 3


@dataclass(frozen=True)
class Search:
    """required, forbidden: (edges, 2), from and to. prior: BDeu's equivalent number of rows, or 0 to score by BIC."""

    required: Ints
    forbidden: Ints
    most_parents: int = 6
    prior: float = 0.0
    restarts: int = 20
    seed: int = 0


@dataclass(frozen=True)
class Structure:
    """filled: the rows that the edges were scored on, in which any missing cell holds a draw."""

    edges: Ints
    score: float
    filled: Ints


def find_structure(variables: Graph, codes: Ints, search: Search) -> Structure:
    """Missing cells are drawn from the network found so far, and the search repeated: stochastic structural EM
    (Friedman 1997; Celeux and Diebolt 1985).
    """
    random, filled = np.random.default_rng(search.seed), codes
    gaps = np.flatnonzero((codes < 0).any(axis=1))
    rounds, edges = FILLING_ROUNDS if len(gaps) else 0, search.required[:0]
    for done in range(rounds):
        report_progress(0.6 * done / rounds, "Filling in missing cells")
        if done:
            edges = _best(filled, variables.sizes, replace(search, restarts=2), random).edges
        engine = Engine(learn_tables(replace(variables, edges=edges), codes, 0.1, _EM_ITERATIONS).graph)
        filled = codes.copy()
        filled[gaps] = engine.complete(codes[gaps], random)
    with stage(0.6 if rounds else 0, 1):
        return _best(filled, variables.sizes, search, random, report=True)


def resampled_edges(filled: Ints, sizes: Ints, search: Search, resamples: int) -> list[Ints]:
    """The edges found in each of some bootstrap samples of the rows (Friedman, Goldszmidt and Wyner 1999)."""
    quick = replace(search, restarts=min(search.restarts, _BOOTSTRAP_RESTARTS))
    columns = plain(filled.T, np.int16)

    def resampled(done: int) -> Ints:
        report_progress(done / resamples, f"Testing the edges on resample {done + 1} of {resamples}")
        random = np.random.default_rng([search.seed, done])
        return _best(columns.take(random.integers(len(filled), size=len(filled)), axis=1).T, sizes, quick, random).edges

    return parallel_map(resampled, range(resamples))


def _best(codes: Ints, sizes: Ints, search: Search, random: np.random.Generator, report: bool = False) -> Structure:
    required, allowed = np.zeros((len(sizes), len(sizes)), bool), ~np.eye(len(sizes), dtype=bool)
    required[search.required[:, 1], search.required[:, 0]] = True
    allowed[search.forbidden[:, 1], search.forbidden[:, 0]] = False
    data, graphs = tally(codes, sizes, search.prior), space(allowed, required, search.most_parents)
    best, patience, tenure = required.copy(), 30 + len(sizes) // 3, min(10 + len(sizes) // 6, len(sizes))
    score = tabu_search(data, graphs, best, patience, tenure)
    for restart in range(search.restarts):
        if report:
            report_progress(
                restart / search.restarts, f"Searching for edges, restart {restart + 1} of {search.restarts}"
            )
        trial = _shaken(best, random) | required
        if (reached := tabu_search(data, graphs, trial, patience, tenure)) > score + 1e-6:
            best, score = trial, reached
    return Structure(np.argwhere(best.T), score, codes)


def _shaken(has: Bools, random: np.random.Generator) -> Bools:
    """Move a quarter of the variables in the causal order, often to one of its ends. An arrow that now points backward
    is dropped, and the variable that it came from loses its parents, which leaves room to turn it round.
    """
    count = len(has)
    rank, moved = _causal_ranks(has), random.permutation(count)[: 3 + count // 4]
    rank[moved] = random.uniform(-count, 2 * count, len(moved))
    backward = has & (rank[:, None] < rank)
    return has & ~backward & ~backward.any(axis=0, keepdims=True).T


@kernel
def _causal_ranks(has: Bools) -> Floats:
    """Each variable's place in an order that has parents first (Kahn 1962)."""
    count, placed = len(has), 0
    order, waits_for, ranks = np.zeros(count, np.int64), np.zeros(count, np.int64), np.empty(count)
    for child in range(count):
        for parent in range(count):
            waits_for[child] += has[child, parent]
        if not waits_for[child]:
            order[placed], placed = child, placed + 1
    for rank in range(count):
        ranks[order[rank]] = rank
        for child in range(count):
            if has[child, order[rank]]:
                waits_for[child] -= 1
                if not waits_for[child]:
                    order[placed], placed = child, placed + 1
    return ranks
