"""A drawn landscape under heavy noise."""

import numpy as np
from PIL import Image

from models_app.compute.arrays import Ints
from models_app.kinds.contract import Example, File
from models_app.kinds.segmentations.model import as_file

_SKY, _HILLS, _LAKE, _SUN = range(4)
_COLOURS = np.array([(150, 195, 235), (85, 145, 85), (45, 85, 160), (245, 205, 95)])


def landscape(width: int = 480, height: int = 320, noise: float = 45.0) -> tuple[Ints, Ints]:
    """The pixels, and the true segment of each."""
    y, x = np.ogrid[0 : 1 : height * 1j, 0 : 1.5 : width * 1j]
    truth = np.where(y > 0.48 + 0.09 * np.sin(6 * x) + 0.04 * np.sin(15 * x + 1), _HILLS, _SKY).astype(np.uint8)
    truth[((x - 0.65) / 0.5) ** 2 + ((y - 0.8) / 0.13) ** 2 < 1] = _LAKE
    truth[(x - 1.15) ** 2 + (y - 0.18) ** 2 < 0.12**2] = _SUN
    grain = np.random.default_rng(0).standard_normal((height, width, 3), np.float32)
    return (noise * grain + _COLOURS.astype(np.float32)[truth]).clip(0, 255).astype(np.uint8), truth


def landscape_file(width: int = 480, height: int = 320) -> File:
    return File("landscape.png", as_file(Image.fromarray(landscape(width, height)[0]), "PNG"), "image/png")


EXAMPLES = (
    Example(
        slug="noisy-landscape",
        title="A landscape under noise",
        description="Sky, hills, a lake and the sun, so grainy that colour alone misplaces many pixels.",
        options={"segments": 4},
        question="How much of the picture is lake?",
        operation="isolate",
        arguments={"segment": 3},
        file=landscape_file,
    ),
)
