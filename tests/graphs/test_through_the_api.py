import pytest
from pytest import approx

from tests.client import Refused

COIN = "variable coin { type discrete [2] { heads, tails }; } probability (coin) { table %s; }"


def test_a_new_file_makes_a_version_that_compares_number_by_number(api):
    graph = api.upload(COIN % "0.5 0.5", "coin.bif", to="graphs/")
    api.upload(COIN % "0.7 0.3", "coin.bif", to=f"{graph.url}refit/")
    changes = graph.run("compare", version=1).rows("probabilities")
    assert {row["state"]: row["difference"] for row in changes} == approx({"heads": 0.2, "tails": -0.2})


def test_a_draft_is_exported_only_as_edges(api):
    draft = api.post("graphs/", edges="a -> b")
    assert b'"a" -> "b"' in api.download(f"{draft.url}export/?to=dot")
    assert "'a', 'b'" in api.send("GET", f"{draft.url}export/?to=bif").content.decode()


def test_a_learned_graph_can_be_taken_over_by_hand(api):
    learned = api.fit("graphs", "rain,wet\nyes,yes\nno,no\nno,yes\n", edges="rain -> wet", smoothing=0)
    learned.run("detach")
    edited = learned.run("refit", labels={"rain": "Rainfall"})
    assert edited.run("query").lookup("marginals", "variable", "state")["rain", "yes"] == approx(1 / 3)


def test_a_fault_is_reported_beside_its_option(api):
    with pytest.raises(Refused, match=r'"factors".*sums to 3'):
        api.post("graphs/", edges="a", factors=[{"scope": ["a"], "values": [1, 2]}])
