import pytest
from pytest import approx

from tests.client import Refused
from tests.spine.samples import LOG, ROLES, chain


def test_a_refit_keeps_the_options_that_it_does_not_name(api):
    model = chain(api, "010101101", order=2)
    assert model.run("refit", smoothing=1).summary["order"] == 2
    assert model.run("refit", order=None).summary["order"] == 1
    assert sorted(model.run("refit", dataset=api.upload(LOG).id, **ROLES, ends="open").summary["states"]) == [
        "rain",
        "sun",
    ]
    latest, *_, first = api.get(f"{model.url}versions/")["results"]
    assert (latest["number"], latest["dataset_name"], latest["created_by"]) == (4, "data.csv", "owner")
    assert len(latest["dataset_checksum"]) == 64
    assert first["options"] == {"text": "010101101", "order": 2}


def test_a_refit_on_the_same_data_keeps_what_was_appended(api):
    model = chain(api, "abab")
    model.run("append", values=["c"])
    model.run("append", values=["c", "a"])
    assert model.run("refit", smoothing=0.5).summary["transitions"] == 6
    assert model.run("restore", version=2).run("refit", text="abab\r\n", order=1).summary["transitions"] == 4
    imported = api.upload(api.download(f"{model.url}export/"), "model.markov", to="models/import/")
    assert imported.run("refit").summary["transitions"] == model.run("copy").run("refit").summary["transitions"] == 4
    assert model.run("refit", text="aab").run("refit").summary["transitions"] == 2


def test_a_refit_can_change_the_kind_of_source(api):
    model = api.fit("chains", LOG, **ROLES)
    assert model.run("refit", text="xyxy").summary["states"] == ["x", "y"]
    assert model.run("refit", matrix={"on": {"on": 1}}).summary["states"] == ["on"]


def test_an_earlier_version_still_answers_and_can_be_restored(api):
    model = chain(api, "aab")
    first_table = model.body["tables"]["transitions"]
    model.run("refit", text="bba")
    assert api.get(first_table["url"])["results"] == first_table["rows"]
    answer = model.run("forecast", start={"a": 1}, steps=1, version=1)
    assert (answer.body["version"], answer.lookup("forecast", "state")) == (1, approx({"a": 0.5, "b": 0.5}))
    restored = model.run("restore", version=1)
    assert (restored.body["version"], restored.rows("transitions")) == (3, first_table["rows"])


def test_an_alias_moves_and_remembers_where_it_was(api):
    model = chain(api)
    model.run("refit", order=2)
    for version in (1, 2):
        api.send("POST", f"{model.url}aliases/", {"alias": "production", "version": version})
        assert model.run("forecast", version="production").body["version"] == version
    with pytest.raises(Refused, match="production"):
        model.run("forecast", version="staging")
    assert api.send("POST", f"{model.url}aliases/", {"alias": "production"}).status_code == 400
    assert api.send("POST", f"{model.url}forecast/?version=production", {}).status_code == 400
    aliases = api.send("POST", f"{model.url}aliases/", {"alias": "production", "remove": True}).json()
    assert (aliases["aliases"], [move["version"] for move in aliases["history"]]) == ({}, [None, 2, 1])


@pytest.mark.parametrize(("route", "body"), [("refit", {}), ("append", {"values": ["1"]}), ("restore", {"version": 1})])
def test_a_change_to_a_stale_version_is_a_conflict(api, editor, route, body):
    model = chain(api)
    statuses = [
        who.send("POST", f"{model.url}{route}/", {**body, "base_version": 1}).status_code for who in (api, editor)
    ]
    assert statuses == [200, 409]


def test_a_stale_edit_of_the_details_is_a_conflict(api, editor):
    model = chain(api)
    statuses = [
        who.send("PATCH", model.url, {"name": who.user.username, "base_revision": 1}).status_code
        for who in (api, editor)
    ]
    assert (statuses, api.get(model.url)["name"]) == ([200, 409], "owner")


def test_a_comparison_gives_each_difference_and_draws_them(api):
    first, second = chain(api, "aaab"), chain(api, "abab")
    compared = first.run("compare", other=second.id)
    differences = compared.lookup("transitions", "from", "to", value="difference")
    assert (differences["a", "a"], differences["a", "b"]) == approx((-2 / 3, 2 / 3))
    assert "transitions" in compared.figures()
    assert "agree" in first.run("compare").finding
    assert api.browser.get(f"{first.page}compare/?other={second.id}").status_code == 200
