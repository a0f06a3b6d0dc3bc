import math

import pytest

from models_app.kinds.classifiers.examples import customers
from tests.client import Refused

METHODS = ["logistic", "naive-bayes", "knn"]
RISKY = {"contract": "monthly", "months": 2, "support_calls": 5, "monthly_bill": 80, "region": "north"}
POINTS = "x,y,side\n0,0,a\n0,1,a\n1,0,a\n5,5,b\n5,6,b\n6,5,b\n"


@pytest.mark.parametrize("method", METHODS)
def test_each_method_beats_guessing_and_drops_only_rows_without_a_target(api, method):
    model = api.fit("classifiers", customers().content + b"C9,yearly,3,1,20,east,\n", target="outcome", method=method)
    assert (model.summary["rows_read"], model.summary["rows_used"]) == (601, 600)
    assert model.summary["accuracy"] > model.summary["baseline_accuracy"] + 0.02
    assert model.summary["log_loss"] < model.summary["baseline_log_loss"]
    assert sum(model.column("confusion", "count")) == 600
    assert "Left out: 'customer_id'" in model.notes
    assert {"confusion", "roc"} <= set(model.figures())
    answer = model.run("classify", rows=[RISKY])
    assert answer.summary["label"] == "left"
    assert sum(answer.column("probabilities", "probability")) == pytest.approx(1)
    assert answer.figures()


def test_the_reasons_add_up_to_the_log_odds(api):
    model = api.fit("classifiers", customers().content, target="outcome", method="naive-bayes")
    answer = model.run("classify", row=RISKY)
    left, stayed = model.column("scores", "count")
    odds = answer.summary["probability"] / (1 - answer.summary["probability"])
    assert sum(answer.column("reasons", "effect")) + math.log(left / stayed) == pytest.approx(math.log(odds))


@pytest.mark.parametrize("bill", [80, None])
def test_the_table_of_weights_gives_the_models_own_answer(api, bill):
    model, row = api.fit("classifiers", customers().content, target="outcome"), RISKY | {"monthly_bill": bill}
    weights = model.lookup("weights", "column", "value", "label", value="weight")
    terms = [("(intercept)", "", 1)]
    for name, value in row.items():
        terms.append((name, "(per unit)", value) if isinstance(value, int) else (name, value or "(missing)", 1))
    log_odds = sum((weights[name, value, "left"] - weights[name, value, "stayed"]) * by for name, value, by in terms)
    assert model.run("classify", rows=[row]).summary["probability"] == pytest.approx(1 / (1 + math.exp(-log_odds)))


def test_neighbours_show_their_vote_ties_and_outliers(api):
    model = api.fit("classifiers", POINTS, target="side", neighbours=3)
    near, far = model.run("classify", points=[[0.2, 0.1], [90, 90]]).rows("predictions")
    assert (near["label"], near["probability"], near["outlier"], far["outlier"]) == ("a", 1, False, True)
    answer = model.run("classify", points=[[4, 4]], neighbours=6)
    assert answer.rows("predictions")[0].items() >= {"label": "b", "probability": 0.5, "tie": True}.items()
    assert answer.rows("neighbours")[0]["neighbour_row"] == 4


@pytest.mark.parametrize("method", METHODS)
def test_gaps_and_unknown_categories_are_taken_as_missing(api, method):
    model = api.fit("classifiers", customers().content, target="outcome", method=method)
    answer = model.run("classify", rows=[{"support_calls": 6, "contract": "weekly"}, {"support_calls": 6}])
    first, second = answer.column("predictions", "probability")
    assert first == second
    assert "never saw 'weekly'" in answer.notes


def test_a_dataset_comes_back_with_its_ids_and_accuracy(api):
    model = api.fit("classifiers", customers().content, target="outcome")
    answer = model.run("classify", dataset=api.upload(customers(300, seed=1).content).id, keep=["region"])
    assert {"customer_id", "region"} <= set(answer.rows("predictions")[0])
    assert 0.75 < answer.summary["accuracy"] < 0.95


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rows", ["1,a\n2,b\n", "1,a\n1,a\n2,b\n,c\n", "1,a\n1,b\n1,a\n"])
def test_the_smallest_data_gives_an_answer(api, method, rows):
    model = api.fit("classifiers", "x,side\n" + rows, target="side", columns=["x"], method=method)
    assert sum(model.run("classify", points=[[1e90]]).column("probabilities", "probability")) == pytest.approx(1)
    assert "too few" in model.notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "result"}, "no column 'result'"),
        ({"target": "monthly_bill"}, "different values"),
        ({"target": "outcome", "columns": ["outcome"]}, "no column to predict from"),
        ({"target": "outcome", "where": {"outcome": ["left"]}}, "two labels or more"),
    ],
)
def test_a_bad_fit_is_refused_with_its_cause(api, options, message):
    with pytest.raises(Refused, match=message):
        api.fit("classifiers", customers(200).content, **options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rows": [{"x": 1, "why": 2}]}, "needs 'y'"),
        ({"rows": [{"x": "wide"}]}, "'wide'"),
        ({"points": [[1]]}, "has 1 value"),
        ({"text": "hello"}, "not a text"),
        ({}, "in one way"),
    ],
)
def test_bad_rows_are_refused_with_their_cause(api, arguments, message):
    with pytest.raises(Refused, match=message):
        api.fit("classifiers", POINTS, target="side").run("classify", **arguments)


def test_a_file_without_a_header_is_read_by_position(api):
    model = api.fit("classifiers", POINTS, target="side")
    answer = model.run("classify", dataset=api.upload("6,6\n0,1\n").id)
    assert answer.column("predictions", "label") == ["b", "a"]
    assert "taken, in order, as 'x', 'y'" in answer.notes


def test_new_rows_are_recoded_as_the_fitted_ones_were(api):
    model = api.fit("classifiers", customers().content, target="outcome", recode={"months": {"bins": [12]}})
    early, also_early, late = model.run("classify", rows=[{"months": 2}, {"months": 11}, {"months": 40}]).column(
        "predictions", "probability"
    )
    assert early == also_early != late
