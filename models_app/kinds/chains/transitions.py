"""The moves themselves: their table, their pictures and how well they fit."""

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats, Ints
from models_app.compute.chain.inference import fit_of, longest_runs, wilson
from models_app.compute.errors import listed, quoted
from models_app.figures.matrix import MOST_LINES, heatmap
from models_app.figures.network import MOST_STATES, state_graph
from models_app.kinds.chains.evidence import Evidence
from models_app.kinds.chains.model import Chain
from models_app.kinds.chains.parts import only
from models_app.report import Chart, Report, Sheet
from models_app.wording import counted, number, percent

_MOST_SMOOTHED_ROWS = 250_000
_MOST_GRAPH_LETTERS = 400


def describe_transitions(chain: Chain, evidence: Evidence | None) -> Report:
    counts, runs, smoothing = chain.counts, longest_runs(chain.counts), chain.settings.smoothing
    summary = {"states": list(chain.states), "state_count": len(chain.states), "order": chain.order}
    summary |= {"step": chain.reading.step, "ends": "stop" if chain.endings else "open"}
    summary |= dict.fromkeys(("sequences", "transitions", "log_likelihood", "parameters", "aic", "bic"))
    key_figures, notes = {"state_count": "States"}, []
    if evidence and chain.data:
        fit = fit_of(counts, runs, counts.counts[runs], smoothing, evidence.scale)
        summary |= {"sequences": len(chain.data), "transitions": _whole(float(counts.counts[runs].sum()))}
        summary |= {"log_likelihood": fit.log_likelihood, "parameters": fit.parameters, "aic": fit.aic, "bic": fit.bic}
        key_figures |= {"sequences": "Sequences", "transitions": "Moves counted", "order": "Order"}
        if chain.settings.importance:
            summary["effective_transitions"] = fit.observations
            notes.append(
                f"The weights were taken as importance. Intervals, tests and the likelihood rest on an effective "
                f"{number(round(fit.observations))} moves."
            )
    if len(chain.never_left):
        rule = "every next state is taken to be as likely" if smoothing else "the chain is taken to stay there"
        was = "was" if len(chain.never_left) == 1 else "were"
        notes.append(f"{listed(chain.named(chain.never_left), 8)} {was} never left. With nothing to go on, {rule}.")

    frame, whole = _table(chain, runs, evidence)
    caption = "Low and high bound a 95% interval. " if evidence else ""
    caption += "Moves with no chance are left out." if whole else "Moves that were never seen are left out."
    return Report(
        finding=_usual_length(chain) + _commonest_move(chain, runs),
        summary=summary,
        key_figures=key_figures,
        tables={"transitions": Sheet(frame, "Transitions", caption)},
        figures={"matrix": _matrix(chain, evidence is not None), "graph": _graph(chain)},
        notes=notes,
    )


def _whole(value: float) -> float:
    return int(value) if value.is_integer() else value


def moves_frame(
    chain: Chain, contexts: Ints, targets: Ints, times: Floats, totals: Floats, trials: Floats
) -> pl.DataFrame:
    """from, to, count, probability, low and high. `trials` is what the totals are worth as observations."""
    smoothing = chain.settings.smoothing
    chances = (times + smoothing) / (totals + smoothing * len(chain.states))
    low, high = wilson(chances, trials)
    return pl.DataFrame(
        {
            "from": chain.spelt(contexts, chain.order),
            "to": chain.names.gather(targets),
            "count": times if np.any(times % 1) or times.max(initial=0) > 1e18 else times.astype(np.int64),
            "probability": chances,
            "low": low,
            "high": high,
        }
    )


def _table(chain: Chain, runs: Ints, evidence: Evidence | None) -> tuple[pl.DataFrame, bool]:
    """Each context's moves, the likeliest first, and whether those are all that have a chance."""
    counts, states = chain.counts, len(chain.states)
    contexts, targets, times = counts.parents[runs], counts.symbols[runs], counts.counts[runs]
    whole = not chain.settings.smoothing
    if not whole and len(rows := np.unique(contexts)) * states <= _MOST_SMOOTHED_ROWS:
        contexts, targets = np.repeat(rows, states), np.tile(np.arange(states), len(rows))
        times, whole = _cells(chain, rows, np.arange(states)).ravel(), True
    order = (
        pl.DataFrame({"context": contexts, "rarity": -times})
        .select(pl.arg_sort_by("context", "rarity", maintain_order=True))
        .to_series()
        .to_numpy()
    )
    contexts, totals = contexts[order], counts.totals[contexts[order]]
    frame = moves_frame(chain, contexts, targets[order], times[order], totals, _trials(evidence, contexts, totals))
    if evidence is None:
        frame = frame.with_columns(pl.lit(None, pl.Float64).alias(name) for name in ("count", "low", "high"))
    return frame, whole


