"""Hidden Markov models as a kind of model."""

from dataclasses import replace
from typing import Any

import numpy as np

from models_app.compute.errors import InputError, quoted, unknown
from models_app.compute.trellis import Trellis, log_of, smooth
from models_app.intake.sequences.guessing import guess_roles
from models_app.intake.table import Table
from models_app.kinds.contract import Change, Cost, Inputs, Kind, Question, Suggestion
from models_app.kinds.hmms import describe, fit, forecast, options, replay, simulate, windows
from models_app.kinds.hmms.examples import EXAMPLES
from models_app.kinds.hmms.model import HiddenModel, Model, WindowModel, check
from models_app.kinds.hmms.observing import subject_size
from models_app.kinds.options import as_label
from models_app.report import Report


def _describe(model: Model) -> Report:
    return windows.describe(model) if isinstance(model, WindowModel) else describe.describe(model)


def _estimate_rename(model: Model, inputs: Inputs) -> Cost:
    """The new version stores the fitted sequences again."""
    return Cost(0.01) + subject_size(model, inputs).cost


def _rename(model: Model, inputs: Inputs) -> HiddenModel:
    if isinstance(model, WindowModel):
        raise InputError("A window model's states are its symbols. To change those, refit with `recode`.")
    names = {as_label(old): new for old, new in inputs.options["names"].items()}
    for name in names.keys() - set(model.states):
        raise unknown("state", name, model.states, "names")
    states = tuple(names.get(state, state) for state in model.states)
    for name in (name for name in states if states.count(name) > 1):
        raise InputError(f"Two states would both be named {quoted(name)}.", "names")
    return replace(model, states=states)


def _suggest(table: Table) -> Suggestion | None:
    guess = guess_roles(table, numeric=True)
    if guess is None:
        return None
    roles = dict(guess.options)
    measured = "value" in roles and "split" not in roles and table.column(roles["value"]).type == "number"
    if "value" in roles:
        roles["value"] = [roles["value"]]
    if not measured:
        return Suggestion(f"Look for hidden regimes behind the symbols. {guess.reason}", 0.6 * guess.strength, roles)
    return Suggestion(f"Find the regimes in {guess.reason}", guess.strength, roles)


def _warm_up() -> None:
    random = np.random.default_rng(0)
    runs = [random.integers(3, size=length).tolist() for length in (300, *range(2, 10))]
    settings: list[dict[str, Any]] = [
        {"emission": name, "states": 2, "restarts": 2, "max_iterations": 1}
        for name in ("categorical", "gaussian", "poisson")
    ]
    for given in (*settings, {"window": 2}):
        model = fit.fit(_inputs(options.FitOptions, sequences=runs, **given))
        _describe(model)
        for question in _QUESTIONS:
            question.run(model, _inputs(question.options))
    pairs = [[0, 1], [1, None], [2, 0], [3, 5]]
    fit.fit(_inputs(options.FitOptions, sequences=[pairs], states=1, covariance="full"))
    never_forgets = log_of(np.eye(2))
    smooth(Trellis(np.array([0.0, 1.0]), never_forgets, np.zeros((3000, 2)), np.array([0, 3000])))


def _inputs(declared: Any, **given: Any) -> Inputs:
    checked = declared(data=given)
    checked.is_valid(raise_exception=True)
    return Inputs(dict(checked.validated_data))


_QUESTIONS: tuple[Question[Model], ...] = (
    Question(
        "forecast",
        "Forecast",
        "The state now, and the states and observations to come.",
        options.ForecastOptions,
        forecast.estimate,
        forecast.forecast,
        public=True,
    ),
    Question(
        "decode",
        "Find the states",
        "Which state lay behind each step, as known at the time and with hindsight.",
        options.ReplayOptions,
        replay.estimate_decode,
        replay.decode,
        public=True,
    ),
    Question(
        "score",
        "Find surprises",
        "How likely each sequence is, and which steps the model did not expect.",
        options.ReplayOptions,
        replay.estimate_score,
        replay.score,
        public=True,
    ),
    Question(
        "simulate",
        "Simulate",
        "Draw new sequences from the model.",
        options.SimulateOptions,
        simulate.estimate,
        simulate.simulate,
        public=True,
    ),
)
_CHANGES: tuple[Change[Model], ...] = (
    Change(
        "append",
        "Add symbols",
        "Carry a window model's sequences on, and update its counts.",
        options.AppendOptions,
        windows.estimate_append,
        windows.append,
        adds_data=True,
    ),
    Change(
        "rename",
        "Name the states",
        "Give the hidden states names of your own.",
        options.RenameOptions,
        _estimate_rename,
        _rename,
    ),
)

HMMS: Kind[Model] = Kind(
    slug="hmms",
    title="Hidden Markov model",
    description="Find the hidden regimes behind a series of numbers or symbols, and forecast from them.",
    options=options.FitOptions,
    model=Model,
    estimate=fit.estimate,
    fit=fit.fit,
    describe=_describe,
    check=check,
    warm_up=_warm_up,
    operations=(*_QUESTIONS, *_CHANGES),
    examples=EXAMPLES,
    suggest=_suggest,
)
