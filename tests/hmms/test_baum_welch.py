from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from models_app.compute.hmm.baum_welch import Climb
from models_app.compute.hmm.categorical import Categorical
from models_app.compute.hmm.fitting import Effort, fit_states, refine
from models_app.compute.hmm.gaussian import Gaussian
from models_app.compute.hmm.guesses import first_guess, reseated
from models_app.compute.hmm.model import Hmm, Observations
from models_app.compute.hmm.outlook import outlook
from models_app.compute.hmm.poisson import Poisson, with_factorials
from models_app.compute.trellis import forward
from models_app.compute.trellis.layout import Layout

TILTED = np.array([[1, 0.8, 0.3], [0.8, 2, -0.2], [0.3, -0.2, 0.5]])
MEANS = np.array([[0.0, 0, 0], [2, -1, 1]])
EMISSIONS = {
    "categorical": Categorical(np.array([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]])),
    "poisson": Poisson(np.array([2.0, 7.0])),
    "diagonal": Gaussian(MEANS, np.array([np.eye(3), 2 * np.eye(3)]), np.ones(3)),
    "full": Gaussian(MEANS, np.array([TILTED, np.eye(3)]), np.ones(3), full=True),
}


def sticky(emission, states=2, staying=0.85):
    return Hmm(np.full(states, 1 / states), staying * np.eye(states) + (1 - staying) / states, emission)


def scores(emission, data):
    return sticky(emission).trellis(data, np.array([0, data.shape[1]])).scores.T


def lone(data):
    return Observations(np.ascontiguousarray(data), np.array([0, data.shape[1]]), np.ones(1))


def drawn(name, lengths, missing=0.1):
    """Observations with gaps, and a blank emission for them."""
    data = sticky(EMISSIONS[name]).simulate(1, sum(lengths), 0)[1]
    gaps = np.random.default_rng(0).random(data.shape) < missing
    data = np.where(gaps, -1 if name == "categorical" else np.nan, data)
    if name == "poisson":
        data, blank = with_factorials(data[0]), Poisson.blank()
    else:
        blank = Categorical.blank(3) if name == "categorical" else Gaussian.blank(data, name == "full")
    return Observations(data, np.cumsum([0, *lengths]), np.ones(len(lengths))), blank


def test_scores_match_scipy_with_missing_columns_summed_out():
    data = np.array([[1.0, 2, 3], [np.nan, 2, 3], [1, np.nan, 3], [np.nan] * 3]).T.copy()
    for emission in (EMISSIONS["diagonal"], EMISSIONS["full"]):
        expected = np.zeros((2, 4))
        for state, step in np.ndindex(2, 3):
            seen = ~np.isnan(data[:, step])
            covariance = emission.covariances[state][np.ix_(seen, seen)]
            expected[state, step] = stats.multivariate_normal.logpdf(data[seen, step], MEANS[state, seen], covariance)
        assert scores(emission, data) == approx(expected)
    counts = scores(EMISSIONS["poisson"], with_factorials(np.array([0, 9, np.nan])))
    assert counts[1] == approx([*stats.poisson.logpmf([0, 9], 7), 0])


@pytest.mark.parametrize("columns", [2, 5, 11])
def test_gaps_in_correlated_columns_count_as_their_regression_on_the_rest(columns):
    random = np.random.default_rng(columns)
    roots, means = random.normal(size=(2, columns, 2 * columns)), random.normal(size=(2, columns))
    emission, shares = Gaussian(means, roots @ roots.mT, np.ones(columns), True), random.random((2, 1500))
    data = np.where(random.random((columns, 1500)) < 0.3, np.nan, random.normal(size=(columns, 1500)))
    densities, tally = np.zeros((2, 1500)), np.zeros((2, columns, 2 + columns))
    for state, step in np.ndindex(2, 1500):
        if (seen := ~np.isnan(data[:, step])).any():
            covariance, given = emission.covariances[state], (data[:, step] - means[state])[seen]
            own = covariance[np.ix_(seen, seen)]
            slopes = covariance[:, seen] @ np.linalg.inv(own)
            densities[state, step] = -(given @ np.linalg.solve(own, given) + np.linalg.slogdet(2 * np.pi * own)[1]) / 2
            products = np.outer(slopes @ given, slopes @ given) + covariance - slopes @ covariance[seen]
            tally[state] += shares[state, step] * np.column_stack([np.ones(columns), slopes @ given, products])
    assert scores(emission, data) == approx(densities)
    assert emission.tally(data, shares) == approx(tally)


@pytest.mark.parametrize("seed", range(10))
def test_the_ends_of_an_outlook_leave_a_twentieth_on_each_side(seed):
    random = np.random.default_rng(seed)
    beliefs, means, sds = random.dirichlet(np.full(4, 0.3), 20), *10 ** random.uniform(-2, 4, (2, 4))
    found = outlook(Gaussian(means[:, None], sds[:, None, None] ** 2, np.ones(1)), beliefs)
    counts = outlook(Poisson(means), beliefs)
    for end, count, share in ((found.low, counts.low, 0.05), (found.high, counts.high, 0.95)):
        assert (beliefs * stats.norm.cdf(end, means, sds)).sum(axis=1) == approx(share)
        short, enough = ((beliefs * stats.poisson.cdf(count - less, means)).sum(axis=1) for less in (1, 0))
        assert ((short < share) & (share <= enough)).all()


