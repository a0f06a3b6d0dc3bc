"""Which observation would tell most about a target, and which numbers its probability hangs on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from heapq import nlargest

import numpy as np
from scipy.special import entr

from models_app.compute.arrays import Floats
from models_app.compute.graph.answers import Approximation, least_settled
from models_app.compute.graph.engine import Engine
from models_app.compute.graph.evidence import NO_EVIDENCE, Evidence
from models_app.compute.graph.model import LogLinearFactor, NoisyFactor
from models_app.compute.graph.problem import wanted

LEAK = -1
_NOISE = 1e-12


@dataclass(frozen=True)
class Information:
    """gains: for each variable, its mutual information with the target, of whose `entropy` it is a part. In nats."""

    gains: Floats
    entropy: float
    approximation: Approximation | None


@dataclass(frozen=True)
class Sensitivity:
    """How the answer moves with one number of a factor. The rest of its row makes room in proportion.

    cell: the number's index in its table. It is empty for a weight.
    cause: in a noisy node, the parent's position or LEAK. In a log-linear factor, the feature's position.
    low, high: the answer with a probability at 0 and 1, or a potential at 0 and without bound. NaN for a weight.
    """

    factor: int
    cell: tuple[int, ...]
    cause: int | None
    value: float
    derivative: float
    low: float
    high: float
    approximation: Approximation | None = None


def information(engine: Engine, target: int, evidence: Evidence = NO_EVIDENCE) -> Information:
    sizes = engine.graph.sizes
    joint, approximation = engine.joints(
        engine.pose(evidence), [target], wanted(engine.potentials.sizes, range(len(sizes)))
    )
    entropy = float(entr(joint[:, : sizes[0]].sum(axis=1)).sum())
    gains = entropy + np.add.reduceat(entr(joint.sum(axis=0)) - entr(joint).sum(axis=0), np.cumsum(sizes) - sizes)
    return Information(np.where(gains > _NOISE, np.minimum(gains, entropy), 0.0), entropy, approximation)


def sensitivity(
    engine: Engine, target: int, state: int, evidence: Evidence = NO_EVIDENCE, most: int = 20
) -> list[Sensitivity]:
    """The numbers to which P(target = state | evidence) is most sensitive, most first.

    The answer is a ratio of two linear functions of any one number (Kjærulff and van der Gaag 2000), so two passes
    give them all. A probability of exactly 0 or 1 is logic rather than an estimate, and is left out.
    """
    problem = engine.pose(evidence, [target])
    overall = engine.solved(problem, wanted(engine.potentials.sizes, [target]), counted=True)
    answer = float(overall.marginals[0, state])
    if not 0 < answer < 1:
        return []
    within = problem.solve(rows=problem.rows([target], np.array([[state]])), weights=np.array([answer]))
    masses = np.stack([within.counts, overall.counts])
    ignored = engine.barren(evidence, [target]) | set(evidence.do) if engine.graph.directed else set()
    found = (
        ranked
        for position, factor in enumerate(engine.graph.factors)
        if factor.scope[-1] not in ignored
        for ranked in _of_factor(engine, position, answer, masses, most)
    )
    approximation = least_settled([overall.approximation, within.approximation])
    return [replace(one, approximation=approximation) for _, one in nlargest(most, found, key=lambda pair: pair[0])]


def _of_factor(
    engine: Engine, position: int, answer: float, masses: Floats, most: int
) -> Iterator[tuple[float, Sensitivity]]:
    """masses: (2, cells), the probability of each cell with the target's state, and of the cell alone."""
    graph, potentials = engine.graph, engine.potentials
    factor = graph.factors[position]
    tables = [np.stack([potentials.cells(mass, table) for mass in masses]) for table in potentials.tables_of[position]]
    if isinstance(factor, LogLinearFactor):
        pull = tables[0][0] - answer * tables[0][1]
        if graph.directed:
            pull -= graph.table(factor) * pull.sum(axis=-1, keepdims=True)
        for index, feature in enumerate(factor.features):
            if abs(slope := float(np.sum(pull * feature.values))) > _NOISE * answer:
                yield abs(slope), Sensitivity(position, (), index, feature.weight, slope, np.nan, np.nan)
        return
    parts: list[tuple[int | None, Floats, Floats]] = (
        [(None, graph.table(factor), tables[0])] if not isinstance(factor, NoisyFactor) else _causes(factor, tables)
    )
    for cause, values, mass in parts:
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            ranks, slopes, low, high = (_of_probabilities if graph.directed else _of_potentials)(values, mass, answer)
        for flat in np.argsort(-ranks, axis=None, kind="stable")[:most]:
            cell = tuple(map(int, np.unravel_index(flat, values.shape)))
            if ranks[cell] > _NOISE * answer:
                numbers = (float(part[cell]) for part in (values, slopes, low, high))
                yield float(ranks[cell]), Sensitivity(position, cell, cause, *numbers)  # type: ignore[arg-type]


def _causes(factor: NoisyFactor, links: list[Floats]) -> list[tuple[int | None, Floats, Floats]]:
    """The leak and each cause, with the masses of its own cells."""
    parts: list[tuple[int | None, Floats, Floats]] = [(LEAK, factor.leak, links[0])]
    for index, (cause, mass) in enumerate(zip(factor.causes, links[1:], strict=True)):
        link = factor.link(cause)
        per_unit = np.divide(mass, link, out=np.zeros_like(mass), where=link > 0)
        parts.append((index, cause, cause * np.einsum("mapc,abc->mpb", per_unit, factor.strongest())))
    return parts


def _of_probabilities(values: Floats, mass: Floats, answer: float) -> tuple[Floats, Floats, Floats, Floats]:
    """For each cell: its rank, the derivative, and the answer at each end of its range."""
    slope = mass / values - (mass.sum(axis=-1, keepdims=True) - mass) / (1 - values)
    at_zero = np.reshape([answer, 1.0], (2, *[1] * values.ndim)) - values * slope
    derivative = slope[0] - answer * slope[1]
    free = (values > 0) & (values < 1)
    if values.shape[-1] == 2:
        free[..., 0] = False  # It mirrors the other.
    return np.where(free, np.abs(derivative), 0.0), derivative, _ratio(at_zero, answer), _ratio(at_zero + slope, answer)


def _of_potentials(values: Floats, mass: Floats, answer: float) -> tuple[Floats, Floats, Floats, Floats]:
    """A potential has no natural scale, so it ranks by the effect of a change in proportion to itself."""
    pull = mass[0] - answer * mass[1]
    return np.abs(pull), pull / values, _ratio(np.stack([answer - mass[0], 1 - mass[1]]), answer), _ratio(mass, answer)


def _ratio(mass: Floats, answer: float) -> Floats:
    """Where the evidence itself would become impossible, the answer does not move on the way there."""
    return np.where(mass[1] > _NOISE, np.clip(mass[0] / mass[1], 0, 1), answer)
