"""Newly generated inputs for every kind, at any size, with arguments for each of its operations."""

import io
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl
from PIL import Image

# Stands for the id of the scenario's own dataset.
DATASET = "(dataset)"


@dataclass(frozen=True)
class Scenario:
    """`table` becomes a dataset and `file` is sent with the fit. The `small` operations should be instant."""

    kind: str
    options: dict
    table: pl.DataFrame | None = None
    file: tuple[str, bytes] | None = None
    small: dict = field(default_factory=dict)
    large: dict = field(default_factory=dict)
    studies: dict = field(default_factory=dict)

    @cached_property
    def csv(self):
        return self.table.write_csv().encode()


def regimes(size, count, random):
    return np.cumsum((random.random(size) < 0.1) * random.integers(1, count, size)) % count


def chain(size, random):
    states = np.cumsum(random.integers(0, 5, size)) % (5 if size < 1000 else 60)
    table = pl.DataFrame(
        {"case": np.sort(random.integers(0, size // 12, size)), "step": "step " + pl.Series(states).cast(str)}
    )
    return Scenario(
        "chains",
        {"value": "step", "group": "case"},
        table,
        small={
            "forecast": {"start": {"step 1": 1}, "steps": 5},
            "passage": {"target": "step 2"},
            "simulate": {"length": 20},
        },
        large={"score": {"dataset": DATASET}, "append": {"values": ["step 1", "step 2"]}},
    )


def _of_chain(options, table):
    asked = {"forecast": {"history": ["step 1"], "steps": 5}}
    large = {"score": {"dataset": DATASET}, "forecast": {"dataset": DATASET}, "simulate": {"rows": 1000}}
    return Scenario("chains", options, table, small=asked, large=large)


def _steps(size, count, random):
    return "step " + pl.Series(np.cumsum(random.integers(0, 4, size)) % count).cast(str)


def log_by_region(size, random):
    """Cases of very unequal length, in no order, filtered and fitted for each region."""
    case = random.zipf(1.2, size) % (size // 7)
    table = pl.DataFrame(
        {
            "case": "C" + pl.Series(case).cast(str),
            "time": pl.from_epoch(pl.Series(random.integers(1_767_225_600, 1_798_761_600, size))),
            "region": np.array(["north", "south", "east", "West", "west"])[case % 5],
            "step": _steps(size, 4 if size < 1000 else 23, random),
        }
    )
    where = {"time": {"min": "2026-01-15"}, "region": {"not": ["east"]}}
    return _of_chain({"value": "step", "group": "case", "time": "time", "by": "region", "where": where}, table)


def panel(size, random):
    months = [f"{2020 + month // 12}-{month % 12 + 1:02}" for month in range(37)]
    people = size // len(months)
    states = np.array([f"step {state}" for state in range(6)])[regimes(people * len(months), 6, random)]
    table = pl.DataFrame(states.reshape(people, -1), months, orient="row").with_row_index("id")
    return _of_chain({"group": "id", "first_step": months[0], "last_step": months[-1], "order": "auto"}, table)


def attribution(size, random):
    touches = pl.DataFrame({"visit": np.sort(random.integers(0, size // 4, size)), "path": _steps(size, 11, random)})
    table = touches.group_by("visit").agg(pl.col("path").str.join(" > ")).drop("visit")
    table = table.with_columns(won=random.poisson(0.5, table.height), lost=random.poisson(3, table.height))
    return _of_chain({"value": "path", "split": ">", "conversions": "won", "nulls": "lost", "order": 2}, table)


def many_states(size, random):
    """As the words of a text: the longer it is, the more of them there are."""
    table = pl.DataFrame({"step": "step " + pl.Series(random.zipf(1.5, size) % (size // 30)).cast(str)})
    return _of_chain({"value": "step"}, table)


def hmm(size, random):
    table = pl.DataFrame({"level": (3 * regimes(size, 3, random) + random.normal(size=size)).round(3)})
    return Scenario(
        "hmms",
        {"value": "level", "states": 3},
        table,
        small={"forecast": {"history": [0.1, 3.2], "steps": 5}, "simulate": {"length": 20}},
        large={"decode": {"dataset": DATASET}, "score": {"dataset": DATASET}, "rename": {"names": {"State 1": "calm"}}},
    )


def hmm_of_symbols(size, random):
    """In sequences of very unequal length."""
    hidden, visit = regimes(size, 4, random), np.sort(random.zipf(1.2, size) % (size // 25))
    symbols = "sign " + pl.Series(2 * hidden + random.integers(0, 3, size)).cast(str)
    roles = {"value": "sign", "group": "visit"}
    return Scenario(
        "hmms",
        {**roles, "states": 4},
        pl.DataFrame({"visit": visit, "sign": symbols}),
        small={"forecast": {"history": ["sign 1", "sign 2"]}, "decode": {"sequences": [["sign 1", "sign 4"]]}},
        large={"decode": {"dataset": DATASET}},
        studies={"backtest": roles},
    )


def window_hmm(size, random):
    table = pl.DataFrame({"step": _steps(size, 5, random)})
    large = {"score": {"dataset": DATASET}, "append": {"values": ["step 1", "step 2"]}}
    return Scenario("hmms", {"window": 3}, table, small={"forecast": {"history": ["step 1", "step 2"]}}, large=large)


_EVIDENCE = {"evidence": {"v4": "yes"}}


def network(size, random):
    parents = [sorted({max(0, node - int(back)) for back in random.integers(1, 5, 2)} - {node}) for node in range(size)]
    factors = [
        {
            "scope": [f"v{each}" for each in (*own, node)],
            "values": random.dirichlet([2, 2], 2 ** len(own)).ravel().tolist(),
        }
        for node, own in enumerate(parents)
    ]
    edges = "\n".join(f"v{parent} -> v{node}" for node, own in enumerate(parents) for parent in own)
    one = {"node": "v3"}
    return Scenario(
        "graphs",
        {"edges": edges, "factors": factors},
        small={
            "query": _EVIDENCE,
            "explain": _EVIDENCE,
            "independence": {"x": "v1", "y": "v5"},
            "blanket": one,
            "table": one,
        },
        large={
            "joint": {"targets": ["v1", "v5"]},
            "simulate": {"rows": 1000},
            "information": {"target": "v3"},
            "sensitivity": {"target": "v3", **_EVIDENCE},
            "ancestors": {"node": f"v{size - 1}"},
            "neighbourhood": one,
            "detach": {},
            "moralise": {},
        },
    )


def learned_network(size, random):
    columns = [random.integers(0, 2, size)]
    for _ in range(11):
        columns.append(columns[random.integers(len(columns))] ^ (random.random(size) < 0.2))
    table = pl.DataFrame({f"v{index}": np.array(["no", "yes"])[column] for index, column in enumerate(columns)})
    return Scenario(
        "graphs", {}, table, small={"query": _EVIDENCE}, large={"classify": {"dataset": DATASET, "target": "v3"}}
    )


def blobs(size, random, groups=8):
    group = random.integers(0, groups, size)
    points = random.uniform(0, 20, (groups, 4))[group] + random.normal(size=(size, 4))
    return pl.DataFrame(points.round(3), schema=list("pqrs")).with_columns(group="group " + pl.Series(group).cast(str))


_ONE_POINT, _ALL_ROWS = {"classify": {"points": [[1, 2, 3, 4]]}}, {"classify": {"dataset": DATASET}}


def clustering(size, random):
    large = {**_ALL_ROWS, "plot": {"x": "p", "y": "q"}, "rename": {"names": {"1": "first"}}}
    return Scenario(
        "clusterings", {"clusters": 8, "columns": list("pqrs")}, blobs(size, random), small=_ONE_POINT, large=large
    )


def classifier(method):
    def scenario(size, random):
        large = _ALL_ROWS | ({"graph": {}} if method == "naive-bayes" else {})
        studies = {"compare-classifiers": {"target": "group"}} if method == "logistic" else {}
        options, table = {"target": "group", "method": method}, blobs(size, random, 3)
        return Scenario("classifiers", options, table, small=_ONE_POINT, large=large, studies=studies)

    return scenario


def words(tags, random):
    stems = pl.Series(random.zipf(1.3, len(tags)) % 5000).cast(str)
    return (
        "w"
        + stems
        + pl.Series(["s", "ed", "ly", "ing", "er", ""]).gather(np.where(random.random(len(tags)) < 0.7, tags, 5))
    )


def text_classifier(size, random):
    author = np.arange(size) // 50 % 3
    table = pl.DataFrame(
        {
            "passage": np.arange(size) // 50,
            "author": np.array(["one", "two", "three"])[author],
            "text": words(author, random),
        }
    )
    passages = (
        table.group_by("passage", "author", maintain_order=True).agg(pl.col("text").str.join(" ")).drop("passage")
    )
    options = {"target": "author", "columns": ["text"], "method": "markov-text"}
    return Scenario("classifiers", options, passages, small={"classify": {"text": "w1s w2ed w7s"}}, large=_ALL_ROWS)


def tagger(size, random):
    tags = np.cumsum(random.integers(1, 3, size)) % 5
    table = pl.DataFrame(
        {"sentence": np.arange(size) // 15, "word": words(tags, random), "tag": np.array(list("ABCDE"))[tags]}
    )
    options = {"value": "word", "group": "sentence", "label": "tag"}
    asked = {"small": {"tag": {"text": "w1s w2ed w7ly"}}, "large": {"tag": {"dataset": DATASET}}}
    return Scenario("taggers", options, table, **asked, studies={"compare-taggers": options})


def segmentation(size, random):
    side = int(size**0.5)
    patches = np.asarray(
        Image.fromarray(random.integers(0, 3, (6, 6), np.uint8)).resize((side, side), Image.Resampling.NEAREST)
    )
    pixels = random.integers(40, 200, (3, 3), np.uint8)[patches] + random.integers(0, 50, (side, side, 3), np.uint8)
    photo = io.BytesIO()
    Image.fromarray(pixels).save(photo, "JPEG")
    return Scenario("segmentations", {"segments": 3}, file=("photo.jpg", photo.getvalue()), large={"isolate": {}})


# Each with its small and large size, and the unit of those.
SCENARIOS = {
    "chain": (chain, 300, 300_000, "rows"),
    "log_by_region": (log_by_region, 300, 100_000, "rows"),
    "panel": (panel, 300, 200_000, "cells"),
    "attribution": (attribution, 300, 100_000, "touches"),
    "many_states": (many_states, 300, 100_000, "steps"),
    "hmm": (hmm, 300, 100_000, "steps"),
    "hmm_of_symbols": (hmm_of_symbols, 300, 20_000, "steps"),
    "window_hmm": (window_hmm, 300, 100_000, "steps"),
    "network": (network, 8, 200, "nodes"),
    "learned_network": (learned_network, 300, 30_000, "rows"),
    "clustering": (clustering, 300, 50_000, "points"),
    "logistic": (classifier("logistic"), 300, 30_000, "rows"),
    "naive_bayes": (classifier("naive-bayes"), 300, 30_000, "rows"),
    "knn": (classifier("knn"), 300, 30_000, "rows"),
    "markov_text": (text_classifier, 1_500, 30_000, "words"),
    "tagger": (tagger, 600, 20_000, "words"),
    "segmentation": (segmentation, 10_000, 1_000_000, "pixels"),
}
