"""Tables as CSV that Excel opens correctly, and in which no text runs as a formula."""

import codecs
from collections.abc import Iterator

import polars as pl

_ROWS_AT_ONCE = 100_000
_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r])"
_NUMBER = r"^[+-]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][+-]?\d+)?$"


def csv_chunks(frame: pl.DataFrame) -> Iterator[bytes]:
    header = pl.DataFrame([frame.columns], orient="row")
    yield codecs.BOM_UTF8 + _lines(header)
    for rows in frame.iter_slices(_ROWS_AT_ONCE):
        yield _lines(rows)


def _lines(rows: pl.DataFrame) -> bytes:
    # By position, since polars would read a column named "*" or "^a$" as a pattern.
    cells = pl.DataFrame({str(position): _inert(column) for position, column in enumerate(rows.get_columns())})
    return cells.write_csv(
        include_header=False, line_terminator="\r\n", datetime_format="%Y-%m-%d %H:%M:%S%.f"
    ).encode()


def _inert(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.List):
        column = column.cast(pl.List(pl.String)).list.join(", ")
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column
    text = column.cast(pl.String).alias("text")
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return ("'" + text).zip_with(runs.fill_null(False), text) if runs.any() else text
