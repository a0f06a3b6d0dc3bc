"""Probabilities, the likeliest explanation, samples and classes."""

import math
from dataclasses import replace

import numpy as np
import polars as pl
from rest_framework import serializers

from models_app.compute.errors import InputError, listed
from models_app.compute.graph.engine import MAX_JOINT_CELLS
from models_app.figures.bars import MOST_BARS, bars
from models_app.kinds.contract import Cost, Inputs, Question
from models_app.kinds.graphs.answers import accuracy, answer, combinations_frame, spoken, variable_frame
from models_app.kinds.graphs.fields import VariableField
from models_app.kinds.graphs.learning import case_codes
from models_app.kinds.graphs.model import Network
from models_app.kinds.graphs.scenario import ScenarioOptions, evidence_of, given_phrase, inference_cost
from models_app.kinds.options import LabelsField, seed_field
from models_app.kinds.predictions import (
    NewRowsOptions,
    count_new_rows,
    new_rows,
    prediction_finding,
    prediction_sheets,
)
from models_app.report import Public, Report
from models_app.wording import counted, percent


class QueryOptions(ScenarioOptions):
    targets = LabelsField(label="Variables", help_text="Whose probabilities to give. Every variable's by default.")


class JointOptions(ScenarioOptions):
    targets = LabelsField(required=True, min_length=1, label="Variables", help_text="The variables to combine.")


class SimulateOptions(ScenarioOptions):
    rows = serializers.IntegerField(
        default=1000, min_value=1, max_value=10_000_000, label="Rows", help_text="How many cases to draw."
    )
    seed = seed_field()


class ClassifyOptions(NewRowsOptions):
    target = VariableField(label="Variable to predict", help_text="The other columns of each row are its evidence.")


def _query(network: Network, inputs: Inputs) -> Report:
    graph, evidence = network.graph, evidence_of(network, inputs.options)
    targets = network.variables(inputs.options.get("targets", ()), "targets")
    posterior = network.engine.marginals(evidence, targets or None)
    shown = targets or range(len(graph.names))
    marginals = pl.DataFrame(
        [
            pl.Series("variable", [graph.names[variable] for variable in shown for _ in graph.states[variable]]),
            pl.Series("state", [state for variable in shown for state in graph.states[variable]]),
            pl.Series("probability", np.concatenate(posterior.marginals)),
        ]
    )
    summary, notes = accuracy(posterior.approximation)
    # Weights have no natural scale, so with uncertain evidence the total is not a probability.
    chance = None if evidence.likelihood else math.exp(posterior.log_evidence)
    summary |= {"probability": chance, "log_evidence": posterior.log_evidence, "log_z": posterior.log_z}
    if len(targets) == 1:
        best = int(posterior.marginals[0].argmax())
        likeliest = f"{graph.states[targets[0]][best]} ({percent(posterior.marginals[0][best])})"
        finding = f"{network.label(targets[0])} is most likely {likeliest}{given_phrase(network, evidence)}."
    elif evidence.observed and chance is not None:
        finding = f"The chance of seeing this evidence is {_chance(posterior.log_evidence)}."
    else:
        finding = f"The probabilities of {counted(len(shown), 'variable')}{given_phrase(network, evidence)}."
    return answer(finding, summary, {"marginals": ("Probabilities", marginals)}, notes=notes)


def _chance(log_probability: float) -> str:
    """Even one too small for a float."""
    if log_probability > -700:
        return percent(math.exp(log_probability))
    return f"about 1 in 10^{-log_probability / math.log(10):,.0f}"


def _joint_cost(network: Network, inputs: Inputs) -> Cost:
    shape = network.graph.shape(network.variables(inputs.options["targets"], "targets"))
    cells = min(math.prod(shape), MAX_JOINT_CELLS)
    return inference_cost(network, min(cells, 64)) + Cost(cells * len(shape) * 3e-8, cells * len(shape) * 32)


def _joint(network: Network, inputs: Inputs) -> Report:
    evidence, targets = evidence_of(network, inputs.options), network.variables(inputs.options["targets"], "targets")
    joint = network.engine.joint(targets, evidence)
    chances = joint.table.ravel()
    frame = combinations_frame(network, targets, {"probability": chances})
    top = np.argsort(-chances, kind="stable")[:MOST_BARS]
    labels = [", ".join(row[:-1]) for row in frame[top].rows()]
    order = ", ".join(map(network.label, targets))
    caption = f"States of {order}, in that order." + f" The {len(top)} likeliest." * (len(top) < len(chances))
    summary, notes = accuracy(joint.approximation)
    return answer(
        f"The likeliest combination of {spoken(network, targets)} is {labels[0]}, "
        f"at {percent(chances[top[0]])}{given_phrase(network, evidence)}.",
        summary,
        {"joint": ("Joint probabilities", frame)},
        {"joint": ("Combinations", caption, bars(labels, {"Probability": chances[top]}, written=percent))},
        notes,
    )


