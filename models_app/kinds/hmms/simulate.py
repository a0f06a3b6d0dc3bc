"""Sequences drawn from a model."""

from dataclasses import replace

import numpy as np
import polars as pl

from models_app.compute.arrays import Ints
from models_app.figures.timeline import MOST_POINTS
from models_app.intake.sequences.model import Coded, Sequences
from models_app.kinds.contract import Cost, Inputs
from models_app.kinds.hmms import charts
from models_app.kinds.hmms.model import Glimpse, HiddenModel, Model, WindowModel
from models_app.kinds.hmms.replay import beside
from models_app.report import Chart, Public, Report, Sheet
from models_app.wording import counted

_STEPS_QUOTED = 12


def estimate(model: Model, inputs: Inputs) -> Cost:
    steps = inputs.options["rows"] * inputs.options["length"]
    columns = len(model.columns) if isinstance(model, HiddenModel) else 1
    return Cost(steps * (2e-7 * columns + 2e-9 * len(model.states)), steps * (100 + 30 * columns))


def simulate(model: Model, inputs: Inputs) -> Report:
    count, length, seed = (inputs.options[name] for name in ("rows", "length", "seed"))
    names = pl.Series("state", model.states)
    offsets, ids = np.arange(count + 1) * length, pl.int_range(1, count + 1, eager=True).cast(pl.String)
    if isinstance(model, WindowModel):
        states = model.windows.simulate(count, length, seed)
        sequences, seen = Sequences(Coded(states, model.states), offsets, ids), []
    else:
        states, data = model.hmm.simulate(count, length, seed)
        sequences = Sequences(Coded(data[0], model.symbols) if model.symbols else data.T.astype(float), offsets, ids)
        headings = model.columns if len(data) > 1 else ("value",)
        seen = [pl.Series(*column) for column in zip(headings, data, strict=True)]
        seen = [pl.Series("value", model.symbols).gather(data[0])] if model.symbols else seen
    frame = beside(sequences.step_frame().with_columns(names.gather(states)), seen)
    finding = f"{counted(count, 'sequence')} of {counted(length, 'step')}, drawn from the model."
    if model.symbols:
        opening = charts.named(model.symbols, sequences.codes[: min(length, _STEPS_QUOTED)])
        finding += (
            f" {'It' if count == 1 else 'The first'} runs {' > '.join(opening)}{'…' if length > _STEPS_QUOTED else '.'}"
        )
    figures = {"timeline": _timeline(model, sequences, states)} if isinstance(model, HiddenModel) else {}
    summary = {"sequences": count, "length": length, "seed": seed}
    return Report(
        Public(finding),
        summary,
        frozenset(summary),
        {},
        {"sample": Sheet(frame, "Simulated steps", public=True)},
        figures,
    )


def _timeline(model: HiddenModel, sequences: Sequences, states: Ints) -> Chart:
    steps = np.arange(min(sequences.steps, MOST_POINTS))
    glimpse = Glimpse(steps, states[steps], np.eye(model.hmm.states)[states[steps]])
    caption = "Coloured by the state that gave each." + f" Shows the first {len(steps):,} steps." * (
        len(steps) < len(states)
    )
    return replace(
        charts.timeline_chart(model, sequences, glimpse, public=True), title="Simulated steps", caption=caption
    )
