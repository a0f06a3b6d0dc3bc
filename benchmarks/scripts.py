"""From a CSV file to the answer over HTTP, against a script with pandas and the fastest peer, on the same settings.

The script's imports are not timed. The chain's case is in `benchmarks.chains`.
"""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pyagrum
from hmmlearn.hmm import GaussianHMM

from benchmarks import scenarios
from benchmarks.clusterings import fasterpam
from benchmarks.harness import Suite, named, race
from tests.server import serving

suite = Suite("scripts")
random = np.random.default_rng(7)


def against(job, peer, content, ours, script, compare):
    """`ours` takes the API and the dataset's id, and `script` a data frame. `compare` says how their answers differ."""
    answers = {}
    with serving() as server:
        api = server.account("analyst")
        row = race(
            job,
            lambda: answers.update(ours=ours(api, api.upload(content)["id"])),
            {
                f"{named('pandas')} and {named(peer)}": lambda: answers.update(
                    theirs=script(pd.read_csv(io.BytesIO(content)))
                )
            },
            2,
            repeats=1,
            warm=False,
        )
    return replace(row, note=compare(answers["ours"], answers["theirs"]))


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
        lambda frame: fasterpam(frame[list("pqrs")].to_numpy(), 8, 4, 0),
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


if __name__ == "__main__":
    suite.main()
