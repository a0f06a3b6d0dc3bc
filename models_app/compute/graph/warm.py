"""Runs every kernel of graphs once, so that no user waits for the compiler."""

import numpy as np

from models_app.compute.graph.engine import Engine
from models_app.compute.graph.evidence import Evidence
from models_app.compute.graph.model import Graph
from models_app.compute.graph.search import Search, find_structure
from models_app.compute.graph.tables import learn_tables


def warm_up() -> None:
    no_edges = np.zeros((0, 2), np.int64)
    variables = Graph(("a", "b", "c"), True, np.array([[0, 1], [1, 2]]), named_states=(tuple("0123456789"),) * 3)
    codes = np.array([[0, 0, 1], [1, 1, -1]], np.int32)
    find_structure(variables, codes, Search(no_edges, no_edges, restarts=1))
    graph = learn_tables(variables, codes, 1.0).graph
    for engine in (Engine(graph), Engine(graph, budget=0)):
        engine.explain()
        engine.sample(1, 0, Evidence({1: 0}))
    _plan_a_grid()


def _plan_a_grid() -> None:
    """Only a graph with costly cliques has its tree annealed."""
    places = np.arange(81).reshape(9, 9)
    edges = np.concatenate([np.c_[grid[:-1].ravel(), grid[1:].ravel()] for grid in (places, places.T)])
    grid = Graph(tuple(map(str, range(places.size))), True, edges, named_states=(tuple("012"),) * places.size)
    Engine(learn_tables(grid, np.zeros((1, places.size), np.int32), 1.0).graph).explain()
