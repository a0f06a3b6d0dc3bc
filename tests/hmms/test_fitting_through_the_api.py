import numpy as np
import pytest
from pytest import approx

from models_app.kinds.hmms.examples import CLINIC, pump_readings, support_calls
from tests.client import Refused


def column(name, values):
    return "\n".join([name, *map(str, values)])


def regimes(levels, length=40, repeats=3):
    return np.tile(np.repeat(levels, length), repeats)


def test_the_number_of_states_is_found_and_the_comparison_is_shown(api):
    model = api.fit("hmms", pump_readings().content, value=["vibration", "temperature"])
    assert model.summary["states"] == ["State 1", "State 2", "State 3"]
    assert (model.summary["emission"], model.summary["converged"]) == ("gaussian", True)
    assert model.column("emissions", "mean") == approx([1.2, 35, 3.4, 52, 5.6, 61], rel=0.08)
    bics = model.lookup("comparison", "states", value="bic")
    assert list(bics) == [1, 2, 3, 4, 5]
    assert min(bics.values()) == bics[3] == model.summary["bic"]
    assert {"timeline", "distributions", "graph", "matrix", "comparison", "likelihood"} <= set(model.figures())


def test_noise_has_one_state(api):
    model = api.post("hmms/", sequences=[np.random.default_rng(0).normal(size=300).tolist()])
    assert len(model.summary["states"]) == 1
    assert "no sign" in model.finding
    model.figures()


@pytest.mark.parametrize(
    ("name", "values", "emission"),
    [
        ("level", [0.5, 1.5, -2.25, 3.0], "gaussian"),
        ("minutes", range(45, 100), "gaussian"),
        ("quakes", range(5, 40), "poisson"),
        ("count", [0, 1, 2], "poisson"),
        ("die", range(1, 7), "categorical"),
        ("weather", ["sun", "rain"], "categorical"),
    ],
)
def test_the_emission_follows_from_the_column(api, name, values, emission):
    text = column(name, list(values) * 12)
    assert api.fit("hmms", text, states=1).summary["emission"] == emission
    if name != "count":
        assert api.post("hmms/", sequences=[list(values) * 12], states=1).summary["emission"] == emission


def test_the_same_request_gives_the_same_model_and_scoring_its_data_gives_its_likelihood(api):
    first, second = (api.fit("hmms", support_calls().content, value="calls", time="day", states=3) for _ in range(2))
    assert first.rows("transitions") == second.rows("transitions")
    assert first.column("emissions", "rate") == sorted(first.column("emissions", "rate"))
    assert first.run("score").summary["log_likelihood"] == approx(first.summary["log_likelihood"])


def test_stopping_at_the_cap_is_not_convergence(api):
    model = api.fit("hmms", support_calls().content, value="calls", states=4, max_iterations=2)
    assert (model.summary["converged"], model.summary["iterations"]) == (False, 2)
    assert "still improving" in model.notes


def test_a_weight_is_the_same_as_repeating_a_sequence(api):
    weighted = api.fit("hmms", "path,n\na>a>b>b,3\nb>b>b>a>c,1", value="path", split=">", weight="n", states=2)
    repeated = api.post("hmms/", sequences=[list("aabb")] * 3 + [list("bbbac")], states=2)
    assert weighted.summary["log_likelihood"] == approx(repeated.summary["log_likelihood"], abs=1e-3)


def test_known_states_are_counted_without_joining_cases(api):
    rows = "case,seen,truth\n1,x,A\n1,y,A\n1,y,B\n2,x,A\n2,,B\n2,x,\n2,y,B"
    model = api.fit("hmms", rows, value="seen", group="case", label="truth")
    assert model.lookup("start", "state") == approx({"A": 1, "B": 0})
    moves, shown = model.lookup("transitions", "from", "to"), model.lookup("emissions", "state", "symbol")
    assert (moves["A", "A"], moves["A", "B"]) == approx((1 / 3, 2 / 3))
    assert (shown["A", "x"], shown["B", "y"]) == approx((2 / 3, 1))
    assert "Nothing ever followed 'B'" in model.notes


def test_known_states_give_each_its_own_mean(api):
    model = api.fit("hmms", "x,truth\n1.5,low\n2.5,low\n9.0,high\n13.0,high", value="x", label="truth")
    assert model.lookup("emissions", "state", value="mean") == approx({"low": 2, "high": 11})
    assert model.lookup("emissions", "state", value="sd") == approx({"low": 0.5, "high": 2})


def test_a_typed_model_is_refined_with_its_names_and_zeros_kept(api):
    values = np.random.default_rng(0).normal(regimes([5.0, -1.0], 100, 1), 0.5).round(2).tolist()
    typed = {
        "start": {"new": 1},
        "matrix": {"new": {"new": "90%", "worn": "1/10"}, "worn": {"worn": 1}},
        "emissions": {"new": {"mean": 3, "sd": 2}, "worn": {"mean": "-2,5", "sd": 2}},
    }
    model = api.post("hmms/", **typed, sequences=[values])
    assert model.lookup("emissions", "state", value="mean") == approx({"new": 5, "worn": -1}, abs=0.1)
    assert model.lookup("transitions", "from", "to")["worn", "new"] == model.lookup("start", "state")["worn"] == 0
    assert (
        model.summary["log_likelihood"]
        > api.post("hmms/", **typed).run("score", sequences=[values]).summary["log_likelihood"]
    )


def test_states_can_be_renamed(api):
    model = api.post("hmms/", **CLINIC)
    assert model.run("rename", names={"fever": "ill"}).summary["states"] == ["healthy", "ill"]
    with pytest.raises(Refused, match="both be named 'ill'"):
        model.run("rename", names={"healthy": "ill"})


@pytest.mark.parametrize(
    "values", [[3.5], [2.5] * 30, [0] * 30, [1.5, None, None, 2.5], [1e-300, 0, 3e-300], [1e99, -1e99, 0.5], ["a"] * 9]
)
def test_degenerate_data_gives_a_finite_model(api, values):
    for states in ("auto", min(2, len(values))):
        model = api.post("hmms/", sequences=[values], states=states)
        assert model.summary["log_likelihood"] is not None
        model.figures()
        for operation in ("forecast", "decode", "score", "simulate"):
            model.run(operation).figures()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sequences": [[1, 2.5]], "emission": "poisson"}, "2.5, at step 2 of sequence '1', is not a count"),
        ({"sequences": [[1, "x"]], "emission": "gaussian"}, "'x', not a number"),
        ({"sequences": [[1.5, 1e200]]}, "too large"),
        ({"sequences": [["a", "b"]], "states": 3}, "3 states in 2 observations"),
        ({"text": "abab", "window": 4}, "at least 5 symbols"),
        ({"text": "abab", "window": 2, "states": 3}, "cannot be chosen"),
        ({"matrix": CLINIC["matrix"]}, "needs both"),
        ({**CLINIC, "emissions": {"healthy": {"a": 1}}}, "what 'fever' shows"),
        ({**CLINIC, "emissions": {"healthy": {"a": 1}, "fever": {"a": 0.5}}}, "add up to 0.5"),
        ({**CLINIC, "emissions": {"healthy": {"mean": 1, "sd": 1}, "fever": {"mean": 1, "sd": 0}}}, "above 0"),
        ({**CLINIC, "sequences": [["cold", "sleepy"]]}, "'sleepy', which no state shows"),
    ],
)
def test_bad_input_is_refused_with_its_cause(api, options, message):
    with pytest.raises(Refused, match=message):
        api.post("hmms/", **options)
