"""The expected counts of rows with gaps, for learners that ask for them again and again under changing tables.

Given the rest of its row, a gap depends only on the gaps that it is linked to through shared tables. Such a patch is
usually small, and recurs in many rows. So each distinct patch has its combinations of states listed once, and only rows
with a large patch go through inference.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from models_app.compute.arrays import Bools, Floats, Ints, plain
from models_app.compute.graph.answers import Approximation
from models_app.compute.graph.engine import Engine
from models_app.compute.graph.evidence import MISSING
from models_app.compute.graph.potentials import Scopes
from models_app.compute.graph.rows import distinct_rows, tabulate
from models_app.compute.jit import kernel, vector_kernel

# An entry is one table's cell under one combination of a patch's states.
_MOST_PATCH_ENTRIES, _MOST_ENTRIES = 2**14, 2**25
_ENTRIES_PER_INFERRED_TABLE = 40


@dataclass(frozen=True)
class Expected:
    """log_weight: the sum of log Z over the rows. counts: for each cell of the potentials."""

    log_weight: float
    counts: Floats
    approximation: Approximation | None


class _Walk(NamedTuple):
    """Variable v is in the tables `holders[firsts[v]:firsts[v + 1]]`. The rest is room for `_gather` to work in."""

    firsts: Ints
    holders: Ints
    variables: Ints
    tables: Ints
    variable_met: Ints
    table_met: Ints


class GappedRows:
    def __init__(self, engine: Engine, codes: Ints) -> None:
        """codes: (rows, variables), -1 where missing."""
        self.potentials, scopes = engine.potentials, engine.potentials.flat
        given, _, repeats = distinct_rows(codes)
        helpers = (0, len(scopes.sizes) - codes.shape[1])
        rows = plain(np.pad(given, ((0, 0), helpers), constant_values=MISSING), np.int32)
        is_listed, self.weights, self.shapes, self.entries = _patches(scopes, rows, repeats)

        listed, times = np.asfortranarray(rows[is_listed]), repeats[is_listed]
        certain = [tabulate(listed, scope, scopes.sizes, times) for scope in self.potentials.scopes]
        self.certain = np.concatenate(certain, axis=None)
        self.counted, self.repeats = np.flatnonzero(self.certain), repeats[~is_listed]
        self.inferred = None if is_listed.all() else engine.pose_rows(given[~is_listed], range(codes.shape[1]))

    def expect(self, logs: Floats) -> Expected:
        """logs: of each cell of the potentials."""
        counts, log_weight = self.certain.copy(), float(self.certain[self.counted] @ logs[self.counted])
        log_weight += _sum_patches(self.shapes, self.entries, self.weights, plain(logs, np.float64), counts)
        if self.inferred is None:
            return Expected(log_weight, counts, None)
        problem, rows = self.inferred
        found = replace(problem, numbers=self.potentials.scaled(logs)).solve(rows=rows, weights=self.repeats)
        return Expected(log_weight + float(found.log_z @ self.repeats), counts + found.counts, found.approximation)


def _patches(scopes: Scopes, rows: Ints, repeats: Ints) -> tuple[Bools, Floats, Ints, Ints]:
    """Which rows are worth listing. Then each of their patches' weight, its (tables, combinations), and its entries."""
    count, tables = len(scopes.sizes), len(scopes.bounds) - 1
    holders = np.repeat(np.arange(tables), np.diff(scopes.bounds))[np.argsort(scopes.variables, kind="stable")]
    firsts = np.cumsum([0, *np.bincount(scopes.variables, minlength=count)])
    walk = _Walk(firsts, holders, *(np.zeros(size, np.int64) for size in (count, tables, count, tables)))
    tags = np.random.default_rng(0).integers(2**64, size=(count, 2), dtype=np.uint64)
    found, keys = np.empty((np.count_nonzero(rows < 0), 4), np.int32), np.empty(np.count_nonzero(rows < 0), np.uint64)
    is_small = np.ones(len(rows), bool)
    used = _find_patches(scopes, walk, rows, tags, is_small, found, keys)

    _, examples, which, sharers = np.unique(keys[:used], return_index=True, return_inverse=True, return_counts=True)
    owners, distinct = found[:used, 0], found[examples]
    sizes = distinct[:, 2:].prod(axis=1)
    costs = np.bincount(owners, (sizes / sharers)[which], len(rows))
    is_listed = is_small & (costs <= min(_ENTRIES_PER_INFERRED_TABLE * tables, _MOST_ENTRIES / max(len(rows), 1)))
    weights = np.bincount(which, (repeats * is_listed)[owners], len(distinct)).astype(np.float64)
    if sizes @ (weights > 0) > _MOST_ENTRIES:
        is_listed[:], weights[:] = False, 0
    kept, entries = distinct[weights > 0].astype(np.int64), np.empty(sizes @ (weights > 0), np.uint32)
    _list_entries(scopes, walk, rows, kept, entries)
    return is_listed, weights[weights > 0], kept[:, 2:].copy(), entries


