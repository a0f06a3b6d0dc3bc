"""From a CSV file to the answer over HTTP, against a script with pandas and the fastest peer, on the same settings.

The script's imports are not timed. The chain's case is in `benchmarks.chains`.
"""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyagrum
from deeptime.markov import TransitionCountEstimator
from hmmlearn.hmm import GaussianHMM
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import scenarios
from benchmarks.clusterings import fasterpam, overlapping_blobs
from benchmarks.harness import Row, Suite, best_time, named, peer_time
from benchmarks.visits import site

suite = Suite("scripts")
random = np.random.default_rng(7)


def against(job, peer, content, ours, script, compare):
    """`ours` takes the API and the dataset's id, and `script` a data frame. `compare` says how their answers differ."""
    answers = {}
    api = site().api
    seconds = best_time(lambda: answers.update(ours=ours(api, api.upload(content)["id"])))
    theirs = peer_time(lambda: answers.update(theirs=script(pd.read_csv(io.BytesIO(content)))), 2, warm=False)
    peers, note = f"{named('pandas')} and {named(peer)}", compare(answers["ours"], answers["theirs"])
    return Row(job, seconds, peers, theirs, theirs / seconds, 2, note=note)


@suite.case
def hmm():
    settings = {"states": 3, "restarts": 4, "max_iterations": 100, "tolerance": 1e-4}

    def script(frame):
        fits = [GaussianHMM(3, n_iter=100, tol=1e-4, implementation="scaling", random_state=seed) for seed in range(4)]
        best = max((model.fit(frame) for model in fits), key=lambda model: model.monitor_.history[-1])
        best.predict(frame)
        return best.monitor_.history[-1]

    yield against(
        "Gaussian HMM of 200,000 steps, 3 states, 4 restarts, with its path",
        "hmmlearn",
        scenarios.hmm(200_000, random).csv,
        lambda api, dataset: api.run("hmms/", dataset=dataset, **settings)["summary"]["log_likelihood"],
        script,
        lambda ours, theirs: f"Log-likelihood {ours:,.1f} against {theirs:,.1f}",
    )


@suite.case
def medoids():
    options = {"clusters": 8, "columns": list("pqrs"), "scale": "none", "restarts": 4}
    yield against(
        "Medoids of 18,000 points, 8 clusters, 4 starts",
        "kmedoids",
        scenarios.clustering(18_000, random).csv,
        lambda api, dataset: api.run("clusterings/", dataset=dataset, **options)["summary"]["cost"],
        lambda frame: fasterpam(frame[list("pqrs")].to_numpy(), "euclidean", 8, 4, 0),
        lambda ours, theirs: f"Cost {ours:,.1f} against {theirs:,.1f}. Ours includes silhouettes and figures",
    )


@suite.case
def network():
    def script(frame):
        learner = pyagrum.BNLearner(frame)
        learner.useGreedyHillClimbing()
        learner.useScoreBIC()
        return learner.learnBN().sizeArcs()

    yield against(
        "Network of 12 variables from 500,000 rows",
        "pyagrum",
        scenarios.learned_network(500_000, random).csv,
        lambda api, dataset: api.run("graphs/", dataset=dataset, bootstrap=0)["summary"]["edges"],
        script,
        lambda ours, theirs: f"{ours} edges against {theirs}; the truth has 11",
    )


@suite.case
def means():
    options = {"clusters": 8, "columns": list("pqrs"), "scale": "none", "restarts": 10, "method": "kmeans"}
    yield against(
        "K-means of 700,001 points, 8 clusters, 10 starts",
        "scikit-learn",
        scenarios.clustering(700_001, random).csv,
        lambda api, dataset: api.run("clusterings/", dataset=dataset, **options)["summary"]["cost"],
        lambda frame: KMeans(8, n_init=10, random_state=0).fit(frame[list("pqrs")]).inertia_,
        lambda ours, theirs: f"Cost {ours:,.1f} against {theirs:,.1f}. Ours includes silhouettes and figures",
    )


CLASSIFIERS = {
    "logistic": ({}, make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))),
    "naive-bayes": ({}, GaussianNB()),
    "knn": ({"neighbours": 5}, make_pipeline(StandardScaler(), KNeighborsClassifier(5, n_jobs=-1))),
}


@suite.case
def classifiers():
    points, groups = overlapping_blobs(250_000, 6, 5)
    table = pl.DataFrame(points.round(3)).with_columns(group="group " + pl.Series(groups).cast(str))
    for method, (options, peer) in CLASSIFIERS.items():

        def script(frame, peer=peer):
            actual, _ = pd.factorize(frame.pop("group"))
            shares = cross_val_predict(peer, frame.to_numpy(), actual, cv=5, method="predict_proba")
            peer.fit(frame.to_numpy(), actual)
            return np.mean(shares.argmax(axis=1) == actual)

        def ours(api, dataset, options=options | {"method": method}):
            return api.run("classifiers/", dataset=dataset, target="group", **options)["summary"]["accuracy"]

        job = f"Classifier of 250,000 rows, {method}, with five folds"
        yield against(job, "scikit-learn", table.write_csv().encode(), ours, script, _accuracies)


def _accuracies(ours, theirs):
    return f"Accuracy {ours:.2%} against {theirs:.2%}"


@suite.case
def panel():
    scenario = scenarios.panel(3_000_000, random)

    def script(frame):
        codes, _ = pd.factorize(frame.drop(columns="id").to_numpy().ravel())
        runs = list(codes.reshape(len(frame), -1))
        return TransitionCountEstimator(1, "sliding").fit(runs).fetch_model().count_matrix.max()

    def ours(api, dataset):
        chain = api.run("chains/", dataset=dataset, **scenario.options | {"order": 1})
        return max(row["count"] for row in chain["tables"]["transitions"]["rows"])

    job = "Chain of a panel of 81,081 people over 37 months"
    yield against(job, "deeptime", scenario.csv, ours, script, "The commonest move: {:,.0f} against {:,.0f}".format)


if __name__ == "__main__":
    suite.main()
