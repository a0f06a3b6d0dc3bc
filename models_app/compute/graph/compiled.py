"""A graph made ready for inference. It chooses the method for each question, and keeps the plans."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from models_app.compute.arrays import Bools, Ints
from models_app.compute.errors import InputError, listed, quoted
from models_app.compute.graph.answers import (
    Solution,
)
from models_app.compute.graph.approximate import Propagation
from models_app.compute.graph.evidence import MISSING, NO_EVIDENCE, Evidence
from models_app.compute.graph.exact import JunctionTree
from models_app.compute.graph.model import Graph
from models_app.compute.graph.plan import plan, plan_roughly
from models_app.compute.graph.potentials import Potentials, potentials_of
from models_app.compute.graph.problem import Problem, Solver, Wanted

CELL_BUDGET = 2**28
"""The most cells that exact inference may store, at eight bytes each."""

QUICKER_THAN_PLANNING = 0.02

_SECONDS_PER_BUDGET_CELL = 1e-7
_FEW_QUERIES, _MANY_QUERIES = 3, 30
"""How many queries' time goes into a plan for single questions, and into one for many rows."""
_MANY_ROWS = 300
_PLANS_KEPT = 4
_MOST_SLICED_CELLS = 2**20
_NARROWED_SHARE = 16
"""A plan for one question's evidence is made after the cost was estimated, so it gets this part of the budget."""


class CompiledGraph:
    """It plans when first asked, and may be asked from several threads at once."""

    def __init__(self, graph: Graph, budget: int = CELL_BUDGET) -> None:
        if len(graph.unfilled):
            names = listed(graph.names[variable] for variable in graph.unfilled)
            raise InputError(f"This network is still a draft. Fill in the table for {names} first.")
        self.graph, self.budget = graph, budget
        self._narrowed: dict[object, Solver] = {}

    @cached_property
    def potentials(self) -> Potentials:
        return potentials_of(self.graph)

    @cached_property
    def solver(self) -> Solver:
        """For any evidence, or none."""
        return self._solver_for(self.budget)

    @cached_property
    def _solver_for_many(self) -> Solver:
        better = self._solver_for(self.budget, queries=_MANY_QUERIES)
        return better if isinstance(better, JunctionTree) and better.seconds() < self.seconds else self.solver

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
    def _factor_of(self) -> dict[int, int]:
        """In a directed graph, by child."""
        return {factor.scope[-1]: position for position, factor in enumerate(self.graph.factors)}

    def pose(
        self, evidence: Evidence = NO_EVIDENCE, about: Iterable[int] | None = None, given: Collection[int] = ()
    ) -> Problem:
        """about: the only variables that will be read or observed besides. given: those that every row will observe."""
        potentials, cut = self.potentials, list[int]()
        fixed = self._checked(evidence)
        forced = dict(evidence.do)
        if about is not None and self.graph.directed and (self.seconds > QUICKER_THAN_PLANNING or not self.exact):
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
        key = frozenset([*fixed, *given]), frozenset(cut)
        solver = self._narrowed.get(key) or self._solver_for(self.budget // _NARROWED_SHARE, *key)
        self._narrowed = dict([*self._narrowed.items(), (key, solver)][-_PLANS_KEPT:])
        return Problem(solver, numbers, codes)

    def pose_rows(self, codes: Ints, about: Iterable[int]) -> tuple[Problem, Ints]:
        """The problem that suits these rows of evidence, and the rows in its terms."""
        if (codes >= self.graph.sizes).any():
            raise ValueError("A code is not one of its variable's states.")
        seen = np.flatnonzero((codes >= 0).any(axis=0)).tolist()
        problem = self.pose(NO_EVIDENCE, [*about, *seen], np.flatnonzero((codes >= 0).all(axis=0)).tolist())
        rows = problem.rows(seen, codes[:, seen])
        if self.exact and len(rows) >= _MANY_ROWS:
            return replace(problem, solver=self._solver_for_many), rows
        if isinstance(problem.solver, Propagation) and (tree := plan_roughly(self.potentials.flat)):
            sliced = JunctionTree.sized(tree, self.potentials.flat, rows >= 0)
            if sliced.cells <= min(self.budget, _MOST_SLICED_CELLS):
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

    def _solver_for(
        self, budget: int, fixed: Collection[int] = (), cut: Collection[int] = (), queries: int = _FEW_QUERIES
    ) -> Solver:
        scopes = self.potentials.flat
        if tree := plan(scopes, _chosen(fixed, len(scopes.sizes)), _chosen(cut, len(scopes.bounds) - 1), queries):
            exact = JunctionTree.sized(tree, scopes, np.zeros((1, len(scopes.sizes)), bool))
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


def _chosen(places: Collection[int], count: int) -> Bools:
    chosen = np.zeros(count, bool)
    if places:
        chosen[list(places)] = True
    return chosen