@pytest.mark.parametrize("name", EMISSIONS)
@pytest.mark.parametrize("lengths", [[60, 1, 25], [2500, 40, 3]], ids=["stepwise", "lanes"])
@pytest.mark.parametrize("attempt", range(5))
def test_no_iteration_lowers_the_likelihood(name, lengths, attempt):
    seen, blank = drawn(name, lengths)
    observed = np.ascontiguousarray(seen.data[:, blank.observed(seen.data)])
    first = first_guess(blank, observed, 4, attempt, np.random.default_rng(attempt))
    climb = Climb(first, Layout(seen.data, seen.offsets, 4, np.array([1, 2.5, 1]))).run(0, 25)
    assert np.diff(climb.trace).min() > -1e-6
    assert climb.trace[-1] > climb.trace[0]
    assert climb.log_likelihood == approx(
        forward(climb.model.trellis(seen.data, seen.offsets)).log_likelihoods @ [1, 2.5, 1]
    )


@pytest.mark.parametrize("name", EMISSIONS)
def test_the_true_model_is_recovered_through_gaps(name):
    seen, blank = drawn(name, [5000, 2000, 7])
    fit, truth = fit_states(blank, seen, 2, Effort(restarts=3)), sticky(EMISSIONS[name])
    assert fit.converged
    assert fit.log_likelihood >= forward(truth.trellis(seen.data, seen.offsets)).log_likelihoods.sum()
    assert fit.hmm.transitions == approx(truth.transitions, abs=0.03)
    for part in {"probabilities", "rates", "means", "covariances"} & set(vars(truth.emission)):
        assert getattr(fit.hmm.emission, part) == approx(getattr(truth.emission, part), abs=0.15)


@pytest.mark.parametrize("seed", range(3))
def test_many_states_are_all_found_from_any_seed(seed):
    means = np.array([(row, column) for row in range(4) for column in range(3)]) * 4.0
    truth = sticky(Gaussian(means, np.tile(np.eye(2), (12, 1, 1)), np.ones(2)), 12)
    data = truth.simulate(1, 2000, 1)[1]
    fit = fit_states(Gaussian.blank(data, False), lone(data), 12, Effort(restarts=2, seed=seed))
    assert fit.log_likelihood >= forward(truth.trellis(data, np.array([0, 2000]))).log_likelihoods[0]


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1.7e9)])
def test_units_and_offsets_change_nothing(scale, offset):
    data = np.where(np.arange(200) % 50 < 20, 4.0, np.random.default_rng(0).normal(size=200).round(2))[None]
    plain, moved = (
        fit_states(Gaussian.blank(each, False), lone(each), 2, Effort(5)).hmm for each in (data, data * scale + offset)
    )
    assert moved.emission.sds / scale == approx(plain.emission.sds, rel=1e-3)
    assert plain.emission.sds.min() > 0.01, "the repeated value has a state, which must not collapse"


def test_a_far_outlier_does_not_blur_the_other_states():
    data = np.random.default_rng(0).normal(np.tile(np.repeat([0, 1000.0], 50), 5), 0.05)[None]
    data[0, 123] = 1e12
    fitted = fit_states(Gaussian.blank(data, False), lone(data), 3, Effort()).hmm.emission
    assert fitted.means[:, 0] == approx([0, 1000, 1e12], abs=0.02)
    assert fitted.sds[:2, 0] == approx(0.05, rel=0.15)


def test_columns_that_copy_each_other_can_be_fitted():
    column = np.random.default_rng(0).normal(np.repeat([0, 1e7], 100))
    data = np.array([column, 2 * column, np.ones(200)])
    assert fit_states(Gaussian.blank(data, True), lone(data), 2, Effort(5)).hmm.is_sound()


def test_an_empty_state_stays_finite_and_is_put_back_to_work():
    data = np.random.default_rng(0).normal(np.repeat([0, 6.0, 0, 6], 50))[None]
    lost = sticky(Gaussian(np.array([[3.0], [1e6]]), np.ones((2, 1, 1)), np.array([0.01])))
    layout = Layout(data, np.array([0, 200]), 2)
    stuck = Climb(lost, layout).run(1e-4, 100)
    assert stuck.model.is_sound()
    assert stuck.occupancy == approx([200, 0])
    revived = Climb(reseated(stuck.model, stuck.occupancy, 0, np.random.default_rng(0)), layout).run(1e-4, 500)
    assert revived.occupancy == approx([100, 100], abs=1)


def test_a_long_sequence_with_zeros_in_the_matrix_does_not_underflow():
    cycle = np.array([[0.9, 0.1, 0], [0, 0.9, 0.1], [0.1, 0, 0.9]])
    truth = replace(sticky(Poisson(np.array([1.0, 5, 20])), 3), transitions=cycle)
    fit = refine(truth, lone(with_factorials(truth.simulate(1, 1_000_000, 0)[1][0].astype(float))), Effort())
    assert fit.hmm.transitions == approx(cycle, abs=0.005)
    assert not fit.hmm.transitions[cycle == 0].any()


def test_a_search_on_a_sample_ends_on_all_the_data():
    data = sticky(EMISSIONS["categorical"]).simulate(1, 250_000, 0)[1]
    data[0, 700] = 3
    fit = fit_states(Categorical.blank(4), lone(data), 2, Effort(restarts=2))
    assert fit.sampled
    assert fit.log_likelihood == approx(forward(fit.hmm.trellis(data, np.array([0, 250_000]))).log_likelihoods[0])
    assert fit.hmm.emission.probabilities[:, 3].max() > 1e-6
