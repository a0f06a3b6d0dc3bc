"""Decides what a text file holds: a table, a sequence on each line, strings of symbols, or prose."""

import re
from dataclasses import replace

import clevercsv

from models_app.compute.errors import InputError, quoted
from models_app.intake.annotated import is_conll, is_fasta, read_conll, read_fasta
from models_app.intake.delimited import read_column, read_delimited
from models_app.intake.draft import Draft
from models_app.intake.header import is_measure, is_usual_name
from models_app.intake.lines import are_dashed, are_strings, arrow_in, is_running_text, read_lines
from models_app.intake.numbers import is_number
from models_app.intake.overrides import Overrides
from models_app.intake.plain_text import COMMENT, SAMPLED_ROWS, PlainText
from models_app.intake.quoting import with_usual_quotes
from models_app.intake.records import is_json, read_json
from models_app.wording import counted

_DELIMITERS = "\t;|,"
_UNREAD_FORMATS = {
    r"(?i)\s*<(\?xml|!doctype|html|table)": "XML or a web page. Open it in a spreadsheet, and save it as CSV or xlsx",
    r"(?i)(\s*%.*\n)*\s*@relation\s": "in Weka's ARFF format. Save it as CSV",
    r"@.+\n[A-Za-z.]+\n\+.*\n": "FASTQ. Convert it to FASTA",
}


def read_plain(text: PlainText, name: str, overrides: Overrides) -> Draft:
    """`name` is the file's, whose ending settles a few close cases."""
    if overrides.skip:
        text = text.below(overrides.skip)
    if declared := re.match(r'"?sep=(.)"?[,;\t]*\n', text.sample):
        text, overrides = text.below(1), replace(overrides, delimiter=overrides.delimiter or declared[1])
    layout = overrides.layout
    comments, body = ([], text) if layout == "text" or overrides.skip is not None else text.without_leading_comments()
    if not re.search(rb'[^\s,;|"\0]', body.data):
        raise InputError("The file is empty" + (" below its comments or skipped lines." if body is not text else "."))

    is_named_json = _ends_in(name, "jsonl?|ndjson")
    body = body if layout == "text" or is_named_json else body.without_brackets()
    undecided = layout is None and overrides.delimiter is None
    if undecided and (is_named_json or is_json(body.data)):
        return read_json(body.data, overrides)
    for opening, advice in _UNREAD_FORMATS.items():
        if undecided and re.match(opening, text.sample):
            raise InputError(f"The file is {advice}.")
    if layout == "fasta" or (undecided and is_fasta(body.all_lines)):
        return read_fasta(body.data)
    seems_conll = (
        undecided and not overrides.header and (_ends_in(name, "conllu?|bio|iob2?") or is_conll(text.all_lines))
    )
    if layout == "conll" or seems_conll:
        return read_conll(text.data)

    draft = _read_rows(body, comments, _ends_in(name, "[ct]sv"), overrides)
    if comments:
        draft.understood.append(f"{counted(len(comments), 'comment line')} skipped")
    return draft


def _ends_in(name: str, endings: str) -> bool:
    return re.search(rf"(?i)\.({endings})(\.gz)?$", name) is not None


def _read_rows(text: PlainText, comments: list[str], is_export: bool, overrides: Overrides) -> Draft:
    if overrides.layout == "text":
        return read_lines(text.data, "text", "words")
    if overrides.layout == "string":
        return read_lines(text.data, "string", "characters")
    text = with_usual_quotes(text)
    delimiter = overrides.delimiter or _delimiter(text)
    split = overrides.delimiter or _step_separator(text.lines, delimiter)
    if overrides.layout != "lines":
        if is_export and overrides.header is None and len(text.lines) == 1:
            _refuse_lone_header(text.lines[0], split)
        if draft := _as_table(text, comments, delimiter, split, is_export, overrides):
            return draft
        if not overrides.delimiter and delimiter not in ("\t", "|") and is_running_text(text.lines):
            return read_lines(text.data, "text", "words")
        if split is None:
            return read_lines(text.data, "string", "characters")
    return read_lines(text.data, "lines", "words" if split in (None, " ") else str(split))


def _as_table(
    text: PlainText,
    comments: list[str],
    delimiter: str | None,
    split: str | None,
    is_export: bool,
    overrides: Overrides,
) -> Draft | None:
    forced = overrides.layout == "table" or overrides.header is True
    lines = text.lines
    if not delimiter and overrides.skip is None and (titles := _title_lines(text)):
        column = read_column(text.below(titles), overrides)
        column.understood.append(f"the title {quoted(lines[0])} skipped")
        return column
    # A date and a time, or a number and its unit, make one cell.
    spaced = (
        split == " "
        and " " in lines[0]
        and (len(lines) == 1 or any(" " in line and not is_measure(line) for line in lines[1:]))
    )
    cell_separator = delimiter or (" " if spaced else None)
    if cell_separator and (draft := read_delimited(text, cell_separator, comments, overrides, forced)):
        return draft
    if overrides.header is None and _names_one_column(lines, is_export):
        return read_column(text, replace(overrides, header=True if split else None))
    return read_column(text, overrides) if forced or (split is None and not are_strings(lines)) else None


