"""The four ways to a model."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats, Ints
from models_app.compute.errors import InputError, listed, quoted
from models_app.compute.hmm.categorical import Categorical
from models_app.compute.hmm.counting import count_states
from models_app.compute.hmm.fitting import SEARCH_STEPS, Effort, Fit, fit_each_count, fit_states, refine
from models_app.compute.hmm.gaussian import Gaussian
from models_app.compute.hmm.model import Emission, Observations
from models_app.compute.hmm.poisson import Poisson
from models_app.compute.progress import report_progress, stage
from models_app.compute.trellis import smooth, viterbi
from models_app.figures.timeline import MOST_POINTS
from models_app.intake.sequences.model import Sequences
from models_app.kinds.contract import Cost, Inputs
from models_app.kinds.hmms.model import MOST_STATES, Glimpse, HiddenModel, Model, Source, Training
from models_app.kinds.hmms.observing import choose_emission, observations
from models_app.kinds.hmms.typed import typed_model
from models_app.kinds.hmms.windows import window_cost, window_model
from models_app.kinds.sequence_options import Size, gives_sequences, read_sequences, sequence_size
from models_app.wording import counted

_MOST_RELATED_COLUMNS = 8
_MOST_EMISSION_CELLS = 5_000_000
_TYPICAL_ITERATIONS = 40
_READ_AS = {
    "poisson": "The numbers were read as counts of events (Poisson). Refit if they are measurements or codes.",
    "gaussian": "The numbers were read as measurements (Gaussian). Refit if they are counts or codes.",
    "categorical": "The numbers were read as symbols, with no order. Refit if they are counts or measurements.",
}


def pass_cost(steps: float, states: int, columns: int = 1) -> Cost:
    """One pass of inference that keeps a probability for every step and state."""
    return Cost(2e-4 + steps * states * (30 + states / 3 + 2 * columns**2) * 1e-9, steps * (40 * states + 30 * columns))


def estimate(inputs: Inputs) -> Cost:
    options = inputs.options
    if "matrix" in options and not gives_sequences(inputs):
        return Cost(0.005, 40 * len(options["matrix"]) * sum(map(len, options["emissions"].values())))
    size = sequence_size(inputs)
    if "window" in options:
        return size.cost + window_cost(size, options["window"])
    if "label" in options:
        known = inputs.table.column(options["label"], "label").distinct if inputs.table else 20
        once = pass_cost(size.steps, min(known, MOST_STATES), size.columns)
        return size.cost + Cost(4 * once.seconds, once.bytes)
    if "matrix" in options:
        return size.cost + search_cost(size, len(options["matrix"]), replace(_effort(options), restarts=1))
    if options["states"] != "auto":
        return size.cost + search_cost(size, options["states"], _effort(options))
    typical = search_cost(size, 8, _effort(options))
    return size.cost + Cost(1.5 * typical.seconds, typical.bytes)


def search_cost(size: Size, states: int, effort: Effort) -> Cost:
    runs = 2 * effort.starts(states, int(size.steps)) + states
    whole, sample = (
        pass_cost(steps, states, size.columns) for steps in (size.steps, min(size.steps, 2 * SEARCH_STEPS))
    )
    seconds = (
        min(effort.max_iterations, _TYPICAL_ITERATIONS) * (runs * (sample.seconds + 2e-5 * states) + whole.seconds) / 5
    )
    return Cost(seconds, whole.bytes + 30 * runs * min(states * size.symbols, _MOST_EMISSION_CELLS / 10))


def fit(inputs: Inputs) -> Model:
    options = inputs.options
    if "window" in options:
        return window_model(read_sequences(inputs), options["window"])
    if "matrix" in options:
        typed = typed_model(options)
        return _refined(typed, inputs) if gives_sequences(inputs) else typed

    report_progress(0, "Reading the sequences")
    emission = choose_emission(inputs)
    sequences = read_sequences(inputs, numeric=emission != "categorical")
    symbols = sequences.symbols if emission == "categorical" else ()
    seen = observations(sequences, emission, len(symbols))
    columns = _column_names(sequences, 1 if symbols else sequences.values.shape[1], "symbol" if symbols else "value")
    blank = _blank(emission, seen, len(symbols), columns, options)
    source: Source = "counted" if "label" in options else "learned"
    with stage(0.05, 0.9):
        fits = [_counted(blank, seen, sequences, options)] if source == "counted" else _learned(blank, seen, options)
    best = min(fits, key=lambda each: each.bic)
    numbered = tuple(f"State {number + 1}" for number in range(best.hmm.states))
    states = sequences.labels.names if source == "counted" and sequences.labels else numbered
    in_doubt = options["emission"] == "auto" and _could_be_read_otherwise(seen, symbols)
    model = HiddenModel(best.hmm, source, states, columns, symbols, notes=(_READ_AS[emission],) * in_doubt)
    return _trained(model, sequences, seen, best, _comparison(fits, best) if len(fits) > 1 else None)


def _effort(options: dict[str, Any]) -> Effort:
    return Effort(options.get("restarts"), options["max_iterations"], options["tolerance"], options["seed"])


def _column_names(sequences: Sequences, count: int, otherwise: str) -> tuple[str, ...]:
    roles = sequences.reading.roles
    if len(roles.value) == count and not roles.split and roles.value != ("column_1",):
        return roles.value
    return (otherwise,) if count == 1 else tuple(f"{otherwise} {number + 1}" for number in range(count))


def _could_be_read_otherwise(seen: Observations, symbols: tuple[str, ...]) -> bool:
    if symbols:
        return len(symbols) > 2 and all(symbol.isdecimal() for symbol in symbols)
    some = seen.data[0, :1000]
    return not (some > np.floor(some)).any() and not (some < 0).any()


def _blank(
    emission: str, seen: Observations, symbols: int, columns: tuple[str, ...], options: dict[str, Any]
) -> Emission:
    if not seen.weights.any():
        raise InputError("Every weight is zero.", "weight")
    if emission != "gaussian":
        return Poisson.blank() if emission == "poisson" else Categorical.blank(symbols)
    if empty := [name for name, values in zip(columns, seen.data, strict=True) if np.isnan(values).all()]:
        raise InputError(f"Every value of {listed(empty)} is missing.", "value")
    by_default = options["covariance"] == "auto" and len(columns) <= _MOST_RELATED_COLUMNS
    return Gaussian.blank(seen.data, by_default or options["covariance"] == "full")


def _most_states(blank: Emission) -> int:
    return min(MOST_STATES, _MOST_EMISSION_CELLS // blank.places().size)


def _refuse_too_many(states: int, blank: Emission, field: str) -> None:
    if states > _most_states(blank):
        raise InputError(
            f"{counted(states, 'state')} are too many. This data allows at most {_most_states(blank)}.", field
        )


def _learned(blank: Emission, seen: Observations, options: dict[str, Any]) -> list[Fit]:
    states, observed = options["states"], int(blank.observed(seen.data).sum())
    _refuse_too_many(1 if states == "auto" else states, blank, "states")
    if states == "auto":
        return fit_each_count(blank, seen, _effort(options), _most_states(blank))
    if states > observed:
        raise InputError(f"There cannot be {states} states in {counted(observed, 'observation')}.", "states")
    return [fit_states(blank, seen, states, _effort(options))]


def _counted(blank: Emission, seen: Observations, sequences: Sequences, options: dict[str, Any]) -> Fit:
    labels = sequences.labels
    if labels is None or not labels.names:
        raise InputError(f"{quoted(options['label'])} holds no states.", "label")
    _refuse_too_many(len(labels.names), blank, "label")
    return count_states(blank, seen, labels.codes, len(labels.names), options["smoothing"])


def _refined(typed: HiddenModel, inputs: Inputs) -> HiddenModel:
    sequences, hmm = read_sequences(inputs, numeric=not typed.symbols, known=typed.symbols), typed.hmm
    if typed.symbols and (unknown := sequences.symbols[len(typed.symbols) :]):
        raise InputError(f"The data holds {listed(unknown)}, which no state shows. Add a column for each.", "emissions")
    seen, columns = observations(sequences, typed.emission_name, len(typed.symbols)), typed.columns
    if isinstance(hmm.emission, Gaussian) and len(seen.data) != len(columns):
        raise InputError(
            f"The typed model has {counted(len(columns), 'column')}, and the data has {len(seen.data)}.", "value"
        )
    names = _column_names(sequences, len(columns), "symbol" if typed.symbols else "value")
    blank = _blank(typed.emission_name, seen, len(typed.symbols), names, inputs.options)
    if isinstance(hmm.emission, Gaussian) and isinstance(blank, Gaussian):
        order = np.array([columns.index(name) for name in names] if set(names) == set(columns) else range(len(names)))
        means, covariances = hmm.emission.means.take(order, 1), hmm.emission.covariances.take(order, 1).take(order, 2)
        floors = np.minimum(blank.floors, hmm.emission.floors[order])
        hmm = replace(hmm, emission=Gaussian(means, covariances, floors, blank.full))
    with stage(0.05, 0.9):
        found = refine(hmm, seen, _effort(inputs.options))
    return _trained(replace(typed, hmm=found.hmm, source="refined", columns=names), sequences, seen, found)


def _comparison(fits: list[Fit], best: Fit) -> pl.DataFrame:
    rows = [(fit.hmm.states, fit.log_likelihood, fit.hmm.parameters(), fit.aic, fit.bic, fit is best) for fit in fits]
    return pl.DataFrame(rows, ["states", "log_likelihood", "parameters", "aic", "bic", "chosen"], orient="row")


def _trained(
    model: HiddenModel, sequences: Sequences, seen: Observations, found: Fit, comparison: pl.DataFrame | None = None
) -> HiddenModel:
    report_progress(0.9, "Finding the states in the data")
    trellis = model.hmm.trellis(seen.data, seen.offsets)
    smoothed, weights = smooth(trellis).probabilities, seen.step_weights()
    shares, now = weights @ smoothed / weights.sum(), smoothed[seen.offsets[1:] - 1]
    training = Training(
        replace(sequences, carried=None), found, comparison, shares, now, glimpse_of(viterbi(trellis).states, smoothed)
    )
    return replace(model, reading=sequences.reading, training=training)


def glimpse_of(path: Ints, probabilities: Floats) -> Glimpse:
    steps = np.linspace(0, len(path), min(len(path), MOST_POINTS), endpoint=False).astype(np.int64)
    bands = np.add.reduceat(probabilities, steps) / np.diff(steps, append=len(path))[:, None]
    return Glimpse(steps, path[steps], bands)
