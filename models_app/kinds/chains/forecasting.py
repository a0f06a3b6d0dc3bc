"""Answers what comes next, for one start or for each case."""

from dataclasses import replace

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats, Ints
from models_app.compute.chain.forecast import MOST_CELLS, ahead, each_ahead, far_ahead, flows, standing
from models_app.compute.errors import InputError, quoted
from models_app.figures.bars import bars
from models_app.figures.curve import Line, curves
from models_app.figures.flow import flow
from models_app.intake.sequences.model import Sequences, ranges
from models_app.kinds.chains.model import Chain
from models_app.kinds.chains.origins import Origin, context_notes, default_origin, given_origin
from models_app.kinds.chains.parts import only, public
from models_app.kinds.contract import Cost, Inputs
from models_app.kinds.sequence_options import gives_sequences, read_sequences, sequence_size, unknown_note
from models_app.report import Chart, Report, Sheet
from models_app.wording import counted, percent

_MOST_LISTED_STEPS = 1_000
_MOST_LISTED_CELLS = 2_000_000
_MOST_STATES_WITH_ZEROS = 200
_MOST_LINES, _MOST_BARS, _MOST_STREAMS = 8, 12, 8


def estimate_forecast(chain: Chain, inputs: Inputs) -> Cost:
    steps, states, size = inputs.options["steps"], len(chain.states), sequence_size(inputs, chain.reading)
    runs, fitted = len(chain.counts.counts), chain.data.steps if chain.data else 0
    cases = len(chain.data) if chain.data and inputs.options.get("each") else size.sequences
    cells = min(cases * states * (steps if steps <= _MOST_LISTED_STEPS else 1), MOST_CELLS)
    taken = steps if steps <= _MOST_LISTED_STEPS else 100 if chain.walk.nodes <= 300 else 2_000
    stepping = taken * (1.5e-5 + runs * 2e-9)
    grouping = fitted * 1e-7 if inputs.options.get("within") else 0
    return size.cost + Cost(
        stepping * min(max(cases, 1), states, 1_000) + cells * 2e-7 + grouping, cells * 100 + runs * 50
    )


def forecast(chain: Chain, inputs: Inputs) -> Report:
    options = inputs.options
    chain = chain.within(inputs)
    origin = given_origin(chain, inputs)
    data = replace(inputs, options={**options, "history": None})
    if not gives_sequences(data) and not options.get("each"):
        origin = origin or default_origin(chain, inputs.sees_rows)
        return public(forecast_from(chain, origin, options["steps"]), not origin.shows_rows)
    if origin:
        raise InputError("Give either a start, a history or sequences to forecast, not several.", "history")
    if gives_sequences(data):
        cases = read_sequences(data, fitted=chain.reading, known=chain.states)
        return public(_for_each(chain, cases, options["steps"]), inputs.table is None)
    if chain.data is None or not inputs.sees_rows:
        raise InputError("There are no fitted sequences to forecast here. Give a history or sequences.", "each")
    return _for_each(chain, replace(chain.data, carried=None), options["steps"])


def forecast_from(chain: Chain, origin: Origin, steps: int) -> Report:
    walk, step, notes = chain.walk, chain.reading.step, list(origin.notes)
    every_step = steps <= _MOST_LISTED_STEPS and steps * walk.states <= _MOST_LISTED_CELLS
    path = ahead(walk, origin.now, steps if every_step else min(steps, 30))
    listed, numbers = path, np.arange(1, steps + 1) if every_step else np.array([steps])
    if not every_step:
        listed = walk.over_states(far_ahead(walk, origin.now, steps))[None]
        notes.append(f"The table holds only the last of the {counted(steps, step)}.")
    rows, states = np.nonzero(listed if walk.states > _MOST_STATES_WITH_ZEROS else np.ones_like(listed))
    states = states[np.lexsort((-listed[rows, states], rows))]
    frame = pl.DataFrame(
        {"step": numbers[rows], "state": chain.names.gather(states), "probability": listed[rows, states]}
    )

    first, last = int(path[0].argmax()), int(listed[-1].argmax())
    finding = (
        f"{origin.words}, the next {step} is most likely {quoted(chain.states[first])} ({percent(path[0, first])})."
    )
    if tied := [
        state for state in np.flatnonzero(np.isclose(path[0], path[0, first], rtol=1e-9, atol=0))[:3] if state != first
    ]:
        finding = finding[:-1] + f", level with {' and '.join(quoted(chain.states[state]) for state in tied)}."
    figures = {"next": _bars(chain, path[0], f"The next {step}")}
    if steps > 1:
        finding += f" {counted(steps, step)} on, it is {quoted(chain.states[last])} ({percent(listed[-1, last])})."
        figures = {
            "forecast": forecast_chart(chain, origin, path),
            "last": _bars(chain, listed[-1], f"{counted(steps, step)} on"),
        }
    summary = {"most_likely": chain.states[first], "probability": float(path[0, first]), "steps": steps, "step": step}
    return Report(finding, summary, tables={"forecast": Sheet(frame, "Forecast")}, figures=figures, notes=notes)


def _bars(chain: Chain, shares: Floats, title: str) -> Chart:
    possible = np.flatnonzero(shares)
    shown = possible[np.argsort(-shares[possible], kind="stable")[:_MOST_BARS]]
    caption = only(len(shown), len(possible), "likeliest").strip()
    return Chart(
        bars(chain.named(shown), {title: shares[shown]}, written=percent, colours=chain.colours(shown)), title, caption
    )


