from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from pytest import approx

from tests.client import Refused

WEATHER = {"sun": {"sun": 0.9, "rain": 0.1}, "rain": {"sun": 0.5, "rain": 0.5}}


def test_order_two_predicts_from_the_last_two(api):
    forecast = api.post("chains/", text="010101101", order=2).run("forecast")
    assert forecast.summary["most_likely"] == "0"
    assert forecast.lookup("forecast", "state") == approx({"0": 2 / 3, "1": 1 / 3})


def test_an_unseen_context_backs_off_and_says_so(api):
    forecast = api.post("chains/", text="010101101", order=2).run("forecast", history="00")
    assert forecast.lookup("forecast", "state") == {"0": 0, "1": 1}
    assert "backed off" in forecast.notes


@pytest.mark.parametrize("smoothing", [0, 0.5])
@pytest.mark.parametrize("order", [1, 2, 3])
def test_a_forecast_equals_the_sum_over_every_path(api, order, smoothing):
    text = "".join(np.random.default_rng(order).choice(list("abc"), 25))

    def chance(history, state):
        for length in range(order, 0, -1):
            context = history[-length:]
            after = Counter(text[at] for at in range(len(context), len(text)) if text[:at].endswith(context))
            if after:
                return (after[state] + smoothing) / (after.total() + 3 * smoothing)
        raise AssertionError

    expected = Counter()
    for path in map("".join, product("abc", repeat=4)):
        expected[path[-1]] += np.prod([chance("cc" + path[:step], path[step]) for step in range(4)])
    forecast = api.post("chains/", text=text, order=order, smoothing=smoothing).run("forecast", history="cc", steps=4)
    assert {state: forecast.lookup("forecast", "step", "state")[4, state] for state in "abc"} == approx(expected)
    assert "forecast" in forecast.figures()


def test_a_billion_steps_are_answered_by_the_last(api):
    forecast = api.post("chains/", matrix=WEATHER).run("forecast", history=["rain"], steps=10**9)
    assert forecast.lookup("forecast", "step", "state") == approx({(10**9, "sun"): 5 / 6, (10**9, "rain"): 1 / 6})


def test_a_gap_at_the_end_of_a_history_is_a_step_gone_by(api):
    forecast = api.post("chains/", matrix=WEATHER).run("forecast", history=["rain", None])
    assert forecast.lookup("forecast", "state")["sun"] == approx(0.7)


def test_each_id_gets_its_own_forecast_with_its_columns(api):
    towns = api.upload("town,sky,coast\nAyr,rain,yes\nEly,rain,no\nAyr,sun,\nOban,fog,yes\nRye,rain,yes\nRye,fog,\n")
    forecast = api.post("chains/", matrix=WEATHER).run(
        "forecast", dataset=towns.id, value="sky", group="town", keep="coast", steps=2
    )
    chances = forecast.lookup("forecast", "sequence", "step", "state")
    assert [chances[key] for key in (("Ayr", 1, "sun"), ("Ely", 2, "sun"), ("Rye", 1, "sun"))] == approx(
        [0.9, 0.7, 0.7]
    )
    assert forecast.lookup("next", "sequence", value="coast") == {"Ayr": "yes", "Ely": "no", "Rye": "yes"}
    assert "'fog'" in forecast.notes


def test_the_default_start_mixes_where_the_sequences_stand(api):
    chain = api.post("chains/", sequences=[list("abb"), list("aab"), list("ba")])
    assert chain.run("forecast").lookup("forecast", "state")["a"] == approx(2 / 3 * 1 / 2 + 1 / 3 * 1 / 3)
    assert chain.run("forecast", each=True).lookup("next", "sequence", value="latest") == {"1": "b", "2": "b", "3": "a"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"history": ["snow"]}, "no state 'snow'.*'sun'"),
        ({"start": {"sun": 0.5, "rain": 0.4}}, "0.9"),
        ({"start": {"sun": 1}, "history": "sun"}, "not both"),
        ({"each": True}, "no fitted sequences"),
        ({"within": "north"}, "not fitted by group"),
    ],
)
def test_a_wrong_question_is_refused_with_its_cause(api, arguments, cause):
    with pytest.raises(Refused, match=cause):
        api.post("chains/", matrix=WEATHER).run("forecast", **arguments)


@pytest.mark.parametrize("smoothing", [0, 2])
def test_a_simulation_has_the_chains_frequencies_and_follows_its_seed(api, smoothing):
    chain = api.post("chains/", text="332312131", smoothing=smoothing)
    states = chain.run("simulate", length=20_000, seed=1).column("sample", "state")
    moves, left = Counter(pairwise(states)), Counter(states[:-1])
    shares = {move: times / left[move[0]] for move, times in moves.items()}
    assert shares == approx(chain.lookup("transitions", "from", "to"), abs=0.02)
    assert chain.run("simulate", length=50, seed=1).column("sample", "state") == states[:50]


def test_a_simulated_path_stops_at_its_end(api):
    sample = api.post("chains/", text="a > b\na > b\n").run("simulate", rows=2)
    assert sample.column("sample", "state") == ["a", "b", "(end)"] * 2
