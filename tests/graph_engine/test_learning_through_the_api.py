import numpy as np
import polars as pl
import pytest
from pytest import approx

from tests.client import Refused


def voyage(rows=600):
    """Class sets the fare, sex and class decide who is saved, and age has gaps and no part in any of it."""
    random = np.random.default_rng(0)
    first, woman = random.random(rows) < 0.4, random.random(rows) < 0.5
    columns = {
        "ticket id": np.arange(1, rows + 1),
        "name": [f"Passenger {row} of the ship" for row in range(rows)],
        "class": np.where(first, "first", "third"),
        "sex": np.where(woman, "female", "male"),
        "age": [None if row % 7 == 0 else int(age) for row, age in enumerate(random.integers(1, 80, rows))],
        "fare": (random.lognormal(2, 0.4, rows) * np.where(first, 6, 1)).round(2),
        "saved": np.where(random.random(rows) < 0.05 + 0.55 * woman + 0.35 * first, "yes", "no"),
    }
    return pl.DataFrame(columns).write_csv()


def links(graph):
    return {frozenset((edge["from"], edge["to"])) for edge in graph.rows("edges")}


def test_the_defaults_find_the_edges_and_say_what_they_did(api):
    graph = api.fit("graphs", voyage())
    assert links(graph) == set(map(frozenset, [("class", "fare"), ("class", "saved"), ("sex", "saved")]))
    assert min(graph.column("edges", "strength")) > 0.7
    assert (graph.summary["rows_used"], graph.summary["rows_with_gaps"]) == (600, 86)
    assert "'ticket id', 'name'" in graph.notes
    assert "'age', 'fare' are grouped into ranges" in graph.notes
    assert "between class and fare" in graph.finding


def test_new_rows_and_evidence_are_put_into_the_kept_bins(api):
    graph = api.fit("graphs", voyage())
    answer = graph.run("classify", target="class", rows=[{"fare": 900}, {"fare": 0.5, "sex": "unknown"}])
    assert answer.column("predictions", "label") == ["first", "third"]
    assert "'unknown' in 'sex' counted as missing" in answer.notes
    assert graph.run("query", evidence={"fare": 900}).lookup("marginals", "variable", "state")["class", "first"] > 0.95


def test_given_edges_get_tables_and_rows_without_data_are_listed(api):
    graph = api.fit("graphs", "a,b,c\nx,u,1\nx,v,2\ny,u,2\n", edges="a -> c; b -> c", smoothing=0)
    assert graph.rows("without_data") == [{"variable": "c", "given": "a = y, b = v"}]
    assert graph.summary["log_likelihood"] == approx(2 * np.log(4 / 27))
    assert graph.summary["bic"] == approx(6 * np.log(3) - 4 * np.log(4 / 27))


def test_declared_states_keep_their_order_even_if_never_seen(api):
    graph = api.fit("graphs", "a,b\nhigh,x\nlow,y\n", edges="a -> b", variables={"a": ["low", "mid", "high"]})
    assert graph.run("query", targets=["a"]).lookup("marginals", "state") == approx(
        {"low": 0.4, "mid": 0.2, "high": 0.4}
    )


def test_required_and_forbidden_edges_steer_the_search(api):
    graph = api.fit("graphs", voyage(), required="age -> saved", forbidden="class -- fare; * -> sex", score="bdeu")
    arrows = {(edge["from"], edge["to"]) for edge in graph.rows("edges")}
    assert ("age", "saved") in arrows
    assert frozenset(("class", "fare")) not in links(graph)
    assert "sex" not in {end for _, end in arrows}


def test_undirected_edges_get_potentials_and_features_get_weights(api):
    rows = "a,b,c\n" + "no,no,x\nyes,yes,y\nyes,yes,x\nno,yes,y\n" * 5
    agree = {"scope": ["a", "b"], "features": [{"name": "agree", "values": [1, 0, 0, 1]}]}
    graph = api.fit("graphs", rows, edges="a -- b", factors=[agree], columns=["c"], smoothing=0)
    assert graph.column("weights", "weight") == approx([np.log(3)], abs=1e-4)
    assert graph.summary["log_likelihood"] == approx(15 * np.log(3 / 8) + 5 * np.log(1 / 8) + 20 * np.log(0.5))


def test_inputs_make_a_conditional_random_field(api):
    graph = api.fit("graphs", voyage(), inputs=["class", "sex", "age", "fare"])
    chances = graph.run("query", evidence={"class": "third", "sex": "female"}).lookup("marginals", "variable", "state")
    assert not graph.summary["directed"]
    assert chances["saved", "yes"] == approx(0.6, abs=0.08)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"edges": "class -> price"}, "no column 'price'"),
        ({"edges": "class -> Class"}, "same column"),
        ({"edges": "class -> fare", "variables": {"class": ["first", "second"]}}, "holds 'third'"),
        ({"edges": "class -> fare", "required": "sex -> saved"}, "all the edges are given"),
        ({"edges": "class -> fare", "inputs": ["class"]}, "undirected"),
        ({"columns": ["class"], "inputs": ["class"]}, "nothing to predict"),
        ({"required": "class -> sex -> class"}, "cycle"),
        ({"required": "class -- sex"}, "which way"),
        ({"required": "class"}, "not a whole edge"),
        ({"required": "class -> sex", "forbidden": "* -> sex"}, "both required and forbidden"),
        ({"required": "class, age -> sex", "max_parents": 1}, "more parents than the 1 allowed"),
        ({"forbidden": "class -> name"}, "no variable 'name'"),
    ],
)
def test_a_request_that_cannot_be_met_names_the_cause(api, options, message):
    with pytest.raises(Refused, match=message):
        api.fit("graphs", voyage(60), **options)


def test_filters_and_recodes_apply_to_the_fit_and_recodes_to_new_rows(api):
    rows = "kind,size,extra\n" + "a,1,\nb,9,\n,8,\nc,5,x\nc,5,y\n" * 20
    recode = {"size": {"bins": [5], "names": ["small", "large"]}, "kind": {"": "unknown"}}
    graph = api.fit("graphs", rows, where={"kind": {"not": "c"}}, recode=recode)
    assert graph.lookup("variables", "variable", value="states") == {"kind": "a, b, unknown", "size": "small, large"}
    assert graph.run("classify", target="kind", rows=[{"size": 2}]).column("predictions", "label") == ["a"]


def test_an_uploaded_network_gets_its_tables_from_the_dataset(api):
    written = api.download(api.fit("graphs", voyage(100), edges="class -> fare").url + "export/?to=bif")
    graph = api.upload(written, "net.bif", to="graphs/", dataset=api.upload(voyage()).id)
    assert (graph.summary["rows_used"], graph.summary["edges"]) == (600, 1)
