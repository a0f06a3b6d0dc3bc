"""A segmented image, as it is stored."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from models_app.compute.arrays import Ints
from models_app.compute.errors import InputError
from models_app.compute.segment.potts import Field, Tally
from models_app.intake.images import read_pixels

PREVIEW_SIDE = 900


@dataclass(frozen=True)
class Segmentation:
    """mask: a PNG file of full size. photo, before, after: previews of one size, a JPEG and two arrays of labels."""

    width: int
    height: int
    asked_for: int
    field: Field
    before_tally: Tally
    tally: Tally
    mask: bytes
    photo: bytes
    before: Ints
    after: Ints

    @property
    def segments(self) -> int:
        """Smoothing can leave a colour with no pixel, and such colours come last."""
        return int(np.count_nonzero(self.tally.sizes))


def painted(labels: Ints, field: Field) -> bytes:
    """A PNG file in which each pixel's value is its segment's number, from 1, and shows as that segment's colour."""
    image = Image.fromarray(labels + np.uint8(1))
    image.putpalette(bytes(3) + field.colours.round().astype(np.uint8).tobytes())
    return as_file(image, "PNG", compress_level=2)


def as_file(image: Image.Image, file_format: str, **settings: int) -> bytes:
    file = io.BytesIO()
    image.save(file, file_format, **settings)
    return file.getvalue()


def check(model: Segmentation) -> None:
    count = len(model.field.colours)
    sound = (
        model.field.colours.shape == model.tally.colour_sums.shape == (count, 3)
        and model.tally.sizes.shape == (count,)
        and model.tally.sizes.sum() == model.width * model.height > 0
        and model.before.shape == model.after.shape == read_pixels(model.photo).shape[:2]
        and all(
            labels.dtype == np.uint8 and labels.ndim == 2 and labels.size and labels.max() < count
            for labels in (model.before, model.after)
        )
    )
    if not sound:
        raise InputError("The segmentation's parts do not fit together.")
