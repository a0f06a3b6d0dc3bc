"""The window model: its fit, its report, and how it grows."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy import sparse

from models_app.compute.arrays import Ints
from models_app.compute.chain.inference import fit_of
from models_app.compute.errors import InputError, listed
from models_app.compute.hmm.window import count_windows
from models_app.figures.matrix import MOST_LINES, heatmap
from models_app.intake.sequences.continuing import continued
from models_app.intake.sequences.model import Sequences
from models_app.kinds.contract import Cost, Inputs
from models_app.kinds.hmms import charts
from models_app.kinds.hmms.model import Model, WindowModel
from models_app.kinds.sequence_options import Size, read_sequences, sequence_size
from models_app.report import Chart, Public, Report, Sheet
from models_app.wording import counted, percent


def window_cost(size: Size, width: int) -> Cost:
    runs = [min(size.steps, max(size.symbols, 1.0) ** min(length, 30)) for length in range(1, width + 2)]
    return Cost(
        0.005 + size.steps * width * 2e-8 + sum(runs) * 3e-7, size.steps * 50 + sum(runs) * 100 + runs[-1] * width * 30
    )


def window_model(sequences: Sequences, width: int) -> WindowModel:
    windows = count_windows(sequences.codes, sequences.offsets, len(sequences.symbols), width, sequences.weights)
    if not len(windows.observed):
        raise InputError(
            f"A window of {width} needs at least {width + 1} symbols in a row, and no sequence has that many.", "window"
        )
    return WindowModel(windows, replace(sequences, carried=None))


def _growing(model: Model) -> WindowModel:
    if not isinstance(model, WindowModel):
        raise InputError("Only a window model can be added to. Refit this one on the longer data instead.")
    return model


def estimate_append(model: Model, inputs: Inputs) -> Cost:
    old, new = _growing(model), sequence_size(inputs, model.reading)
    both = Size(old.sequences.steps + new.steps, len(old.states) + new.symbols)
    return both.cost + window_cost(both, old.windows.width)


def append(model: Model, inputs: Inputs) -> WindowModel:
    old = _growing(model)
    new = read_sequences(inputs, fitted=old.reading, known=old.states)
    return window_model(continued(old.sequences, new), old.windows.width)


def spelt(model: WindowModel, contexts: Ints) -> pl.Series:
    """Each run as `a > b`."""
    distinct, places = np.unique(contexts, return_inverse=True)
    names = pl.Series([*model.states, None], dtype=pl.String)
    steps = [pl.lit(names.gather(codes)) for codes in model.windows.runs.spell(distinct, model.windows.width).T]
    return pl.select(window=pl.concat_str(steps, separator=" > ", ignore_nulls=True)).to_series().gather(places)


def prediction(model: WindowModel, context: int) -> str:
    windows = model.windows
    symbol = int(windows.favourites[context])
    after = f"After {spelt(model, np.array([context]))[0]}" if context else "With no window to go by"
    chance = percent(windows.next_symbols[context, symbol])
    return f"{after}, the most likely next symbol is {model.states[symbol]} ({chance})."


def backing_off(model: WindowModel, contexts: Ints) -> list[str]:
    width, lengths = model.windows.width, model.windows.runs.lengths(contexts)
    if not (short := int((lengths < width).sum())):
        return []
    if len(contexts) > 1:
        return [f"{short:,} of {len(contexts):,} windows were new to the model, so it backed off to shorter ones."]
    used = f"the last {counted(lengths[0], 'symbol')}" if lengths[0] else "how common each symbol is"
    return [f"The model has not seen this window of {width} followed by anything, so it backs off to {used}."]


def describe(model: WindowModel) -> Report:
    windows, sequences, names = model.windows, model.sequences, pl.Series(model.states)
    runs, moves, observed, counts = windows.runs, windows.moves, windows.observed, windows.state_counts
    pairs = moves.level(2)[moves.counts[moves.level(2)] > 0]
    sources, targets = moves.symbols[moves.parents[pairs]], moves.symbols[pairs]
    chances = moves.counts[pairs] / moves.totals[moves.parents[pairs]]
    observed = observed[np.argsort(runs.symbols[observed], kind="stable")]
    states, seen = runs.symbols[observed], runs.counts[observed]
    whole = windows.commonest
    fit = fit_of(runs, observed, seen)
    tables = {
        "predictions": Sheet(
            _predictions(model, whole), "What each window predicts", "The commonest windows first.", public=True
        ),
        "start": Sheet(
            pl.DataFrame({"state": names, "count": counts, "probability": counts / counts.sum()}),
            "Start",
            "How common each state is, among the symbols that have a whole window before them.",
            public=True,
        ),
        "transitions": Sheet(
            pl.DataFrame(
                {
                    "from": names.gather(sources),
                    "to": names.gather(targets),
                    "count": moves.counts[pairs],
                    "probability": chances,
                }
            ),
            "Transitions",
            public=True,
        ),
        "emissions": Sheet(
            pl.DataFrame(
                {
                    "state": names.gather(states),
                    "symbol": spelt(model, runs.parents[observed]),
                    "count": seen,
                    "probability": seen / counts[states],
                }
            ),
            "The windows before each state",
            public=True,
        ),
    }
    summary = {
        "states": list(model.states),
        "state_count": len(names),
        "emission": "window",
        "source": "counted",
        "window": windows.width,
        "windows": len(whole),
        "sequences": len(sequences),
        "iterations": 0,
        "converged": True,
        **{name: getattr(fit, name) for name in ("observations", "log_likelihood", "parameters", "aic", "bic")},
    }
    finding: str = Public(
        f"{counted(len(whole), 'different window')} of {counted(windows.width, 'symbol')}, each with what came next."
    )
    notes = list(sequences.notes)
    if len(sequences) == 1:
        context = runs.context_after(sequences.codes)
        finding, notes = prediction(model, context), backing_off(model, np.array([context])) + notes
    if len(never := np.setdiff1d(np.flatnonzero(counts), sources)):
        notes.append(
            Public(f"No state ever followed {listed(charts.named(model.states, never))}, so it has no transitions.")
        )
    if len(whole) > fit.observations / 2 > 10:
        notes.append(
            Public(
                "Most windows were seen only once, so their predictions rest on little. A shorter window may do better."
            )
        )
    transitions = sparse.csr_array((chances, (sources, targets)), (len(names), len(names)))
    return Report(
        finding=finding,
        summary=summary,
        public_summary=frozenset(summary),
        key_figures={
            "window": "Window",
            "state_count": "Symbols",
            "windows": "Windows seen",
            "observations": "Steps counted",
        },
        tables=tables,
        figures={"windows": window_chart(model), **charts.chain_charts(model.states, transitions, counts)},
        notes=notes,
        page={
            "is_window": True,
            "not_asked": ["rename"],
            "has_data": True,
            "example": spelt(model, whole[:1])[0],
            "step": model.reading.step,
        },
    )


def _predictions(model: WindowModel, contexts: Ints) -> pl.DataFrame:
    windows = model.windows
    symbols = windows.favourites[contexts]
    return pl.DataFrame(
        {
            "window": spelt(model, contexts),
            "count": windows.runs.totals[contexts],
            "predicts": pl.Series(model.states).gather(symbols),
            "probability": windows.next_symbols[contexts, symbols],
        }
    )


def window_chart(model: WindowModel) -> Chart:
    commonest = model.windows.commonest
    rows, columns = np.sort(commonest[: MOST_LINES // 2]), charts.largest(model.windows.state_counts, MOST_LINES)
    cells = model.windows.next_symbols[rows][:, columns].toarray()
    names = spelt(model, rows).to_list(), charts.named(model.states, columns)
    figure = heatmap(
        cells, *names, row_title="Window", column_title="Next", counts=cells * model.windows.runs.totals[rows, None]
    )
    caption = (
        "The chance of each next symbol."
        + charts.only(rows, commonest, "window")
        + charts.only(columns, model.states, "symbol")
    )
    return Chart(figure, "What follows each window", caption, public=True)
