"""Which columns a model should learn from when the user has not said."""

from collections import defaultdict
from collections.abc import Collection

from models_app.compute.errors import listed
from models_app.intake.table import Column, Table

_FEW_CATEGORIES = 12


def default_columns(table: Table, besides: Collection[str] = ()) -> tuple[list[str], list[str]]:
    """The columns, `besides` these, that measure or sort the rows; and a note on any that are left out."""
    chosen, left_out = [], defaultdict(list)
    for column in table.columns:
        if column.name in besides:
            continue
        if reason := _objection(column, table.rows_read):
            left_out[reason].append(column.name)
        else:
            chosen.append(column.name)
    reasons = "; ".join(f"{listed(names)} ({reason})" for reason, names in left_out.items())
    return chosen, [f"Left out: {reasons}. Choose the columns yourself to use any of them."] if reasons else []


def _objection(column: Column, rows: int) -> str | None:
    if column.distinct < 2 and column.missing in (0, rows):
        return "the same in every row"
    if column.type == "time":
        return "dates or times"
    mostly_different = column.type == "text" and column.distinct > max(_FEW_CATEGORIES, (rows - column.missing) / 2)
    if column.is_id or column.is_prose or mostly_different:
        return "IDs, names or free text"
    return None
