import numpy as np
import pytest
from pytest import approx

from models_app.compute.errors import InputError
from models_app.compute.graph.engine import Engine
from models_app.compute.graph.evidence import Evidence
from models_app.compute.graph.model import TableFactor
from tests.graph_engine.brute_force import graph_of, grid, marginal, random_rows, weights

FIELDS = np.random.default_rng(0).uniform(0.5, 2, (16, 2))


def test_propagation_is_right_on_a_tree_and_still_says_that_it_is_approximate():
    for seed in range(20):
        random = np.random.default_rng(seed)
        scopes = [(0,), *((int(random.integers(child)), child) for child in range(1, 7))]
        graph = graph_of(
            [3] * 7, [TableFactor(scope, random_rows(random, (3,) * len(scope))) for scope in scopes], True
        )
        engine = Engine(graph, budget=0)
        evidence = Evidence({6: int(marginal(weights(graph), [6]).argmax())})
        joint, found = weights(graph, evidence), engine.marginals(evidence)
        assert found.approximation.converged
        assert found.log_evidence == approx(np.log(joint.sum()), abs=1e-7)
        assert np.array(found.marginals) == approx(np.array([marginal(joint, [at]) for at in range(7)]), abs=1e-7)
        assert engine.joint([1, 4], evidence).table == approx(marginal(joint, [1, 4]), abs=1e-7)
        assert joint[tuple(engine.explain(evidence).states)] == approx(joint.max())


def test_a_loopy_graph_comes_close():
    graph, evidence = grid(4, 1.6, FIELDS), Evidence({5: 1})
    exact, rough = Engine(graph).marginals(evidence), Engine(graph, budget=0).marginals(evidence)
    assert np.array(rough.marginals) == approx(np.array(exact.marginals), abs=0.01)
    assert rough.log_z == approx(exact.log_z, abs=0.05)
    sample = Engine(graph, budget=0).sample(8000, 0, evidence)
    assert sample.approximation.converged
    assert sample.states.mean(axis=0) == approx(np.array(exact.marginals)[:, 1], abs=0.03)


def test_chains_that_do_not_mix_say_so():
    assert not Engine(grid(4, 200.0), budget=0).sample(100, 0).approximation.converged


def test_propagation_that_does_not_settle_says_so():
    random = np.random.default_rng(1)
    pairs = [(one, other) for one in range(12) for other in range(one)]
    factors = [TableFactor(pair, np.exp(random.normal(size=(2, 2)) * 6)) for pair in pairs]
    found = Engine(graph_of([2] * 12, factors, directed=False), budget=0).marginals()
    assert not found.approximation.converged
    assert np.sum(found.marginals, axis=1) == approx(1)


def test_impossible_evidence_is_still_an_error():
    factors = [TableFactor((at, at + 1), np.eye(2)) for at in range(5)]
    with pytest.raises(InputError, match="impossible"):
        Engine(graph_of([2] * 6, factors, directed=False), budget=0).marginals(Evidence({0: 0, 5: 1}))


def test_a_wide_grid_is_known_to_be_too_wide_before_anything_is_allocated():
    engine = Engine(grid(40, 1.2))
    assert not engine.exact
    assert engine.bytes < 1e6
    assert engine.marginals().marginals[820] == approx([0.5, 0.5])


def test_a_wide_network_is_exact_for_targets_whose_ancestors_are_few():
    random = np.random.default_rng(0)
    scopes = [(cause,) for cause in range(80)]
    scopes += [(*random.permutation(80)[:3].tolist(), finding) for finding in range(80, 500)]
    factors = [TableFactor(scope, random_rows(random, (2,) * len(scope), zeros=0)) for scope in scopes]
    engine, cause = Engine(graph_of([2] * 500, factors, directed=True)), scopes[80][0]
    found = engine.marginals(Evidence({80: 1}), [cause])
    joint = np.einsum(
        "a,b,c,abc->a", *(factors[parent].values for parent in scopes[80][:3]), factors[80].values[..., 1]
    )
    assert not engine.exact
    assert found.approximation is None
    assert found.marginals[0] == approx(joint / joint.sum())
    assert engine.marginals(Evidence({80: 1})).log_evidence == approx(np.log(joint.sum()), abs=1e-12)
    assert engine.sample(10, 0, Evidence({80: 1})).approximation is None


def test_rows_with_scattered_gaps_are_exact_on_a_grid_too_wide_for_any_fixed_plan():
    random = np.random.default_rng(0)
    codes = np.where(random.random((200, 1600)) < 0.05, -1, random.integers(2, size=(200, 1600)))
    around = codes[:, [780, 819, 821, 860]]
    found, known = Engine(grid(40, 2.0)).classify(820, codes), (around >= 0).all(axis=1)
    assert found.approximation is None
    assert found.probabilities[known, 1] == approx(1 / (1 + 4.0 ** (2 - around[known].sum(axis=1))))


def test_a_contradiction_that_propagation_cannot_see_gives_no_sample_or_explanation():
    factors = [TableFactor(pair, 1 - np.eye(2)) for pair in [(0, 1), (1, 2), (0, 2)]]
    engine = Engine(graph_of([2] * 3, factors, directed=False), budget=0)
    with pytest.raises(InputError, match="No possible case"):
        engine.sample(5, 0)
    with pytest.raises(InputError, match="no possible explanation"):
        engine.explain()
