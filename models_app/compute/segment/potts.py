"""The labelling of a pixel grid with the least Potts energy.

    energy = sum over pixels of |pixel - colour of its label|^2 / (2 variance)
           + smoothness * (pairs of side-by-side pixels with different labels)

It is minimised by sequential tree-reweighted message passing (Kolmogorov 2006), on overlapping tiles, so that the
messages stay in the cache and take the same memory for any image.
"""

from dataclasses import dataclass

import numpy as np

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.jit import inline_kernel, kernel, vector_kernel
from models_app.compute.parallel import parallel_map, spans
from models_app.compute.progress import report_progress

TILE = 384
MARGIN = 16
SWEEPS = 3


@dataclass(frozen=True)
class Field:
    """colours: (labels, 3), from 0 to 255."""

    colours: Floats
    variance: float
    smoothness: float


@dataclass(frozen=True)
class Tally:
    """What a labelling adds up to: per label, its pixels and their summed colour; and the terms of its energy."""

    sizes: Ints
    colour_sums: Floats
    misfit: float
    borders: int
    energy: float


def label_pixels(pixels: Ints, field: Field, sweeps: int = SWEEPS) -> Ints:
    """pixels: (height, width, 3) bytes. Gives (height, width) bytes."""
    height, width, _ = pixels.shape
    labels = np.empty((height, width), np.uint8)
    colours = plain(field.colours, np.float32)
    sweeps = sweeps if field.smoothness else 0

    def solve(tile: tuple[tuple[int, int], tuple[int, int]]) -> None:
        (top, bottom), (left, right) = tile
        report_progress(top / height, "Smoothing the segments")
        above, before = min(top, MARGIN), min(left, MARGIN)
        window = plain(pixels[top - above : bottom + MARGIN, left - before : right + MARGIN], np.uint8)
        costs = _colour_costs(window, colours, np.float32(0.5 / field.variance))
        solved = _minimise(costs, np.float32(field.smoothness), sweeps)
        labels[top:bottom, left:right] = solved[above : above + bottom - top, before : before + right - left]

    parallel_map(solve, [(rows, columns) for rows in spans(height, TILE) for columns in spans(width, TILE)])
    return labels


def tally(pixels: Ints, labels: Ints, field: Field) -> Tally:
    sizes, sums, squares, borders = _add_up(plain(pixels, np.uint8), plain(labels, np.uint8), len(field.colours))
    distance = squares - 2 * (sums * field.colours).sum() + sizes @ (field.colours**2).sum(axis=1)
    misfit = max(float(distance), 0.0) / (2 * field.variance)
    return Tally(sizes, sums.astype(float), misfit, borders, misfit + field.smoothness * borders)


@vector_kernel
def _colour_costs(pixels: Ints, colours: Floats, precision: np.float32) -> Floats:
    height, width, _ = pixels.shape
    costs = np.empty((height, width, len(colours)), np.float32)
    for y in range(height):
        for x in range(width):
            for label in range(len(colours)):
                distance = np.float32(0)
                for channel in range(3):
                    gap = np.float32(pixels[y, x, channel]) - colours[label, channel]
                    distance += gap * gap
                costs[y, x, label] = distance * precision
    return costs


@vector_kernel
def _minimise(costs: Floats, smoothness: np.float32, sweeps: int) -> Ints:
    """One message is kept per edge, the last one sent along it. The edges round the border stay at zero."""
    height, width, count = costs.shape
    across = np.zeros((height, width + 1, count), np.float32)
    down = np.zeros((height + 1, width, count), np.float32)
    for _ in range(sweeps):
        for y in range(height):
            for x in range(width):
                _send(costs, across, down, y, x, 1, x + 1 < width, y + 1 < height, smoothness)
        for y in range(height - 1, -1, -1):
            for x in range(width - 1, -1, -1):
                _send(costs, across, down, y, x, 0, x > 0, y > 0, smoothness)

    labels = np.zeros((height, width), np.uint8)
    for y in range(height):
        for x in range(width):
            least = np.float32(np.inf)
            for label in range(count):
                cost = costs[y, x, label] + across[y, x + 1, label] + down[y + 1, x, label]
                cost += smoothness * np.float32(x > 0 and labels[y, x - 1] != label)
                cost += smoothness * np.float32(y > 0 and labels[y - 1, x] != label)
                if cost < least:
                    least, labels[y, x] = cost, label
    return labels


@inline_kernel
def _send(
    costs: Floats,
    across: Floats,
    down: Floats,
    y: int,
    x: int,
    ahead: int,
    sideways: bool,
    upright: bool,
    smoothness: np.float32,
) -> None:
    """Pass a pixel's belief on to the two neighbours that come after it (`ahead` 1) or before it (0)."""
    least_across = least_down = np.float32(np.inf)
    for label in range(costs.shape[2]):
        incoming = across[y, x, label] + across[y, x + 1, label] + down[y, x, label] + down[y + 1, x, label]
        half = np.float32(0.5) * (costs[y, x, label] + incoming)
        to_side, to_upright = half - across[y, x + ahead, label], half - down[y + ahead, x, label]
        across[y, x + ahead, label], down[y + ahead, x, label] = to_side, to_upright
        least_across, least_down = min(least_across, to_side), min(least_down, to_upright)
    cap_across, cap_down = smoothness * np.float32(sideways), smoothness * np.float32(upright)
    for label in range(costs.shape[2]):
        across[y, x + ahead, label] = min(across[y, x + ahead, label] - least_across, cap_across)
        down[y + ahead, x, label] = min(down[y + ahead, x, label] - least_down, cap_down)


@kernel
def _add_up(pixels: Ints, labels: Ints, count: int) -> tuple[Ints, Ints, int, int]:
    sizes, sums = np.zeros(count, np.int64), np.zeros((count, 3), np.int64)
    squares = borders = 0
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            sizes[label] += 1
            borders += int(x > 0 and labels[y, x - 1] != label) + int(y > 0 and labels[y - 1, x] != label)
            for channel in range(3):
                value = int(np.int64(pixels[y, x, channel]))
                sums[label, channel] += value
                squares += value * value
    return sizes, sums, squares, borders
