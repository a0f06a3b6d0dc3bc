"""Regular steps in time. A time is a number, or microseconds since 1970 where it is `dated`."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.wording import number

MINUTE = 60_000_000
_DAY = 1440 * MINUTE
_FIXED = {"week": 7 * _DAY, "day": _DAY, "hour": 60 * MINUTE, "minute": MINUTE, "second": MINUTE // 60}
_MONTHS = {"year": 12, "quarter": 3, "month": 1}

Times = Ints | Floats


@dataclass(frozen=True)
class Grid:
    """Steps of `size` units. A `fixed` unit is the time's own; a `calendar` unit is counted from 1970."""

    name: str
    size: float
    unit: Literal["fixed", "calendar", "month", "working day"] = "fixed"

    def between(self, earlier: Times, later: Times) -> Floats:
        """How many steps part two times."""
        if self.unit == "fixed":
            return (later - earlier) / self.size
        if self.unit == "working day":
            return np.busday_count(_as("D", earlier), _as("D", later)).astype(np.float64)
        if self.unit == "month":
            return (_months(later) // self.size - _months(earlier) // self.size).astype(np.float64)
        monday = 3 * _DAY
        return ((later + monday) // int(self.size) - (earlier + monday) // int(self.size)).astype(np.float64)


GRIDS = {
    **{name: Grid(name, months, "month") for name, months in _MONTHS.items()},
    "working day": Grid("working day", 1, "working day"),
    **{name: Grid(name, size, "calendar") for name, size in _FIXED.items()},
}


def find_grid(earlier: Times, later: Times, dated: bool, column: str) -> Grid | None:
    """The grid on which consecutive observations lie, or None where they come at irregular times."""
    if not len(earlier):
        return None
    usual = float(np.quantile(later - earlier, 0.4, method="lower"))
    if usual <= 0:
        return None
    grid = _dated_grid(usual, earlier, later) if dated else Grid(unit_in(column) if usual == 1 else "step", usual)
    steps = grid.between(earlier, later)
    whole = np.rint(steps)
    on_grid = np.mean((np.abs(steps - whole) <= 0.15) & (whole > 0))
    # Events dated to the day fall on whole days too, but seldom on consecutive ones.
    least_consecutive = 0.5 if grid.unit == "month" or not dated else 0.66
    return grid if on_grid >= 0.95 and np.mean(whole == 1) >= least_consecutive else None


def _dated_grid(usual: float, earlier: Times, later: Times) -> Grid:
    months = round(usual / _DAY / 30.44)
    if months and abs(usual / _DAY - months * 30.44) <= 2.5:
        named = next((GRIDS[name] for name, size in _MONTHS.items() if size == months), None)
        four_weekly = np.all((later - earlier) % (28 * _DAY) == 0) and len(earlier) > 1 and usual == 28 * _DAY
        if not four_weekly:
            return named or Grid(f"{months}-month step", months, "month")
    name, size = next(((name, size) for name, size in _FIXED.items() if _is_multiple(usual, size)), ("second", 1e6))
    count = round(usual / size) if _is_multiple(usual, size) else usual / size
    if (name, count) == ("day", 1):
        weekends = np.count_nonzero(GRIDS["week"].between(earlier, later))
        if weekends > 1 and all(np.is_busday(_as("D", times)).all() for times in (earlier, later)):
            return GRIDS["working day"]
    return Grid(name if count == 1 else f"{number(count)}-{name} step", count * size)


def _is_multiple(span: float, size: float) -> bool:
    return span > size / 2 and abs(span / size - round(span / size)) < 0.05


def unit_in(name: str) -> str:
    """The unit of time that a column's name mentions."""
    units = (*_MONTHS, *_FIXED, "round", "wave", "period")
    return next((unit for unit in units if unit in name.lower()), "step")


def _as(unit: str, times: Times) -> np.ndarray:
    return times.view("datetime64[us]").astype(f"datetime64[{unit}]")


def _months(times: Times) -> Ints:
    # Midnight on the first of a month in another zone falls up to 14 hours before it, at no whole day.
    shifted = np.where(times % _DAY >= 600 * MINUTE, times + _DAY, times)
    return _as("M", shifted if np.all(_as("D", shifted) == _as("M", shifted)) else times).view(np.int64)
