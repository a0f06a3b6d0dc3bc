"""The chain of each group and of each period, and whether they really differ."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from models_app.compute.arrays import Ints
from models_app.compute.chain.groups import Comparison, can_compare, compare_groups
from models_app.compute.errors import quoted
from models_app.figures.bars import bars
from models_app.figures.base import label_axis
from models_app.figures.curve import Line, curves
from models_app.intake.sequences.model import Sequences
from models_app.intake.sequences.timing import as_numbers
from models_app.kinds.chains.checks import move_name, verdict
from models_app.kinds.chains.evidence import Evidence
from models_app.kinds.chains.model import Chain, departing_groups
from models_app.kinds.chains.parts import only
from models_app.kinds.chains.transitions import moves_frame
from models_app.report import Chart, Report, Sheet
from models_app.wording import number, percent

_PERIODS = 6
_LEAST_MOVES_A_PERIOD = 30
_MOST_PERIOD_RUNS = 20_000
_MOST_DRAWN_GROUPS = 6
_NOTABLE = 0.05


def describe_groups(evidence: Evidence) -> Report:
    chain, paths = evidence.chain, evidence.paths
    if chain.groups is None:
        return Report()
    column, names = quoted(chain.settings.columns["by"]), chain.groups.names
    if len(names) < 2 or not can_compare(chain.counts, len(names)):
        why = "has fewer than two groups" if len(names) < 2 else "has too many groups for a chain of this size"
        return Report(notes=[f"{column} {why}, so nothing was compared."])
    found = _compare(evidence, departing_groups(paths, names), len(names))
    sizes, ranked = np.bincount(found.groups, found.counts, len(names)), found.largest()
    differ = found.test.p_value < 0.05
    text = f"The groups of {column} differ no more than chance would explain ({_p(found)})."
    if differ:
        contrast = _contrast(chain, found, ranked[0], [f"in the group {quoted(name)}" for name in names])
        text = f"The groups of {column} really differ ({_p(found)}): {contrast}."
    notes = ["The counts are thin for so many groups, so the test between them is rough."] if found.test.thin else []
    if np.any(chain.groups.codes < 0):
        notes.append(f"Moves with no {column} count in the whole chain, and in no group.")

    drawn = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_DRAWN_GROUPS])
    runs = _leading_runs(found, ranked, max(3, 16 // len(drawn)))
    rates = _rates(found, runs, len(names))
    figure = bars(_moves(chain, runs), {names[group]: rates[group] for group in drawn}, written=percent)
    caption = "The moves whose chance differs most between groups."
    caption += only(len(drawn), len(names), "largest groups")
    differences = _frame(evidence, found, ranked, "group", names).select(
        "group",
        "from",
        "to",
        probability=found.probabilities[ranked],
        other_groups=found.others[ranked],
        difference=(found.probabilities - found.others)[ranked],
        p_value=found.p_values[ranked],
        real=found.p_values[ranked] < 0.05,
    )
    return Report(
        finding=text,
        summary={"groups": list(names), "groups_differ": differ, "groups_p_value": found.test.p_value},
        tables={
            "groups": Sheet(pl.DataFrame({"group": names, "transitions": sizes}), "Groups"),
            "group_transitions": Sheet(
                _frame(evidence, found, np.flatnonzero(found.counts), "group", names), "Transitions by group"
            ),
            "differences": Sheet(
                differences, "Differences between groups", "The p-values allow for the number of comparisons."
            ),
        },
        figures={"groups": Chart(figure, "Where the groups differ", caption)} if len(runs) else {},
        notes=notes,
    )


def describe_periods(evidence: Evidence) -> Report:
    chain, paths = evidence.chain, evidence.paths
    count = min(_PERIODS, len(paths.codes) // _LEAST_MOVES_A_PERIOD)
    if count < 2 or len(chain.counts.level(chain.order + 1)) > _MOST_PERIOD_RUNS:
        return Report()
    periods, names = _periods(paths.data, count)
    if len(names) < 2:
        return Report()
    found = _compare(evidence, paths.along(periods), len(names))
    ranked = found.largest()
    if not len(ranked):
        return Report()
    widest = ranked[0]
    is_real = max(found.test.p_value, found.p_values[widest]) < 0.01
    drifts = bool(is_real and abs(found.probabilities[widest] - found.others[widest]) >= _NOTABLE)
    text = "The chances stay much the same from one period to the next."
    if drifts:
        contrast = _contrast(chain, found, widest, [f"in the period {name}" for name in names])
        text = f"The chances change over time: {contrast}."
    runs = _leading_runs(found, ranked, 4)
    rates = _rates(found, runs, len(names))
    lines = [Line(move, np.arange(len(names)), rates[:, place]) for place, move in enumerate(_moves(chain, runs))]
    figure = curves(lines, "", "Chance of the move", percentages=True)
    figure["layout"] |= {"xaxis": label_axis(names), "showlegend": True}
    return Report(
        summary={"steady_over_time": not drifts, "periods_p_value": found.test.p_value},
        tables={
            "periods": Sheet(
                _frame(evidence, found, np.flatnonzero(found.counts), "period", names), "Transitions by period"
            )
        },
        figures={
            "periods": Chart(figure, "Chances by period", "The moves whose chance varies most from period to period.")
        },
        **verdict("period", "Is it steady over time?", not drifts, text),
    )


def _periods(data: Sequences, count: int) -> tuple[Ints, list[str]]:
    """(steps,) periods that hold about as much data each: by the clock, or else by place in the sequence."""
    clock = data.times is not None and (data.times.dtype.is_temporal() or data.times.dtype.is_numeric())
    if not clock and data.reading.ends:
        return np.empty(0, np.int32), []
    places = as_numbers(data.times) if clock else _places(data)  # type: ignore[arg-type]
    sample = np.sort(places[:: len(places) // 10_007 + 1])
    starts = np.unique(np.append(places.min(), sample[np.arange(1, count) * len(sample) // count]))
    periods = np.zeros(len(places), np.int8)
    for start in starts[1:]:
        periods += places >= start
    if clock:
        times = pl.Series(starts).cast(data.times.dtype)  # type: ignore[union-attr]
        if not times.dtype.is_temporal():
            return periods, [f"from {start:g}" for start in times]
        days = times.dt.to_string("%Y-%m-%d")
        return periods, [
            f"from {start}" for start in (days if days.is_unique().all() else times.dt.to_string("%m-%d %T"))
        ]
    if data.times is None:
        return periods, [f"from step {number(start + 1)}" for start in starts]
    longest = data.offsets[data.lengths.argmax()]
    return periods, [f"from {name}" for name in data.times.gather(longest + starts)]


def _places(data: Sequences) -> Ints:
    return np.arange(data.steps, dtype=np.int32) if len(data) == 1 else data.positions()


def _compare(evidence: Evidence, groups: Ints, count: int) -> Comparison:
    return compare_groups(evidence.chain.counts, evidence.trace, groups, count, evidence.paths.weights, evidence.scale)


def _p(found: Comparison) -> str:
    return "p < 0.001" if found.test.p_value < 0.001 else f"p = {found.test.p_value:.2g}"


def _moves(chain: Chain, runs: Ints) -> list[str]:
    sources, targets = chain.spelt(chain.counts.parents[runs], chain.order), chain.named(chain.counts.symbols[runs])
    return [move_name(source, target) for source, target in zip(sources, targets, strict=True)]


def _contrast(chain: Chain, found: Comparison, cell: int, places: Sequence[str]) -> str:
    (move,), where = _moves(chain, found.runs[[cell]]), places[found.groups[cell]]
    own, others = percent(found.probabilities[cell]), percent(found.others[cell])
    return f"{quoted(move, 100)} has a chance of {own} {where}, and of {others} otherwise"


def _leading_runs(found: Comparison, ranked: Ints, most: int) -> Ints:
    return np.array(list(dict.fromkeys(found.runs[ranked[:5000]].tolist()))[:most], np.int64)


def _rates(found: Comparison, runs: Ints, groups: int) -> np.ndarray:
    """(groups, runs) probabilities, NaN where a group was never in the context."""
    rates = np.full((groups, len(runs)), np.nan)
    for place, run in enumerate(runs):
        cells = found.runs == run
        rates[found.groups[cells], place] = found.probabilities[cells]
    return rates


def _frame(evidence: Evidence, found: Comparison, cells: Ints, column: str, names: Sequence[str]) -> pl.DataFrame:
    counts, runs, totals = evidence.chain.counts, found.runs[cells], found.totals[cells]
    moves = moves_frame(
        evidence.chain, counts.parents[runs], counts.symbols[runs], found.counts[cells], totals, totals * evidence.scale
    )
    return moves.insert_column(0, pl.Series(column, names).gather(found.groups[cells]))
