"""Holds a chain against its own data: is its memory long enough, and do its forecasts come true?"""

from typing import Any

import numpy as np
import polars as pl

from models_app.compute.chain.counting import count_contexts
from models_app.compute.chain.horizons import check_horizons
from models_app.compute.chain.inference import Fit, Test, compare_orders, longest_runs
from models_app.compute.errors import quoted
from models_app.figures.curve import Line, curves
from models_app.kinds.chains.evidence import Evidence
from models_app.kinds.chains.fitting import highest_comparable_order
from models_app.report import Chart, Report, Sheet
from models_app.wording import counted

_HORIZONS = {"month": (2, 3, 6, 12), "quarter": (2, 3, 4, 8), "day": (2, 3, 7, 14), "hour": (2, 3, 6, 24)}
_USUAL_HORIZONS = (2, 3, 5, 10)
_MOST_CHECKED_STATES = 20
_MOST_LINES = 4
_LEAST_PAIRS = 30
_MOST_RUNS_TO_LENGTHEN = 200_000
_LEAST_MOVES_A_PARAMETER = 5


def verdict(name: str, title: str, holds: bool, text: str) -> dict[str, Any]:
    """The fields of a Report that give one check's result in plain words. A failed check is also a note."""
    return {"page": {f"{name}_check": {"title": title, "holds": holds, "text": text}}, "notes": [] if holds else [text]}


def move_name(source: str, target: str) -> str:
    return f"stay in {source}" if source == target else f"{source} → {target}"


def _compared_orders(evidence: Evidence) -> tuple[list[Fit], list[Test]]:
    chain, paths = evidence.chain, evidence.paths
    was_chosen, states = chain.settings.order_was_chosen, len(chain.states)
    highest = highest_comparable_order(paths, states) if was_chosen else chain.order + 1
    counts = chain.counts
    if was_chosen or len(counts.counts) <= _MOST_RUNS_TO_LENGTHEN:
        longer = count_contexts(paths.codes, paths.offsets, states, highest, paths.weights)
        counts = longer if len(longest_runs(longer)) else counts
    return compare_orders(counts, evidence.scale)


def describe_order(evidence: Evidence) -> Report:
    chain = evidence.chain
    fits, tests = chain.compared[0] if chain.compared else _compared_orders(evidence)
    frame = pl.DataFrame(
        {
            **{name: [getattr(fit, name) for fit in fits] for name in ("order", "observations", "log_likelihood")},
            **{name: [getattr(fit, name) for fit in fits] for name in ("parameters", "aic", "bic")},
            "statistic": [None, *(test.statistic for test in tests)],
            "degrees_of_freedom": [None, *(test.freedom for test in tests)],
            "p_value": [None, *(test.p_value for test in tests)],
            "chosen": [fit.order == chain.order for fit in fits],
        }
    )
    caption = "All are judged on the same moves, and a lower BIC is better. A p-value tests against the order below."
    if any(test.thin for test in tests):
        caption += " The counts are thin, so the p-values are rough."
    best = min(fits, key=lambda fit: fit.bic).order
    holds, text = _judge_order(chain.order, best, fits, tests)
    line = Line("BIC", frame["order"].to_numpy(), frame["bic"].to_numpy())
    chart = Chart(curves([line], "Order", "BIC (lower is better)", chosen=chain.order), "Which order fits best", text)
    return Report(
        summary={"best_order": best, "order_p_value": tests[chain.order].p_value if chain.order < len(tests) else None},
        tables={"orders": Sheet(frame, "Orders compared", caption)},
        figures={"orders": chart} if chain.settings.order_was_chosen else {},
        **verdict("order", "Does the data support this order?", holds, text),
    )


def _judge_order(order: int, best: int, fits: list[Fit], tests: list[Test]) -> tuple[bool, str]:
    if best > order:
        return False, f"What came earlier matters too: order {best} fits the data better than order {order}."
    if best < order and fits[order].observations < _LEAST_MOVES_A_PARAMETER * fits[order].parameters:
        return False, "There are few moves for so many possible ones, so most probabilities are rough."
    if best < order:
        simpler = f"order {best}" if best else "a chain with no memory at all"
        return False, f"The data does not call for order {order}: for its size, {simpler} fits better."
    if order == len(tests):
        return True, f"Order {order} fits better than any below it. There is too little data to try a higher one."
    if tests[order].p_value < 0.001:
        return True, f"Earlier states do tell something more, but too little to pay for the size of order {order + 1}."
    return True, f"Order {order} fits best of those from 0 to {len(tests)}, allowing for their sizes."


def describe_horizons(evidence: Evidence) -> Report:
    chain, paths = evidence.chain, evidence.paths
    shown, step = chain.commonest(_MOST_CHECKED_STATES), chain.reading.step
    steps = np.array(_HORIZONS.get(step, _USUAL_HORIZONS))
    found = check_horizons(
        chain.walk, evidence.trace, paths.codes, paths.offsets, paths.weights, shown, steps, chain.endings > 0
    )
    disagrees = found.disagreements(evidence.scale)
    cells = np.nonzero((found.observed > 0) | (found.predicted > 0) & (found.pairs > 0))
    if found.pairs[0].sum() * evidence.scale < _LEAST_PAIRS:
        return Report()
    frame = pl.DataFrame(
        {
            "steps": steps[cells[0]],
            "from": chain.names.gather(shown[cells[1]]),
            "to": chain.names.gather(shown[cells[2]]),
            "cases": found.pairs[cells[0], cells[1], 0],
            "observed": found.observed[cells],
            "forecast": found.predicted[cells],
            "disagrees": disagrees[cells],
        }
    )
    apart = np.nan_to_num(np.abs(found.observed - found.predicted))
    # Of two moves that are equally far off, that of staying put is the easier to grasp.
    interest = (apart + 1e-6 * np.eye(len(shown))) * (disagrees if disagrees.any() else np.sqrt(found.pairs))
    horizon, source, target = np.unravel_index(interest.argmax(), apart.shape)
    text = f"Forecasts up to {counted(steps[cells[0].max()], step)} ahead agree with what happened, within chance."
    if disagrees.any():
        cell = horizon, source, target
        where = "still there" if source == target else f"in {quoted(chain.states[shown[target]])}"
        text = (
            f"Longer forecasts disagree with the data: {counted(steps[horizon], step)} after "
            f"{quoted(chain.states[shown[source]])}, {found.observed[cell]:.0%} were {where}, "
            f"where the chain says {found.predicted[cell]:.0%}."
        )

    lines = []
    widest = interest.max(axis=0)
    for origin in np.argsort(-widest.max(axis=1), kind="stable")[:_MOST_LINES]:
        if not found.pairs[:, origin].any():
            continue
        end = widest[origin].argmax()
        name = move_name(*chain.named(shown[[origin, end]]))
        lines.append(Line(name, steps, found.observed[:, origin, end], int(shown[origin])))
        lines.append(Line(f"{name}, forecast", steps, found.predicted[:, origin, end], int(shown[origin]), dashed=True))
    figure = curves(lines, f"{step.capitalize()}s later", "Share", percentages=True)
    for trace in figure["data"][1::2]:
        trace["showlegend"] = False
    caption = "Solid lines are what happened, and dotted ones the forecast, where the two differ most."
    return Report(
        summary={"forecasts_agree": not disagrees.any()},
        tables={"horizons": Sheet(frame, "Forecasts against the data", f"For the {len(shown)} commonest states.")},
        figures={"horizons": Chart(figure, "Forecasts against the data", caption)},
        **verdict("horizon", "Do its forecasts come true?", not disagrees.any(), text),
    )
