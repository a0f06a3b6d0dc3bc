"""Shares that move between states over a few steps, as a Sankey diagram."""

from collections.abc import Sequence

import numpy as np

from models_app.compute.arrays import Floats
from models_app.figures.base import NEUTRAL, colour, figure, safe, safe_all
from models_app.report import Figure
from models_app.wording import percent

_THINNEST = 0.002
_REST = "rgba(138,143,156,0.25)"


def flow(moved: Floats, states: Sequence[str], colours: Sequence[int], step: str) -> Figure:
    """`moved` is (steps, states + 1, states + 1) shares. The last row and column stand for all other states."""
    width = len(states) + 1
    steps, sources, targets = np.nonzero(moved >= min(_THINNEST, moved.max()))
    # A band that comes from nowhere would put its node in the first column.
    fed = np.ones(len(steps), np.bool_)
    for later in range(1, len(moved)):
        fed[steps == later] = np.isin(sources[steps == later], targets[(steps == later - 1) & fed])
    steps, sources, targets = steps[fed], sources[fed], targets[fed]
    nodes, ends = np.unique([steps * width + sources, (steps + 1) * width + targets], return_inverse=True)
    ends, (columns, slots) = ends.reshape(2, -1), np.divmod(nodes, width)
    shares, held = moved[steps, sources, targets], np.vstack((moved[0].sum(axis=1), moved.sum(axis=1)))[columns, slots]

    names, short = [*safe_all(states, 60), "other states"], [*safe_all(states, 16), "other"]
    shades = [*(colour(index) for index in colours), NEUTRAL]
    washes = [*(colour(index, 0.28) for index in colours), _REST]
    trace = {
        "type": "sankey",
        "arrangement": "fixed",
        "textfont": {"size": 11, "shadow": "none"},
        "node": {
            "label": [short[slot] if share >= 0.03 else "" for slot, share in zip(slots, held, strict=True)],
            "color": [shades[slot] for slot in slots],
            "customdata": [f"{names[slot]}: {percent(share)}" for slot, share in zip(slots, held, strict=True)],
            "hovertemplate": "%{customdata}<extra></extra>",
            "align": "left",
            "pad": 10,
            "thickness": 12,
            "line": {"width": 0},
        },
        "link": {
            "source": ends[0],
            "target": ends[1],
            "value": shares,
            "color": [washes[source] for source in sources],
            "customdata": [
                f"{names[source]} → {names[target]}: {percent(share)}"
                for source, target, share in zip(sources, targets, shares, strict=True)
            ],
            "hovertemplate": "%{customdata}<extra></extra>",
        },
    }
    last = int(columns.max())
    headings = [
        {
            "text": safe(f"{step.capitalize()} {column + 1}" if len(step) < 10 else f"Step {column + 1}"),
            "x": column / last,
            "y": 1,
            "xanchor": "left" if column == 0 else "right" if column == last else "center",
            "yanchor": "bottom",
            "xref": "paper",
            "yref": "paper",
            "yshift": 4,
            "showarrow": False,
        }
        for column in range(last + 1)
    ]
    return figure([trace], height=400, margin={"l": 8, "r": 8, "t": 28, "b": 8}, annotations=headings)
