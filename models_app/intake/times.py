"""Dates and times as people write them. The whole column decides whether the day or the month comes first."""

import re
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from models_app.compute.errors import quoted
from models_app.intake.column import Conventions, Reading
from models_app.intake.numbers import each_cell, rewrite

_ORDERS = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}
_MOST_RECIPES = 60

_MONTHS = {
    "Jan": "january|januar|januari|janvier|janv|enero|ene|gennaio|janeiro",
    "Feb": "february|februar|februari|février|févr|febrero|febbraio|fevereiro|fev",
    "Mar": "march|märz|mrz|maart|mrt|mars|marzo|março",
    "Apr": "april|avril|avr|abril|abr|aprile",
    "May": "mai|mei|mayo|maggio|maio",
    "Jun": "june|juni|juin|junio|giugno|junho",
    "Jul": "july|juli|juillet|juil|julio|luglio|julho",
    "Aug": "august|augustus|août|agosto|ago",
    "Sep": "september|sept|septembre|septiembre|settembre|setembro",
    "Oct": "october|oktober|okt|octobre|octubre|ottobre|outubro",
    "Nov": "november|novembre|noviembre|novembro",
    "Dec": "december|dezember|dez|décembre|déc|diciembre|dic|dicembre|dezembro",
}
_MONTH = "|".join(_MONTHS)
_ZONES = {
    "Z|UTC|GMT|WET": "+00:00",
    "CET|BST|WEST": "+01:00",
    "CEST|EET": "+02:00",
    "EEST|MSK": "+03:00",
    "JST|KST": "+09:00",
    "AEST": "+10:00",
    "AEDT": "+11:00",
    "EDT": "-04:00",
    "EST|CDT": "-05:00",
    "CST|MDT": "-06:00",
    "MST|PDT": "-07:00",
    "PST": "-08:00",
}
# Each brings some spelling nearer to one that strptime reads. They apply in this order.
_REWRITES = (
    (r"[\u00a0\u202f]| {2,}", " "),
    (r"(?i)^(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?[.,]? ", ""),
    (r"(?i)([0-9])(?:st|nd|rd|th)\b", r"\g<1>"),
    (r" (?:of|de|at) ", " "),
    (r"^([0-9]{2})([A-Za-z]{3})([0-9]{2})", r"\g<1>-\g<2>-\g<3>"),
    *((rf"(?i)\b(?:{names})\b", month) for month, names in _MONTHS.items()),
    (r"^([0-9]{4}) ?[年년] ?([0-9]+) ?[月월] ?([0-9]+) ?[日일]", r"\g<1>-\g<2>-\g<3>"),
    (r"^([0-9]{4})([0-9]{2})([0-9]{2})[T ]([0-9]{2}):?([0-9]{2}):?([0-9]{2})", r"\g<1>-\g<2>-\g<3> \g<4>:\g<5>:\g<6>"),
    (r"^([0-9]{4})([0-9]{2})([0-9]{2})$", r"\g<1>-\g<2>-\g<3>"),
    (r"^([12][0-9]{3})(?:[-/年]|M)([0-9]{1,2})月?$", r"\g<1>-\g<2>-01"),
    (r"^([0-9]{1,2})[-/]([12][0-9]{3})$", r"\g<2>-\g<1>-01"),
    (rf"(?i)^({_MONTH})(?:[-. /]+([0-9]{{4}})|-([0-9]{{2}}))$", r"01 \g<1> \g<2>\g<3>"),
    (rf"(?i)^([0-9]{{4}})[- ]({_MONTH})$", r"01 \g<2> \g<1>"),
    *(
        (rf"^(?:([0-9]{{4}})[- ]?Q{quarter}|Q{quarter}[- /]?([0-9]{{4}}))$", rf"\g<1>\g<2>-{3 * quarter - 2:02}-01")
        for quarter in range(1, 5)
    ),
    (r"^([0-9]{4})-?W([0-9]{1,2})$", r"\g<1>-W\g<2>-1"),
    (r"^([0-9]{1,2}:[0-9]{2})", r"1970-01-01 \g<1>"),
    (r"(:[0-9]{2}),([0-9])", r"\g<1>.\g<2>"),
    (r"(?i)([ap])\. ?m\.", r"\g<1>m"),
    (r"(?i) ([0-9]{1,2}) ?([ap]m)", r" \g<1>:00 \g<2>"),
    (r"^([A-Za-z]{3} [0-9]+) ([0-9]+:[0-9:]+(?: [A-Z]+)?) ([0-9]{4})$", r"\g<1> \g<3> \g<2>"),
    (r"(?:UTC|GMT)([+-])([0-9])$", r"\g<1>0\g<2>"),
    (r"(?:UTC|GMT)([+-][0-9:]+)(?: \(.*\))?$|([+-][0-9:]+)(?: [A-Z]+|\[.*\])$", r"\g<1>\g<2>"),
    *((rf"([0-9]|[AaPp][Mm]) ?(?:{names})$", rf"\g<1>{offset}") for names, offset in _ZONES.items()),
)
_COMPILED = [(re.compile(pattern), replacement) for pattern, replacement in _REWRITES]
_PART = rf"([0-9]{{1,4}}|{_MONTH})"
_STAMP = re.compile(
    rf"{_PART}([-/., ]{{1,2}}){_PART}([-/., ]{{1,2}}){_PART}"
    r"(?:([T_:, ]{1,2})[0-9]{1,2}:[0-9]{2}(:[0-9]{2}(?:\.[0-9]+)?)?"
    r"(?:( ?)([ap]m))?(?:( ?)([+-][0-9]{2}(?::?[0-9]{2})?))?)?",
    re.IGNORECASE,
)


