"""The charts of a hidden Markov model."""

from collections.abc import Sequence, Sized
from typing import Any

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats, Ints
from models_app.compute.hmm.categorical import Categorical
from models_app.compute.hmm.fitting import Fit
from models_app.compute.hmm.gaussian import Gaussian
from models_app.compute.hmm.outlook import densities
from models_app.compute.hmm.poisson import Poisson
from models_app.figures.base import NEUTRAL, PALETTE
from models_app.figures.curve import Line, curves
from models_app.figures.matrix import MOST_LINES, heatmap
from models_app.figures.network import MOST_STATES, state_graph
from models_app.figures.timeline import MOST_TRACKS, Track, fitted_histogram, timeline
from models_app.intake.sequences.model import Sequences
from models_app.kinds.hmms.model import Glimpse, HiddenModel, Training
from models_app.report import Chart
from models_app.wording import counted, percent

_HISTOGRAM_SAMPLE = 200_000


def rounded(probability: float) -> str:
    """A fitted probability is seldom exactly 0 or 1, and its last digits say nothing."""
    if 0 < probability < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 < probability < 1 - 1e-12 else percent(round(probability, 3))


def largest(sizes: Floats, most: int) -> Ints:
    """The positions of the largest, in their own order."""
    return np.sort(np.argsort(-sizes, kind="stable")[:most])


def named(names: Sequence[str], positions: Ints) -> list[str]:
    return [names[position] for position in positions.tolist()]


def only(shown: Ints, names: Sized, noun: str) -> str:
    return f" Shows the {len(shown)} commonest of {counted(len(names), noun)}." if len(shown) < len(names) else ""


def chain_charts(states: Sequence[str], transitions: Any, shares: Floats) -> dict[str, Chart]:
    """`transitions` may be dense or sparse."""

    def among(shown: Ints) -> Floats:
        block = transitions[shown][:, shown]
        return block if isinstance(block, np.ndarray) else block.toarray()

    drawn, listed = largest(shares, MOST_STATES), largest(shares, MOST_LINES)
    graph = state_graph(named(states, drawn), among(drawn).round(3), shares=shares[drawn], colours=drawn.tolist())
    matrix = heatmap(among(listed), named(states, listed), named(states, listed), written=rounded)
    return {
        "graph": Chart(
            graph,
            "How the states follow each other",
            "A larger circle is a commoner state." + only(drawn, states, "state"),
            True,
        ),
        "matrix": Chart(matrix, "Transitions", "The chance of each next state." + only(listed, states, "state"), True),
    }


def symbol_chart(model: HiddenModel, emission: Categorical, shares: Floats) -> Chart:
    rows, columns = largest(shares, MOST_LINES), largest(shares @ emission.probabilities, MOST_LINES)
    cells, names = (
        emission.probabilities[np.ix_(rows, columns)],
        (named(model.states, rows), named(model.symbols, columns)),
    )
    figure = heatmap(cells, *names, row_title="State", column_title="Symbol", written=rounded)
    caption = (
        "The chance of each symbol in each state."
        + only(rows, model.states, "state")
        + only(columns, model.symbols, "symbol")
    )
    return Chart(figure, "What each state shows", caption, public=True)


