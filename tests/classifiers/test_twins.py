import numpy as np
import pytest

from models_app.kinds.classifiers.examples import customers
from tests.client import Refused


def test_naive_bayes_as_a_graph_gives_the_same_answer(api):
    model = api.fit("classifiers", customers().content, target="outcome", method="naive-bayes")
    graph, row = model.run("graph"), {"contract": "monthly", "region": "east"}
    assert set(graph.column("edges", "from")) == {"outcome"} and graph.summary["edges"] == 5

    def both(row):
        marginals = graph.run("query", evidence=row).lookup("marginals", "variable", "state")
        return marginals["outcome", "left"], model.run("classify", row=row).lookup("probabilities", "label")["left"]

    assert np.subtract(*both(row)) == pytest.approx(0, abs=1e-9)
    assert np.subtract(*both(row | {"months": 25})) == pytest.approx(0, abs=0.08)


def test_no_other_method_opens_as_a_graph(api):
    with pytest.raises(Refused, match="Only naive Bayes"):
        api.fit("classifiers", customers(100).content, target="outcome").run("graph")


def test_the_comparison_uses_the_folds_of_a_classifier_with_the_same_seed(api):
    data = api.upload(customers(300).content)
    study = data.run("compare-classifiers", target="outcome", seed=3)
    alone = api.post("classifiers/", dataset=data.id, target="outcome", seed=3)
    found = study.lookup("methods", "method", value="log_loss")
    assert len(found) == 5 and max(found.values()) < 1
    assert found["logistic"] == pytest.approx(alone.summary["log_loss"])
    assert "Left out: 'customer_id'" in study.notes
    assert set(study.figures()) == {"accuracy", "log_loss", "roc"}


def test_a_network_finds_what_columns_say_only_together(api):
    rng = np.random.default_rng(0)
    one, other = rng.random((2, 400)) < [[0.5], [0.35]]
    rows = "".join(f"a{int(a)},b{int(b)},{'odd' if a != b else 'even'}\n" for a, b in zip(one, other, strict=True))
    study = api.upload("one,other,parity\n" + rows).run("compare-classifiers", target="parity")
    behind = {row["method"] for row in study.rows("methods") if row["clearly_behind"]}
    assert behind == {"naive-bayes", "logistic"}


def test_a_method_that_cannot_run_is_left_out_with_a_note(api):
    rows = "".join(f"{n % 7},{'rare' if n == 0 else ''},{'ab'[n % 2]}\n" for n in range(30))
    study = api.upload("x,mark,side\n" + rows).run("compare-classifiers", target="side")
    assert study.column("methods", "method") and "Bayesian network could not be tested" in study.notes
