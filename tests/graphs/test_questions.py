import math

import plotly.graph_objects as go
import pytest
from pytest import approx

from models_app.compute.errors import InputError
from models_app.intake.read import read_text
from models_app.kinds.graphs.kind import GRAPHS

WET = 0.8 * 0.1 * 0.9 + 0.2 * 0.9 * 0.8 + 0.2 * 0.1
RAIN_IF_WET = (0.2 * 0.9 * 0.8 + 0.2 * 0.1) / WET


def test_evidence_moves_causes_and_an_intervention_does_not(lawn, beliefs):
    assert beliefs(lawn, evidence={"wet": "yes"})["rain", "yes"] == approx(RAIN_IF_WET)
    assert beliefs(lawn, do={"wet": "yes"})["rain", "yes"] == approx(0.2)
    assert beliefs(lawn, likelihood={"rain": {"yes": 4, "no": 1}})["rain", "yes"] == approx(0.5)


def test_a_full_assignment_has_its_probability(lawn, ask):
    answer = ask(lawn, "query", evidence={"rain": "yes", "sprinkler": "no", "wet": "yes"})
    assert answer.summary["probability"] == approx(0.2 * 0.9 * 0.8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"evidence": {"snow": "yes"}}, "'rain', 'wet', 'sprinkler'"),
        ({"evidence": {"wet": "damp"}}, "'no', 'yes'"),
        ({"evidence": {"rain": "no", "sprinkler": "no", "wet": "yes"}}, "(?i)impossible"),
        ({"likelihood": {"rain": {"yes": 2}}}, "every state"),
    ],
)
def test_bad_evidence_is_explained(lawn, ask, options, message):
    with pytest.raises(InputError, match=message):
        ask(lawn, "query", **options)


def test_a_joint_has_a_row_for_each_combination(lawn, ask):
    answer = ask(lawn, "joint", targets=["rain", "wet"])
    assert answer.tables["joint"].frame.row(3) == ("yes", "yes", approx(RAIN_IF_WET * WET))
    go.Figure(answer.figures["joint"].figure)


def test_the_likeliest_explanation(lawn, ask):
    answer = ask(lawn, "explain", evidence={"wet": "yes"})
    assert answer.tables["assignment"].frame["state"].to_list() == ["yes", "yes", "no"]
    assert answer.summary["probability"] == approx(0.144 / WET)


def test_samples_follow_the_evidence(lawn, ask):
    sample = ask(lawn, "simulate", rows=20_000, evidence={"wet": "yes"}).tables["sample"].frame
    assert (sample["rain"] == "yes").mean() == approx(RAIN_IF_WET, abs=0.02)


def test_the_most_telling_observation_comes_first(lawn, ask):
    answer = ask(lawn, "information", target="rain")
    assert answer.summary["best"] == "wet"
    assert answer.tables["information"].frame.row(1)[:2] == ("sprinkler", 0)


def test_sensitivity_names_each_number(lawn, ask):
    top = ask(lawn, "sensitivity", target="wet").tables["sensitivity"].frame.row(0, named=True)
    assert (top["parameter"], top["derivative"]) == ("p(sprinkler = yes)", approx(0.8 * 0.9 + 0.2 * 0.2))


def test_each_row_is_classified_and_an_impossible_one_has_no_label(define, lawn, ask):
    rows = read_text("wet,sprinkler\nyes,\nno,no\nyes,yes\n")
    predictions = ask(lawn, "classify", rows, target="rain").tables["predictions"].frame
    assert predictions["label"].to_list() == ["yes", "no", "no"]
    assert predictions["probability"][0] == approx(RAIN_IF_WET)

    copies = [{"scope": pair, "values": [1, 0, 0, 1]} for pair in (["a", "b"], ["a", "c"])]
    twins = define(edges="a -> b, c", factors=[{"scope": ["a"], "values": [0.5, 0.5]}, *copies])
    answer = ask(twins, "classify", target="a", rows=[{"b": "yes", "c": "no"}, {"b": "yes"}])
    assert answer.tables["predictions"].frame["label"].to_list() == [None, "yes"]
    assert "impossible" in answer.notes[-1]


def test_an_open_path_is_spelled_out(lawn, ask):
    assert ask(lawn, "independence", x="rain", y="sprinkler").summary["independent"]
    assert "rain → wet ← sprinkler" in ask(lawn, "independence", x="rain", y="sprinkler", given="wet").finding


def test_a_blanket_holds_the_other_parents(lawn, ask):
    rows = ask(lawn, "blanket", node="rain").tables["blanket"].frame.rows()
    assert rows == [("wet", "child"), ("sprinkler", "other parent of a child")]


def test_a_table_is_shown_by_the_states_of_the_parents(lawn, ask):
    assert ask(lawn, "table", node="wet").tables["table"].frame.row(2) == ("yes", "no", 0.2, 0.8)


def test_the_moral_graph_has_the_same_distribution(lawn, ask, beliefs):
    moral = ask(lawn, "moralise")
    summary = GRAPHS.describe(moral).summary
    assert (summary["directed"], summary["edges"], summary["log_z"]) == (False, 3, approx(0))
    assert beliefs(moral, evidence={"wet": "yes"}) == approx(beliefs(lawn, evidence={"wet": "yes"}))


def test_the_moral_graph_of_a_draft_is_a_draft(define, ask):
    draft = define(edges="a -> b", factors=[{"scope": ["a", "b"], "values": [1, 0, 0, 1]}])
    with pytest.raises(InputError, match="draft"):
        ask(ask(draft, "moralise"), "query")


def test_an_approximate_answer_says_so(lawn, ask):
    lawn.engine.budget = 0
    answer = ask(lawn, "query", evidence={"wet": "yes"})
    assert (answer.summary["exact"], answer.summary["converged"]) == (False, True)
    assert "approximate" in answer.notes[0]


def test_evidence_too_unlikely_for_a_float_does_not_read_as_zero(define, ask):
    names = [f"v{index}" for index in range(100)]
    network = define(factors=[{"scope": [name], "values": [1 - 1e-6, 1e-6]} for name in names])
    answer = ask(network, "query", evidence=dict.fromkeys(names, "yes"))
    assert answer.summary["log_evidence"] == approx(100 * math.log(1e-6))
    assert "1 in 10^600" in answer.finding


def test_a_misspelt_column_of_the_rows_to_classify_is_named(lawn, ask):
    answer = ask(lawn, "classify", target="rain", rows=[{"wet": "yes", "sprnkler": "no", "who": "Bo"}], keep=["who"])
    assert "no such variable: 'sprnkler'. It has" in answer.notes[0]
