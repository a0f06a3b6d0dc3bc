import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_samples

from models_app.compute.cluster import silhouette
from models_app.compute.cluster.fuzzy import fuzzy_c_means, memberships
from models_app.compute.cluster.kmeans import k_means
from models_app.compute.distances import embed


@pytest.mark.parametrize("count", [500, 40_000])
def test_k_means_is_a_fixed_point_as_good_as_scikit_learns(count):
    values, _ = make_blobs(count, 3, centers=6, cluster_std=2, random_state=1)
    found = k_means(values, 6)
    assert found.cost <= KMeans(6, n_init=3, random_state=0).fit(values).inertia_ * (1 + 1e-4)
    assert found.means == pytest.approx(np.array([values[found.labels == c].mean(axis=0) for c in range(6)]))
    assert np.array_equal(np.linalg.norm(values[:, None] - found.means, axis=2).argmin(axis=1), found.labels)


def test_fuzzy_centres_and_memberships_satisfy_bezdeks_equations():
    values, _ = make_blobs(300, centers=3, cluster_std=2, random_state=2)
    found = fuzzy_c_means(values, 3, 2.5)
    distances = np.linalg.norm(found.means[:, None] - values, axis=2)
    degrees = 1 / ((distances[:, None] / distances) ** (2 / 1.5)).sum(axis=1)
    assert memberships(embed("euclidean", values), found.means, 2.5) == pytest.approx(degrees)
    assert found.means == pytest.approx(degrees**2.5 @ values / (degrees**2.5).sum(axis=1)[:, None], abs=1e-3)
    assert found.cost == pytest.approx((degrees**2.5 * distances**2).sum())


def test_a_fuzziness_near_one_gives_k_means():
    values, _ = make_blobs(300, centers=3, random_state=2)
    assert fuzzy_c_means(values * 1e6, 3, 1.000001).means == pytest.approx(k_means(values * 1e6, 3).means)


def test_silhouettes_match_scikit_learn_singletons_included():
    values, labels = make_blobs(1500, centers=4, random_state=0)
    labels[7] = 4
    found = silhouette.silhouettes(embed("manhattan", values), labels)
    expected = silhouette_samples(values, labels, metric="manhattan")
    assert found.widths == pytest.approx(expected[found.indices])
    assert found.mean == pytest.approx(expected.mean())


def test_sampled_silhouettes_are_close_and_cover_every_cluster(monkeypatch):
    values, labels = make_blobs([3000, 1000, 5], random_state=0)
    monkeypatch.setattr(silhouette, "_MOST_POINTS", 800)
    found = silhouette.silhouettes(embed("euclidean", values), labels)
    assert np.bincount(labels[found.indices])[2] == 5
    assert found.mean == pytest.approx(silhouette_samples(values, labels).mean(), abs=0.02)
