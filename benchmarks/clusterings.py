"""Medoids against kmedoids' FasterPAM, and neighbours against scikit-learn's classifier."""

from pathlib import Path

import kmedoids
import numpy as np
import polars as pl
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.harness import Row, Suite, best_time, named, peak_megabytes, peer_time, public_data, race
from models_app.compute.cluster.medoids import default_restarts, find_medoids
from models_app.compute.distances import embed, pairwise
from models_app.compute.neighbours import Index, vote
from tests.server import serving

suite = Suite("clusterings")


def overlapping_blobs(count, width, centres, seed=0):
    """Blobs that overlap about as much whatever the number of columns."""
    return make_blobs(count, width, centers=centres, cluster_std=np.sqrt(width / 2), random_state=seed)


def quickest_matrix(values):
    """Single precision and a matrix product, which is quicker than scipy's or scikit-learn's own."""
    values = (values - values.mean(axis=0)).astype(np.float32)
    norms = np.einsum("ij,ij->i", values, values)
    matrix = values @ (-2 * values.T)
    matrix += norms
    matrix += norms[:, None]
    np.fill_diagonal(matrix, 0)
    return np.sqrt(np.abs(matrix, out=matrix), out=matrix)


def unequal_blobs(count, width, centres):
    """The largest holds nearly half of the points."""
    shares = np.arange(1, centres + 1) ** -1.5
    sizes = np.diff(np.r_[0, np.cumsum(shares) / shares.sum() * count].round()).astype(int)
    return make_blobs(sizes.tolist(), width, cluster_std=np.sqrt(width / 2), random_state=0)


def uniform(count, width, centres):
    random = np.random.default_rng(0)
    return random.random((count, width)), random.integers(centres, size=count)


def repeated(count, width, centres):
    """Three hundred different points."""
    chosen = np.random.default_rng(0).integers(300, size=count)
    return tuple(each[chosen] for each in overlapping_blobs(300, width, centres))


SHAPES = {
    overlapping_blobs: "points",
    unequal_blobs: "points in unequal clusters",
    uniform: "uniform points",
    repeated: "much repeated points",
}


def fasterpam(values, metric, clusters, restarts, seed):
    """At its quickest: it reads a column-major matrix four times as fast, and its own threads gain nothing here."""
    if metric == "euclidean":
        matrix = quickest_matrix(values).T
    else:
        single = embed(metric, values).single()
        matrix = pairwise(single, single).T
    starts = np.random.default_rng(seed).random((restarts, len(values))).argsort()[:, :clusters]
    runs = [kmedoids.fasterpam(matrix, start.copy(), n_cpu=1) for start in starts]
    medoids = min(runs, key=lambda run: run.loss).medoids
    return cdist(values, values[medoids], {"manhattan": "cityblock"}.get(metric, metric)).min(axis=1).sum()


def race_medoids(count, width, clusters, restarts, goal, seeds=1, shape=overlapping_blobs, metric="euclidean"):
    """Each seed shuffles the rows: the peer tries them in order, so one order gives it much the same optimum."""
    values, _ = shape(count, width, clusters)
    inputs, ours, theirs = [np.random.default_rng(seed).permutation(values) for seed in range(seeds)], [], []

    def run_ours():
        ours[:] = [find_medoids(embed(metric, each), clusters, restarts, seed).cost for seed, each in enumerate(inputs)]

    def run_theirs():
        theirs[:] = [fasterpam(each, metric, clusters, restarts, seed) for seed, each in enumerate(inputs)]

    repeats = 1 if seeds > 1 else 2
    seconds, peer_seconds = best_time(run_ours, repeats) / seeds, peer_time(run_theirs, repeats, False) / seeds
    job = f"Medoids: {count:,} {SHAPES[shape]}, {width}-D, {clusters} clusters, {restarts} start{'s' * (restarts > 1)}"
    excess = (np.array(ours) - theirs) / np.mean(theirs)
    spread = f" ± {excess.std(ddof=1) / np.sqrt(seeds):.3%} (standard error, {seeds} seeds)" if seeds > 1 else ""
    note = f"mean cost against the peer's {excess.mean():+.3%}{spread}"
    peer = named("kmedoids", "fasterpam and its matrix")
    job += "" if metric == "euclidean" else f", {metric.capitalize()}"
    return Row(job, seconds, peer, peer_seconds, peer_seconds / seconds, goal, note=note)


def medoid_case(width, goal, seeds):
    """Only in few columns do single starts end in different places, so only there are many seeds needed."""

    def case():
        yield race_medoids(10_000, width, 20, default_restarts(10_000), goal)
        yield race_medoids(10_000, width, 20, 1, goal, seeds)
        yield race_medoids(3_001, width, 7, default_restarts(3_001), goal)

    suite.case(case, f"medoids_{width}d")


