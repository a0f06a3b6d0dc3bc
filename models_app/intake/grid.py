"""A grid of cells, from a text file or a sheet, to the table within it."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

import polars as pl

from models_app.compute.errors import InputError, listed, quoted
from models_app.intake.draft import Draft, distinct_names
from models_app.intake.header import (
    Head,
    Row,
    Verdict,
    cells_at,
    filled,
    find_head,
    holds_measures,
    is_measure,
    is_usual_name,
)
from models_app.intake.labels import MISSING_MEASURES
from models_app.intake.numbers import is_number
from models_app.intake.overrides import Overrides
from models_app.intake.plain_text import COMMENT, SAMPLED_ROWS
from models_app.intake.profile import Profiled
from models_app.wording import counted

_MOST_FOOTERS = 12
_TOTALS = (
    *("total", "totals", "grand total", "subtotal", "sub-total", "sub total", "totale", "totaal", "summe", "gesamt"),
    *("gesamtsumme", "gesamtergebnis", "zwischensumme", "итого", "всего", "合计", "总计", "小计", "合計", "總計"),
)
_TOTAL_CELLS = [
    case(word) + end for word in _TOTALS for case in (str.title, str.capitalize, str.upper) for end in ("", ":")
]
_TOTAL = re.compile(rf"(?i)(?:{'|'.join(_TOTALS)})(?:[ :(].*)?")
_SUMMARY = re.compile(r"(?i)(?:sum|mean|average|avg|median|overall|all)[:.]?")
_REMARK = re.compile(r"(?i)(?:source|notes?|quelle|generated|exported|printed|report)\b.+|[#*©].* .+|\(?\d+ rows?\b.*")


def rows_of(frame: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in frame.rows()]


def sampled_rows(frame: pl.DataFrame) -> list[list[str]]:
    return rows_of(frame.head(max(30, min(SAMPLED_ROWS, 50_000 // max(frame.width, 1)))))


def read_grid(frame: pl.DataFrame, overrides: Overrides, head: Head | None = None) -> Draft:
    """`frame` holds every row, blank ones included. `head` is where its table starts, if that is known."""
    if head is None:
        frame = frame.select(name for name in frame.columns if frame[name].null_count() < frame.height)
        if frame.is_empty():
            raise InputError("The file is empty.")
        frame = frame.slice(_is_used(frame).arg_max() or 0)
        head = find_head(sampled_rows(frame), overrides)

    draft = Draft(frame, has_header=head.has_header, may_hold_totals=True)
    titles = [row for row in rows_of(frame.head(head.start)) if any(row)]
    if titles:
        draft.understood.append(f"{counted(len(titles), 'title row')} skipped, from {_shown(titles[0])}")
    header = rows_of(frame.slice(head.start, 1))[0] if head.has_header else [""] * frame.width
    draft.frame = frame.slice(head.start + head.has_header)

    if not overrides.keep_rows:
        _drop_footers(draft)
    draft.end = head.start + head.has_header + draft.frame.height
    _drop_blank_rows(draft)
    if head.has_header and not overrides.keep_rows:
        _drop_repeated_headers(draft, header)
        _drop_second_header(draft)
    if draft.frame.is_empty():
        raise InputError(
            f"The file has a header ({listed(filter(None, header), 6)}) but no rows: it is empty. "
            "If that line is data, say that there is no header."
        )
    _name_columns(draft, header)
    draft.understood.append("column names from the first row" if head.has_header else "no header")
    # A rare label at the top of a single column looks just like its name.
    may_be_label = head.verdict == Verdict.LIKELY and len(header) == 1 and not is_usual_name(header[0])
    if head.verdict == Verdict.UNKNOWN or may_be_label:
        draft.notes.append(
            f"The first row, {_shown(header)}, was taken for the header. If it is data, say that there is no header."
        )
    return draft


def _is_used(frame: pl.DataFrame) -> pl.Series:
    return frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()


def _shown(row: Row) -> str:
    return quoted(", ".join(filter(None, row[:20])))


def _drop_blank_rows(draft: Draft) -> None:
    frame = draft.frame
    if all(column.has_nulls() for column in frame):
        draft.frame = frame.filter(_is_used(frame))
        if blank := frame.height - draft.frame.height:
            draft.understood.append(f"{counted(blank, 'empty row')} skipped")
            if frame.width == 1:
                draft.notes.append(f"Skipped {counted(blank, 'empty row')}. To mark a gap or a break, write NA.")
    if frame.width > 1 and frame.to_series(1).has_nulls():
        comment = pl.first().str.starts_with(COMMENT) & pl.all_horizontal(pl.nth(range(1, frame.width)).is_null())
        _drop(draft, comment, "comment line")


def _drop_repeated_headers(draft: Draft, header: Row) -> None:
    place = next((place for place, name in enumerate(header) if name), 0)
    if filled(header) > 1 and (draft.frame.to_series(place) == header[place]).any():
        same = pl.all_horizontal(pl.nth(place).eq_missing(name or None) for place, name in enumerate(header))
        _drop(draft, same, "repeated header")


def _drop(draft: Draft, condition: pl.Expr, what: str) -> None:
    before, draft.frame = draft.frame.height, draft.frame.remove(condition)
    if dropped := before - draft.frame.height:
        draft.understood.append(f"{counted(dropped, what)} skipped")


def _drop_second_header(draft: Draft) -> None:
    """Drops the rule under a Markdown or SQL header, and a row of units or column codes."""
    rows = sampled_rows(draft.frame.head(30))
    if len(rows) > 1 and all(re.fullmatch(r"(:?[-=+]{2,}:?|:-+:?|-+:)?", cell) for cell in rows[0]):
        draft.frame = draft.frame.slice(1)
    elif len(rows) > 1 and (_are_units(rows[0], rows[1:]) or _are_column_codes(rows[0], rows[1:])):
        draft.frame = draft.frame.slice(1)
        draft.notes.append(f"The row under the header, {_shown(rows[0])}, holds units or codes, and was left out.")


def _are_units(row: Row, below: Sequence[Row]) -> bool:
    over_measures = False
    for place, cell in enumerate(row):
        if not cell:
            continue
        if is_measure(cell) or len(cell) > 30 or cell in (column := cells_at(below, place)):
            return False
        over_measures |= holds_measures(column) and cell not in MISSING_MEASURES
    return over_measures


def _are_column_codes(row: Row, below: Sequence[Row]) -> bool:
    codes = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 6]
    unnamed = not any(row[:2]) and all(all(other[:2]) for other in below)
    return (
        unnamed and len(codes) == filled(row) > 3 and all(0 < after - before < 10 for before, after in pairwise(codes))
    )


def _drop_footers(draft: Draft) -> None:
    """Drops totals and remarks from the end, and the blank rows around them."""
    frame = draft.frame
    if frame.height and not any(frame.row(-1)):
        used = _is_used(frame).arg_true()
        frame = frame.head(used[-1] + 1 if len(used) else 0)
    rows = rows_of(frame.tail(_MOST_FOOTERS + 20))
    notes: list[str] = []
    while len(rows) > 1 and len(notes) < _MOST_FOOTERS:
        if any(last := rows.pop()):
            body = [row for row in rows if any(row)]
            kind = body and (
                _as_totals(last, body, frame) or _as_remark(last, body, apart=not all(map(any, rows[-3:])))
            )
            if not kind:
                break
            notes.append(f"The row {_shown(last)} at the end of the file {kind}, and was left out.")
        frame = frame.head(-1)
    draft.frame = frame
    draft.notes += reversed(notes)


def _as_totals(last: Row, body: Sequence[Row], frame: pl.DataFrame) -> str | None:
    words = [(place, cell) for place, cell in enumerate(last) if cell and not is_number(cell)]
    if len(words) == filled(last):
        return None
    if words:
        place, word = words[0]
        if any(last[:place]) or (frame.to_series(place) == word).sum() > 1:
            return None
        # 'Average' or 'All' may be a rating like any other, unless the row is otherwise out of place.
        out_of_place = filled(last) < filled(body[-1]) or holds_measures(cells_at(body, place))
        return "holds totals" if _TOTAL.fullmatch(word) or (_SUMMARY.fullmatch(word) and out_of_place) else None
    if last[0] or not all(row[0] for row in body):
        return None
    place = max(place for place, cell in enumerate(last) if cell)
    numbers = frame.to_series(place).cast(pl.Float64, strict=False)
    adds_up = numbers[-1] and math.isclose(2 * numbers[-1], numbers.sum(), rel_tol=1e-6)
    return "holds totals" if adds_up and len(body) > 1 else None


def _as_remark(last: Row, body: Sequence[Row], apart: bool) -> str | None:
    first = next(cell for cell in last if cell)
    column = cells_at(body, last.index(first))
    if 2 * filled(last) > max(map(filled, body)) + apart or first in column or is_measure(first):
        return None
    stands_out = " " in first and (apart or holds_measures(column))
    return "is a remark" if (stands_out and filled(body[0]) > 1) or _REMARK.fullmatch(first) else None


def subtotal_notes(columns: Sequence[Profiled], file_column: str | None) -> list[str]:
    own, notes = [each for each in columns if each.column.name != file_column], []
    for each in own[:3] if len(own) > 1 else ():
        holds_words = each.column.type == "text" or each.column.strays
        if holds_words and (says_total := each.cells.entries.is_in(_TOTAL_CELLS)).any():
            places = each.cells.spread(says_total).arg_true()
            word, row = quoted(each.cells.rows(places)[0]), f"Row {places[0] + 1:,}"
            for files in (other.cells.whole for other in columns if other.column.name == file_column):
                row = f"In {quoted(files[places[0]])}: Row {(files[: places[0] + 1] == files[places[0]]).sum():,}"
            others = f", as {counted(len(places) - 1, 'other row does', 'other rows do')}" * (len(places) > 1)
            notes.append(
                f"{row} has {word} in {quoted(each.column.name)}{others}, and was kept. "
                "If it sums other rows, leave it out with a filter."
            )
    return notes


def _name_columns(draft: Draft, header: Row) -> None:
    """A column with neither a name nor a value is dropped."""
    frame = draft.frame
    kept = [(name, cells) for name, cells in zip(header, frame, strict=True) if name or cells.null_count() < len(cells)]
    names = [name for name, _ in kept]
    # R and pandas leave the name of their row names blank.
    if draft.has_header and len(names) > 1 and not names[0] and all(names[1:]):
        names[0] = "row id"
    renamed = zip(distinct_names(names), kept, strict=True)
    draft.frame = pl.DataFrame([cells.alias(name) for name, (_, cells) in renamed])
