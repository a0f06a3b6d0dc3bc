import numpy as np
import pytest
from scipy import sparse

from models_app.compute.chain.arranging import gather_cases
from models_app.compute.chain.structure import reaching


@pytest.mark.parametrize("count", [1, 7, 400])
@pytest.mark.parametrize("scale", [1, 2**55, -0.5])
def test_rows_are_ordered_by_case_then_time_then_file(count, scale):
    random = np.random.default_rng(count)
    cases, times = (random.zipf(1.3, 2000) % count).astype(np.int32), random.integers(-40, 40, 2000) * scale
    times += random.integers(2, size=2000)
    rows, offsets, clock = gather_cases(cases, count, times)
    assert rows.tolist() == sorted(range(2000), key=lambda row: (cases[row], times[row]))
    assert clock.tolist() == times[rows].tolist()
    assert np.diff(offsets).tolist() == np.bincount(cases, minlength=count).tolist()


@pytest.mark.parametrize("seed", range(20))
def test_the_nodes_that_reach_a_target_are_those_that_repeated_steps_find(seed):
    random = np.random.default_rng(seed)
    moves, targets, through = random.random((12, 12)) < 0.15, random.random(12) < 0.15, random.random(12) < 0.7
    found = targets
    for _ in range(12):
        found = found | (through & (moves @ found))
    assert reaching(sparse.csr_array(moves.astype(float)), targets, through).tolist() == found.tolist()
