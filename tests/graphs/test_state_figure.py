import numpy as np
import plotly.graph_objects as go
import pytest

from models_app.figures.network import state_graph


@pytest.mark.parametrize("count", [1, 2, 5, 30])
def test_every_state_is_named_and_every_stay_is_a_loop(count):
    matrix = np.random.default_rng(count).dirichlet([0.3] * count, count)
    figure = go.Figure(state_graph([f"<{state}>" for state in range(count)], matrix, shares=matrix[0]))
    assert len(figure.layout.shapes) == count
    assert figure.layout.annotations[-1].text == f"<b>&lt;{count - 1}&gt;</b>"


def test_arrows_under_the_threshold_start_hidden():
    figure = go.Figure(state_graph("ab", np.array([[0.98, 0.02], [0.6, 0.4]]), threshold=0.1))
    assert {trace.hovertext[0]: trace.visible for trace in figure.data if trace.mode == "text"} == {
        "a → b: 2%": False,
        "b → a: 60%": True,
    }
