"""A matrix as a heatmap."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from models_app.compute.arrays import Floats
from models_app.figures.base import DIVERGING, SEQUENTIAL, figure, label_axis, safe_all, switch
from models_app.report import Figure
from models_app.wording import number, percent

MOST_LINES = 40
"""How many rows or columns stay legible. The caller chooses which to show, and says so."""

_MOST_LABELLED_COLUMNS = 12


def heatmap(
    values: Floats,
    rows: Sequence[str],
    columns: Sequence[str],
    *,
    row_title: str = "From",
    column_title: str = "To",
    written: Callable[[float], str] = percent,
    counts: Floats | None = None,
    signed: bool = False,
) -> Figure:
    """`written` turns a cell into text. `counts` adds a switch to show those instead; `signed` suits differences."""
    row_names, column_names = safe_all(rows, 80), safe_all(columns, 80)
    shown = _cells(values, written, signed)
    trace = {
        "type": "heatmap",
        **shown,
        "customdata": [[f"{row} → {column}" for column in column_names] for row in row_names],
        "hovertemplate": "%{customdata}: %{text}<extra></extra>",
        "texttemplate": "%{text}" if len(columns) <= _MOST_LABELLED_COLUMNS else "",
        "colorscale": DIVERGING if signed else SEQUENTIAL,
        "showscale": False,
        "hoverongaps": False,
        "xgap": 2,
        "ygap": 2,
    }
    views = {} if counts is None else {"Probabilities": shown, "Counts": _cells(counts, number, signed)}
    restyles = {label: {key: [value] for key, value in view.items()} for label, view in views.items()}
    return figure(
        [trace],
        height=min(760, max(260, 130 + 30 * len(rows))),
        xaxis=label_axis(columns, column_title),
        yaxis=label_axis(rows, row_title, autorange="reversed"),
        updatemenus=switch(restyles) if restyles else [],
    )


def _cells(values: Floats, written: Callable[[float], str], signed: bool) -> dict[str, Any]:
    cells = np.ascontiguousarray(values, dtype=np.float64)
    reach = float(np.abs(cells[np.isfinite(cells)]).max(initial=0)) or 1.0
    text = [[written(cell) if cell else "0" for cell in row] for row in cells.tolist()]
    return {"z": cells, "text": text, "zmin": -reach if signed else 0, "zmax": reach}
