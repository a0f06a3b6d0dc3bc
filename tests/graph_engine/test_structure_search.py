from dataclasses import replace
from functools import cache
from itertools import combinations, permutations

import numpy as np
import pytest
from pytest import approx
from scipy.special import gammaln, xlogy

from models_app.compute.graph.check import check_graph
from models_app.compute.graph.engine import Engine
from models_app.compute.graph.model import TableFactor
from models_app.compute.graph.search import Search, find_structure, resampled_edges
from tests.graph_engine.brute_force import graph_of

NONE = np.zeros((0, 2), np.int64)
FREE = Search(NONE, NONE)


def sampled(sizes, scopes, rows, seed=0):
    random = np.random.default_rng(seed)
    tables = [random.dirichlet([0.4] * sizes[scope[-1]], [sizes[at] for at in scope[:-1]]) for scope in scopes]
    truth = graph_of(sizes, list(map(TableFactor, scopes, tables)), directed=True)
    return replace(truth, factors=()), Engine(truth).sample(rows, seed).states


def family_score(codes, sizes, family, prior):
    counts = np.zeros([sizes[variable] for variable in family])
    np.add.at(counts, tuple(codes[:, list(family)].T), 1)
    counts = counts.reshape(-1, counts.shape[-1])
    totals = counts.sum(axis=1)
    if not prior:
        fit = xlogy(counts, counts).sum() - xlogy(totals, totals).sum()
        return fit - np.log(len(codes)) / 2 * (counts.size - len(counts))
    row, cell = prior / len(counts), prior / counts.size
    return (gammaln(row) - gammaln(row + totals)).sum() + (gammaln(cell + counts) - gammaln(cell)).sum()


@pytest.mark.parametrize("prior", [0, 10])
@pytest.mark.parametrize("sizes", [[2, 3, 2, 3, 2], [9, 8, 2, 7, 1], [250, 2, 3, 2, 2]])
def test_the_best_of_all_graphs_is_found_and_scored_rightly(sizes, prior):
    for seed in range(3):
        variables, codes = sampled(sizes, [(0,), (1,), (0, 1, 2), (1, 2, 3), (3, 4)], 3001, seed)
        score = cache(lambda family, codes=codes: family_score(codes, sizes, family, prior))
        best = max(
            sum(
                max(score((*parents, child)) for n in range(at + 1) for parents in combinations(sorted(order[:at]), n))
                for at, child in enumerate(order)
            )
            for order in permutations(range(5))
        )
        found = find_structure(variables, codes, replace(FREE, prior=prior))
        assert found.score == approx(sum(score((*found.edges[found.edges[:, 1] == at, 0], at)) for at in range(5)))
        assert found.score == approx(best)


def test_constraints_hold_and_no_cycle_is_made_among_more_than_sixty_four_variables():
    scopes = [(0,), (1,), *((child - 2, child - 1, child) for child in range(2, 80))]
    variables, codes = sampled([2] * 80, scopes, 2000)
    required = np.array([[79, 0], [40, 3]])
    forbidden = np.concatenate([variables.edges[:30], variables.edges[:30, ::-1]])
    edges = find_structure(variables, codes, Search(required, forbidden, most_parents=2)).edges
    found = set(map(tuple, edges.tolist()))
    check_graph(replace(variables, edges=edges))
    assert found > set(map(tuple, required.tolist()))
    assert found.isdisjoint(map(tuple, forbidden.tolist()))
    assert np.bincount(edges[:, 1]).max() == 2


def noisy_chain(rows):
    copy = 0.1 + 0.8 * np.eye(2)
    factors = [TableFactor((0,), np.array([0.5, 0.5])), *(TableFactor((at, at + 1), copy) for at in range(5))]
    truth = graph_of([2] * 7, [*factors, TableFactor((6,), np.array([0.5, 0.5]))], directed=True)
    return replace(truth, factors=()), Engine(truth).sample(rows, 0).states.copy()


def skeleton(edges):
    return set(map(frozenset, edges.tolist()))


@pytest.mark.parametrize("missing", [0.05, 0.3])
def test_missing_cells_neither_hide_edges_nor_invent_them(missing):
    variables, codes = noisy_chain(10_000)
    codes[np.random.default_rng(1).random(codes.shape) < missing] = -1
    assert skeleton(find_structure(variables, codes, FREE).edges) == skeleton(variables.edges)


def test_true_edges_come_back_in_every_resample_and_others_seldom():
    variables, codes = noisy_chain(1000)
    found = list(map(skeleton, resampled_edges(codes, variables.sizes, FREE, 30)))
    assert all(each >= skeleton(variables.edges) for each in found)
    assert np.mean([len(each) - 5 for each in found]) < 2
    assert len(set(map(frozenset, found))) > 1
