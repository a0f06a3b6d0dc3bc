"""An example tagger, on travel requests generated from patterns that a language model wrote and labelled."""

import numpy as np
import polars as pl

from models_app.kinds.contract import Example, File

_PLACES = (
    "Paris, Oslo, Lima, Cairo, New York, San Diego, Cape Town, Hong Kong, Vienna, Nairobi, Quito, Hanoi, Porto, "
    "Buenos Aires, Kyoto, Dublin, Perth, Accra, Riga, Las Vegas, Geneva, Dakar, Seoul, Abu Dhabi, Turin, Bergen"
)
_SLOTS = {
    "FROM": _PLACES,
    "TO": _PLACES,
    "DAY": "Monday, Tuesday, Wednesday, Friday, Saturday, next Sunday, next Thursday, 3 May, 14 June, 28 October",
}
_PATTERNS = (
    "I need a flight from FROM to TO on DAY .",
    "Book two seats to TO from FROM , please .",
    "Is there a train to TO on DAY ?",
    "We leave FROM on DAY and fly to TO .",
    "How much is a ticket from FROM to TO ?",
    "On DAY I want to get to TO .",
    "Show me trains leaving FROM on DAY .",
    "FROM to TO , DAY , one way",
    "I am in FROM and must be in TO by DAY .",
    "Can we arrive in TO before DAY ?",
    "Please cancel the return from FROM .",
    "I would like to change my seat .",
)


def requests(count: int = 200, seed: int = 0) -> File:
    """A word a row. Any city can be an origin or a destination, so only its neighbours tell which it is."""
    rng, rows = np.random.default_rng(seed), []
    for sentence in range(1, count + 1):
        for piece in rng.choice(_PATTERNS).split():
            if piece in _SLOTS:
                words = rng.choice(_SLOTS[piece].split(", ")).split()
                rows += [(sentence, word, f"{'I' if place else 'B'}-{piece}") for place, word in enumerate(words)]
            else:
                rows.append((sentence, piece, "O"))
    frame = pl.DataFrame(rows, ["sentence", "word", "label"], orient="row")
    return File("travel-requests.csv", frame.write_csv().encode(), "text/csv")


ROLES = {"value": "word", "group": "sentence", "label": "label"}

EXAMPLES = (
    Example(
        slug="travel-requests",
        title="From where, to where, and when?",
        description="A CRF that picks the origin, destination and day out of 200 generated, model-labelled requests.",
        options=ROLES,
        question="Does it cope with cities that it has never seen?",
        operation="tag",
        arguments={"text": "I need a train to Santa Cruz from Madrid on 9 May."},
        data=requests,
    ),
)
