"""One-click examples, on data that is generated here."""

import numpy as np
import polars as pl

from models_app.kinds.contract import Example, File

_HILLS = np.array([[70, 80], [220, 70], [90, 220], [230, 210]])
_NEW_POINTS = "60 95\n150 75\n205 190\n160 150\n95 250\n420 380\n"

# For each invented species: how many birds, then the means of beak length, beak depth, wing and weight.
_SPECIES = {
    "Rock finch": (70, 11.0, 9.6, 68, 17.0),
    "Cactus finch": (50, 17.0, 8.6, 75, 22.0),
    "Great finch": (40, 15.0, 14.0, 79, 30.0),
}
_SPREADS = (0.8, 0.6, 2.2, 1.9)
_NEW_BIRDS = (
    "ring,beak_length_mm,beak_depth_mm,wing_mm,weight_g\n"
    "N-01,10.8,9.9,67,16.5\nN-02,15.2,13.6,80,31\nN-03,16.9,8.8,74,21.5\nN-04,13.9,9.1,71,19.5\nN-05,24,19,104,61\n"
)


def _cmeans_file() -> File:
    points = np.random.default_rng(7).normal(np.repeat(_HILLS, 40, axis=0), 24).round().astype(int)
    return File("cmeans.txt", "".join(f"{x} {y}\n" for x, y in points).encode())


def _knn_file() -> File:
    return File("knn.txt", _NEW_POINTS.encode())


def _birds_file() -> File:
    rng = np.random.default_rng(3)
    species = rng.permutation([name for name, (count, *_) in _SPECIES.items() for _ in range(count)]).tolist()
    sizes = rng.normal([_SPECIES[name][1:] for name in species], _SPREADS).round(1)
    columns = dict(zip(("beak_length_mm", "beak_depth_mm", "wing_mm", "weight_g"), sizes.T, strict=True))
    rings = [f"R-{number:03}" for number in range(1, len(species) + 1)]
    return File("birds.csv", pl.DataFrame({"ring": rings, "species": species, **columns}).write_csv().encode())


def _visits_file() -> File:
    rng = np.random.default_rng(5)
    habits = (
        ["home", "search", "product", "cart", "checkout", "paid"],
        ["blog", "article", "article", "article", "newsletter"],
        ["login", "orders", "help", "chat", "refund"],
    )
    paths = (
        [step for step in habits[rng.integers(3)] for _ in range(rng.choice([0, 1, 2], p=[0.1, 0.8, 0.1]))]
        for _ in range(120)
    )
    return File("visits.csv", ("path\n" + "".join(f"{' > '.join(path)}\n" for path in paths)).encode())


EXAMPLES = (
    Example(
        "cmeans-and-knn",
        "Cluster points, then place new ones",
        "The classic pair: C-Means finds four clusters in cmeans.txt, and their members vote on each point of knn.txt.",
        {"clusters": 4},
        "Where does each point of knn.txt belong?",
        "classify",
        {"neighbours": 5},
        data=_cmeans_file,
        question_data=_knn_file,
    ),
    Example(
        "birds",
        "Sort birds by their measurements",
        "160 invented finches. How many kinds are there, what sets each apart, and do they match the species?",
        {"label": "species"},
        "Which kind is each of five newly ringed birds?",
        "classify",
        data=_birds_file,
        question_data=lambda: File("new-birds.csv", _NEW_BIRDS.encode()),
    ),
    Example(
        "cmeans-step-by-step",
        "Watch C-Means work",
        "The textbook loop as an animation: random clusters, find the centres, reassign, until nothing changes.",
        {"clusters": 4, "method": "cmeans-alternating"},
        "Which cluster would a point in the middle join?",
        "classify",
        {"row": {"column_1": "150", "column_2": "145"}},
        data=_cmeans_file,
    ),
    Example(
        "visits",
        "Group visits by their paths",
        "120 invented visits to a shop, clustered by how many steps it takes to turn one path into another.",
        {"metric": "edit", "clusters": 3},
        "What sort of visit is home > product > cart?",
        "classify",
        {"row": {"path": "home > product > cart"}},
        data=_visits_file,
    ),
)
