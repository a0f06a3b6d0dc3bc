"""What the site serves of taggers."""

from models_app.intake.read import read_text
from models_app.kinds.contract import Inputs, Kind, Question
from models_app.kinds.taggers import fitting, tagging
from models_app.kinds.taggers.describing import describe
from models_app.kinds.taggers.examples import EXAMPLES, ROLES, requests
from models_app.kinds.taggers.model import Tagger, check
from models_app.kinds.taggers.options import TaggerOptions, TagOptions


def _warm_up() -> None:
    options = {**ROLES, "method": "crf", "regularisation": 1.0, "seed": 0, "test": True}
    model = fitting.fit(Inputs(options, read_text(requests(20).content.decode())))
    tagging.run(model, Inputs({"text": "to Oslo"}))


TAGGERS: Kind[Tagger] = Kind(
    slug="taggers",
    title="Tagger",
    description="Learn to label every step of a sequence, such as the names in a sentence.",
    options=TaggerOptions,
    model=Tagger,
    estimate=fitting.estimate,
    fit=fitting.fit,
    describe=describe,
    check=check,
    warm_up=_warm_up,
    operations=(
        Question(
            "tag",
            "Tag",
            "Label new text or sequences. Where they come with labels, see how well it does.",
            TagOptions,
            tagging.estimate,
            tagging.run,
            public=True,
        ),
    ),
    examples=EXAMPLES,
    suggest=fitting.suggest,
)
