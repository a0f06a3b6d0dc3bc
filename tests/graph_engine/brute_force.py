"""Small random graphs, and their answers found by listing every combination of states."""

from itertools import combinations, product

import numpy as np

from models_app.compute.graph.check import check_graph
from models_app.compute.graph.evidence import NO_EVIDENCE, Evidence
from models_app.compute.graph.model import Feature, Graph, LogLinearFactor, NoisyFactor, TableFactor, gate


def graph_of(sizes, factors, directed):
    if directed:
        edges = {(parent, factor.scope[-1]) for factor in factors for parent in factor.scope[:-1]}
    else:
        edges = {pair for factor in factors for pair in combinations(sorted(factor.scope), 2)}
    graph = Graph(
        tuple(f"v{variable}" for variable in range(len(sizes))),
        directed,
        np.array(sorted(edges), np.int64).reshape(-1, 2),
        tuple(factors),
        tuple(tuple(f"s{state}" for state in range(size)) for size in sizes),
    )
    check_graph(graph)
    return graph


def random_rows(random, shape, zeros=0.2):
    values = random.random(shape) * (random.random(shape) >= zeros)
    values[..., 0] += values.sum(axis=-1) == 0
    return values / values.sum(axis=-1, keepdims=True)


def random_factor(random, scope, sizes, directed, zeros):
    shape, form = tuple(sizes[variable] for variable in scope), random.integers(5)
    if form == 0:
        features = (Feature(f"f{index}", random.normal(), random.normal(size=shape)) for index in range(2))
        return LogLinearFactor(scope, tuple(features))
    if form == 1 and directed:
        causes = tuple(random_rows(random, (size, shape[-1]), zeros) for size in shape[:-1])
        order = tuple(random.permutation(shape[-1]).tolist())
        return NoisyFactor(scope, "noisy-max", causes, random_rows(random, shape[-1:], zeros), order)
    if form == 2 and directed and shape[-1] == 2 and zeros:
        return gate(scope, [np.arange(size) == size - 1 for size in shape], random.choice(["and", "or"]))
    return TableFactor(scope, random_rows(random, shape, zeros) * (1 if directed else random.uniform(0.1, 9)))


def random_graph(seed, zeros=0.2):
    """Directed for an even seed. It may be disconnected, and may have variables with one state or with no factor."""
    random, directed = np.random.default_rng(seed), seed % 2 == 0
    count = int(random.integers(1, 9))
    sizes = random.choice([1, 2, 3, 4], count, p=[0.05, 0.55, 0.3, 0.1]).tolist()
    order = random.permutation(count).tolist()
    if directed:
        scopes = [(*random.permutation(order[:at])[: random.integers(4)].tolist(), order[at]) for at in range(count)]
    else:
        scopes = [random.permutation(count)[: random.integers(1, 4)].tolist() for _ in range(random.integers(10))]
    return graph_of(sizes, [random_factor(random, tuple(scope), sizes, directed, zeros) for scope in scopes], directed)


def random_evidence(graph, seed):
    random = np.random.default_rng([seed, 1])
    evidence = Evidence({}, {}, {})
    for variable, size in enumerate(graph.sizes.tolist()):
        draw = random.random()
        if draw < 0.15:
            evidence.observed[variable] = int(random.integers(size))
        elif draw < 0.25 and graph.directed:
            evidence.do[variable] = int(random.integers(size))
        elif draw < 0.35:
            evidence.likelihood[variable] = 3 * random_rows(random, (size,))
    return evidence


def table_of(graph, factor):
    if not isinstance(factor, NoisyFactor):
        return graph.table(factor)
    shape = graph.shape(factor.scope)
    table = np.zeros(shape)
    for parents in np.ndindex(shape[:-1]):
        rows = [factor.leak, *(cause[state] for cause, state in zip(factor.causes, parents, strict=True))]
        for proposals in product(range(shape[-1]), repeat=len(rows)):
            chance = np.prod([row[proposal] for row, proposal in zip(rows, proposals, strict=True)])
            table[(*parents, max(proposals, key=factor.order.index))] += chance
    return table


def weights(graph, evidence=NO_EVIDENCE):
    """The unnormalised joint, with an axis for each variable."""
    everything = list(range(len(graph.names)))
    terms = [np.ones(graph.shape(everything)), everything]
    for factor in graph.factors:
        if factor.scope[-1] not in evidence.do:
            terms += [table_of(graph, factor), list(factor.scope)]
    for variable, state in {**evidence.observed, **evidence.do}.items():
        terms += [np.eye(graph.sizes[variable])[state], [variable]]
    for variable, likelihood in evidence.likelihood.items():
        terms += [likelihood, [variable]]
    return np.einsum(*terms, everything)


def marginal(joint, variables):
    return np.einsum(joint, list(range(joint.ndim)), list(variables)) / joint.sum()


def possible_cases(count, zeros=0.2):
    """(graph, evidence, unnormalised joint), for those of the first seeds whose evidence can happen."""
    for seed in range(count):
        graph = random_graph(seed, zeros)
        evidence = random_evidence(graph, seed)
        if (joint := weights(graph, evidence)).any():
            yield graph, evidence, joint


def grid(side, coupling, fields=None):
    cells = np.arange(side * side).reshape(side, side)
    pairs = [
        *zip(cells[:, :-1].flat, cells[:, 1:].flat, strict=True),
        *zip(cells[:-1].flat, cells[1:].flat, strict=True),
    ]
    factors = [TableFactor((int(one), int(other)), 1 + (coupling - 1.0) * np.eye(2)) for one, other in pairs]
    factors += [TableFactor((variable,), values) for variable, values in enumerate(() if fields is None else fields)]
    return graph_of([2] * side**2, factors, directed=False)
