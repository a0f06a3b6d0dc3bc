"""Cuts delimited text into cells: with polars where the quoting is regular, and with the csv module where not."""

import csv
import io
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from models_app.compute.arrays import Ints
from models_app.compute.errors import InputError
from models_app.compute.survey import has_tidy_cells
from models_app.intake.draft import PADDING, check_size, frame_of, trimmed

csv.field_size_limit(min(sys.maxsize, 2**31 - 1))

_SMALL = 20_000
_CHUNK = 1 << 20
_QUOTE, _NEWLINE = ord('"'), ord("\n")


@dataclass(frozen=True)
class Cells:
    """widths: how many cells each row has. None where every row has them all."""

    frame: pl.DataFrame
    widths: Ints | None


def sample_rows(text: str, delimiter: str) -> list[list[str]]:
    """The rows at the start of a file, the last of which may be cut short."""
    rows = _rows(text.encode(), delimiter, strict=False, **_quoting(text, delimiter))
    return [[cell.strip(PADDING) for cell in row] for row in rows]


def split_cells(data: bytes, delimiter: str, sample: str, width: int) -> Cells:
    """`data` is that of a PlainText, `sample` its start, and `width` that of the widest row there."""
    check_size(1, width)
    quoting = _quoting(sample, delimiter)
    if len(data) > _SMALL and delimiter.isascii():
        quoted = not quoting and b'"' in data and _has_regular_quotes(data, ord(delimiter))
        may_be_literal = quoting or quoted or not re.search(rf'(?m)(^|{re.escape(delimiter)}) *"', sample)
        cells = _split_quickly(data, delimiter, width, quoted) if may_be_literal else None
        # A quote inside a cell, as in 12" pipe, is a character like any other, unless some cell opens with one.
        if cells and (quoting or quoted or b'"' not in data or not _opens_a_quote(cells.frame)):
            return cells
    furthest = 0
    for attempt, dialect in _dialects(data, delimiter, quoting):
        widths: list[int] = []
        try:
            frame = frame_of(_measured(_rows(attempt, delimiter, strict=True, **dialect), widths))
            return Cells(frame, np.array(widths))
        except csv.Error:
            furthest = max(furthest, len(widths) + 1)
    raise InputError(
        f"Row {furthest:,} of the file opens a quotation mark that is not closed at the end of its cell. "
        'Inside a quoted cell, write a quotation mark twice ("").'
    )


def _dialects(data: bytes, delimiter: str, quoting: dict[str, Any]) -> Iterator[tuple[bytes, dict[str, Any]]]:
    """The standard, then spaces after a closing quote, then R's backslashes, then tabs with no quoting at all."""
    yield data, quoting
    if delimiter != " ":
        yield re.sub(rb'" +(?=%s|[\r\n]|\Z)' % re.escape(delimiter.encode()), b'"', data), quoting
    if b'\\"' in data and delimiter != "\\":
        yield data, {"escapechar": "\\"}
    if delimiter == "\t":
        yield data, {"quoting": csv.QUOTE_NONE}


def _rows(data: bytes, delimiter: str, **dialect: Any) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **dialect)


def _measured(rows: Iterator[list[str]], widths: list[int]) -> Iterator[list[str]]:
    for row in rows:
        widths.append(len(row))
        yield row


def _quoting(sample: str, delimiter: str) -> dict[str, Any]:
    """In a list of words parted by tabs, a quotation mark is a word like any other."""
    literal = delimiter == "\t" and re.search(r'(?m)^"\t|\t"\t', sample)
    return {"quoting": csv.QUOTE_NONE} if literal else {}


def _opens_a_quote(frame: pl.DataFrame) -> bool:
    return any(frame.select(pl.all().str.starts_with('"').any()).row(0))


