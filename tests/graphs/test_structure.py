from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from models_app.compute.graph import structure
from models_app.compute.graph.layout import layered_layout, stress_layout
from models_app.compute.graph.model import Graph


def random_graph(seed, count=8, directed=True, density=0.3):
    random = np.random.default_rng(seed)
    pairs = [pair for pair in combinations(random.permutation(count), 2) if random.random() < density]
    graph = Graph(tuple(map(str, range(count))), directed, np.array(pairs, np.int64).reshape(-1, 2))
    reference = nx.empty_graph(count, nx.DiGraph if directed else nx.Graph)
    reference.add_edges_from(graph.edges.tolist())
    return graph, reference, random


@pytest.mark.parametrize("directed", [True, False])
def test_separation_agrees_with_networkx(directed):
    for seed in range(200):
        graph, reference, random = random_graph(seed, directed=directed)
        x, y, *given = random.permutation(8)[: random.integers(2, 6)].tolist()
        if directed:
            separated = nx.is_d_separator(reference, x, y, set(given))
        else:
            separated = not nx.has_path(nx.restricted_view(reference, given, []), x, y)
        path = structure.open_path(graph, [x], [y], given)
        assert (not path) == separated
        assert not path or nx.is_simple_path(reference.to_undirected(), path)


def test_a_blanket_is_the_neighbours_in_the_moral_graph():
    for seed in range(30):
        graph, reference, _ = random_graph(seed)
        moral = nx.moral_graph(reference)
        assert set(structure.markov_blanket(graph, 0)) == set(moral[0])
        assert set(map(frozenset, structure.moralised(graph).edges.tolist())) == set(map(frozenset, moral.edges))


def test_a_cycle_is_found_exactly_when_there_is_one():
    for seed in range(100):
        edges = np.random.default_rng(seed).integers(0, 9, (7, 2))
        cycle, reference = structure.find_cycle(9, edges), nx.DiGraph(edges.tolist())
        assert (not cycle) == nx.is_directed_acyclic_graph(reference)
        assert not cycle or (cycle[0] == cycle[-1] and nx.is_path(reference, cycle))


@pytest.mark.parametrize("layout", [layered_layout, stress_layout])
@pytest.mark.parametrize(("count", "density"), [(1, 0), (2, 0), (9, 0.2), (12, 1), (30, 0), (50, 0.06)])
def test_no_two_nodes_overlap(layout, count, density):
    graph, _, random = random_graph(count, count, density=density)
    sizes = np.column_stack([np.full(count, 180.0), random.integers(40, 190, count)])
    centres = layout(graph.edges, sizes, 40).centres
    assert np.isfinite(centres).all()
    for first, second in combinations(range(count), 2):
        assert (np.abs(centres[first] - centres[second]) >= (sizes[first] + sizes[second]) / 2).any()


def test_layered_edges_point_down_and_a_tree_has_no_crossings():
    edges = np.array([(parent, parent // 2) for parent in range(2, 32)]) - 1
    edges = np.random.default_rng(0).permutation(31)[edges]
    start, end = layered_layout(edges, np.full((31, 2), 20.0), 20).centres[edges].transpose(1, 0, 2)
    assert (end[:, 1] > start[:, 1]).all()
    same_row = start[:, None, 1] == start[:, 1]
    assert ((start[:, None, 0] - start[:, 0]) * (end[:, None, 0] - end[:, 0]) >= 0)[same_row].all()
