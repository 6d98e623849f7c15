"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from imbgate.core.errors import InputError, unusable
from imbgate.core.wording import fold, listing, quoted, suggest
from imbgate.formats import header as layout
from imbgate.formats.grid import Grid
from imbgate.formats.header import Record
from imbgate.formats.part import File, Part, unreadable

MAX_UNPACKED = 2**30
MAX_CELLS = 50_000_000

_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z0-9]+:([A-Z]{1,3})([0-9]{1,9})"')


def open_workbook(file: File) -> Part:
    try:
        _refuse_huge(file)
        with file.path.open("rb") as stream:
            sheet = _sheet(file, CalamineWorkbook.from_filelike(stream))
    except (CalamineError, zipfile.BadZipFile, OSError, EOFError, RuntimeError, zlib.error) as error:
        raise unreadable(file, error) from None
    return Grid(file, _head(file, sheet), lambda: _records(file, sheet))


def _refuse_huge(file: File) -> None:
    if not zipfile.is_zipfile(file.path):
        return
    remedy = "Export the table as CSV or Parquet."
    with zipfile.ZipFile(file.path) as archive:
        if not {"[Content_Types].xml", "content.xml"}.intersection(archive.namelist()):
            raise unusable(file.name, "this is a zip archive, not a workbook", "Unpack it first.")
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise unusable(file.name, f"a workbook unpacks to at most {MAX_UNPACKED // 2**30} GB", remedy)
        for name in archive.namelist():
            # One stray cell in a far corner would make the reader fill in all that lies between.
            if last := name.startswith("xl/worksheets/") and _LAST_CELL.search(archive.open(name).read(4096)):
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(last[1][::-1]))
                if columns * int(last[2]) > MAX_CELLS:
                    corner = (last[1] + last[2]).decode()
                    cause = f"a sheet reaches to {corner}, past the limit of {MAX_CELLS:,} cells"
                    raise unusable(file.name, cause, remedy)


def _sheet(file: File, workbook: CalamineWorkbook) -> CalamineSheet:
    names, wanted = workbook.sheet_names, file.options.sheet
    if wanted is not None:
        named = [name for name in names if fold(name) == fold(str(wanted))]
        if not named and isinstance(wanted, int) and 0 < abs(wanted) <= len(names):
            named = [names[wanted - (wanted > 0)]]
        if not named:
            raise unusable(file.name, f"there is no sheet {quoted(wanted)}", suggest(wanted, names))
        return _open(workbook, named[0])

    sheets = [_open(workbook, name) for name in names]
    tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1] or sheets[:1]
    if len(tables) > 1:
        tables = [sheet for sheet in tables if _has_label(file, sheet)] or tables
    if len(tables) != 1:
        cause = f"the sheets {listing(quoted(sheet.name) for sheet in tables)} could each be the table"
        raise unusable(file.name, cause, "Name one in `dataset.sheet`.")
    return tables[0]


def _open(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _has_label(file: File, sheet: CalamineSheet) -> bool:
    try:
        return fold(str(file.label)) in map(fold, layout.find(file, _head(file, sheet)).names)
    except InputError:
        return False


def _head(file: File, sheet: CalamineSheet) -> list[Record]:
    return list(islice(_records(file, sheet), layout.HEAD_ROWS))


def _records(file: File, sheet: CalamineSheet) -> Iterator[Record]:
    rows: Iterable[Iterable[object]] = sheet.iter_rows(preserve_errors=True) if sheet.height else ()
    for line, row in enumerate(rows, start=1):
        yield Record(line, [_text(cell, file.options.decimal or ".") for cell in row])


def _text(cell: object, decimal: str) -> str:
    if type(cell) is not float:
        return cell.value if isinstance(cell, CellError) else str(cell)
    text = repr(cell).removesuffix(".0")
    # A stored number is never in doubt, so keep 1.234 from looking like a thousand and more.
    return (text + "0" * (text[-4:-3] == "." and "e" not in text)).replace(".", decimal)
