"""What all figures share.

Figures are plain dicts, since plotly's own classes take longer to validate than most answers take to compute; the
tests validate them instead. They name no background, font or grid colour: the page adds those for light or dark.
"""

import html
from collections.abc import Iterable, Sequence
from typing import Any

from models_app.report import Figure

# Okabe and Ito's colours, then some of Paul Tol's: both sets stay apart for colour-blind readers.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00",
    "#7A68C9", "#999933", "#44AA99", "#AA4499", "#B08B5B", "#CC6677",
)  # fmt: skip
ACCENT = "#4F5BD5"
NEUTRAL = "#8A8F9C"
NO_COLOUR = -1

# Both scales fade to clear rather than to white, so that they suit either theme.
SEQUENTIAL = ((0, "rgba(99,112,230,0.04)"), (1, "rgba(99,112,230,0.92)"))
DIVERGING = ((0, "rgba(213,94,0,0.9)"), (0.5, "rgba(138,143,156,0.04)"), (1, "rgba(30,134,200,0.9)"))


def colour(index: int, opacity: float = 1.0) -> str:
    """The colour of the state, cluster or class at this position in its model, which it keeps in every chart."""
    code = NEUTRAL if index == NO_COLOUR else PALETTE[index % len(PALETTE)]
    if opacity == 1:
        return code
    red, green, blue = bytes.fromhex(code[1:])
    return f"rgba({red},{green},{blue},{opacity:g})"


def safe(text: object, width: int = 200) -> str:
    """A user's text, cut to `width`, in a form that plotly shows as it is rather than as HTML or a template."""
    shown = str(text)
    if len(shown) > width:
        tail = width // 3  # Addresses and numbered names differ at their ends.
        shown = shown[: width - 1 - tail] + "…" + shown[len(shown) - tail :]
    return html.escape(shown, quote=False).replace("%{", "%&#123;")


def safe_all(texts: Iterable[object], width: int = 200) -> list[str]:
    return [safe(text, width) for text in texts]


def axis(title: str = "", **settings: Any) -> dict[str, Any]:
    return {"title": {"text": safe(title, 60), "standoff": 8}, "automargin": True, "zeroline": False, **settings}


def label_axis(labels: Sequence[object], title: str = "", **settings: Any) -> dict[str, Any]:
    """An axis with `labels` at 0, 1, 2…. Plot by position, so that "01" and "1", or two long names, stay apart."""
    ticks = {"tickmode": "array", "tickvals": list(range(len(labels))), "ticktext": safe_all(labels, 22)}
    return axis(title, **{**ticks, "showgrid": False, "fixedrange": True, **settings})


def figure(traces: Iterable[dict[str, Any]], **layout: Any) -> Figure:
    defaults = {
        "height": 340,
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
    }
    return {"data": list(traces), "layout": {**defaults, **layout}}


def switch(choices: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """A layout's `updatemenus`: one button for each label, which restyles the traces as given."""
    buttons = [{"label": safe(label, 30), "method": "restyle", "args": [style]} for label, style in choices.items()]
    place = {"x": 1, "xanchor": "right", "y": 1.02, "yanchor": "bottom"}
    return [{"type": "buttons" if len(buttons) < 4 else "dropdown", "direction": "left" if len(buttons) < 4 else "down",
             "buttons": buttons, **place}]  # fmt: skip
