import numpy as np
import pytest
from scipy.stats import norm
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import OneHotEncoder, scale

from models_app.compute.classify.bayes import fit_naive_bayes
from models_app.compute.classify.knn import fit_knn
from models_app.compute.classify.logistic import fit_logistic
from models_app.compute.classify.rows import Rows
from models_app.compute.classify.validation import assess, held_out, stratified_folds

FITS = {
    "naive-bayes": lambda rows, labels, classes: fit_naive_bayes(rows, labels, classes, 1.0),
    "logistic": lambda rows, labels, classes: fit_logistic(rows, labels, classes, 1.0),
    "knn": lambda rows, labels, classes: fit_knn(rows, labels, classes, None, True),
}


def sample(numbers=2, categories=2, classes=3, gaps=0.0, count=300):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, classes, count)
    values = rng.normal(labels[:, None], 1, (count, numbers))
    codes = np.where(rng.random((count, categories)) < 0.4, labels[:, None], rng.integers(0, 3, (count, categories)))
    values[rng.random(values.shape) < gaps], codes[rng.random(codes.shape) < gaps] = np.nan, -1
    return Rows(values, codes, (3,) * categories), labels


def test_naive_bayes_on_categories_matches_scikit_learn():
    rows, labels = sample(numbers=0)
    expected = CategoricalNB().fit(rows.codes, labels).predict_proba(rows.codes)
    assert fit_naive_bayes(rows, labels, 3, 1.0).probabilities(rows) == pytest.approx(expected)


def test_naive_bayes_on_numbers_matches_a_worked_example():
    rows = Rows(np.array([[1.0], [3], [6], [10], [np.nan]]), np.empty((5, 0), int), ())
    found = fit_naive_bayes(rows, np.array([0, 0, 1, 1, 1]), 2, 1.0).probabilities(rows)
    # The summed squares are 2 and 8, and each class borrows the pooled variance, 5.
    joint = np.array([0.4, 0.6]) * norm.pdf(3, [2, 8], np.sqrt([7 / 2, 13 / 2]))
    assert found[1] == pytest.approx(joint / joint.sum())
    assert found[4] == pytest.approx([0.4, 0.6])


@pytest.mark.parametrize("classes", [2, 3])
def test_logistic_weights_leave_the_gradient_at_zero(classes):
    rows, labels = sample(classes=classes, gaps=0.1)
    model = fit_logistic(rows, labels, classes, 2.0)

    def loss():
        # Two classes share one set of weights, which is twice either half.
        squares = sum((weights**2).sum() for weights in (model.slopes, model.gaps, model.effects))
        penalty = squares * (2 if classes == 2 else 1)
        return penalty - np.log(model.probabilities(rows)[np.arange(len(labels)), labels]).sum()

    for weights in (model.slopes, model.gaps, model.effects):
        for cell in np.ndindex(weights.shape):
            before = loss()
            weights[cell] += 1e-6
            assert abs(loss() - before) / 1e-6 < 0.1


@pytest.mark.parametrize(("classes", "regularisation"), [(2, 1.0), (7, 0.01), (40, 30.0)])
def test_logistic_probabilities_match_scikit_learn_on_rare_and_repeated_categories(classes, regularisation):
    rows, labels = sample(classes=classes, categories=0, count=1500)
    rng = np.random.default_rng(1)
    common, rare = (labels + rng.geometric(0.5, len(labels))) % 4, rng.permutation(len(labels)) % 200
    rows = Rows(rows.numbers, np.column_stack([common, common, rare]), (4, 4, 200))
    design = np.hstack([scale(rows.numbers), OneHotEncoder(sparse_output=False).fit_transform(rows.codes)])
    peer = LogisticRegression(C=1 / regularisation, solver="newton-cg", tol=1e-8).fit(design, labels)
    model = fit_logistic(rows, labels, classes, regularisation)
    assert model.converged
    assert np.abs(model.probabilities(rows) - peer.predict_proba(design)).max() < 0.01


def test_neighbours_vote_as_in_scikit_learn():
    rows, labels = sample(numbers=3, categories=0)
    expected = KNeighborsClassifier(7).fit(rows.numbers[:200], labels[:200]).predict_proba(rows.numbers[200:])
    model = fit_knn(rows.take(slice(200)), labels[:200], 3, 7, standardise=False)
    assert model.probabilities(rows.take(slice(200, None))) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("categories", [2, 9])
def test_mixed_rows_are_as_near_as_gower_says(categories):
    rows, labels = sample(categories=categories, gaps=0.1)
    known, new = rows.take(slice(200)), rows.take(slice(200, None))
    filled = np.where(np.isnan(known.numbers), np.nanmean(known.numbers, axis=0), known.numbers)
    numbers = np.abs(new.numbers[:, None] - filled) / (2 * np.nanstd(known.numbers, axis=0))
    mismatches = np.where(new.codes[:, None] < 0, np.nan, new.codes[:, None] != known.codes)
    expected = np.sort(np.nanmean(np.concatenate([numbers, mismatches], axis=2), axis=2))[:, :5]
    assert fit_knn(known, labels[:200], 3, 5, True).nearest(new, 5).distances == pytest.approx(expected)


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_units_offsets_and_a_constant_column_change_nothing(fit):
    rows, labels = sample(gaps=0.1)
    numbers = np.column_stack([rows.numbers * [1e-9, 1e3] + [0, 1.7e9], np.full(len(rows), 0.1)])
    moved, expected = Rows(numbers, rows.codes, rows.sizes), fit(rows, labels, 3).probabilities(rows)
    assert fit(moved, labels, 3).probabilities(moved) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_noise_tests_no_better_than_chance(fit):
    rng = np.random.default_rng(1)
    rows, labels = Rows(rng.normal(size=(200, 60)), np.arange(200)[:, None], (200,)), np.arange(200) % 2
    found = held_out(
        lambda train, test: fit(rows.take(train), labels[train], 2).probabilities(rows.take(test)),
        stratified_folds(labels, 0),
    )
    assert assess(found, labels, 0).accuracy < 0.6


def test_measures_match_scikit_learn():
    rows, labels = sample(numbers=0)
    probabilities = fit_naive_bayes(rows, labels, 3, 1.0).probabilities(rows)
    found = assess(probabilities, labels, curves=3)
    assert found.log_loss == pytest.approx(metrics.log_loss(labels, probabilities))
    assert (found.confusion == metrics.confusion_matrix(labels, probabilities.argmax(axis=1))).all()
    expected = [metrics.roc_auc_score(labels == label, probabilities[:, label]) for label in range(3)]
    assert [curve.area for curve in found.curves] == pytest.approx(expected)
