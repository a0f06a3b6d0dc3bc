"""What is kept of how a graph was learned, and what it adds to the graph's report."""

import math
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats
from models_app.compute.errors import InputError, listed
from models_app.compute.graph.model import Graph, LogLinearFactor, TableFactor
from models_app.intake.bins import cuts_of
from models_app.report import Public, Report, Sheet
from models_app.wording import counted

_MOST_UNSEEN_LISTED = 10_000
_SHAKY = 0.5


@dataclass(frozen=True)
class Learned:
    """log_likelihood: of the rows, given their `inputs` where there are any.

    searched: whether the edges were found rather than given. closest: the edge whose ends say most about each other.
    strength: for each edge, the share of the resamples that have it either way round. forward: and as it points.
    notes: on the rows and columns, which visitors do not see.
    """

    rows: int
    rows_with_gaps: int
    log_likelihood: float
    iterations: int
    converged: bool
    exact: bool
    searched: bool
    closest: int | None
    resamples: int = 0
    strength: Floats | None = None
    forward: Floats | None = None
    inputs: tuple[str, ...] = ()
    recode: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def check_learned(graph: Graph, learned: Learned) -> None:
    shares = [part for part in (learned.strength, learned.forward) if part is not None]
    is_edge = learned.closest is None or 0 <= learned.closest < len(graph.edges)
    if not is_edge or learned.rows < 1 or any(part.shape != (len(graph.edges),) for part in shares):
        raise InputError("The record of learning does not match the graph.")


def with_learning(report: Report, graph: Graph, learned: Learned) -> Report:
    summary: dict[str, Any] = {
        "log_likelihood": learned.log_likelihood,
        "rows_used": learned.rows,
        "rows_with_gaps": learned.rows_with_gaps,
        "iterations": learned.iterations,
        "converged": learned.converged,
        **({"inputs": list(learned.inputs)} if learned.inputs else {}),
    }
    if graph.directed:
        summary["bic"] = report.summary["parameters"] * math.log(learned.rows) - 2 * learned.log_likelihood
    tables = (
        report.tables | _edge_strengths(report.tables["edges"], graph, learned) | _unseen_rows(graph) | _weights(graph)
    )
    return replace(
        report,
        finding=Public(_finding(graph, learned)),
        summary=report.summary | summary,
        public_summary=report.public_summary | set(summary),
        key_figures={"rows_used": "Rows learned from", **report.key_figures},
        tables=tables,
        notes=[*learned.notes, *map(Public, _notes(graph, learned)), *report.notes],
    )


def _finding(graph: Graph, learned: Learned) -> str:
    kind = "Bayesian network" if graph.directed else f"{'conditional' if learned.inputs else 'Markov'} random field"
    start = f"A {kind} of {counted(len(graph.names), 'variable')}, learned from {counted(learned.rows, 'row')}"
    if learned.closest is None:
        return f"{start}, which show no link between any two." if learned.searched else f"{start}."
    one, other = (graph.names[end] for end in sorted(graph.edges[learned.closest]))
    return f"{start}. Its closest link is between {one} and {other}."


def _notes(graph: Graph, learned: Learned) -> list[str]:
    binned = [name for name, states in zip(graph.names, graph.states, strict=True) if cuts_of(states)]
    unseen = sum(int(factor.unseen.sum()) for factor in _marked(graph))
    shaky = 0 if learned.strength is None else int((learned.strength < _SHAKY).sum())
    notes = {
        f"The numbers in {listed(binned)} are grouped into ranges. New rows may still give them as numbers.": binned,
        f"Cells are missing in {counted(learned.rows_with_gaps, 'row')}. None was dropped: the graph itself "
        "estimates what is missing.": learned.rows_with_gaps,
        "An arrow shows that two variables depend on each other. It need not point from cause to effect.": (
            learned.searched and graph.directed and len(graph.edges)
        ),
        f"The thicker an edge, the more often it came back in {counted(learned.resamples, 'resample')} of the rows."
        + f" {counted(shaky, 'edge')} did so less than half the time." * bool(shaky): (
            learned.resamples and len(graph.edges)
        ),
        f"No data fell in {counted(unseen, 'row')} of the tables, where the probabilities are a guess.": unseen,
        f"It is fitted to predict the other variables from {listed(learned.inputs)}, so observe those.": learned.inputs,
        f"The fit had not settled after {counted(learned.iterations, 'round')}. More smoothing would help it to.": (
            not learned.converged
        ),
        "The graph is too densely connected to fit exactly, so its tables and log-likelihood are approximate.": (
            not learned.exact
        ),
    }
    return [note for note, applies in notes.items() if applies]


def _edge_strengths(edges: Sheet, graph: Graph, learned: Learned) -> dict[str, Sheet]:
    if learned.strength is None or learned.forward is None:
        return {}
    columns = {"strength": learned.strength}
    caption = "Strength is the share of resamples in which the edge was found."
    if graph.directed:
        columns["direction"] = learned.forward / np.where(learned.strength > 0, learned.strength, np.nan)
        caption += " Direction is the share of those in which it pointed this way."
    frame = edges.frame.hstack(pl.DataFrame(columns, nan_to_null=True))
    return {"edges": replace(edges, frame=frame, caption=caption)}


def _marked(graph: Graph) -> list[Any]:
    return [factor for factor in graph.factors if isinstance(factor, TableFactor) and factor.unseen is not None]


def _unseen_rows(graph: Graph) -> dict[str, Sheet]:
    def spelled(scope: tuple[int, ...], row: list[int]) -> str:
        return ", ".join(
            f"{graph.names[at]} = {graph.states[at][state]}" for at, state in zip(scope, row, strict=False)
        )

    found = (
        (graph.names[factor.scope[-1]], spelled(factor.scope, row))
        for factor in _marked(graph)
        for row in np.argwhere(factor.unseen)[:_MOST_UNSEEN_LISTED].tolist()
    )
    if not (rows := list(islice(found, _MOST_UNSEEN_LISTED))):
        return {}
    caption = "No case had these parents' states, so the probabilities there are a guess."
    caption += f" These are the first {len(rows):,}." * (len(rows) == _MOST_UNSEEN_LISTED)
    frame = pl.DataFrame(rows, ["variable", "given"], orient="row")
    return {"without_data": Sheet(frame, "Table rows without data", caption, public=True)}


def _weights(graph: Graph) -> dict[str, Sheet]:
    rows = [
        (", ".join(graph.names[variable] for variable in factor.scope), feature.name, feature.weight)
        for factor in graph.factors
        if isinstance(factor, LogLinearFactor) and not graph.directed
        for feature in factor.features
    ]
    frame = pl.DataFrame(rows, ["factor", "feature", "weight"], orient="row")
    return {"weights": Sheet(frame, "Learned weights", public=True)} if rows else {}
