import pytest

from models_app.compute.errors import InputError
from models_app.formats.edge_text import read_edges


def pairs(text):
    typed = read_edges(text)
    return [(typed.names[start], typed.names[end]) for start, end in typed.edges]


@pytest.mark.parametrize(
    "text",
    [
        "a -> c; b -> c",
        "a->c\r\nb-->c;\r\n",
        "a, b → c",
        "a -> c <- b",
        "a –> c  # a comment; with -> in it\n// another\nb -> c\na -> c",
        '"a" -> “c”； b\u00a0-> c',
        "a -> c,\nb -> c,",
    ],
)
def test_arrows_may_be_typed_in_many_ways(text):
    assert (pairs(text), read_edges(text).directed) == ([("a", "c"), ("b", "c")], True)


@pytest.mark.parametrize("text", ["a -- b -- d", "a---b; b--d; b -- a", "a — b – d"])
def test_two_or_more_dashes_have_no_direction(text):
    assert (pairs(text), read_edges(text).directed) == ([("a", "b"), ("b", "d")], False)


def test_names_keep_their_spaces_hyphens_and_signs():
    assert pairs('light-on -> wet\u00a0 grass; age<5 -> C#; 雨 -> "a -> b"; Na+ -> #1') == [
        ("light-on", "wet grass"),
        ("age<5", "C#"),
        ("雨", "a -> b"),
        ("Na+", "#1"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a -> b, c -> d", "two ways"),
        ("a -> b; b -- c", "either directed or undirected"),
        ("a <-> b", "both ways"),
        ("a ->", "not a whole edge"),
        ("a,b", "not a whole edge"),
        ('a -> "b', "never closed"),
        ("a - b", "neither a name nor an edge"),
        ("a > b", "neither a name nor an edge"),
        ("a>b", "neither a name nor an edge"),
        ("a => b", "neither a name nor an edge"),
        ("a -> (b, c)", "neither a name nor an edge"),
        ("a -> {b c}", "neither a name nor an edge"),
        ("[a][b|a]", "neither a name nor an edge"),
        ("a ->> b", "neither a name nor an edge"),
    ],
)
def test_what_is_unclear_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_edges(text)
