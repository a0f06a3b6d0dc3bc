"""What the answers about a graph share."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from models_app.compute.graph.answers import Approximation
from models_app.kinds.graphs.model import Network
from models_app.report import Chart, Figure, Public, Report, Sheet
from models_app.wording import counted, number


def accuracy(approximation: Approximation | None) -> tuple[dict[str, Any], list[str]]:
    """The part of a summary that says whether an answer is exact, and the note that goes with it."""
    if approximation is None:
        return {"exact": True}, []
    steps, residual = counted(approximation.iterations, "iteration"), number(approximation.residual)
    outcome = f"converged after {steps}" if approximation.converged else f"did not converge in {steps}, so take care"
    note = (
        f"This is approximate, since the graph is too densely joined for an exact answer. The method, "
        f"{approximation.method}, {outcome} (last change {residual})."
    )
    return {"exact": False, **vars(approximation)}, [note]


def answer(
    finding: str,
    summary: dict[str, Any],
    tables: dict[str, tuple[str, pl.DataFrame]],
    figures: dict[str, tuple[str, str, Figure]] | None = None,
    notes: Sequence[str] = (),
    page: dict[str, Any] | None = None,
) -> Report:
    """A report that visitors may see whole, since no answer draws on fitted rows.

    tables: each with its title. figures: each with its title and its caption.
    """
    return Report(
        finding=Public(finding),
        summary=summary,
        public_summary=frozenset(summary),
        tables={name: Sheet(frame, title, public=True) for name, (title, frame) in tables.items()},
        figures={
            name: Chart(figure, title, caption, public=True)
            for name, (title, caption, figure) in (figures or {}).items()
        },
        notes=[Public(note) for note in notes],
        page=page or {},
    )


def variable_frame(network: Network, variables: Sequence[int], **columns: Any) -> pl.DataFrame:
    """A row for each variable, with the name to show for it where the graph has those."""
    shown = {"name": pl.Series(map(network.label, variables), dtype=pl.String)} if network.labels else {}
    return pl.DataFrame({"variable": pl.Series(network.names(variables), dtype=pl.String), **shown, **columns})


def combinations_frame(network: Network, variables: Sequence[int], columns: dict[str, Any]) -> pl.DataFrame:
    """A row for each combination of the variables' states, with the last changing fastest, and then `columns`."""
    graph, shape = network.graph, network.graph.shape(variables)
    codes = np.unravel_index(np.arange(math.prod(shape)), shape) if variables else ()
    states = {}
    for variable, code in zip(variables, codes, strict=True):
        name = graph.names[variable]
        states[f"{name} (state)" if name in columns else name] = pl.Series(graph.states[variable]).gather(code)
    return pl.DataFrame({**states, **columns})


def spoken(network: Network, variables: Sequence[int], most: int = 6) -> str:
    """As in "a, b and c"."""
    *first, last = [network.label(variable) for variable in variables[:most]]
    if len(variables) > most:
        first, last = [*first, last], f"{len(variables) - most:,} more"
    return f"{', '.join(first)} and {last}" if first else last
