from itertools import product

import numpy as np
import pytest
from sklearn.datasets import make_blobs

from models_app.compute.cluster.choosing import try_counts
from models_app.compute.cluster.medoids import find_medoids
from models_app.compute.distances import embed


def tried(values, most=None):
    return try_counts(embed("euclidean", values), lambda points, count: find_medoids(points, count, 3), most, 0)


def blobs_on_a_grid(count):
    return make_blobs(25 * count, centers=list(product(range(7), repeat=2))[:count], cluster_std=0.06, random_state=0)[
        0
    ]


def test_the_search_goes_past_twenty_clusters_while_the_score_rises():
    assert tried(blobs_on_a_grid(37)).best == 37


def test_a_given_most_is_never_passed():
    assert tried(blobs_on_a_grid(37), 22).counts.tolist() == list(range(2, 23))


def test_the_search_stops_once_the_score_has_fallen():
    trials = tried(blobs_on_a_grid(16))
    assert (trials.best, trials.counts[-1]) == (16, 20)


def test_repeated_values_do_not_draw_the_search_on():
    assert tried(np.random.default_rng(0).integers(7, size=(900, 2))).counts[-1] == 20


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_one_bell_curve_is_not_cut_into_dozens_of_clusters(width, seed):
    assert tried(np.random.default_rng(seed).normal(size=(1500, width))).best <= 20
