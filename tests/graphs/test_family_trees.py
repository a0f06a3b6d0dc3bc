import gzip

import plotly.graph_objects as go
import pytest

from models_app.compute.errors import InputError
from models_app.intake.read import read_text
from models_app.kinds.graphs.kind import GRAPHS
from models_app.report import to_json

GENERATIONS = {"3": 1, "4": 1, "1": 2, "2": 2}


def generations(answer):
    return dict(answer.tables["ancestors"].frame.select("variable", "generation").rows())


@pytest.mark.parametrize(
    "content",
    [
        "1,3\n2,3\n3,5\n4,5\n",
        "1 3\n2 3\n3 5\n4 5\n",
        "older,younger\n1,3\n2,3\n3,5\n4,5\n",
        "Child ID;Parent ID\r\n3;1\r\n3;2\r\n5;3\r\n5;4\r\n5;4\r\n",
        "id,father,mother\n1,0,0\n2,,\n3,1,2\n4,NA,NA\n5,3,4\n",
        "id,father,mother\n1,,\n2,0.0,\n3,1.0,2.0\n4,,\n5,3.0,4.0\n",
        "From Node,To Node\n1,3\n2,3\n3,5\n4,5\n",
        "1,3,Ann,Cy\n2,3,Bo,Cy\n3,5,Cy,Ed\n4,5,Di,Ed\n",
        "1,Ann,3,Cy\n2,Bo,3,Cy\n3,Cy,5,Ed\n4,Di,5,Ed\n",
        "NaN,1\n1,3\n2,3\n3,5\n4,5\n",
        "1 -> 3\n2 -> 3\n3, 4 -> 5\n",
        gzip.compress(b"from\tto\n1\t3\n2\t3\n3\t5\n4\t5\n"),
    ],
)
def test_every_way_of_listing_edges_gives_the_same_tree(define, ask, content):
    network = define(content)
    assert (len(network.graph.names), generations(ask(network, "ancestors", node="5"))) == (5, GENERATIONS)


def test_people_go_by_name_unless_they_share_one(define, ask):
    family = define("parent_id,parent_name,child_id,child_name\n1,Ann,2,Bo\n2,Bo,3,Ann\n2,Bo,4,<b>Cy</b>\n")
    answer = ask(family, "ancestors", node="<b>cy</b>")
    assert answer.tables["ancestors"].frame.rows() == [("2", "Bo", 1), ("1", "Ann", 2)]
    assert "&lt;b&gt;Cy&lt;/b&gt;" in go.Figure(answer.figures["tree"].figure).data[-1].text
    with pytest.raises(InputError, match="ids '1', '3'"):
        ask(family, "ancestors", node="Ann")


def test_a_dataset_of_parents_and_children_is_offered_as_a_graph(define):
    table = read_text("parent,child\nann,bo\nbo,cy\n")
    assert define(table=table, **GRAPHS.suggest(table).options).graph.names == ("ann", "bo", "cy")


def test_a_first_row_that_might_be_a_header_is_noted(define):
    network = define("rain,wet\nsprinkler,wet\n")
    assert len(network.graph.edges) == 2
    assert "first row" in network.notes[0]


@pytest.mark.parametrize("header", ["V1,V2", "node1,node2", "source_node,target_node"])
def test_a_header_above_names_is_no_edge(define, header):
    assert define(f"{header}\nrain,wet\nwet,slip\n").graph.names == ("rain", "wet", "slip")


def test_numbered_names_are_no_header(define):
    assert define("n1,n2\nn2,n3\n").graph.names == ("n1", "n2", "n3")


def test_a_single_row_is_one_edge(define):
    assert define("1,2\n").graph.edges.tolist() == [[0, 1]]


def test_ids_that_a_spreadsheet_has_rounded_are_refused(define):
    with pytest.raises(InputError, match="rounded"):
        define("parent,child\n1.23457E+15,7\n")


def test_columns_that_say_nothing_of_edges_are_refused(define):
    with pytest.raises(InputError, match="'parent' and 'child'"):
        define("height,weight,age\n1,2,3\n")


def test_a_long_line_of_descent_gives_a_whole_table_and_a_small_figure(define, ask):
    line = define("parent,child\n" + "".join(f"{person},{person + 1}\n" for person in range(30_000)))
    answer = ask(line, "ancestors", node="30000")
    assert generations(answer)["0"] == 30_000
    assert len(to_json([answer.figures["tree"].figure, GRAPHS.describe(line).page])) < 20_000