def distribution_charts(model: HiddenModel, emission: Gaussian | Poisson, training: Training) -> dict[str, Chart]:
    charts = {}
    shown, values = largest(training.shares, len(PALETTE)), training.sequences.values
    for column, name in enumerate(model.columns[:MOST_TRACKS]):
        sample = values[:: 1 + len(values) // _HISTOGRAM_SAMPLE, column]
        sample = sample[~np.isnan(sample)]
        if not len(sample):
            continue
        edges = _bin_edges(sample)
        counts = np.histogram(sample, edges)[0]
        x = np.linspace(edges[0], edges[-1], 300)
        x = np.unique(x.round().clip(0)) if isinstance(emission, Poisson) else x
        heights = densities(emission, column, x) * training.shares[:, None]
        lines = {state: (model.states[state], heights[state]) for state in shown.tolist()}
        figure = fitted_histogram(name, edges, counts / len(sample) / np.diff(edges), x, lines, heights.sum(axis=0))
        caption = "Each state's fitted curve, over the data's histogram." + only(shown, model.states, "state")
        caption += " Far outliers lie off the chart." * bool(counts.sum() < len(sample))
        charts["distributions" + f"_{column + 1}" * bool(column)] = Chart(
            figure, f"The spread of {name} in each state", caption
        )
    return charts


def _bin_edges(values: Floats) -> Floats:
    low, high = np.quantile(values, [0.01, 0.99], method="nearest")
    low, high = max(values.min(), low - (high - low)), min(values.max(), high + (high - low))
    bins = int(np.clip(1.5 * len(values) ** 0.5, 10, 60))
    if high - low < 1e6 and abs(high) < 1e12 and (values == values.round()).all():
        width = np.ceil((high - low + 1) / bins)
        return np.arange(low - 0.5, high + width, width)
    margin = max(1e-9 * abs(high), 1e-90) if high > low else max(0.1 * abs(high), 0.5)
    return np.linspace(low - margin, high + margin, bins + 1)


def time_axis(sequences: Sequences, steps: Ints) -> tuple[np.ndarray, str]:
    """A lone sequence is drawn against its own times, and several are drawn end to end."""
    times = sequences.times
    if len(sequences) > 1:
        return steps + 1, f"Step, with the {len(sequences):,} sequences end to end"
    if times is None or not (times.dtype.is_numeric() or times.dtype.is_temporal()) or times.has_nulls():
        return steps + 1, sequences.reading.step.capitalize()
    return times.gather(steps).to_numpy(), sequences.reading.roles.time or ""


def timeline_chart(model: HiddenModel, sequences: Sequences, glimpse: Glimpse, public: bool = False) -> Chart:
    steps = glimpse.steps
    if model.symbols:
        codes = sequences.codes[steps]
        tracks = [Track(model.columns[0], np.where(codes < 0, np.nan, codes), sequences.symbols)]
    else:
        tracks = [
            Track(name, sequences.values[steps, column]) for column, name in enumerate(model.columns[:MOST_TRACKS])
        ]
    figure = timeline(*time_axis(sequences, steps), tracks, model.states, glimpse.path, glimpse.bands)
    caption = "Colours are the most likely path, and the band is each state's chance. Both use hindsight."
    if len(steps) < sequences.steps:
        caption += (
            f" Shows {len(steps):,} evenly spaced steps of {sequences.steps:,}, with the band averaged between them."
        )
    return Chart(figure, "The states over time", caption, public)


def comparison_chart(comparison: pl.DataFrame) -> Chart:
    states = comparison["states"].to_numpy()
    chosen = comparison.filter("chosen")["states"].item()
    figure = curves(
        [Line("BIC", states, comparison["bic"].to_numpy())], "Hidden states", "BIC (lower is better)", chosen=chosen
    )
    return Chart(
        figure, "How many states?", "BIC rewards a closer fit, and charges for each number that the model needs.", True
    )


def climb_chart(fit: Fit) -> Chart:
    traces = fit.traces[:50]
    names = ["Best", *(f"Rank {rank + 1}" for rank in range(1, len(traces)))]
    lines = [Line(name, np.arange(len(trace)), trace, colour=0) for name, trace in zip(names, traces, strict=True)]
    figure = curves(lines[::-1], "Iteration", "Log-likelihood")
    for trace in figure["data"][:-1]:
        trace |= {"mode": "lines", "line": {"color": NEUTRAL, "width": 1}, "opacity": 0.5}
    figure["layout"] |= {"showlegend": False, "hovermode": "closest"}
    caption = (
        "The best start is in blue. Those that fell behind were stopped early."
        if len(traces) > 1
        else "Each iteration fits better."
    )
    caption += " The starts competed on a sample, and the best then ran on all the data." * fit.sampled
    return Chart(figure, "How the fit was found", caption, public=True)