@kernel
def _gather(scopes: Scopes, walk: _Walk, row: Ints, seed: int, mark: int) -> tuple[int, int, int]:
    """Write out and mark the patch round `seed`. Gives its variables, tables and combinations, or 0 for too many."""
    walk.variables[0], walk.variable_met[seed] = seed, mark
    done, variables, tables, combinations = 0, 1, 0, 1
    while done < variables:
        variable = walk.variables[done]
        done, combinations = done + 1, combinations * scopes.sizes[variable]
        for place in range(walk.firsts[variable], walk.firsts[variable + 1]):
            table = walk.holders[place]
            if walk.table_met[table] != mark:
                walk.tables[tables], walk.table_met[table], tables = table, mark, tables + 1
                for at in range(scopes.bounds[table], scopes.bounds[table + 1]):
                    other = scopes.variables[at]
                    if row[other] < 0 and walk.variable_met[other] != mark:
                        walk.variables[variables], walk.variable_met[other], variables = other, mark, variables + 1
        if combinations * tables > _MOST_PATCH_ENTRIES:
            return variables, tables, 0
    return variables, tables, combinations


@kernel
def _find_patches(scopes: Scopes, walk: _Walk, rows: Ints, tags: Ints, is_small: Bools, found: Ints, keys: Ints) -> int:
    """Fill in each patch's row, seed, tables and combinations, and a hash of it with the states round it."""
    used = 0
    for row in range(len(rows)):
        codes, first = rows[row], used
        for seed in range(len(codes)):
            if codes[seed] >= 0 or walk.variable_met[seed] == row + 1:
                continue
            _, tables, combinations = _gather(scopes, walk, codes, seed, row + 1)
            if not combinations:
                is_small[row], used = False, first
                break
            key = np.uint64(0)
            for table in walk.tables[:tables]:
                for variable in scopes.variables[scopes.bounds[table] : scopes.bounds[table + 1]]:
                    key += tags[variable, 0] if codes[variable] < 0 else tags[variable, 1] * np.uint64(codes[variable])
            found[used, 0], found[used, 1], found[used, 2], found[used, 3] = row, seed, tables, combinations
            keys[used], used = key, used + 1
    return used


@kernel
def _list_entries(scopes: Scopes, walk: _Walk, rows: Ints, patches: Ints, entries: Ints) -> None:
    """For each table of each patch in turn, its cell under each combination."""
    start = 0
    for patch in range(len(patches)):
        codes = rows[patches[patch, 0]]
        variables, tables, _ = _gather(scopes, walk, codes, patches[patch, 1], -1 - patch)
        for table in walk.tables[:tables]:
            first, filled = scopes.starts[table], 1
            for at in range(scopes.bounds[table], scopes.bounds[table + 1]):
                first += scopes.strides[at] * max(codes[scopes.variables[at]], 0)
            entries[start] = first
            for variable in walk.variables[:variables]:
                stride = 0
                for at in range(scopes.bounds[table], scopes.bounds[table + 1]):
                    stride += scopes.strides[at] * (scopes.variables[at] == variable)
                for entry in range(start, start + filled * (scopes.sizes[variable] - 1)):
                    entries[entry + filled] = entries[entry] + stride
                filled *= scopes.sizes[variable]
            start += filled


@vector_kernel
def _sum_patches(shapes: Ints, entries: Ints, weights: Floats, logs: Floats, counts: Floats) -> float:
    """Add the patches' expected counts, and give the weighted sum of their log Z."""
    shares, start, log_weight = np.empty(_MOST_PATCH_ENTRIES), np.uint64(0), 0.0
    for patch in range(len(shapes)):
        tables, width = np.uint64(shapes[patch, 0]), np.uint64(shapes[patch, 1])
        top, total = -np.inf, 0.0
        for at in range(width):
            score = 0.0
            for table in range(tables):
                score += logs[entries[start + table * width + at]]
            shares[at], top = score, max(top, score)
        if top == -np.inf:
            return top
        for at in range(width):
            shares[at] = np.exp(shares[at] - top)
            total += shares[at]
        log_weight += weights[patch] * (top + np.log(total))
        for at in range(width):
            share = shares[at] * weights[patch] / total
            for table in range(tables):
                counts[entries[start + table * width + at]] += share
        start += tables * width
    return log_weight
