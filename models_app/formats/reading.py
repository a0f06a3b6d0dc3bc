"""Which reader a text needs. The content decides, since a file's name is often wrong or missing."""

import re

from models_app.compute.errors import InputError, quoted
from models_app.compute.graph.model import Graph
from models_app.formats.assembly import Reading, checked_graph
from models_app.formats.bif import read_bif
from models_app.formats.dot import read_dot
from models_app.formats.edge_text import ARROW, read_edges
from models_app.formats.markup import parse_xml
from models_app.formats.net import read_net
from models_app.formats.scanner import C_COMMENTS
from models_app.formats.uai import read_uai
from models_app.formats.xdsl import read_xdsl
from models_app.formats.xmlbif import read_xmlbif

_PREAMBLE = re.compile(rf"(?:\s++|[%#][^\r\n]*+|(?=/)(?:{C_COMMENTS}))*+", re.DOTALL)


def _read_xml(text: str) -> Reading:
    root = parse_xml(text)
    if root.tag not in ("smile", "bif", "network"):
        raise InputError(f"The file is XML, but neither XMLBIF nor XDSL: it opens with {quoted(root.tag)}.")
    return read_xdsl(root) if root.tag == "smile" else read_xmlbif(root)


def _read_edge_text(text: str) -> Reading:
    typed = read_edges(text)
    return Reading(checked_graph(Graph(typed.names, typed.directed is not False, typed.edges)))


_OPENINGS = (
    (r"<[?!a-z]", _read_xml),
    (r"(markov|bayes)(\s|#[^\r\n]*+)++\d", read_uai),
    (r"(network|variable|probability)\b[^{;]{0,500}\{", read_bif),
    (r"(strict\s++)?(di)?graph\b[^{;]{0,500}\{", read_dot),
    (r"(net|class|node|discrete)\b[^{;]{0,500}\{", read_net),
    # An arrow on the first line, or on a later one that only lone names precede.
    (rf"([^\r\n,;\t]{{0,200}}+[\r\n]++){{0,1000}}?[^\r\n]{{0,1000}}?({ARROW})", _read_edge_text),
)


def read_network(text: str) -> Reading | None:
    """None where the text is in no network format, and so may be a table of edges."""
    start = next(_PREAMBLE.finditer(text)).end()
    for opening, read in _OPENINGS:
        if re.compile(opening, re.IGNORECASE).match(text, start):
            return read(text)
    return None
