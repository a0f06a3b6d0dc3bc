import csv
import io

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from tests.client import Refused
from tests.clusterings.data import BIRDS, CORNERS, MEASUREMENTS


def test_defaults_find_the_birds_and_leave_out_their_rings(api):
    birds = api.fit("clusterings", BIRDS, label="species")
    assert birds.summary["columns"] == MEASUREMENTS
    assert (birds.summary["clusters"], birds.summary["scale"]) == (3, "standard")
    assert "'ring'" in birds.notes
    assert birds.column("clusters", "size") == sorted(birds.column("clusters", "size"), reverse=True)
    assert "high beak_depth_mm" in birds.column("clusters", "traits")[2]
    assert set(birds.figures()) == {"scatter", "profiles", "agreement", "silhouettes", "trials"}


def test_agreement_and_profiles_match_independent_sums(api):
    birds = api.fit("clusterings", BIRDS, label="species", clusters=4)
    rows = pl.DataFrame(birds.rows("clustered"))
    assert birds.summary["adjusted_rand"] == pytest.approx(adjusted_rand_score(rows["species"], rows["cluster"]))
    wings, own = rows["wing_mm"].to_numpy(), (rows["cluster"] == "2").to_numpy()
    difference = birds.lookup("profiles", "cluster", "column", value="difference")["2", "wing_mm"]
    assert difference == pytest.approx((wings[own].mean() - wings.mean()) / wings.std())


@pytest.mark.parametrize(
    ("text", "scale"),
    [
        (CORNERS, "none"),
        ("x,y\n0,0\n1,5\n9,40\n8,38\n", "none"),
        ("x,y\n0,0\n1,500\n9,4000\n8,3800\n", "standard"),
        ("age,pay\n0,0\n1,5\n9,40\n8,38\n", "standard"),
    ],
)
def test_only_plain_coordinates_are_left_unscaled(api, text, scale):
    assert api.fit("clusterings", text, clusters=2).summary["scale"] == scale


@pytest.mark.parametrize("method", ["cmeans", "cmeans-alternating", "kmeans", "fuzzy"])
@pytest.mark.parametrize("clusters", [1, 2, 6, "auto"])
def test_every_method_reports_and_draws(api, method, clusters):
    fitted = api.fit("clusterings", CORNERS, method=method, clusters=clusters)
    assert len(set(fitted.column("assignments", "cluster"))) == fitted.summary["clusters"]
    assert ("steps" in fitted.figures()) == (method == "cmeans-alternating")


def test_fuzzy_memberships_sum_to_one(api):
    fitted = api.fit("clusterings", CORNERS, method="fuzzy", clusters=2)
    degrees = np.reshape(fitted.column("memberships", "membership"), (6, 2))
    assert degrees.sum(axis=1) == pytest.approx(np.ones(6))
    assert fitted.column("assignments", "membership") == pytest.approx(degrees.max(axis=1).tolist())


def test_the_download_keeps_every_row_and_column(api):
    text = "id,cluster,a,b\n007,old,0,0.5\n008,old,1,0\n009,old,NA,2\n010,new,9,9\n011,new,9,8\n"
    fitted = api.fit("clusterings", text, clusters=2, columns=["a", "b"])
    download = api.download(fitted.body["tables"]["clustered"]["url"] + "&format=csv").decode("utf-8-sig")
    header, *rows = csv.reader(io.StringIO(download))
    assert header == ["id", "cluster (given)", "a", "b", "cluster"]
    assert [(row[0], row[2], row[4]) for row in rows] == [
        ("007", "0", "1"), ("008", "1", "1"), ("009", "", ""), ("010", "9", "2"), ("011", "9", "2"),
    ]  # fmt: skip
    assert fitted.summary["rows_used"] == 4
    assert "a missing value: 1 row (3)" in fitted.notes


def test_categories_bring_gower_which_keeps_rows_with_gaps(api):
    text = "size,colour\n1,red\n2,red\n,red\n9,blue\n8,blue\n10,\n"
    fitted = api.fit("clusterings", text, clusters=2, columns=["size", "colour"])
    assert (fitted.summary["metric"], fitted.summary["rows_used"]) == ("gower", 6)
    assert fitted.column("assignments", "cluster") == ["1", "1", "1", "2", "2", "2"]
    assert fitted.figures()


def test_places_are_measured_round_the_globe_whichever_column_is_first(api):
    fitted = api.fit("clusterings", "lon,lat\n179.5,0\n-179.5,0\n0.5,50\n0.5,51\n", clusters=2)
    assert fitted.summary["metric"] == "great-circle"
    assert fitted.summary["cost"] == pytest.approx(2 * 111.195, abs=0.01)