def _delimiter(text: PlainText) -> str | None:
    unquoted = re.sub(r'"[^"]*"|\0', "q", text.sample).split("\n", SAMPLED_ROWS)[:SAMPLED_ROWS]
    lines = [line for line in unquoted if line.strip() and not line.startswith(COMMENT)]
    # One that only a title or a stray line holds is no candidate.
    present = [mark for mark in _DELIMITERS if 3 * sum(mark in line for line in lines) > max(len(lines), 2)]
    if not present or (present == [","] and _commas_are_in_numbers(lines)):
        return None
    if "\t" in present and all(re.search(r"\S +\S", line) and all(map(is_number, line.split())) for line in lines):
        return None  # Aligned by tabs and spaces together.
    rows = [line for line in lines if any(mark in line for mark in present)]
    steady = [mark for mark in present if len({line.count(mark) for line in rows[:-1] or rows}) == 1]
    if steady or len(present) == 1:
        return (steady or present)[0]
    dialect = clevercsv.Detector().detect("\n".join(line[:2_000] for line in lines[:60]), delimiters=present)
    return dialect.delimiter if dialect and dialect.delimiter else present[0]


def _commas_are_in_numbers(lines: list[str]) -> bool:
    """As under a header without any comma, or in a table aligned by spaces."""
    rows = [line.split() for line in lines[1:] or lines]
    named = "," not in lines[0] and not is_number(lines[0])
    even = len({len(row) for row in rows}) == 1 and (named or len(rows[0]) > 1)
    return even and all(is_number(cell) for row in rows for cell in row if "," in cell)


def _step_separator(lines: list[str], delimiter: str | None) -> str | None:
    """What parts the steps, should each line be a sequence."""

    def count(mark: str) -> int:
        return sum(mark in line for line in lines)

    if (arrow := arrow_in(lines)) and (not delimiter or count(arrow) >= count(delimiter)):
        return arrow
    if delimiter:
        return delimiter
    if are_dashed(lines):
        return "-"
    spaced = any(" " in line and (len(lines) == 1 or not is_measure(line)) for line in lines)
    bare = [line for line in lines if not is_measure(line) and not line.startswith('"')]
    # Where most sequences have a single step, the delimiter is too rare to have been taken for one.
    rare = next((mark for mark in _DELIMITERS if any(mark in line for line in bare)), None)
    return " " if spaced and not (rare and count(f"{rare} ") >= count(" ")) else rare


def _refuse_lone_header(line: str, split: str | None) -> None:
    names = line.split(split) if split and split in _DELIMITERS else [line]
    distinct = len(set(names)) == len(names) > 1 and not any(map(is_measure, names))
    if distinct or (not split and is_usual_name(line)):
        raise InputError(
            f"The file has a header, {quoted(line)}, but no rows: it is empty. "
            "If that line is data, say that there is no header."
        )


def _title_lines(text: PlainText) -> int:
    """How many lines of title stand above a single column."""
    lines = ["" if line == '""' else line for line in text.all_lines]
    for place in range(1, min(len(lines) - 2, 10)):
        above, below = list(filter(None, lines[:place])), list(filter(None, lines[place:]))
        if not above or not lines[place] or len(below) < 3 or " " in below[0]:
            continue
        apart, foreign = not lines[place - 1], set(below).isdisjoint(word for line in above for word in line.split())
        are_phrases = foreign and all(" " in line for line in above)
        if is_usual_name(below[0]) and below[0] not in below[1:] and (are_phrases or (apart and len(above[0]) > 10)):
            return place
        heads_numbers = not is_measure(below[0]) and all(map(is_measure, below[1:]))
        if are_phrases and (heads_numbers or (apart and not any(" " in line for line in below))):
            return place
    return 0


def _is_repeated_in_its_labels(name: str, cells: list[str]) -> bool:
    """As `stage` is over `stage 1` and `stage 2`. Sequences that all begin alike would differ in length."""
    with_name = [cell.split() for cell in cells if name in cell.split()]
    lengths = {len(words) for words in with_name}
    is_plain = len(name) > 2 and not any(re.search(r"[,;\t|>]", cell) for cell in cells)
    is_short = lengths == {2} or (lengths == {3} and is_usual_name(name))
    return is_plain and is_short and len(with_name) > 1 and all(words.count(name) == 1 for words in with_name)


def _names_one_column(lines: list[str], is_export: bool) -> bool:
    """Whether the first line is the header of a single column, whose cells may hold spaces or arrows."""
    first, *rest = lines
    if not rest or is_measure(first) or len(first) > 40 or re.search(r"[,;\t|>]", first):
        return False
    if _is_repeated_in_its_labels(first, rest):
        return True
    words = {word for line in rest for word in re.split(r"[\s,;|>-]+", line[:2_000])}
    if is_usual_name(first) and " " not in first:
        return (first not in words and not first[-1].isdigit()) or is_running_text(rest)
    if not words.isdisjoint(re.split(r"[\s-]+", first)):
        return False
    repetitive = len(rest) >= 4 and 2 * len(set(rest)) <= len(rest)
    exported = is_export and not are_strings(lines) and not any(mark in line for line in rest for mark in _DELIMITERS)
    return is_usual_name(first) or all(map(is_measure, rest)) or (" " not in first and (repetitive or exported))
