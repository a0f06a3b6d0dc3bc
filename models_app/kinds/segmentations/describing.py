"""A segmentation's report, and one segment cut out of it. The pictures are the user's data, so none is public."""

import numpy as np
import polars as pl
from PIL import Image
from rest_framework import serializers

from models_app.compute.errors import unknown
from models_app.figures.picture import picture
from models_app.intake.images import read_pixels
from models_app.kinds.contract import Inputs
from models_app.kinds.options import Options
from models_app.kinds.segmentations.model import Segmentation, as_file, painted
from models_app.report import Chart, Public, Report, Sheet
from models_app.wording import counted, percent


class IsolateOptions(Options):
    segment = serializers.IntegerField(default=1, label="Segment", help_text="Its number. 1 is the largest.")


def describe(model: Segmentation) -> Report:
    segments = _segments(model)
    summary = {
        "segments": model.segments,
        "width": model.width,
        "height": model.height,
        "smoothness": model.field.smoothness,
        "energy": model.tally.energy,
        "energy_before": model.before_tally.energy,
        "border": model.tally.borders,
        "border_before": model.before_tally.borders,
    }

    def chart(content: bytes, content_type: str, title: str, caption: str) -> Chart:
        return Chart(picture(content, content_type, model.width, model.height), title, caption)

    reduced = " Shown reduced; the mask has every pixel." if model.after.shape[1] < model.width else ""
    before, after = painted(model.before, model.field), painted(model.after, model.field)
    return Report(
        finding=Public(_finding(model)),
        summary=summary,
        public_summary=frozenset(summary),
        key_figures={"segments": "Segments", "width": "Pixels wide", "height": "Pixels high"},
        tables={"segments": Sheet(segments, "Segments", "Each segment's size and mean colour.", public=True)},
        figures={
            "after": chart(after, "image/png", "After smoothing", f"Each segment in its own colour.{reduced}"),
            "original": chart(model.photo, "image/jpeg", "The image", ""),
            "before": chart(before, "image/png", "Before smoothing", "Each pixel given its nearest colour."),
        },
        notes=_notes(model),
        page={
            "segments": segments.to_dicts(),
            "choices": [
                (row["segment"], f"Segment {row['segment']} ({percent(row['share'])})") for row in segments.to_dicts()
            ],
        },
    )


def isolate(model: Segmentation, inputs: Inputs) -> Report:
    number = inputs.options["segment"]
    if not 1 <= number <= model.segments:
        raise unknown("segment", number, range(1, model.segments + 1), "segment")
    found = _segments(model).row(number - 1, named=True)
    photo = Image.fromarray(read_pixels(model.photo))
    backdrop = Image.new("RGB", photo.size, "#20222a" if np.mean(model.field.colours[number - 1]) > 128 else "#eceef3")
    cut_out = as_file(Image.composite(photo, backdrop, Image.fromarray(model.after == number - 1)), "JPEG", quality=85)
    return Report(
        finding=f"Segment {number} covers {percent(found['share'])} of the image: {counted(found['pixels'], 'pixel')}.",
        summary=found,
        figures={
            "segment": Chart(picture(cut_out, "image/jpeg", model.width, model.height), f"Segment {number} alone")
        },
    )


def _segments(model: Segmentation) -> pl.DataFrame:
    sizes = model.tally.sizes[: model.segments]
    colours = (model.tally.colour_sums[: model.segments] / sizes[:, None]).round().astype(np.uint8)
    return pl.DataFrame(
        {
            "segment": np.arange(1, model.segments + 1),
            "pixels": sizes,
            "share": sizes / sizes.sum(),
            "colour": [f"#{colour.tobytes().hex()}" for colour in colours],
        }
    )


def _finding(model: Segmentation) -> str:
    largest = percent(model.tally.sizes[0] / model.tally.sizes.sum())
    finding = f"The image falls into {counted(model.segments, 'segment')}, of which the largest covers {largest}."
    if model.tally.borders >= model.before_tally.borders:
        return finding
    shortened = percent(1 - model.tally.borders / model.before_tally.borders)
    return f"{finding} Smoothing made the borders {shortened} shorter."


def _notes(model: Segmentation) -> list[str]:
    colours, notes = len(model.field.colours), []
    if colours < model.asked_for:
        notes.append(f"The image shows only {counted(colours, 'colour')}, too few for {model.asked_for} segments.")
    if lost := colours - model.segments:
        notes.append(f"Smoothing absorbed {counted(lost, 'segment')} into the others. Lower it to keep more detail.")
    return [Public(note) for note in notes]
