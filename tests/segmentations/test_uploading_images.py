import io

import numpy as np
import pytest
from PIL import Image

from models_app.kinds.segmentations.examples import landscape_file
from models_app.kinds.segmentations.model import as_file
from tests.client import Refused


def halves(mode="RGB"):
    """60 wide and 40 high, with the left third dark."""
    levels = np.full((40, 60), 230, np.uint8)
    levels[:, :20] = 20
    return Image.fromarray(levels).convert(mode)


def segmented(api, content, **options):
    model = api.upload(content, "picture", to="segmentations/", **{"segments": 2, **options})
    return model, np.asarray(Image.open(io.BytesIO(api.download(f"{model.url}export/?to=mask"))))


def test_the_mask_agrees_with_the_table(api):
    model, mask = segmented(api, landscape_file(120, 80).content, segments=4)
    assert np.bincount(mask.ravel()).tolist() == [0, *model.column("segments", "pixels")]
    assert model.summary["energy"] < model.summary["energy_before"]
    assert set(model.figures()) == {"original", "before", "after"}
    assert model.run("isolate", segment=3).summary["pixels"] == (mask == 3).sum()
    with pytest.raises(Refused, match="no segment '5'"):
        model.run("isolate", segment=5)


def test_a_phone_photo_is_turned_the_right_way_up(api):
    exif = Image.Exif()
    exif[0x0112] = 6
    _, mask = segmented(api, as_file(halves(), "JPEG", exif=exif))
    assert mask.shape == (60, 40)
    assert (mask[:20] == 2).all() and (mask[20:] == 1).all()


@pytest.mark.parametrize(
    "content",
    [
        *(as_file(halves(mode), "PNG") for mode in ("L", "P", "RGBA", "LA")),
        as_file(halves("CMYK"), "JPEG"),
        as_file(Image.fromarray(np.asarray(halves("L"), np.uint16) * 15), "PNG"),
        as_file(Image.merge("LA", [Image.new("L", (60, 40), 255), halves("L").point(lambda v: 255 * (v < 99))]), "PNG"),
    ],
    ids=["grey", "palette", "alpha", "grey-alpha", "cmyk", "16-bit", "white on clear"],
)
def test_every_kind_of_file_gives_the_same_segments(api, content):
    assert segmented(api, content)[0].column("segments", "pixels") == [1600, 800]


def test_too_few_colours_give_fewer_segments_and_a_note(api):
    model, _ = segmented(api, as_file(Image.new("RGB", (1, 1), "teal"), "PNG"), segments=5)
    assert model.summary["segments"] == 1
    assert "only 1 colour" in model.notes


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"a,b\n1,2\n", "not a PNG or JPEG"), (landscape_file(60, 40).content[:2000], "cut short")],
    ids=["text", "truncated"],
)
def test_a_bad_file_is_refused_with_its_cause(api, content, message):
    with pytest.raises(Refused, match=message):
        segmented(api, content)


def test_an_image_past_the_limit_is_refused(api, monkeypatch):
    monkeypatch.setenv("MARKOVSITE_MAX_PIXELS", "2000")
    with pytest.raises(Refused, match="limit of 2,000 pixels"):
        segmented(api, as_file(halves(), "PNG"))
