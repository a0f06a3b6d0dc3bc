from dataclasses import replace

import numpy as np
import pytest

from models_app.compute.errors import InputError
from models_app.compute.graph.check import check_graph
from models_app.compute.graph.model import Feature, Graph, LogLinearFactor, TableFactor, noisy_or

HALVES = np.full((2, 2), 0.5)
SOUND = Graph(("a", "b"), True, np.array([[0, 1]]), (TableFactor((0, 1), HALVES),))
NOISY = noisy_or((0, 1), [np.array([False, True])] * 2, [0.5], 0.1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"names": ("a", "a")}, "More than one variable"),
        ({"named_states": (("x", "y"), ())}, "no states"),
        ({"edges": np.array([[0, 2]])}, "do not match"),
        ({"edges": np.array([[0, 1], [1, 0]])}, "cycle"),
        ({"edges": np.array([[0, 1], [1, 0]]), "directed": False}, "twice"),
        ({"edges": np.array([[1, 0]])}, "its parents"),
        ({"edges": np.zeros((0, 2), int), "directed": False}, "no edge"),
        ({"factors": SOUND.factors * 2}, "more than one table"),
        ({"factors": (TableFactor((-1, 1), HALVES),)}, "must name"),
        ({"factors": (TableFactor((0, 1), HALVES[0]),)}, "2 × 2"),
        ({"factors": (TableFactor((0, 1), HALVES * np.nan),)}, "finite"),
        ({"factors": (TableFactor((0, 1), HALVES * [3, -1]),)}, "negative"),
        ({"factors": (TableFactor((0, 1), HALVES / 2),)}, "sum to 1"),
        ({"factors": (LogLinearFactor((0, 1), (Feature("f", np.inf, HALVES),)),)}, "too large"),
        ({"factors": (replace(NOISY, order=(0, 0)),)}, "its parents and states"),
        ({"factors": (NOISY,), "directed": False}, "Only a directed"),
    ],
)
def test_parts_that_do_not_fit_are_refused_before_a_kernel_sees_them(change, message):
    check_graph(SOUND)
    with pytest.raises(InputError, match=message):
        check_graph(replace(SOUND, **change))
