"""Finds where a table starts, and whether its first row names the columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from statistics import median_high
from typing import TypeAlias

from models_app.intake.labels import MISSING_MEASURES
from models_app.intake.numbers import is_number
from models_app.intake.overrides import Overrides
from models_app.intake.times import is_time

Row: TypeAlias = Sequence[str]

_USUAL_NAME = re.compile(
    r"(?i)(?:^|[\W_])(?:id|name|user|case|session|customer|state|status|stage|value|label|class|category|type|group"
    r"|event|activity|action|step|time|timestamp|date|day|month|year|word|token|tag|text|symbol|code|sequence|path"
    r"|journey|weather|from|to|source|target|observation|outcome|rating|regime|count|column|genotype)s?[0-9]*$"
)
_MOST_TITLES = 40
_JUDGED_COLUMNS = 60
_JUDGED_ROWS = 20


class Verdict(IntEnum):
    """How sure it is that a row is a header."""

    DATA = 0
    UNKNOWN = 1
    LIKELY = 2
    CERTAIN = 3


@dataclass(frozen=True)
class Head:
    """start: the first row of the table, which is its header if it has one."""

    start: int
    verdict: Verdict

    @property
    def has_header(self) -> bool:
        return self.verdict > Verdict.DATA


def is_measure(cell: str) -> bool:
    return is_number(cell) or is_time(cell)


def is_usual_name(cell: str) -> bool:
    return len(cell) < 40 and _USUAL_NAME.search(cell) is not None


def filled(row: Row) -> int:
    return len(row) - row.count("")


def cells_at(rows: Sequence[Row], place: int) -> list[str]:
    """A column's cells that are not missing."""
    return [row[place] for row in rows if place < len(row) and row[place] and row[place] not in MISSING_MEASURES]


def holds_measures(cells: Sequence[str]) -> bool:
    judged = cells[:_JUDGED_ROWS]
    return 3 * sum(map(is_measure, judged)) >= 2 * len(judged) > 0


def find_head(rows: Sequence[Row], overrides: Overrides) -> Head:
    """`rows` are the first of a file, blank ones included. At least one is not blank."""
    used = [index for index, row in enumerate(rows) if any(row)]
    start = used[0] if overrides.skip is not None else _below_titles(rows, used)
    if overrides.header is not None:
        return Head(start, Verdict.CERTAIN if overrides.header else Verdict.DATA)
    return Head(start, judge(rows[start], rows[start + 1 :]))


def judge(first: Row, below: Sequence[Row]) -> Verdict:
    """Each cell of `first` speaks for data if it is like those below it, and for a header if it stands out."""
    body = [row for row in below if any(row)]
    unlike = [row for row in body if row != first]  # A header may be repeated, where exports were joined.
    known = {cell for row in (unlike if len(first) > 1 and unlike else body) for cell in row}
    cells = [(place, cell) for place, cell in enumerate(first[:_JUDGED_COLUMNS]) if cell]
    over_measures = named = alike = 0
    measures: list[str] = []
    measured_below: list[str] = []
    for place, cell in cells:
        column = cells_at(unlike, place)
        if is_measure(cell):
            if not column or any(map(is_measure, column[:_JUDGED_ROWS])):
                measures.append(cell)
                measured_below += column[:_JUDGED_ROWS]
            elif cell not in known:
                named += 1
        elif cell in MISSING_MEASURES:
            alike += 1
        elif holds_measures(column) and cell not in column:
            over_measures += 1
        elif cell in known and not (is_usual_name(cell) and len(first) > 1 and cell not in column):
            alike += 1
        elif is_usual_name(cell):
            named += 1
        elif column and _shape(cell) in map(_shape, column) and (len(cell) == len(first) == 1 or not cell.isalpha()):
            alike += len(column) < 5 or 2 * len(set(column)) > len(column) or len(first) == 1
        else:
            named += len(column) >= 4 and 2 * len(set(column)) <= len(column)

    if _number_the_columns(measures, measured_below, bool(over_measures or named or not first[0])):
        return Verdict.CERTAIN
    if over_measures > len(measures):
        return Verdict.CERTAIN
    if measures or alike > named or (alike == named > 0 and not any(is_usual_name(cell) for _, cell in cells)):
        return Verdict.DATA
    return Verdict.LIKELY if 2 * named >= len(cells) else Verdict.UNKNOWN


