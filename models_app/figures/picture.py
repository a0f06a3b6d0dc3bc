"""A picture that can be zoomed."""

import base64

from models_app.figures.base import figure
from models_app.report import Figure


def picture(content: bytes, content_type: str, width: int, height: int) -> Figure:
    """`content` is an image file, and `width` and `height` give its proportions."""
    source = f"data:{content_type};base64,{base64.b64encode(content).decode()}"
    return figure(
        [{"type": "image", "source": source, "hoverinfo": "skip"}],
        height=min(max(round(440 * height / width), 160), 520),
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        xaxis={"visible": False},
        yaxis={"visible": False},
    )
