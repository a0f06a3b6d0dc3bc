"""Example classifiers, on generated customers and on sentences that a language model wrote and labelled."""

import numpy as np
import polars as pl
from scipy.special import expit

from models_app.kinds.contract import Example, File

_SENTENCES = {
    "English": (
        "The train to the coast leaves at half past nine.",
        "We walked through the old town until it grew dark.",
        "Could you tell me where the nearest bakery is?",
        "My sister works in a hospital and often comes home late.",
        "It has been raining all week, so the river is high.",
        "They would like a small house with a garden.",
        "I have not finished the book that you gave me.",
        "The children are playing in front of the school.",
        "Everyone thought the weather would be better tomorrow.",
        "She always drinks her coffee without milk or sugar.",
    ),
    "French": (
        "Le train pour la côte part à neuf heures et demie.",
        "Nous avons marché dans la vieille ville jusqu'à la nuit.",
        "Pourriez-vous me dire où est la boulangerie la plus proche ?",
        "Ma sœur travaille dans un hôpital et rentre souvent tard.",
        "Il a plu toute la semaine, alors la rivière est haute.",
        "Ils voudraient une petite maison avec un jardin.",
        "Je n'ai pas fini le livre que tu m'as donné.",
        "Les enfants jouent devant l'école.",
        "Tout le monde pensait qu'il ferait plus beau demain.",
        "Elle boit toujours son café sans lait ni sucre.",
    ),
    "German": (
        "Der Zug an die Küste fährt um halb zehn ab.",
        "Wir gingen durch die Altstadt, bis es dunkel wurde.",
        "Können Sie mir sagen, wo die nächste Bäckerei ist?",
        "Meine Schwester arbeitet im Krankenhaus und kommt oft spät heim.",
        "Es hat die ganze Woche geregnet, deshalb steht der Fluss hoch.",
        "Sie möchten ein kleines Haus mit einem Garten.",
        "Ich habe das Buch, das du mir gegeben hast, noch nicht gelesen.",
        "Die Kinder spielen vor der Schule.",
        "Alle dachten, dass das Wetter morgen besser wird.",
        "Sie trinkt ihren Kaffee immer ohne Milch und Zucker.",
    ),
    "Spanish": (
        "El tren a la costa sale a las nueve y media.",
        "Caminamos por el casco antiguo hasta que se hizo de noche.",
        "¿Podría decirme dónde está la panadería más cercana?",
        "Mi hermana trabaja en un hospital y suele llegar tarde a casa.",
        "Ha llovido toda la semana, así que el río va crecido.",
        "Quieren una casa pequeña con jardín.",
        "No he terminado el libro que me diste.",
        "Los niños están jugando delante de la escuela.",
        "Todos pensaban que mañana haría mejor tiempo.",
        "Ella siempre toma el café sin leche ni azúcar.",
    ),
}


def customers(rows: int = 600, seed: int = 0) -> File:
    """New, monthly and much-troubled customers tend to leave. The region makes no difference."""
    rng = np.random.default_rng(seed)
    contract = rng.choice(["monthly", "yearly", "two years"], rows, p=[0.5, 0.3, 0.2])
    months, calls = rng.integers(1, 61, rows), rng.poisson(1.6, rows)
    bill = rng.normal(55, 15, rows).clip(15).round(2)
    odds = -2.6 + 2.6 * (contract == "monthly") - 0.06 * months + 0.9 * calls + 0.03 * (bill - 55)
    frame = pl.DataFrame(
        {
            "customer_id": [f"C{number:05}" for number in range(1, rows + 1)],
            "contract": contract,
            "months": months,
            "support_calls": calls,
            "monthly_bill": pl.Series(np.where(rng.random(rows) < 0.05, np.nan, bill), nan_to_null=True),
            "region": rng.choice(["north", "east", "south", "west"], rows),
            "outcome": np.where(rng.random(rows) < expit(odds), "left", "stayed"),
        }
    )
    return File("customers.csv", frame.write_csv().encode(), "text/csv")


def sentences() -> File:
    rows = [(language, text) for language, texts in _SENTENCES.items() for text in texts]
    frame = pl.DataFrame(rows, ["language", "text"], orient="row")
    return File("sentences.csv", frame.write_csv().encode(), "text/csv")


EXAMPLES = (
    Example(
        slug="customers",
        title="Which customers leave?",
        description="Logistic regression on 600 made-up customers, with numbers, categories and a few gaps.",
        options={"target": "outcome", "method": "logistic"},
        question="Will a new monthly customer who has called three times leave, and why?",
        operation="classify",
        arguments={"row": {"contract": "monthly", "months": "4", "support_calls": "3"}},
        data=customers,
    ),
    Example(
        slug="languages",
        title="Which language is this?",
        description="A Markov model of each of four languages, from ten model-labelled sentences each.",
        options={"target": "language", "columns": ["text"], "method": "markov-text"},
        question="Paste a sentence in English, French, German or Spanish.",
        operation="classify",
        arguments={"text": "Morgen besuchen wir unsere Freunde in den Bergen."},
        data=sentences,
    ),
)
