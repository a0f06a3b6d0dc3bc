"""Files with one sequence, string or paragraph on each line."""

import re
from collections.abc import Sequence

import polars as pl

from models_app.intake.draft import PADDING, Draft, trimmed
from models_app.intake.plain_text import COMMENT, plain_line_ends
from models_app.intake.profile import is_prose
from models_app.intake.table import Layout

ARROW = re.compile(r"(?<=[^\s<=-]) ?(->|=>|→|>) ?(?=[^\s=])")
SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces", "words": "spaces"}


def split_lines(data: bytes) -> pl.Series:
    """Every line, trimmed. A blank one is null."""
    if len(data) < 20_000:
        lines = data.decode().removesuffix("\n").split("\n")
        return pl.Series("line", [line.strip(PADDING) or None for line in lines], pl.String)
    return pl.read_lines(plain_line_ends(data), name="line").select(trimmed(pl.first())).to_series()


def read_lines(data: bytes, layout: Layout, split: str) -> Draft:
    lines = split_lines(data).drop_nulls()
    if layout != "text" and b"\n# " in data:
        lines = lines.filter(~lines.str.starts_with(COMMENT))
    if (
        layout == "lines"
        and len(split) == 1
        and re.search(rb"(?m)%s[ \r]*$" % re.escape(split.encode()), data[:100_000])
    ):
        lines = lines.str.strip_chars_end(f"{split} ").replace("", None).drop_nulls()
    name = "text" if layout == "text" else "sequence"
    understood = {
        "text": "running text, a paragraph to a row",
        "string": "one string of characters" if len(lines) == 1 else "one string of characters on each line",
    }.get(layout, f"one sequence on each line, parted by {SEPARATOR_NAMES.get(split, repr(split))}")
    return Draft(lines.alias(name).to_frame(), layout, False, {"value": name, "split": split}, [understood])


def arrow_in(lines: Sequence[str]) -> str | None:
    """The arrow that parts the steps of these lines, if one does."""
    arrows = [match[1] for line in lines if (match := ARROW.search(line[:2_000]))]
    spaced = sum(" " in line for line in lines)
    return (
        max(arrows, key=arrows.count)
        if arrows and (4 * len(arrows) >= len(lines) or len(arrows) >= spaced > 0)
        else None
    )


def is_running_text(lines: Sequence[str]) -> bool:
    text = " ".join(line[:2_000] for line in lines)
    return is_prose(lines) and bool(
        re.search(r"\w[.!?,;:](\s|$)|[，。]|[^\0-\u0dff]{20}", text) or len(set(text.split())) > 60
    )


def are_strings(lines: Sequence[str]) -> bool:
    """Whether lines without any separator are runs of symbols, and not one label or number each."""
    if any(" " in line for line in lines):
        return False
    if len(lines) == 1:
        return not re.fullmatch(r"[+-]?[0-9]*\.[0-9]+", lines[0])
    symbols, length = set("".join(line[:2_000] for line in lines)), sum(map(len, lines)) / len(lines)
    if 2 * len(set(lines)) <= len(lines) or symbols & set(".,:/#@"):
        return False
    if "".join(symbols).strip("-").isdecimal():
        return length >= 20 or (length >= 4 and symbols <= {"0", "1"}) or (length >= 2 * len(symbols) and length >= 6)
    small_alphabet = symbols <= set("ACGTUN") or len(symbols) < min(length, 7)
    return length > 64 or (length >= 4 and small_alphabet)
