"""Numbers as people read them."""

import math


def number(value: float) -> str:
    """Whole numbers in full, others to about four significant digits."""
    if not math.isfinite(value):
        return "∞" if value > 0 else "-∞" if value < 0 else "–"
    size = abs(value)
    if size >= 1e15 or 0 < size < 1e-4:
        return f"{value:.3g}"
    if value == int(value) or size >= 1e5:
        return f"{value:,.0f}"
    return f"{value:,.1f}" if size >= 1000 else f"{value:.4g}"


def percent(probability: float) -> str:
    """A percentage that reads 0% or 100% only when it is."""
    if not math.isfinite(probability):
        return "–"
    nearest_end = min(abs(probability), abs(1 - probability))
    if probability == 0 or math.isclose(probability, 1, rel_tol=1e-12):
        return f"{probability:.0%}"
    if abs(probability) < 1e-8:
        return f"{100 * probability:.1e}%"
    decimals = max(1, math.ceil(-math.log10(100 * nearest_end)))
    return f"{100 * probability:.{decimals}f}".removesuffix(".0") + "%"


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """As in "1 row" and "2,500 rows"."""
    return f"{number(count)} {noun if count == 1 else plural or noun + 's'}"
