from collections import Counter

import numpy as np
import pytest
from pytest import approx

from models_app.compute.hmm.window import count_windows
from models_app.kinds.hmms.examples import CLINIC
from tests.client import Refused


def test_the_worked_example(api):
    model = api.post("hmms/", text="0120120120", window=2)
    assert model.lookup("start", "state") == approx({"0": 3 / 8, "1": 2 / 8, "2": 3 / 8})
    assert model.lookup("transitions", "from", "to", value="count") == {("0", "1"): 2, ("1", "2"): 2, ("2", "0"): 3}
    windows = model.lookup("emissions", "symbol", "state", value="count")
    assert windows == {("1 > 2", "0"): 3, ("2 > 0", "1"): 2, ("0 > 1", "2"): 3}
    forecast = model.run("forecast", steps=3)
    assert (forecast.summary["most_likely"], forecast.notes) == ("1", "")
    assert forecast.lookup("forecast", "step", "state") == approx({(1, "1"): 1, (2, "2"): 1, (3, "0"): 1})
    assert model.run("decode").column("path", "state")[2:] == list("20120120")
    assert set(model.figures()) == {"windows", "graph", "matrix"}


@pytest.mark.parametrize("width", [1, 3, 12])
def test_counts_match_a_plain_tally_that_crosses_no_gap_or_edge(api, width):
    random = np.random.default_rng(width)
    runs = [random.choice(["a", "b", "c", None], length, p=[0.6, 0.2, 0.17, 0.03]).tolist() for length in (200, 2, 90)]

    def stretches(size):
        return [
            run[at : at + size] for run in runs for at in range(len(run) - size + 1) if None not in run[at : at + size]
        ]

    model = api.post("hmms/", sequences=runs, window=width)
    assert model.lookup("emissions", "symbol", "state", value="count") == Counter(
        (" > ".join(each[:-1]), each[-1]) for each in stretches(width + 1)
    )
    assert model.lookup("transitions", "from", "to", value="count") == Counter(
        tuple(each[-2:]) for each in stretches(width + 2)
    )


def test_appending_equals_fitting_again_and_an_unseen_window_backs_off(api):
    grown = api.post("hmms/", text="0120120120", window=2).run("append", values="2 x 0 2 1")
    whole = api.post("hmms/", text="01201201202x021", window=2)
    assert all(grown.rows(table) == whole.rows(table) for table in ("start", "transitions", "emissions"))
    forecast = grown.run("forecast", steps=1)
    assert (forecast.summary["most_likely"], forecast.summary["window_used"]) == ("2", 1)
    assert "backs off to the last 1 symbol" in forecast.notes
    lost = grown.run("forecast", history=["q"], steps=2)
    assert "'q'" in lost.notes
    assert sum(lost.column("forecast", "probability")) == approx(2)


def test_a_simulation_goes_on_past_a_symbol_that_nothing_followed(api):
    drawn = "".join(api.post("hmms/", text="ababc", window=2).run("simulate", length=500).column("sample", "state"))
    assert {"ca", "cb"} <= {drawn[at : at + 2] for at in range(499)}
    assert "aa" not in drawn


def test_blended_chances_are_never_zero_and_add_up_to_one():
    codes = np.random.default_rng(0).integers(3, size=40)
    windows = count_windows(codes, np.array([0, 40]), 4, 3)
    contexts = np.repeat(np.arange(windows.runs.levels[4]), 4)
    chances = windows.blended(contexts, np.arange(len(contexts)) % 4).reshape(-1, 4)
    assert chances.min() > 0
    assert chances.sum(axis=1) == approx(1)


def test_only_a_window_model_can_be_added_to(api):
    with pytest.raises(Refused, match="Only a window model"):
        api.post("hmms/", **CLINIC).run("append", values=["cold"])
