import pytest
from pytest import approx

from models_app.compute.chain import attribution
from models_app.kinds.chains.examples import shopper_paths
from tests.client import Refused

PATHS = "path,won,lost,worth\nads > mail > shop,1,0,30\nads,0,1,0\nmail > shop,0,1,0\n"
ROLES = {"value": "path", "split": ">", "conversions": "won"}
SHOPPERS = {"value": "path", "split": ">", "conversions": "conversions", "nulls": "non_conversions"}


def test_removal_effects_are_exact_and_stand_beside_first_and_last_touch(api):
    chain = api.fit("chains", PATHS, nulls="lost", conversion_value="worth", **ROLES)
    rows = {row.pop("state"): list(row.values()) for row in chain.rows("attribution")}
    assert rows == {
        "ads": approx([0.5, 0.2, 1, 0, 6, 30, 0]),
        "mail": approx([1, 0.4, 0, 0, 12, 0, 0]),
        "shop": approx([1, 0.4, 0, 1, 12, 0, 30]),
    }
    assert chain.run("passage", target="(conversion)").lookup("passage", "state")["ads"] == approx(0.25)


def test_a_loop_is_summed_in_full(api):
    # From a: a 1/4, b 1/4, conversion 1/4, none 1/4. Without b, 1/3 convert where 2/3 did.
    chain = api.fit("chains", "path,won\na > a,yes\na > b,yes\na,no\n", **ROLES)
    assert chain.lookup("attribution", "state", value="removal_effect") == approx({"a": 1, "b": 0.5})


def test_with_a_memory_of_whole_paths_the_effect_is_the_share_of_conversions_that_touch_the_channel(api):
    chain = api.fit("chains", "path,won,lost\na > b > a,3,5\nb > c,2,1\nc,5,9\n", nulls="lost", order=3, **ROLES)
    assert chain.lookup("attribution", "state", value="removal_effect") == approx({"a": 0.3, "b": 0.5, "c": 0.7})


def test_a_chain_too_large_to_invert_gives_the_same_effects(api, monkeypatch):
    def effects():
        chain = api.fit("chains", shopper_paths().content, order=2, **SHOPPERS)
        return chain.lookup("attribution", "state", value="removal_effect")

    inverted = effects()
    monkeypatch.setattr(attribution, "MOST_CHANNELS", 5)
    assert effects() == approx(inverted)


def test_new_paths_bring_their_conversions(api):
    chain = api.fit("chains", PATHS, nulls="lost", **ROLES)
    assert chain.run("append", dataset=api.upload(PATHS).id).summary["conversions"] == 2
    with pytest.raises(Refused, match="need their conversions"):
        chain.run("append", values="ads > shop")


def test_paths_without_a_conversion_are_refused(api):
    with pytest.raises(Refused, match="No path has a conversion"):
        api.fit("chains", "path,won\na > b,0\nb,0\n", **ROLES)
