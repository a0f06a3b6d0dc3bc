"""An uploaded network, or a table of edges, to a graph."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from models_app.compute.errors import InputError, quoted
from models_app.formats.assembly import Reading
from models_app.formats.edge_list import by_position, read_edge_list, recognise
from models_app.formats.reading import read_network
from models_app.intake.decoding import decode
from models_app.intake.read import SourceFile, read_files
from models_app.intake.table import Table
from models_app.kinds.contract import File, Suggestion

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_file(file: File, directed: bool) -> Reading:
    """`directed` is for a table of edges, since every other format says so itself."""
    try:
        reading = None if file.content.startswith(_WORKBOOK_MARKS) else read_network(decode(file.content))
        return reading or _read_table_file(file, directed)
    except InputError as error:
        raise InputError(error.message, "file") from None


def _read_table_file(file: File, directed: bool) -> Reading:
    with TemporaryDirectory() as folder:
        source = SourceFile(file.name, Path(folder, "edges"))
        source.path.write_bytes(file.content)
        rows = read_files([source], {"layout": "table", "header": False})
        if len(rows.columns) < 2:
            raise InputError("The file is not BIF, XMLBIF, NET, XDSL, UAI, DOT, typed edges or a table of edges.")
        # Among names, a header is like any other row. It stands out only by its words, or above numbers.
        first, *rest = (
            [cell or "" for cell in row] for row in zip(*(rows.text(name).head(20) for name in rows.names), strict=True)
        )
        over_numbers = rest and not any(map(str.isdigit, first)) and all(row[-1].isdigit() for row in rest)
        if recognise(first) or over_numbers or len(first) > 2:
            return read_edge_table(read_files([source], {"layout": "table", "header": True}), directed)
    reading = read_edge_table(rows, directed)
    if any(cell[-1:].isdigit() for cell in first):
        return reading
    note = f"The first row, {quoted(', '.join(first))}, was read as an edge. A header would be 'parent, child'."
    return replace(reading, notes=(note,))


def read_edge_table(table: Table, directed: bool) -> Reading:
    columns = recognise(table.names) or by_position(table.names)
    ends = (*columns.parents, columns.child)
    frame = pl.DataFrame({end.ids: table.ids(end.ids) for end in ends})
    return read_edge_list(frame.with_columns(table.text(end.labels) for end in ends if end.labels), columns, directed)


def suggest_edge_list(table: Table) -> Suggestion | None:
    """Where the columns are a parent and a child, and little else."""
    if table.layout != "table" or not (columns := recognise(table.names)):
        return None
    reason = "Each row links a parent to a child, so it can be drawn as a graph or a family tree."
    return Suggestion(reason, 0.9 if columns.is_family else 0.4, {"edge_list": True})
