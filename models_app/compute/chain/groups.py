"""The same transitions counted apart for groups of steps, such as regions or periods, and how the groups differ."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from models_app.compute.arrays import Floats, Ints, plain
from models_app.compute.chain.contexts import ContextCounts, Trace
from models_app.compute.chain.inference import Test, homogeneity
from models_app.compute.jit import kernel

_MOST_CELLS = 20_000_000


@dataclass(frozen=True)
class Comparison:
    """A cell for every transition out of a context that its group was in. All but `test` are (cells,).

    totals: how often the group was in that context. `others`: the transition's probability in the other groups.
    statistics, p_values: of the difference between the two. The p-values are multiplied by their number (Bonferroni).
    """

    groups: Ints
    runs: Ints
    counts: Floats
    totals: Floats
    others: Floats
    statistics: Floats
    p_values: Floats
    test: Test

    @property
    def probabilities(self) -> Floats:
        return self.counts / self.totals

    def largest(self) -> Ints:
        """The cells that can be compared: the real differences by their width, then the others by their evidence."""
        cells = np.flatnonzero(~np.isnan(self.others))
        width = np.where(self.p_values < 0.05, np.abs(self.probabilities - self.others), 0)
        return cells[np.lexsort((-self.statistics[cells], -width[cells]))]


def can_compare(counts: ContextCounts, groups: int) -> bool:
    return groups * len(counts.level(counts.order + 1)) <= _MOST_CELLS


def compare_groups(
    counts: ContextCounts, trace: Trace, groups: Ints, count: int, weights: Floats | None, scale: float
) -> Comparison:
    """`groups` (steps,) is the group of the move that arrives at each step, below `count`, or negative for none."""
    runs = counts.level(counts.order + 1)
    given = np.empty(0) if weights is None else plain(weights, np.float64)
    table = _tally(trace.runs, plain(groups, np.int32), given, runs[0], np.zeros((count, len(runs))))
    _, firsts, context_of = np.unique(counts.parents[runs], return_index=True, return_inverse=True)
    totals = np.add.reduceat(table, firsts, axis=1)
    group, column = np.nonzero((totals > 0)[:, context_of] & table.any(axis=0))
    context = context_of[column]
    own, own_total = table[group, column], totals[group, context]
    whole, whole_total = table.sum(axis=0)[column], totals.sum(axis=0)[context]

    rest = np.where(np.count_nonzero(totals, axis=0)[context] > 1, whole_total - own_total, np.nan)
    observed = np.maximum([own, own_total - own, whole - own, rest - whole + own], 0)
    share = whole / whole_total
    expected = np.array([own_total * share, own_total * (1 - share), rest * share, rest * (1 - share)])
    with np.errstate(invalid="ignore", divide="ignore"):
        statistics = 2 * scale * np.where(expected > 0, special.rel_entr(observed, expected), 0).sum(axis=0)
        others = np.clip((whole - own) / rest, 0, 1)
    comparisons = max(np.count_nonzero(rest > 0) / (2 if count == 2 else 1), 1)
    p_values = np.minimum(special.erfc(np.sqrt(np.maximum(statistics, 0) / 2)) * comparisons, 1)
    seen = own > 0
    test = homogeneity(counts.parents, (group * len(firsts) + context)[seen], runs[column][seen], own[seen] * scale)
    return Comparison(group, runs[column], own, own_total, others, statistics, p_values, test)


@kernel
def _tally(runs: Ints, groups: Ints, weights: Floats, first: int, table: Floats) -> Floats:
    for step in range(len(runs)):
        if runs[step] >= first and groups[step] >= 0:
            table[groups[step], runs[step] - first] += weights[step] if len(weights) else 1.0
    return table
