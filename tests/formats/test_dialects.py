import numpy as np
import pytest
from pytest import approx

from models_app.compute.errors import InputError
from models_app.formats.reading import read_network

BIF_HEAD = """network lawn { property "author = {nobody}" ; }
variable rain { type discrete [2] { no, yes }; property position = (1, 2); }
variable wet { // three levels
  property url = http://example.invalid/wet;
  type discrete[3] { dry, <5, a/lot };
}
probability (rain) { table 0.8, 0.2; }
"""
XMLBIF = """<?xml version="1.0"?><!DOCTYPE BIF [<!ELEMENT BIF (NETWORK)*>]><BIF VERSION="0.3"><NETWORK>
<VARIABLE TYPE="nature"><NAME>rain</NAME><OUTCOME>no</OUTCOME><OUTCOME>yes</OUTCOME></VARIABLE>
<VARIABLE><NAME>wet</NAME><OUTCOME>a</OUTCOME><OUTCOME>b</OUTCOME><OUTCOME>c</OUTCOME></VARIABLE>
<DEFINITION><FOR>wet</FOR><GIVEN>rain</GIVEN><TABLE>.7 .2 .1 .1 .3 .6</TABLE></DEFINITION></NETWORK></BIF>"""
NET = """% A lawn
net { node_size = (80 40); }
discrete node rain { label = "Rain; 100%"; states = ("no" "yes"); }
node wet { states = ("dry" "a (little)" "a lot"); }
potential (wet | rain) { data = (( 7 2 1 )  % rain=no
  ( 1 3 6 )); }
"""
XDSL = """<smile><nodes><cpt id="rain"><state id="no"/><state id="yes"/><probabilities>.8 .2</probabilities></cpt>
%s</nodes></smile>"""
WET = '<state id="a"/><state id="b"/><state id="c"/><parents>rain</parents>'


def table_of_wet(text):
    graph = read_network(text).graph
    return next(graph.table(factor) for factor in graph.factors if factor.scope == (0, 1))


@pytest.mark.parametrize(
    "text",
    [
        BIF_HEAD + "probability (wet | rain) { (yes) .1, .3, .6; /* out of order */ (no) .7 .2 .1; }",
        BIF_HEAD + "probability (wet | rain) { table .7 .1 .2 .3 .1 .6; }",
        BIF_HEAD + 'probability ("wet" "rain") { ("yes") .1 .3 .6; default .7 .2 .1; }',
        (BIF_HEAD + "probability (wet | rain) { (no) .7007 .2002 .1001; (yes) 10 30 60; }").replace("\n", "\r"),
        XMLBIF,
        NET,
        f"class lawn {{ inputs = (); {NET} }}",
        XDSL % f'<cpt id="wet">{WET}<probabilities>.7 .2 .1 .1 .3 .6</probabilities></cpt>',
        "BAYES 2 2 3 2 1 0 2 0 1 # tables\n 2 .8 .2 6 .7 .2 .1 .1 .3 .6",
    ],
)
def test_each_dialect_gives_the_same_table(text):
    assert table_of_wet(text) == approx(np.array([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]))


def test_noisy_max_follows_the_ranking_of_the_parents_states():
    rule = "<strengths>1 0</strengths><parameters>.5 .3 .2  0 0 1  0 .1 .9</parameters>"
    table = table_of_wet(XDSL % f'<noisymax id="wet">{WET}{rule}</noisymax>')
    assert table == approx(np.array([[0, 0.1, 0.9], [0.5, 0.32, 0.18]]))


def test_a_deterministic_node_becomes_a_table():
    table = table_of_wet(XDSL % f'<deterministic id="wet">{WET}<resultingstates>c a</resultingstates></deterministic>')
    assert table.tolist() == [[0, 0, 1], [1, 0, 0]]


def test_a_variable_without_a_table_is_kept():
    assert read_network(BIF_HEAD).graph.unfilled.tolist() == [1]


def test_a_constant_factor_of_a_field_is_kept():
    assert read_network("MARKOV 1 2 1 0 1 7").graph.factors[0].values.tolist() == [7, 7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BIF_HEAD + "probability (wet | rain) { (no) .7 .2 .1; }", "no row for rain = yes"),
        (BIF_HEAD + "probability (wet | rain) { (no) .7 .2 .1; (no) 1 0 0; }", "rain = no twice"),
        (BIF_HEAD + "probability (wet | rain) { (no) 1 0 0; (yes) .1 .3 .3; }", "rain = yes sums to 0.7"),
        (BIF_HEAD + "probability (wet | rain) { (maybe) 1 0 0; }", "no state 'maybe'"),
        (BIF_HEAD + "probability (wet | rain) { default nan 0 1; }", "not a probability"),
        (BIF_HEAD + "probability (wet | rain) { property function max; }", "noisy-MAX"),
        (BIF_HEAD + "probability (wet | rain) { (no) 1 0", "Line 8: The file ends too soon"),
        (BIF_HEAD + "probability (rain) { table 1 0; }", "more than one table"),
        (BIF_HEAD.replace("[3]", "[4]"), "lists 3 states"),
        (XMLBIF.replace("nature", "decision"), "influence diagram"),
        (NET + "utility cost { }", "influence diagram"),
        (NET + "continuous node depth { }", "continuous"),
        (XDSL % '<utility id="cost"/>', "influence diagram"),
        (XDSL % '<equation id="depth"/>', "'depth'"),
        ('<!DOCTYPE BIF [<!ENTITY a "b">]><BIF>&a;</BIF>', "entities"),
        ('<!DOCTYPE BIF [<!ENTITY a SYSTEM "absent.txt">]><BIF>&a;</BIF>', "entities"),
        ("<html></html>", "neither XMLBIF nor XDSL"),
        ("MARKOV 1 2000000000 0", "number of states"),
        ("MARKOV 1 2 1 1 0 2 1 1 1", "goes on after"),
        ("digraph { a -> { b c } }", "name of a node"),
    ],
)
def test_a_fault_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read_network(text)


def test_a_default_row_cannot_fill_the_memory():
    names = [f"v{index}" for index in range(31)]
    variables = "".join(f"variable {name} {{ type discrete [2] {{ a, b }}; }}" for name in names)
    with pytest.raises(InputError, match="limit"):
        read_network(variables + f"probability ({' '.join(names)}) {{ default .5 .5; }}")
