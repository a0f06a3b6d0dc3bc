"""Draws new sequences from a chain."""

import numpy as np
import polars as pl

from models_app.compute.chain.forecast import MOST_CELLS, simulate
from models_app.compute.errors import InputError
from models_app.kinds.chains.model import Chain
from models_app.kinds.chains.origins import beginning, given_origin
from models_app.kinds.chains.parts import public
from models_app.kinds.contract import Cost, Inputs
from models_app.report import Report, Sheet
from models_app.wording import counted

_MOST_WRITTEN = 20


def estimate_simulation(chain: Chain, inputs: Inputs) -> Cost:
    steps = min(inputs.options["length"] * inputs.options["rows"], MOST_CELLS)
    grouping = chain.data.steps * 1e-7 if chain.data and inputs.options.get("within") else 0
    return Cost(steps * 2e-7 + len(chain.counts.counts) * 2e-8 + grouping, steps * 80)


def answer_simulation(chain: Chain, inputs: Inputs) -> Report:
    """A given start or history is the present, so the sample begins with the step after it."""
    options = inputs.options
    chain, count, length = chain.within(inputs), options["rows"], options["length"]
    if count * length > MOST_CELLS:
        raise InputError(f"That is {count * length:,} steps in all, past the limit of {MOST_CELLS:,}.", "length")
    given = given_origin(chain, inputs)
    origin = given or beginning(chain, inputs.sees_rows)
    first = chain.walk.step(origin.now) if given else origin.now
    states = simulate(chain.walk, first, count, length, chain.endings, options["seed"])
    sequences, steps = np.nonzero(states >= 0)
    frame = pl.DataFrame(
        {"sequence": sequences + 1, "step": steps + 1, "state": chain.names.gather(states[sequences, steps])}
    )
    drawn = states[0][states[0] >= 0]
    written = " > ".join(chain.named(drawn[:_MOST_WRITTEN])) + (" > …" if len(drawn) > _MOST_WRITTEN else "")
    report = Report(
        written if count == 1 else f"The first of {counted(count, 'sequence')}: {written}",
        {"sequences": count, "rows": len(frame)},
        tables={"sample": Sheet(frame, "Sample")},
        notes=origin.notes,
    )
    return public(report, not origin.shows_rows)
