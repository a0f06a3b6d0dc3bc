"""A dataset's report."""

import polars as pl

from models_app.intake.table import Table
from models_app.report import Report, Sheet


def describe_table(table: Table) -> Report:
    columns = [{"name": column.name, "type": column.type} for column in table.columns]
    preview = pl.DataFrame([table.text(name).head(20) for name in table.names])
    return Report(
        summary={"rows": table.rows, "columns": columns},
        tables={"preview": Sheet(preview, "Preview"), "profile": Sheet(pl.DataFrame(columns), "Columns")},
        notes=table.notes,
    )