medoid_case(2, 10, 24)
medoid_case(16, 5, 4)
medoid_case(128, 2, 4)


@suite.case
def medoid_shapes():
    """A width between those that have goals is held to the goal of the next wider."""
    yield race_medoids(10_000, 2, 200, 1, 10, 8)
    yield race_medoids(7_777, 2, 13, 1, 10, 12, uniform)
    yield race_medoids(9_001, 2, 20, 1, 10, 6, unequal_blobs)
    yield race_medoids(8_191, 2, 20, 1, 10, 6, metric="manhattan")
    yield race_medoids(9_973, 3, 30, 1, 5, 4)
    yield race_medoids(10_000, 5, 50, 1, 5, 4, uniform)
    yield race_medoids(10_000, 16, 100, 1, 5, 3)
    yield race_medoids(10_000, 16, 20, 1, 5, 3, uniform)
    yield race_medoids(6_007, 16, 20, 1, 5, 3, metric="manhattan")
    yield race_medoids(9_001, 40, 20, 1, 2, 3, unequal_blobs)
    yield race_medoids(10_000, 128, 20, 1, 2, 3, uniform)


def fit_on_a_server(name, content, clusters):
    """From the request to the stored report, on a server that has done nothing else."""
    with serving(MARKOVSITE_WARM_UP="false") as server:
        api = server.account("benchmark")
        dataset = api.upload(content)["id"]
        server.stop()
        server.start()
        seconds = best_time(lambda: api.run("clusterings/", dataset=dataset, clusters=clusters), 1, warm=False)
        threads = Path(f"/proc/{server.process.pid}/task").iterdir()
        workers = [child for thread in threads for child in (thread / "children").read_text().split()]
        megabytes = max(map(peak_megabytes, [server.process.pid, *workers]))
    note = "the peak of the largest process; the goal is 1 GB"
    return Row(f"Medoids through the API: {name}", seconds, megabytes=megabytes, note=note)


@suite.case
def birch1():
    yield fit_on_a_server("birch1, 100,000 points, 100 clusters", public_data("points/birch1.data").read_bytes(), 100)


def million_case(width):
    def case():
        content = pl.DataFrame(overlapping_blobs(1_000_000, width, 20)[0]).write_csv(float_precision=3)
        yield fit_on_a_server(f"1,000,000 points, {width}-D, 20 clusters", content, 20)

    suite.case(case, f"million_{width}d")


million_case(2)
million_case(16)


@suite.case
def sampled():
    inputs = {
        "birch1, 100 clusters": (np.loadtxt(public_data("points/birch1.data")), 100),
        "40,000 points, 16-D, 30 clusters": (overlapping_blobs(40_000, 16, 30)[0], 30),
    }
    for name, (values, clusters) in inputs.items():
        points = embed("euclidean", values)
        ratio = find_medoids(points, clusters).cost / find_medoids(points, clusters, 2, limit=len(points)).cost
        yield Row(f"Cost of sampled swaps over full ones: {name}", ratio=ratio, goal=1.01, at_most=True)


def race_neighbours(known, asked, width, goal, count=5, shape=overlapping_blobs):
    values, labels = shape(known + asked, width, 10)
    fitted, new, labels = values[:known], values[known:], labels[:known]

    def ours():
        return vote(Index(embed("euclidean", fitted)).nearest(embed("euclidean", new), count), labels, 10).shares

    def theirs(jobs=-1):
        return KNeighborsClassifier(count, n_jobs=jobs).fit(fitted, labels).predict_proba(new)

    assert np.allclose(ours(), theirs())
    peers = {named("scikit-learn", "on every core"): theirs, named("scikit-learn"): lambda: theirs(None)}
    job = f"KNN: {asked:,} new among {known:,} {SHAPES[shape]}, {width}-D, {count} neighbours"
    return race(job, ours, peers, goal, repeats=2, warm=False)


@suite.case
def neighbours():
    yield race_neighbours(100_000, 100_000, 2, 2)
    yield race_neighbours(100_000, 20_000, 8, 2)
    yield race_neighbours(50_000, 10_000, 64, 1)
    yield race_neighbours(100_000, 20_001, 3, 2, 50)
    yield race_neighbours(100_000, 20_001, 3, 2, shape=repeated)
    yield race_neighbours(50_000, 5_003, 20, 1, shape=uniform)
    yield race_neighbours(50_000, 5_003, 20, 1, shape=repeated)
    yield race_neighbours(20_000, 3_001, 30, 1, 500)


if __name__ == "__main__":
    suite.main()
