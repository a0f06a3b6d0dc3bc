"""What becomes of a chain in the long run, and what each state is like."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from models_app.compute.arrays import Floats, Ints
from models_app.compute.chain.solving import UnsolvedError
from models_app.compute.chain.structure import Classes, absorption, entropy_rates, find_classes, stationary
from models_app.compute.errors import quoted
from models_app.figures.bars import MOST_BARS, bars
from models_app.kinds.chains.model import Chain
from models_app.kinds.chains.parts import only
from models_app.report import Chart, Report, Sheet
from models_app.wording import counted, percent

_MOST_ABSORBING_CLASSES = 10


def describe_long_run(chain: Chain) -> Report:
    walk, classes = chain.walk, find_classes(chain.walk)
    sizes = np.bincount(classes.of[: walk.nodes], chain.shares[walk.state_of])[: classes.closed]
    wanted = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_ABSORBING_CLASSES])
    notes = []
    try:
        shares = stationary(walk, classes)
        chances, waits = absorption(walk, classes, wanted)
    except UnsolvedError as error:
        shares, waits = np.full(walk.nodes, np.nan), np.full(walk.states, np.nan)
        chances = np.full((walk.states, len(wanted)), np.nan)
        notes.append(f"{error.message} Its long-run figures are left empty.")

    recurrent = np.flatnonzero(classes.recurrent[: walk.nodes])
    settled = (
        pl.DataFrame(
            {"class": classes.of[recurrent] + 1, "code": walk.state_of[recurrent], "probability": shares[recurrent]}
        )
        .group_by("class", "code")
        .agg(pl.col("probability").sum())
        .sort("class", "code")
    )
    rates, periods = entropy_rates(walk, classes, shares), classes.periods[: classes.closed]
    summary: dict[str, Any] = {
        "closed_classes": classes.closed,
        "irreducible": classes.closed == 1 and len(settled) == walk.states,
        "period": int(periods[0]) if classes.closed == 1 else None,
        "has_limit": bool(np.all(periods == 1)),
        "entropy_rate": float(rates[0]) if classes.closed == 1 else None,
    }
    if not summary["has_limit"]:
        notes.append(
            f"The chain goes round a cycle of {counted(periods.max(), chain.reading.step)}, so a forecast never "
            "settles. The stationary distribution is its average over time."
        )
    if classes.closed > max(1, chain.endings):
        notes.append(
            f"There are {classes.closed:,} closed classes, which are sets of states that are never left once entered. "
            "Each has a stationary distribution of its own, and no one long run or entropy rate holds for all."
        )

    states = _states(chain, classes, settled, waits)
    named = settled.select("class", state=chain.names.gather(settled["code"]), probability="probability")
    tables = {
        "states": Sheet(states, "States", f"Stays, returns and waits are in {chain.reading.step}s, on average."),
        "stationary": Sheet(named, "Stationary distribution", "The long-run share of each state of a closed class."),
        "classes": Sheet(
            _classes(chain, classes, named, rates), "Classes", "Sets of states that can reach each other."
        ),
    }
    if len(passing := np.flatnonzero(states["class"].to_numpy() > classes.closed)):
        caption = "The chance of ending up in each closed class."
        if len(wanted) < classes.closed:
            caption += f" Only the {len(wanted)} commonest are here: ask whether any other is reached."
        frame = _absorption(chain, passing, wanted, chances, tables["classes"].frame["members"])
        tables["absorption"] = Sheet(frame, "Where each state ends up", caption)
    is_single = classes.closed == 1 and len(settled) > 1 and not np.isnan(shares).any()
    return Report(
        finding=_finding(chain, classes, named) if is_single or chain.data is None else "",
        summary=summary,
        tables=tables,
        figures={"stationary": _bars(chain, walk.over_states(shares))} if is_single else {},
        notes=notes,
    )


def _finding(chain: Chain, classes: Classes, named: pl.DataFrame) -> str:
    if classes.closed > 1:
        return f"In the long run the chain is caught in one of {classes.closed:,} closed classes of states."
    _, state, share = named.sort("probability", descending=True, maintain_order=True).row(0)
    if len(named) == 1:
        return f"From any start, the chain ends up in {quoted(state)}."
    if np.allclose(named["probability"], share):
        return f"In the long run, {counted(len(named), 'state')} share the time equally."
    return f"In the long run {quoted(state)} is the commonest state, at {percent(share)} of the time."


def _states(chain: Chain, classes: Classes, settled: pl.DataFrame, waits: Floats) -> pl.DataFrame:
    walk, count = chain.walk, len(chain.states)
    # With a longer memory, a state's own node is passed through once, and its class is that of the contexts it ends.
    own = settled.unique("code", keep="first", maintain_order=True)
    labels, returns = _state_classes(chain, classes), np.full(count, np.nan)
    labels[own["code"]], returns[own["code"]] = own["class"] - 1, 1 / own["probability"]
    onward = sparse.csr_array(walk.moves[:count] @ walk.by_state)
    floor = walk.jump[:count] / count
    leaving = (onward - sparse.diags_array(onward.diagonal())).sum(axis=1) + floor * (count - 1)
    kinds = np.where(leaving == 0, "absorbing", np.where(labels < classes.closed, "recurrent", "transient")).astype(
        object
    )
    kinds[chain.never_left] = "never left"
    likeliest, chance = _row_maxima(onward)
    return pl.DataFrame(
        {
            "state": chain.names,
            **({"share_of_data": chain.shares} if chain.data else {}),
            "likeliest_next": chain.names.gather(likeliest),
            "probability": chance + floor,
            "kind": pl.Series(kinds.tolist()),
            "class": labels + 1,
            "expected_stay": 1 / np.where(leaving > 0, leaving, np.nan),
            "return_time": returns,
            "time_to_absorption": waits,
        }
    ).fill_nan(None)


def _row_maxima(matrix: sparse.csr_array) -> tuple[Ints, Floats]:
    matrix.sort_indices()
    sizes = np.diff(matrix.indptr)
    highest = np.where(sizes > 0, np.maximum.reduceat(np.append(matrix.data, 0), matrix.indptr[:-1]), 0)
    tops = np.append(np.flatnonzero(matrix.data == np.repeat(highest, sizes)), matrix.nnz)
    return np.where(
        sizes > 0, np.append(matrix.indices, 0)[tops[np.searchsorted(tops, matrix.indptr[:-1])]], 0
    ), highest


def _state_classes(chain: Chain, classes: Classes) -> Ints:
    walk = chain.walk
    if walk.nodes == walk.states:
        return classes.of[: walk.states].copy()
    moves = sparse.csr_array(walk.by_state.T @ walk.moves @ walk.by_state)
    by_latest = find_classes(
        type(walk)(walk.states, moves, np.zeros(walk.states), np.arange(walk.states), walk.node_of)
    )
    passing = np.ones(walk.states, np.bool_)
    passing[walk.state_of[classes.recurrent]] = False
    labels = np.zeros(walk.states, np.int64)
    labels[passing] = classes.closed + np.unique(by_latest.of[passing], return_inverse=True)[1]
    return labels


def _classes(chain: Chain, classes: Classes, named: pl.DataFrame, rates: Floats) -> pl.DataFrame:
    labels = pl.DataFrame({"class": _state_classes(chain, classes) + 1, "state": chain.names})
    members = pl.concat([named.select("class", "state"), labels.filter(pl.col("class") > classes.closed)])
    state = pl.col("state")
    frame = members.group_by("class").agg(size=pl.len(), members=state.head(8).str.join(", ")).sort("class")
    index = frame["class"].to_numpy() - 1
    closed = index < classes.closed
    periods = np.where(closed | (chain.walk.nodes == chain.walk.states), classes.periods[index], 0)
    return frame.with_columns(
        members=pl.when(pl.col("size") > 8).then(pl.col("members") + ", …").otherwise("members"),
        closed=closed,
        period=pl.Series(periods).replace(0, None),
        entropy_rate=pl.Series(np.append(rates, np.nan)[np.minimum(index, classes.closed)]).fill_nan(None),
    )


def _absorption(chain: Chain, passing: Ints, wanted: Ints, chances: Floats, members: pl.Series) -> pl.DataFrame:
    rows, columns = np.nonzero(chances[passing])
    return pl.DataFrame(
        {
            "state": chain.names.gather(passing[rows]),
            "class": wanted[columns] + 1,
            "ends_in": members.gather(wanted[columns]),
            "probability": chances[passing[rows], columns],
        }
    )


def _bars(chain: Chain, shares: Floats) -> Chart:
    shown = np.argsort(-shares, kind="stable")[: min(MOST_BARS, int(np.count_nonzero(shares)))]
    caption = f"The share of {chain.reading.step}s spent in each state, once the start is forgotten."
    caption += only(len(shown), int(np.count_nonzero(shares)), "commonest")
    figure = bars(chain.named(shown), {"Share": shares[shown]}, written=percent, colours=chain.colours(shown))
    return Chart(figure, "In the long run", caption)
