from dataclasses import replace

from pytest import approx
from scipy.stats import entropy

from models_app.compute.graph.analysis import LEAK, information, sensitivity
from models_app.compute.graph.engine import Engine
from models_app.compute.graph.model import LogLinearFactor, TableFactor
from tests.graph_engine.brute_force import marginal, possible_cases, weights


def test_gains_are_mutual_information():
    for graph, evidence, joint in possible_cases(80):
        found, own = information(Engine(graph), 0, evidence), entropy(marginal(joint, [0]))
        assert found.entropy == approx(own, abs=1e-9)
        for other in range(1, joint.ndim):
            expected = own + entropy(marginal(joint, [other])) - entropy(marginal(joint, [0, other]).ravel())
            assert found.gains[other] == approx(expected, abs=1e-9)


def with_number(graph, found, value):
    def changed(values):
        values = values.copy()
        if graph.directed:
            values[found.cell[:-1]] *= (1 - value) / (1 - found.value)
        values[found.cell] = value
        return values

    def swapped(parts, at, part):
        return (*parts[:at], part, *parts[at + 1 :])

    factor = graph.factors[found.factor]
    if isinstance(factor, TableFactor):
        factor = replace(factor, values=changed(factor.values))
    elif isinstance(factor, LogLinearFactor):
        feature = replace(factor.features[found.cause], weight=value)
        factor = replace(factor, features=swapped(factor.features, found.cause, feature))
    elif found.cause == LEAK:
        factor = replace(factor, leak=changed(factor.leak))
    else:
        factor = replace(factor, causes=swapped(factor.causes, found.cause, changed(factor.causes[found.cause])))
    return replace(graph, factors=swapped(graph.factors, found.factor, factor))


def test_derivatives_and_ranges_match_moving_the_number():
    checked = 0
    for graph, evidence, _ in possible_cases(90, zeros=0.05):
        for found in sensitivity(Engine(graph), 0, 0, evidence, most=4):
            ends = [1e-12, 1 - 1e-12 if graph.directed else 1e12] if found.cell else []
            moved = [with_number(graph, found, value) for value in (found.value - 1e-6, found.value + 1e-6, *ends)]
            below, above, *at_ends = (marginal(weights(one, evidence), [0])[0] for one in moved)
            assert found.derivative == approx((above - below) / 2e-6, rel=1e-4, abs=1e-7)
            assert at_ends == approx([found.low, found.high] if ends else [], abs=1e-5)
            checked += 1
    assert checked > 100
