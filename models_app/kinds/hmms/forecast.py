"""What comes next."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from models_app.compute.arrays import Floats, Ints
from models_app.compute.errors import InputError
from models_app.compute.hmm.categorical import Categorical
from models_app.compute.hmm.gaussian import Gaussian
from models_app.compute.hmm.outlook import COVERAGE, outlook
from models_app.compute.hmm.poisson import Poisson
from models_app.compute.trellis import forward
from models_app.figures.bars import bars
from models_app.figures.base import PALETTE
from models_app.figures.curve import Line, curves
from models_app.figures.timeline import MOST_TRACKS, fan
from models_app.intake.named_columns import named_column
from models_app.kinds.contract import Cost, Inputs
from models_app.kinds.hmms import charts
from models_app.kinds.hmms.charts import rounded
from models_app.kinds.hmms.describe import usual_shares, where_now
from models_app.kinds.hmms.fit import pass_cost
from models_app.kinds.hmms.model import HiddenModel, Model, WindowModel
from models_app.kinds.hmms.observing import subject_of
from models_app.kinds.hmms.replay import impossible_note, trellis_of
from models_app.kinds.hmms.windows import backing_off, prediction
from models_app.kinds.probabilities import distribution_over
from models_app.kinds.sequence_options import Size, gives_sequences, sequence_size
from models_app.report import Chart, Public, Report, Sheet
from models_app.wording import counted, number, percent


def estimate(model: Model, inputs: Inputs) -> Cost:
    size = sequence_size(inputs, model.reading) if gives_sequences(inputs) else Size()
    steps = inputs.options["steps"]
    cases = steps * max(size.sequences, 1)
    if isinstance(model, WindowModel):
        reach = min(len(model.windows.runs.parents), float(len(model.states)) ** min(steps, 20))
        return size.cost + Cost(
            steps * 2e-4 + cases * reach * 3e-8, cases * min(reach, len(model.states)) * 60 + cases / steps * reach * 30
        )
    cells = cases * (model.hmm.states * len(model.columns) + len(model.symbols))
    answer = Cost(steps * 2e-6 + cells * (1e-7 if model.symbols else 1e-6), cells * 100)
    return size.cost + pass_cost(size.steps, model.hmm.states, len(model.columns)) + answer


def forecast(model: Model, inputs: Inputs) -> Report:
    if "start" in inputs.options and gives_sequences(inputs):
        raise InputError("Give either the present state or the latest observations, but not both.", "start")
    report = _window_forecast(model, inputs) if isinstance(model, WindowModel) else _hidden_forecast(model, inputs)
    # A visitor's forecast never draws on the fitted rows.
    return replace(report, finding=Public(report.finding), public_summary=frozenset(report.summary))


def _hidden_forecast(model: HiddenModel, inputs: Inputs) -> Report:
    hmm, training, ids, notes = model.hmm, model.training, None, []
    now: Floats | None = None
    if gives_sequences(inputs):
        subject = subject_of(model, inputs)
        sequences, notes = subject.sequences, subject.notes
        filtered = forward(trellis_of(model, sequences, midway=model.start_is_anecdotal))
        now, notes = (
            filtered.probabilities[sequences.offsets[1:] - 1],
            notes + impossible_note(filtered.log_likelihoods, subject),
        )
        ids = sequences.ids if inputs.table is not None or len(sequences) > 1 else None
        if model.start_is_anecdotal:
            notes.append(Public("Before these observations, the usual mix of states was assumed."))
    elif "start" in inputs.options:
        now = distribution_over(model.states, inputs.options["start"], "The chances of the present state", "start")[
            None
        ]
    elif training and inputs.sees_rows:
        weights = training.sequences.weights
        now = np.average(
            training.now, axis=0, weights=None if weights is None else weights[training.sequences.offsets[:-1]]
        )[None]
        notes = [f"This mixes where the {len(training.now):,} fitted sequences stand now."] * (len(training.now) > 1)
    else:
        notes = [
            Public(f"With nothing observed, this begins from {'the usual mix of states' if training else 'the start'}.")
        ]
    first = (usual_shares(model) if training else hmm.start)[None] if now is None else now @ hmm.transitions
    beliefs = hmm.ahead(first, inputs.options["steps"])
    mixed, state = beliefs.mean(axis=1), int(first.mean(axis=0).argmax())

    hidden = Sheet(_chances(beliefs, model.states, ids), "Hidden states ahead", public=True)
    figures = {"states": _chart(mixed, model.states, "Hidden states ahead", model.reading.step)}
    summary: dict[str, Any] = {"most_likely": model.states[state], "most_likely_state": model.states[state]}
    opening = "" if now is None or len(now) > 1 else f"Now in {where_now(model, now[0])}. "
    opening = f"Averaged over {counted(len(first), 'sequence')}. " if len(first) > 1 else opening
    finding = (
        f"{opening}The next {model.reading.step} is most likely in {model.states[state]} ({rounded(mixed[0, state])})"
    )
    if isinstance(hmm.emission, Categorical):
        symbols = beliefs @ hmm.emission.probabilities
        overall = symbols.mean(axis=1)
        summary["most_likely"] = model.symbols[overall[0].argmax()]
        finding += f", and most likely shows {summary['most_likely']} ({rounded(overall[0].max())})."
        tables = {
            "forecast": Sheet(_chances(symbols, model.symbols, ids), "Symbols ahead", public=True),
            "states": hidden,
        }
        figures = {"forecast": _chart(overall, model.symbols, "Symbols ahead", model.reading.step), **figures}
    else:
        words, sheet, fans = _numbers_ahead(model, hmm.emission, beliefs, ids)
        finding, tables, figures = f"{finding}. {words}", {"forecast": hidden, "observations": sheet}, figures | fans
    if now is not None:
        summary["current_state"] = model.states[now.mean(axis=0).argmax()]
        tables["current"] = Sheet(_chances(now[None], model.states, ids, steps=False), "The state now", public=True)
    return Report(finding, summary, tables=tables, figures=figures, notes=notes)


def _numbers_ahead(
    model: HiddenModel, emission: Gaussian | Poisson, beliefs: Floats, ids: pl.Series | None
) -> tuple[str, Sheet, dict[str, Chart]]:
    steps, cases, states = beliefs.shape
    each = outlook(emission, beliefs.transpose(1, 0, 2).reshape(-1, states))
    mixed = each if cases == 1 else outlook(emission, beliefs.mean(axis=1))
    keys = _keys(np.indices((cases, steps, len(model.columns))).reshape(3, -1), model.columns, ids, "column")
    frame = pl.DataFrame(keys + [pl.Series(name, values.ravel()) for name, values in vars(each).items()])
    caption = f"Mixed over all states. {percent(COVERAGE)} of values should fall between low and high."
    expected, fans, ahead = [], {}, np.arange(1, steps + 1)
    for column, name in enumerate(model.columns[:MOST_TRACKS]):
        mean, low, high = (values[:, column].copy() for values in (mixed.mean, mixed.low, mixed.high))
        expected.append(
            f"{name} of about {number(mean[0])} ({percent(COVERAGE)} between {number(low[0])} and {number(high[0])})"
        )
        figure = fan(ahead, f"{model.reading.step.capitalize()}s ahead", name, mean, low, high)
        fans["forecast" + f"_{column + 1}" * bool(column)] = Chart(
            figure, f"Expected {name}", f"The band holds {percent(COVERAGE)} of values.", True
        )
    return f"Expect {' and '.join(expected)}.", Sheet(frame, "Values ahead", caption, public=True), fans


def _window_forecast(model: WindowModel, inputs: Inputs) -> Report:
    windows, runs, ids, notes = model.windows, model.windows.runs, None, []
    if "start" in inputs.options:
        weights = distribution_over(model.states, inputs.options["start"], "The chances of the present state", "start")
        symbols = np.flatnonzero(weights)
        contexts, weights = runs.trace(symbols, np.arange(len(symbols) + 1)).last, weights[symbols]
    elif gives_sequences(inputs) or inputs.sees_rows:
        subject = subject_of(model, inputs)
        sequences, notes = subject.sequences, subject.notes
        recent = sequences.offsets[1:, None] + np.arange(-windows.width, 0)
        codes = np.where(recent >= sequences.offsets[:-1, None], sequences.codes[recent.clip(0)], -1)
        contexts = runs.trace(codes.ravel(), np.arange(len(codes) + 1) * windows.width).last
        weights = np.ones(len(codes)) if sequences.weights is None else sequences.weights[sequences.offsets[1:] - 1]
        ids = sequences.ids if subject.public and (inputs.table is not None or len(codes) > 1) else None
    else:
        contexts, weights = np.zeros(1, np.int32), np.ones(1)
    cases = np.zeros(len(contexts), np.int32) if ids is None else np.arange(len(contexts))
    shares = weights / weights.sum() if ids is None else np.ones(len(contexts))
    now = sparse.csr_array((shares, (cases, contexts)), (cases[-1] + 1, len(runs.parents)))
    steps = inputs.options["steps"]
    cells = sparse.vstack(list(windows.ahead(now, steps)), format="csr").sorted_indices().tocoo()
    step, case = np.divmod(cells.row, now.shape[0])
    order = np.argsort(case, kind="stable")
    frame = pl.DataFrame(
        [
            *_keys(np.array([case, step, cells.col])[:, order], model.states, ids),
            pl.Series("probability", cells.data[order]),
        ]
    )
    mixed = (
        np.bincount(step * np.int64(runs.alphabet) + cells.col, cells.data, steps * runs.alphabet).reshape(steps, -1)
        / now.shape[0]
    )
    best = int(windows.favourites[contexts[0]] if len(contexts) == 1 else mixed[0].argmax())
    overall = f"Taken together, the most likely next symbol is {model.states[best]} ({percent(mixed[0, best])})."
    return Report(
        finding=prediction(model, int(contexts[0])) if len(contexts) == 1 else overall,
        summary={"most_likely": model.states[best], "window_used": int(runs.lengths(contexts).min())},
        tables={"forecast": Sheet(frame, "Symbols ahead", public=True)},
        figures={"forecast": _chart(mixed, model.states, "Symbols ahead", model.reading.step)},
        notes=[*map(Public, backing_off(model, contexts)), *notes],
    )


def _keys(cells: Ints, names: tuple[str, ...], ids: pl.Series | None, heading: str = "state") -> list[pl.Series]:
    cases, steps, places = cells
    whose = [] if ids is None else [ids.gather(cases).alias("sequence")]
    return [*whose, pl.Series("step", steps + 1), named_column(heading, names, places)]


def _chances(probabilities: Floats, names: tuple[str, ...], ids: pl.Series | None, steps: bool = True) -> pl.DataFrame:
    """From (steps, cases, names), with each case's rows together."""
    by_case = probabilities.transpose(1, 0, 2)
    keys = [key for key in _keys(np.indices(by_case.shape).reshape(3, -1), names, ids) if steps or key.name != "step"]
    return pl.DataFrame([*keys, pl.Series("probability", by_case.ravel())])


def _chart(probabilities: Floats, names: tuple[str, ...], title: str, step: str) -> Chart:
    shown = charts.largest(probabilities.max(axis=0), len(PALETTE))
    if len(probabilities) == 1:
        figure = bars(
            charts.named(names, shown), {"Chance": probabilities[0, shown]}, written=percent, colours=shown.tolist()
        )
    else:
        ahead = np.arange(1, len(probabilities) + 1)
        lines = [Line(names[place], ahead, probabilities[:, place], place) for place in shown.tolist()]
        figure = curves(lines, f"{step.capitalize()}s ahead", "Chance", percentages=True)
    return Chart(
        figure,
        title,
        f"Shows the {len(shown)} likeliest of {len(names):,}." if len(shown) < len(names) else "",
        public=True,
    )
