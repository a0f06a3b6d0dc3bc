"""Points coloured by group, in two or three dimensions.

Only a sample becomes markers. Beneath them, pictures carry every point and the regions, so that a figure's size
does not depend on the number of points.
"""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from PIL import Image

from models_app.compute.arrays import Floats, Ints
from models_app.figures.base import NEUTRAL, PALETTE, axis, colour, figure, safe, safe_all
from models_app.report import Figure

_MOST_IN_LEGEND = 24
_DENSITY_PIXELS = (560, 360)
_CAMERA = {"eye": {"x": 1.55, "y": 1.55, "z": 0.9}, "center": {"z": -0.15}}
_RGB = np.array([list(bytes.fromhex(code[1:])) for code in PALETTE], np.uint8)


@dataclass(frozen=True)
class Marks:
    """places: (points, 2 or 3). groups: each one's position among the names, and so its colour. text: on hover."""

    places: Floats
    groups: Ints
    text: Sequence[str]


@dataclass(frozen=True)
class Window:
    """The part of the plane that a picture covers."""

    low: Floats
    high: Floats

    @classmethod
    def around(cls, places: Floats) -> "Window":
        known = [column[np.isfinite(column)] for column in places.T]
        low, high = np.array([(column.min(), column.max()) if len(column) else (0, 1) for column in known], float).T
        margin = np.where(high > low, 0.06 * (high - low), np.maximum(1.0, 1e-6 * np.abs(high)))
        return cls(low - margin, high + margin)

    def grid(self, side: int) -> Floats:
        """The middles of side × side pixels, row by row from the bottom."""
        x, y = (self.low + (np.arange(side)[:, None] + 0.5) / side * (self.high - self.low)).T
        return np.column_stack([np.tile(x, side), np.repeat(y, side)])


def fair_sample(members: Sequence[Ints], most: int) -> Ints:
    """About `most` points, of which half are shared equally, so that small groups stay visible."""
    total, rng = sum(map(len, members)), np.random.default_rng(0)
    if total <= most:
        return np.arange(total)
    quotas = [min(len(group), 1 + int(most / 2 * (1 / len(members) + len(group) / total))) for group in members]
    return np.sort(
        np.concatenate([rng.choice(g, quota, replace=False) for g, quota in zip(members, quotas, strict=True)])
    )


def scatter(marks: Marks, names: Sequence[str], titles: Sequence[str], images: Sequence[Any] = ()) -> Figure:
    count, in_legend = len(marks.groups), len(names) <= _MOST_IN_LEGEND
    size = (9 if count <= 100 else 7 if count <= 600 else 4.5) * (1 if len(titles) == 2 else 0.55)
    text = np.array(safe_all(marks.text, 120), object)
    # Past the legend's size, groups of one colour share a trace, since plotly is slow with hundreds.
    series = marks.groups if in_legend else marks.groups % len(PALETTE)
    traces = []
    for group in np.unique(series).tolist():
        chosen = series == group
        marker = {"color": colour(group), "size": size, "opacity": 0.8}
        name = safe(names[group], 30)
        traces.append(_trace(marks.places[chosen], text[chosen].tolist(), marker, name=name, showlegend=in_legend))
    if len(titles) == 3:
        axes = {
            f"{letter}axis": {"title": {"text": safe(title, 30)}} for letter, title in zip("xyz", titles, strict=True)
        }
        return figure(traces, height=520, showlegend=True, scene={**axes, "aspectmode": "cube", "camera": _CAMERA})
    grid = {"showgrid": not images}
    layout = {"xaxis": axis(titles[0], **grid), "yaxis": axis(titles[1], **grid), "images": list(images)}
    return figure(traces, height=460, showlegend=True, hovermode="closest", **layout)


def with_marks(base: Figure, marks: Marks, name: str, symbol: str) -> Figure:
    """The figure with points that stand out, such as centres. `symbol` is one that plotly has in 3-D too."""
    size = (16 if len(marks.groups) <= 30 else 9) * (1 if marks.places.shape[1] == 2 else 0.5)
    colours = [colour(group) for group in marks.groups.tolist()]
    marker = {"color": colours, "size": size, "symbol": symbol, "line": {"color": "#1B1D26", "width": 1.5}}
    shown = _trace(marks.places, safe_all(marks.text, 120), marker, legendgroup=name, showlegend=False)
    key = {**shown, "name": name, "showlegend": True, "marker": {**marker, "color": NEUTRAL}, "text": [""]}
    key.update({letter: [None] for letter in "xyz" if letter in shown})
    return {**base, "data": [*base["data"], shown, key]}


def regions_picture(groups: Ints) -> Image.Image:
    """`groups` holds the winner at each place of a window's square grid."""
    side = int(np.sqrt(len(groups)))
    return _picture(groups.reshape(side, side), np.full((side, side), 34))


