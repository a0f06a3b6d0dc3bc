from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest
from sklearn.datasets import make_blobs

from models_app.compute import parallel
from models_app.compute.cluster import swaps_pooled
from models_app.compute.cluster.alternating import alternate
from models_app.compute.cluster.fuzzy import fuzzy_c_means
from models_app.compute.cluster.kmeans import k_means
from models_app.compute.cluster.medoids import find_medoids
from models_app.compute.distances import embed, pairwise
from models_app.compute.errors import InputError

METHODS = {
    "swaps": lambda values, clusters: find_medoids(embed("euclidean", values), clusters, restarts=3),
    "alternating": lambda values, clusters: alternate(embed("euclidean", values), clusters),
    "kmeans": k_means,
    "fuzzy": fuzzy_c_means,
}


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine", "great-circle", "gower"])
@pytest.mark.parametrize("clusters", [1, 2, 4])
def test_tiny_cases_reach_the_optimum_of_brute_force(metric, clusters):
    points = embed(metric, np.random.default_rng(clusters).uniform(-80, 80, (14, 2)))
    matrix = pairwise(points, points)
    best = min(matrix[list(medoids)].min(axis=0).sum() for medoids in combinations(range(14), clusters))
    assert find_medoids(points, clusters).cost == pytest.approx(best)
    assert find_medoids(embed("precomputed", matrix), clusters).cost == pytest.approx(best)


@pytest.mark.parametrize("room", [2**23, 2**16], ids=["all in the pool", "scanned"])
@pytest.mark.parametrize(
    ("metric", "count", "width", "clusters", "restarts"),
    [
        ("euclidean", 333, 2, 5, 1),
        ("euclidean", 1601, 3, 5, 1),
        ("euclidean", 700, 1, 2, 1),
        ("euclidean", 600, 2, 40, 3),
        ("manhattan", 600, 4, 12, 1),
        ("chebyshev", 600, 2, 12, 1),
        ("euclidean", 333, 20, 5, 1),
        ("euclidean", 1601, 9, 4, 3),
        ("manhattan", 600, 7, 30, 2),
        ("great-circle", 600, 2, 12, 1),
        ("cosine", 600, 3, 12, 1),
    ],
)
def test_no_single_swap_improves_the_medoids(metric, count, width, clusters, restarts, room, monkeypatch):
    monkeypatch.setattr(swaps_pooled, "_POOL_CELLS", room)
    points = embed(metric, 20 * np.random.default_rng(3).normal(size=(count, width)).round(2))
    found, matrix = find_medoids(points, clusters, restarts), pairwise(points, points)
    for leaving in range(clusters):
        others = matrix[np.delete(found.medoids, leaving)].min(axis=0)
        assert np.minimum(matrix, others).sum(axis=1).min() >= found.cost * (1 - 1e-7)


@pytest.mark.parametrize("method", [find_medoids, alternate])
@pytest.mark.parametrize("count", [200, 6000])
def test_each_centre_is_the_member_nearest_to_the_rest(method, count):
    points = embed("euclidean", np.random.default_rng(1).uniform(0, 300, (count, 2)))
    found = method(points, 4, restarts=1)
    for cluster, medoid in enumerate(found.medoids):
        members = np.flatnonzero(found.labels == cluster)
        assert members[pairwise(points[members], points[members]).sum(axis=1).argmin()] == medoid


def test_the_textbook_loop_never_raises_its_cost():
    points = embed("euclidean", np.random.default_rng(4).uniform(size=(300, 2)))
    found = alternate(points, 6)
    costs = [pairwise(points[medoids], points).min(axis=0).sum() for medoids in found.trail]
    assert len(costs) > 2
    assert costs == sorted(costs, reverse=True)
    assert costs[-1] == pytest.approx(found.cost)


def test_a_sample_comes_within_a_percent_and_keeps_a_small_remote_group():
    values, _ = make_blobs(6000, 2, centers=7, random_state=0)
    values[:3] += 5000
    points = embed("euclidean", values)
    sampled = find_medoids(points, 8, limit=600)
    assert sampled.sample < 800
    assert sampled.cost <= 1.01 * find_medoids(points, 8).cost
    assert sampled.sizes[-1] == 3


def test_fine_clusters_survive_beside_a_huge_gap():
    corners = [[0, 0], [0, 10], [10, 0], [1e10, 0], [1e10, 10], [1e10 + 10, 0]]
    values, truth = make_blobs(300, centers=corners, cluster_std=0.3, random_state=0)
    labels = find_medoids(embed("euclidean", values), 6).labels
    assert len(set(zip(truth, labels, strict=True))) == 6


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_repeated_points_leave_no_cluster_empty(method):
    values = np.array([[0.0, 0]] * 500 + [[1, 1], [2, 2], [3, 3]])
    assert method(values, 4).sizes.tolist() == [500, 1, 1, 1]
    with pytest.raises(InputError, match="only 4 distinct points"):
        method(values, 5)


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_the_number_of_threads_changes_nothing(method, monkeypatch):
    values = np.random.default_rng(5).uniform(size=(3100, 9))
    found = []
    for threads in (1, 5):
        with ThreadPoolExecutor(threads, "markovsite-compute") as pool:
            monkeypatch.setenv("MARKOVSITE_THREADS", str(threads))
            monkeypatch.setattr(parallel, "_pool", lambda pool=pool: pool)
            found.append(method(values * np.arange(9) ** 3, 4))
    assert found[0].cost == found[1].cost
    assert np.array_equal(found[0].labels, found[1].labels)
