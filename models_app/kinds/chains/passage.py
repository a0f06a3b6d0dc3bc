"""Answers whether a state will be reached, and how soon."""

import numpy as np
import polars as pl

from models_app.compute.chain.passage import passage
from models_app.compute.errors import InputError, quoted
from models_app.figures.bars import MOST_BARS, bars
from models_app.kinds.chains.model import Chain
from models_app.kinds.chains.origins import beginning
from models_app.kinds.chains.parts import public
from models_app.kinds.contract import Cost, Inputs
from models_app.report import Chart, Report, Sheet
from models_app.wording import counted, number, percent


def estimate_passage(chain: Chain, inputs: Inputs) -> Cost:
    runs = len(chain.counts.counts)
    grouping = chain.data.steps * 1e-7 if chain.data and inputs.options.get("within") else 0
    return Cost(0.005 + runs * 2e-6 + min(len(chain.states), 700) ** 3 * 3e-10 + grouping, runs * 400)


def answer_passage(chain: Chain, inputs: Inputs) -> Report:
    options = inputs.options
    chain = chain.within(inputs)
    targets = np.unique([chain.code(state, "target") for state in options["target"]])
    avoided = np.array([chain.code(state, "avoid") for state in options.get("avoid", ())], np.int64)
    if np.isin(avoided, targets).any():
        raise InputError("A target cannot also be a state to avoid.", "avoid")
    first, again = passage(chain.walk, targets, avoided)
    frame = pl.DataFrame(
        {
            "state": chain.names,
            "probability": first.probability,
            "mean_steps": np.where(first.certain, first.steps, np.nan),
            "mean_steps_if_reached": first.steps,
        }
    ).fill_nan(None)

    step, origin = chain.reading.step, beginning(chain, sees_rows=False)
    shares = origin.now[: len(chain.states)]
    if not chain.endings:
        elsewhere = chain.shares * ~np.isin(np.arange(len(shares)), targets)
        shares = elsewhere if elsewhere.any() else chain.shares
    chance = float(shares @ first.probability / shares.sum())
    wait = (
        float(shares @ np.nan_to_num(first.probability * first.steps) / (shares.sum() * chance)) if chance else np.nan
    )
    goal = " or ".join(map(quoted, chain.named(targets))) if len(targets) < 4 else "a target"
    words = (
        origin.words
        if chain.endings
        else "From the other states, mixed as in the data"
        if chain.data
        else "From any other state alike"
    )
    finding = f"{words}, {goal} is never reached."
    if chance:
        after = counted(round(wait, 1), step)
        finding = f"{words}, the chance of reaching {goal} is {percent(chance)}, after {after} on average."
    summary = {"probability": chance, "mean_steps_if_reached": wait, "step": step}
    if len(targets) == 1:
        (target,) = targets
        summary["return_probability"] = float(again.probability[target])
        summary["mean_return_steps"] = float(again.steps[target]) if again.certain[target] else np.nan

    notes = []
    if not first.certain.all():
        notes.append("Where the target may be missed there is no mean time, only one among those that get there.")
    if len(chain.never_left) and not chain.settings.smoothing:
        notes.append("A state that was never left in the data is taken to stay where it is.")
    shown = np.setdiff1d(
        chain.commonest(MOST_BARS), [*targets, *range(len(chain.states) - chain.endings, len(chain.states))]
    )
    certain = first.certain[shown].all()
    values = (first.steps if certain else first.probability)[shown]
    order = np.argsort(values if certain else -values, kind="stable")
    title = f"{step.capitalize()}s to get there" if certain else "Chance of getting there"
    figure = bars(
        chain.named(shown[order]),
        {title: values[order]},
        written=number if certain else percent,
        colours=shown[order].tolist(),
    )
    caption = "From each state." if len(chain.states) <= MOST_BARS else "From each of the commonest states."
    figures = {"passage": Chart(figure, title, caption)} if len(shown) else {}
    return public(
        Report(
            finding,
            summary,
            tables={"passage": Sheet(frame, "From each state", f"Times are in {step}s.")},
            figures=figures,
            notes=notes,
        )
    )
