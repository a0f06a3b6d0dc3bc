import numpy as np
from pytest import approx
from scipy.special import logsumexp

from models_app.compute.graph.engine import Engine
from models_app.compute.graph.evidence import Evidence
from models_app.compute.graph.model import Feature, LogLinearFactor, TableFactor
from tests.graph_engine.brute_force import graph_of, random_graph


def test_a_state_that_early_evidence_makes_vanishingly_rare_comes_back():
    sign = np.array([[0.999, 0.001], [0.001, 0.999]])
    factors = [TableFactor((0,), np.array([0.3, 0.7])), *(TableFactor((0, child), sign) for child in range(1, 2001))]
    engine = Engine(graph_of([2] * 2001, factors, directed=True))
    evidence = Evidence({child: int(child > 1000) for child in range(1, 2001)})
    found = engine.marginals(evidence)
    assert found.marginals[0] == approx([0.3, 0.7])
    assert found.log_evidence == approx(1000 * np.log(0.999 * 0.001))
    assert engine.sample(4000, 0, evidence).states[:, 0].mean() == approx(0.7, abs=0.03)
    assert engine.explain(evidence).log_probability == approx(np.log(0.7))


def test_potentials_near_the_largest_number_do_not_overflow():
    factors = [TableFactor((at, at + 1), np.array([[3e300, 1e300], [1e300, 3e300]])) for at in range(500)]
    found = Engine(graph_of([2] * 501, factors, directed=False)).marginals(Evidence({0: 1}))
    assert found.log_z == approx(500 * np.log(4e300))
    assert found.marginals[1] == approx([0.25, 0.75])


def test_scores_in_the_thousands_match_brute_force_in_logs():
    for seed in range(1, 80, 2):
        shapes, random = random_graph(seed), np.random.default_rng(seed)
        scores = [random.normal(size=shapes.shape(factor.scope)) for factor in shapes.factors]
        weight = random.choice([100.0, 300.0, 3000.0])
        factors = [
            LogLinearFactor(factor.scope, (Feature("f", weight, values),))
            for factor, values in zip(shapes.factors, scores, strict=True)
        ]
        states = np.indices(shapes.sizes)
        joint = sum((factor.scores()[tuple(states[list(factor.scope)])] for factor in factors), np.zeros(shapes.sizes))
        found = Engine(graph_of(shapes.sizes, factors, directed=False)).marginals()
        assert found.log_z == approx(logsumexp(joint))
        for variable, probabilities in enumerate(found.marginals):
            others = tuple(axis for axis in range(joint.ndim) if axis != variable)
            assert probabilities == approx(np.exp(logsumexp(joint, others) - logsumexp(joint)), rel=1e-6, abs=1e-250)
