"""A block of probabilities gives the same numbers however it was copied."""

import json

import pytest

from models_app.kinds.probabilities import parse_probability

PASTE = """(input, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", text);
    input.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true}));
}"""
NUMBERED = {"1": {"1": 0.9, "2": 0.1}, "2": {"1": 0.5, "2": 0.5}}
NAMED = {"a": {"a": 0.9, "b": 0.1}, "b": {"a": 0.5, "b": 0.5}}
MATRICES = {
    "0.9\t0.1\r\n0.5\t0.5\r\n": NUMBERED,
    "0.9,0.1\n0.5,0.5": NUMBERED,
    "0,9 0,1\n0,5 0,5": NUMBERED,
    "0,9;0,1\n1 / 2;1/2": NUMBERED,
    "90 % 10 %\n50 % 50 %": NUMBERED,
    "[[0.9, 0.1],\n [0.5, 0.5]]": NUMBERED,
    "from\t1\t2\n1\t.9\t.1\n2\t.5\t.5": NUMBERED,
    "    1   2\n1 0.9 0.1\n2 0.5 0.5": NUMBERED,
    "a,b\n.9,.1\n.5,.5": NAMED,
    '"","a","b"\n"a",0.9,0.1\n"b",0.5,0.5': NAMED,
    "\ta\tb\nb\t.5\t.5\na\t.9\t.1": NAMED,
    "\t1\n1\t": {"1": {"2": 1}, "2": {"1": 1}},
    "1,0\n0,1": {"1": {"1": 1, "2": 0}, "2": {"1": 0, "2": 1}},
}


def numbers(value):
    return (
        {key: numbers(inner) for key, inner in value.items()} if isinstance(value, dict) else parse_probability(value)
    )


def pasted(grid, text, into="Row 1, column 1"):
    grid.get_by_label(into).evaluate(PASTE, text)
    return numbers(json.loads(grid.locator("input[type=hidden]").input_value()))


def test_a_matrix(page):
    for text, expected in MATRICES.items():
        page.goto("/new/chains/")
        assert pasted(page.locator("number-grid[square]"), text) == expected, text


def test_a_small_paste_leaves_the_rest_alone(page, analyst):
    page.goto(
        analyst.run("chains/", matrix={"10": {"10": 0.9, "2": 0.1}, "2": {"10": 0.5, "2": 0.5}})["page"] + "edit/"
    )
    grid = page.locator("number-grid[square]")
    assert list(pasted(grid, "Very good", into="Name of row 1")) == ["10", "2"]
    assert pasted(grid, "a\nb", into="Name of row 1") == NAMED
    assert pasted(grid, "b\t0.2\t0.8", into="Name of row 2") == {**NAMED, "b": {"a": 0.2, "b": 0.8}}


@pytest.mark.parametrize("text", ["0\t0.7\n1\t0.3", "1,0.3\n0,0.7", "0\t1\n70%\t30%", "0.7 0.3", "0,7\n0,3"])
def test_a_start_whose_states_are_numbers(page, analyst, text):
    page.goto(analyst.run("chains/", text="0010110")["page"])
    assert pasted(page.locator("[data-operation=forecast] number-grid"), text) == {"0": 0.7, "1": 0.3}
