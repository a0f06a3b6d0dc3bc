import math
from itertools import combinations

import numpy as np
import pytest
from pytest import approx
from rest_framework.serializers import ValidationError

from models_app.compute.errors import InputError
from models_app.kinds.contract import Inputs
from models_app.kinds.graphs.kind import GRAPHS


def summary(network):
    return GRAPHS.describe(network).summary


@pytest.mark.parametrize(
    ("options", "terms"),
    [
        ({"edges": "a -> c; b -> c; c -> d; d -> e"}, "p(a) p(b) p(c|a,b) p(d|c) p(e|d)"),
        ({"edges": "wet grass <- heavy rain"}, "p(heavy_rain) p(wet_grass|heavy_rain)"),
        ({"edges": "a -- c -- b -- a; b -- d -- e -- f -- d"}, "φ(a,b,c) φ(b,d) φ(d,e,f) / Z"),
        ({"edges": "a -- b -- c -- a", "factors_on": "edges"}, "φ(a,b) φ(b,c) φ(a,c) / Z"),
    ],
)
def test_edges_give_the_factorization(define, options, terms):
    assert summary(define(**options))["factorization"] == terms


def test_a_cycle_is_spelled_out(define):
    with pytest.raises(InputError, match="cycle: a -> b -> c -> a"):
        define(edges="x -> a; a -> b; b -> c; c -> a")


def test_a_draft_answers_structure_and_names_the_tables_that_it_needs(define, ask):
    draft = define(edges="rain -> wet -> slippery", factors=[{"scope": ["rain"], "values": [0.8, 0.2]}])
    assert ask(draft, "independence", x="rain", y="slippery", given="wet").summary["independent"]
    with pytest.raises(InputError, match="'wet', 'slippery'"):
        ask(draft, "query")


def test_an_undirected_edge_without_a_table_makes_a_draft(define, ask):
    draft = define(edges="a -- b -- c", factors=[{"scope": ["a", "b"], "values": [2, 1, 1, 2]}])
    with pytest.raises(InputError, match="'b, c'"):
        ask(draft, "query")


def test_a_half_filled_table_is_kept_for_the_editor(define):
    draft = define(edges="a -> b", factors=[{"scope": ["a", "b"], "values": [0.3, 0.7, None, ""]}])
    assert GRAPHS.editable(draft)["factors"][0]["values"] == [0.3, 0.7, None, None]
    assert summary(draft)["tables_needed"] == 2


def test_a_scope_adds_the_edges_that_it_needs(define):
    field = define(edges="a -- b -- c", factors=[{"scope": ["a", "b", "c"], "values": list(range(1, 9))}])
    report = GRAPHS.describe(field)
    assert (report.summary["edges"], report.summary["log_z"]) == (3, approx(math.log(36)))
    assert "'a -- c'" in report.notes[0]


def test_numbers_may_be_typed_as_people_type_them(define, beliefs):
    variables = {"a": ["x", "y", "z"]}
    for values in (["1/4", "25%", "0,5"], [25, 25, 50], [0.2501, 0.2501, 0.5002]):
        network = define(variables=variables, factors=[{"scope": ["a"], "values": values}])
        assert list(beliefs(network).values()) == approx([0.25, 0.25, 0.5])


@pytest.mark.parametrize(
    ("factor", "message"),
    [
        ({"scope": ["a", "b"], "values": [0.5, 0.5, 0.5, 0.2]}, "a = yes sums to 0.7"),
        ({"scope": ["a", "b"], "values": [0.5, 0.5]}, "has 2 numbers, and needs 4"),
        ({"scope": ["a", "b"], "values": [1.5, -0.5, 0, 1]}, "not a probability"),
        ({"scope": ["b", "a"], "values": [1, 0, 0, 1]}, "its parents and then itself"),
        ({"scope": ["a", "c"], "values": [1, 0, 0, 1]}, "no variable 'c'"),
        ({"scope": ["a", "b"], "strengths": [0.5, 0.5]}, "one strength for each"),
        ({"scope": ["a", "b"], "strengths": [1.5]}, "from 0 to 1"),
        ({"scope": ["a", "b"], "rule": "or", "active": {"a": ["maybe"]}}, "'maybe'"),
    ],
)
def test_a_faulty_table_is_named(define, factor, message):
    with pytest.raises(InputError, match=message):
        define(edges="a -> b", factors=[factor])