def density_picture(places: Floats, groups: Ints, window: Window) -> Image.Image:
    """Every point as a speck in its group's colour, deeper where there are more."""
    width, height = _DENSITY_PIXELS
    scales = np.array(_DENSITY_PIXELS) / (window.high - window.low)
    x, y = ((places[:, side] - window.low[side]) * scales[side] for side in (0, 1))
    known = np.isfinite(x + y)
    pixels = y[known].astype(np.int32) * width + x[known].astype(np.int32)
    counts, owners = np.bincount(pixels, minlength=width * height), np.zeros(width * height, np.int32)
    owners[pixels] = groups[known]
    depth = np.ceil(6 * np.log1p(counts) / np.log1p(max(1, counts.max())))
    return _picture(owners.reshape(height, width), np.where(counts, 60 + 20 * depth, 0).reshape(height, width))


def backdrop(pictures: Sequence[Image.Image], window: Window) -> list[dict[str, Any]]:
    """A layout's `images`. They are merged, since plotly draws only one of several that cover the same place."""
    if not pictures:
        return []
    png = io.BytesIO()
    reduce(lambda low, top: Image.alpha_composite(low.resize(top.size, Image.Resampling.NEAREST), top), pictures).save(
        png, "PNG", compress_level=3
    )
    (left, bottom), (right, top) = window.low.tolist(), window.high.tolist()
    place = {"xref": "x", "yref": "y", "x": left, "y": top, "sizex": right - left, "sizey": top - bottom}
    source = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    return [{"source": source, "layer": "below", "sizing": "stretch", **place}]


def animation(places: Floats, steps: Sequence[tuple[str, Ints, Floats]], titles: Sequence[str]) -> Figure:
    """Each step has a caption, the points' groups, and the places of the groups' centres."""
    scale = [(index / (len(PALETTE) - 1), code) for index, code in enumerate(PALETTE)]
    shades = {"colorscale": scale, "cmin": 0, "cmax": len(PALETTE) - 1}

    def changing(groups: Ints, centres: Floats) -> list[dict[str, Any]]:
        ring = {"size": 16, "symbol": "diamond", "line": {"color": "#1B1D26", "width": 1.5}}
        return [
            {"type": "scatter", "marker": {"color": groups % len(PALETTE), "size": 7, "opacity": 0.8, **shades}},
            _trace(centres, None, {"color": np.arange(len(centres)) % len(PALETTE), **ring, **shades}),
        ]

    def show(names: list[str] | None, milliseconds: int) -> list[Any]:
        timing = {"frame": {"duration": milliseconds, "redraw": False}, "transition": {"duration": 0}}
        return [names, {"mode": "immediate", **timing}]

    frames = [{"name": name, "data": changing(groups, centres)} for name, groups, centres in steps]
    points, centres = changing(*steps[0][1:])
    stops = [{"label": name, "method": "animate", "args": show([name], 0)} for name, _, _ in steps]
    slider = {"steps": stops, "x": 0, "y": 0, "pad": {"t": 50}, "font": {"color": "rgba(0,0,0,0)"}, "ticklen": 0}
    slider |= {"minorticklen": 0, "currentvalue": {"font": {"size": 13, "color": NEUTRAL}}}
    play = {"label": "▶ Play", "method": "animate", "args": show(None, 700)}
    drawn = figure(
        [_trace(places, None, points["marker"]), centres],
        height=480,
        showlegend=False,
        xaxis=axis(titles[0]),
        yaxis=axis(titles[1]),
        sliders=[slider],
        updatemenus=[{"type": "buttons", "showactive": False, "buttons": [play], "x": 0, "xanchor": "left", "y": 1.02,
                      "yanchor": "bottom"}],
    )  # fmt: skip
    return {**drawn, "frames": frames}


def _trace(places: Floats, text: list[str] | None, marker: dict[str, Any], **settings: Any) -> dict[str, Any]:
    letters = "xyz"[: places.shape[1]]
    where = ", ".join(f"%{{{letter}:.6~g}}" for letter in letters)
    hover = (
        {"hoverinfo": "skip"}
        if text is None
        else {"text": text, "hovertemplate": f"%{{text}}<br>{where}<extra></extra>"}
    )
    return {
        "type": "scatter" if len(letters) == 2 else "scatter3d",
        "mode": "markers",
        "marker": marker,
        **{letter: np.ascontiguousarray(column) for letter, column in zip(letters, places.T, strict=True)},
        **hover,
        **settings,
    }


def _picture(groups: Ints, opacity: Any) -> Image.Image:
    return Image.fromarray(np.dstack([_RGB[groups % len(PALETTE)], opacity.astype(np.uint8)])[::-1])