def _explain(network: Network, inputs: Inputs) -> Report:
    graph, evidence = network.graph, evidence_of(network, inputs.options)
    best = network.engine.explain(evidence)
    variables = range(len(graph.names))
    frame = variable_frame(
        network,
        variables,
        state=[states[state] for states, state in zip(graph.states, best.states.tolist(), strict=True)],
        given=[variable in evidence.observed or variable in evidence.do for variable in variables],
    )
    summary, notes = accuracy(best.approximation)
    summary |= {"probability": math.exp(best.log_probability), "log_probability": best.log_probability}
    finding = (
        f"This is the likeliest state of all the variables together{given_phrase(network, evidence)}. "
        f"Its probability is {_chance(best.log_probability)}."
    )
    return answer(finding, summary, {"assignment": ("Most probable explanation", frame)}, notes=notes)


def _simulate_cost(network: Network, inputs: Inputs) -> Cost:
    cells = inputs.options["rows"] * len(network.graph.names)
    return inference_cost(network, 2) + Cost(cells * 6e-8, cells * 24)


def _simulate(network: Network, inputs: Inputs) -> Report:
    graph, options, evidence = network.graph, inputs.options, evidence_of(network, inputs.options)
    sample = network.engine.sample(options["rows"], options["seed"], evidence)
    columns = zip(graph.names, graph.states, sample.states.T, strict=True)
    frame = pl.DataFrame([pl.Series(name, states).gather(codes) for name, states, codes in columns])
    summary, notes = accuracy(sample.approximation)
    finding = f"{counted(len(frame), 'case')} drawn at random{given_phrase(network, evidence)}."
    return answer(finding, {"rows": len(frame), **summary}, {"sample": ("Sample", frame)}, notes=notes)


def _classify_cost(network: Network, inputs: Inputs) -> Cost:
    graph, rows = network.graph, count_new_rows(inputs)
    target = network.variable(inputs.options["target"], "target")
    observed = np.array([bool(inputs.table and inputs.table.has(name)) for name in graph.names])
    observed[target] = False
    cells = rows * (len(graph.names) + 4 * len(graph.states[target]))
    return inference_cost(network) + Cost(rows * network.engine.seconds_per_row(observed) + cells * 5e-8, cells * 16)


def _classify(network: Network, inputs: Inputs) -> Report:
    graph, target = network.graph, network.variable(inputs.options["target"], "target")
    others = [name for variable, name in enumerate(graph.names) if variable != target]
    table = new_rows(inputs, others)
    if not any(map(table.has, others)):
        raise InputError(f"None of the columns is a variable to predict from. Those are {listed(others)}.")
    codes, notes = case_codes(table, graph, network.learned)
    used = {table.column(name).name for name in (*graph.names, *inputs.options.get("keep", ())) if table.has(name)}
    if unused := [column.name for column in table.columns if column.name not in used and not column.is_id]:
        notes.append(f"Not used, since the graph has no such variable: {listed(unused)}. It has {listed(others)}.")
    predicted = network.engine.classify(target, codes)
    chances, states = predicted.probabilities, graph.states[target]
    possible = ~np.isnan(chances[:, 0])
    if not possible.any():
        raise InputError("The graph holds this evidence to be impossible, so there is nothing to predict.")
    winners = np.nan_to_num(chances).argmax(axis=1)
    sheets = prediction_sheets(table, inputs.options.get("keep", ()), states, winners, chances)
    summary, caveats = accuracy(predicted.approximation)
    summary |= {"rows": table.rows, "impossible": int((~possible).sum())}
    if not possible.all():
        blanked = sheets["predictions"].frame.with_columns(pl.when(pl.Series(possible)).then("label"))
        sheets["predictions"] = replace(sheets["predictions"], frame=blanked)
        rows = listed(table.row_numbers.filter(~possible))
        caveats.append(f"The graph holds the evidence to be impossible in rows {rows}, which have no label.")
    if (known := possible & (codes[:, target] >= 0)).any():
        summary["accuracy"] = float((winners == codes[:, target])[known].mean())
    return Report(
        finding=Public(prediction_finding(states, winners[possible], chances[possible])),
        summary=summary,
        public_summary=frozenset(summary),
        key_figures={"accuracy": "Share that matches the given labels"} if "accuracy" in summary else {},
        tables={name: replace(sheet, public=True) for name, sheet in sheets.items()},
        notes=[Public(note) for note in (*notes, *caveats)],
    )


OPERATIONS: tuple[Question[Network], ...] = (
    Question(
        "query",
        "Probabilities",
        "The probability of every state, given the evidence, and the probability of the evidence itself.",
        QueryOptions,
        lambda network, inputs: inference_cost(network),
        _query,
        public=True,
    ),
    Question(
        "explain",
        "Likeliest explanation",
        "The most probable state of all the variables together, given the evidence.",
        ScenarioOptions,
        lambda network, inputs: inference_cost(network, 4),
        _explain,
        public=True,
    ),
    Question(
        "joint",
        "Joint probabilities",
        "The probability of each combination of the states of several variables.",
        JointOptions,
        _joint_cost,
        _joint,
        public=True,
    ),
    Question(
        "simulate",
        "Simulate cases",
        "Random cases that agree with the evidence, with a column for each variable.",
        SimulateOptions,
        _simulate_cost,
        _simulate,
        public=True,
    ),
    Question(
        "classify",
        "Classify rows",
        "The likeliest state of one variable in each row, taking the row's other cells as evidence.",
        ClassifyOptions,
        _classify_cost,
        _classify,
        public=True,
    ),
)
