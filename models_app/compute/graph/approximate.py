"""Approximate inference, for graphs whose junction tree is past the budget. Every answer says how far it settled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.compute.errors import InputError
from models_app.compute.graph.answers import Approximation, Sample, Solution, least_settled
from models_app.compute.graph.messages import Beliefs, Links, bethe, decide, redraw, sweep
from models_app.compute.graph.potentials import Numbers, Scopes
from models_app.compute.graph.products import LOG_MAX, LOG_SUM
from models_app.compute.parallel import parallel_map

_TOLERANCE = 1e-8
_STEPS = [1.0] * 40 + [0.5] * 160 + [0.2] * 300
"""Full steps settle most graphs soonest. Shorter ones calm those that swing."""
_USUAL_SWEEPS = 60
_SECONDS_PER_CELL = 3e-8

_CHAINS = 8
_BURN_IN = 300
_THINNING = 3
_LEAST_KEPT = 200
_MIXED = 0.1
"""The share of a state's variance that may lie between the chains. It is an R-hat of about 1.05."""


@dataclass(frozen=True)
class Propagation:
    scopes: Scopes

    @cached_property
    def links(self) -> Links:
        sizes, variables = self.scopes.sizes, self.scopes.variables
        table = np.repeat(np.arange(len(self.scopes.bounds) - 1), np.diff(self.scopes.bounds))
        incidence = coo_array((np.ones(len(table)), (variables, table))).tocsr()
        return Links(
            np.append(0, np.cumsum(sizes)),
            np.append(0, np.cumsum(sizes[variables])),
            np.argsort(variables, kind="stable"),
            np.append(0, np.cumsum(np.bincount(variables))),
            table,
            reverse_cuthill_mckee(incidence @ incidence.T, True)[::-1].astype(np.int64),
        )

    @property
    def cells(self) -> int:
        return 4 * int(self.scopes.starts[-1])

    def seconds(self, observed: Bools | None = None) -> float:
        """For one row of evidence."""
        return float(np.diff(self.scopes.starts) @ np.diff(self.scopes.bounds)) * _SECONDS_PER_CELL * _USUAL_SWEEPS

    def fill(
        self, numbers: Numbers, codes: Ints, places: Ints, weights: Floats, into: Solution
    ) -> Approximation | None:
        wanted = np.flatnonzero(places >= 0)
        wanted = wanted[np.argsort(places[wanted])]
        shifts = np.repeat(self.links.belief_at[wanted] - places[wanted], self.scopes.sizes[wanted])
        posteriors, approximations = np.empty_like(numbers.logs), []
        for row, evidence in enumerate(codes):
            now, approximation = self._settle(numbers, evidence, LOG_SUM)
            into.log_z[row] = numbers.log_scale + bethe(self.scopes, self.links, numbers.logs, now, posteriors)
            approximations.append(approximation)
            if into.log_z[row] > -np.inf:
                into.marginals[row] = now.beliefs[shifts + np.arange(len(shifts))]
                into.counts[:] += weights[row] * posteriors[: len(into.counts)]
        return least_settled(approximations)

    def best(self, numbers: Numbers, codes: Ints) -> Sample:
        """Max-product propagation, and then each variable's best state given the others until none changes."""
        now, approximation = self._settle(numbers, codes, LOG_MAX)
        states, before, draws = np.zeros_like(codes), codes, np.zeros((1, len(codes)))
        decide(self.scopes, self.links, numbers.logs, now, LOG_MAX, draws[0], states)
        for _ in range(_BURN_IN):
            before = states.copy()
            redraw(self.scopes, self.links, numbers.logs, now.weights, codes, LOG_MAX, draws, states)
            if np.array_equal(states, before):
                break
        return Sample(states[None], approximation)

    def sample(self, numbers: Numbers, codes: Ints, rows: int, random: np.random.Generator) -> Sample:
        """Gibbs chains, each started by a draw from the beliefs, and compared as Gelman and Rubin (1992) do."""
        settled, _ = self._settle(numbers, codes, LOG_SUM)
        kept = max(-(-rows // _CHAINS), _LEAST_KEPT)

        def chain(random: np.random.Generator) -> Ints:
            now, states = Beliefs(*(part.copy() for part in settled)), np.zeros_like(codes)
            decide(self.scopes, self.links, numbers.logs, now, LOG_SUM, random.random(len(codes)), states)
            drawn = np.empty((_BURN_IN // _THINNING + kept, len(codes)), codes.dtype)
            for row in drawn:
                draws = random.random((_THINNING, len(codes)))
                redraw(self.scopes, self.links, numbers.logs, now.weights, codes, LOG_SUM, draws, states)
                row[:] = states
            return drawn[-kept:]

        chains = [drawn for drawn in parallel_map(chain, random.spawn(_CHAINS)) if self._is_possible(numbers, drawn[0])]
        if not chains:
            raise InputError("No possible case was found. The evidence or the factors may make every case impossible.")
        starts = self.links.belief_at
        shares = np.array([np.bincount((drawn + starts[:-1]).ravel(), minlength=starts[-1]) for drawn in chains]) / kept
        overall = shares.mean(axis=0)
        between = float(np.max(shares.var(axis=0) / np.maximum(overall * (1 - overall), 1e-12)))
        states = np.concatenate(chains)[random.choice(len(chains) * kept, rows, replace=len(chains) < _CHAINS)]
        return Sample(
            states,
            Approximation(
                "Gibbs sampling", _BURN_IN + _THINNING * kept, between < _MIXED and len(chains) == _CHAINS, between
            ),
        )

    def _is_possible(self, numbers: Numbers, states: Ints) -> bool:
        cells = self.scopes.starts[:-1].copy()
        np.add.at(cells, self.links.table, self.scopes.strides * states[self.scopes.variables])
        return bool(numbers.logs[cells].min() > -np.inf)

    def complete(self, numbers: Numbers, codes: Ints, random: np.random.Generator) -> Ints:
        """One draw for each row of evidence."""
        states = np.zeros_like(codes)
        for evidence, drawn in zip(codes, states, strict=True):
            now, _ = self._settle(numbers, evidence, LOG_SUM)
            decide(self.scopes, self.links, numbers.logs, now, LOG_SUM, random.random(len(drawn)), drawn)
        return states

    def _settle(self, numbers: Numbers, codes: Ints, arithmetic: int) -> tuple[Beliefs, Approximation]:
        sizes, starts = self.scopes.sizes, self.links.belief_at
        beliefs = np.repeat(np.where(codes < 0, 0.0, -np.inf), sizes)
        beliefs[starts[:-1] + np.maximum(codes, 0)] = 0.0
        room = np.empty(np.diff(self.scopes.starts).max()), np.empty(sizes.max())
        now = Beliefs(beliefs, np.zeros(self.links.message_at[-1]), *room)
        for sweeps, step in enumerate(_STEPS, 1):
            gap = sweep(self.scopes, self.links, numbers.logs, now, arithmetic, step, sweeps % 2 == 0)
            if gap < _TOLERANCE and sweeps > 2:
                break
        return now, Approximation("loopy belief propagation", sweeps, gap < _TOLERANCE, min(gap, 1.0))
