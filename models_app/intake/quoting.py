"""Rewrites the unusual ways of quoting and parting cells as the usual one."""

import re

from models_app.intake.header import is_measure
from models_app.intake.plain_text import PlainText

_CELL_END = rb"(?=[,;\t|\r\n]|\Z)"
# ="0123" keeps its zeros in Excel. A CSV writer may then quote the whole formula.
_TEXT_FORMULAS = (
    re.compile(rb'="(?<![^\n,;\t|]=")([^"\n,;\t|]*)"' + _CELL_END),
    re.compile(rb'"=""(?<![^\n,;\t|]"="")([^"\n]*)"""' + _CELL_END),
)
_OTHER_QUOTES = {
    mark: re.compile(rf"(?<![^\n,;\t|]) *{quoted} *".encode() + _CELL_END)
    for mark, quoted in (("'", r"'((?:[^'\n\\]|''|\\.)*)'"), ("“", r"“((?:(?!”|“).)*)”"))
}
_WRAPPED_ROW = re.compile(r'"(?:[^"]|"")*"')
_WIDE_COMMA = "[，、；]"


def with_usual_quotes(text: PlainText) -> PlainText:
    for rewrite in (_without_formulas, _double_quoted, _unwrapped, _with_plain_commas):
        text = rewrite(text)
    return text


def _without_formulas(text: PlainText) -> PlainText:
    for formula in _TEXT_FORMULAS if b"=" in text.data else ():
        if any(match[1] for match in formula.finditer(text.data)):
            text = PlainText(formula.sub(rb'"\1"', text.data))
    return text


def _double_quoted(text: PlainText) -> PlainText:
    """Only where most lines have such quotes, and all of them stand around whole cells."""
    for mark, cell in _OTHER_QUOTES.items():
        if 2 * sum(mark in line for line in text.lines) >= len(text.lines):
            rest = cell.sub(b"", "\n".join(text.lines).encode())
            if mark.encode() not in rest:
                return PlainText(cell.sub(_in_double_quotes, text.data))
    return text


def _in_double_quotes(cell: re.Match[bytes]) -> bytes:
    return b'"%s"' % cell[1].replace(b"''", b"'").replace(b"\\'", b"'").replace(b'"', b'""')


def _unwrapped(text: PlainText) -> PlainText:
    """A spreadsheet that opened a CSV file as a single column saves each whole row in quotes."""
    lines = text.lines
    first = lines[0].strip('"')
    mark = next((mark for mark in ",;" if mark in first and f"{mark} " not in first), None)
    if not mark or is_measure(first) or not all(mark in line and _WRAPPED_ROW.fullmatch(line) for line in lines):
        return text
    return PlainText(re.sub(rb'(?m)^"|"\r?$', b"", text.data).replace(b'""', b'"'))


def _with_plain_commas(text: PlainText) -> PlainText:
    """The commas of a Chinese or Japanese keyboard, where they part cells and not the clauses of sentences."""
    lines = text.lines
    if not all(re.search(_WIDE_COMMA, line) for line in lines) or re.search(r"[,;\t|>。！？]", text.sample):
        return text
    cells = re.split(_WIDE_COMMA, "，".join(lines))
    if sum(map(len, cells)) > 4 * len(cells) and 4 * len(set(cells)) > 3 * len(cells):
        return text
    return PlainText(re.sub(_WIDE_COMMA, ",", text.data.decode()).encode())