@pytest.mark.parametrize(
    "factor",
    [
        {"values": ["many", 1]},
        {"values": [[1, 0]]},
        {"values": ["1,000", 1]},
        {"rule": "or", "leak": 1},
        {"valeus": []},
    ],
)
def test_a_malformed_factor_is_refused(define, factor):
    with pytest.raises(ValidationError):
        define(edges="a", factors=[{"scope": ["a"], **factor}])


def test_a_noisy_or_of_forty_causes_needs_no_table(define, beliefs):
    causes = [f"c{index}" for index in range(40)]
    priors = [{"scope": [cause], "values": [0.9, 0.1]} for cause in causes]
    alarm = {"scope": [*causes, "alarm"], "strengths": [0.5] * 40, "leak": 0.01}
    network = define(edges=f"{', '.join(causes)} -> alarm", factors=[*priors, alarm])
    assert beliefs(network)["alarm", "no"] == approx(0.99 * 0.95**40)


@pytest.mark.parametrize(("rule", "chance"), [("and", 0.3 * 0.6), ("or", 1 - 0.7 * 0.4)])
def test_gates_know_which_state_means_on(define, beliefs, rule, chance):
    network = define(
        edges="a, b -> c",
        variables={"a": ["true", "false"], "c": ["present", "absent"]},
        factors=[
            {"scope": ["a"], "values": [0.3, 0.7]},
            {"scope": ["b"], "values": [0.4, 0.6]},
            {"scope": ["a", "b", "c"], "rule": rule},
        ],
    )
    assert beliefs(network)["c", "present"] == approx(chance)


@pytest.mark.parametrize(
    "rule",
    [
        {"rule": "and", "active": {"a": ["mid"], "c": ["no"]}},
        {"rule": "or", "active": {"a": ["low", "high"]}},
        {"strengths": [0.7, 0], "leak": 0.1, "active": {"a": ["high"]}},
        {"rule": "noisy-max", "order": ["yes", "no"], "values": [0, 1, 0.5, 0.5, 0.8, 0.2, 0, 1, 0.3, 0.7, 0.1, 0.9]},
        {"features": [{"name": "odd", "weight": -2, "values": [0, 1, 1, 0] * 3}]},
    ],
)
def test_the_edit_form_defines_the_same_graph(define, rule):
    first = define(
        edges='a, "b; 2" -> c; alone',
        variables={"a": ["low", "mid", "high"]},
        labels={"c": "The child"},
        factors=[{"scope": ["a", "b; 2", "c"], **rule}],
    )
    second = define(**GRAPHS.editable(first))
    assert GRAPHS.editable(second) == GRAPHS.editable(first)
    np.testing.assert_array_equal(*(each.graph.table(each.graph.factors[0]) for each in (first, second)))


@pytest.mark.parametrize("example", GRAPHS.examples, ids=lambda example: example.slug)
def test_every_example_answers_its_question(define, ask, example):
    network = define(example.file and example.file().content, **example.options)
    assert GRAPHS.describe(network).page["drawing"]["cards"]
    assert ask(network, example.operation, **example.arguments).tables


def test_the_cost_of_a_small_but_dense_field_is_known_before_it_is_paid():
    names, states = "abcde", [str(state) for state in range(40)]
    factors = [{"scope": list(pair), "values": [1.0] * 1600} for pair in combinations(names, 2)]
    options = {"variables": dict.fromkeys(names, states), "factors": factors, "directed": False}
    assert GRAPHS.estimate(Inputs(GRAPHS.options().run_validation(options))).bytes > 8 * 40**4


def test_single_dashes_are_said_to_make_no_edge(define):
    assert "One dash makes no edge" in define(edges="a-b; b-c").notes[0]
