"""A factor's option to a factor, and back again for the editor."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from models_app.compute.arrays import Bools, Floats
from models_app.compute.errors import InputError, listed, quoted, unknown
from models_app.compute.graph.model import (
    Factor,
    Feature,
    Graph,
    LogLinearFactor,
    NoisyFactor,
    TableFactor,
    gate,
    noisy_or,
)
from models_app.formats.assembly import Assembly

STATE_WORDS = {
    "on": ("yes", "y", "true", "t", "on", "present", "positive", "1"),
    "off": ("no", "n", "false", "f", "off", "absent", "negative", "none", "normal", "ok", "0"),
}


def usually_on(states: Sequence[str]) -> list[str]:
    """The states that mean "on" unless the user says otherwise: by their names, or else all but the first."""
    on = [state for state in states if state.casefold() in STATE_WORDS["on"]]
    off = [state for state in states if state.casefold() in STATE_WORDS["off"]][:1] or states[:1]
    return on[:1] if on and len(states) == 2 else [state for state in states if state not in off]


def has_blanks(given: dict[str, Any]) -> bool:
    match given["rule"]:
        case "log-linear":
            features = given.get("features")
            return not features or any(each["weight"] is None or None in each["values"] for each in features)
        case "noisy-or":
            return None in given.get("strengths", [None])
        case "table" | "noisy-max":
            return None in given.get("values", [None])
    return False


def add_factor(assembly: Assembly, scope: tuple[int, ...], given: dict[str, Any]) -> None:
    rule = given["rule"]
    if rule == "table":
        assembly.add_table(scope, np.array(given["values"], np.float64))
    elif rule == "log-linear":
        assembly.factors.append(LogLinearFactor(scope, tuple(_feature(assembly, scope, f) for f in given["features"])))
    elif rule == "noisy-max":
        assembly.factors.append(_noisy_max(assembly, scope, given))
    else:
        assembly.factors.append(_switch(assembly, scope, given))


def _feature(assembly: Assembly, scope: tuple[int, ...], given: dict[str, Any]) -> Feature:
    values = assembly.shaped(scope, np.array(given["values"], np.float64), assembly.reserve(scope))
    return Feature(given["name"], given["weight"], values)


def _noisy_max(assembly: Assembly, scope: tuple[int, ...], given: dict[str, Any]) -> NoisyFactor:
    states = assembly.states[scope[-1]]
    order = given.get("order", states)
    if sorted(order) != sorted(states):
        raise InputError(f"{assembly.title(scope)} needs an order that lists each of {listed(states)} once.")
    causes, leak = assembly.causes_and_leak(scope, np.array(given["values"], np.float64))
    return NoisyFactor(scope, "noisy-max", causes, leak, tuple(map(states.index, order)))


def _switch(assembly: Assembly, scope: tuple[int, ...], given: dict[str, Any]) -> NoisyFactor:
    title, chosen = assembly.title(scope), given.get("active", {})
    if strange := chosen.keys() - set(given["scope"]):
        raise unknown("variable in this factor called", min(strange), given["scope"])
    active = [_active(assembly, variable, chosen.get(assembly.names[variable])) for variable in scope]
    if len(active[-1]) != 2 or active[-1].sum() != 1:
        raise InputError(f"{title} is an on-or-off rule, so its variable needs two states, one of which means on.")
    if given["rule"] != "noisy-or":
        return gate(scope, active, given["rule"])
    strengths, leak = given["strengths"], given.get("leak", [0.0])
    if len(strengths) != len(scope) - 1 or len(leak) != 1:
        raise InputError(f"{title} needs one strength for each of its {len(scope) - 1} parents, and one leak.")
    if not all(0 <= chance <= 1 for chance in (*strengths, leak[0] or 0)):
        raise InputError(f"{title} needs strengths and a leak from 0 to 1.")
    return noisy_or(scope, active, strengths, leak[0] or 0)


def _active(assembly: Assembly, variable: int, chosen: list[str] | None) -> Bools:
    states = assembly.states[variable]
    if strange := set(chosen or ()) - set(states):
        raise unknown(f"state of {quoted(assembly.names[variable])} called", min(strange), states)
    on = set(usually_on(states) if chosen is None else chosen)
    return np.array([state in on for state in states])


def as_option(graph: Graph, factor: Factor) -> dict[str, Any]:
    scope = [graph.names[variable] for variable in factor.scope]
    if isinstance(factor, TableFactor):
        return {"scope": scope, "rule": "table", "values": _flat(factor.values)}
    if isinstance(factor, LogLinearFactor):
        features = [
            {"name": each.name, "weight": each.weight, "values": _flat(each.values)} for each in factor.features
        ]
        return {"scope": scope, "rule": "log-linear", "features": features}
    states = [graph.states[variable] for variable in factor.scope]
    if factor.rule == "noisy-max":
        values, order = _flat(np.vstack([*factor.causes, factor.leak])), [states[-1][state] for state in factor.order]
        return {"scope": scope, "rule": factor.rule, "values": values, "order": order}

    # AND is kept as an OR of the off states.
    strongest = factor.order[-1]
    deciding = [*(cause[:, strongest] > 0 for cause in factor.causes), np.arange(2) == strongest]
    active = {
        name: [state for state, decides in zip(named, mask, strict=True) if decides != (factor.rule == "and")]
        for name, named, mask in zip(scope, states, deciding, strict=True)
        if mask.any() or factor.rule != "noisy-or"
    }
    option: dict[str, Any] = {"scope": scope, "rule": factor.rule, "active": active}
    if factor.rule == "noisy-or":
        strengths = [float(cause[:, strongest].max()) for cause in factor.causes]
        option |= {"strengths": strengths, "leak": [float(factor.leak[strongest])]}
    return option


def _flat(values: Floats) -> list[float]:
    return values.ravel().tolist()


def parameter_count(factor: Factor, directed: bool) -> int:
    """How many numbers can be chosen freely."""
    if isinstance(factor, TableFactor):
        return factor.values.size - (math.prod(factor.values.shape[:-1]) if directed else 1)
    if isinstance(factor, LogLinearFactor):
        return len(factor.features)
    if factor.rule == "noisy-max":
        return (sum(len(cause) - 1 for cause in factor.causes) + 1) * (len(factor.leak) - 1)
    return len(factor.scope) if factor.rule == "noisy-or" else 0
