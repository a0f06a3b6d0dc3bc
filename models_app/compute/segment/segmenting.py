"""Finds the colours of an image's segments, and then its segments."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import uniform_filter

from models_app.compute.arrays import Floats, Ints
from models_app.compute.cluster.kmeans import k_means
from models_app.compute.progress import stage
from models_app.compute.segment.potts import Field, Tally, label_pixels, tally

_SAMPLE = 10_000
_THUMBNAIL_PIXELS = 130_000
_MOST_ROUNDS = 6
_SETTLED = 0.5
# In a flat drawing nothing is noise, and this keeps every difference in colour decisive but finite.
_LEAST_VARIANCE = 1.0


@dataclass(frozen=True)
class Segmented:
    """`by_colour` gives each pixel its nearest colour, and `labels` is that smoothed. Both are (height, width)."""

    field: Field
    by_colour: Ints
    by_colour_tally: Tally
    labels: Ints
    tally: Tally


def segment(pixels: Ints, segments: int, smoothness: float, seed: int) -> Segmented:
    """pixels: (height, width, 3) bytes. An image of fewer colours gets fewer segments, numbered from the largest."""
    with stage(0.0, 0.2, "Finding the colours"):
        field = _learn_field(pixels, segments, smoothness, seed)
    with stage(0.2, 0.3, "Matching pixels to colours"):
        by_colour = label_pixels(pixels, replace(field, smoothness=0.0))
    with stage(0.3, 1.0):
        labels = label_pixels(pixels, field) if smoothness else by_colour
    order = np.argsort(-tally(pixels, labels, field).sizes, kind="stable")
    field, numbers = replace(field, colours=field.colours[order]), np.argsort(order).astype(np.uint8)
    by_colour, labels = numbers[by_colour], numbers[labels]
    return Segmented(field, by_colour, tally(pixels, by_colour, field), labels, tally(pixels, labels, field))


def _learn_field(pixels: Ints, segments: int, smoothness: float, seed: int) -> Field:
    """Alternate between labelling a thumbnail and re-estimating the colours from its labels."""
    rng = np.random.default_rng(seed)
    # Skipping pixels, unlike averaging them, leaves the noise as it is. Uneven steps cannot fall in with a pattern.
    share = min(np.sqrt(_THUMBNAIL_PIXELS / pixels[..., 0].size), 1)
    rows, columns = (np.sort(rng.permutation(side)[: int(np.ceil(side * share))]) for side in pixels.shape[:2])
    thumbnail = pixels[np.ix_(rows, columns)]
    field = Field(_first_colours(pixels, thumbnail, segments, smoothness > 0, seed), _LEAST_VARIANCE, 0.0)
    labels = label_pixels(thumbnail, field)
    field = Field(field.colours, _variance(thumbnail, labels, field.colours), smoothness)
    for _ in range(_MOST_ROUNDS):
        labels = label_pixels(thumbnail, field)
        found = tally(thumbnail, labels, field)
        sizes = found.sizes[:, None]
        colours = np.where(sizes > 0, found.colour_sums / np.maximum(sizes, 1), field.colours)
        moved = np.abs(colours - field.colours).max()
        field = Field(colours, _variance(thumbnail, labels, colours), smoothness)
        if moved < _SETTLED:
            break
    return field


def _first_colours(pixels: Ints, thumbnail: Ints, segments: int, blur: bool, seed: int) -> Floats:
    # Under heavy noise, k-means on single pixels would split the noise, so it sees the mean of each 3 by 3 patch.
    seen = uniform_filter(thumbnail.astype(float), (3, 3, 1)) if blur else thumbnail.astype(float)
    rng = np.random.default_rng(seed)
    chosen = rng.permutation(seen[..., 0].size)[:_SAMPLE]
    sample = seen.reshape(-1, 3)[chosen]
    if min(len(_palette(thumbnail.reshape(-1, 3)[chosen])), len(np.unique(sample, axis=0))) <= segments:
        # A flat drawing, whose rarer colours any sample may miss.
        sample = rng.permutation(_palette(pixels))[:_SAMPLE]
    means = sample if len(sample) <= segments else k_means(sample, segments, seed=seed).means
    assert means is not None
    return means


def _palette(pixels: Ints) -> Floats:
    """The different colours."""
    packed = np.unique(pixels[..., 0].astype(np.int32) << 16 | pixels[..., 1].astype(np.int32) << 8 | pixels[..., 2])
    return np.stack([packed >> 16, packed >> 8 & 255, packed & 255], axis=1).astype(float)


def _variance(pixels: Ints, labels: Ints, colours: Floats) -> float:
    """The spread about the colours in the direction where it is widest, so that grey noise does not count thrice."""
    residuals = (pixels - colours[labels]).reshape(-1, 3)
    return max(float(np.linalg.eigvalsh(residuals.T @ residuals / len(residuals))[-1]), _LEAST_VARIANCE)
