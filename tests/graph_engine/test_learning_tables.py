from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import approx_fprime

from models_app.compute.errors import InputError
from models_app.compute.graph.check import check_graph
from models_app.compute.graph.engine import Engine
from models_app.compute.graph.evidence import Evidence
from models_app.compute.graph.fields import Likelihood, learn_field
from models_app.compute.graph.model import Feature, LogLinearFactor, TableFactor, gate
from models_app.compute.graph.rows import distinct_rows, tabulate
from models_app.compute.graph.tables import counted_tables, learn_tables
from tests.graph_engine.brute_force import graph_of, grid, marginal, random_graph, weights

CHAIN = replace(graph_of([2, 2], [], directed=True), edges=np.array([[0, 1]]))


def rows_of(graph, rows, missing, seed=0):
    codes = Engine(graph).sample(rows, seed).states.copy()
    codes[np.random.default_rng([seed, 2]).random(codes.shape) < missing] = -1
    return codes


def log_likelihood(graph, codes, inputs=()):
    joint = weights(graph)

    def mass(row, variables):
        return joint[
            tuple(row[at] if at in variables and row[at] >= 0 else slice(None) for at in range(len(row)))
        ].sum()

    return sum(np.log(mass(row, range(len(row))) / mass(row, inputs)) for row in codes)


def test_tables_are_counts_plus_the_prior_and_empty_rows_are_marked():
    codes = np.array([[1, 1], [1, 1], [1, 0]])
    first, second = learn_tables(CHAIN, codes, smoothing=1).graph.factors
    assert first.values == approx([0.2, 0.8])
    assert second.values == approx(np.array([[0.5, 0.5], [0.4, 0.6]]))
    assert second.unseen.tolist() == [True, False]
    assert learn_tables(CHAIN, codes, smoothing=0).log_likelihood == approx(np.log(4 / 27))


def test_a_row_without_the_child_teaches_the_parent_but_leaves_the_childs_row_unseen():
    fitted = learn_tables(CHAIN, np.array([[1, 1], [1, 0], [0, -1], [0, -1], [0, -1]]), smoothing=0)
    first, second = fitted.graph.factors
    assert first.values == approx([0.6, 0.4])
    assert second.values[0] == approx([0.5, 0.5], abs=1e-9)
    assert second.unseen.tolist() == [True, False]


def test_em_undoes_the_bias_of_dropping_rows_that_are_missing_for_a_reason():
    truth = replace(
        CHAIN, factors=(TableFactor((0,), np.array([0.5, 0.5])), TableFactor((0, 1), 0.1 + 0.8 * np.eye(2)))
    )
    codes = rows_of(truth, 20_000, 0)
    codes[(codes[:, 1] == 1) & (np.arange(20_000) % 4 > 0), 0] = -1
    assert counted_tables(CHAIN, codes, 0).factors[0].values[1] < 0.3
    assert weights(learn_tables(CHAIN, codes, 0).graph) == approx(weights(truth), abs=0.01)


def test_em_reports_its_true_likelihood_and_beats_the_graph_that_made_the_rows():
    for seed in range(0, 24, 2):
        truth = random_graph(seed)
        codes = rows_of(truth, 150, 0.25)
        fitted = learn_tables(replace(truth, factors=()), codes, smoothing=0)
        check_graph(fitted.graph)
        assert fitted.log_likelihood == approx(log_likelihood(fitted.graph, codes), abs=1e-3)
        assert fitted.log_likelihood >= log_likelihood(truth, codes) - 1e-6


def test_a_typed_rule_is_kept_and_rows_that_break_it_are_refused():
    ruled = graph_of([2, 2, 2], [gate((0, 1, 2), [np.array([False, True])] * 3, "or")], directed=True)
    fitted = learn_tables(ruled, np.array([[0, -1, 1], [1, 0, 1], [0, 0, 0], [-1, -1, 0]]), smoothing=0)
    assert fitted.graph.factors[1].values == approx([0.75, 0.25])
    with pytest.raises(InputError, match="1 of the rows"):
        learn_tables(ruled, np.array([[0, 0, 1], [0, 0, 0]]), smoothing=0)


