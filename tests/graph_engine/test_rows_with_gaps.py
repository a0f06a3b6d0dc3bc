import numpy as np
import pytest

from models_app.compute.graph.engine import Engine
from models_app.compute.graph.evidence import Evidence
from models_app.compute.graph.gaps import GappedRows
from tests.graph_engine.brute_force import grid, marginal, random_graph, weights


def assert_expects_as_brute_force_does(graph, codes):
    engine = Engine(graph)
    rows = GappedRows(engine, codes)
    found = rows.expect(engine.potentials.logs)
    seen = [{variable: state for variable, state in enumerate(row) if state >= 0} for row in codes.tolist()]
    joints = [weights(graph, Evidence(observed)) for observed in seen]
    assert found.log_weight == pytest.approx(sum(np.log(joint.sum()) for joint in joints))
    for table, scope in enumerate(engine.potentials.scopes[:-1]):
        if max(scope) < len(graph.names):
            expected = sum(marginal(joint, scope) for joint in joints)
            assert engine.potentials.cells(found.counts, table) == pytest.approx(expected, abs=1e-9)
    return rows


@pytest.mark.parametrize("seed", range(40))
def test_expected_counts_match_a_sum_over_every_filling(seed):
    graph, random = random_graph(seed, zeros=0.2 * (seed % 2 == 0)), np.random.default_rng(seed)
    codes = Engine(graph).sample(30, seed).states
    assert_expects_as_brute_force_does(graph, np.where(random.random(codes.shape) < random.random((30, 1)), -1, codes))


def test_rows_with_small_patches_and_with_large_ones_add_up():
    random = np.random.default_rng(0)
    codes = np.where(random.random((12, 16)) < np.linspace(0, 1, 12)[:, None], -1, random.integers(2, size=(12, 16)))
    rows = assert_expects_as_brute_force_does(grid(4, 2.0, random.random((16, 2))), codes)
    assert len(rows.weights)
    assert rows.inferred


def test_the_plan_for_many_rows_answers_as_that_for_one_does():
    random = np.random.default_rng(0)
    engine = Engine(grid(11, 2.0, random.random((121, 2))))
    codes = np.where(random.random((400, 121)) < 0.5, -1, random.integers(2, size=(400, 121)))
    assert engine.classify(60, codes).probabilities[:5] == pytest.approx(engine.classify(60, codes[:5]).probabilities)
