"""Files, pasted text and inline rows to a Table."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from models_app.compute.errors import InputError, listed, quoted
from models_app.intake.column import Column, Conventions
from models_app.intake.combine import combine
from models_app.intake.decoding import as_utf8, encoding_of, unpack
from models_app.intake.draft import Draft
from models_app.intake.grid import subtotal_notes
from models_app.intake.layouts import read_plain
from models_app.intake.limits import UNPACKED_BYTES, UPLOAD_BYTES
from models_app.intake.lines import are_dashed, are_strings, arrow_in
from models_app.intake.overrides import Overrides
from models_app.intake.plain_text import PlainText
from models_app.intake.profile import Profiled, profile_all, profile_verbatim, sample_of
from models_app.intake.records import is_parquet, read_frame, read_parquet, read_records
from models_app.intake.table import Table
from models_app.intake.workbook import is_workbook, read_workbook


@dataclass(frozen=True)
class SourceFile:
    name: str
    path: Path


def read_files(files: Sequence[SourceFile], overrides: Mapping[str, Any] | None = None) -> Table:
    chosen = Overrides.of(overrides)
    UPLOAD_BYTES.check(sum(file.path.stat().st_size for file in files), "The upload")
    if len(files) == 1:
        return _table(_read_file(files[0], chosen), chosen)

    drafts, size = [], 0
    for file in files:
        drafts.append(_read_one_of_several(file, chosen))
        size += int(drafts[-1].frame.estimated_size())
        UNPACKED_BYTES.check(size, "Unpacked, the upload")
    # A short file of sequences or prose may pass for something else, until it is seen beside the others.
    ragged = Counter(draft.layout for draft in drafts if draft.layout in ("lines", "string", "text"))
    for layout, _ in ragged.most_common(1):
        for place, draft in enumerate(drafts):
            if draft.layout != layout and (draft.layout in ragged or not draft.has_header):
                drafts[place] = _read_one_of_several(files[place], replace(chosen, layout=layout))
    return _table(combine([file.name for file in files], drafts), chosen)


def read_text(text: str, overrides: Mapping[str, Any] | None = None) -> Table:
    chosen = Overrides.of(overrides)
    return _table(_with_roles(read_plain(PlainText.of(text.encode(errors="replace")), "", chosen)), chosen)


def table_from_frame(frame: pl.DataFrame) -> Table:
    """A result as a dataset. Its labels are already states, so none is merged or taken for missing."""
    return _table(read_frame(frame), Overrides(missing=[], case="keep"))


def table_from_rows(rows: Sequence[Mapping[str, Any]]) -> Table:
    return _table(read_records(rows), Overrides())


def _read_one_of_several(file: SourceFile, overrides: Overrides) -> Draft:
    try:
        return _read_file(file, overrides)
    except InputError as error:
        raise InputError(f"In {quoted(file.name)}: {error.message}", error.field) from error


def _read_file(file: SourceFile, overrides: Overrides) -> Draft:
    content = unpack(file.path.read_bytes())
    if not content:
        raise InputError("The file is empty.")
    if is_workbook(content):
        return _with_roles(read_workbook(content, overrides))
    if is_parquet(content):
        return _with_roles(read_parquet(content))
    encoding = overrides.encoding or encoding_of(content)
    text = PlainText.of(as_utf8(content, encoding))
    del content  # A large file is not held twice.
    draft = _with_roles(read_plain(text, file.name, overrides))
    if not encoding.startswith(("ascii", "utf-8")):
        name = encoding.replace("cp125", "Windows-125").capitalize().replace("Utf", "UTF").replace("Gb", "GB")
        draft.understood.append(f"{name} text")
        if not overrides.encoding and not name.startswith("UTF"):
            draft.notes.append(
                f"The file does not state its encoding. It was read as {name}, which gives {_foreign_word(text)}. "
                "If that looks wrong, choose the encoding."
            )
    return draft


def _foreign_word(text: PlainText) -> str:
    first = int(np.argmax(np.frombuffer(text.data, np.uint8) > 127))
    near = text.data[max(first - 20, 0) : first + 60].decode(errors="ignore")
    return quoted(next((word for word in re.split(r'[\n\t ,;|"]', near) if not word.isascii()), near), 20)


def _with_roles(draft: Draft) -> Draft:
    """A single column is the value, and its cells may each hold a whole sequence."""
    if draft.frame.width == 1 and not draft.roles:
        cells = draft.frame.to_series()
        sample = sample_of(cells)
        split = arrow_in(sample) or ("-" if are_dashed(sample) else None)
        if not split and sample and re.fullmatch(r"(?i)seq(uence)?s?", cells.name):
            split = "characters" if are_strings(sample) else next((m for m in ",; " if m in "".join(sample)), None)
        elif not split and len(sample) > 1 and all(map(str.isalpha, sample)) and are_strings(sample):
            split = "characters"
        draft.roles = {"value": cells.name} | ({"split": split.replace(" ", "words")} if split else {})
    return draft


def _table(draft: Draft, overrides: Overrides) -> Table:
    if draft.frame.is_empty():
        raise InputError("The file is empty.")
    missing = None if overrides.missing is None else _spellings(overrides.missing)
    conventions = Conventions(
        missing, overrides.case, overrides.decimal, overrides.dates, draft.likely_decimal, draft.typed
    )
    if draft.layout == "table":
        profiled = profile_all(draft.frame, conventions)
    else:
        profiled = [profile_verbatim(cells, draft.layout, draft.roles) for cells in draft.frame]
    by_name = {each.column.name: each for each in profiled}
    subtotals = subtotal_notes(profiled, draft.file_column) if draft.may_hold_totals else []
    return Table(
        draft.frame.height,
        tuple(each.column for each in profiled),
        lambda name, part: by_name[name].part(part),
        draft.layout,
        draft.has_header,
        draft.roles,
        draft.understood + _value_styles(profiled),
        draft.notes + subtotals,
        draft.sheets,
        conventions,
    )


def _spellings(marks: list[str]) -> tuple[str, ...]:
    """In a column of decimals, -999 is written -999.0."""
    whole = [mark for mark in marks if re.fullmatch("-?[0-9]+", mark)]
    return (*filter(None, marks), *(mark + point + "0" * zeros for mark in whole for point in ".," for zeros in (1, 2)))


def _value_styles(profiled: list[Profiled]) -> list[str]:
    columns: dict[str, list[Column]] = defaultdict(list)
    for each in profiled:
        for style in each.reading.understood if each.reading else ():
            columns[style].append(each.column)
    return [f"{style} in {listed((column.name for column in found), 3)}" for style, found in columns.items()]
