import re
from dataclasses import replace
from uuid import uuid4

import numpy as np
import pytest

from models_app.compute.errors import InputError
from models_app.intake.read import read_text
from models_app.kinds.clusterings.classify import classify
from models_app.kinds.clusterings.kind import CLUSTERINGS
from models_app.kinds.clusterings.options import ClassifyOptions, ClusteringOptions
from models_app.kinds.contract import Inputs
from models_app.report import to_json
from tests.clusterings.data import BIRDS


def test_a_visitor_can_classify_but_learns_nothing_of_the_rows():
    model = CLUSTERINGS.fit(Inputs(ClusteringOptions().run_validation({"dataset": uuid4()}), read_text(BIRDS.decode())))
    shown = CLUSTERINGS.describe(model).for_visitors()
    assert (set(shown.tables), set(shown.figures)) == ({"profiles", "trials"}, {"profiles", "trials"})
    asked = ClassifyOptions().run_validation({"points": [[11, 9.5, 68, 17]], "vote": "weighted"})
    answer = classify(model, Inputs(asked, sees_rows=False))
    assert (set(answer.tables), answer.figures) == ({"predictions", "probabilities"}, {})
    assert "distance" not in answer.tables["predictions"].frame.columns


def test_the_average_of_a_tiny_cluster_is_not_shared():
    options = ClusteringOptions().run_validation({"points": [[0, 0], [1, 0], [50, 70]], "clusters": 2})
    shown = CLUSTERINGS.describe(CLUSTERINGS.fit(Inputs(options))).for_visitors()
    assert not shown.tables
    assert not any(cluster["traits"] for cluster in shown.page["clusters"])


def _fit(text, **options):
    validated = ClusteringOptions().run_validation({"dataset": uuid4(), "clusters": 2, **options})
    return CLUSTERINGS.fit(Inputs(validated, read_text(text)))


def _seen_by_visitors(model):
    shown = CLUSTERINGS.describe(model).for_visitors()
    tables = [sheet.frame.rows() for sheet in shown.tables.values()]
    figures = [chart.figure for chart in shown.figures.values()]
    return to_json([shown.finding, shown.summary, tables, figures, shown.notes, shown.page]).decode()


PEOPLE = "who,x,y,pay\n" + "".join(f"secret{n},{n // 8 * 50 + n},{n % 3},{'' if n else 73519}\n" for n in range(16))


@pytest.mark.parametrize(
    "options",
    [
        {"columns": ["x", "y"], "label": "who"},
        {"columns": ["x", "who"]},
        {"columns": ["x", "pay"], "metric": "gower"},
    ],
)
def test_a_label_or_an_average_of_one_row_is_not_shared(options):
    model = _fit(PEOPLE, **options)
    assert model.partition.sizes.min() >= 5
    assert not re.search("secret|73519", _seen_by_visitors(model))


def test_a_distance_matrix_gives_away_neither_its_rows_nor_their_clusters():
    model = _fit(",secret,b,c\nsecret,0,1,5\nb,1,0,5\nc,5,5,0\n", metric="precomputed")
    assert "secret" not in _seen_by_visitors(model)
    with pytest.raises(InputError, match="does not share"):
        classify(model, Inputs(ClassifyOptions().run_validation({"points": [[0, 9, 9]]}), sees_rows=False))


@pytest.mark.parametrize("method", ["cmeans", "cmeans-alternating", "fuzzy"])
def test_a_model_whose_parts_disagree_is_refused(method):
    options = {"points": [[0, 0], [1, 0], [5, 7], [None, 1]], "clusters": 2, "method": method}
    model = CLUSTERINGS.fit(Inputs(ClusteringOptions().run_validation(options)))
    CLUSTERINGS.check(model)
    for damaged in (
        replace(model, names=("1",)),
        replace(model, used=np.array([0, 1, 3])),
        replace(model, partition=replace(model.partition, labels=np.array([0, 1, 2]))),
        replace(model, partition=replace(model.partition, medoids=np.array([0, 9]))),
        replace(model, measure=replace(model.measure, spreads=np.ones(3))),
    ):
        with pytest.raises(InputError, match="do not fit together"):
            CLUSTERINGS.check(damaged)
