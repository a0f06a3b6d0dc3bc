from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from pytest import approx
from scipy.stats import chi2_contingency

from models_app.compute.errors import InputError
from models_app.intake.read import read_text
from models_app.kinds.chains.kind import CHAINS
from models_app.kinds.contract import Inputs
from tests.chains.chains import drawn, sticky


def panel(groups, steps=40):
    """`groups` gives each row's label and its chance of staying put."""
    rows = [[label, *drawn(seed, steps, sticky(stay), "ab"[seed % 2])[1:]] for seed, (label, stay) in enumerate(groups)]
    header = ["region", *(f"t{step}" for step in range(1, steps))]
    return "\n".join(map(",".join, [header, *rows])), {"first_step": "t1", "last_step": header[-1]}, rows


def test_a_true_chain_passes_every_check(api):
    summary = api.post("chains/", sequences=[drawn(3, 5000, sticky(0.8))]).summary
    assert (summary["best_order"], summary["forecasts_agree"], summary["steady_over_time"]) == (1, True, True)


def test_movers_and_stayers_are_caught_by_the_longer_forecasts(api):
    text, roles, rows = panel([("x", 1.0), ("x", 1.0), ("x", 0.5)] * 100)
    chain = api.fit("chains", text, **roles)
    pairs = Counter((row[at], row[at + 10]) for row in rows for at in range(1, len(row) - 10))
    observed = chain.lookup("horizons", "steps", "from", "to", value="observed")[10, "a", "a"]
    assert observed == approx(pairs["a", "a"] / (pairs["a", "a"] + pairs["a", "b"]))
    forecast = chain.run("forecast", history="a", steps=10).lookup("forecast", "step", "state")[10, "a"]
    assert chain.lookup("horizons", "steps", "from", "to", value="forecast")[10, "a", "a"] == approx(forecast)
    assert "Longer forecasts disagree" in chain.notes


def test_chances_that_change_over_time_are_pointed_out(api):
    chain = api.post("chains/", sequences=[drawn(1, 2000, sticky(0.9)) + drawn(2, 2000, sticky(0.4))])
    assert chain.summary["steady_over_time"] is False
    assert "change over time" in chain.notes


def test_groups_are_tested_as_contingency_tables_are(api):
    text, roles, rows = panel([("north", 0.8), ("south", 0.76)] * 20)
    chain = api.fit("chains", text, by="region", **roles)
    moves = Counter((row[0], *move) for row in rows for move in pairwise(row[1:]))
    assert chain.lookup("group_transitions", "group", "from", "to", value="count") == moves
    tables = [[[moves[group, source, target] for target in "ab"] for group in ("north", "south")] for source in "ab"]
    statistic = sum(chi2_contingency(table, False, "log-likelihood").statistic for table in tables)
    assert chain.summary["groups_p_value"] == approx(np.exp(-statistic / 2))
    north = chain.run("forecast", history="a", within="north").lookup("forecast", "state")["a"]
    assert north == approx(chain.lookup("group_transitions", "group", "from", "to")["north", "a", "a"])


def test_only_a_real_difference_is_called_real(api):
    text, roles, _ = panel([("north", 0.9), ("south", 0.5)] * 20)
    chain = api.fit("chains", text, by="region", **roles)
    assert "really differ" in chain.finding
    assert all(chain.column("differences", "real"))
    assert "groups" in chain.figures()
    text, roles, _ = panel([("north", 0.7), ("south", 0.7)] * 20)
    assert api.fit("chains", text, by="region", **roles).summary["groups_differ"] is False


def test_a_visitor_cannot_reach_groups_that_are_single_cases():
    text, roles, _ = panel([("Ann", 0.9), ("Bob", 0.5)])
    chain = CHAINS.fit(Inputs({"order": 1, "smoothing": 0.0, "by": "region", **roles}, read_text(text)))
    assert "groups" not in CHAINS.describe(chain).for_visitors().summary
    with pytest.raises(InputError, match="not fitted by group"):
        chain.within(Inputs({"within": "Ann"}, sees_rows=False))
