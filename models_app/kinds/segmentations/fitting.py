"""From an uploaded image to its segmentation."""

import numpy as np
from PIL import Image
from rest_framework import serializers

from models_app.compute.arrays import Ints
from models_app.compute.errors import InputError
from models_app.compute.segment.segmenting import segment
from models_app.intake.images import count_pixels, read_pixels
from models_app.kinds.contract import Cost, Inputs
from models_app.kinds.options import Number, Options, UploadField, seed_field
from models_app.kinds.segmentations.model import PREVIEW_SIDE, Segmentation, as_file, painted

MOST_SEGMENTS = 32


class SegmentationOptions(Options):
    file = UploadField(".png,.jpg,.jpeg,image/png,image/jpeg", label="Image", help_text="A PNG or JPEG file.")
    segments = serializers.IntegerField(
        default=4,
        min_value=2,
        max_value=MOST_SEGMENTS,
        label="Segments",
        help_text="How many colours to sort the pixels into. One segment can cover several separate areas.",
    )
    smoothness = Number(
        default=2.0,
        min_value=0,
        max_value=1000,
        label="Smoothness",
        help_text="How much neighbouring pixels want to share a segment. 0 goes by colour alone; 10 gives broad areas.",
    )
    seed = seed_field()


def estimate(inputs: Inputs) -> Cost:
    pixels = count_pixels(_content(inputs))
    return Cost(0.1 + pixels * (60 + 12 * inputs.options["segments"]) * 1e-9, 14 * pixels + 1e8)


def fit(inputs: Inputs) -> Segmentation:
    options, pixels = inputs.options, read_pixels(_content(inputs))
    found = segment(pixels, options["segments"], options["smoothness"], options["seed"])
    height, width = found.labels.shape
    shrink = min(PREVIEW_SIDE / max(width, height), 1)
    size = max(round(width * shrink), 1), max(round(height * shrink), 1)

    def preview(labels: Ints) -> Ints:
        return np.asarray(Image.fromarray(labels).resize(size, Image.Resampling.NEAREST))

    return Segmentation(
        width,
        height,
        options["segments"],
        found.field,
        found.by_colour_tally,
        found.tally,
        mask=painted(found.labels, found.field),
        photo=as_file(Image.fromarray(pixels).resize(size, reducing_gap=1.5), "JPEG", quality=85),
        before=preview(found.by_colour),
        after=preview(found.labels),
    )


def _content(inputs: Inputs) -> bytes:
    if inputs.file is None:
        raise InputError("Choose a PNG or JPEG image.", "file")
    return inputs.file.content
