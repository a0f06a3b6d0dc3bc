"""A chain from its matrix: typed, pasted or uploaded."""

import re
from collections.abc import Mapping

import numpy as np

from models_app.compute.arrays import Floats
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

_MOST_UPLOADED_STATES = 1_000
_MOST_EXTRA_COLUMNS = 4
_TOTAL = re.compile(r"(?i)(row |grand )?(totals?|sum)|")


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


def is_square(table: Table) -> bool:
    """Whether a table has the shape of a matrix, give or take its labels and totals."""
    if not 2 <= table.rows <= _MOST_UPLOADED_STATES + 1:
        return False
    if table.layout == "lines":
        return table.rows <= table.columns[0].mean_length <= 40 * table.rows
    return table.layout == "table" and max(2, table.rows - 2) <= len(table.names) <= table.rows + _MOST_EXTRA_COLUMNS


def matrix_in(table: Table) -> Matrix | None:
    """The matrix that a table holds, with its states named above, beside, in both places or in neither."""
    if not is_square(table):
        return None
    top, *rest = lines = _lines(table)
    if not rest:
        return None
    for column in range(min(len(top), len(rest[0]))):
        if named := _named(top, rest, column, table.has_header):
            return named
    numbered = [str(place) for place in range(1, len(lines) + 1)]
    for names, cells in ((numbered, lines), (top, rest), ([line[0] for line in lines], [line[1:] for line in lines])):
        is_whole = len(set(names)) == len(cells) > 1 and all(len(line) == len(cells) for line in cells)
        if is_whole and (values := _numbers(cells)) and _are_chances(np.array(values)):
            return {name: dict(zip(names, row, strict=True)) for name, row in zip(names, values, strict=True)}
    return None


def _named(top: list[str], rest: list[list[str]], column: int, has_header: bool) -> Matrix | None:
    """The matrix whose rows are named in this column, if most of those names stand above columns of numbers too."""
    top = [""] * (len(rest[0]) == len(top) + 1) + top
    rows = {name_key(line[column]): line[column] for line in rest if column < len(line)}
    places = [place for place, name in enumerate(top) if place != column and not _TOTAL.fullmatch(name)]
    shared = {name_key(top[place]) for place in places} & rows.keys()
    if len(rows) < len(rest) or len(shared) <= max(1, len(rows) / 2) or (not has_header and _numbers([list(shared)])):
        return None
    lines = [line + [""] * (len(top) - len(line)) for line in rest]
    numeric = [place for place in places if _mostly_numbers([line[place] for line in lines if line[place]][:5])]
    if 2 * len(numeric) <= len(rows):
        return None
    places = sorted({*numeric, *(place for place in places if name_key(top[place]) in shared)})
    names = [rows.get(name_key(top[place]), top[place]) for place in places]
    matrix = {}
    for line in lines:
        if _TOTAL.fullmatch(line[column]):
            continue
        try:
            matrix[line[column]] = {name: _probability(line[place]) for name, place in zip(names, places, strict=True)}
        except InputError as error:
            raise InputError(f"In the matrix's row {quoted(line[column])}, {error.message}") from None
    return matrix


def _lines(table: Table) -> list[list[str]]:
    if table.layout == "lines":
        cells, lengths = pieces(table.text(table.roles["value"]), table.roles["split"])
        return [
            part.tolist() for part in np.split(cells.fill_null("").to_numpy(), np.cumsum(lengths)[:-1]) if len(part)
        ]
    columns = (table.text(name).fill_null("").to_list() for name in table.names)
    lines = [list(line) for line in zip(*columns, strict=True)]
    return [table.names, *lines] if table.has_header else lines


def _probability(cell: str) -> float:
    return 0.0 if cell in ("", "-", "–") else parse_probability(cell)


def _numbers(lines: list[list[str]]) -> list[list[float]] | None:
    try:
        return [[_probability(cell) for cell in line] for line in lines]
    except InputError:
        return None


def _mostly_numbers(cells: list[str]) -> bool:
    return 2 * sum(_numbers([[cell]]) is not None for cell in cells) > len(cells)


def _are_chances(values: Floats) -> bool:
    """Whole numbers could as well be sequences of states, unless they are plainly percentages."""
    return bool(np.any(values % 1) and values.max() <= 1) or np.allclose(values.sum(axis=1), 100, rtol=TOLERANCE)