# For each: the names of such columns, the range of its values, the value for 1970, and its step in microseconds.
_COUNTED_TIMES = (
    ("spreadsheet day numbers", r"(?i)(^|[\W_])(date|day|datum|timestamp|datetime)$", 32_874, 55_153, 25_569, 86_400e6),
    ("spreadsheet day numbers", r"(?i)time$", 40_179, 49_310, 25_569, 86_400e6),
    ("Unix times", r"(?i)time|date|epoch|^ts$|_at$", 9e8, 2.5e9, 0, 1e6),
    ("Unix times in milliseconds", r"(?i)time|date|epoch|^ts$|_at$", 9e11, 2.5e12, 0, 1e3),
)


class _Recipe(NamedTuple):
    """How to read every cell that is written like one example."""

    rewrites: tuple[tuple[str, str], ...]
    format: str


def is_time(cell: str) -> bool:
    return _recipe(cell, "day-first") is not None


def read_times(cells: pl.Series, sample: list[str], conventions: Conventions) -> Reading:
    """`sample` is some of the cells, none of them missing."""
    orders = [conventions.dates] if conventions.dates else _possible_orders(sample)
    attempts = {order: _parse(cells, sample, order) for order in orders}
    fewest = min(values.null_count() for values, _ in attempts.values())
    best = [order for order in orders if attempts[order][0].null_count() == fewest]
    values, formats = attempts[best[0]]

    understood = []
    if zoned := [format for format in formats if "%#z" in format]:
        understood.append("times converted to UTC" + " (those with no zone taken as UTC)" * (zoned != formats))
    if any(format.startswith(("%m", "%y")) or re.match("%d.{1,2}%m", format) for format in formats):
        if len(orders) > 1 and len(best) == 1:
            return Reading(values, (*understood, f"{best[0]} dates"), settles=("dates", best[0]))
        for order in best[1:]:
            for example in cells.filter(values.ne_missing(attempts[order][0])).head(1):
                question = (
                    f"The dates in {quoted(cells.name)}, such as {quoted(example)}, are ambiguous: they may be "
                    f"{' or '.join(best)}. Set the dataset's date order (the option `dates`)."
                )
                return Reading(values, depends_on="dates", ambiguity=question)
        understood.append(f"{best[0]} dates")
    return Reading(values, tuple(understood))


def numbers_as_times(numbers: pl.Series, sample: list[str]) -> Reading | None:
    """Dates that are written as numbers, where the digits or the column's name leave no doubt."""
    low, high = numbers.min(), numbers.max()
    assert isinstance(low, float) and isinstance(high, float)
    digits = 8 if low > 1e7 else 6 if re.search(r"(?i)month|period|date|yyyymm", numbers.name) else 0
    if all(len(cell) == digits and re.fullmatch(r"(19|20)[0-9]{2}[01][0-9]+", cell) for cell in sample):
        days = numbers.cast(pl.Int64, strict=False).cast(pl.String) + "01" * (digits == 6)
        times = _apply(_Recipe((), "%Y%m%d"), days)
        return Reading(times, ("dates without separators",)) if times.null_count() == numbers.null_count() else None
    for style, names, first, last, origin, microseconds in _COUNTED_TIMES:
        if first <= low and high <= last and re.search(names, numbers.name):
            ticks = ((numbers - origin) * (microseconds / 1e3)).round().cast(pl.Int64) * 1_000
            return Reading(ticks.cast(pl.Datetime("us")), (style,))
    return None


