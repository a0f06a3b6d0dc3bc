"""Every question of probability that a graph can be asked, answered exactly wherever the budget allows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from math import prod

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.errors import InputError
from models_app.compute.graph.ancestral import draw_downward
from models_app.compute.graph.answers import (
    Approximation,
    Explanation,
    Joint,
    Posterior,
    Predictions,
    Sample,
    Solution,
    least_settled,
)
from models_app.compute.graph.approximate import Propagation
from models_app.compute.graph.climbing import climb
from models_app.compute.graph.compiled import QUICKER_THAN_PLANNING, CompiledGraph
from models_app.compute.graph.evidence import MISSING, NO_EVIDENCE, Evidence
from models_app.compute.graph.exact import JunctionTree
from models_app.compute.graph.model import MAX_SCOPE, Factor, NoisyFactor, TableFactor
from models_app.compute.graph.problem import Problem, Wanted, wanted
from models_app.compute.graph.rows import distinct_rows

MAX_JOINT_CELLS = 2**20

_MOST_EXPANDED_CELLS = 2**22
_MOST_APPROXIMATE_ROWS = 256


class Engine(CompiledGraph):
    """Make one for a graph and keep it, since planning costs more than a query."""

    @cached_property
    def _prior(self) -> Solution:
        return self.solved(self.pose())

    @cached_property
    def _everything(self) -> Wanted:
        return wanted(self.potentials.sizes, range(len(self.graph.names)))

    @cached_property
    def _slices(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise([0, *np.cumsum(self.graph.sizes).tolist()])]

    def marginals(self, evidence: Evidence = NO_EVIDENCE, targets: Sequence[int] | None = None) -> Posterior:
        """A marginal for each target, or for every variable."""
        if targets is None:
            found = self.solved(self.pose(evidence), self._everything)
            marginals = list(map(found.marginals[0].__getitem__, self._slices))
        else:
            asked = wanted(self.potentials.sizes, targets)
            found = self.solved(self.pose(evidence, targets), asked)
            marginals = [found.marginals[0, asked.places[target] :][: self.graph.sizes[target]] for target in targets]
        log_z = log_evidence = float(found.log_z[0])
        approximation = found.approximation
        if not evidence.observed and not evidence.likelihood:
            log_z, log_evidence = 0.0 if self.graph.directed else log_z, 0.0
        elif self.graph.directed and approximation and targets is None:
            # The ancestors of the evidence alone may be narrow enough to weigh it exactly, or to prove it impossible.
            log_z = log_evidence = float(self.solved(self.pose(evidence, ())).log_z[0])
        elif not self.graph.directed:
            log_evidence -= float(self._prior.log_z[0])
            approximation = least_settled([approximation, self._prior.approximation])
        return Posterior(
            marginals, log_evidence if evidence.likelihood else min(log_evidence, 0.0), log_z, approximation
        )

    def joint(self, variables: Sequence[int], evidence: Evidence = NO_EVIDENCE) -> Joint:
        shape = self.graph.shape(variables)
        if not 0 < len(set(variables)) == len(variables):
            raise InputError("A joint distribution needs one or more variables, each once.")
        if prod(shape) > MAX_JOINT_CELLS or len(shape) > MAX_SCOPE:
            raise InputError(
                f"These variables have more than {MAX_JOINT_CELLS:,} combinations of states. Choose fewer."
            )
        problem, rows = self.pose(evidence, variables), prod(shape[:-1])
        if isinstance(problem.solver, Propagation) or rows * problem.solver.seconds() > QUICKER_THAN_PLANNING:
            probed = Engine(self.graph, self.budget)
            probed.potentials = self.potentials.with_probe(tuple(variables))
            if isinstance((whole := probed.pose(evidence, variables)).solver, JunctionTree):
                return Joint(probed.potentials.cells(self.solved(whole, counted=True).counts, -2), None)
            if rows > _MOST_APPROXIMATE_ROWS:
                raise InputError("This graph is too densely connected for a joint distribution of so many variables.")
        table, approximation = self.joints(problem, variables[:-1], wanted(self.potentials.sizes, variables[-1:]))
        return Joint(table.reshape(shape), approximation)

    def joints(self, problem: Problem, first: Sequence[int], asked: Wanted) -> tuple[Floats, Approximation | None]:
        """(each combination of the `first` variables, the states of those asked): the probability of both."""
        shape, known = self.graph.shape(first), problem.codes[list(first)]
        states = np.indices(shape).reshape(len(shape), prod(shape)).T
        agrees = ((states == known) | (known == MISSING)).all(axis=1)
        found = problem.solve(asked, problem.rows(list(first), states[agrees]))
        self._require_possible(problem, found.log_z.max())
        weights = np.exp(found.log_z - found.log_z.max())
        table = np.zeros((len(states), asked.width))
        table[agrees] = found.marginals * (weights / weights.sum())[:, None]
        return table, found.approximation

    def classify(self, target: int, codes: Ints) -> Predictions:
        """codes: (rows, variables), -1 where missing. The target's own column is not read."""
        rows, which, _ = distinct_rows(np.where(np.arange(codes.shape[1]) == target, MISSING, codes))
        problem, rows = self.pose_rows(rows, [target])
        found = problem.solve(wanted(self.potentials.sizes, [target]), rows)
        found.marginals[found.log_z == -np.inf] = np.nan
        return Predictions(found.marginals[which], found.approximation)

    def complete(self, codes: Ints, random: np.random.Generator) -> Ints:
        """The rows, each with its missing cells drawn together from their posterior."""
        problem, rows = self.pose_rows(codes, range(codes.shape[1]))
        return problem.solver.complete(problem.numbers, rows, random)[:, : codes.shape[1]]

    def explain(self, evidence: Evidence = NO_EVIDENCE) -> Explanation:
        """The most probable state of all the variables together."""
        before = self.marginals(evidence, [])
        engine = self._expanded if self._expanded and (self._expanded.exact or not self.exact) else self
        problem, count = engine.pose(evidence), len(self.graph.names)
        found = problem.solver.best(problem.numbers, problem.codes)
        states, approximation = found.states[0, :count], found.approximation
        if any(map(_is_uncertain, engine.graph.factors)):
            states, climbed = climb(problem, states)
            approximation = least_settled([approximation, climbed])
        log_weight = float(problem.solve(rows=problem.rows(range(count), states[None])).log_z[0])
        if log_weight == -np.inf:
            raise InputError(
                "This graph is too densely connected to search in full, and no possible explanation was found."
            )
        return Explanation(
            states, min(log_weight - before.log_z, 0.0), least_settled([approximation, before.approximation])
        )

    @cached_property
    def _expanded(self) -> "Engine | None":
        """With noisy nodes as full tables where they fit: the best of a chain's links is not the best of their sum."""
        factors, room = list(self.graph.factors), _MOST_EXPANDED_CELLS
        for position, factor in enumerate(factors):
            if (
                _is_uncertain(factor)
                and (cells := prod(self.graph.shape(factor.scope))) <= room
                and len(factor.scope) <= MAX_SCOPE
            ):
                factors[position], room = TableFactor(factor.scope, self.graph.table(factor)), room - cells
        return Engine(replace(self.graph, factors=tuple(factors)), self.budget) if room < _MOST_EXPANDED_CELLS else None

    def sample(self, rows: int, seed: int, evidence: Evidence = NO_EVIDENCE) -> Sample:
        """Independent draws given the evidence. In a directed graph, all that lies below it is drawn parents first."""
        random, count = np.random.default_rng(seed), len(self.graph.names)
        barren = self.barren(evidence, ()) if self.graph.directed else set()
        if len(barren) == count:
            found = Sample(np.empty((rows, len(self.potentials.sizes)), np.int32, order="F"), None)
        else:
            problem = self.pose(evidence, ())
            self.solved(problem)
            found = problem.solver.sample(problem.numbers, problem.codes, rows, random)
        draw_downward(self.potentials, [self._factor_of[variable] for variable in sorted(barren)], found.states, random)
        return Sample(found.states[:, :count], found.approximation)


def _is_uncertain(factor: Factor) -> bool:
    """Whether it is a noisy node whose causes may or may not act."""
    return isinstance(factor, NoisyFactor) and any((part % 1).any() for part in (factor.leak, *factor.causes))
