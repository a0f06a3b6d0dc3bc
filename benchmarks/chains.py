"""Markov chains: counting, a log from upload to fitted chain, and a chain of 50,000 states."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from deeptime.markov import TransitionCountEstimator

from benchmarks.harness import (
    Row,
    Suite,
    best_time,
    named,
    peak_megabytes,
    peer_time,
    race,
    upload_times,
    upload_with_curl,
)
from models_app.compute.chain.counting import count_contexts
from tests.server import serving

suite = Suite("chains")

ACTIVITIES = [
    f"{verb} {thing}"
    for verb in ("Open", "Check", "Change", "Approve")
    for thing in ("order", "stock", "invoice", "payment", "return")
]
LOG_ROLES = {"value": "activity", "group": "case", "time": "time"}


def wandering(steps, states, reach, seed=0):
    """Each step moves on by less than `reach` states, round a ring."""
    return (np.cumsum(np.random.default_rng(seed).integers(0, reach, steps)) % states).astype(np.int32)


@suite.case
def counting():
    steps = 10_000_000
    for states, sequences in ((4, 1), (20, 1), (20, 10_000), (500, 1)):
        codes = wandering(steps, states, min(states, 50))
        offsets, pieces = np.arange(sequences + 1) * (steps // sequences), np.split(codes, sequences)

        def ours(codes=codes, offsets=offsets, states=states):
            return count_contexts(codes, offsets, states, 1)

        def theirs(sparse=False, pieces=pieces):
            return TransitionCountEstimator(1, "sliding", sparse=sparse).fit(pieces).fetch_model().count_matrix

        counts, matrix = ours(), theirs()
        assert np.array_equal(counts.counts[counts.level(2)], matrix[matrix > 0])
        peers = {named("deeptime"): theirs, named("deeptime", "sparse"): lambda theirs=theirs: theirs(True)}
        job = f"Count 10 million steps, {states} states, {sequences:,} sequence{'s' * (sequences > 1)}"
        yield race(job, ours, peers, 5, repeats=2, warm=False)


def write_log(path, rows, shuffled, seed=0):
    """Cases of about ten events, which overlap in time. The file is in order of time, or in none."""
    random = np.random.default_rng(seed)
    cases = np.sort(random.integers(0, rows // 10, rows))
    waits = np.cumsum(random.integers(1, 20_000, rows))
    seconds = random.integers(0, 30_000_000, rows // 10)[cases] + waits - waits[np.searchsorted(cases, cases)]
    log = pl.DataFrame(
        {
            "case": "C" + pl.Series(cases).cast(pl.String),
            "time": pl.from_epoch(pl.Series(seconds + 1_767_225_600)),
            "activity": pl.Series(ACTIVITIES).gather(wandering(rows, len(ACTIVITIES), 6, seed)),
        }
    )
    log = log.sample(fraction=1, shuffle=True, seed=seed) if shuffled else log.sort("time")
    log.write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")


def with_pandas(path):
    log = pd.read_csv(path, parse_dates=["time"]).sort_values(["case", "time"], kind="stable")
    return pd.crosstab(log["activity"], log.groupby("case")["activity"].shift(-1).fillna("(end)"))


def event_log(shuffled):
    with tempfile.TemporaryDirectory() as folder, serving(MARKOVSITE_WARM_UP="false") as server:
        path, api, answers = Path(folder) / "log.csv", server.account("bench"), {}
        write_log(path, 2_000_000, shuffled)

        def ours():
            dataset = upload_with_curl(api, path)
            answers["ours"] = api.run("chains/", dataset=dataset["id"], **LOG_ROLES)

        job = f"Event log of 2 million rows, {'shuffled' if shuffled else 'in time order'}: upload to fitted chain"
        seconds, note = upload_times(server, ours)
        script = peer_time(lambda: answers.update(theirs=with_pandas(path)), 5, warm=False)
        yield Row(job, seconds, named("pandas"), script, script / seconds, 2, note=note)
        rows = answers["ours"]["tables"]["transitions"]["rows"]
        assert all(answers["theirs"].loc[row["from"], row["to"]] == row["count"] for row in rows)


suite.case(lambda: event_log(shuffled=False), "event_log")
suite.case(lambda: event_log(shuffled=True), "shuffled_log")


@suite.case
def many_states():
    pages = np.random.default_rng(0).permutation(np.arange(1_000_000) % 50_000)
    with serving(MARKOVSITE_WARM_UP="false") as server:
        api = server.account("bench")
        dataset = api.upload(("page\n" + "\n".join(f"/page/{page}" for page in pages)).encode())

        def fit_and_draw():
            chain = api.run("chains/", dataset=dataset["id"])
            assert len(chain["summary"]["states"]) == 50_000
            assert all(len(api.get(url).content) < 2_000_000 for url in chain["figures"].values())

        seconds = best_time(fit_and_draw, repeats=1)
        tasks = Path(f"/proc/{server.process.pid}/task").glob("*/children")
        processes = [server.process.pid, *(child for task in tasks for child in task.read_text().split())]
        note = "The largest process of the site. A dense matrix alone would take 20,000 MB"
        job = "Fit, analyse and draw 50,000 states from 1 million steps, over HTTP"
        yield Row(job, seconds, megabytes=max(map(peak_megabytes, processes)), note=note)


if __name__ == "__main__":
    suite.main()
