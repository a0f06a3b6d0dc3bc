"""All marginals under random evidence, against the faster of pyAgrum's two exact methods.

Each query observes a random tenth of the variables, in the states of a case drawn from the network. Both sides keep
one inference object for all the queries, and a time is that of one query. The first query starts from the tables.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.harness import Row, Suite, geometric_mean, named, race
from benchmarks.networks import NETWORKS, as_pyagrum, read_network
from models_app.compute.graph.engine import Engine
from models_app.compute.graph.evidence import Evidence

QUERIES = 8
TOLERANCE = 1e-9

suite = Suite("graphs")


def random_evidence(graph):
    random, count = np.random.default_rng(0), len(graph.names)
    return [
        {variable: case[variable] for variable in random.permutation(count)[: max(count // 10, 1)].tolist()}
        for case in Engine(graph).sample(QUERIES, seed=1).states.tolist()
    ]


def ours(engine, queries):
    return [engine.marginals(Evidence(observed)).marginals for observed in queries]


def theirs(inference, count, queries):
    answers = []
    for observed in queries:
        inference.setEvidence(observed)
        inference.makeInference()
        answers.append([inference.posterior(variable) for variable in range(count)])
    return answers


def compare(name):
    import pyagrum

    graph = read_network(name)
    network, queries, count = as_pyagrum(graph), random_evidence(graph), len(graph.names)
    methods = {
        named("pyagrum", "lazy propagation"): pyagrum.LazyPropagation,
        named("pyagrum", "Shafer-Shenoy"): pyagrum.ShaferShenoyInference,
    }
    engine, kept = Engine(graph), {title: method(network) for title, method in methods.items()}
    error, is_quick = 0.0, engine.seconds < 1e-3
    for observed in queries:
        [found], [expected] = ours(engine, [observed]), theirs(next(iter(kept.values())), count, [observed])
        error = max(error, *(np.abs(one - other.toarray()).max() for one, other in zip(found, expected, strict=True)))
    assert error < TOLERANCE, f"{name} is off by {error}"

    repeats = {"repeats": 3 if is_quick else 1, "warm": is_quick}
    peers = {title: partial(theirs, inference, count, queries) for title, inference in kept.items()}
    row = race(
        f"All marginals, {name}", partial(ours, engine, queries), peers, 2, note=f"agrees to {error:.0e}", **repeats
    )
    yield replace(row, seconds=row.seconds / QUERIES, peer_seconds=row.peer_seconds / QUERIES)
    fresh = {
        title: lambda method=method: theirs(method(network), count, queries[:1]) for title, method in methods.items()
    }
    yield race(f"First query with compilation, {name}", lambda: ours(Engine(graph), queries[:1]), fresh, 2, **repeats)


for network_name in NETWORKS:
    suite.case(partial(compare, network_name), network_name)


@suite.case
def mean():
    recorded = suite.recorded()
    if rows := [recorded[name][0] for name in NETWORKS if name in recorded]:
        yield Row(f"All marginals, geometric mean of {len(rows)} networks", ratio=geometric_mean(rows), goal=20)


if __name__ == "__main__":
    suite.main()
