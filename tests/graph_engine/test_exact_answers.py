from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pytest import approx

from models_app.compute.errors import InputError
from models_app.compute.graph import compiled
from models_app.compute.graph import engine as engine_module
from models_app.compute.graph.engine import Engine
from models_app.compute.graph.evidence import Evidence
from models_app.compute.graph.model import Graph, TableFactor, gate, noisy_or
from tests.graph_engine.brute_force import (
    graph_of,
    grid,
    marginal,
    possible_cases,
    random_evidence,
    random_graph,
    weights,
)

ON = np.array([False, True])


@pytest.fixture(params=["small", "large"])
def either_path(request, monkeypatch):
    """A graph that takes long is pruned first, and planned anew for a joint distribution."""
    if request.param == "large":
        for module in (compiled, engine_module):
            monkeypatch.setattr(module, "QUICKER_THAN_PLANNING", -1)


def test_marginals_and_the_probability_of_evidence_match_brute_force():
    for graph, evidence, joint in possible_cases(300):
        found = Engine(graph).marginals(evidence)
        assert found.approximation is None
        assert found.log_z == approx(np.log(joint.sum()), abs=1e-12)
        assert found.log_evidence == approx(np.log(joint.sum() / weights(graph).sum()), abs=1e-12)
        for variable, probabilities in enumerate(found.marginals):
            assert probabilities == approx(marginal(joint, [variable]), abs=1e-12)


def test_targets_and_joint_distributions_match_brute_force(either_path):
    random = np.random.default_rng(0)
    for graph, evidence, joint in possible_cases(150):
        engine, variables = Engine(graph), random.permutation(joint.ndim)[: random.integers(1, 4)].tolist()
        assert engine.joint(variables, evidence).table == approx(marginal(joint, variables), abs=1e-12)
        found = engine.marginals(evidence, variables)
        assert found.log_z == approx(np.log(joint.sum()), abs=1e-12)
        for variable, probabilities in zip(variables, found.marginals, strict=True):
            assert probabilities == approx(marginal(joint, [variable]), abs=1e-12)


def test_the_explanation_is_the_most_probable_assignment(either_path):
    for graph, evidence, joint in possible_cases(150):
        found = Engine(graph).explain(evidence)
        assert found.approximation is None
        assert joint[tuple(found.states)] == approx(joint.max())
        assert found.log_probability == approx(np.log(joint.max() / joint.sum()), abs=1e-9)


def test_samples_follow_the_posterior(either_path):
    for graph, evidence, joint in possible_cases(60):
        states = Engine(graph).sample(20_000, 1, evidence).states
        seen = np.zeros(joint.shape)
        np.add.at(seen, tuple(states.T), 1)
        expected = 20_000 * joint / joint.sum()
        assert not seen[joint == 0].any()
        assert (np.abs(seen - expected) < 5 * np.sqrt(expected) + 4).all()


def test_a_seed_gives_the_same_sample_again():
    engine = Engine(grid(3, 2.0))
    assert np.array_equal(engine.sample(50, 7).states, engine.sample(50, 7).states)
    assert not np.array_equal(engine.sample(50, 7).states, engine.sample(50, 8).states)


def test_each_row_is_classified_as_its_own_query_would_be(either_path):
    for seed in range(40):
        graph, random = random_graph(seed), np.random.default_rng(seed)
        codes = random.integers(graph.sizes, size=(12, len(graph.sizes)))
        codes[random.random(codes.shape) < random.choice([0, 0.4, 1], len(graph.sizes))] = -1
        for row, found in zip(codes, Engine(graph).classify(0, codes).probabilities, strict=True):
            joint = weights(graph, Evidence({at: state for at, state in enumerate(row) if at and state >= 0}))
            assert found == approx(marginal(joint, [0])) if joint.any() else np.isnan(found).all()


