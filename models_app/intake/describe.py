"""A dataset's report."""

import polars as pl

from models_app.intake.column import Column
from models_app.intake.table import Table
from models_app.report import Report, Sheet
from models_app.wording import counted, number

_PREVIEW_ROWS = 100
_PREVIEW_COLUMNS = 200
_PREVIEW_CHARACTERS = 200


def describe_table(table: Table) -> Report:
    first_rows = pl.int_range(min(table.rows, _PREVIEW_ROWS), eager=True)
    preview = pl.DataFrame([table.packed(name).rows(first_rows) for name in table.names[:_PREVIEW_COLUMNS]])
    cell = pl.all()
    shortened = pl.when(cell.str.len_bytes() > 4 * _PREVIEW_CHARACTERS).then(cell.str.head(_PREVIEW_CHARACTERS) + "…")
    profile = pl.DataFrame(
        [
            (each.name, kind_of(each), each.missing, each.distinct, values_of(each), " ".join(each.notes) or None)
            for each in table.columns
        ],
        schema={"column": str, "holds": str, "missing": int, "distinct": int, "values": str, "notes": str},
        orient="row",
    )
    return Report(
        finding=_finding(table),
        summary={
            "rows": table.rows,
            "columns": [{"name": column.name, "type": column.type} for column in table.columns],
            "layout": table.layout,
            "header": table.has_header,
            "roles": table.roles,
            "understood": table.understood,
            "sheets": table.sheets,
        },
        tables={
            "preview": Sheet(preview.select(shortened.otherwise(cell)), "Preview", "The first rows, as typed."),
            "profile": Sheet(profile, "Columns"),
        },
        notes=table.notes,
    )


def kind_of(column: Column) -> str:
    """What a column holds, in a word or two."""
    if column.is_id:
        return "IDs"
    if column.type == "number":
        return "whole numbers" if column.whole else "numbers"
    if column.type == "time":
        return "times" if " " in f"{column.low}{column.high}" else "dates"
    if not column.distinct:
        return "nothing"
    return "running text" if column.is_prose else "labels" if column.mean_length < 60 else "long cells"


def values_of(column: Column) -> str:
    """A column's range, or its commonest labels."""
    if column.ambiguity:
        return "can be read in two ways"
    if column.low is None or column.high is None:
        shown = ", ".join(f"{label} ({count:,})" for label, count in column.commonest[:5])
        return shown or f"about {counted(round(column.mean_length), 'character')} each" * bool(column.distinct)
    ends = [end if isinstance(end, str) else _end(end, column) for end in (column.low, column.high)]
    return " to ".join(dict.fromkeys(ends))


def _end(value: float, column: Column) -> str:
    """Years and IDs go without a thousands separator."""
    return f"{value:.0f}" if column.whole and (column.is_id or abs(value) < 10_000) else number(value)


def _finding(table: Table) -> str:
    if table.layout == "table":
        return f"{counted(table.rows, 'row')} of {counted(len(table.columns), 'column')}."
    value = table.column(table.roles["value"])
    if table.layout == "conll":
        return f"{counted(table.rows, 'word')} in {counted(table.column(table.roles['group']).distinct, 'sentence')}."
    if table.layout == "text":
        return f"{counted(table.rows, 'paragraph')} of text."
    if table.roles["split"] != "characters":
        return f"{counted(table.rows, 'sequence')}."
    symbols = table.text(value.name).str.len_chars().cast(pl.Int64).sum()
    return f"{counted(table.rows, 'sequence')}, with {counted(int(symbols), 'symbol')} in all."
