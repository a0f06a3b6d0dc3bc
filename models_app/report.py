"""The one shape in which every dataset, model and operation answers."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import orjson
import polars as pl

Figure: TypeAlias = dict[str, Any]
"""A plotly figure, {"data": [...], "layout": {...}}, which may hold numpy arrays."""


class Public(str):
    """A finding or note that says nothing about the rows that a model was fitted on."""


@dataclass(frozen=True)
class Sheet:
    """One table of a report."""

    frame: pl.DataFrame
    title: str
    caption: str = ""
    public: bool = False


@dataclass(frozen=True)
class Chart:
    """One figure of a report. The caption says how to read it, and whether it shows only a sample."""

    figure: Figure
    title: str
    caption: str = ""
    public: bool = False

    @property
    def height(self) -> int:
        return int(self.figure["layout"].get("height") or 340)


@dataclass(frozen=True)
class Report:
    """Every part is kept from the visitors of a shared link unless it is declared public.

    finding: the result in one plain sentence.
    key_figures: the keys of `summary` that a page shows prominently, with their labels.
    page: what the kind's own templates and scripts need beyond the other parts. Visitors get it too.
    """

    finding: str = ""
    summary: dict[str, Any] = field(default_factory=dict)
    public_summary: frozenset[str] = frozenset()
    key_figures: dict[str, str] = field(default_factory=dict)
    tables: dict[str, Sheet] = field(default_factory=dict)
    figures: dict[str, Chart] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    page: dict[str, Any] = field(default_factory=dict)

    def for_visitors(self) -> "Report":
        return replace(
            self,
            finding=self.finding if isinstance(self.finding, Public) else "",
            summary={key: value for key, value in self.summary.items() if key in self.public_summary},
            tables={name: sheet for name, sheet in self.tables.items() if sheet.public},
            figures={name: chart for name, chart in self.figures.items() if chart.public},
            notes=[note for note in self.notes if isinstance(note, Public)],
        )

    def finite(self) -> "Report":
        """With null, and a note, wherever a number is infinite or undefined."""
        blanked = {key: None for key, value in self.summary.items() if _is_not_finite(value)}
        notes = [_null_note(key, key in self.public_summary) for key in blanked]
        tables = dict(self.tables)
        for name, sheet in self.tables.items():
            columns = sheet.frame.get_columns()
            for position, column in enumerate(columns):
                # The sum is the quickest way to see that nothing is amiss.
                if (
                    column.dtype.is_float()
                    and _is_not_finite(column.sum())
                    and not (is_finite := column.is_finite()).all()
                ):
                    columns[position] = column.set(~is_finite.fill_null(True), None)
                    tables[name] = replace(sheet, frame=pl.DataFrame(columns))
                    notes.append(_null_note(f"{column.name} in “{sheet.title}”", sheet.public))
        return replace(self, summary=self.summary | blanked, tables=tables, notes=self.notes + notes)


def _is_not_finite(value: Any) -> bool:
    return isinstance(value, float) and not math.isfinite(value)


def _null_note(what: str, public: bool) -> str:
    note = f"Where {what.replace('_', ' ')} is blank (null), it is infinite or undefined."
    return Public(note) if public else note


def to_json(value: Any) -> bytes:
    """JSON, in which numpy values are plain ones, and NaN and the infinities are null."""
    return orjson.dumps(value, default=_listed, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)


def json_rows(frame: pl.DataFrame) -> Any:
    """A table's rows for `to_json`. polars writes many plain cells far faster than Python can, and in the same way."""
    is_long = frame.height * frame.width > 500
    if is_long and all(
        dtype.is_integer() or dtype in (pl.Float64, pl.String, pl.Boolean, pl.Enum) for dtype in frame.dtypes
    ):
        return orjson.Fragment(frame.write_json())
    return frame.to_dicts()


def _listed(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    return sorted(value) if isinstance(value, set | frozenset) else str(value)
