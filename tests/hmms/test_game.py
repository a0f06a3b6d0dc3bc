import pytest


def plan(api, **game):
    return api.browser.post("/play/next/", game, "application/json", headers={"X-Requested-With": "fetch"})


@pytest.mark.parametrize(("throws", "reply"), [("0120120120", 2), ("1111", 2), ("2222", 0), ("0000", 1)])
def test_it_throws_what_beats_its_prediction(api, throws, reply):
    assert plan(api, throws=throws).json()["throw"] == reply


def test_it_explains_itself_and_says_when_it_backs_off(api):
    assert (
        "After paper then scissors, you had thrown rock 2 of 2 times" in plan(api, throws="0120120120").json()["reason"]
    )
    assert "looked back less far" in plan(api, throws="01201201202").json()["reason"]


def test_its_first_throw_cannot_be_foreseen(api):
    assert {plan(api, seed=seed).json()["throw"] for seed in range(20)} == {0, 1, 2}


@pytest.mark.parametrize("game", [{"throws": "013"}, {"throws": "0" * 10_001}, {"window": 0}, {"throws": ["0"]}])
def test_what_is_no_game_is_refused(api, game):
    assert plan(api, **game).status_code == 400
