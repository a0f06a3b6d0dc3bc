"""Sources that name their own columns: JSON, JSON Lines, Parquet, and tables made here."""

import io
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

import polars as pl

from models_app.compute.errors import InputError, listed, quoted
from models_app.intake.draft import (
    BATCH,
    Draft,
    cell_text,
    check_size,
    distinct_names,
    frame_of,
    trimmed,
    trimmed_cells,
)
from models_app.intake.grid import read_grid
from models_app.intake.labels import FEW
from models_app.intake.limits import UNPACKED_BYTES
from models_app.intake.overrides import Overrides

_STEP = " > "
# Numbers stay as they were typed.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)


def is_json(data: bytes) -> bool:
    return (
        re.match(
            rb'\s*(?:\{\s*["}]|\[\s*(?:[\[{\]]|"[^"\n]*"\s*[,\]]\s*["\n]|"[^"\n]*"\s*\]\s*\Z|-?[0-9.]+\s*,))', data
        )
        is not None
    )


def read_json(data: bytes, overrides: Overrides) -> Draft:
    try:
        first, _, rest = data.lstrip().partition(b"\n")
        one_a_line = first.rstrip().endswith((b"}", b"]")) and re.match(rb"\s*[\[{]", rest)
        del rest
        if one_a_line and first.startswith(b"{"):
            draft = read_records(_json_lines(data))
        else:
            draft = _read_document(list(_json_lines(data)) if one_a_line else _DECODER.decode(data.decode()), overrides)
    except json.JSONDecodeError as error:
        raise InputError(
            f"The JSON is not valid at line {error.lineno:,}, column {error.colno}: {error.msg}."
        ) from error
    except RecursionError as error:
        raise InputError("The JSON is nested too deeply to be a table.") from error
    draft.understood.insert(0, "JSON Lines" if one_a_line else "JSON")
    draft.typed = True
    return draft


def _json_lines(data: bytes) -> Iterator[Any]:
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="\n"), 1):
        try:
            if not line.isspace():
                value, end = _DECODER.raw_decode(line, len(line) - len(line.lstrip()))
                yield _DECODER.decode(line) if line[end:].strip() else value  # which names what is left over
        except json.JSONDecodeError as error:
            raise InputError(f"Line {number:,} is not valid JSON: {error.msg} at column {error.colno}.") from error


def _read_document(document: Any, overrides: Overrides) -> Draft:
    if isinstance(document, dict):
        return _read_object(document, overrides)
    if not isinstance(document, list):
        raise InputError("The JSON is a single value, where a list of rows was expected.")
    if not document:
        raise InputError("The file is empty.")
    if any(isinstance(item, dict) for item in document):
        return read_records(document)
    if any(isinstance(item, list) for item in document):
        rows = (item if isinstance(item, list) else [item] for item in document)
        return read_grid(frame_of([_cell(value) for value in row] for row in rows), overrides)
    return read_records({"value": value} for value in document)


def _read_object(document: dict[str, Any], overrides: Overrides) -> Draft:
    """Rows under some key, columns by name, sequences by name, or any of the forms that pandas writes."""
    values = list(document.values())
    names, rows = document.get("columns"), document.get("data")
    if (
        isinstance(names, list)
        and isinstance(rows, list)
        and all(isinstance(row, list) and len(row) == len(names) for row in rows)
    ):
        keys = distinct_names(map(_cell, names))
        return read_records(dict(zip(keys, row, strict=True)) for row in rows)
    nested = [
        key
        for key, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict | list)
    ]
    if nested:
        key = max(nested, key=lambda key: len(document[key]))
        draft = _read_document(document[key], overrides)
        draft.understood.append(f"the rows under {quoted(key)}")
        if others := [other for other in nested if other != key]:
            draft.notes.append(f"The rows under {quoted(key)} were read, and not those under {listed(others)}.")
        return draft
    if values and all(isinstance(value, list) for value in values):
        if len({len(value) for value in values}) == 1:
            return read_records(dict(zip(document, row, strict=True)) for row in zip(*values, strict=True))
        draft = read_records({"id": key, "sequence": value} for key, value in document.items())
        draft.roles = {"value": "sequence", "group": "id", "split": _STEP.strip()}
        return draft
    if values and all(isinstance(value, dict) for value in values):
        if all(key.isdecimal() for key in values[0]):
            keys = list(dict.fromkeys(key for value in values for key in value))
            return read_records({name: column.get(key) for name, column in document.items()} for key in keys)
        return read_records({"row id": key, **value} for key, value in document.items())
    return read_records([document])


