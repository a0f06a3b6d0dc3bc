"""A table of edges: a parent and a child in each row, or a person with their father and mother."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from models_app.compute.errors import InputError, listed, quoted
from models_app.compute.graph.model import Graph
from models_app.compute.graph.structure import distinct_edges
from models_app.formats.assembly import Reading, checked_graph

_KIN = {"parent", "father", "mother", "parent1", "parent2", "sire", "dam"}
_PARENTS = {*_KIN, "from", "source", "src", "cause", "tail"}
_NOBODY = {"NA", "N/A", "#N/A", "NaN", "NULL", "null", "None", "none", "Unknown", "unknown", "?", "-"}
_CHILDREN = ("child", "to", "target", "dst", "destination", "effect", "head", "person", "individual", "node", "")


@dataclass(frozen=True)
class End:
    """The columns that hold one end of each edge: its id and, where there is one, the name to show."""

    ids: str
    labels: str | None = None


@dataclass(frozen=True)
class EdgeColumns:
    parents: tuple[End, ...]
    child: End
    is_family: bool = False


def recognise(header: Sequence[str]) -> EdgeColumns | None:
    """The roles of columns with such names as `from` and `to`, or `id`, `name`, `father_id` and `mother_id`."""
    found: dict[str, dict[str, str]] = {}
    for column in header:
        key = re.sub(r"[\W_]", "", column.lower())
        key = re.sub(r"(?<=[a-z])(node|vertex)(?=(id|name|label)?\Z)", "", key)
        role = re.sub(r"(id|name|label)\Z", "", key)
        if key:
            found.setdefault(role, {})[key.removeprefix(role)] = column
    ends = {}
    for role, columns in found.items():
        ids, *labels = (columns[suffix] for suffix in ("id", "", "name", "label") if suffix in columns)
        ends[role] = End(ids, next(iter(labels), None))
    parents = tuple(end for role, end in ends.items() if role in _PARENTS)
    child = next((ends[role] for role in _CHILDREN if role in ends), None)
    if not parents or child is None:
        return None
    return EdgeColumns(
        parents, End(child.ids, child.labels or found.get("", {}).get("name")), not _KIN.isdisjoint(ends)
    )


def by_position(header: Sequence[str]) -> EdgeColumns:
    if len(header) != 2:
        raise InputError(
            f"It is not clear which of the columns {listed(header)} hold the edges. "
            "Head two of them 'parent' and 'child', and any names 'parent name' and 'child name'."
        )
    return EdgeColumns((End(header[0]),), End(header[1]))


def _ids(written: pl.Series, rows: int, columns: EdgeColumns) -> pl.Series:
    """With null for "nobody". `written` has the parents' columns and then the `rows` children."""
    is_mark = written.is_in(_NOBODY)
    is_numbered = written.filter(~is_mark).str.contains(r"^\d+(\.\d+)?([eE]\+\d+)?$").all()
    if is_numbered:
        for rounded in written.filter(written.str.contains("+", literal=True)).head(1):
            raise InputError(f"The id {quoted(rounded)} has been rounded by a spreadsheet. Save the ids as text.")
        # A column with blanks in it is often saved as 12.0 where its neighbour has 12.
        written = written.str.normalize("NFKC")
        written = written.str.strip_suffix(".0") if not written.str.contains(r"\.\d*[1-9]").any() else written
    if not (columns.is_family or is_numbered):
        return written
    # A pedigree, with its column for each parent, also writes 0 for one who is not known.
    marks = _NOBODY | ({"0"} if len(columns.parents) > 1 else set())
    children = written.tail(rows)
    marks -= set(children.filter(children.is_in(marks - _NOBODY if is_numbered else marks)))
    return written.set(written.is_in(marks).fill_null(False), None)


def read_edge_list(frame: pl.DataFrame, columns: EdgeColumns, directed: bool) -> Reading:
    """`frame` holds text, with null for a blank. A row that lacks one end still adds the other as a variable."""
    ends = (*columns.parents, columns.child)
    people = pl.concat(
        frame.select(id=end.ids, label=pl.col(end.labels) if end.labels else pl.lit(None, pl.String)) for end in ends
    ).with_columns(pl.all().str.strip_chars().str.normalize("NFC").replace("", None))
    people = people.with_columns(_ids(people["id"], len(frame), columns))
    named = people.drop_nulls("id").group_by("id", maintain_order=True).agg(pl.col("label").drop_nulls().first())
    codes = people["id"].cast(pl.Enum(named["id"])).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    *parents, child = codes.reshape(len(ends), len(frame))
    edges = np.column_stack([np.concatenate(parents), np.tile(child, len(parents))])
    edges = distinct_edges(edges[(edges[:, 0] >= 0) & (edges[:, 1] >= 0)], directed)
    labels = tuple(named["label"].fill_null("").to_list()) if named["label"].count() else ()
    return Reading(checked_graph(Graph(tuple(named["id"].to_list()), directed, edges)), labels=labels)
