"""Files with one sequence, string or paragraph on each line."""

import re
from collections.abc import Sequence

import polars as pl

from models_app.compute.errors import quoted
from models_app.intake.cells import sample_rows
from models_app.intake.draft import PADDING, Draft, trimmed
from models_app.intake.header import is_measure
from models_app.intake.plain_text import COMMENT, plain_line_ends
from models_app.intake.profile import is_prose, is_unspaced
from models_app.intake.table import Layout

ANY_ARROW = r"[-=–—]+>|[→⇒⟶➔➜]"
ARROW = re.compile(r"(?<=[^\s<=>-]) *(?:-*(->)|=*(=>)|(→|>>?)|[⇒⟶➔➜]) *(?=[^\s=>])")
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
    if layout == "text" and is_unspaced("".join(lines.head(20).str.head(2_000))):
        split = "characters"
    understood = {
        "text": "running text, a paragraph to a row",
        "string": "one string of characters" if len(lines) == 1 else "one string of characters on each line",
    }.get(layout, f"one sequence on each line, parted by {SEPARATOR_NAMES.get(split, repr(split))}")
    if layout == "lines" and b'"' in data:
        lines, split = _unquoted(lines, split)
    draft = Draft(lines.alias(name).to_frame(), layout, False, {"value": name, "split": split}, [understood])
    return _with_ids(draft, split) if layout == "lines" else draft


def _is_arrow(split: str) -> bool:
    return ARROW.search(f"a{split}b") is not None


def _unquoted(lines: pl.Series, split: str) -> tuple[pl.Series, str]:
    """Steps without their quotes. Tabs then part them, since a quoted step may hold the separator."""
    if _is_arrow(split):
        opened = lines.str.replace_all(rf'(^|>|{ANY_ARROW}) *"', "$1")
        return opened.str.replace_all(rf'" *($|>|{ANY_ARROW})', "$1"), split
    mark = " " if split == "words" else split
    if len(mark) > 1 or (lines.str.count_matches('"') % 2 == 1).any():
        return lines, split
    return pl.Series(["\t".join(row) for row in sample_rows("\n".join(lines), mark)]), "\t"


def _with_ids(draft: Draft, split: str) -> Draft:
    """Lines may each begin with the name of their case: `u1,a,b` or `Ann: a > b`."""
    lines = draft.frame.to_series()
    mark = r"\s+" if split == "words" else rf"\s*{pl.escape_regex(split)}\s*"
    # What stands before an arrow is always a step.
    pattern = rf"^(?P<id>[^>]+?)(?::\s+|\t{'' if _is_arrow(split) else '|' + mark})(?P<sequence>.*)$"
    sample = [re.match(pattern, line[:2_000]) for line in lines.head(200)]
    found = list(filter(None, sample))
    steps = [step for match in found for step in re.split(mark, match["sequence"])]
    labelled = len(found) > 1 and all(match.string[match.end("id")] == ":" for match in found)
    if len(found) < len(sample) or not are_ids([match["id"] for match in found], steps, labelled):
        return draft
    parts = lines.str.extract_groups(pattern).struct.unnest()
    draft.frame = parts.with_columns(pl.col("id").fill_null(lines), trimmed(pl.col("sequence")))
    draft.roles["group"] = "id"
    draft.notes.append(f"The start of each line, such as {quoted(found[0]['id'])}, was taken for its id.")
    return draft


def are_ids(firsts: Sequence[str], steps: Sequence[str], labelled: bool = False) -> bool:
    """Whether the first cells of rows name them: each is unlike any other cell, where the steps repeat."""
    if len(set(firsts)) < len(firsts) or not set(firsts).isdisjoint(steps):
        return False
    shapes = {re.sub("[0-9]+", "0", first) for first in firsts}
    numbered = len(shapes) == 1 < len(firsts) and shapes.isdisjoint(re.sub("[0-9]+", "0", step) for step in steps)
    repeat = 2 * len(set(steps)) <= len(steps)
    return labelled or numbered or (repeat and len(firsts) >= 10)


def are_dashed(lines: Sequence[str]) -> bool:
    """Whether lines are runs such as A-B-A, and not hyphenated labels, codes or dates."""
    runs = [[step.strip() for step in line[:2_000].rstrip("-").split("-")] for line in lines]
    steps, lengths = [step for run in runs for step in run], {len(run) for run in runs}
    if not steps or not all(steps) or max(lengths) < 3 or 2 * len(set(lines)) <= len(lines):
        return False
    if any(re.search(r"[\s,;|]", step) for step in steps) or any(is_measure(line) for line in lines if "-" in line):
        return False
    recurs = any(len(set(run)) < len(run) for run in runs)
    letters = all(len(step) == 1 and step.isalpha() for step in steps)
    few = 2 * len(set(steps)) <= len(steps) or (len(lines) == 1 and recurs)
    return letters or (few and (len(lengths) > 1 or min(lengths) > 5 or len(lines) == 1))


def arrow_in(lines: Sequence[str]) -> str | None:
    """The arrow that parts the steps of these lines, if one does."""
    arrows = [
        match[match.lastindex] if match.lastindex else "→" for line in lines if (match := ARROW.search(line[:2_000]))
    ]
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
