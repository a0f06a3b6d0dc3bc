"""The networks, public and generated, that the benchmarks of inference and of structure search share."""

import numpy as np

from benchmarks.harness import public_data
from models_app.compute.graph.model import Graph, TableFactor
from models_app.compute.graph.structure import scope_edges
from models_app.formats.bif import read_bif
from models_app.intake.decoding import decode

PUBLIC = "asia child alarm insurance hailfinder pathfinder andes pigs water mildew diabetes barley munin".split()  # noqa: SIM905


def _drawn(random, among, most):
    return random.permutation(among)[:most].tolist()


# Each has its number of variables, the least and most states of one, and what gives a variable's parents.
GENERATED = {
    "grid": (13 * 13, (2, 2), lambda node, random: [node - 13] * (node >= 13) + [node - 1] * (node % 13 > 0)),
    "layered": (180, (2, 4), lambda node, random: _drawn(random, range(node - node % 6)[-6:], 3)),
    "random": (70, (2, 3), lambda node, random: _drawn(random, node, random.integers(1, 4))),
    "many-states": (25, (20, 60), lambda node, random: _drawn(random, range(node)[-3:], 2)),
    "hub": (500, (2, 7), lambda node, random: [0] * (node > 0) + _drawn(random, range(1, node), 1)),
}
NETWORKS = [*PUBLIC, *GENERATED]


def generated_network(count, states, parents_of):
    random = np.random.default_rng(0)
    sizes = random.integers(*states, count, endpoint=True)
    scopes = [(*parents_of(node, random), node) for node in range(count)]
    factors = tuple(
        TableFactor(scope, random.dirichlet(np.ones(sizes[scope[-1]]), sizes[list(scope[:-1])])) for scope in scopes
    )
    names, named_states = (f"v{node}" for node in range(count)), (tuple(map(str, range(size))) for size in sizes)
    return Graph(tuple(names), True, scope_edges(scopes, directed=True), factors, tuple(named_states))


def read_network(name):
    if name in GENERATED:
        return generated_network(*GENERATED[name])
    return read_bif(decode(public_data(f"networks/{name}.bif.gz").read_bytes())).graph


def as_pyagrum(graph):
    """Built from our tables, since pyAgrum's own reader rounds them to single precision."""
    import pyagrum

    network = pyagrum.BayesNet()
    for name, size in zip(graph.names, graph.sizes.tolist(), strict=True):
        network.add(pyagrum.RangeVariable(name, name, 0, size - 1))
    for factor in graph.factors:
        *parents, child = factor.scope
        for parent in reversed(parents):
            network.addArc(parent, child)
        network.cpt(child).fillWith(graph.table(factor).ravel().tolist())
    return network
