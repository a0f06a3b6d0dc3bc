import math

import numpy as np
import pytest
from pytest import approx

from models_app.kinds import storage
from models_app.kinds.chains.kind import CHAINS
from models_app.kinds.contract import Inputs
from tests.chains.chains import drawn, sticky
from tests.client import Refused


def counts_of(chain):
    return chain.lookup("transitions", "from", "to", value="count")


def test_the_worked_example(api):
    chain = api.post("chains/", text="332312131")
    assert [[counts_of(chain).get((a, b), 0) for b in "123"] for a in "123"] == [[0, 1, 1], [1, 0, 1], [2, 1, 1]]
    forecast = chain.run("forecast", start=dict.fromkeys("123", "1/3"))
    assert forecast.lookup("forecast", "state") == approx({"1": 1 / 3, "2": 1 / 4, "3": 5 / 12})
    likelihood = 6 * math.log(1 / 2) + 2 * math.log(1 / 4)
    assert [chain.summary[key] for key in ("log_likelihood", "aic", "bic")] == approx(
        [likelihood, 12 - 2 * likelihood, 6 * math.log(8) - 2 * likelihood]
    )
    assert {"matrix", "graph", "forecast", "flow"} <= set(chain.figures())


def test_intervals_are_wilsons(api):
    # Newcombe (1998) gives 0.2553 to 0.3662 for 81 of 263.
    chain = api.fit("chains", "from,to,n\na,b,81\na,c,182\n", first_step="from", last_step="to", weight="n")
    (row,) = (row for row in chain.rows("transitions") if row["to"] == "b")
    assert (row["low"], row["high"]) == approx((0.2553, 0.3662), abs=5e-5)


def test_importance_weights_do_not_narrow_the_intervals(api):
    roles = {"first_step": "from", "last_step": "to"}
    plain = api.fit("chains", "from,to,w\na,b,1\na,c,1\na,c,1\n", **roles)
    heavy = api.fit("chains", "from,to,w\na,b,900.5\na,c,900.5\na,c,900.5\n", weight="w", **roles)
    assert heavy.column("transitions", "low") == approx(plain.column("transitions", "low"))
    assert (heavy.summary["effective_transitions"], heavy.summary["bic"]) == approx((3, plain.summary["bic"]))


def test_smoothing_gives_every_move_a_chance_except_out_of_the_end(api):
    chain = api.post("chains/", sequences=[["a", "b"], ["a", "b"]], smoothing=1, ends="stop")
    chances = chain.lookup("transitions", "from", "to")
    assert [chances["a", state] for state in ("a", "b", "(end)")] == approx([1 / 5, 3 / 5, 1 / 5])
    assert chain.lookup("stationary", "state") == {"(end)": 1}


def test_a_state_that_is_never_left_is_named_with_its_rule(api):
    chain = api.post("chains/", text="abababc")
    assert "'c' was never left" in chain.notes
    assert chain.lookup("states", "state", value="kind")["c"] == "never left"
    assert chain.run("forecast").lookup("forecast", "state") == {"a": 0, "b": 0, "c": 1}


def test_paths_end_unless_told_otherwise(api):
    text = "a > b\nb > a > b\n"
    assert counts_of(api.post("chains/", text=text))["b", "(end)"] == 2
    assert api.post("chains/", text=text, ends="open").summary["states"] == ["a", "b"]


def test_the_datas_own_end_state_is_not_doubled(api):
    assert api.post("chains/", text="a > b > (end)\nb > (end)\n").summary["states"].count("(end)") == 1


def test_the_best_order_is_found_on_the_same_observations(api):
    def two_back(states, draw):
        return states[-2] if draw < 0.85 else "a" if draw < 0.925 else "b"

    chain = api.post("chains/", sequences=[drawn(1, 3000, two_back)], order="auto")
    assert chain.summary["order"] == 2
    assert len(set(chain.column("orders", "observations"))) == 1
    assert "orders" in chain.figures()
    assert api.post("chains/", sequences=[drawn(1, 3000, sticky(0.8))], order="auto").summary["order"] == 1


def test_appending_equals_fitting_again(api):
    grown = api.post("chains/", text="01010", order=2).run("append", values="1 > 1 > 2 > 0")
    assert (grown.body["version"], counts_of(grown)) == (2, counts_of(api.post("chains/", text="010101120", order=2)))


def test_appending_carries_a_case_on_and_moves_its_end(api):
    head, roles = "case,time,step\n", {"value": "step", "group": "case", "time": "time", "ends": "stop"}
    old, new = "A,2026-01-01 10:00,in\nA,2026-01-01 10:07,wait\n", "A,2026-01-02 09:00,out\nB,2026-01-02 09:30,in\n"
    grown = api.fit("chains", head + old, step="event", **roles).run("append", dataset=api.upload(head + new).id)
    assert counts_of(grown) == counts_of(api.fit("chains", head + old + new, step="event", **roles))


def test_fifty_thousand_states_need_no_dense_matrix(api):
    walk = np.random.default_rng(0).integers(0, 50_000, 300_000)
    chain = api.fit("chains", "page\n" + "\n".join(f"p{page}" for page in walk), smoothing=0.001)
    assert len(chain.summary["states"]) == len(set(walk.tolist()))
    assert sum(chain.column("stationary", "probability")) == approx(1)
    assert all(len(api.download(url)) < 500_000 for url in chain.body["figures"].values())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "Give a `dataset`"),
        ({"sequences": [["a"], ["b"]]}, "no move to count"),
        ({"sequences": [["a", "b"]], "order": 3}, "Lower the order"),
        ({"sequences": [[None]]}, "missing"),
        ({"sequences": ["a", "b"]}, "list of sequences"),
        ({"sequences": [["a", "b"]], "by": "region"}, "not to lists"),
        ({"text": "abab", "order": 0}, "from 1"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_its_cause(api, options, cause):
    with pytest.raises(Refused, match=cause):
        api.post("chains/", **options)


def test_a_visitor_sees_the_chain_and_nothing_of_its_cases():
    options = {"sequences": {f"secret {n}": list("abcab"[n % 3 :]) for n in range(6)}, "order": 1, "smoothing": 0.0}
    chain = storage.decode(CHAINS.model, *storage.encode(CHAINS.fit(Inputs(options))))
    CHAINS.check(chain)
    report = CHAINS.describe(chain)
    assert "unusual" in report.tables
    shown = report.for_visitors()
    assert "transitions" in shown.tables
    assert "forecast" not in shown.figures
    assert "secret" not in str((shown, [sheet.frame.to_dicts() for sheet in shown.tables.values()]))


def test_warming_up_runs():
    assert CHAINS.warm_up() is None
