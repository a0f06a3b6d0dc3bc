"""The Bayesian Interchange Format, as JavaBayes, bnlearn and pyAgrum write it."""

import re
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from models_app.compute.errors import InputError, quoted, unknown
from models_app.compute.graph.model import Graph
from models_app.formats.assembly import Assembly, Reading, numbers, tidy
from models_app.formats.scanner import C_COMMENTS, Scanner, in_quotes, unquoted, words
from models_app.formats.writing import families, number_rows

_PLAIN = re.compile(r"(?!property$)[\w.+<>=-]+(/[\w.+<>=-]+)?\Z")
_PLAIN_ROW = re.compile(r'\s*+\(([^()"]*+)\)([^;(){}"]*+);')


@dataclass
class _Probability:
    """A `probability` block, as text, since the variables that it names may be declared after it."""

    names: list[str]
    rows: list[tuple[str, str]] = field(default_factory=list)
    whole: dict[str, str] = field(default_factory=dict)


def read_bif(text: str) -> Reading:
    scanner, assembly, blocks = Scanner(text, C_COMMENTS), Assembly(), []
    while scanner.peek():
        match keyword := scanner.take().lower():
            case "network":
                scanner.through("{")
                scanner.through("}")
            case "variable":
                _read_variable(scanner, assembly)
            case "probability":
                blocks.append(_read_probability(scanner))
            case _ if keyword != ";":
                raise scanner.unexpected(keyword, "'variable' or 'probability'")
    for block in blocks:
        _add_table(assembly, block)
    return assembly.finish()


def _names(text: str, count: int | None) -> list[str]:
    """Names may hold spaces where commas part them, and quotes are optional."""
    parted = [name.strip() for name in text.split(",")]
    return parted if '"' not in text and len(parted) == count else words(text)


def _read_property(scanner: Scanner) -> str:
    text = scanner.before(";\n}")
    scanner.skips(";")
    return text


def _read_variable(scanner: Scanner, assembly: Assembly) -> None:
    name, states = unquoted(scanner.through("{").strip()), []
    while not scanner.skips("}"):
        if scanner.skips("property"):
            _read_property(scanner)
            continue
        scanner.expect("type")
        if not scanner.skips("discrete"):
            raise scanner.error(f"The variable {quoted(name)} is not discrete. Only discrete variables can be read.")
        scanner.expect("[")
        stated = scanner.through("]").strip()
        scanner.expect("{")
        states = _names(scanner.through("}"), int(stated) if stated.isdecimal() and len(stated) < 9 else None)
        if stated != str(len(states)):
            raise scanner.error(f"The variable {quoted(name)} lists {len(states)} states, not {quoted(stated)}.")
        scanner.skips(";")
    assembly.declare(name, states)


def _read_probability(scanner: Scanner) -> _Probability:
    scanner.expect("(")
    block = _Probability(words(scanner.through(")")))
    scanner.expect("{")
    while True:
        while row := _PLAIN_ROW.match(scanner.text, scanner.position):
            block.rows.append((row[1], row[2]))
            scanner.position = row.end()
        match keyword := scanner.take().lower():
            case "}":
                return block
            case "(":
                block.rows.append((scanner.through(")"), scanner.through(";")))
            case "table" | "default" if keyword not in block.whole:
                block.whole[keyword] = scanner.through(";")
            case "property":
                if words(_read_property(scanner))[:1] == ["function"]:
                    raise scanner.error(
                        "This table is a noisy-MAX in BIF's short form, which does not say whether its rows include "
                        "the leak. Save the network as XDSL, or with full tables."
                    )
            case _:
                raise scanner.unexpected(keyword, "a row of probabilities")


def _add_table(assembly: Assembly, block: _Probability) -> None:
    scope = assembly.scope([*block.names[1:], *block.names[:1]])
    if not block.rows and not block.whole:
        return
    title, shape = assembly.title(scope), assembly.reserve(scope)
    values = np.zeros(shape).reshape(-1, shape[-1])
    filled = np.full(len(values), bool(block.whole))
    if "default" in block.whole:
        values[:] = assembly.shaped(scope, numbers(block.whole["default"], title), shape[-1:])
    if "table" in block.whole:
        # Unlike a row, a `table` has the child changing slowest.
        values[:] = assembly.shaped(scope, numbers(block.whole["table"], title), values.shape[::-1]).T
    positions = [{state: index for index, state in enumerate(assembly.states[parent])} for parent in scope[:-1]]
    listed = set()
    for label, text in block.rows:
        row, given = _row_index(label, positions, title), numbers(text, title)
        if row in listed or len(given) != shape[-1]:
            fault = "twice" if row in listed else f"with {len(given)} numbers, not {shape[-1]}"
            raise InputError(f"{title} gives the row for {assembly.row_name(scope[:-1], row)} {fault}.")
        listed.add(row)
        values[row], filled[row] = given, True
    if not filled.all():
        raise InputError(f"{title} has no row for {assembly.row_name(scope[:-1], int(filled.argmin()))}.")
    assembly.add_shaped(scope, values.reshape(shape))


def _row_index(label: str, positions: list[dict[str, int]], title: str) -> int:
    states, row = _names(label, len(positions)), 0
    if len(states) != len(positions):
        raise InputError(f"{title} has a row {quoted(label)}, which does not name one state of each parent.")
    for state, position in zip(map(tidy, states), positions, strict=True):
        if state not in position:
            raise InputError(f"{title} has a row {quoted(label)}. {unknown('state', state, position).message}")
        row = row * len(position) + position[state]
    return row


def _written(name: str) -> str:
    return name if _PLAIN.match(name) else in_quotes(name)


def write_bif(graph: Graph) -> str:
    names = [_written(name) for name in graph.names]
    states = [[_written(state) for state in named] for named in graph.states]
    lines = ["network markovsite {", "}"]
    for name, named in zip(names, states, strict=True):
        lines += [f"variable {name} {{", f"  type discrete [ {len(named)} ] {{ {', '.join(named)} }};", "}"]
    for child, parents, table in families(graph, "BIF"):
        given = f" | {', '.join(names[parent] for parent in parents)}" if parents else ""
        labels = (f"({', '.join(row)})" if row else "table" for row in product(*(states[each] for each in parents)))
        lines.append(f"probability ( {names[child]}{given} ) {{")
        lines += [f"  {label} {row};" for label, row in zip(labels, number_rows(table, ", "), strict=True)]
        lines.append("}")
    return "\n".join(lines) + "\n"