@pytest.mark.parametrize("inputs", [(), (0, 1)])
def test_the_gradient_of_a_field_matches_finite_differences(inputs):
    for seed in range(1, 30, 2):
        graph = random_graph(seed, zeros=0)
        if graph.factors:
            likelihood = Likelihood(graph, rows_of(graph, 30, 0.2), inputs)
            at = np.random.default_rng(seed).normal(size=sum(likelihood.widths))
            assert likelihood(at)[1] == approx(approx_fprime(at, lambda x, f=likelihood: f(x)[0], 1e-7), abs=1e-4)


def test_a_fitted_field_matches_the_data_on_every_clique():
    truth = grid(3, 2.0)
    codes = rows_of(truth, 2000, 0)
    fitted = learn_field(truth, codes, (), smoothing=0)
    assert fitted.converged
    assert fitted.log_likelihood == approx(log_likelihood(fitted.graph, codes))
    for factor in truth.factors:
        seen = tabulate(codes, factor.scope, truth.sizes) / 2000
        assert marginal(weights(fitted.graph), factor.scope) == approx(seen, abs=1e-4)


def test_a_field_too_wide_for_exact_inference_is_fitted_approximately():
    truth = grid(30, 1.3)
    fitted = learn_field(truth, np.random.default_rng(0).integers(2, size=(400, 900)), (), smoothing=1)
    assert fitted.approximation is not None
    assert np.mean([np.log(factor.values) @ [1, -1] @ [1, -1] for factor in fitted.graph.factors]) == approx(
        0, abs=0.03
    )


@pytest.mark.parametrize("scale", [1, 1e-3, 1e6])
def test_a_log_linear_weight_has_its_closed_form(scale):
    graph = graph_of([2, 2], [LogLinearFactor((0, 1), (Feature("agree", 0.0, scale * np.eye(2)),))], directed=False)
    fitted = learn_field(graph, np.array([[0, 0], [1, 1], [1, 1], [0, 1]]), (), smoothing=0)
    assert fitted.graph.factors[0].features[0].weight == approx(np.log(3) / scale, rel=1e-3)


def test_a_conditional_field_with_one_output_is_logistic_regression():
    from sklearn.linear_model import LogisticRegression

    random = np.random.default_rng(0)
    inputs = (random.random((500, 3)) < random.random((500, 1))).astype(int)
    output = random.random(500) < 1 / (1 + np.exp(1 - inputs @ [2, -1, 0.5]))
    scopes = [(0, 3), (1, 3), (2, 3), (0,), (1,), (2,)]
    graph = graph_of([2] * 4, [TableFactor(scope, np.ones((2,) * len(scope))) for scope in scopes], directed=False)
    codes = np.column_stack([inputs, output])
    fitted = learn_field(graph, codes, (0, 1, 2), smoothing=0)
    expected = LogisticRegression(C=1e12, tol=1e-10).fit(inputs, output).predict_proba(inputs)
    engine = Engine(fitted.graph)
    assert engine.classify(3, codes).probabilities == approx(expected, abs=1e-4)
    assert fitted.log_likelihood == approx(log_likelihood(fitted.graph, codes, (0, 1, 2)))
    assert engine.marginals(Evidence()).marginals[0][1] == approx(inputs[:, 0].mean(), abs=1e-4)


def test_distinct_rows_survive_more_columns_than_a_key_has_bits():
    codes = np.random.default_rng(0).integers(-1, 3, size=(50, 200))[np.arange(150) % 50]
    rows, which, repeats = distinct_rows(codes)
    assert np.array_equal(rows[which], codes)
    assert repeats.tolist() == [3] * 50
