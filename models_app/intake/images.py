"""A PNG or JPEG file to pixels, as a viewer would show it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image, ImageOps, ImageStat, UnidentifiedImageError

from models_app.compute.arrays import Ints, plain
from models_app.compute.errors import InputError
from models_app.intake.limits import Limit

PIXELS = Limit("MARKOVSITE_MAX_PIXELS", 64_000_000, "pixels")


def count_pixels(content: bytes) -> int:
    """From the header alone."""
    with _opened(content) as image:
        return image.width * image.height


def read_pixels(content: bytes) -> Ints:
    """(height, width, 3) bytes, turned the way the camera was held."""
    with _opened(content) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I"):
            image = _in_eight_bits(image)
        if image.has_transparency_data:
            image = _on_backdrop(image.convert("RGBA"))
        return plain(np.asarray(image if image.mode == "RGB" else image.convert("RGB")), np.uint8)


@contextmanager
def _opened(content: bytes) -> Iterator[Image.Image]:
    try:
        with Image.open(io.BytesIO(content), formats=("PNG", "JPEG")) as image:
            PIXELS.check(image.width * image.height, f"An image of {image.width:,} × {image.height:,}")
            yield image
    except UnidentifiedImageError:
        raise InputError("This is not a PNG or JPEG image. Save it as one of those and try again.", "file") from None
    except Image.DecompressionBombError:
        raise InputError(f"The image is past the limit of {PIXELS.most:,} pixels.", "file") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"The image is damaged or cut short: {error}.", "file") from None


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Instruments often use a small part of 16 bits, so the brightest pixel becomes white."""
    levels = np.asarray(image, np.float32)
    return Image.fromarray((levels * (255 / max(levels.max(), 1))).round().astype(np.uint8))


def _on_backdrop(image: Image.Image) -> Image.Image:
    """Clear parts become white or, behind a pale picture, black."""
    visible = ImageStat.Stat(image.convert("L"), image.getchannel("A"))
    is_pale = visible.count[0] and visible.mean[0] > 200
    return Image.alpha_composite(Image.new("RGBA", image.size, "black" if is_pale else "white"), image)