@pytest.mark.parametrize(
    ("points", "cost"),
    [(["kitten", "sitten", "dog", "dogs"], 2), ([["a", "bb"], ["a", "bb", "cc"], ["x", "y", "z", "w"], ["x", "w"]], 3)],
)
def test_strings_and_sequences_cluster_by_edit_distance(api, points, cost):
    fitted = api.post("clusterings/", points=points, metric="edit", clusters=2)
    assert fitted.summary["cost"] == cost
    assert fitted.run("classify", points=points[2:3], neighbours=1).column("predictions", "label") == ["2"]


def test_a_triangle_of_distances_with_row_names_is_enough(api):
    text = "town,A,B,C,D\nA,0,,,\nB,1,0,,\nC,9,8,0,\nD,10,9,2,0\n"
    fitted = api.fit("clusterings", text, metric="precomputed", clusters=2)
    assert fitted.summary["cost"] == 3
    assert fitted.run("classify", points=[[9, 8, 1, 1]], neighbours=2).column("predictions", "label") == ["2"]


def test_clusters_of_a_series_feed_a_chain(api):
    levels = "level\n" + "".join(f"{level}\n" for level in [1.1, 1.2, 9.1, 9.3, 1.4, 1.3, 1.0])
    table = api.fit("clusterings", levels, clusters=2).body["tables"]["clustered"]["url"]
    dataset = api.post(table.replace("/clustered/", "/clustered/dataset/"))
    counts = api.post("chains/", dataset=dataset.id, value="cluster").lookup("transitions", "from", "to", value="count")
    assert counts == {("1", "1"): 3, ("1", "2"): 1, ("2", "2"): 1, ("2", "1"): 1}


def test_a_large_fit_says_that_it_sampled_and_draws_a_small_figure(api):
    values = np.random.default_rng(0).normal(size=(25_000, 2))
    values[:4] += 5000
    fitted = api.fit("clusterings", pl.DataFrame(values, ["x", "y"]).write_csv(), clusters=3)
    assert fitted.summary["sampled"]
    assert "estimated on a sample" in fitted.notes
    assert len(fitted.figures()["scatter"].data[2].x) == 4
    assert len(api.download(fitted.body["figures"]["scatter"])) < 500_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"points": [[0, 0], [0, 0], [1, 1]], "clusters": 3}, "only 2 distinct points"),
        ({"points": [[0, 0], [1]]}, "Point 2 has 1 value"),
        ({"points": [[0, {}]]}, "numbers, strings or nulls"),
        ({"points": [[None, 1], [2, None]]}, "Every row has a missing value"),
        ({"points": [[1e200, 1], [2, 3]]}, "Row 1 of 'column_1'"),
        ({"points": [[95, 1], [2, 3]], "metric": "great-circle"}, "a latitude must be"),
        ({"points": [[0, 1, 2], [1, 0, 2]], "metric": "precomputed"}, "must be square"),
        ({"points": [[0, 1], [2, 0]], "metric": "precomputed"}, "symmetry"),
        ({"points": [[0, 1], [2, 0]], "metric": "cosine", "method": "kmeans"}, "only under Euclidean"),
        ({"points": [[0, "a"], [2, "b"]], "metric": "euclidean"}, "'a'"),
        ({}, "either a dataset or points"),
    ],
)
def test_bad_input_is_refused_with_its_cause(api, options, message):
    with pytest.raises(Refused, match=message):
        api.post("clusterings/", **options)


@pytest.mark.parametrize("method", ["cmeans", "cmeans-alternating"])
def test_a_nearly_empty_row_is_placed_but_is_no_centre_and_has_no_vote(api, method):
    points = [[0, 0, 1, 0, 1], [0, 1, 0, 0, 0], [0, 0, 0, 1, 0], [9, 9, 8, 9, 9], [9, 8, 9, 9, 8], [0, *[None] * 4]]
    fitted = api.post("clusterings/", points=points, metric="gower", clusters=2, method=method)
    assert fitted.column("assignments", "cluster") == ["1", "1", "1", "2", "2", "1"]
    assert 6 not in fitted.column("clusters", "row")
    assert 6 not in fitted.run("classify", points=[[0, 9, 9, 9, 9]]).column("neighbours", "neighbour")


def test_a_mostly_empty_column_does_not_cost_the_other_rows(api):
    fitted = api.fit("clusterings", "a,b,rare\n0.5,0,1\n1,0,2\n0,1,\n9,9,\n8,9,\n", clusters=2)
    assert (fitted.summary["columns"], fitted.summary["rows_used"]) == (["a", "b"], 5)


def test_dates_are_measured_in_days_and_downloaded_as_dates(api):
    text = "when\n2020-01-01\n2020-01-03\n2021-06-01\n2021-06-02\n"
    fitted = api.fit("clusterings", text, columns=["when"], clusters=2, scale="none")
    assert fitted.summary["cost"] == 3
    assert fitted.column("clustered", "when")[0] == "2020-01-01"
    assert fitted.run("classify", row={"when": "2021-05-01"}, neighbours=1).column("predictions", "label") == ["2"]