def _possible_orders(sample: list[str]) -> list[str]:
    if any(re.match(r"[0-9]{2}-[0-9]{2}-[0-9]{2}\b", cell) for cell in sample):
        return list(_ORDERS)
    # Nobody writes the month first with points, and a year of four digits in front leaves no doubt.
    if any(re.match(r"[0-9]{1,2}[-/ ][0-9]{1,2}[-/ ]", cell) for cell in sample):
        return ["day-first", "month-first"]
    return ["day-first"]


def _parse(cells: pl.Series, sample: list[str], order: str) -> tuple[pl.Series, list[str]]:
    """Reads the cells that are written like the first, then those like the first that is left, and so on."""
    values = pl.Series(cells.name, dtype=pl.Datetime("us"))
    tried: list[_Recipe] = []
    formats: list[str] = []
    pending, places = cells, None
    while len(tried) < _MOST_RECIPES:
        recipe = next((found for cell in sample if (found := _recipe(cell, order)) and found not in tried), None)
        if recipe is None:
            break
        tried.append(recipe)
        parsed = _apply(recipe, pending)
        if parsed.null_count() < len(parsed):
            formats.append(recipe.format)
        values = parsed if places is None else values.scatter(places, parsed)
        if values.null_count() == cells.null_count():
            break
        places = (values.is_null() & cells.is_not_null()).arg_true()
        pending = cells.gather(places)
        sample = pending.gather_every(len(pending) // 100 + 1).to_list()
    return values if tried else values.extend_constant(None, len(cells)), formats


def _apply(recipe: _Recipe, cells: pl.Series) -> pl.Series:
    for pattern, replacement in recipe.rewrites:
        cells = rewrite(cells, pattern, replacement)
    zone = "UTC" if "%#z" in recipe.format else None
    values = each_cell(
        cells, pl.first().str.to_datetime(recipe.format, time_unit="us", time_zone=zone, strict=False, cache=False)
    )
    values = values.dt.replace_time_zone(None) if zone else values
    # strptime takes '26' for a year of four digits too, and Python's own dates end with the year 9999.
    ticks = values.to_physical()
    first, last = -30_610_224_000 * 10**6, 253_402_300_799 * 10**6
    if (ticks.min() or 0) < first or (ticks.max() or 0) > last:  # type: ignore[operator]
        return values.set(~ticks.is_between(first, last).fill_null(True), None)
    return values


@lru_cache(2_048)  # A label such as "week 3" meets every rewrite before it is found to be no time.
def _recipe(cell: str, order: str) -> _Recipe | None:
    if not 4 <= len(cell) <= 70 or not re.search("[0-9]", cell):
        return None
    rewrites = []
    if not _STAMP.fullmatch(cell):
        for pattern, replacement in _COMPILED:
            cell, count = pattern.subn(replacement, cell)
            if count:
                rewrites.append((pattern.pattern, replacement))
    if re.fullmatch(r"[0-9]{4}-W[0-9]{1,2}-[1-7]", cell):
        return _Recipe(tuple(rewrites), "%G-W%V-%u")
    if not (stamp := _STAMP.fullmatch(cell)):
        return None
    *date, before_clock, seconds, before_half, half, before_zone, zone = stamp.groups()
    format = _date_format(date[::2], date[1::2], order)
    if format and before_clock:
        format += before_clock + ("%I:%M" if half else "%H:%M")
        format += (":%S%.f" if "." in seconds else ":%S") if seconds else ""
        format += (f"{before_half}%p" if half else "") + (f"{before_zone}%#z" if zone else "")
    return _Recipe(tuple(rewrites), format) if format else None


def _date_format(parts: list[str], between: list[str], order: str) -> str | None:
    named = [index for index, part in enumerate(parts) if part.isalpha()]
    if named in ([0], [1]):
        fields = "bdy" if named == [0] else "ybd" if len(parts[0]) == 4 or order == "year-first" else "dby"
    elif named or between[0] != between[1] or between[0].strip() in ("", ","):
        return None
    else:
        fields = "ymd" if len(parts[0]) == 4 else _ORDERS[order]
    size = {field: len(part) for field, part in zip(fields, parts, strict=True)}
    # A version such as 1.2.10 is no date.
    too_bare = size["y"] == 2 and not named and between[0] != "/" and min(size.values()) == 1
    if size["y"] not in (2, 4) or size["d"] > 2 or size.get("m", 1) > 2 or too_bare:
        return None
    first, second, third = ("%Y" if field == "y" and size["y"] == 4 else f"%{field}" for field in fields)
    return f"{first}{between[0]}{second}{between[1]}{third}"