def test_impossible_evidence_is_an_error_for_every_question():
    impossible = 0
    for seed in range(120):
        graph = random_graph(seed, zeros=0.5)
        engine, evidence = Engine(graph), random_evidence(graph, seed)
        if not weights(graph, evidence).any():
            impossible += 1
            for ask, arguments in [("marginals", ()), ("explain", ()), ("joint", ([0],)), ("sample", (5, 0))]:
                with pytest.raises(InputError, match="impossible"):
                    getattr(engine, ask)(*arguments, evidence)
    assert impossible > 10


def test_a_draft_names_the_tables_that_it_needs():
    draft = Graph(("rain", "wet"), True, np.array([[0, 1]]), (TableFactor((0,), np.array([0.8, 0.2])),))
    with pytest.raises(InputError, match="'wet'"):
        Engine(draft)


@pytest.mark.parametrize(
    ("directed", "evidence", "message"),
    [
        (False, Evidence(do={0: 1}), "directed"),
        (True, Evidence(observed={0: 0}, do={0: 1}), "impossible"),
        (True, Evidence(likelihood={0: np.array([1, -1])}), "0 or more"),
        (True, Evidence(likelihood={0: np.array([1, np.nan])}), "0 or more"),
        (True, Evidence(likelihood={0: np.zeros(2)}), "impossible"),
    ],
)
def test_unsound_evidence_is_refused(directed, evidence, message):
    with pytest.raises(InputError, match=message):
        Engine(graph_of([2], [TableFactor((0,), np.array([0.5, 0.5]))], directed)).marginals(evidence)


def many_causes(child):
    return graph_of([2] * 201, [*(TableFactor((cause,), np.array([0.99, 0.01])) for cause in range(200)), child], True)


def test_a_noisy_or_of_two_hundred_causes_is_exact():
    engine = Engine(many_causes(noisy_or(range(201), [ON] * 201, [0.5] * 200, 0.1)))
    off, found = 0.9 * 0.995**200, engine.marginals(Evidence({200: 1}))
    assert found.approximation is None
    assert found.log_evidence == approx(np.log(1 - off))
    assert found.marginals[7][1] == approx(0.01 * (1 - off / 0.995 * 0.5) / (1 - off))
    explanation = engine.explain(Evidence({200: 1}))
    assert explanation.states[:200].sum() == 0
    assert explanation.approximation.converged


def test_the_explanation_of_a_wide_gate_is_exact():
    found = Engine(many_causes(gate(range(201), [ON] * 201, "or"))).explain(Evidence({200: 1}))
    assert (found.states[:200].sum(), found.approximation) == (1, None)


def test_threads_may_share_an_engine():
    engine = Engine(grid(7, 1.5))

    def ask(variable):
        return engine.marginals(Evidence({variable: 1})).marginals[0][1]

    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(ask, range(49)))
    assert together == [ask(variable) for variable in range(49)]


@pytest.mark.parametrize("rare", [1.0, 1e-300])
def test_tables_large_enough_to_be_walked_in_blocks_match_brute_force(rare):
    """A cell of 1e-300 sends the whole query through logs."""
    for seed in range(6):
        random, sizes = np.random.default_rng(seed), [41, 2, 37, 3, 5, 9]
        scopes = [tuple(random.permutation(6)[: random.integers(2, 6)].tolist()) for _ in range(5)]
        tables = [random.random([sizes[variable] for variable in scope]) for scope in scopes]
        tables[0].flat[0] *= rare
        graph = graph_of(sizes, list(map(TableFactor, scopes, tables)), directed=False)
        engine, joint = Engine(graph), weights(graph)
        for variable, probabilities in enumerate(engine.marginals().marginals):
            assert probabilities == approx(marginal(joint, [variable]), abs=1e-12)
        assert engine.joint([2, 0, 5, 1], Evidence()).table.ravel()[::50] == approx(
            marginal(joint, [2, 0, 5, 1]).ravel()[::50]
        )
        assert joint[tuple(engine.explain().states)] == approx(joint.max())
