"""What a question takes as given, and what it costs to answer."""

from typing import Any

import numpy as np

from models_app.compute.errors import InputError, quoted
from models_app.compute.graph.evidence import Evidence
from models_app.kinds.contract import Cost
from models_app.kinds.graphs.fields import ByName, StateField
from models_app.kinds.graphs.model import Network
from models_app.kinds.options import Options
from models_app.kinds.probabilities import DistributionField


class ScenarioOptions(Options):
    evidence = ByName(child=StateField(), label="Observed", help_text='The states seen, as in {"cough": "yes"}.')
    do = ByName(
        child=StateField(),
        label="Forced",
        help_text="States that are set from outside. Unlike an observation, this says nothing about their causes.",
    )
    likelihood = ByName(
        child=DistributionField(),
        label="Uncertain evidence",
        help_text='How likely what was seen is under each state of a variable, as in {"smoke": {"yes": 3, "no": 1}}.',
    )


def evidence_of(network: Network, options: dict[str, Any]) -> Evidence:
    def states(field: str) -> dict[int, int]:
        variables = {network.variable(name, field): state for name, state in options.get(field, {}).items()}
        return {variable: network.state(variable, state, field) for variable, state in variables.items()}

    likelihood = {}
    for name, given in options.get("likelihood", {}).items():
        variable = network.variable(name, "likelihood")
        weights = {network.state(variable, state, "likelihood"): weight for state, weight in given.items()}
        if len(weights) < len(network.graph.states[variable]):
            raise InputError(f"Give a weight for every state of {quoted(name)}. A 0 rules one out.", "likelihood")
        likelihood[variable] = np.array([weights[state] for state in range(len(weights))], np.float64)
    return Evidence(states("evidence"), states("do"), likelihood)


def given_phrase(network: Network, evidence: Evidence) -> str:
    """As in ", given cough = yes and smoking forced to no", or nothing."""
    states = network.graph.states
    parts = [f"{network.label(variable)} = {states[variable][state]}" for variable, state in evidence.observed.items()]
    parts += [
        f"{network.label(variable)} forced to {states[variable][state]}" for variable, state in evidence.do.items()
    ]
    parts += [f"uncertain evidence on {network.label(variable)}" for variable in evidence.likelihood]
    return "" if not parts else f", given {' and '.join(parts)}" if len(parts) <= 3 else ", given the evidence"


def inference_cost(network: Network, passes: float = 1) -> Cost:
    return Cost(network.engine.seconds * passes, network.engine.bytes)
