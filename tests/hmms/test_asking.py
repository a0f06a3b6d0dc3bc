import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from models_app.kinds.hmms.examples import CLINIC, pump_readings, support_calls
from tests.client import Refused

TWO_STATES = {"matrix": {"low": {"low": 0.8, "high": 0.2}, "high": {"low": 0.5, "high": 0.5}}}


def test_the_textbook_patient_is_decoded_and_scored(api):
    model, days = api.post("hmms/", **CLINIC), [["normal", "cold", "dizzy"]]
    decoded = model.run("decode", sequences=days)
    assert decoded.column("path", "state") == ["healthy", "healthy", "fever"]
    assert decoded.column("runs", "steps") == [2, 1]
    assert decoded.summary["log_probability"] == approx(math.log(0.01512))
    scored = model.run("score", sequences=days)
    assert scored.summary["log_likelihood"] == approx(math.log(0.03628))
    assert sum(scored.column("steps", "surprise")) == approx(-math.log(0.03628))
    assert scored.column("steps", "surprise")[0] == approx(-math.log(0.34))


def test_filtered_probabilities_never_see_the_future(api):
    model = api.post("hmms/", **CLINIC)
    better, worse = (model.run("decode", sequences=[["cold", later]]) for later in ("normal", "dizzy"))
    assert better.rows("filtered")[:2] == worse.rows("filtered")[:2]
    assert better.rows("smoothed")[0]["probability"] > worse.rows("smoothed")[0]["probability"]


def test_a_forecast_mixes_over_the_states_for_each_id(api):
    model, healthy = api.post("hmms/", **CLINIC), (0.3 * 0.7 + 0.04 * 0.4) / 0.34
    forecast = model.run("forecast", sequences={"ann": ["normal"], "bob": ["dizzy"]}, steps=2)
    assert forecast.lookup("states", "sequence", "step", "state")["ann", 1, "healthy"] == approx(healthy)
    assert forecast.lookup("forecast", "sequence", "step", "state")["ann", 1, "dizzy"] == approx(0.6 - 0.5 * healthy)
    assert model.run("forecast", start={"fever": 1}, steps=1).lookup("states", "state")["fever"] == approx(0.6)
    assert model.run("forecast", steps=1).lookup("states", "state") == approx(CLINIC["start"])


def test_forecast_intervals_are_those_of_the_mixture(api):
    normal = api.post("hmms/", **TWO_STATES, emissions={"low": {"mean": 0, "sd": 1}, "high": {"mean": 10, "sd": 2}})
    (row,) = normal.run("forecast", start={"low": 1}, steps=1).rows("observations")
    assert (row["mean"], row["sd"]) == approx((2, math.sqrt(0.8 + 0.2 * 104 - 4)))
    ends = np.array([row["low"], row["high"]])
    assert 0.8 * stats.norm.cdf(ends) + 0.2 * stats.norm.cdf(ends, 10, 2) == approx([0.05, 0.95])
    counts = api.post("hmms/", **TWO_STATES, emissions={"low": {"rate": 1}, "high": {"rate": 20}})
    (row,) = counts.run("forecast", start={"low": 1}, steps=1).rows("observations")
    assert (row["low"], row["high"]) == (0, stats.poisson.ppf(0.75, 20))


def test_a_history_may_begin_in_any_state_and_be_typed_for_several_columns(api):
    model = api.fit("hmms", pump_readings().content, value=["vibration", "temperature"], states=3)
    for history in ("5.9 62", "3.4 52; 5.9 62", [[5.9, 62]], [[None, 69]]):
        assert model.run("forecast", history=history).summary["current_state"] == "State 3"
    assert model.run("decode", text="1.2, 35\n3.4, 52").column("path", "state") == ["State 1", "State 2"]
    with pytest.raises(Refused, match="a number for 'vibration' and 'temperature'"):
        model.run("forecast", history=[1.5])


def test_an_unknown_symbol_or_an_impossible_step_flags_only_its_sequence(api):
    never_dizzy = {state: {"normal": 0.5, "cold": 0.5, "dizzy": 0} for state in CLINIC["matrix"]}
    model = api.post("hmms/", **{**CLINIC, "emissions": never_dizzy})
    batch = {"fine": ["cold", None], "odd": ["cold", "sleepy"], "never": ["cold", "dizzy"]}
    scored = model.run("score", sequences=batch)
    assert [(row["sequence"], row["unseen"], row["worst_step"]) for row in scored.rows("scores")] == [
        ("odd", 1, 2),
        ("never", 0, 2),
        ("fine", 0, 1),
    ]
    assert scored.column("scores", "log_likelihood") == [approx(math.log(0.5)), None, approx(math.log(0.5))]
    assert "'sleepy'" in scored.notes
    assert "'never' cannot happen" in scored.notes
    assert len(model.run("decode", sequences=batch).rows("path")) == 6


def test_an_anomaly_is_found_with_its_time_and_kept_columns(api):
    model = api.fit("hmms", support_calls().content, value="calls", time="day", states=2)
    worst = model.run("score").rows("surprises")[0]
    assert (worst["value"], worst["time"][:10], worst["row"]) == (38, "2025-07-20", 201)
    later = api.upload("day,calls,state\n2026-01-01,5,x\n2026-01-02,6,y\n2026-01-04,25,z\n2026-01-05,20,z")
    path = model.run("decode", dataset=later.id, keep=["state"])
    assert path.column("path", "value") == [5, 6, None, 25, 20]
    assert path.column("path", "state (data)") == ["x", "y", None, "z", "z"]


def test_simulated_data_leads_back_to_its_model(api):
    model = api.post("hmms/", **CLINIC)
    sample = model.run("simulate", length=4000, rows=2, seed=3).rows("sample")
    assert sample == model.run("simulate", length=4000, rows=2, seed=3).rows("sample")
    text = "\n".join(["case,truth,seen", *(f"{row['sequence']},{row['state']},{row['value']}" for row in sample)])
    counted = api.fit("hmms", text, value="seen", group="case", label="truth")
    for table, keys in (("transitions", ("from", "to")), ("emissions", ("state", "symbol"))):
        assert counted.lookup(table, *keys) == approx(model.lookup(table, *keys), abs=0.03)


@pytest.mark.parametrize(
    ("emissions", "text", "steps"),
    [
        ({"cold": 0.5, "hot": 0.5}, "cold", ["cold"]),
        ({"cold": 0.5, "hot": 0.5}, "mild", ["mild"]),
        ({"cold": 0.5, "hot": 0.5}, "cold\nhot\n\nhot", ["cold", "hot", None, "hot"]),
        ({"cold": 0.5, "hot": 0.5}, "weather\ncold\nhot\ncold", ["cold", "hot", "cold"]),
        ({"H": 0.5, "T": 0.5}, "HTH", ["H", "T", "H"]),
        ({"rate": 9}, "30", [30]),
        ({"rate": 9}, "30\n12", [30, 12]),
        ({"rate": 9}, "30 12", [30, 12]),
    ],
)
def test_typed_observations_are_read_as_the_model_has_them(api, emissions, text, steps):
    model = api.post("hmms/", **TWO_STATES, emissions={"low": emissions, "high": emissions})
    assert model.run("decode", text=text).column("path", "value") == steps
