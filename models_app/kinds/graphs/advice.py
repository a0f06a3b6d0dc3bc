"""What to observe next, and which numbers an answer hangs on."""

import math
import textwrap

import numpy as np
import polars as pl

from models_app.compute.graph.analysis import LEAK, Sensitivity, information, sensitivity
from models_app.compute.graph.answers import least_settled
from models_app.compute.graph.model import LogLinearFactor, NoisyFactor
from models_app.figures.bars import bars
from models_app.figures.base import safe_all
from models_app.kinds.contract import Cost, Inputs, Question
from models_app.kinds.graphs.answers import accuracy, answer, variable_frame
from models_app.kinds.graphs.factors import usually_on
from models_app.kinds.graphs.fields import StateField, VariableField
from models_app.kinds.graphs.model import Network
from models_app.kinds.graphs.scenario import ScenarioOptions, evidence_of, given_phrase, inference_cost
from models_app.report import Report
from models_app.wording import number, percent

_MOST_BARS = 10


class InformationOptions(ScenarioOptions):
    target = VariableField(label="To learn about", help_text="The variable that you want to be surer of.")


class SensitivityOptions(ScenarioOptions):
    target = VariableField(label="Variable", help_text="The variable whose probability is the answer.")
    state = StateField(required=False, label="State", help_text="By default 'yes', or else the last.")


def _information_cost(network: Network, inputs: Inputs) -> Cost:
    states = len(network.graph.states[network.variable(inputs.options["target"], "target")])
    return inference_cost(network, states) + Cost(bytes=32.0 * states * network.graph.sizes.sum())


def _information(network: Network, inputs: Inputs) -> Report:
    evidence, target = evidence_of(network, inputs.options), network.variable(inputs.options["target"], "target")
    found = information(network.engine, target, evidence)
    known = {target, *evidence.observed, *evidence.do}
    ranked = [variable for variable in np.argsort(-found.gains, kind="stable").tolist() if variable not in known]
    gains, label = found.gains[ranked], network.label(target)
    shares = gains / (found.entropy or 1)
    summary, notes = accuracy(found.approximation)
    useful = ranked[: min(int(np.count_nonzero(gains)), _MOST_BARS)]
    summary |= {"entropy": found.entropy, "best": network.graph.names[useful[0]] if useful else None}
    tables = {"information": ("Information", variable_frame(network, ranked, information=gains, share=shares))}
    if not useful:
        finding = f"No further observation would tell anything about {label}{given_phrase(network, evidence)}."
        return answer(finding, summary, tables, notes=notes)
    chart = bars([network.label(each) for each in useful], {"Share": shares[: len(useful)]}, written=percent)
    return answer(
        f"Observing {network.label(useful[0])} would tell most about {label}{given_phrase(network, evidence)}: "
        f"on average it removes {percent(shares[0])} of the uncertainty.",
        summary,
        tables,
        {"information": ("Uncertainty removed", f"The share of the entropy of {label} that each would remove.", chart)},
        notes,
    )


def _parameter(network: Network, found: Sensitivity) -> str:
    graph = network.graph
    factor = graph.factors[found.factor]

    def cell(variables: tuple[int, ...], states: tuple[int, ...]) -> str:
        pairs = zip(variables, states, strict=True)
        return ", ".join(f"{network.label(variable)} = {graph.states[variable][state]}" for variable, state in pairs)

    if isinstance(factor, LogLinearFactor) and found.cause is not None:
        return f"weight of {factor.features[found.cause].name} on {', '.join(map(network.label, factor.scope))}"
    if not graph.directed:
        return f"φ({cell(factor.scope, found.cell)})"
    outcome = cell(factor.scope[-1:], found.cell[-1:])
    if isinstance(factor, NoisyFactor) and found.cause is not None:
        cause = "no cause" if found.cause == LEAK else f"{cell((factor.scope[found.cause],), found.cell[:1])} alone"
        return f"p({outcome} | {cause})"
    return f"p({outcome} | {cell(factor.scope[:-1], found.cell[:-1])})" if len(factor.scope) > 1 else f"p({outcome})"


def _wrapped(name: str) -> str:
    """A number's name is too long for an axis on one line, and differs from the others only toward its end."""
    return "<br>".join(safe_all(textwrap.wrap(name, 34, max_lines=2, placeholder="…")))


def _sensitivity(network: Network, inputs: Inputs) -> Report:
    options = inputs.options
    evidence, target = evidence_of(network, options), network.variable(options["target"], "target")
    states = network.graph.states[target]
    state = network.state(target, options.get("state") or [*states, *usually_on(states)][-1], "state")
    posterior = network.engine.marginals(evidence, [target])
    found = sensitivity(network.engine, target, state, evidence)
    summary, notes = accuracy(least_settled([posterior.approximation, *(each.approximation for each in found)]))
    summary["probability"] = chance = float(posterior.marginals[0][state])
    names = [_parameter(network, each) for each in found]
    numbers = {key: [getattr(each, key) for each in found] for key in ("value", "derivative", "low", "high")}
    schema = {"parameter": pl.String, **dict.fromkeys(numbers, pl.Float64)}
    frame = pl.DataFrame({"parameter": names, **numbers}, schema).fill_nan(None)
    tables = {"sensitivity": ("Parameters", frame)}
    subject = f"The chance that {network.label(target)} is {states[state]}{given_phrase(network, evidence)}"
    subject += f"{',' * (', given' in subject)} is {percent(chance)}"
    if not found:
        return answer(f"{subject}, and no small change to a table would move it.", summary, tables, notes=notes)
    top = found[0]
    reach = "" if math.isnan(top.low) else f", which could move it from {percent(top.low)} to {percent(top.high)}"
    shown = numbers["derivative"][:_MOST_BARS]
    chart = bars(names[:_MOST_BARS], {"Change": shown})
    chart["layout"]["yaxis"]["ticktext"] = [_wrapped(name) for name in names[:_MOST_BARS]]
    chart["layout"]["height"] += 10 * len(shown)
    return answer(
        f"{subject}. It is most sensitive to {names[0]}, now {number(top.value)}{reach}.",
        summary,
        tables,
        {"sensitivity": ("Effect of each number", "How fast the answer moves as that number rises.", chart)},
        [*notes, "'low' and 'high' are the answer with that one number at its least and at its greatest."],
    )


OPERATIONS: tuple[Question[Network], ...] = (
    Question(
        "information",
        "What to observe next",
        "Which observation would tell most about a variable, given the evidence so far.",
        InformationOptions,
        _information_cost,
        _information,
        public=True,
    ),
    Question(
        "sensitivity",
        "Which numbers matter",
        "The entries of the tables to which one probability is most sensitive.",
        SensitivityOptions,
        lambda network, inputs: inference_cost(network, 6) + Cost(len(network.graph.factors) * 2e-4),
        _sensitivity,
        public=True,
    ),
)
