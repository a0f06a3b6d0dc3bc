"""Numbers as people write them. The whole column decides what its commas and points mean."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import polars as pl

from models_app.compute.errors import quoted
from models_app.intake.column import Conventions, Reading

_MANY = 50_000
_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
_GRAMMARS = {
    ".": r"[+-]?(?:[0-9]*|[1-9][0-9]{0,2}(?:[, '’][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]*)?",
    ",": r"[+-]?(?:[0-9]*|[1-9][0-9]{0,2}(?:[. '’][0-9]{3})+)(?:,[0-9]+)?",
}
_EITHER = re.compile(rf"(?=[^0-9]*[0-9])(?:{_GRAMMARS['.']}|{_GRAMMARS[',']}){_EXPONENT}")
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}")
_SURELY_DECIMAL_COMMA = re.compile(r"[+-]?[0-9]+,([0-9]{1,2}|[0-9]{4,})")
# What may stand beside a number: a currency, a percent sign, or a unit. Letters alone would make `1a` a number.
_AFFIX = re.compile(
    r"(?:[A-Z]{0,2}[$€£¥₹₽₩₴]|USD|EUR|GBP|CHF) ?"
    r"| ?(?:%|°[CF]?|[kmμ]g|[kcmμn]m|ml|ms|min|lbs?|kWh?|[kMG]B|k?Hz)$"
    r"|(?<=[0-9]) [^\W\d_][^\s\d]{0,7}$"
)
_SIGNS = ((r"[−–]", "-"), (r"^\((.*)\)$", r"-\g<1>"), (r"^(.*[0-9])-$", r"-\g<1>"))


def is_number(cell: str) -> bool:
    if _EITHER.fullmatch(cell):
        return True
    if len(cell) > 40 or cell.isalpha():
        return False
    bare = _AFFIX.sub("", unicodedata.normalize("NFKC", cell), count=1).strip()
    for pattern, replacement in _SIGNS:
        bare = re.sub(pattern, replacement, bare)
    return _EITHER.fullmatch(bare) is not None


def each_cell(cells: pl.Series, expression: pl.Expr) -> pl.Series:
    """An expression of `pl.first()`. Only a lazy query shares a long column out among the cores."""
    frame = cells.to_frame()
    return (frame.lazy().select(expression).collect() if len(cells) > _MANY else frame.select(expression)).to_series()


def rewrite(cells: pl.Series, pattern: str, replacement: str) -> pl.Series:
    """`re.sub` on every cell."""
    return each_cell(cells, pl.first().str.replace_all(pattern, re.sub(r"\\g<(\d)>", r"${\1}", replacement)))


def read_numbers(cells: pl.Series, sample: Sequence[str], conventions: Conventions) -> Reading:
    """`sample` is some of the cells, none of them missing."""
    if not any("," in cell for cell in sample) and _is_complete(plain := cells.cast(pl.Float64, strict=False), cells):
        pointed = [cell for cell in sample if "." in cell]
        if conventions.typed or (not pointed and cells.cast(pl.Int64, strict=False).null_count() == cells.null_count()):
            return Reading(plain)
        if conventions.decimal != "," and not all(map(_MAY_BE_THOUSANDS.fullmatch, pointed)):
            return Reading(plain, settles=("decimal", "."))

    if conventions.decimal != "." and any(_SURELY_DECIMAL_COMMA.fullmatch(cell) for cell in sample):
        plain = each_cell(cells, pl.first().str.replace(",", ".", literal=True).cast(pl.Float64, strict=False))
        if _is_complete(plain, cells) and not cells.str.contains(".", literal=True).any():
            return Reading(plain, ("decimal commas",), settles=("decimal", ","))

    understood: tuple[str, ...] = ()
    readings = _by_mark(cells, conventions)
    if all(values.null_count() > cells.null_count() for values in readings.values()):
        cells, understood = _undecorated(cells, sample)
        readings = _by_mark(cells, conventions)
    return _choose(cells, readings, conventions, understood)


def _is_complete(values: pl.Series, cells: pl.Series) -> bool:
    return values.null_count() == cells.null_count() and math.isfinite(values.sum())


def are_plain_numbers(cells: pl.Series) -> bool:
    return _is_complete(cells.cast(pl.Float64, strict=False), cells)


def _by_mark(cells: pl.Series, conventions: Conventions) -> dict[str, pl.Series]:
    marks = [conventions.decimal] if conventions.decimal else list(_GRAMMARS)
    return {mark: _parse(cells, mark) for mark in marks}


def _parse(cells: pl.Series, mark: str) -> pl.Series:
    cell = pl.first()
    changes = dict.fromkeys(" '’,.", "") | {mark: "."}
    fitting = pl.when(cell.str.contains(f"^{_GRAMMARS[mark]}{_EXPONENT}$")).then(cell)
    value = fitting.str.replace_many(changes).cast(pl.Float64, strict=False)
    values = each_cell(cells, value)
    return values.set(values.is_infinite().fill_null(False), None)


def _undecorated(cells: pl.Series, sample: Sequence[str]) -> tuple[pl.Series, tuple[str, ...]]:
    """Without the column's one unit, and with each minus sign in front. Cells in any other unit stay unreadable."""
    cells = cells.str.normalize("NFKC")
    found = (_AFFIX.search(unicodedata.normalize("NFKC", cell)) for cell in sample)
    units = Counter(match.group().strip() if match else "" for match in found)
    unit = max(units, key=lambda unit: units[unit], default="")
    if unit:
        sign, unit_pattern = r"^([-−(]?)", pl.escape_regex(unit)
        cells = rewrite(rewrite(cells, f"{sign}{unit_pattern} ?", r"\g<1>"), rf" ?{unit_pattern}(\)?)$", r"\g<1>")
    for pattern, replacement in _SIGNS:
        cells = rewrite(cells, pattern, replacement)
    return cells, (f"numbers marked {quoted(unit)}",) if unit else ()


def _choose(
    cells: pl.Series, readings: dict[str, pl.Series], conventions: Conventions, understood: tuple[str, ...]
) -> Reading:
    def reading(mark: str, **about: object) -> Reading:
        style = "decimal commas" if mark == "," else "thousands separators" * cells.str.contains("[, '’]").any()
        return Reading(readings[mark], (*understood, style) if style else understood, **about)  # type: ignore[arg-type]

    if conventions.decimal:
        return reading(conventions.decimal)
    point, comma = readings["."], readings[","]
    if point.null_count() != comma.null_count():
        mark = "." if point.null_count() < comma.null_count() else ","
        return reading(mark, settles=("decimal", mark))
    differing = cells.filter(point.ne_missing(comma))
    if differing.is_empty():
        return reading(".")
    example = differing[0]
    # A lone point is a decimal one unless something in the file suggests otherwise. A lone comma needs more.
    if conventions.likely_decimal == "." and ("," not in example or not cells.str.contains(",").all()):
        return reading(".", depends_on="decimal")
    question = (
        f"{quoted(example)} in {quoted(cells.name)} may have decimals or a thousands separator. "
        "Set the dataset's decimal mark (the option `decimal`) to a point or a comma."
    )
    return Reading(point, understood, depends_on="decimal", ambiguity=question)
