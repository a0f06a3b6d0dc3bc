"""Draws a dataset's columns, and offers them to the form for filters and recodes."""

from collections import Counter
from html import escape
from typing import Any

import polars as pl
from django import template
from django.utils.safestring import SafeString, mark_safe

from models_app.intake.describe import kind_of, values_of
from models_app.intake.lines import arrow_in
from models_app.intake.table import Column, Table

register = template.Library()
register.filter(kind_of)
register.filter(values_of)

_MOST_COLUMNS_WITH_VALUES = 300
_MOST_COLUMNS_SHOWN = 100


@register.filter
def bars(column: Column) -> list[tuple[int, int]]:
    """The place and height of each bar in a picture of the column's histogram, or of its commonest labels."""
    counts = column.histogram or [count for _, count in column.commonest[:16]]
    if column.is_id or column.ambiguity:
        return []
    return [(6 * place, max(round(24 * count / max(counts)), 1)) for place, count in enumerate(counts) if count]


@register.simple_tag
def preview_rows(preview: pl.DataFrame, table: Table) -> SafeString:
    """Built here, since a template takes some twenty times as long over the cells."""
    columns = table.columns[:_MOST_COLUMNS_SHOWN]

    def cell(column: Column, text: str | None) -> str:
        styles = " ".join(["number"] * (column.type == "number") + ["missing"] * (text in (None, *column.marks)))
        return f'<td class="{styles}">{escape(text or "–")}</td>'

    return mark_safe(
        "".join(
            f'<tr><th scope="row">{number}</th>{"".join(map(cell, columns, row))}</tr>'
            for number, row in enumerate(preview.head(3_000 // len(columns)).rows(), 1)
        )
    )


@register.filter
def row_choices(table: Table) -> list[dict[str, Any]]:
    return [
        {"name": column.name, "type": column.type, "low": column.low, "high": column.high, "values": []}
        | (_labels(column, table) if place < _MOST_COLUMNS_WITH_VALUES else {})
        for place, column in enumerate(table.columns)
    ]


def _labels(column: Column, table: Table) -> dict[str, Any]:
    """Where cells hold whole sequences, it is their `steps` that are recoded."""
    labels = [label for label, _ in column.commonest]
    split = table.roles.get("split") if column.name == table.roles.get("value") else arrow_in(labels)
    if not split:
        return {"values": column.commonest, "complete": len(labels) >= column.distinct}
    pieces = (label if split == "characters" else label.split(None if split == "words" else split) for label in labels)
    steps = Counter(step.strip() for each in pieces for step in each if step.strip())
    return {"values": column.commonest, "steps": [(step, None) for step, _ in steps.most_common(50)]}
