"""Whatever is written reads back the same, and any damage to it gives a graph or a clear error."""

import re
from contextlib import suppress
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models_app.compute.errors import InputError
from models_app.compute.graph.check import check_graph
from models_app.compute.graph.model import Graph, TableFactor, noisy_or
from models_app.formats.assembly import tidy
from models_app.formats.bif import write_bif
from models_app.formats.dot import write_dot
from models_app.formats.edge_text import read_edges, write_edges
from models_app.formats.net import write_net
from models_app.formats.reading import read_network
from models_app.formats.uai import write_uai
from models_app.formats.xdsl import write_xdsl
from models_app.formats.xmlbif import write_xmlbif

WITH_TABLES = [write_bif, write_xmlbif, write_net, write_xdsl, write_uai]
WRITERS = [*WITH_TABLES, write_dot, write_edges]
AWKWARD = [
    "table",
    "default",
    "property",
    "node",
    "//",
    "/*",
    "->",
    "--",
    "a b",
    "a_b",
    "%",
    "#",
    "é",
    "雨",
    "\\",
    "\n",
]
DAMAGE = [*'{}()[]|,;="<>/#%-\\ \n\0', "", "-1", "0", "1e999", "nan", "99999999999", "default", "&amp;", "²", "a", "b"]

names = st.lists(st.sampled_from([*AWKWARD, *"ab01\"'{}()[]|,;=<>&.-"]), min_size=1, max_size=3).map("".join).map(tidy)
name_lists = st.lists(names.filter(bool), min_size=1, max_size=4, unique=True).map(tuple)
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@st.composite
def networks(draw):
    variables, random = draw(name_lists), np.random.default_rng(draw(st.integers(0, 99)))
    states = tuple(draw(name_lists) for _ in variables)
    edges = [pair for pair in combinations(random.permutation(len(variables)).tolist(), 2) if random.random() < 0.6]
    factors = []
    for child, named in enumerate(states):
        parents = [start for start, end in edges if end == child]
        if len(named) == 2 and random.random() < 0.5:
            active = [np.arange(len(states[variable])) == random.integers(2) for variable in (*parents, child)]
            factors.append(noisy_or((*parents, child), active, random.random(len(parents)), 0.1))
        else:
            shape = [len(states[parent]) for parent in parents]
            factors.append(TableFactor((*parents, child), random.dirichlet([0.2] * len(named), shape)))
    return Graph(variables, True, np.array(edges, np.int64).reshape(-1, 2), tuple(factors), states)


def named_edges(graph):
    return {(graph.names[start], graph.names[end]) for start, end in graph.edges}


@pytest.mark.parametrize("write", WITH_TABLES)
@quick
@given(graph=networks())
def test_names_states_and_numbers_come_back(write, graph):
    again = read_network(write(graph)).graph
    place = range(len(graph.names)) if write is write_uai else [again.index[name] for name in graph.names]
    tables = {factor.scope: again.table(factor) for factor in again.factors}
    for factor in graph.factors:
        np.testing.assert_allclose(tables[tuple(place[each] for each in factor.scope)], graph.table(factor), 1e-12)
    assert write is write_uai or tuple(again.states[each] for each in place) == graph.states


@quick
@given(graph=networks())
def test_edges_come_back(graph):
    for again in (read_network(write_dot(graph)).graph, read_edges(write_edges(graph))):
        assert (set(again.names), named_edges(again)) == (set(graph.names), named_edges(graph))


def test_a_field_is_written_only_in_formats_that_can_hold_it():
    field = Graph(("a", "b"), False, np.array([[0, 1]]), (TableFactor((1, 0), np.array([[1e-300, 2], [3, 1e300]])),))
    assert read_network(write_uai(field)).graph.factors[0].values.tolist() == [[1e-300, 2], [3, 1e300]]
    with pytest.raises(InputError, match="UAI"):
        write_bif(field)


@pytest.mark.parametrize("write", WRITERS)
@settings(quick, max_examples=100, deadline=2000)
@given(
    graph=networks(), edits=st.lists(st.tuples(st.integers(0, 9999), st.sampled_from(DAMAGE)), min_size=1, max_size=3)
)
def test_damage_gives_a_sound_graph_or_a_clear_error(write, graph, edits):
    pieces = re.findall(r"[\w.]+|.", write(graph), re.DOTALL)
    for place, damage in edits:
        pieces[place % len(pieces)] = damage
    reading = None
    with suppress(InputError):
        reading = read_network("".join(pieces))
    if reading:
        check_graph(reading.graph)


@pytest.mark.parametrize("opening", ["network a {}", "net {}", "digraph {", "a -> b\n", "MARKOV 1", "<BIF>", ""])
@pytest.mark.parametrize("filler", ['"', '"\\', "/*", "(", "-", " ", "“", "<-", "a,", "<a>", "\n#"])
def test_a_long_run_of_one_mark_is_read_in_one_pass(opening, filler):
    """A pattern that backtracked would not finish."""
    with suppress(InputError):
        reading = read_network(opening + filler * 100_000)
        assert reading is None or reading.graph.names
