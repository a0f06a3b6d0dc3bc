"""A sheet of an xlsx, xls or ods workbook."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from models_app.compute.errors import InputError, listed, quoted, unknown
from models_app.intake.column import name_key
from models_app.intake.draft import Draft, cell_text, frame_of
from models_app.intake.grid import read_grid
from models_app.intake.limits import CELLS, UNPACKED_BYTES
from models_app.intake.overrides import Overrides

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_COVER = re.compile(r"readme|cover|about|info(rmation)?|notes?|contents|instructions|metadata|legend")


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLE))


def read_workbook(content: bytes, overrides: Overrides) -> Draft:
    try:
        if content.startswith(_ZIP):
            _check_archive(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets]
        visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        candidates = [_named(names, overrides.sheet)] if overrides.sheet else visible
        loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in candidates)
        sheet = _first_with_data(loaded)
        if sheet is None:
            raise InputError(f"The sheet {listed(candidates)} is empty.", "sheet" if overrides.sheet else None)
        rows = sheet.to_python(skip_empty_area=not overrides.skip, preserve_errors=True)[overrides.skip :]
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
        raise InputError(
            "The file cannot be opened as a workbook. It may be damaged, or locked with a password. "
            "If it is a zip archive, unpack it and upload the files inside."
        ) from error

    draft = read_grid(frame_of([_text(cell) for cell in row] for row in rows), overrides)
    draft.understood.insert(0, f"the sheet {quoted(sheet.name)}")
    draft.sheets, draft.typed = names, True
    if not overrides.sheet and (others := [name for name in visible if name != sheet.name]):
        draft.notes.append(f"The sheet {quoted(sheet.name)} was read. The workbook also has {listed(others)}.")
    return draft


def _first_with_data(sheets: Iterable[CalamineSheet]) -> CalamineSheet | None:
    """A cover or a few lines of remarks are passed over, unless there is nothing else."""
    covers = []
    for sheet in (sheet for sheet in sheets if sheet.height):
        has_remarks = sheet.width == 1 and sheet.height < 10 and any(" " in str(row[0]) for row in sheet.to_python())
        if not has_remarks and not _COVER.fullmatch(name_key(sheet.name)):
            return sheet
        covers.append(sheet)
    return covers[0] if covers else None


def _named(names: list[str], wanted: str) -> str:
    choices = {str(place): name for place, name in enumerate(names, 1)} | {name_key(name): name for name in names}
    if name_key(wanted) not in choices:
        raise unknown("sheet", wanted, names, "sheet")
    return choices[name_key(wanted)]


def _text(cell: object) -> str:
    """As the spreadsheet shows it, to fifteen digits."""
    if isinstance(cell, str) and cell.isascii():
        return cell
    if isinstance(cell, float):
        return f"{cell:.15g}" if abs(cell) < 1e15 else cell_text(cell)
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.value if isinstance(cell, CellError) else cell_text(cell)


def _check_archive(content: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far from the rest could take all the memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        UNPACKED_BYTES.check(sum(member.file_size for member in archive.infolist()), "Unpacked, the workbook")
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                xml = archive.read(name)
                far = set(re.findall(rb'<c r="([A-Z]{2,3})[0-9]+"[^>/]*>', xml))
                last_row = re.search(
                    rb'r="[A-Z]*([0-9]{1,9})"', xml[max(xml.rfind(b"<c r=", 0, xml.rfind(b"</c>")), 0) :]
                )
                width = max((_column_number(letters) for letters in far), default=26)
                # A loaded cell takes about four times the room of one in a text file.
                CELLS.check(4 * width * int(last_row[1] if last_row else 1), "The area that the sheet's cells span")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))
