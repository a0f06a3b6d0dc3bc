"""A table's columns as variables with a few states each, and its rows as codes of those states."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from models_app.compute.arrays import Ints
from models_app.compute.errors import InputError, quoted
from models_app.compute.graph.evidence import MISSING
from models_app.compute.parallel import parallel_map
from models_app.intake.bins import as_number, bin_names, cuts_of, even_cuts
from models_app.intake.packing import Packed
from models_app.intake.table import Column, Table

MAX_STATES = 1_000

_MOST_UNBINNED = 12
_DIGITS = re.compile(r"[0-9]+")


@dataclass(frozen=True)
class Variable:
    name: str
    states: tuple[str, ...]

    @cached_property
    def cuts(self) -> tuple[float, ...]:
        """Where the states are bins, the lowest number in each but the first."""
        return cuts_of(self.states)

    @cached_property
    def _by_meaning(self) -> dict[float | str, int]:
        """Each state by its number or its lower case, unless another state has the same."""
        found: dict[float | str, int] = {}
        for code, state in enumerate(self.states):
            meaning = _meaning(state, as_number(state))
            found[meaning] = MISSING if meaning in found else code
        return found

    def code_of(self, label: str, number: float | None = None) -> int:
        """The state that a label means though it is not that state's name: "2.0" for "2", or a number for its bin."""
        number = as_number(label) if number is None else number
        if self.cuts and math.isfinite(number):
            return int(np.searchsorted(self.cuts, number, side="right"))
        return self._by_meaning.get(_meaning(label, number), MISSING)


def _meaning(label: str, number: float) -> float | str:
    return number if abs(number) < 2**53 else label.casefold()


@dataclass(frozen=True)
class Cases:
    """codes: (rows, variables), with -1 for a cell that is missing or is one of its variable's `strangers`."""

    codes: Ints
    strangers: dict[Variable, list[str]]


def state_count(column: Column, bins: int) -> int:
    """About how many states `variable_of` will find, without reading the column."""
    return bins if _is_binned(column, bins) else column.distinct


def _is_binned(column: Column, bins: int) -> bool:
    return column.type == "number" and column.distinct > max(_MOST_UNBINNED, bins)


def _is_numeric(column: Column) -> bool:
    """Whether every cell reads as a number beyond doubt. Labels such as 1, 2 and 3+ do not."""
    return column.type == "number" and not column.strays and not column.ambiguity


def variable_of(table: Table, name: str, bins: int, field: str) -> Variable:
    """A state for each label, in their natural order, or for each of `bins` ranges where there are many numbers."""
    column = table.column(name, field)
    if _is_binned(column, bins) and (cuts := even_cuts(table.numbers(name, field).drop_nulls().to_numpy(), bins)):
        return Variable(name, bin_names(cuts))
    packed = table.packed_labels(name, field)
    labels = packed.entries
    firsts = labels.arg_unique()
    firsts = firsts.filter(labels.gather(firsts).is_not_null())
    if not 0 < len(firsts) <= MAX_STATES:
        problem = (
            f"has {len(firsts):,} different values, past the limit of {MAX_STATES:,}" if len(firsts) else "is empty"
        )
        raise InputError(f"The column {quoted(column.name)} {problem}. Leave it out.", field)
    states = labels.gather(firsts).to_list()
    if _is_numeric(column):
        numbers = _numbers_of(table, name, packed, firsts)
        spelled = {
            _meaning(state, number): (number, state) for number, state in zip(numbers[::-1], states[::-1], strict=True)
        }
        return Variable(name, tuple(state for _, state in sorted(spelled.values())))
    return Variable(name, tuple(sorted(states, key=_natural)))


def _numbers_of(table: Table, name: str, labels: Packed, entries: pl.Series) -> list[float]:
    return table.numbers(name).gather(labels.rows_of(entries)).to_list()


def _natural(label: str) -> tuple[str, str]:
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), label.casefold()), label


def cases_of(table: Table, variables: Sequence[Variable]) -> Cases:
    """A variable that the table has no column for is missing throughout."""
    codes = np.full((table.rows, len(variables)), MISSING, np.int32, order="F")

    def fill(position: int) -> list[str]:
        return _fill(table, variables[position], codes[:, position]) if table.has(variables[position].name) else []

    strangers = parallel_map(fill, range(len(variables)))
    return Cases(codes, {variable: found for variable, found in zip(variables, strangers, strict=True) if found})


def _fill(table: Table, variable: Variable, codes: Ints) -> list[str]:
    """Returns the labels that are no state of the variable."""
    column = table.column(variable.name)
    if variable.cuts and column.type == "number" and not column.strays:
        numbers = table.numbers(column.name).to_numpy()
        codes[:] = np.where(np.isnan(numbers), MISSING, np.searchsorted(variable.cuts, numbers, side="right"))
        return []
    packed = table.packed_labels(column.name, keep=variable.states)
    labels, meant = packed.entries, {}
    named = labels.cast(pl.Enum(variable.states), strict=False).to_physical().cast(pl.Int32)
    if named.null_count() > labels.null_count():
        places = (named.is_null() & labels.is_not_null()).arg_true()
        others = labels.gather(places)
        firsts = places.gather(others.arg_unique())
        values = _numbers_of(table, column.name, packed, firsts) if _is_numeric(column) else [None] * len(firsts)
        meant = {name: variable.code_of(name, value) for name, value in zip(labels.gather(firsts), values, strict=True)}
        named.scatter(places, others.replace_strict(meant, return_dtype=pl.Int32))
    codes[:] = packed.spread(named.fill_null(MISSING)).to_numpy()
    return [label for label, code in meant.items() if code == MISSING]
