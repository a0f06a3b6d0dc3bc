from itertools import combinations

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from models_app.kinds.clusterings.examples import EXAMPLES
from tests.client import Refused
from tests.clusterings.data import BIRDS, CORNERS, NEW_BIRDS


@pytest.fixture
def corners(api):
    return api.fit("clusterings", CORNERS, "cmeans.txt", clusters=2)


def test_a_second_file_is_classified_and_a_remote_point_flagged(api, corners):
    answer = corners.run("classify", dataset=api.upload("0.5 0.5\n3.5 3.5\n20 20\n", "knn.txt").id, neighbours=3)
    assert answer.column("predictions", "label") == ["1", "2", "2"]
    assert answer.column("predictions", "outlier") == [False, False, True]
    assert sorted(answer.column("neighbours", "neighbour")[:3]) == [1, 2, 3]
    assert answer.figures()["scatter"].layout.images


def test_a_file_of_one_point_is_a_point(api, corners):
    assert corners.run("classify", dataset=api.upload("3.5 3\n", "knn.txt").id).column("predictions", "label") == ["2"]


def test_a_tie_is_flagged_and_goes_to_the_nearer_cluster(corners):
    answer = corners.run("classify", points=[[2.1, 2.1], [1.9, 1.9]], neighbours=6)
    assert [(row["label"], row["tie"]) for row in answer.rows("predictions")] == [("2", True), ("1", True)]


@pytest.mark.parametrize(("vote", "weights"), [("plain", "uniform"), ("weighted", "distance")])
def test_votes_match_scikit_learn_under_the_stored_scaling(api, vote, weights):
    old, new = np.random.default_rng(0).normal(size=(2, 80, 4)) * [1, 10, 100, 1000]
    fitted = api.post("clusterings/", points=old.tolist(), clusters=3)
    peer = KNeighborsClassifier(7, weights=weights).fit(old / old.std(axis=0), fitted.column("assignments", "cluster"))
    shares = fitted.run("classify", points=new.tolist(), neighbours=7, vote=vote).column("probabilities", "probability")
    assert shares == pytest.approx(peer.predict_proba(new / old.std(axis=0)).ravel().tolist())


def test_columns_are_matched_by_name_and_a_lacking_one_is_named(api):
    fitted = api.fit("clusterings", "x,y\n0,10\n1,10\n10,0\n10,1\n", clusters=2)
    shuffled = api.upload("note,Y,x\nfirst,10,0.5\nsecond,,3\n")
    answer = fitted.run("classify", dataset=shuffled.id, neighbours=1)
    assert [(row["note"], row["label"]) for row in answer.rows("predictions")] == [("first", "1"), ("second", None)]
    with pytest.raises(Refused, match="'x', 'y'"):
        fitted.run("classify", dataset=api.upload("x,z\n1,2\n3,4\n").id)
    with pytest.raises(Refused, match="Give a value for 'y'"):
        fitted.run("classify", row={"x": "1"})


def test_a_headerless_file_of_another_width_is_not_guessed_at(api, corners):
    with pytest.raises(Refused, match="measures 2 columns"):
        corners.run("classify", dataset=api.upload("5.5 0.5 0.5\n2.5 3.5 3.5\n").id)


def test_an_unseen_category_matches_nothing_and_a_gap_is_skipped(api):
    fitted = api.fit("clusterings", "size,colour\n0,red\n1,red\n9,blue\n10,blue\n", clusters=2, metric="gower")
    answer = fitted.run("classify", rows=[{"size": 10, "colour": "green"}, {"colour": "red"}], neighbours=1)
    assert [(row["label"], row["distance"]) for row in answer.rows("predictions")] == [("2", 0.5), ("1", 0)]


def test_names_reach_every_answer(api):
    birds = api.fit("clusterings", BIRDS, clusters=3).run("rename", names={"3": "<b>Big</b>"})
    assert birds.summary["names"] == ["1", "2", "<b>Big</b>"]
    assert birds.figures()["scatter"].data[2].name == "&lt;b&gt;Big&lt;/b&gt;"
    second = birds.run("classify", dataset=api.upload(NEW_BIRDS).id).rows("predictions")[1]
    assert (second["ring"], second["label"]) == ("N-02", "<b>Big</b>")


@pytest.mark.parametrize(("names", "message"), [({"1": "2"}, "both be named"), ({"9": "a"}, "no cluster '9'")])
def test_names_must_exist_and_differ(corners, names, message):
    with pytest.raises(Refused, match=message):
        corners.run("rename", names=names)


def test_any_axes_can_be_chosen(api):
    birds = api.fit("clusterings", BIRDS, clusters=3)
    solid = birds.run("plot", x="wing_mm", y="component 1", z="weight_g").figures()["scatter"]
    assert solid.data[0].type == "scatter3d"
    assert 60 < np.mean(solid.data[0].x) < 75
    with pytest.raises(Refused, match="no axis 'tail'"):
        birds.run("plot", x="tail")


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.slug)
def test_each_example_answers_its_question(api, example):
    fitted = api.fit("clusterings", example.data().content, **example.options)
    new = {"dataset": api.upload(example.question_data().content).id} if example.question_data else {}
    answer = fitted.run(example.operation, **example.arguments, **new)
    assert set(answer.column("predictions", "label")) <= set(fitted.summary["names"])
    assert fitted.figures()
    assert answer.figures()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("lon,lat\n50,0.5\n51,0\n0.5,50\n0,51\n", "50.5 1\n1 50.5\n"),
        ("0.5 50\n0 51\n50 0.5\n51 0\n", "lon,lat\n50.5,1\n1,50.5\n"),
    ],
)
def test_without_a_header_latitude_and_longitude_are_not_swapped(api, old, new):
    fitted = api.fit("clusterings", old, clusters=2, metric="great-circle")
    answer = fitted.run("classify", dataset=api.upload(new).id, neighbours=1)
    assert answer.column("predictions", "label") == ["1", "2"]


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_a_tie_is_flagged_whenever_some_choice_of_nearest_rows_gives_no_clear_win(api, count):
    grid = np.array([(x, y) for x in range(5) for y in range(4)], float)
    fitted = api.post("clusterings/", points=grid.tolist(), clusters=2)
    labels, queries = (
        np.array(fitted.column("assignments", "cluster")),
        np.vstack([grid, grid + 0.5, np.add(grid, (0.5, 0))]),
    )
    answer = fitted.run("classify", points=queries.tolist(), neighbours=count)
    for query, row in zip(queries, answer.rows("predictions"), strict=True):
        distances = ((grid - query) ** 2).sum(axis=1)
        nearest = np.sort(distances)[:count]
        choices = map(list, combinations(np.flatnonzero(distances <= nearest[-1]), count))
        votes = [
            (labels[voters] == row["label"]).sum() for voters in choices if distances[voters].sum() == nearest.sum()
        ]
        assert row["tie"] == (2 * min(votes) <= count)
