"""A chain from its matrix: typed, pasted or uploaded."""

from collections.abc import Mapping

import numpy as np

from models_app.compute.chain.counting import join_levels
from models_app.compute.errors import InputError, quoted
from models_app.intake.column import name_key
from models_app.intake.sequences.symbols import pieces
from models_app.intake.table import Table
from models_app.kinds.chains.model import Chain
from models_app.kinds.probabilities import TOLERANCE, normalised, parse_probability
from models_app.report import Public
from models_app.wording import counted

Matrix = Mapping[str, Mapping[str, float]]

_MOST_UPLOADED_STATES = 2_000


def chain_from_matrix(matrix: Matrix) -> Chain:
    states = tuple(dict.fromkeys([*matrix, *(state for row in matrix.values() for state in row)]))
    code = {state: position for position, state in enumerate(states)}
    sources, targets, chances, rescaled = [], [], [], 0
    for state, row in matrix.items():
        given = sorted((code[target], chance) for target, chance in row.items() if chance)
        if not given:
            continue
        typed = np.array([chance for _, chance in given])
        try:
            chances.append(normalised(typed, f"The probabilities from {quoted(state)}", "matrix"))
        except InputError as error:
            raise InputError(error.message + _transposed_hint(matrix, states), "matrix") from None
        rescaled += not np.isclose(typed.sum(), [1, 100], rtol=1e-9).any()
        sources += [code[state]] * len(given)
        targets += [target for target, _ in given]
    if not chances:
        raise InputError("The matrix has no probabilities in it.", "matrix")
    singles = np.zeros(len(states), np.int64), np.arange(len(states)), np.ones(len(states))
    counts = join_levels(len(states), [singles, (np.array(sources), np.array(targets), np.concatenate(chances))])
    note = Public(
        f"{counted(rescaled, 'row')} added up to nearly 1, and {'was' if rescaled == 1 else 'were'} rescaled."
    )
    return Chain(states, counts, notes=(note,) if rescaled else ())


def _transposed_hint(matrix: Matrix, states: tuple[str, ...]) -> str:
    sums = dict.fromkeys(states, 0.0)
    for row in matrix.values():
        for state, chance in row.items():
            sums[state] += chance
    whole = any(all(abs(total / unit - 1) <= TOLERANCE for total in sums.values()) for unit in (1, 100))
    return " The columns add up instead: each row must be the state that is left." if whole else ""


def matrix_in(table: Table) -> Matrix | None:
    """The matrix that a table holds, where it is square and its rows are named as its columns are, or not at all."""
    if not 2 <= table.rows <= _MOST_UPLOADED_STATES or table.layout not in ("table", "lines"):
        return None
    if table.layout == "lines":
        cells, lengths = pieces(table.text(table.names[0]), table.roles["split"])
        return (
            _unnamed(np.reshape(cells.to_list(), (table.rows, -1)).tolist()) if np.all(lengths == table.rows) else None
        )
    if not table.rows <= len(table.names) <= table.rows + 2:
        return None
    lines = [list(line) for line in zip(*(table.text(name).to_list() for name in table.names), strict=True)]
    if len(table.names) == table.rows:
        return _unnamed(lines, table.names if table.has_header else None)
    header, lines = (table.names, lines) if table.has_header else ([], lines)
    names = {name_key(line[0]): line[0] for line in lines}
    columns = [names.get(name_key(name)) for name in header[1 : table.rows + 1]] if header else list(names.values())
    if len(names) < table.rows or None in columns or (not header and table.columns[0].type != "text"):
        return None
    try:
        return {line[0]: dict(zip(columns, map(_probability, line[1:]), strict=False)) for line in lines}  # type: ignore[arg-type]
    except InputError:
        if header:
            raise
        return None


def _probability(cell: str | None) -> float:
    return 0.0 if cell in (None, "", "-", "–") else parse_probability(cell)


def _unnamed(lines: list[list[str]], names: list[str] | None = None) -> Matrix | None:
    try:
        values = np.array([[_probability(cell) for cell in line] for line in lines])
    except InputError:
        return None
    # Whole numbers could as well be sequences of states.
    if not (np.any(values % 1) and values.max() <= 1) and not np.allclose(values.sum(axis=1), 100, rtol=TOLERANCE):
        return None
    names = names or [str(place) for place in range(1, len(lines) + 1)]
    return {name: dict(zip(names, row, strict=True)) for name, row in zip(names, values.tolist(), strict=True)}