def forecast_chart(chain: Chain, origin: Origin, path: Floats) -> Chart:
    peaks = path.max(axis=0)
    shown = chain.commonest(min(_MOST_LINES, int(np.count_nonzero(peaks))), peaks)
    path = np.vstack((chain.walk.over_states(origin.now)[shown], path[:, shown]))
    lines = [
        Line(name, np.arange(len(path)), shares, colour)
        for name, shares, colour in zip(chain.named(shown), path.T, chain.colours(shown), strict=True)
    ]
    caption = f"{origin.words}: the chance of being in each state."
    caption += only(len(shown), int(np.count_nonzero(peaks)), "likeliest")
    figure = curves(lines, f"{chain.reading.step.capitalize()}s ahead", "Chance", percentages=True)
    return Chart(figure, "Forecast", caption)


def flow_chart(chain: Chain, origin: Origin, steps: int = 4) -> Chart:
    traffic = chain.walk.over_states(origin.now) + ahead(chain.walk, origin.now, steps).sum(axis=0)
    shown = chain.commonest(min(_MOST_STREAMS, int(np.count_nonzero(traffic))), traffic)
    figure = flow(
        flows(chain.walk, origin.now, shown, steps), chain.named(shown), chain.colours(shown), chain.reading.step
    )
    return Chart(
        figure, "The first steps", f"{origin.words}: where the chain sends it. A wider band is a larger share."
    )


def _for_each(chain: Chain, data: Sequences, steps: int) -> Report:
    nodes, lags, depths = standing(chain.counts, chain.walk, data.codes, data.offsets)
    known = np.flatnonzero(nodes >= 0)
    if not len(known):
        raise InputError(
            "No sequence has a state that the chain knows. " + "".join(unknown_note(data, len(chain.states)))
        )
    situations, situation_of = np.unique(lags[known] * chain.walk.nodes + nodes[known], return_inverse=True)
    numbers = list(range(1, steps + 1)) if steps <= _MOST_LISTED_STEPS else [steps]
    wanted = sorted({1, *numbers})
    parts, cells = [], 0
    for number, shares in zip(
        wanted, each_ahead(chain.walk, *np.divmod(situations, chain.walk.nodes)[::-1], wanted), strict=True
    ):
        shares.sort_indices()
        sizes = np.diff(shares.indptr)[situation_of]
        cells += sizes.sum()
        if cells > MOST_CELLS:
            raise InputError(f"The table would have over {MOST_CELLS:,} rows. Ask for fewer steps or cases.", "steps")
        entries = ranges(shares.indptr[situation_of], sizes)
        part = {
            "case": np.repeat(known, sizes),
            "step": number,
            "code": shares.indices[entries],
            "probability": shares.data[entries],
        }
        parts.append(pl.DataFrame(part).cast({"step": pl.Int64}))

    notes = unknown_note(data, len(chain.states)) + context_notes(chain, nodes[known], depths[known])
    if lags.any():
        notes.append(
            f"{counted(int(np.count_nonzero(lags)), 'sequence')} ended in gaps, and went on from the last known state."
        )
    if len(known) < len(data):
        notes.append(f"{counted(len(data) - len(known), 'sequence')} had no known state, and got no forecast.")
    best = (
        parts[0]
        .filter(pl.col("probability") == pl.col("probability").max().over("case"))
        .unique("case", keep="first", maintain_order=True)
    )
    overall = np.bincount(parts[0]["code"], parts[0]["probability"]) / len(known)
    frame = pl.concat(parts[-len(numbers) :]).sort("case", maintain_order=True)
    now = chain.names.gather(chain.walk.state_of[nodes[known]])
    likeliest = (
        _labelled(chain, data, best).drop("step").rename({"state": "most_likely"}).insert_column(1, now.alias("latest"))
    )
    leader = chain.states[overall.argmax()]
    usual = f"{quoted(leader)} ({percent(overall.max())})"
    return Report(
        f"Over {counted(len(known), 'sequence')}, the next {chain.reading.step} is most often {usual}.",
        {"most_likely": leader, "sequences": len(known), "steps": steps, "step": chain.reading.step},
        tables={
            "next": Sheet(with_kept(likeliest, data, known), "The likeliest next state of each"),
            "forecast": Sheet(
                with_kept(_labelled(chain, data, frame), data, frame["case"].to_numpy()),
                "Forecast",
                "States with no chance are left out.",
            ),
        },
        notes=notes,
    )


def _labelled(chain: Chain, data: Sequences, frame: pl.DataFrame) -> pl.DataFrame:
    named = {
        "sequence": data.ids.gather(frame["case"]),
        "step": frame["step"],
        "state": chain.names.gather(frame["code"]),
    }
    result = pl.DataFrame({**named, "probability": frame["probability"]})
    if data.times is None:
        return result
    return result.with_columns(after=data.times.gather(data.offsets[1:] - 1).gather(frame["case"]))


def with_kept(frame: pl.DataFrame, data: Sequences, cases: Ints) -> pl.DataFrame:
    """A row for each of `cases`, with the columns that were named in `keep`."""
    kept = (column.gather(cases) for column in data.per_sequence())
    return frame.with_columns(
        column.alias(f"{column.name} (kept)") if column.name in frame.columns else column for column in kept
    )
