"""The public networks that the benchmarks of inference and of structure search share."""

from benchmarks.harness import public_data
from models_app.formats.bif import read_bif
from models_app.intake.decoding import decode

NETWORKS = "asia child alarm insurance hailfinder pathfinder andes pigs water mildew diabetes barley munin".split()  # noqa: SIM905


def read_network(name):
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
