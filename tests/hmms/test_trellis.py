from itertools import pairwise, product

import numpy as np
import pytest
from pytest import approx
from scipy.special import logsumexp

from models_app.compute.trellis import Trellis, forward, log_of, smooth, viterbi
from models_app.compute.trellis.layout import Layout
from models_app.compute.trellis.smoothing import Method, expect


def random_trellis(seed, lengths, states=3, spread=2.0, zeros=0.0):
    random = np.random.default_rng(seed)
    transitions = random.normal(0, spread, (states, states))
    transitions[(random.random((states, states)) < zeros) & ~np.eye(states, dtype=bool)] = -np.inf
    scores = random.normal(0, spread, (sum(lengths), states))
    return Trellis(random.normal(0, spread, states), transitions, scores, np.cumsum([0, *lengths]))


def every_path(trellis, first, stop):
    paths = np.array(list(product(range(len(trellis.log_start)), repeat=stop - first)))
    moves = trellis.log_transitions[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    return paths, trellis.log_start[paths[:, 0]] + moves + trellis.scores[np.arange(first, stop), paths].sum(axis=1)


def in_logs(trellis):
    """The textbook recursions, with no scaling."""
    probabilities, totals, moves = [], [], 0
    for first, stop in pairwise(trellis.offsets):
        scores, chain = trellis.scores[first:stop], trellis.log_transitions
        past, future = np.array(scores), np.zeros_like(scores)
        past[0] += trellis.log_start
        for step in range(1, len(scores)):
            past[step] += np.logaddexp.reduce(past[step - 1][:, None] + chain, axis=0)
            future[-step - 1] = np.logaddexp.reduce(chain + scores[-step] + future[-step], axis=1)
        totals.append(logsumexp(past[-1]))
        probabilities.append(np.exp(past + future - totals[-1]))
        moves += np.exp(past[:-1, :, None] + chain + (scores + future)[1:, None] - totals[-1]).sum(axis=0)
    return np.concatenate(probabilities), moves, totals


def assert_smooths_as_the_textbook_does(trellis):
    probabilities, moves, totals = in_logs(trellis)
    smoothed = smooth(trellis)
    assert smoothed.log_likelihoods == approx(totals, rel=1e-9)
    assert forward(trellis).log_likelihoods == approx(totals, rel=1e-9)
    np.testing.assert_allclose(smoothed.probabilities, probabilities, atol=1e-6)
    assert smoothed.transitions == approx(moves, rel=1e-6, abs=1e-6)
    assert smoothed.starts == approx(probabilities[trellis.offsets[:-1]].sum(axis=0), abs=1e-6)


@pytest.mark.parametrize("lengths", [[5, 1, 3], [4, 2, 1, 3, 5] * 3], ids=["stepwise", "lanes"])
@pytest.mark.parametrize(("spread", "zeros"), [(2, 0), (2, 0.5), (40, 0.3), (600, 0.3)])
@pytest.mark.parametrize("seed", range(4))
def test_every_pass_agrees_with_enumerating_all_paths(seed, spread, zeros, lengths):
    trellis = random_trellis(seed, lengths, spread=spread, zeros=zeros)
    weights = np.arange(len(lengths)) / 2
    filtered, smoothed, best = forward(trellis), smooth(trellis, weights), viterbi(trellis)
    moves = np.zeros((3, 3))
    for sequence, (first, stop) in enumerate(pairwise(trellis.offsets)):
        paths, logs = every_path(trellis, first, stop)
        shares = np.exp(logs - logsumexp(logs)) * weights[sequence]
        assert filtered.log_likelihoods[sequence] == approx(logsumexp(logs))
        assert smoothed.log_likelihoods[sequence] == approx(logsumexp(logs))
        assert best.log_probabilities[sequence] == approx(logs.max())
        assert list(best.states[first:stop]) == list(paths[logs.argmax()])
        np.add.at(moves, (paths[:, :-1], paths[:, 1:]), shares[:, None])
        for step in range(first, stop):
            assert smoothed.probabilities[step] == approx(np.bincount(paths[:, step - first], shares), abs=1e-9)
            prefixes, so_far = every_path(trellis, first, step + 1)
            expected = np.bincount(prefixes[:, -1], np.exp(so_far - logsumexp(so_far)))
            assert filtered.probabilities[step] == approx(expected, abs=1e-9)
    assert smoothed.transitions == approx(moves, abs=1e-9)


@pytest.mark.parametrize(("states", "spread", "zeros"), [(2, 1, 0), (9, 3, 0.5), (4, 30, 0.5), (33, 1, 0)])
def test_long_sequences_cut_into_pieces_give_the_same_answer(states, spread, zeros):
    assert_smooths_as_the_textbook_does(random_trellis(1, [2500, 3, 700, 257], states, spread, zeros))


@pytest.mark.parametrize("lengths", [[3000], [700, 0, 5, 2600, 300]])
@pytest.mark.parametrize(
    ("states", "leaving", "method"),
    [(2, 0.3, Method.GUESSES), (2, 1e-6, Method.BRIDGES), (5, 0, Method.BRIDGES), (25, 1e-6, Method.STEPS)],
)
@pytest.mark.parametrize("turn", [0, 1])
def test_a_chain_that_is_slow_to_forget_gives_the_same_answer(lengths, states, leaving, method, turn):
    random = np.random.default_rng(0)
    scores = random.normal(0, 0.02, (sum(lengths), states))
    chain = log_of(np.roll(np.eye(states), turn, axis=0) + leaving * random.uniform(1, 2, (states, states)))
    trellis = Trellis(random.normal(size=states), chain, scores, np.unique(np.cumsum([0, *lengths])))
    assert_smooths_as_the_textbook_does(trellis)
    layout = Layout(scores.T, np.cumsum([0, *lengths]), states)
    found = expect(*trellis.chain(), layout, lambda data, cells: np.copyto(cells, data), lambda *_: None)
    assert found.method is method


@pytest.mark.parametrize("copies", [1, 9])
def test_a_path_that_is_hopeless_at_both_ends_can_still_win(copies):
    scores = np.array(([[0, -40.0]] * 30 + [[-40.0, 0]] * 100 + [[0, -40.0]] * 30) * copies)
    trellis = Trellis(np.log([0.5, 0.5]), log_of(np.eye(2)), scores, np.arange(copies + 1) * 160)
    assert_smooths_as_the_textbook_does(trellis)
    assert smooth(trellis).probabilities[:, 1] == approx(1)


@pytest.mark.parametrize("copies", [1, 9])
def test_an_impossible_step_spoils_only_its_own_sequence(copies):
    scores = log_of(np.array([[1, 0], [0, 1], [1, 1]] + [[1, 0]] * copies, float))
    trellis = Trellis(np.log([0.5, 0.5]), log_of(np.eye(2)), scores, np.array([0, *range(3, 4 + copies)]))
    expected = [-np.inf] + [np.log(0.5)] * copies
    assert forward(trellis).evidence[:3] == approx([np.log(0.5), -np.inf, 0])
    assert smooth(trellis).log_likelihoods == approx(expected)
    assert smooth(trellis).probabilities[:, 0] == approx(1)
    assert viterbi(trellis).log_probabilities == approx(expected)


@pytest.mark.parametrize("lengths", [[0], [0, 2, 0], [0, 3] * 10, [0, 9000, 0, 9000, 9000, 0]])
def test_an_empty_sequence_has_probability_one(lengths):
    trellis, empty = random_trellis(0, lengths), np.equal(lengths, 0)
    assert not forward(trellis).log_likelihoods[empty].any()
    assert not viterbi(trellis).log_probabilities[empty].any()
    assert smooth(trellis).log_likelihoods == approx(forward(trellis).log_likelihoods)


@pytest.mark.parametrize("states", [1, 8, 9, 21])
def test_the_best_path_is_found_however_the_states_fill_their_blocks(states):
    trellis = random_trellis(0, [3, 3], states, zeros=0.3)
    paths, logs = every_path(trellis, 3, 6)
    assert list(viterbi(trellis).states[3:]) == list(paths[logs.argmax()])
