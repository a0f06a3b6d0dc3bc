"""Structure search with our defaults (tabu, with restarts) against pyAgrum's greedy hill climbing, both by BIC.

Both start from rows that are already read. Both results are scored by the same code, and ours must be no worse.
"""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Suite, named, race
from benchmarks.networks import as_pyagrum, read_network
from models_app.compute.graph.engine import Engine
from models_app.compute.graph.search import Search, find_structure
from models_app.compute.graph.tables import learn_tables

ROWS = 20_000
NO_EDGES = np.zeros((0, 2), np.int64)

suite = Suite("structure")


def bic(truth, edges, codes):
    """Higher is better."""
    fitted = learn_tables(replace(truth, edges=edges, factors=()), codes, smoothing=0)
    parameters = sum(factor.values[..., 1:].size for factor in fitted.graph.factors)
    return fitted.log_likelihood - parameters * np.log(len(codes)) / 2


def edges_off(truth, edges):
    return len(set(map(frozenset, truth.edges.tolist())) ^ set(map(frozenset, edges.tolist())))


def compare(name):
    import pyagrum

    truth = read_network(name)
    codes, found = Engine(truth).sample(ROWS, seed=1).states, {}
    with tempfile.TemporaryDirectory() as folder:
        pl.DataFrame(codes, list(truth.names), orient="row").write_csv(path := Path(folder) / "rows.csv")
        learner = pyagrum.BNLearner(str(path), as_pyagrum(truth))
    learner.useGreedyHillClimbing()
    learner.useScoreBIC()
    learner.useNoPrior()

    def ours():
        found["ours"] = find_structure(replace(truth, factors=()), codes, Search(NO_EDGES, NO_EDGES)).edges

    def theirs():
        arcs = learner.learnDAG().arcs()
        found["theirs"] = np.array([[truth.index[learner.nameFromId(end)] for end in arc] for arc in arcs])

    peers = {named("pyagrum", "hill climbing"): theirs}
    row = race(
        f"Structure of {name} from {ROWS:,} rows", ours, peers, 5, repeats=1 if name == "andes" else 3, warm=False
    )
    scores = [bic(truth, found[side], codes) for side in ("ours", "theirs")]
    assert scores[0] >= scores[1], f"our BIC on {name} is worse: {scores}"
    off = [edges_off(truth, found[side]) for side in ("ours", "theirs")]
    yield replace(row, note=f"BIC {scores[0]:,.0f} against {scores[1]:,.0f}; {off[0]} edges off against {off[1]}")


for network_name in ("child", "insurance", "alarm", "hailfinder", "random", "many-states", "andes"):
    suite.case(partial(compare, network_name), network_name)

if __name__ == "__main__":
    suite.main()
