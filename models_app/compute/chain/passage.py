"""Whether, and how soon, a set of states is reached."""

from dataclasses import dataclass

import numpy as np

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.compute.chain.solving import Transient
from models_app.compute.chain.structure import reaching
from models_app.compute.chain.walk import Walk


@dataclass(frozen=True)
class Passage:
    """All are (states,). `steps` is the mean among the walks that arrive, and NaN where none does."""

    probability: Floats
    steps: Floats
    certain: Bools


def passage(walk: Walk, targets: Ints, avoided: Ints) -> tuple[Passage, Passage]:
    """Reaching a target before any avoided state: counting a walk that starts there, and only after a first step."""
    graph, ticks, arrived = walk.linked, walk.ticks, walk.nodes_in(targets)
    free = ~arrived & ~walk.nodes_in(avoided)
    possible = reaching(graph, arrived, free)
    may_fail = reaching(graph, ~possible, free)
    between = possible & ~arrived
    system = Transient(graph, between)

    probability = possible.astype(np.float64)
    if (between & may_fail).any():
        solved = np.minimum(system.gathered((graph @ arrived.astype(np.float64))[between]), 1)
        probability[between] = np.where(may_fail[between], solved, 1)
    weighted_steps = np.zeros(len(ticks))
    weighted_steps[between] = system.gathered((ticks * probability)[between])

    sure_again = graph @ may_fail.astype(np.float64) == 0
    again = np.where(sure_again, 1, graph @ probability)
    first = slice(walk.states)
    with np.errstate(invalid="ignore", divide="ignore"):
        return (
            Passage(probability[first], (weighted_steps / probability)[first], ~may_fail[first]),
            Passage(again[first], (1 + graph @ weighted_steps / again)[first], sure_again[first]),
        )
