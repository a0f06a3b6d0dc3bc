"""Every question of probability that a graph can be asked, answered exactly wherever the budget allows."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from math import prod

import numpy as np

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.compute.errors import InputError, listed, quoted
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
from models_app.compute.graph.evidence import MISSING, NO_EVIDENCE, Evidence
from models_app.compute.graph.exact import JunctionTree
from models_app.compute.graph.model import MAX_SCOPE, Factor, Graph, NoisyFactor, TableFactor
from models_app.compute.graph.plan import plan, plan_roughly
from models_app.compute.graph.potentials import Potentials, potentials_of
from models_app.compute.graph.problem import Problem, Solver, Wanted, wanted
from models_app.compute.graph.rows import distinct_rows

CELL_BUDGET = 2**28
"""The most cells that exact inference may store, at eight bytes each."""

MAX_JOINT_CELLS = 2**20

_SECONDS_PER_BUDGET_CELL = 1e-7
_NARROWED_SHARE = 16
"""A plan for one question's evidence is made after the cost was estimated, so it gets this part of the budget."""
_MOST_EXPANDED_CELLS = 2**22
_MOST_APPROXIMATE_ROWS = 256
_QUICKER_THAN_PLANNING = 0.02


class Engine:
    """Make one for a graph and keep it: it plans when first asked, and may be asked from several threads at once."""

    def __init__(self, graph: Graph, budget: int = CELL_BUDGET) -> None:
        if len(graph.unfilled):
            names = listed(graph.names[variable] for variable in graph.unfilled)
            raise InputError(f"This network is still a draft. Fill in the table for {names} first.")
        self.graph, self.budget = graph, budget
        self._last_narrowed: tuple[object, Solver] | None = None

    @cached_property
    def potentials(self) -> Potentials:
        return potentials_of(self.graph)

    @cached_property
    def solver(self) -> Solver:
        """For any evidence, or none."""
        return self._solver_for(self.budget)

    @property
    def exact(self) -> bool:
        """Where this is false, a question may still be exact once its evidence and targets have narrowed the graph."""
        return isinstance(self.solver, JunctionTree)

    @property
    def cells(self) -> int:
        return self.solver.cells

    @property
    def bytes(self) -> int:
        return 8 * self.cells

    @cached_property
    def seconds(self) -> float:
        """Of one query without evidence."""
        return self.solver.seconds()

    def seconds_per_row(self, observed: Bools) -> float:
        """Of `classify`, where the rows give these variables."""
        solver = self.pose(given=np.flatnonzero(observed).tolist()).solver
        return solver.seconds(np.pad(observed, (0, len(self.potentials.sizes) - len(observed))))

    @cached_property
    def _prior(self) -> Solution:
        return self.solved(self.pose())

    @cached_property
    def _everything(self) -> Wanted:
        return wanted(self.potentials.sizes, range(len(self.graph.names)))

    @cached_property
    def _slices(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise([0, *np.cumsum(self.graph.sizes).tolist()])]

    @cached_property
    def _factor_of(self) -> dict[int, int]:
        """In a directed graph, by child."""
        return {factor.scope[-1]: position for position, factor in enumerate(self.graph.factors)}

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
        if isinstance(problem.solver, Propagation) or rows * problem.solver.seconds() > _QUICKER_THAN_PLANNING:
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

    def pose(
        self, evidence: Evidence = NO_EVIDENCE, about: Iterable[int] | None = None, given: Collection[int] = ()
    ) -> Problem:
        """about: the only variables that will be read or observed besides. given: those that every row will observe."""
        potentials, cut = self.potentials, list[int]()
        fixed = self._checked(evidence)
        forced = dict(evidence.do)
        if about is not None and self.graph.directed and (self.seconds > _QUICKER_THAN_PLANNING or not self.exact):
            forced |= dict.fromkeys(self.barren(evidence, about), 0)
        codes = np.full(len(potentials.sizes), MISSING, np.int32)
        for variable, state in forced.items():
            for table in potentials.tables_of[self._factor_of[variable]]:
                cut.append(table)
                fixed[potentials.scopes[table][-1]] = state
        codes[list(fixed)] = list(fixed.values())
        numbers = potentials.altered(cut, evidence.likelihood) if cut or evidence.likelihood else potentials.numbers
        if self.exact or not (fixed or given):
            return Problem(self.solver, numbers, codes)
        key, last = (frozenset([*fixed, *given]), frozenset(cut)), self._last_narrowed
        if last is None or last[0] != key:
            last = self._last_narrowed = key, self._solver_for(self.budget // _NARROWED_SHARE, *key)
        return Problem(last[1], numbers, codes)

    def pose_rows(self, codes: Ints, about: Iterable[int]) -> tuple[Problem, Ints]:
        """The problem that suits these rows of evidence, and the rows in its terms."""
        if (codes >= self.graph.sizes).any():
            raise ValueError("A code is not one of its variable's states.")
        seen = np.flatnonzero((codes >= 0).any(axis=0)).tolist()
        problem = self.pose(NO_EVIDENCE, [*about, *seen], np.flatnonzero((codes >= 0).all(axis=0)).tolist())
        rows = problem.rows(seen, codes[:, seen])
        if isinstance(problem.solver, Propagation) and (
            tree := plan_roughly(self.potentials.scopes, self.potentials.sizes)
        ):
            sliced = JunctionTree.sized(tree, self.potentials.flat, rows >= 0)
            if sliced.cells <= self.budget // _NARROWED_SHARE**2:
                return replace(problem, solver=sliced), rows
        return problem, rows

    def solved(self, problem: Problem, asked: Wanted | None = None, counted: bool = False) -> Solution:
        found = problem.solve(asked, weights=np.ones(1) if counted else None)
        self._require_possible(problem, found.log_z[0])
        return found

    def _require_possible(self, problem: Problem, log_z: float) -> None:
        if log_z > -np.inf:
            return
        if not self.graph.directed and (problem.codes < 0).all() and problem.numbers is self.potentials.numbers:
            raise InputError("The factors contradict one another: every combination of states is impossible.")
        raise InputError("This evidence is impossible: the model gives it a probability of zero.", "evidence")

    def _solver_for(self, budget: int, fixed: Collection[int] = (), cut: Collection[int] = ()) -> Solver:
        potentials = self.potentials
        scopes = [() if table in cut else scope for table, scope in enumerate(potentials.scopes)]
        if tree := plan(scopes, potentials.sizes, fixed):
            exact = JunctionTree.sized(tree, potentials.flat, np.zeros((1, len(potentials.sizes)), bool))
            if exact.cells <= budget and exact.seconds() <= max(budget * _SECONDS_PER_BUDGET_CELL, 1):
                return exact
        return self._propagation

    @cached_property
    def _propagation(self) -> Propagation:
        return Propagation(self.potentials.flat)

    def _checked(self, evidence: Evidence) -> dict[int, int]:
        """The states that are known, once the evidence has been found sound."""
        names, states = self.graph.names, self.graph.states
        known = {**evidence.observed, **evidence.do}
        if not all(variable >= 0 <= state < len(states[variable]) for variable, state in known.items()):
            raise ValueError("The evidence names a state that does not exist.")
        if evidence.do and not self.graph.directed:
            raise InputError("Only a directed graph says what causes what, so only there can a state be forced.", "do")
        for variable, state in evidence.do.items():
            if evidence.observed.get(variable, state) != state:
                raise InputError(
                    f"It is impossible to force {quoted(names[variable])} to one state and see another.", "do"
                )
        for variable, weights in evidence.likelihood.items():
            if np.shape(weights) != (len(states[variable]),) or not 0 <= np.min(weights) <= np.max(weights) < np.inf:
                raise InputError(f"Each state of {quoted(names[variable])} needs a weight of 0 or more.", "likelihood")
        return known

    def barren(self, evidence: Evidence, about: Iterable[int]) -> set[int]:
        """In a directed graph, the variables that are ancestors of nothing known or asked. They change no answer."""
        barren = set(range(len(self.graph.names))) - set(evidence.do)
        waiting = [*about, *evidence.observed, *evidence.likelihood]
        while waiting:
            if (variable := waiting.pop()) in barren:
                barren.remove(variable)
                waiting += self.graph.factors[self._factor_of[variable]].scope[:-1]
        return barren


def _is_uncertain(factor: Factor) -> bool:
    """Whether it is a noisy node whose causes may or may not act."""
    return isinstance(factor, NoisyFactor) and any((part % 1).any() for part in (factor.leak, *factor.causes))
