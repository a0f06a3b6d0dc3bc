import pytest
from pytest import approx

from tests.client import Refused

WEATHER = {("sun", "sun"): 0.9, ("sun", "rain"): 0.1, ("rain", "sun"): 0.5, ("rain", "rain"): 0.5}


@pytest.mark.parametrize(
    "text",
    [
        ",sun,rain\nsun,0.9,0.1\nrain,0.5,0.5\n",
        "from\tRain\tSun\nsun\t10%\t90%\nrain\t50%\t50%\n",
        "from;sun;rain\nsun;0,9;0,1\nrain;1/2;1/2\n",
        "sun,rain\n90,10\n50,50\n",
        "rain,state,sun,note\n0.1,sun,0.9,fine\n0.5,rain,0.5,wet\n",
        "sun rain\nsun 0.9 0.1\nrain 0.5 0.5\n",
        "state,sun,rain,total\nsun,0.9,0.1,1\nrain,0.5,0.5,1\n",
    ],
)
def test_a_matrix_is_read_as_pasted_or_uploaded(api, text):
    assert api.post("chains/", text=text).lookup("transitions", "from", "to") == approx(WEATHER)
    assert api.fit("chains", text).lookup("stationary", "state") == approx({"sun": 5 / 6, "rain": 1 / 6})


def test_a_bare_grid_of_probabilities_is_a_matrix_and_one_of_whole_numbers_is_not(api):
    assert api.post("chains/", text="0.9 0.1\n0.5 0.5").lookup("stationary", "state")["1"] == approx(5 / 6)
    assert api.post("chains/", text="0 1\n1 0").summary["sequences"] == 2


@pytest.mark.parametrize("text", ["a b b\nb a\n", "a b c\nb a\nc\n", "a,b,c\nb,a,c\nc,a,b\n"])
def test_lines_of_states_are_no_matrix(api, text):
    assert api.post("chains/", text=text).summary["sequences"] == text.count("\n")


def test_a_column_without_a_row_is_a_state_that_is_never_left(api):
    chain = api.post("chains/", text="rating,A,B,Default\nA,0.9,0.099,0.001\nB,0.2,0.79,0.01\n")
    assert chain.lookup("stationary", "state") == {"Default": 1}


def test_a_row_that_is_nearly_whole_is_rescaled(api):
    chain = api.post("chains/", matrix={"a": dict.fromkeys("abc", 33), "b": {"a": 1}, "c": {"a": "100%"}})
    assert chain.lookup("transitions", "from", "to")["a", "b"] == approx(1 / 3)
    assert "rescaled" in chain.notes


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"matrix": {"a": {"a": 0.5, "b": 0.4}}}, "from 'a' add up to 0.9"),
        ({"matrix": {"a": {"a": 0.9, "b": 0.5}, "b": {"a": 0.1, "b": 0.5}}}, "columns add up instead"),
        ({"matrix": {"a": {"a": -1}}}, "not a probability"),
        ({"text": "from,a,b,c\na,0.5,0.5,0\nb,ca. 0.5,0.5,0\nc,1,0,0\n"}, "row 'b', 'ca. 0.5' is not a probability"),
        ({"matrix": {}}, "no probabilities"),
        ({"matrix": {"a": {"a": 1}}, "order": 2}, "not to a matrix"),
        ({"matrix": {"a": {"a": 1}}, "text": "ab"}, "not both"),
    ],
)
def test_a_wrong_matrix_is_refused_with_its_cause(api, options, cause):
    with pytest.raises(Refused, match=cause):
        api.post("chains/", **options)
