"""Finds where a table starts, and whether its first row names the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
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
_STEP_MARK = re.compile(" ?[-/:>] ?")
_MOST_TITLES = 100
_JUDGED_COLUMNS = 60
_JUDGED_ROWS = 20


class Verdict(IntEnum):
    """How sure it is that a row is a header."""

    DATA = 0
    UNKNOWN = 1
    LIKELY = 2
    CERTAIN = 3


class _Vote(Enum):
    """What one cell of the first row suggests."""

    MEASURE = auto()
    ALIKE = auto()
    NONE = auto()
    NAME = auto()
    OVER_MEASURES = auto()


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
    alone = all(filled(row) == 1 and row[0] for row in (first, *body))
    known = {cell for row in (body if alone or not unlike else unlike) for cell in row}
    columns = [(cell, cells_at(unlike, place)) for place, cell in enumerate(first[:_JUDGED_COLUMNS]) if cell]
    votes = [_vote(cell, column, known, alone) for cell, column in columns]
    count = Counter(votes)

    if measures := [each for each, vote in zip(columns, votes, strict=True) if vote is _Vote.MEASURE]:
        headed = count[_Vote.OVER_MEASURES] > len(measures) or _number_the_columns(measures, first[0], votes[0])
        return Verdict.CERTAIN if headed else Verdict.DATA
    if count[_Vote.OVER_MEASURES]:
        return Verdict.CERTAIN
    named, alike = count[_Vote.NAME], count[_Vote.ALIKE]
    if alike == named > 0:  # A column may share its name with one of its values.
        if all(is_usual_name(cell) for cell, _ in columns):
            return Verdict.LIKELY
        return Verdict.UNKNOWN if len(body) >= 8 else Verdict.DATA
    return Verdict.DATA if alike > named else Verdict.LIKELY if 2 * named >= len(columns) else Verdict.UNKNOWN


def _vote(cell: str, column: list[str], known: set[str], alone: bool) -> _Vote:
    if is_measure(cell):
        among_measures = not column or any(map(is_measure, column[:_JUDGED_ROWS]))
        return _Vote.MEASURE if among_measures else _Vote.ALIKE if cell in known else _Vote.NAME
    if cell in MISSING_MEASURES:
        return _Vote.ALIKE
    if holds_measures(column) and cell not in column:
        return _Vote.OVER_MEASURES
    steps = _STEP_MARK.split(cell[:200])
    if cell in known or (len(steps) > 2 and len(_steps_in(column).intersection(steps)) > 1):
        return _Vote.ALIKE
    repetitive = len(column) >= 4 and 2 * len(set(column)) <= len(column)
    is_code = (len(cell) == 1 and alone) or not cell.isalpha()
    if is_code and _shape(cell) in map(_shape, column):
        return _Vote.NONE if repetitive and not alone else _Vote.ALIKE
    return _Vote.NAME if repetitive or is_usual_name(cell) else _Vote.NONE


def _steps_in(cells: list[str]) -> set[str]:
    return {step for cell in cells[:_JUDGED_ROWS] for step in _STEP_MARK.split(cell[:200])}


def _shape(cell: str) -> str:
    return re.sub("[0-9]+", "0", cell) if len(cell) > 1 or not cell.isalpha() else "A" if cell.isupper() else "a"


def _number_the_columns(measures: list[tuple[str, list[str]]], corner: str, corner_vote: _Vote) -> bool:
    """Whether a row's numbers or dates name the columns, as years, days, doses or 1, 2, 3 do."""
    cells = [cell for cell, _ in measures]
    below = [cell for _, column in measures for cell in column[:_JUDGED_ROWS]]
    if len(cells) < 2 or not below:
        return False
    if not any(map(is_number, cells)):
        return all(map(is_number, below))
    if not (steps := _rises(cells)):
        return False
    if corner_vote is _Vote.OVER_MEASURES or (corner_vote is _Vote.NAME and is_usual_name(corner)):
        return True
    beside_a_name = not corner or corner_vote is _Vote.NAME
    if all(re.fullmatch("(19|20)[0-9]{2}", cell) for cell in cells):
        return beside_a_name or not any(re.fullmatch(r"[12][0-9]{3}(\..*)?", cell) for cell in below)
    if steps == {1} and cells[0] in ("0", "1"):
        return beside_a_name or (
            len(below) >= 10 * len(cells) and not any(cell.lstrip("-").isdecimal() for cell in below)
        )
    next_row = [column[0] for _, column in measures if column]
    return len(cells) >= 5 and corner_vote in (_Vote.NONE, _Vote.NAME) and not _rises(next_row)


def _rises(cells: list[str]) -> set[float]:
    """The steps between numbers that only rise or only fall, and none for any others."""
    if not all(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", cell) for cell in cells):
        return set()
    steps = {float(after) - float(before) for before, after in pairwise(cells)}
    return steps if all(step > 0 for step in steps) or all(step < 0 for step in steps) else set()


def _below_titles(rows: Sequence[Row], used: list[int]) -> int:
    """The first row that is as full as the table's, and has only titles or details of the export above it."""
    usual = median_high(filled(rows[index]) for index in used[len(used) // 2 :])
    for count, index in enumerate(used[1:-1][:_MOST_TITLES], 1):
        row = rows[index]
        # A header leaves the first cell blank above the names of rows.
        if filled(row) + (not row[0]) >= usual:
            above = [rows[place] for place in used[:count]]
            if _are_titles(above, row, rows[index + 1 :], apart=used[count - 1] < index - 1):
                return index
    return used[0]


def _are_titles(above: list[Row], row: Row, below: Sequence[Row], apart: bool) -> bool:
    """`apart`: a blank row lies between them and `row`."""
    top, widest = above[0], max(map(filled, above))
    if len(above) == 1 and filled(top) > 1 and any(re.fullmatch(r"[(\[].*[)\]]|%", cell) for cell in row):
        return False  # A header over its units.
    if widest >= filled(row):
        are_groups = len(above) == 1 and len(set(top)) < len(top) and len(set(row)) == len(row)
        are_details = apart and top != row and len(above) <= 12
        return (are_groups or are_details) and judge(row, below) >= Verdict.LIKELY

    words = {cell for title in above for cell in title if cell and not is_measure(cell)}
    verdict = judge(row, below)
    if not words or verdict >= Verdict.LIKELY:
        return bool(words)
    # The first of several sequences may be short too, but is made of the same states as the rest.
    foreign = words.isdisjoint(cell for each in (row, *below) for cell in each)
    lone_phrases = widest == 1 and all((title[0] or apart) and _is_phrase("".join(title)) for title in above)
    return foreign and (lone_phrases or (apart and verdict == Verdict.UNKNOWN))


def _is_phrase(text: str) -> bool:
    return re.search(r"[^\W\d_]{2}.*[ :]|[^\W\d_]{6}|^#", text[:200]) is not None
