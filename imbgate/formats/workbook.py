"""Excel and OpenDocument workbooks."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from imbgate.core.errors import InputError, input_error
from imbgate.core.names import at_position, normalise
from imbgate.core.wording import listing, quoted, suggest
from imbgate.formats import header
from imbgate.formats.content import Content
from imbgate.formats.files import DataFile
from imbgate.formats.grid import Grid
from imbgate.formats.header import Line
from imbgate.formats.part import Part

if TYPE_CHECKING:
    from zipfile import ZipFile

    from python_calamine import CalamineSheet, CalamineWorkbook

MAX_UNPACKED = 2**30
MAX_CELLS = 50_000_000

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z0-9]+:([A-Z]{1,3})([0-9]{1,9})"')


def recognises(start: bytes) -> bool:
    return start.startswith((_ZIP, _OLD_EXCEL))


def open_part(content: Content) -> Part:
    import zipfile
    import zlib

    from python_calamine import CalamineError, CalamineWorkbook

    file = content.file
    try:
        if zipfile.is_zipfile(content.path):
            with zipfile.ZipFile(content.path) as archive:
                _refuse_unusable(file, archive)
        with content.path.open("rb") as stream:
            sheet = _sheet(file, CalamineWorkbook.from_filelike(stream))
    except (CalamineError, zipfile.BadZipFile, OSError, EOFError, RuntimeError, zlib.error) as error:
        raise content.unreadable(error) from None
    return Grid(content, _head(file, sheet), lambda: _lines(file, sheet))


def _refuse_unusable(file: DataFile, archive: ZipFile) -> None:
    if not {"[Content_Types].xml", "content.xml"}.intersection(archive.namelist()):
        raise input_error(file.name, "this is a zip archive, not a workbook", "Unpack it first.")
    remedy = "Export the table as CSV or Parquet."
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
        raise input_error(file.name, f"a workbook unpacks to at most {MAX_UNPACKED // 2**30} GB", remedy)
    # One stray cell in a far corner would make the reader fill in all that lies between.
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and (corner := _LAST_CELL.search(archive.open(name).read(4096))):
            column, row = corner[1].decode(), int(corner[2])
            if _column_number(column) * row > MAX_CELLS:
                cause = f"a sheet reaches to {column}{row}, past the limit of {MAX_CELLS:,} cells"
                raise input_error(file.name, cause, remedy)


def _column_number(letters: str) -> int:
    """A is 1, and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def _sheet(file: DataFile, workbook: CalamineWorkbook) -> CalamineSheet:
    names, wanted = workbook.sheet_names, file.options.sheet
    if wanted is not None:
        name = next((name for name in names if normalise(name) == normalise(str(wanted))), None)
        if name is None and isinstance(wanted, int):
            name = at_position(names, wanted)
        if name is None:
            raise input_error(file.name, f"there is no sheet {quoted(wanted)}", suggest(wanted, names))
        return _open(workbook, name)

    sheets = [_open(workbook, name) for name in names]
    tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1] or sheets[:1]
    if len(tables) > 1:
        tables = [sheet for sheet in tables if _has_label(file, sheet)] or tables
    if len(tables) != 1:
        cause = f"the sheets {listing(quoted(sheet.name) for sheet in tables)} could each be the table"
        raise input_error(file.name, cause, f"Name one in `{file.key}.sheet`.")
    return tables[0]


def _open(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _has_label(file: DataFile, sheet: CalamineSheet) -> bool:
    try:
        return normalise(str(file.label)) in map(
            normalise, header.find_layout(file, _head(file, sheet)).names
        )
    except InputError:
        return False


def _head(file: DataFile, sheet: CalamineSheet) -> list[Line]:
    return list(islice(_lines(file, sheet), header.HEAD_ROWS))


def _lines(file: DataFile, sheet: CalamineSheet) -> Iterator[Line]:
    from python_calamine import CellError

    decimal = file.options.decimal or "."

    def text(cell: object) -> str:
        if type(cell) is float:
            return _number_text(cell).replace(".", decimal)
        return cell.value if isinstance(cell, CellError) else str(cell)

    rows: Iterable[Iterable[object]] = sheet.iter_rows(preserve_errors=True) if sheet.height else ()
    for number, row in enumerate(rows, start=1):
        yield Line(number, list(map(text, row)))


def _number_text(number: float) -> str:
    """A stored number is never in doubt, so 1.234 becomes 1.2340, which cannot be read as a thousand."""
    text = repr(number).removesuffix(".0")
    has_three_decimals = text[-4:-3] == "." and "e" not in text
    return text + "0" if has_three_decimals else text