def _shape(cell: str) -> str:
    return re.sub("[0-9]+", "0", cell) if len(cell) > 1 else "A" if cell.isupper() else "a"


def _number_the_columns(cells: list[str], below: list[str], beside_a_name: bool) -> bool:
    """Whether a row's numbers or dates are the names of columns: years, days, or 1, 2, 3."""
    if len(cells) < 2 or not below:
        return False
    if not any(map(is_number, cells)):
        return all(map(is_number, below))
    if not all(cell.isdecimal() and len(cell) < 9 for cell in cells):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(cells)}
    if len(steps) > 1 or min(steps) < 1:
        return False
    if int(cells[0]) >= 1900 and int(cells[-1]) <= 2100 and steps <= {1, 5, 10}:
        return beside_a_name or not any(re.fullmatch(r"[12][0-9]{3}(\..*)?", cell) for cell in below)
    over_fractions = len(below) >= 10 * len(cells) and not any(cell.lstrip("-").isdecimal() for cell in below)
    return steps == {1} and int(cells[0]) <= 1 and (beside_a_name or over_fractions)


def _below_titles(rows: Sequence[Row], used: list[int]) -> int:
    usual = median_high(filled(rows[index]) for index in used[len(used) // 2 :])
    top = rows[used[0]]
    if len(used) < 2:
        return used[0]

    def verdict(index: int) -> Verdict:
        return judge(rows[index], rows[index + 1 :])

    def foreign(above: list[int], index: int) -> bool:
        """The first of several sequences is short at times, but is made of the same states as the rest."""
        words = {cell for place in above for cell in rows[place] if cell and not is_measure(cell)}
        return bool(words) and (
            verdict(index) >= Verdict.LIKELY or words.isdisjoint(c for r in rows[index:] for c in r)
        )

    for count, index in enumerate(used[:_MOST_TITLES]):
        above, row = used[:count], rows[index]
        if not above or index == used[-1]:
            continue
        widest = max(filled(rows[place]) for place in above)
        apart = above[-1] < index - 1
        # A header leaves the first cell blank above the names of rows.
        full = filled(row) + (not row[0]) >= usual
        if widest < filled(row) and full:
            one_each = widest == 1 and all(rows[place][0] or apart for place in above)
            needed = Verdict.DATA if one_each and _are_sentences([rows[place] for place in above]) else Verdict.LIKELY
            needed = min(needed, Verdict.UNKNOWN) if apart else needed
            if verdict(index) >= needed and foreign(above, index) and not _is_units_row(top, row, count):
                return index
        elif full and (apart or (count == 1 and len(set(top)) < len(top) and len(set(row)) == len(row))):
            # Details of the export, as wide as the table, or a row of group names.
            if verdict(index) >= Verdict.LIKELY and not (count == 1 and apart and _is_units_row(top, row, count)):
                if judge(top, rows[index + 1 :]) < Verdict.CERTAIN or not apart or _are_details(rows, above, index):
                    return index
    return used[0]


def _are_sentences(rows: list[Row]) -> bool:
    return all(re.search(r"[^\W\d_]{2}.*[ :]|[^\W\d_]{6}|^#", "".join(row)) for row in rows)


def _are_details(rows: Sequence[Row], above: list[int], index: int) -> bool:
    """Whether the rows above a blank one are no table of the same columns as those below it."""
    return rows[above[0]] != rows[index] and len(above) <= 12


def _is_units_row(top: Row, row: Row, count: int) -> bool:
    return count == 1 and filled(top) > 1 and any(re.fullmatch(r"[(\[].*[)\]]|%", cell) for cell in row)
