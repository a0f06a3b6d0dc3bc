"""Graphical models as a kind."""

from collections.abc import Callable

from models_app.compute.errors import InputError, listed
from models_app.compute.graph.model import Graph
from models_app.compute.graph.warm import warm_up
from models_app.formats.bif import write_bif
from models_app.formats.dot import write_dot
from models_app.formats.net import write_net
from models_app.formats.uai import write_uai
from models_app.formats.xdsl import write_xdsl
from models_app.formats.xmlbif import write_xmlbif
from models_app.intake.table import Table
from models_app.kinds.contract import Export, File, Inputs, Kind, Suggestion
from models_app.kinds.graphs import advice, build, learning_options, queries, structure_questions
from models_app.kinds.graphs.describe import describe
from models_app.kinds.graphs.examples import EXAMPLES
from models_app.kinds.graphs.files import suggest_edge_list
from models_app.kinds.graphs.model import Network, check
from models_app.kinds.graphs.options import GraphOptions

_TEXT = "text/plain; charset=utf-8"


def _with_tables(name: str, title: str, write: Callable[[Graph], str]) -> Export[Network]:
    def export(network: Network) -> File:
        if network.tables_needed:
            needed = listed(network.needed_names())
            raise InputError(f"This format needs every table. Fill in those of {needed}, or export the edges as DOT.")
        return File(f"graph.{name}", write(network.graph).encode(), _TEXT)

    return Export(name, title, export)


def _dot(network: Network) -> File:
    return File("graph.dot", write_dot(network.graph, network.labels).encode(), _TEXT)


def _suggest(table: Table) -> Suggestion | None:
    return suggest_edge_list(table) or learning_options.suggest(table)


def _warm_up() -> None:
    warm_up()
    describe(build.fit(Inputs(GraphOptions().run_validation(EXAMPLES[0].options))))


GRAPHS = Kind(
    slug="graphs",
    title="Graphical model",
    description="Say what depends on what, click what you have seen, and get the probability of everything else.",
    options=GraphOptions,
    model=Network,
    estimate=build.estimate,
    fit=build.fit,
    describe=describe,
    check=check,
    warm_up=_warm_up,
    operations=(*queries.OPERATIONS, *advice.OPERATIONS, *structure_questions.OPERATIONS),
    exports=(
        _with_tables("bif", "BIF", write_bif),
        _with_tables("xmlbif", "XMLBIF", write_xmlbif),
        _with_tables("net", "Hugin NET", write_net),
        _with_tables("xdsl", "GeNIe XDSL", write_xdsl),
        _with_tables("uai", "UAI", write_uai),
        Export("dot", "Graphviz DOT (edges only)", _dot),
    ),
    examples=EXAMPLES,
    suggest=_suggest,
    editable=build.editable,
    held_bytes=Network.held_bytes,
    opens=(".bif", ".xmlbif", ".bifxml", ".net", ".xdsl", ".uai", ".dot", ".gv"),
)
