import numpy as np
import pytest
from scipy.spatial.distance import cdist

from models_app.compute.cluster.axioms import check_metric
from models_app.compute.distances import embed, pairwise
from models_app.compute.errors import InputError


@pytest.mark.parametrize("width", [1, 2, 3, 8, 40])
@pytest.mark.parametrize(
    ("metric", "scipy_name"),
    [("euclidean", "euclidean"), ("manhattan", "cityblock"), ("chebyshev", "chebyshev"), ("cosine", "cosine")],
)
def test_distances_match_scipy(metric, scipy_name, width):
    a, b = np.random.default_rng(width).normal(size=(2, 70, width))
    assert pairwise(embed(metric, a), embed(metric, b)) == pytest.approx(cdist(a, b, scipy_name), abs=1e-12)


def test_a_large_offset_costs_no_digits():
    values = np.random.default_rng(0).uniform(0, 1, (50, 20)) + 1.7e9
    points = embed("euclidean", values)
    assert pairwise(points, points) == pytest.approx(cdist(values, values), rel=1e-12)


def test_great_circle_distances_are_kilometres_and_cross_the_date_line():
    places = embed("great-circle", [[0, 179.5], [0, -179.5], [90, 0], [-90, 0]])
    distances = pairwise(places, places)
    assert [distances[0, 1], distances[0, 2], distances[2, 3]] == pytest.approx([111.195, 10007.56, 20015.11], abs=0.01)


def test_gower_averages_over_the_cells_that_both_rows_have():
    rows = embed("gower", [[0.0, 0.5, 0], [1.0, np.nan, 3], [0.25, 0.75, 0], [np.nan, 0.1, np.nan]], categories=1)
    distances = pairwise(rows, rows)
    assert [distances[0, 1], distances[0, 2], distances[0, 3], distances[1, 3]] == pytest.approx([1, 0.5 / 3, 0.4, 1])


def test_edit_distance_counts_characters_or_steps():
    words = embed("edit", ["kitten", "sitting"])
    paths = embed("edit", [["home", "cart", "pay"], ["home", "pay"]])
    assert [pairwise(words, words)[0, 1], pairwise(paths, paths)[0, 1]] == [3, 1]


def test_points_that_the_metric_cannot_tell_apart_count_once():
    assert embed("cosine", [[1, 1], [3, 3], [1, 2]]).count_distinct(3) == 2
    assert embed("great-circle", [[10, 180], [10, -180], [90, 5], [90, 77]]).count_distinct(4) == 2
    assert embed("euclidean", [[0.0]] * 100 + [[-0.0], [1.0]]).count_distinct(2) == 2


@pytest.mark.parametrize(
    ("matrix", "axiom"),
    [([[0, -1], [-1, 0]], "non-negativity"), ([[1, 2], [2, 0]], "identity"), ([[0, 1], [2, 0]], "symmetry")],
)
def test_a_matrix_that_holds_no_distances_is_refused_by_its_axiom(matrix, axiom):
    with pytest.raises(InputError, match=axiom):
        check_metric(np.array(matrix, float), ["a", "b"])


def test_a_shortcut_is_named_and_a_true_metric_passes():
    [breach] = check_metric(np.array([[0, 1, 5], [1, 0, 1], [5, 1, 0]], float), ["a", "b", "c"])
    assert "from a to c is 5, but only 2 by way of b" in breach
    line = np.linspace(0, 1, 70)[:, None]
    assert check_metric(cdist(line, line), ["x"] * 70) == []
