import numpy as np
import pytest

from models_app.compute.distances import embed, pairwise
from models_app.compute.neighbours import Index, Neighbours, vote


@pytest.mark.parametrize("width", [2, 7, 30])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine", "gower"])
@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_neighbours_are_those_of_a_full_sort(metric, width, offset):
    values = np.random.default_rng(width).normal(size=(1500, width)) + (offset if metric != "cosine" else 0)
    known, asked = embed(metric, values[:1200]), embed(metric, values[1200:])
    found = Index(known).nearest(asked, 6)
    distances = pairwise(asked, known)
    assert found.distances == pytest.approx(np.sort(distances, axis=1)[:, :6])
    assert found.distances == pytest.approx(np.take_along_axis(distances, found.indices, axis=1))


@pytest.mark.parametrize("count", [1, 7, 600, 2500])
@pytest.mark.parametrize("order", ["shuffled", "ever nearer"])
def test_among_equally_near_points_the_earlier_come_first(count, order):
    values = np.random.default_rng(count).integers(3, size=(2500, 12))
    values = values if order == "shuffled" else values[np.argsort(-values.sum(axis=1))]
    known, asked = embed("manhattan", values), embed("manhattan", np.r_[values[:9], np.zeros((1, 12))])
    expected = np.argsort(pairwise(asked, known), axis=1, kind="stable")[:, :count]
    assert np.array_equal(Index(known).nearest(asked, count).indices, expected)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("count", [1, 9, 300])
def test_a_tree_also_puts_the_earlier_of_equally_near_points_first(metric, count):
    values = np.random.default_rng(count).geometric(0.5, size=(2100, 3))
    known, asked = embed(metric, values[:1000]), embed(metric, values[1000:])
    expected = np.argsort(pairwise(asked, known), axis=1, kind="stable")[:, :count]
    assert np.array_equal(Index(known).nearest(asked, count).indices, expected)


@pytest.mark.parametrize("categories", [0, 2, 5])
def test_gower_neighbours_with_categories_and_gaps_are_those_of_a_full_sort(categories):
    rng = np.random.default_rng(categories)
    values = np.hstack([rng.normal(size=(1300, 5 - categories)), rng.integers(9, size=(1300, categories))])
    values[1000:][rng.random((300, 5)) < 0.3] = values[-1] = np.nan
    known, asked = embed("gower", values[:1000], categories), embed("gower", values[1000:], categories)
    found, distances = Index(known).nearest(asked, 6), pairwise(asked, known)
    assert np.allclose(found.distances, np.sort(distances, axis=1)[:, :6])
    assert np.allclose(found.distances, np.take_along_axis(distances, found.indices, axis=1))


def test_points_of_every_magnitude_make_a_deep_tree_that_still_works():
    points = embed("manhattan", 2.0 ** np.arange(-300, 300)[:, None])
    assert Index(points).nearest(points, 1).indices.ravel().tolist() == list(range(600))


def test_asking_for_more_neighbours_than_points_gives_them_all():
    found = Index(embed("edit", ["cart", "dog", "cat"])).nearest(embed("edit", ["cat"]), 9)
    assert found.indices.tolist() == [[2, 0, 1]]


def ballot(labels, distances, weighted=False):
    neighbours = Neighbours(np.arange(len(labels))[None], np.array([distances], float))
    result = vote(neighbours, np.array(labels), 3, weighted)
    return result.labels[0], result.shares[0].tolist(), result.tie[0]


def test_a_plain_vote_goes_to_the_majority():
    assert ballot([0, 1, 1, 2], [1, 2, 3, 4]) == (1, [0.25, 0.5, 0.25], False)


@pytest.mark.parametrize(("near", "far"), [(0, 2), (2, 0)])
def test_a_tie_goes_to_the_nearer_voters_whatever_their_label(near, far):
    winner, _, tie = ballot([far, near, near, far], [1, 2, 3, 9])
    assert (winner, tie) == (near, True)


def test_a_weighted_vote_counts_by_inverse_distance():
    assert ballot([0, 1, 1], [1, 4, 4], weighted=True) == (0, pytest.approx([2 / 3, 1 / 3, 0]), False)


def test_exact_matches_alone_decide_a_weighted_vote():
    assert ballot([2, 1, 1], [0, 0.1, 0.1], weighted=True) == (2, [0, 0, 1], False)
