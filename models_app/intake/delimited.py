"""A table whose cells are parted by a delimiter, or aligned by spaces."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from models_app.compute.errors import InputError, quoted
from models_app.intake.cells import Cells, sample_rows, split_cells
from models_app.intake.draft import Draft
from models_app.intake.grid import read_grid
from models_app.intake.header import Head, Row, Verdict, cells_at, find_head, holds_measures, is_measure
from models_app.intake.limits import COLUMNS
from models_app.intake.lines import SEPARATOR_NAMES, is_running_text, split_lines
from models_app.intake.numbers import is_number
from models_app.intake.overrides import Overrides
from models_app.intake.plain_text import COMMENT, SAMPLED_ROWS, PlainText, plain_line_ends
from models_app.wording import counted

_NO_DELIMITER = "\x1f"
# The lines that a database's shell draws around a table.
_RULE = re.compile(rb"(?m)^[-+]*-\+-[-+]*\r?(\n|\Z)")
# Past this, lines of equal length without a header are sequences, unless they are rows of numbers.
_WIDEST_GRID = 100


@dataclass(frozen=True)
class _Start:
    """The first rows of a file, and where its table begins. `widest` makes room for rows of any length."""

    rows: list[list[str]]
    head: Head
    row_names: bool = False
    widest: int | None = None

    @property
    def first(self) -> Row:
        return self.rows[self.head.start]

    @cached_property
    def body(self) -> list[list[str]]:
        below = self.rows[self.head.start + self.head.has_header :]
        return [row for row in below if any(row) and not row[0].startswith(COMMENT)]

    @cached_property
    def usual_width(self) -> int:
        return _usual_width(self.body or [self.first])

    @property
    def width(self) -> int:
        return len(self.first) + self.row_names if self.head.has_header else self.widest or self.usual_width

    @cached_property
    def is_mixed(self) -> bool:
        """Whether some columns hold numbers and others words, as the steps of sequences would not."""
        shared = min(_WIDEST_GRID, *map(len, self.body or [[]]))
        columns = (cells_at(self.body, place) for place in range(shared))
        return len(self.body) > 2 and len({holds_measures(cells) for cells in columns if cells}) > 1


def read_column(text: PlainText, overrides: Overrides) -> Draft:
    if b'"' in text.data and re.search(r'(?m)^".*"$', text.sample) and not re.search(r'(?m)^"$', text.sample):
        marked = re.sub(rb'(?m)^""\r?$', b"NA", text.data)  # So pandas writes a missing value in a single column.
        return read_grid(split_cells(marked, _NO_DELIMITER, text.sample, 1).frame, overrides)
    return read_grid(split_lines(text.data).to_frame(), overrides)


def read_delimited(
    text: PlainText, delimiter: str, comments: list[str], overrides: Overrides, forced: bool
) -> Draft | None:
    """None where the rows are better taken as sequences or prose. A header is taken out of `comments`."""
    spaced = delimiter == " "
    if spaced:
        if not forced and not _may_be_aligned(text.lines):
            return None
        text, delimiter = _aligned(text)
    elif delimiter == "|" and _RULE.search(text.sample.encode()):
        text = PlainText(_RULE.sub(b"", text.data))
    start = _find_start(text, delimiter, spaced, overrides)
    if overrides.header is None and (names := _commented_header(comments, " " if spaced else delimiter, start)):
        comments.pop()
        text = PlainText(delimiter.join(f'"{name}"' for name in names).encode() + b"\n" + text.data)
        start = _Start([names, *start.rows], Head(0, Verdict.CERTAIN))
    if not forced and not _is_table(start, text, delimiter, spaced):
        return None

    cells = split_cells(text.data, delimiter, text.sample, max(map(len, start.rows)))
    if overrides.layout == "table" and not start.head.has_header:
        start = replace(start, widest=cells.frame.width)
    uneven = _uneven_rows(cells, start)
    if not forced and not start.head.has_header and not start.is_mixed and uneven["long"].any():
        return None
    frame = _with_row_names(cells.frame, start.head.start) if start.row_names else cells.frame
    draft = read_grid(frame, overrides, start.head)
    _report_uneven(uneven.filter(pl.col("row") < draft.end), cells.frame, start, spaced, draft)
    if draft.frame.width > 1:
        draft.understood.insert(
            0, f"cells parted by {SEPARATOR_NAMES.get(' ' if spaced else delimiter, quoted(delimiter))}"
        )
    draft.likely_decimal = None if delimiter == ";" else "."
    return draft


def _usual_width(rows: Sequence[Row]) -> int:
    return Counter(len(row) for row in reversed(rows) if row).most_common(1)[0][0]


def _may_be_aligned(lines: list[str]) -> bool:
    if len(lines) == 1:
        return len(cells := lines[0].split(None, _WIDEST_GRID)) <= _WIDEST_GRID and all(map(is_number, cells))
    return not is_running_text(lines)


def _aligned(text: PlainText) -> tuple[PlainText, str]:
    """The table with one separator between its cells. Where cells hold single spaces, two or more part them."""
    if (
        not re.search(r'(?m)  |^ | $|"|[0-9]:[0-9]', text.sample)
        and b"\t" not in text.data
        and _has_single_spaces(text.data)
    ):
        return text, " "
    word, phrase = r'"(?:[^"\\]|\\.)*"|[^ \t]+', r"[^ \t]+(?: [^ \t]+)*"
    stamp_or_word = rf"[0-9]+[-/.][0-9]+[-/.][0-9]+ [0-9]+:[^ \t]+|{word}"
    gapped = all(re.search(r"\S(  |\t)\s*\S", line) for line in text.lines)
    ways = [stamp_or_word, word, *[phrase] * gapped]
    cell = min(ways, key=lambda way: len({len(re.findall(way, line)) for line in text.lines}))
    line = pl.first().fill_null("")
    cut = pl.when(line.str.starts_with(COMMENT)).then(line).otherwise(line.str.extract_all(cell).list.join("\t"))
    return PlainText(split_lines(text.data).to_frame().select(cut.str.join("\n")).item().encode()), "\t"


def _has_single_spaces(data: bytes) -> bool:
    blank = np.frombuffer(plain_line_ends(data), np.uint8) <= ord(" ")
    return not (blank[1:] & blank[:-1]).any()


def _find_start(text: PlainText, delimiter: str, spaced: bool, overrides: Overrides) -> _Start:
    rows = sample_rows(text.sample, delimiter)
    if text.is_sampled and len(rows) == 2:  # The sample ends within the first row of data.
        rows[1] += [""] * (len(rows[0]) - len(rows[1]))
    rows = rows[: min(SAMPLED_ROWS, len(rows) - (text.is_sampled and len(rows) > 2))]
    if not any(map(any, rows)):
        raise InputError("The file is empty at its start. Say how many lines to skip.", "skip")
    head = find_head(_with_titles_whole(rows) if spaced else rows, overrides)
    headed = _Start(rows, Head(head.start, Verdict.CERTAIN), row_names=True)
    if overrides.header is not False and _has_row_names(headed, head.has_header):
        return headed
    # Words in a row are more often a sequence than the names of columns.
    return _Start(rows, replace(head, verdict=Verdict.DATA) if spaced and head.verdict == Verdict.UNKNOWN else head)


def _with_titles_whole(rows: list[list[str]]) -> list[list[str]]:
    """Above numbers that are aligned by spaces, a line with another count of words is a title."""
    usual = _usual_width(rows)
    start = next(place for place, row in enumerate(rows) if len(row) in (usual, usual - 1) and row)
    if not any(map(is_measure, next(row for row in reversed(rows) if len(row) == usual)[:_WIDEST_GRID])):
        return rows
    return [row if all(map(is_measure, row)) else [" ".join(row)] for row in rows[:start]] + rows[start:]


def _has_row_names(start: _Start, seems_header: bool) -> bool:
    """R writes no name above its row names."""
    first, body = start.first, start.body
    if (
        not all(len(row) == len(first) + 1 and row[-1] for row in body)
        or not len({row[0] for row in body}) == len(body) > 1
    ):
        return False
    return seems_header or not (any(map(is_measure, first)) or set(first) & {cell for row in body for cell in row[1:]})


def _with_row_names(frame: pl.DataFrame, start: int) -> pl.DataFrame:
    header = pl.DataFrame([(None, *frame.row(start)[:-1])], schema=frame.schema, orient="row")
    return pl.concat([frame.head(start), header, frame.slice(start + 1)])


def _commented_header(comments: list[str], delimiter: str, start: _Start) -> list[str] | None:
    """numpy writes its header as a comment."""
    if not comments or start.head != Head(0, Verdict.DATA):
        return None
    names = sample_rows(re.sub(r"^#+ *(?=\w)", "", comments[-1].strip()), delimiter)[0]
    plain = not any(is_measure(name) or '"' in name for name in names)
    typed = delimiter != " " or any(map(is_measure, start.first))
    return names if len(names) == len(start.first) and plain and typed else None


def _is_table(start: _Start, text: PlainText, delimiter: str, spaced: bool) -> bool:
    first, body, usual, verdict = start.first, start.body, start.usual_width, start.head.verdict
    if not body:
        return not spaced and verdict >= Verdict.LIKELY and len(set(first)) == len(first)
    even = sum(len(row) == usual for row in body) / len(body)
    if verdict >= Verdict.LIKELY and spaced:
        return even >= 0.6 and usual == start.width > 1
    if verdict >= Verdict.LIKELY and not _is_sentence(first):
        return start.width > 1
    named = start.head.has_header and even >= 0.9 and not _is_sentence(first)
    if not named and delimiter in ",;" and f"{delimiter} " in text.sample and is_running_text(text.lines):
        return verdict == Verdict.CERTAIN or start.is_mixed
    if start.head.has_header:
        return verdict == Verdict.CERTAIN or (
            even >= 0.6 and usual == len(first) - (usual < len(first) and not first[-1])
        )

    numeric = all(is_number(cell) for cell in body[0][:_WIDEST_GRID] if cell)
    if usual > (COLUMNS.most if numeric and len(body) > 1 else _WIDEST_GRID):
        return start.is_mixed
    if len(body) == 1:
        return numeric
    nearly_even = even >= 0.8 and (start.is_mixed or (numeric and usual == max(map(len, body))))
    return usual > 1 and (even == 1 or nearly_even)


def _is_sentence(row: Row) -> bool:
    return sum(len(cell.split()) for cell in row) >= 3 * len(row)


def _uneven_rows(cells: Cells, start: _Start) -> pl.DataFrame:
    """The rows of data with a value beyond the table's last column (`long`), or with too few cells."""
    frame, first = cells.frame, start.head.start + start.head.has_header
    widths = np.full(frame.height * (frame.width != start.width), frame.width) if cells.widths is None else cells.widths
    rows = first + np.flatnonzero(widths[first:] != start.width)
    if not len(rows):
        return pl.DataFrame(schema={"row": pl.Int64, "cells": pl.Int64, "long": pl.Boolean})
    given = [pl.col(name).is_not_null() for name in frame.columns]
    found = frame[rows].select(
        row=pl.Series(rows),
        cells=pl.Series(widths[rows]),
        long=pl.any_horizontal(*given[start.width :], pl.lit(False)),
        used=pl.any_horizontal(given) & ~pl.first().str.starts_with(COMMENT).fill_null(False),
    )
    return found.filter("used", pl.col("long") | (pl.col("cells") < start.width)).drop("used")


def _report_uneven(uneven: pl.DataFrame, frame: pl.DataFrame, start: _Start, spaced: bool, draft: Draft) -> None:
    """Refuses a row whose cells may have slid into other columns, and notes those that only stop short."""
    if uneven.is_empty():
        return
    for row, count, long in (uneven if spaced and start.head.has_header else uneven.filter("long")).head(1).rows():
        advice = "Put quotes around a cell that holds the separator" if long else "Write NA for a missing cell"
        raise InputError(
            f"Row {row + 1:,} of the file, {quoted(' | '.join(filter(None, frame.row(row))))}, has "
            f"{counted(count, 'cell')} where the table has {counted(start.width, 'column')}. "
            f"{advice}, or set the layout to one sequence a line."
        )
    if draft.frame.width >= start.width:
        draft.notes.append(
            f"{counted(uneven.height, 'row has', 'rows have')} fewer than {start.width} cells, from row "
            f"{uneven['row'][0] + 1:,} of the file. The cells at the end were taken to be missing."
        )
