from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from models_app.compute.chain import counting
from models_app.compute.chain.counting import count_contexts
from models_app.compute.errors import InputError


def random_sequences(seed, alphabet, steps):
    random = np.random.default_rng(seed)
    codes = np.where(random.random(steps) < 0.1, -1, random.integers(0, alphabet, steps))
    offsets = np.sort([0, *random.integers(0, steps, steps // 8), steps])
    return codes, offsets, random.integers(0, 3, steps).astype(float)


def count_by_hand(codes, offsets, order, weights):
    found = Counter()
    for start, stop in pairwise(offsets):
        for step in range(start, stop):
            for first in range(max(start, step - order), step + 1):
                if min(run := tuple(codes[first : step + 1])) >= 0:
                    found[run] += weights[step]
    return +found


def spelt(counts, node):
    return tuple(symbol for symbol in counts.spell(np.array([node]), counts.order + 1)[0] if symbol >= 0)


@pytest.mark.parametrize(("alphabet", "order"), [(1, 2), (2, 0), (2, 1), (3, 3), (2, 12), (40, 1), (40, 14)])
@pytest.mark.parametrize("weighted", [False, True])
def test_counts_equal_those_made_by_hand(alphabet, order, weighted, monkeypatch):
    monkeypatch.setattr(counting, "_STEPS_PER_TASK", 50)
    codes, offsets, weights = random_sequences(order, alphabet, 1200)
    counts = count_contexts(codes, offsets, alphabet, order, weights if weighted else None)
    counts.check()
    found = +Counter({spelt(counts, node): counts.counts[node] for node in range(1, len(counts.counts))})
    assert found == count_by_hand(codes, offsets, order, weights if weighted else np.ones(1200))


@pytest.mark.parametrize("order", [0, 1, 4])
def test_a_context_backs_off_to_the_longest_one_that_was_followed(order):
    codes, offsets, weights = random_sequences(1, 4, 150)
    counts, seen = count_contexts(codes, offsets, 4, 4, weights), count_by_hand(codes, offsets, 4, weights)
    followed = {run[:-1] for run in seen}
    new, cuts, _ = random_sequences(2, 5, 300)
    trace = counts.trace(new, cuts, order)
    for start, stop in pairwise(cuts):
        for step in range(start, stop):
            endings = (tuple(new[first:step]) for first in range(max(start, step - order), step + 1))
            context = next(ending for ending in endings if ending in followed)
            assert spelt(counts, trace.contexts[step]) == context
            assert (counts.counts[trace.runs[step]] if trace.runs[step] >= 0 else 0) == seen[*context, new[step]]


def test_the_next_symbol_after_two():
    codes = np.array([int(digit) for digit in "010101101"])
    counts = count_contexts(codes, np.array([0, 9]), 2, 2)
    symbols, times = counts.followers(counts.context_after(codes))
    assert (symbols.tolist(), times.tolist()) == ([0, 1], [2, 1])


def test_nothing_to_count_gives_the_empty_run_alone():
    counts = count_contexts(np.array([], int), np.array([0]), 3, 2)
    assert counts.context_after(np.array([1, 2])) == 0


def test_a_damaged_tree_is_refused():
    counts = count_contexts(np.array([0, 1, 2, 1]), np.array([0, 4]), 3, 2)
    with pytest.raises(InputError):
        replace(counts, parents=counts.parents + 1).check()
