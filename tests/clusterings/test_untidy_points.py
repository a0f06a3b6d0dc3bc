import pytest

from tests.client import Refused
from tests.clusterings.data import CORNERS


@pytest.mark.parametrize("header", ["", "x,y\n"])
def test_a_coordinate_that_counts_up_is_no_id(api, header):
    text = header + "".join(f"{x},{x * x % 17}\n" for x in range(1, 40))
    assert len(api.fit("clusterings", text, clusters=2).summary["columns"]) == 2


def test_row_numbers_before_two_coordinates_are_still_left_out(api):
    text = "".join(f"{row} {row * 7 % 11} {row * row % 17}\n" for row in range(1, 40))
    assert api.fit("clusterings", text, clusters=2).summary["columns"] == ["column_2", "column_3"]


def test_a_constant_coordinate_still_places_new_points(api):
    fitted = api.fit("clusterings", "x,y\n1,0\n2,0\n3,0\n10,0\n11,0\n", clusters=2)
    assert fitted.run("classify", points=[[2, 0], [2, 50]]).column("predictions", "outlier") == [False, True]


@pytest.mark.parametrize("options", [{}, {"columns": ["x", "y"]}])
def test_a_word_among_coordinates_is_named(api, options):
    with pytest.raises(Refused, match="Row 4 of 'y' is 'oops'"):
        api.fit("clusterings", "x,y\n0,0\n1,0\n0,1\n4,oops\n3,4\n4,3\n", clusters=2, **options)


def test_a_word_among_inline_numbers_is_named(api):
    with pytest.raises(Refused, match="Row 2 of 'column_2' is 'abc'"):
        api.post("clusterings/", points=[[1, 2, 3, 4], [3, "abc", 3, 4], [7, 7, 1, 1]], clusters=2)


def test_a_short_line_does_not_turn_points_into_sequences(api):
    text = "4\n0 0\n1 0\n4 4\n3 4\n"
    with pytest.raises(Refused, match="Row 1 has 1 number, but most have 2"):
        api.fit("clusterings", text, clusters=2)
    assert api.fit("clusterings", text, clusters=2, metric="edit").summary["rows_used"] == 5


@pytest.mark.parametrize("triangle", [[[0], [1, 0], [5, 4, 0]], [[0, 1, 5], [0, 4], [0]]])
def test_one_triangle_of_a_matrix_is_enough(api, triangle):
    assert api.post("clusterings/", points=triangle, metric="precomputed", clusters=1).summary["cost"] == 5


def test_strings_of_digits_keep_their_zeros(api):
    fitted = api.post("clusterings/", points=["007", "008", "0071"], metric="edit", clusters=1)
    assert fitted.column("clustered", "column_1") == ["007", "008", "0071"]


@pytest.mark.parametrize("vote", ["plain", "weighted"])
@pytest.mark.parametrize(
    ("point", "neighbours", "tie"),
    [([2, 2], 1, True), ([2, 2], 3, True), ([0.5, 0.5], 1, False), ([1.9, 1.9], 2, False), ([0, 0], 2, False)],
)
def test_equally_near_neighbours_are_a_tie_where_they_disagree(api, vote, point, neighbours, tie):
    answer = api.fit("clusterings", CORNERS, clusters=2).run(
        "classify", points=[point], neighbours=neighbours, vote=vote
    )
    assert answer.column("predictions", "tie") == [tie]
