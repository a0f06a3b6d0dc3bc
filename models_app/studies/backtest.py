"""Which model predicts a dataset's sequences best?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from models_app.compute.arrays import Bools
from models_app.compute.errors import InputError
from models_app.compute.hmm.backtest import Predictions, Trial
from models_app.compute.hmm.fitting import Effort
from models_app.compute.progress import report_progress, stage
from models_app.figures.bars import bars
from models_app.intake.sequences.guessing import guess_roles
from models_app.intake.sequences.model import Sequences
from models_app.intake.table import Table
from models_app.kinds.contract import Cost, Inputs, Study, Suggestion
from models_app.kinds.hmms.fit import search_cost
from models_app.kinds.hmms.windows import window_cost
from models_app.kinds.options import Number, seed_field
from models_app.kinds.row_options import RowOptions
from models_app.kinds.sequence_options import SequenceOptions, read_sequences, sequence_size, weight_field
from models_app.report import Chart, Report, Sheet
from models_app.studies.links import fit_link
from models_app.wording import counted, number, percent

_LONGEST_ORDER = 4
_WIDTHS = (2, 3, 5, 8)
_STATE_COUNTS = (2, 3, 5, 8)
_MOST_SYMBOLS = 50_000
_FEWEST_STEPS = 10
_SHORT_SEQUENCE = 10
_BASELINE = "Always the commonest symbol"


class BacktestOptions(SequenceOptions, RowOptions):
    text = sequences = None  # type: ignore[assignment]
    weight = weight_field()
    holdout = Number(
        default=0.2,
        min_value=0.05,
        max_value=0.5,
        label="Share held out",
        help_text="The latest part of the data, which no model learns from and all must predict.",
    )
    seed = seed_field()


@dataclass(frozen=True)
class Entry:
    """A contender, with the kind and the options that would fit it."""

    name: str
    kind: str | None
    options: dict[str, Any]
    predictions: Predictions


def _effort(inputs: Inputs) -> Effort:
    """A prediction gains nothing from the last digits of a fit."""
    return Effort(restarts=5, max_iterations=200, tolerance=0.01, seed=inputs.options["seed"])


def _estimate(inputs: Inputs) -> Cost:
    size = sequence_size(inputs)
    costs = [search_cost(size, states, _effort(inputs)) for states in _STATE_COUNTS] + [
        window_cost(size, width) for width in _WIDTHS
    ]
    return size.cost + Cost(sum(cost.seconds for cost in costs), max(cost.bytes for cost in costs) + 60 * size.steps)


def _future(sequences: Sequences, share: float) -> tuple[Bools, str]:
    """The steps to hold out, and a description of them."""
    times = sequences.times
    if times is not None and (times.dtype.is_temporal() or times.dtype.is_numeric()):
        times = times.fill_null(strategy="forward").fill_null(strategy="backward")
        cut = times.sort()[int((1 - share) * (len(times) - 1))]
        return (times > cut).to_numpy(), f"everything after {str(cut).removesuffix(' 00:00:00').removesuffix('.0')}"
    is_many_short = len(sequences) >= _SHORT_SEQUENCE > np.median(sequences.lengths) and times is None
    if len(sequences) > 1 and (sequences.reading.ends or is_many_short):
        count = max(round(share * len(sequences)), 1)
        return sequences.owners() >= len(sequences) - count, f"the last {counted(count, 'sequence')}"
    learned = np.maximum(sequences.lengths - np.ceil(share * sequences.lengths), 1)
    whose = "the sequence" if len(sequences) == 1 else "each sequence"
    return sequences.positions() >= np.repeat(learned, sequences.lengths), f"the last {percent(share)} of {whose}"


def _contenders(trial: Trial, effort: Effort) -> Iterator[Entry]:
    report_progress(0.05, "Counting chains and windows")
    yield Entry(_BASELINE, None, {}, trial.commonest())
    smoothing = float(f"{min(0.5, 5 / trial.alphabet):.1g}")
    for order, predictions in enumerate(trial.chains(_LONGEST_ORDER, smoothing), 1):
        yield Entry(f"Chain of order {order}", "chains", {"order": order, "smoothing": smoothing}, predictions)
    for width in _WIDTHS:
        yield Entry(f"Window of {width}", "hmms", {"window": width}, trial.window(width))
    for place, states in enumerate(_STATE_COUNTS, 1):
        with stage(0.2 * place, 0.2 * (place + 1), f"Fitting {states} hidden states"):
            predictions = trial.hidden(states, effort)
        yield Entry(f"HMM with {states} states", "hmms", {"states": states, "emission": "categorical"}, predictions)


def _trial(sequences: Sequences, held_out: Bools) -> Trial:
    weights = np.ones(sequences.steps) if sequences.weights is None else sequences.weights
    trial = Trial(sequences.codes, sequences.offsets, weights, len(sequences.symbols), held_out)
    learned = ~held_out & (sequences.codes >= 0) & (weights > 0)
    if min(np.count_nonzero(weights[trial.tested]), learned.sum()) < _FEWEST_STEPS:
        raise InputError(
            f"A test needs at least {_FEWEST_STEPS} steps to learn from, and as many to predict.",
            "holdout",
        )
    if not 1 < trial.alphabet <= min(_MOST_SYMBOLS, 0.7 * sequences.steps):
        raise InputError(
            f"This needs symbols that recur, and the data has {counted(trial.alphabet, 'different value')}. "
            "For measurements, fit a hidden Markov model, which compares numbers of states itself.",
            "value",
        )
    return trial


def _run(inputs: Inputs) -> Report:
    sequences = read_sequences(inputs)
    held_out, future = _future(sequences, inputs.options["holdout"])
    trial = _trial(sequences, held_out)
    entries, tested = list(_contenders(trial, _effort(inputs))), trial.tested
    shares, actual = trial.weights[tested] / trial.weights[tested].sum(), trial.codes[tested]
    # Every model gives the same small chance to the unforeseen, so that one new symbol cannot decide the ranking.
    doubt = 1 / (1 + np.count_nonzero(~held_out))
    losses = np.array([-np.log((1 - doubt) * each.predictions.chances + doubt / trial.alphabet) for each in entries])
    log_loss = losses @ shares
    accuracy = np.array([(each.predictions.guesses == actual) @ shares for each in entries])
    order = np.lexsort((-accuracy, log_loss.round(12)))
    behind = losses - losses[order[0]]
    margins = 1.96 * np.sqrt((behind - (behind @ shares)[:, None]) ** 2 @ shares**2)
    ranking = pl.DataFrame(
        {
            "model": [each.name for each in entries],
            "log_loss": log_loss,
            "accuracy": accuracy,
            "gain_over_baseline": log_loss[0] - log_loss,
            "as_good_as_best": behind @ shares <= margins + 1e-12,
        }
    )[order].with_row_index("rank", 1)
    best, baseline = ranking.row(0, named=True), ranking.filter(model=_BASELINE).row(0, named=True)
    finding = (
        f"{best['model']} predicts best: its log-loss is {number(best['log_loss'])} against the baseline's "
        f"{number(baseline['log_loss'])}. It names {percent(best['accuracy'])} of next steps, "
        f"and the baseline {percent(baseline['accuracy'])}."
    )
    if baseline["as_good_as_best"]:
        finding = (
            "No model clearly beats always guessing the commonest symbol, so the past says little about the next step."
        )
    roles = {name: value for name, value in inputs.options.items() if name not in ("holdout", "seed")}
    winners = [entries[place] for place in order.tolist() if entries[place].kind][:3]
    summary = {
        "best": best["model"],
        "log_loss": best["log_loss"],
        "accuracy": best["accuracy"],
        "baseline_log_loss": baseline["log_loss"],
        "baseline_accuracy": baseline["accuracy"],
        "steps_tested": len(tested),
        "fit": {"kind": winners[0].kind, "options": roles | winners[0].options},
    }
    caption = "The gain is in log-loss. A model is as good as the best where the gap between them could be chance."
    held = f"Each model learned from the earlier data, then predicted {future}, a step at a time from the steps before."
    return Report(
        finding=finding,
        summary=summary,
        key_figures={"best": "Best", "accuracy": "Right", "log_loss": "Log-loss", "steps_tested": "Steps predicted"},
        tables={"ranking": Sheet(ranking, "Ranking", caption)},
        figures=_charts(ranking),
        notes=[held, *sequences.notes],
        page={"links": [fit_link(each.name, each.kind, roles | each.options) for each in winners]},
    )


def _charts(ranking: pl.DataFrame) -> dict[str, Chart]:
    names = ranking["model"].replace(_BASELINE, "Baseline").to_list()
    loss, right = (
        bars(names, {"Log-loss": ranking["log_loss"]}),
        bars(names, {"Right": ranking["accuracy"]}, written=percent),
    )
    return {
        "log_loss": Chart(loss, "Log-loss", "The average surprise at what came next. Lower is better."),
        "accuracy": Chart(
            right, "Accuracy", "How often the first guess was right. The baseline guesses the commonest symbol."
        ),
    }


def _suggest(table: Table) -> Suggestion | None:
    guess = guess_roles(table)
    if guess is None or guess.strength < 0.5:
        return None
    return Suggestion(
        "Test chains, window models and hidden Markov models on the latest data.", 0.5 * guess.strength, guess.options
    )


BACKTEST = Study(
    name="backtest",
    title="Which model is best?",
    description="Fits chains, window models and hidden Markov models on the past, and ranks them on the same future.",
    options=BacktestOptions,
    estimate=_estimate,
    run=_run,
    suggest=_suggest,
)
