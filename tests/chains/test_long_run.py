import numpy as np
import pytest
from pytest import approx
from scipy import sparse

from models_app.compute.chain.forecast import far_ahead
from models_app.compute.chain.passage import passage
from models_app.compute.chain.structure import absorption, entropy_rates, find_classes, stationary
from tests.chains.chains import random_matrix, walk_of

NOTHING = np.array([], int)


def average_limit(matrix):
    """The lazy chain has the same long run and no period."""
    return np.linalg.matrix_power((matrix + np.eye(len(matrix))) / 2, 1 << 16)


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_the_long_run_equals_that_of_the_powers_of_the_matrix(seed, smoothing):
    matrix = random_matrix(seed, 7, 0.08)
    walk, matrix = walk_of(matrix, smoothing), (matrix + smoothing) / (1 + 7 * smoothing)
    classes, limit = find_classes(walk), average_limit(matrix)
    shares = stationary(walk, classes)
    chances, _ = absorption(walk, classes, np.arange(classes.closed))
    assert shares == approx(limit.diagonal(), abs=1e-9)
    members = classes.of[:7, None] == np.arange(classes.closed)
    assert chances == approx(limit @ members, abs=1e-9)
    row_entropies = -(matrix * np.log(np.where(matrix > 0, matrix, 1))).sum(axis=1)
    assert entropy_rates(walk, classes, shares) == approx((shares * row_entropies) @ members)
    for state in range(7):
        returns = [steps for steps in range(1, 50) if np.linalg.matrix_power(matrix, steps)[state, state] > 0]
        assert classes.periods[classes.of[state]] == np.gcd.reduce([0, *returns])


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_passage_equals_the_sum_over_every_number_of_steps(seed, smoothing):
    matrix = random_matrix(seed, 6, 0.15)
    first, again = passage(walk_of(matrix, smoothing), np.array([0]), np.array([5]))
    matrix = (matrix + smoothing) / (1 + 6 * smoothing)
    arriving, chance, steps = matrix[:, 0], np.zeros(6), np.zeros(6)
    for step in range(1, 5000):
        chance, steps = chance + arriving, steps + step * arriving
        arriving = matrix[:, 1:5] @ arriving[1:5]
    assert again.probability == approx(chance, abs=1e-8)
    assert first.probability == approx([1, *chance[1:5], 0], abs=1e-8)
    assert np.nan_to_num(again.steps * again.probability) == approx(steps, abs=1e-5)
    assert list(again.certain) == list(np.isclose(chance, 1, rtol=0, atol=1e-9))


def birth_and_death(size, up):
    matrix = sparse.diags_array([up, 1 - up], offsets=[1, -1], shape=(size, size)).tolil()
    matrix[0, 0], matrix[-1, -1] = 1 - up, up
    return matrix.tocsr()


def test_states_that_are_almost_never_visited_keep_their_relative_accuracy():
    walk = walk_of(birth_and_death(100, 0.1))
    shares = stationary(walk, find_classes(walk))
    assert shares[1:] / shares[:-1] == approx(1 / 9, rel=1e-10)
    assert passage(walk, np.array([99]), NOTHING)[1].steps[99] == approx(1 / shares[99], rel=1e-9)


def test_a_long_thin_chain_is_solved_sparsely():
    size = 20_000
    first, _ = passage(walk_of(birth_and_death(size, 0.5)), np.array([size - 1]), np.array([0]))
    assert first.probability == approx(np.arange(size) / (size - 1), abs=1e-7)


def test_a_large_well_mixed_chain_is_solved_sparsely():
    size, random = 20_000, np.random.default_rng(0)
    sources = np.repeat(np.arange(size), 6)
    counts = sparse.csr_array((np.ones(len(sources)), (sources, random.integers(0, size, len(sources)))))
    walk = walk_of(sparse.csr_array(counts + counts.T))
    degrees = (counts + counts.T).sum(axis=1)
    assert stationary(walk, find_classes(walk)) == approx(degrees / degrees.sum(), rel=1e-7)
    assert far_ahead(walk, np.eye(1, size)[0], 10**9) == approx(degrees / degrees.sum(), rel=1e-7)


@pytest.mark.parametrize("size", [7, 400])
def test_a_cycle_is_followed_exactly_for_a_billion_steps(size):
    walk = walk_of(np.roll(np.eye(size), 1, axis=1))
    assert far_ahead(walk, np.eye(size)[0], 10**9 + 3)[(10**9 + 3) % size] == 1


def test_a_tiny_leak_adds_up_over_a_billion_steps():
    walk = walk_of(np.array([[1 - 1e-9, 1e-9], [0, 1]]))
    assert far_ahead(walk, np.array([1.0, 0]), 10**9)[0] == approx(np.exp(-1), rel=1e-6)


def test_the_report_names_classes_periods_and_waits(api):
    matrix = {"in": {"in": 0.5, "x": 0.3, "out": 0.2}, "x": {"y": 1}, "y": {"x": 1}, "out": {"out": 1}}
    chain = api.post("chains/", matrix=matrix)
    assert (chain.summary["closed_classes"], chain.summary["has_limit"]) == (2, False)
    assert chain.lookup("classes", "members", value="period") == {"x, y": 2, "out": 1, "in": 1}
    assert chain.lookup("absorption", "ends_in") == approx({"x, y": 0.6, "out": 0.4})
    states = {row["state"]: row for row in chain.rows("states")}
    assert [states[name]["kind"] for name in ("in", "x", "out")] == ["transient", "recurrent", "absorbing"]
    assert (states["in"]["expected_stay"], states["in"]["time_to_absorption"], states["x"]["return_time"]) == (2, 2, 2)


def test_a_mean_time_is_given_only_where_arrival_is_certain(api):
    matrix = {str(i): {str(i - 1): 0.5, str(i + 1): 0.5} for i in (1, 2, 3)}
    ruin = api.post("chains/", matrix=matrix)
    assert ruin.run("passage", target=["0", "4"]).lookup("passage", "state", value="mean_steps")["2"] == approx(4)
    winning = {row["state"]: row for row in ruin.run("passage", target="4").rows("passage")}
    assert (winning["1"]["mean_steps"], winning["1"]["mean_steps_if_reached"]) == (None, approx(5))


def test_a_longer_memory_has_the_long_run_of_its_contexts(api):
    chain = api.post("chains/", text="aab" * 10, order=2)
    assert chain.lookup("stationary", "state") == approx({"a": 2 / 3, "b": 1 / 3})
    assert (chain.summary["period"], chain.summary["entropy_rate"], chain.summary["irreducible"]) == (3, 0, True)


def test_the_state_in_which_every_sequence_began_can_still_be_reached(api):
    reach = api.post("chains/", sequences=[list("abab")] * 12).run("passage", target="a")
    assert (reach.summary["probability"], reach.summary["mean_return_steps"]) == (1, 2)
