"""An uploaded network, or a table of edges, to a graph."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from models_app.compute.errors import InputError, quoted
from models_app.formats.assembly import Reading
from models_app.formats.edge_list import EdgeColumns, End, by_position, read_edge_list, recognise
from models_app.formats.reading import read_network
from models_app.intake.decoding import decode
from models_app.intake.numbers import is_number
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
        first, *rest = (
            [cell or "" for cell in row] for row in zip(*(rows.text(name).head(20) for name in rows.names), strict=True)
        )
        if len(first) < 2 or (len(first) > 2 and not rest):
            raise InputError("The file is not BIF, XMLBIF, NET, XDSL, UAI, DOT, typed edges or a table of edges.")
        if columns := _ids_with_names(rows.names, [first, *rest]):
            return read_edge_table(rows, directed, columns)
        if len(first) > 2 or _is_header(first, rest):
            return read_edge_table(read_files([source], {"layout": "table", "header": True}), directed)
    reading = read_edge_table(rows, directed)
    if all(row[-1][-1:].isdigit() for row in (first, *rest[:1])):
        return reading
    note = f"The first row, {quoted(', '.join(first))}, was read as an edge. A header would be 'parent, child'."
    return replace(reading, notes=(note,))


def _is_header(first: list[str], rest: list[list[str]]) -> bool:
    """Among names, a header is like any other row. It stands out by its words, above numbers, or as V1 and V2 do."""
    if recognise(first):
        return True
    stem, cells = first[0][:-1], [cell for row in rest for cell in row]
    is_numbered = bool(stem) and first == [f"{stem}1", f"{stem}2"] and not any(cell.startswith(stem) for cell in cells)
    return bool(rest) and not any(map(str.isdigit, first)) and (is_numbered or all(row[-1].isdigit() for row in rest))


def _ids_with_names(names: list[str], rows: list[list[str]]) -> EdgeColumns | None:
    """For rows without a header, such as `1, 3, Ann, Cy` or `1, Ann, 3, Cy`."""
    ids = [name for name, cells in zip(names, zip(*rows, strict=True), strict=True) if all(map(str.isdigit, cells))]
    if len(names) != 4 or ids not in (names[:2], names[::2]):
        return None
    labels = [name for name in names if name not in ids]
    if any(is_number(row[names.index(name)]) for name in labels for row in rows):
        return None
    parent, child = map(End, ids, labels)
    return EdgeColumns((parent,), child)


def read_edge_table(table: Table, directed: bool, columns: EdgeColumns | None = None) -> Reading:
    columns = columns or recognise(table.names) or by_position(table.names)
    ends = (*columns.parents, columns.child)
    frame = pl.DataFrame({end.ids: table.ids(end.ids) for end in ends})
    return read_edge_list(frame.with_columns(table.text(end.labels) for end in ends if end.labels), columns, directed)


def suggest_edge_list(table: Table) -> Suggestion | None:
    """Where the columns are a parent and a child, and little else."""
    if table.layout != "table" or not (columns := recognise(table.names)):
        return None
    reason = "Each row links a parent to a child, so it can be drawn as a graph or a family tree."
    return Suggestion(reason, 0.9 if columns.is_family else 0.4, {"edge_list": True})
