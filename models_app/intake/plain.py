"""Decides what a text file holds: a table, a sequence on each line, strings of symbols, or prose."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import clevercsv
import numpy as np
import polars as pl

from models_app.compute.errors import InputError, quoted
from models_app.intake.annotated import is_conll, is_fasta, read_conll, read_fasta
from models_app.intake.cells import Cells, sample_rows, split_cells
from models_app.intake.draft import PADDING, Draft
from models_app.intake.grid import SAMPLED_ROWS, read_grid
from models_app.intake.header import Head, Row, Verdict, cells_at, find_head, holds_measures, is_measure, is_usual_name
from models_app.intake.limits import COLUMNS
from models_app.intake.lines import SEPARATOR_NAMES, are_strings, arrow_in, read_lines, split_lines
from models_app.intake.numbers import is_number
from models_app.intake.overrides import Overrides
from models_app.intake.profile import is_prose
from models_app.wording import counted

_CANDIDATES = "\t;|,"
_NO_DELIMITER = "\x1f"
_COMMENTS = re.compile(rb"(?:[ \t]*\n|\"?(?:#+[ \t]|#+(?=\n)|//|% ).*\n)*")
_TIGHT_COMMENTS = re.compile(rb"(?:[ \t]*\n|#.*\n)*")
_WIDEST_SEQUENCE_GRID = 100


@dataclass(frozen=True)
class _Text:
    """UTF-8 with plain line ends, judged by its start."""

    data: bytes

    @cached_property
    def sample(self) -> str:
        size = min(max(1 << 16, 8 * self.data.find(b"\n")), 1 << 22)
        start = self.data[:size]
        if len(self.data) > size and b"\n" in start:
            start = start[: start.rindex(b"\n")]
        return start.decode(errors="ignore")

    @cached_property
    def all_lines(self) -> list[str]:
        return [line.strip(PADDING) for line in self.sample.split("\n", SAMPLED_ROWS)[:SAMPLED_ROWS]]

    @cached_property
    def lines(self) -> list[str]:
        return [line for line in self.all_lines if line and not line.startswith("# ")] or self.all_lines[:1]

    def rows(self, delimiter: str) -> list[list[str]]:
        rows = sample_rows(self.sample, delimiter)
        cut_short = len(self.data) > 1 << 16 and len(rows) > 1
        return rows[: min(SAMPLED_ROWS, len(rows) - cut_short)]


def read_plain(data: bytes, name: str, overrides: Overrides) -> Draft:
    """`data` is UTF-8 with plain line ends."""
    if declared := re.match(rb'"?sep=(.)"?[,;\t]*\n', data):
        data, overrides = (
            data[declared.end() :],
            replace(overrides, delimiter=overrides.delimiter or declared[1].decode()),
        )
    if overrides.skip:
        data = b"".join(data.split(b"\n", overrides.skip)[overrides.skip :])
    if not re.search(rb'[^\s,;|"\0]', data):
        raise InputError("The file is empty." if not overrides.skip else "Below the skipped lines, the file is empty.")

    text, layout = _Text(data), overrides.layout
    free = layout is None and overrides.delimiter is None and overrides.header is None
    if layout == "fasta" or (free and is_fasta(text.all_lines)):
        return read_fasta(data)
    if layout == "conll" or (free and (re.search(r"(?i)\.(conllu?|bio|iob2?)\b", name) or is_conll(text.all_lines))):
        return read_conll(data)

    comments, data = _leading_comments(data) if layout != "text" and overrides.skip is None else ([], data)
    draft = _read_uncommented(_Text(data) if comments else text, comments, name, overrides)
    if comments:
        draft.understood.append(f"{counted(len(comments), 'comment line')} skipped")
    return draft


def _leading_comments(data: bytes) -> tuple[list[str], bytes]:
    """A line such as '#ff0000' is a comment only where no later one begins so."""
    end = _TIGHT_COMMENTS.match(data).end()  # type: ignore[union-attr]
    if not end or re.search(rb"\n#\S", data[end : end + 50_000]) or end == len(data) or data.startswith(b"#", end):
        end = _COMMENTS.match(data).end()  # type: ignore[union-attr]
    comments = [line for line in data[:end].decode().split("\n") if line.strip()]
    if comments and not re.search(rb"\S", data[end : end + 50_000]):
        raise InputError("The file is empty, but for comments.")
    return comments, data[end:] if comments else data


def _read_uncommented(text: _Text, comments: list[str], name: str, overrides: Overrides) -> Draft:
    layout = overrides.layout
    if layout in ("text", "string"):
        return read_lines(text.data, layout, "words" if layout == "text" else "characters")  # type: ignore[arg-type]
    delimiter = overrides.delimiter or _delimiter(text)
    arrow = None if overrides.delimiter else arrow_in(text.lines)
    as_table = layout == "table" or overrides.header is True

    if layout != "lines" and delimiter and (draft := _read_table(text, delimiter, comments, overrides, as_table)):
        return draft
    if layout is None and not as_table and not overrides.delimiter and _is_running_text(text, delimiter):
        if not _names_one_column(text, name):
            return read_lines(text.data, "text", "words")
    elif layout != "lines" and not delimiter and not arrow and not all(map(is_measure, text.lines[1:] or ["-"])):
        if " " in "".join(text.lines[1:] or text.lines) and (
            draft := _read_table(text, " ", comments, overrides, as_table)
        ):
            return draft

    sparse = (
        delimiter
        and arrow
        and sum(delimiter in line for line in text.lines) <= sum(arrow in line for line in text.lines)
    )
    split = arrow if arrow and (sparse or not delimiter) else delimiter
    spaced = any(" " in line and not is_measure(line) for line in text.lines) or (
        len(text.lines) == 1 and " " in text.lines[0]
    )
    if layout != "lines":
        if as_table or (overrides.header is None and _names_one_column(text, name)):
            return _read_column(
                text, replace(overrides, header=overrides.header is not False) if split or spaced else overrides
            )
        if not split and not spaced:
            return (
                read_lines(text.data, "string", "characters")
                if are_strings(text.lines)
                else _read_column(text, overrides)
            )
    return read_lines(text.data, "lines", split if split and split != " " else "words")


def _delimiter(text: _Text) -> str | None:
    unquoted = re.sub(r'"[^"]*"', "q", text.sample[:40_000]).split("\n")
    lines = [line for line in unquoted[:SAMPLED_ROWS] if line.strip() and not line.startswith("# ")]
    # One that only a title or a stray line holds is no candidate.
    present = [mark for mark in _CANDIDATES if 3 * sum(mark in line for line in lines) > len(lines) - 1 > -1]
    present = [mark for mark in present if any(mark in line for line in lines)]
    if present == [","] and _has_decimal_commas(text.lines):
        return None
    if "\t" in present and all(re.search(r"\S +\S", line) and all(map(is_number, line.split())) for line in lines):
        return None
    if len(present) < 2:
        return present[0] if present else None
    # The first line settles most files. A title or a missing header leaves it to the consistency of the rest.
    steady = [mark for mark in present if len({line.count(mark) for line in lines[:-1] or lines}) == 1]
    if steady:
        return steady[0]
    dialect = clevercsv.Detector().detect("\n".join(line[:2_000] for line in lines[:60]), delimiters=present)
    return dialect.delimiter if dialect and dialect.delimiter else present[0]


def _has_decimal_commas(lines: list[str]) -> bool:
    """Whether the commas lie within numbers: under a header without any, or in a table aligned by spaces."""
    rows = [line.split() for line in lines[1:] or lines]
    named = "," not in lines[0] and not is_number(lines[0])
    if not named and len(rows[0]) < 2:
        return False
    return len({len(row) for row in rows}) == 1 and all(is_number(cell) for row in rows for cell in row if "," in cell)


def _is_running_text(text: _Text, delimiter: str | None) -> bool:
    if delimiter in ("\t", "|"):
        return False
    punctuated = re.search(r"\w[.!?,;:，。！？](\s|$)|[，。]", text.sample[:20_000]) is not None
    return is_prose(text.lines) and (punctuated or len(set(text.sample[:20_000].split())) > 60)


def _names_one_column(text: _Text, name: str) -> bool:
    """Whether the first line is the header of a single column, whose cells may hold spaces or arrows."""
    first, *rest = text.lines
    if len(rest) > 1 and text.all_lines[1] == "" and is_usual_name(rest[0]):  # Below a title.
        first, *rest = rest
    if not rest or is_measure(first) or len(first) > 40 or re.search(r"[,;\t|>]", first):
        return False
    words = {word for line in rest for word in re.split(r"[\s,;|>-]+", line)}
    if not words.isdisjoint(first.split()) and not (is_usual_name(first) and first not in words):
        return False
    repetitive = len(rest) >= 4 and 2 * len(set(rest)) <= len(rest)
    from_spreadsheet = re.search(r"(?i)\.[ct]sv\b", name) is not None and not are_strings(text.lines)
    return is_usual_name(first) or all(map(is_measure, rest)) or (" " not in first and (repetitive or from_spreadsheet))


def _read_column(text: _Text, overrides: Overrides) -> Draft:
    if b'"' in text.data:
        frame = split_cells(text.data, _NO_DELIMITER, text.sample, 1).frame
    else:
        frame = split_lines(text.data).to_frame()
    return replace(
        read_grid(frame, overrides), likely_decimal="." if '"' in text.sample or "," not in text.sample else None
    )


def _read_table(text: _Text, delimiter: str, comments: list[str], overrides: Overrides, forced: bool) -> Draft | None:
    """None where the rows are better taken as sequences or prose."""
    spaced = delimiter == " "
    if spaced:
        if (
            len(text.lines) == 1
            and not forced
            and not all(map(is_number, text.lines[0].split()[:_WIDEST_SEQUENCE_GRID]))
        ):
            return None
        text, delimiter = _aligned(text)
    rows = text.rows(delimiter)
    if not any(map(any, rows)):
        raise InputError("The file is empty.")
    head = find_head(_with_titles_whole(rows) if spaced else rows, overrides)
    if comments and not head.has_header and overrides.header is None and not head.start:
        names = sample_rows(re.sub(r"^#+ *(?=\w)", "", comments[-1]), " " if spaced else delimiter)[0]
        if len(names) == len(rows[0]) and not any(map(is_measure, names)):  # As numpy writes a header.
            comments.pop()
            text = _Text(delimiter.join(name.replace(delimiter, " ") for name in names).encode() + b"\n" + text.data)
            rows, head = text.rows(delimiter), Head(0, Verdict.CERTAIN)

    body = [row for row in rows[head.start + head.has_header :] if any(row) and not row[0].startswith("# ")]
    usual = Counter(map(len, body)).most_common(1)[0][0] if body else len(rows[head.start])
    row_names = head.has_header and usual == len(rows[head.start]) + 1 and _have_row_names(body, usual)
    if not head.has_header and overrides.header is None and len(body) > 2:
        usual = Counter(map(len, body[1:])).most_common(1)[0][0]
        row_names = usual == len(body[0]) + 1 and _have_row_names(body[1:], usual) and not any(map(is_measure, body[0]))
        if row_names := row_names and not {*body[0]} & {cell for row in body[1:] for cell in row[1:]}:
            head, body = Head(head.start, Verdict.CERTAIN), body[1:]
    if row_names:
        head = Head(head.start, Verdict.CERTAIN)
    elif spaced and head.verdict == Verdict.UNKNOWN:
        head, body = Head(head.start, Verdict.DATA), [rows[head.start], *body]
    if not forced and not _is_table(text, rows[head.start], body, head, delimiter, spaced):
        return None

    cells = split_cells(text.data, delimiter, text.sample, max(map(len, rows)))
    frame = _with_row_names(cells.frame, head.start) if row_names else cells.frame
    draft = read_grid(frame, overrides, head)
    width = len(rows[head.start]) + row_names if head.has_header else usual
    if not _check_widths(cells, draft, head, width, spaced, may_be_lines=not forced and not _are_mixed(body)):
        return None
    if draft.frame.width > 1:
        draft.understood.insert(0, "aligned by spaces" if spaced else SEPARATOR_NAMES.get(delimiter, quoted(delimiter)))
    draft.likely_decimal = None if delimiter == ";" else "."
    return draft


def _aligned(text: _Text) -> tuple[_Text, str]:
    """A table aligned by spaces, with one separator between its cells. Two spaces part cells that hold single ones."""
    data = text.data
    if not re.search(r'(?m)  |\t|^ | $|"', text.sample) and not any(
        mark in data for mark in (b"  ", b"\t", b"\n ", b" \n")
    ):
        return text, " "

    def widths(cell: str) -> int:
        return len({len(re.findall(cell, line)) for line in text.lines})

    word, phrase = r'"(?:[^"\\]|\\.)*"|[^ \t]+', r"[^ \t]+(?: [^ \t]+)*"
    gapped = all(re.search(r"\S(  |\t)\s*\S", line) for line in text.lines)
    stamped = gapped and re.search(r"[0-9] [0-9]{1,2}:[0-9]{2}", text.sample)
    cell = phrase if gapped and (widths(phrase) < widths(word) or stamped) else word
    line = pl.first().fill_null("")
    cut = pl.when(line.str.starts_with("# ")).then(line).otherwise(line.str.extract_all(cell).list.join("\t"))
    return _Text(split_lines(data).to_frame().select(cut.str.join("\n")).item().encode()), "\t"


def _with_titles_whole(rows: list[list[str]]) -> list[list[str]]:
    """Above numbers that are aligned by spaces, a line with another count of words is a title."""
    usual = Counter(len(row) for row in reversed(rows) if row).most_common(1)[0][0]
    start = next(place for place, row in enumerate(rows) if len(row) in (usual, usual - 1) and row)
    if not any(map(is_measure, next(row for row in reversed(rows) if len(row) == usual))):
        return rows
    return [row if all(map(is_measure, row)) else [" ".join(row)] for row in rows[:start]] + rows[start:]


def _have_row_names(body: list[list[str]], width: int) -> bool:
    """R writes no name above its row names."""
    return all(len(row) == width and row[-1] for row in body) and len({row[0] for row in body}) == len(body) > 1


def _with_row_names(frame: pl.DataFrame, start: int) -> pl.DataFrame:
    header = pl.DataFrame([(None, *frame.row(start)[:-1])], schema=frame.schema, orient="row")
    return pl.concat([frame.head(start), header, frame.slice(start + 1)])


def _are_mixed(body: list[list[str]]) -> bool:
    """Whether some columns hold numbers and others words, as the steps of sequences would not."""
    columns = (cells_at(body, place) for place in range(min(map(len, body), default=0))[:_WIDEST_SEQUENCE_GRID])
    return len(body) > 2 and len({holds_measures(cells) for cells in columns if cells}) > 1


def _is_table(text: _Text, first: Row, body: list[list[str]], head: Head, delimiter: str, spaced: bool) -> bool:
    if not body:
        return not spaced and head.verdict >= Verdict.LIKELY and len(set(first)) == len(first)
    usual, count = Counter(map(len, body)).most_common(1)[0]
    share = count / len(body)
    if head.verdict >= Verdict.LIKELY:
        if len(first) == 1:
            return False
        return (
            share >= 0.6 and usual - len(first) in (0, 1)
            if spaced
            else head.verdict == Verdict.CERTAIN or not _is_sentence(first)
        )
    if spaced and is_prose(text.lines):
        return False
    if (
        not spaced
        and _is_running_text(text, delimiter)
        and all(map(_is_sentence, [first, *body][:5]))
        and f"{delimiter} " in text.sample
    ):
        return False
    numeric = all(is_number(cell) for cell in body[0][:_WIDEST_SEQUENCE_GRID] if cell)
    if usual > (COLUMNS.most if numeric and len(body) > 1 else _WIDEST_SEQUENCE_GRID) and not head.has_header:
        return _are_mixed(body)
    if head.has_header:
        return share >= 0.6 and len(first) - usual in (0, 1) and (len(first) == usual or not first[-1])
    if len(body) == 1:
        return numeric
    return usual > 1 and (
        share == 1 or (share >= 0.8 and (_are_mixed(body) or (numeric and usual == max(map(len, body)))))
    )


def _is_sentence(row: Row) -> bool:
    return sum(len(cell.split()) for cell in row) >= 3 * len(row)


def _check_widths(cells: Cells, draft: Draft, head: Head, width: int, spaced: bool, may_be_lines: bool) -> bool:
    """Refuses a row whose cells may have slid into other columns. False where uneven rows are sequences."""
    if cells.widths is None:
        uneven = cells.frame.width > width
        widths = np.full(cells.frame.height if uneven else 0, cells.frame.width)
    else:
        widths = cells.widths
    first = head.start + head.has_header
    if (widths[first:] == width).all():
        return True
    rows = cells.frame.with_row_index("row").with_columns(width=pl.Series(widths)).slice(first)
    given = [pl.col(name).is_not_null() for name in cells.frame.columns]
    rows = rows.filter(pl.any_horizontal(given) & ~pl.col("0").str.starts_with("# ").fill_null(False))
    rows = rows.head(draft.frame.height + 1 - (rows.height > draft.frame.height))
    long = rows.filter(pl.any_horizontal(*given[width:], pl.lit(False)))
    short = rows.filter(pl.col("width") < width)
    if not head.has_header and may_be_lines and long.height:
        return False
    for row, *values, count in (long if long.height or not spaced or not head.has_header else short).head(1).rows():
        advice = "Put quotes around a cell that holds the separator" if count > width else "Write NA for a missing cell"
        raise InputError(
            f"Row {row + 1:,} of the file, {quoted(' | '.join(filter(None, values)))}, has {counted(count, 'cell')} "
            f"where the table has {counted(width, 'column')}. {advice}, or set the layout to one sequence a line."
        )
    if short.height and draft.frame.width >= width:
        draft.notes.append(
            f"{counted(short.height, 'row has', 'rows have')} fewer than {width} cells, from row "
            f"{short['row'][0] + 1:,} of the file. The cells at the end were taken to be missing."
        )
    return True