def _trials(evidence: Evidence | None, contexts: Ints, totals: Floats) -> Floats:
    if evidence is None or not evidence.chain.settings.importance or evidence.paths.weights is None:
        return totals
    counted_steps = evidence.trace.runs >= 0
    squares = np.bincount(evidence.trace.contexts[counted_steps], evidence.paths.weights[counted_steps] ** 2)
    return totals**2 / np.maximum(squares[contexts], 1e-300)


def _cells(chain: Chain, contexts: Ints, states: Ints) -> Floats:
    """(contexts, states) counts. Both are in rising order."""
    counts, runs = chain.counts, longest_runs(chain.counts)
    runs = runs[np.isin(counts.parents[runs], contexts) & np.isin(counts.symbols[runs], states)]
    cells = np.zeros((len(contexts), len(states)))
    cells[np.searchsorted(contexts, counts.parents[runs]), np.searchsorted(states, counts.symbols[runs])] = (
        counts.counts[runs]
    )
    return cells


def _matrix(chain: Chain, has_counts: bool) -> Chart:
    counts, smoothing, states = chain.counts, chain.settings.smoothing, chain.commonest(MOST_LINES)
    followed = counts.level(chain.order)[counts.totals[counts.level(chain.order)] > 0]
    contexts = np.sort(followed[np.argsort(-counts.counts[followed], kind="stable")[:MOST_LINES]])
    cells = _cells(chain, contexts, states)
    chances = (cells + smoothing) / (counts.totals[contexts, None] + smoothing * len(chain.states))
    figure = heatmap(
        chances,
        chain.spelt(contexts, chain.order).to_list(),
        chain.named(states),
        row_title="Now" if chain.order == 1 else f"Last {chain.order} states",
        column_title=f"Next {chain.reading.step}",
        counts=cells if has_counts else None,
    )
    caption = "Read across a row: it shares 100% among the states that can come next."
    if len(contexts) < len(followed) or len(states) < len(chain.states):
        caption += f" Shown are the {len(contexts)} commonest of {len(followed):,} rows; the table has them all."
    return Chart(figure, "What follows what", caption)


def _graph(chain: Chain) -> Chart:
    states = chain.commonest(MOST_STATES)
    if sum(map(len, chain.named(states))) > _MOST_GRAPH_LETTERS:
        states = chain.commonest(MOST_STATES // 2)
    figure = state_graph(
        chain.named(states), chain.walk.among(states), shares=chain.shares[states], colours=chain.colours(states)
    )
    caption = "A wider arrow is a likelier move, and a loop is the chance of staying put."
    if chain.order > 1:
        caption += " The arrows go by the latest state alone."
    caption += only(len(states), len(chain.states), "commonest states")
    return Chart(figure, "State graph", caption)


def _usual_length(chain: Chain) -> str:
    if chain.endings != 1 or not chain.shares[-1]:
        return ""
    return f"A sequence lasts {counted(round(1 / chain.shares[-1] - 1, 1), chain.reading.step)} on average. "


def _commonest_move(chain: Chain, runs: Ints) -> str:
    counts = chain.counts
    changes = runs[
        (counts.symbols[runs] != counts.symbols[counts.parents[runs]])
        & (counts.symbols[runs] < len(chain.states) - chain.endings)
    ]
    if not len(changes):
        return "No state was ever followed by another."
    run = changes[[np.argmax(counts.counts[changes])]]
    source, target = chain.spelt(counts.parents[run], chain.order).item(), chain.states[counts.symbols[run[0]]]
    smoothing = chain.settings.smoothing
    chance = (counts.counts[run] + smoothing) / (counts.totals[counts.parents[run]] + smoothing * len(chain.states))
    which = "commonest" if chain.data else "likeliest"
    return f"The {which} change: {quoted(source)} is followed by {quoted(target)} {percent(chance[0])} of the time."
