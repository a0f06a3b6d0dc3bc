"""What the site serves of classifiers."""

from models_app.intake.read import read_text
from models_app.kinds.classifiers import classifying, fitting
from models_app.kinds.classifiers.describing import describe
from models_app.kinds.classifiers.examples import EXAMPLES, customers, sentences
from models_app.kinds.classifiers.model import Classifier, check
from models_app.kinds.classifiers.options import ClassifierOptions, ClassifyOptions
from models_app.kinds.contract import Inputs, Kind, Question


def _warm_up() -> None:
    defaults = {"seed": 0, "unit": "auto", "order": "auto"}
    people, texts = read_text(customers(40).content.decode()), read_text(sentences().content.decode())
    for table, options in (
        (people, {"target": "outcome", "method": "logistic"}),
        (people, {"target": "outcome", "method": "naive-bayes"}),
        (people, {"target": "outcome", "method": "knn"}),
        (people, {"target": "outcome", "method": "knn", "columns": ["months", "support_calls"]}),
        (texts, {"target": "language", "method": "markov-text"}),
    ):
        classifying.classify(fitting.fit(Inputs(defaults | options, table)), Inputs({}, table))


CLASSIFIERS: Kind[Classifier] = Kind(
    slug="classifiers",
    title="Classifier",
    description="Predict a label from the other columns, or the language or author of a text.",
    options=ClassifierOptions,
    model=Classifier,
    estimate=fitting.estimate,
    fit=fitting.fit,
    describe=describe,
    check=check,
    warm_up=_warm_up,
    operations=(
        Question(
            "classify",
            "Classify",
            "Get the likeliest label, and the reasons for it.",
            ClassifyOptions,
            classifying.estimate,
            classifying.classify,
            public=True,
        ),
    ),
    examples=EXAMPLES,
    suggest=fitting.suggest,
)
