"""A dataset's rows in terms of a graph's variables."""

from dataclasses import replace
from typing import Any

from models_app.compute.arrays import Ints
from models_app.compute.errors import InputError, listed, quoted
from models_app.compute.graph.model import DEFAULT_STATES, Graph, TableFactor
from models_app.intake.bins import bin_names
from models_app.intake.cases import Variable, cases_of, variable_of
from models_app.intake.table import Table


def read_cases(table: Table, given: Graph, columns: list[str], options: dict[str, Any]) -> tuple[Graph, Ints]:
    """The given graph with a variable for each further column, and with its states settled; and the rows as codes."""
    named = [table.column(name, "edges").name for name in given.names]
    if len(set(named)) < len(named):
        twins = [name for name, column in zip(given.names, named, strict=True) if named.count(column) > 1]
        raise InputError(f"{listed(twins)} name the same column. Spell it one way.", "edges")
    further = [
        name for name in dict.fromkeys(table.column(name, "columns").name for name in columns) if name not in named
    ]
    if not named and not further:
        raise InputError(
            "No column suits a network: each is an ID, a date, free text or constant. Choose some.", "columns"
        )

    # States that nobody chose give way to the data's, unless a rule or a feature has been written in their terms.
    ruled = {variable for factor in given.factors if not isinstance(factor, TableFactor) for variable in factor.scope}
    declared = {
        name: states
        for variable, (name, states) in enumerate(zip(given.names, given.states, strict=True))
        if states != DEFAULT_STATES or variable in ruled or name in options.get("variables", {})
    }
    variables = [
        Variable(name, declared[name]) if name in declared else _from_data(table, name, options)
        for name in (*given.names, *further)
    ]
    cases = cases_of(table, variables)
    for variable, strangers in cases.strangers.items():
        raise InputError(
            f"The column {quoted(variable.name)} holds {listed(strangers, 8)}, but its states are "
            f"{listed(variable.states)}. Add the states, or recode the values.",
            "variables",
        )
    names, states = zip(*((variable.name, variable.states) for variable in variables), strict=True)
    return replace(given, names=names, named_states=states), cases.codes


def _from_data(table: Table, name: str, options: dict[str, Any]) -> Variable:
    for recoded, rule in options.get("recode", {}).items():
        if isinstance(rule.get("bins"), list) and table.has(recoded) and table.column(recoded) == table.column(name):
            return Variable(name, tuple(dict.fromkeys(rule.get("names") or bin_names(rule["bins"]))))
    variable = variable_of(table, name, options["bins"], "columns")
    return Variable(name, DEFAULT_STATES) if set(variable.states) < set(DEFAULT_STATES) else variable


def new_codes(table: Table, graph: Graph) -> tuple[Ints, list[str]]:
    """Rows to put to a graph, with a note on each column that holds values which the graph does not know."""
    cases = cases_of(table, list(map(Variable, graph.names, graph.states)))
    return cases.codes, [
        f"{listed(strangers, 8)} in {quoted(variable.name)} counted as missing. It may be {listed(variable.states)}."
        for variable, strangers in cases.strangers.items()
    ]