def read_records(records: Iterable[Any]) -> Draft:
    """A nested object gives columns such as `user.id`, and a list a run of steps such as `a > b`."""
    remaining, fields, height = iter(records), _Field([]), 0
    while batch := list(islice(remaining, BATCH)):
        for place, record in enumerate(batch, height + 1) if set(map(type, batch)) != {dict} else ():
            if not isinstance(record, Mapping):
                raise InputError(f"Row {place:,} is {quoted(record)}, where the others are objects with named values.")
        fields.add_objects(batch, height)
        height += len(batch)
    columns = list(fields.columns("", height))
    if not columns:
        raise InputError("There are no rows: the data is empty.")
    names = distinct_names(name for name, _ in columns)
    return Draft(pl.DataFrame({name: cells for name, (_, cells) in zip(names, columns, strict=True)}), typed=True)


class _Field:
    """All that has stood under one key: plain cells, and the fields of any objects. `known` lists every field."""

    def __init__(self, known: list["_Field"]) -> None:
        self.known = known
        self.cells: pl.Series | None = None
        self.within: dict[Any, _Field] = {}
        self.held_objects = False

    def add_objects(self, records: list[Any], start: int) -> None:
        keys = dict.fromkeys(chain.from_iterable(records))
        new = {key: _Field(self.known) for key in keys if key not in self.within}
        self.within |= new
        self.known += new.values()
        check_size(start + len(records), len(self.known))
        for key in keys:
            self.within[key].add([record.get(key) for record in records], start)

    def add(self, values: list[Any], start: int) -> None:
        if dict in set(map(type, values)):
            self.held_objects = True
            self.add_objects([value if isinstance(value, dict) else {} for value in values], start)
            values = [None if isinstance(value, dict) else value for value in values]
        cells = _cells(values)
        self.cells = cells if self.cells is None and not start else self._up_to(start).append(cells)

    def columns(self, prefix: str, height: int) -> Iterator[tuple[str, pl.Series]]:
        for key, field in self.within.items():
            name, cells = cell_text(f"{prefix}{key}"), field._up_to(height)
            yield from field.columns(f"{name}.", height)
            if not field.held_objects or cells.null_count() < height:
                yield name, cells

    def _up_to(self, height: int) -> pl.Series:
        cells = pl.Series(dtype=pl.String) if self.cells is None else self.cells
        return (
            cells
            if len(cells) == height
            else cells.append(pl.repeat(None, height - len(cells), dtype=pl.String, eager=True))
        )


def _cells(values: list[Any]) -> pl.Series:
    if len(values) > FEW and set(map(type, values)) <= {str, type(None)}:
        text = "".join(filter(None, values))
        if text.isprintable() and unicodedata.is_normalized("NFC", text):
            return trimmed_cells("cell", values)
    return pl.Series([_cell(value) or None for value in values], dtype=pl.String)


def _cell(value: Any) -> str:
    if not isinstance(value, list | dict):
        return cell_text(value)
    if isinstance(value, dict) or any(isinstance(item, list | dict) for item in value):
        return cell_text(json.dumps(value, ensure_ascii=False, default=str))
    return _STEP.join(cell_text(item) or "NA" for item in value)


def is_parquet(content: bytes) -> bool:
    return content.startswith(b"PAR1") and (content.endswith(b"PAR1") or b"\0" in content[:1_000])


def read_parquet(content: bytes) -> Draft:
    try:
        scan = pl.scan_parquet(io.BytesIO(content))
        check_size(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError("The Parquet file is damaged or cut short.") from error
    UNPACKED_BYTES.check(int(frame.estimated_size()), "Unpacked, the file")
    draft = read_frame(frame)
    draft.understood.append("Parquet")
    return draft


def read_frame(frame: pl.DataFrame) -> Draft:
    columns = [cells for column in frame for cells in _as_text(column)]
    if not columns or frame.is_empty():
        raise InputError("There are no rows: the table is empty.")
    check_size(frame.height, len(columns))
    names = distinct_names(cell_text(column.name) for column in columns)
    return Draft(pl.DataFrame(dict(zip(names, columns, strict=True))), typed=True)


def _as_text(column: pl.Series) -> Iterator[pl.Series]:
    dtype = column.dtype
    if isinstance(dtype, pl.Struct):
        for part in column.struct.unnest():
            yield from _as_text(part.alias(f"{column.name}.{part.name}"))
    elif dtype.is_nested() or dtype in (pl.Binary, pl.Object):
        cells = (value.decode(errors="replace") if isinstance(value, bytes) else value for value in column.to_list())
        yield pl.Series(column.name, [_cell(value) or None for value in cells], pl.String)
    elif isinstance(dtype, pl.Datetime):
        yield column.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + "%:z" * bool(dtype.time_zone))
    elif isinstance(dtype, pl.Duration):
        yield (column.dt.total_microseconds() / 1e6).cast(pl.String)
    elif dtype.is_numeric() or dtype.is_temporal():
        yield (column.fill_nan(None) if dtype.is_float() else column).cast(pl.String)
    else:
        text = column.cast(pl.String).to_frame("cell").select(trimmed(pl.first().str.normalize("NFC")))
        yield text.to_series().alias(column.name)
