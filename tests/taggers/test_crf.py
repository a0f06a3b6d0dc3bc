from itertools import pairwise, product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from models_app.compute.tagging.crf import Objective, fit_crf
from models_app.compute.tagging.features import find_attributes
from models_app.compute.tagging.tagging import step_folds, tag
from models_app.compute.tagging.tokens import Column, Tokens

WORDS = ["The", "cat", "cats", "sat", "9", "on"]


def random_tokens(seed, sequences):
    rng = np.random.default_rng(seed)
    offsets = np.cumsum([0, *rng.integers(1, 5, sequences)])
    columns = Column(rng.integers(0, len(WORDS), offsets[-1]), WORDS), Column(rng.integers(0, 2, offsets[-1]), "ab")
    return Tokens(columns, offsets), rng.integers(0, 3, offsets[-1])


def every_path(scores, transitions):
    paths = np.array(list(product(range(3), repeat=len(scores))))
    return paths, scores[np.arange(len(scores)), paths].sum(axis=1) + transitions[paths[:, :-1], paths[:, 1:]].sum(1)


@pytest.mark.parametrize("sequences", [3, 40])
@pytest.mark.parametrize("unlabelled", [[], [1]])
def test_the_gradient_matches_finite_differences(sequences, unlabelled):
    tokens, labels = random_tokens(0, sequences)
    labels[unlabelled] = -1
    objective = Objective(find_attributes(tokens)[1], tokens.offsets, labels, 3, 0.3)
    weights = np.random.default_rng(1).normal(0, 0.3, len(objective.observed))
    steps = 1e-5 * np.eye(len(weights))
    numeric = [(objective(weights + step)[0] - objective(weights - step)[0]) / 2e-5 for step in steps]
    assert objective(weights)[1] == pytest.approx(numeric, abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_loss_tags_and_confidence_match_a_sum_over_every_path(seed):
    tokens, labels = random_tokens(seed, 12)
    model = fit_crf(tokens, labels, 3, 2.0)
    scores, tagged = model.scores(tokens), tag(model, tokens)
    loss = (model.weights.data**2).sum() + (model.log_transitions**2).sum()
    for start, stop in pairwise(tokens.offsets):
        paths, weights = every_path(scores[start:stop], model.log_transitions)
        best = paths[weights.argmax()]
        loss += logsumexp(weights) - weights[(paths == labels[start:stop]).all(axis=1)].item()
        assert tagged.labels[start:stop].tolist() == best.tolist()
        assert tagged.confidence[start:stop] == pytest.approx(softmax(weights) @ (paths == best))
    assert model.converged
    assert model.objective == pytest.approx(loss)


@pytest.mark.parametrize("regularisation", [1e-4, 0.3, 1e6])
@pytest.mark.parametrize(("sequences", "count"), [(1, 3), (60, 3), (60, 5)])
def test_training_reaches_the_least_loss_that_scipy_finds(regularisation, sequences, count):
    tokens, labels = random_tokens(1, sequences)
    objective = Objective(find_attributes(tokens)[1], tokens.offsets, labels, count, regularisation)
    least = minimize(objective, np.zeros(len(objective.observed)), jac=True, method="L-BFGS-B", tol=1e-11).fun
    model = fit_crf(tokens, labels, count, regularisation)
    assert model.converged
    assert model.objective <= least + 1e-3 * max(least, 1)


def test_a_sequence_is_held_out_whole_unless_it_is_most_of_the_data():
    folds = step_folds(np.arange(0, 301, 3), 5, 0).reshape(-1, 3)
    assert (folds == folds[:, :1]).all()
    assert np.bincount(step_folds(np.array([0, 1000]), 5, 0)).tolist() == [200] * 5
