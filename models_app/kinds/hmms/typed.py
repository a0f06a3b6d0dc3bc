"""A model from the numbers that someone typed."""

from typing import Any

import numpy as np

from models_app.compute.arrays import Floats
from models_app.compute.errors import InputError, listed, quoted, unknown
from models_app.compute.hmm.categorical import Categorical
from models_app.compute.hmm.gaussian import LARGEST_VALUE, Gaussian
from models_app.compute.hmm.model import Hmm
from models_app.compute.hmm.poisson import LARGEST_COUNT, Poisson
from models_app.kinds.hmms.model import MOST_STATES, HiddenModel
from models_app.kinds.hmms.options import MOST_COLUMNS
from models_app.kinds.probabilities import distribution_over, parse_probability

Rows = dict[str, dict[str, Any]]


def typed_model(options: dict[str, Any]) -> HiddenModel:
    states, given = tuple(options["matrix"]), options["emissions"]
    if not 1 <= len(states) <= MOST_STATES:
        raise InputError(f"Give from 1 to {MOST_STATES} states.", "matrix")
    for state in (state for state in given if state not in states):
        raise unknown("state", state, states, "emissions")
    if lacking := [state for state in states if not given.get(state)]:
        raise InputError(f"Say what {listed(lacking)} shows.", "emissions")
    rows = {state: given[state] for state in states}
    transitions = np.array(
        [
            distribution_over(states, row, f"The moves from {quoted(state)}", "matrix")
            for state, row in options["matrix"].items()
        ]
    )
    start = options.get("start") or dict.fromkeys(states, 1 / len(states))
    chain = distribution_over(states, start, "The chances of starting", "start"), transitions

    headings = tuple(dict.fromkeys(heading for row in rows.values() for heading in row))
    endings = {heading.lower().rpartition(" ")[2] for heading in headings}
    implied = (
        "poisson"
        if endings == {"rate"} and len(headings) == 1
        else "gaussian"
        if endings == {"mean", "sd"}
        else "categorical"
    )
    emission = implied if options["emission"] == "auto" else options["emission"]
    if emission == "categorical":
        return HiddenModel(Hmm(*chain, _categorical(rows, headings)), "typed", states, ("symbol",), headings)
    if emission != implied:
        wanted = "one column, `rate`" if emission == "poisson" else "the columns `mean` and `sd`"
        raise InputError(f"This emission takes {wanted}.", "emissions")
    if emission == "poisson":
        return HiddenModel(
            Hmm(*chain, Poisson(_numbers(rows, headings[0], 0, LARGEST_COUNT))), "typed", states, ("count",)
        )
    columns, gaussian = _gaussian(rows, headings)
    return HiddenModel(Hmm(*chain, gaussian), "typed", states, columns)


def _categorical(rows: Rows, symbols: tuple[str, ...]) -> Categorical:
    def chances(state: str) -> Floats:
        try:
            row = {symbol: parse_probability(cell) for symbol, cell in rows[state].items() if cell not in ("", None)}
        except InputError as error:
            raise InputError(f"In the row of {quoted(state)}: {error.message}", "emissions") from None
        return distribution_over(symbols, row, f"The chances of what {quoted(state)} shows", "emissions")

    return Categorical(np.array([chances(state) for state in rows]))


def _gaussian(rows: Rows, headings: tuple[str, ...]) -> tuple[tuple[str, ...], Gaussian]:
    """Several columns are headed as in `height mean` and `height sd`."""
    spelt = {(name, ending.lower()): heading for heading in headings for name, _, ending in [heading.rpartition(" ")]}
    names = tuple(dict.fromkeys(name for name, _ in spelt))
    if len(names) > MOST_COLUMNS:
        raise InputError(f"Give at most {MOST_COLUMNS} columns of measurements.", "emissions")
    means, sds = (
        np.column_stack(
            [_numbers(rows, spelt.get((name, part), f"{name} {part}"), low, LARGEST_VALUE) for name in names]
        )
        for part, low in (("mean", -LARGEST_VALUE), ("sd", 1 / LARGEST_VALUE))
    )
    covariances = np.eye(len(names)) * sds[:, None] ** 2
    return tuple(name or "value" for name in names), Gaussian(means, covariances, sds.min(axis=0))


def _numbers(rows: Rows, heading: str, low: float, high: float) -> Floats:
    values = []
    for state, row in rows.items():
        try:
            values.append(float(str(row.get(heading)).replace(",", ".").replace("−", "-")))
        except ValueError:
            values.append(np.nan)
        if not low <= values[-1] <= high:
            wanted = "a number" if low < 0 else "a number above 0" if low else f"a number from 0 to {high:,.0f}"
            raise InputError(f"The {quoted(heading)} of {quoted(state)} must be {wanted}.", "emissions")
    return np.array(values)
