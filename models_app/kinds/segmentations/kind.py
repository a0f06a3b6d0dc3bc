"""What the site serves of segmentations."""

from models_app.kinds.contract import Cost, Export, File, Inputs, Kind, Question
from models_app.kinds.segmentations import describing, fitting
from models_app.kinds.segmentations.examples import EXAMPLES, landscape_file
from models_app.kinds.segmentations.model import Segmentation, check


def _warm_up() -> None:
    fitting.fit(Inputs({"segments": 2, "smoothness": 1.0, "seed": 0}, file=landscape_file(24, 16)))


SEGMENTATIONS: Kind[Segmentation] = Kind(
    slug="segmentations",
    title="Image segmentation",
    description="Cut a picture into areas of like colour, with the speckle smoothed away.",
    options=fitting.SegmentationOptions,
    model=Segmentation,
    estimate=fitting.estimate,
    fit=fitting.fit,
    describe=describing.describe,
    check=check,
    warm_up=_warm_up,
    operations=(
        Question(
            "isolate",
            "Cut out a segment",
            "See one segment of the image alone, and how much it covers.",
            describing.IsolateOptions,
            lambda model, inputs: Cost(0.02, 2e7),
            describing.isolate,
        ),
    ),
    exports=(Export("mask", "Mask (PNG)", lambda model: File("mask.png", model.mask, "image/png")),),
    examples=EXAMPLES,
    opens=(".png", ".jpg", ".jpeg"),
)