def _split_quickly(data: bytes, delimiter: str, width: int, quoted: bool) -> Cells | None:
    widths = None
    try:
        frame = _read(data, delimiter, width, quoted)
    except pl.exceptions.PolarsError:  # A row is wider than those at the start.
        widths = _widths(data, ord(delimiter), quoted)
        check_size(len(widths), int(widths.max()))
        frame = _read(data, delimiter, int(widths.max()), quoted)
    check_size(*frame.shape)
    if widths is None and frame.to_series(-1).has_nulls():
        delimiters = sum(np.count_nonzero(chunk == ord(delimiter)) for _, chunk in _chunks(data))
        widths = _widths(data, ord(delimiter), quoted) if quoted or delimiters < frame.height * (width - 1) else None
    if widths is not None and len(widths) != frame.height:
        return None

    return Cells(_tidied(frame, data, delimiter, quoted), widths)


def _tidied(frame: pl.DataFrame, data: bytes, delimiter: str, quoted: bool) -> pl.DataFrame:
    """Rewriting a column costs more than reading it, so only those that need it are trimmed."""
    is_tidy = has_tidy_cells(data, ord(delimiter), frame.height)
    if is_tidy and data.isascii():
        return frame
    suspects = [pad for pad in PADDING if not (is_tidy and pad.isascii())]
    pads = [pad for pad in suspects if pad != delimiter and (quoted or pad not in "\r\n") and _holds(data, pad)]
    cell = pl.all()
    tests = [test(pad) for pad in pads if pad != "\r" for test in (cell.str.starts_with, cell.str.ends_with)]
    tests += [cell.str.contains("\r", literal=True)] * ("\r" in pads) + [cell == ""] * (quoted and not is_tidy)
    untidy = frame.select(tests[0].or_(*tests[1:]).any()).row(0, named=True) if tests else {}
    names = [name for name, found in untidy.items() if found]
    if names and "\r" in pads:
        frame = frame.with_columns(pl.col(names).str.replace_all("\r\n?", "\n"))
    return frame.with_columns(trimmed(pl.col(names))) if names else frame


def _holds(data: bytes, character: str) -> bool:
    encoded = character.encode()
    return encoded[:1] in data and (len(encoded) == 1 or encoded in data)  # One byte is found far faster.


def _read(data: bytes, delimiter: str, width: int, quoted: bool) -> pl.DataFrame:
    schema = {str(place): pl.String for place in range(width)}
    dialect: dict[str, Any] = {"separator": delimiter, "quote_char": '"' if quoted else None}
    return pl.read_csv(data, has_header=False, schema=schema, missing_columns="insert", **dialect)


def _chunks(data: bytes) -> Iterator[tuple[int, Any]]:
    codes = np.frombuffer(data, np.uint8)
    return ((start, codes[start : start + _CHUNK]) for start in range(0, len(codes), _CHUNK))


def _has_regular_quotes(data: bytes, delimiter: int) -> bool:
    """Whether each quoted cell is quoted whole. With any other quotes, polars joins rows without a word."""
    codes = np.frombuffer(data, np.uint8)
    may_adjoin = np.zeros(256, bool)
    may_adjoin[[delimiter, _NEWLINE, _QUOTE, ord("\r")]] = True
    seen = 0
    for start, chunk in _chunks(data):
        quotes = start + np.flatnonzero(chunk == _QUOTE)
        opening, closing = quotes[seen % 2 :: 2], quotes[1 - seen % 2 :: 2]
        # Clipped at either end of the file, a quote is its own neighbour.
        if not may_adjoin[codes.take(np.concatenate([opening - 1, closing + 1]), mode="clip")].all():
            return False
        seen += len(quotes)
    return seen % 2 == 0


def _widths(data: bytes, delimiter: int, quoted: bool) -> Ints:
    ends, cells, inside = [np.zeros(1, np.int64)], 0, 0
    for _, chunk in _chunks(data):
        marks = chunk[(chunk == delimiter) | (chunk == _NEWLINE) | ((chunk == _QUOTE) & quoted)]
        if (quotes := marks == _QUOTE).any() or inside:
            parity = (np.cumsum(quotes, dtype=np.uint8) + inside) & 1
            inside = int(parity[-1]) if len(parity) else inside
            marks = marks[~quotes & (parity == 0)]
        ends.append(cells + 1 + np.flatnonzero(marks == _NEWLINE))
        cells += len(marks)
    if not data.endswith(b"\n"):
        ends.append(np.array([cells + 1]))
    return np.ediff1d(np.concatenate(ends))
