"""Declares the Markov chain to the site."""

import re

from models_app.compute.errors import InputError
from models_app.intake.sequences.guessing import guess_roles
from models_app.intake.table import Table
from models_app.kinds.chains import options
from models_app.kinds.chains.describing import describe
from models_app.kinds.chains.examples import EXAMPLES
from models_app.kinds.chains.fitting import append, estimate_append, estimate_fit, fit
from models_app.kinds.chains.forecasting import estimate_forecast, forecast
from models_app.kinds.chains.matrices import is_square, matrix_in
from models_app.kinds.chains.model import Chain, check
from models_app.kinds.chains.passage import answer_passage, estimate_passage
from models_app.kinds.chains.scoring import estimate_score, score_sequences
from models_app.kinds.chains.simulating import answer_simulation, estimate_simulation
from models_app.kinds.contract import SOURCES, Change, Inputs, Kind, Question, Suggestion

_MOST_PARSED_ROWS = 100
_OUTCOME_NAMES = {
    "conversion_value": r"value|revenue|amount|worth",
    "nulls": r"null|lost|(non?|not)[\W_]?conv|drop|fail",
    "conversions": r"conver|won|wins|purchase|sales|orders|success",
}


def suggest(table: Table) -> Suggestion | None:
    if _is_matrix(table):
        return Suggestion("The table is a matrix of probabilities.", 1.0, {})
    guess = guess_roles(table)
    if guess is None:
        return None
    roles = {role: name for role, name in guess.options.items() if role != "label"}
    found = _outcome_columns(table, guess.options) if guess.options.get("split") else {}
    if "conversions" not in found:
        return Suggestion(guess.reason, guess.strength, roles)
    if "nulls" in found:
        roles.pop("weight", None)
    return Suggestion("Paths with their conversions: see which channel matters most.", 1.0, roles | found)


def _is_matrix(table: Table) -> bool:
    if table.rows > _MOST_PARSED_ROWS:
        return is_square(table) and all(each.type == "number" and not each.whole for each in table.columns[1:])
    try:
        return matrix_in(table) is not None
    except InputError:
        return True


def _outcome_columns(table: Table, roles: dict[str, str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for column in table.columns:
        if column.name not in roles.values() and (column.type == "number" or column.distinct == 2):
            role = next((role for role, words in _OUTCOME_NAMES.items() if re.search(words, column.name.lower())), None)
            if role:
                found.setdefault(role, column.name)
    return found


def warm_up() -> None:
    text = "\n".join(["a > b > a > c > a > b"] * 12)
    chain = fit(Inputs({"text": text, "order": 2, "smoothing": 0.5}))
    describe(chain)
    describe(fit(Inputs({"text": "abba" * 20, "order": 1, "smoothing": 0.0})))
    log = {"text": "case,time,step\n1,2,a\n1,1,b", "value": "step", "group": "case", "time": "time"}
    fit(Inputs({**log, "order": 1, "smoothing": 0.0}))
    answer_passage(chain, Inputs({"target": ["b"]}))
    answer_simulation(chain, Inputs({"rows": 1, "length": 2, "seed": 0}))


CHAINS = Kind(
    slug="chains",
    title="Markov chain",
    description="What follows what: forecast the next step, find unusual cases, and credit marketing channels.",
    options=options.FitOptions,
    model=Chain,
    estimate=estimate_fit,
    fit=fit,
    describe=describe,
    check=check,
    warm_up=warm_up,
    operations=(
        Question(
            "forecast",
            "What comes next?",
            "The chance of each state, any number of steps on.",
            options.ForecastOptions,
            estimate_forecast,
            forecast,
            public=True,
        ),
        Question(
            "passage",
            "Will it get there?",
            "The chance of ever reaching a state, and how long that takes.",
            options.PassageOptions,
            estimate_passage,
            answer_passage,
            public=True,
        ),
        Question(
            "score",
            "Which are unusual?",
            "Scores sequences, and ranks the most unusual first.",
            options.ScoreOptions,
            estimate_score,
            score_sequences,
            public=True,
        ),
        Question(
            "simulate",
            "Simulate",
            "Draws new sequences from the chain.",
            options.SimulateOptions,
            estimate_simulation,
            answer_simulation,
            public=True,
        ),
        Change(
            "append",
            "Add observations",
            "Counts what has happened since, as a new version.",
            options.AppendOptions,
            estimate_append,
            append,
            adds_data=True,
        ),
    ),
    sources=SOURCES | {"matrix"},
    examples=EXAMPLES,
    suggest=suggest,
)
