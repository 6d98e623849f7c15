"""Delimited text. DuckDB reads a regular UTF-8 file in place; any other is first written out as one."""

from __future__ import annotations

import codecs
import csv
import gzip
import io
import re
import tempfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from arro3.core import RecordBatch
from charset_normalizer import from_bytes

from imbgate.data import layout, sql
from imbgate.data.layout import Record
from imbgate.data.part import File, Part, unreadable
from imbgate.errors import unusable
from imbgate.text import count

MAX_LINE = 2**20
MAX_REWRITE = 2 * 2**30
GZIP = b"\x1f\x8b"

_HEAD_BYTES = 4 * MAX_LINE
_DELIMITERS = "\t;|, "  # the first wins a tie: "1,5;2,5" has two cells
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "ascii"]


class Grid(Part):
    """Rows of text cells, from a text file or a sheet."""

    def __init__(self, file: File, head: list[Record], records: Callable[[], Iterator[Record]]) -> None:
        self._records, self._layout = records, layout.find(file, head)
        self._in_place = False
        super().__init__(file, self._layout.names, "", decimal=None, notes=self._layout.notes)

    def read_in_place(self, delimiter: str, compression: str) -> None:
        self.relation = self._read_csv(self.file.path, delimiter, self._layout.start, compression)
        self._in_place = True

    def select(self, columns: str, clauses: str = "", utc: bool = False) -> Iterator[RecordBatch]:
        done = 0
        if self._in_place:
            try:
                for batch in sql.stream(f"SELECT {columns} FROM {self.relation} {clauses}", utc):
                    done += batch.num_rows
                    yield batch
                return
            except sql.Rejected:
                # Rewriting either mends the file, as with mixed line ends, or names the line at fault.
                self._in_place, self.relation = False, ""
        self.relation = self.relation or self._rewrite()
        for batch in super().select(columns, clauses, utc):
            if done < batch.num_rows:
                yield batch.slice(done) if done else batch
            done = max(done - batch.num_rows, 0)

    def repeats_header(self, columns: list[int]) -> str:
        header = self._layout.header
        if not header or len(header) != len(self.names):
            return "false"
        names = {index: (header[index], "\ufeff" + header[index]) for index in columns if header[index]}
        tests = [
            f"c{index} IN ({', '.join(map(sql.literal, spellings))})" for index, spellings in names.items()
        ]
        return f"coalesce({' AND '.join(tests[:3])}, false)" if tests else "false"

    def locate(self, row: int) -> str:
        record = next(islice(self._rows(), row, None), None)
        return super().locate(row) + (f" (line {record.line})" if record else "")

    def _rows(self) -> Iterator[Record]:
        width, header = len(self.names), self._layout.header
        for record in islice(self._records(), self._layout.start, None):
            line, cells = record
            if len(cells) == width:
                yield record
            elif len(cells) > width and not layout.filled(cells[width:]):
                yield Record(line, cells[:width])
            elif layout.filled(cells) and cells != header:
                if not self.unnamed.issuperset(range(len(cells), width)) or len(cells) > width:
                    cause = f"this row has {count(len(cells), 'cell')}, but the table has {count(width, 'column')}"
                    remedy = (
                        "Fix the row, or set `dataset.delimiter` or `dataset.header` if they were misjudged."
                    )
                    raise unusable(f"{self.file.name}, line {line}", cause, remedy)
                yield Record(line, cells + [""] * (width - len(cells)))

    def _rewrite(self) -> str:
        self._scratch = tempfile.TemporaryDirectory(prefix="imbgate-")
        path = Path(self._scratch.name, "part.csv")
        with path.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows(record.cells for record in self._rows())
        return self._read_csv(path, ",", 0, "none")

    def _read_csv(self, path: Path, delimiter: str, skip: int, compression: str) -> str:
        # Every column is text here. DuckDB's own guess would round a late 0.7 in a column of whole numbers.
        columns = ", ".join(f"'c{index}': 'VARCHAR'" for index in range(len(self.names)))
        return (
            f"read_csv({sql.path_literal(path)}, auto_detect=false, header=false, columns={{{columns}}}, "
            f"""delim={sql.literal(delimiter)}, quote='"', escape='"', skip={skip}, strict_mode=true, """
            f"max_line_size={MAX_LINE}, buffer_size={8 * MAX_LINE}, compression='{compression}', "
            "hive_partitioning=false)"
        )


def read_bytes(file: File, most: int) -> bytes:
    try:
        with file.path.open("rb") as stream:
            return (gzip.open(stream) if stream.peek(2)[:2] == GZIP else stream).read(most)
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable(file, error) from None


def open_text(file: File, gzipped: bool) -> Part:
    text, encoding = _decode(file, _head(file))
    _refuse_long_lines(file, text)
    delimiter = _delimiter(file, text)
    head = list(islice(_records(file, text, delimiter, strict=False), layout.HEAD_ROWS))

    def records() -> Iterator[Record]:
        content = read_bytes(file, MAX_REWRITE + 1)
        if len(content) > MAX_REWRITE:
            cause = (
                f"a file over {MAX_REWRITE // 2**30} GB must be UTF-8, with equal line ends and no ragged row"
            )
            raise unusable(file.name, cause, "Export it again, or split it into parts.")
        return _records(file, _decode(file, content)[0], delimiter, strict=True)

    grid = Grid(file, head, records)
    grid.decimal = "." if delimiter == "," else None
    # DuckDB keeps the quotes of a cell that is padded by more than one space.
    if encoding in ("utf-8", "utf-8-sig", "ascii") and delimiter != " " and '  "' not in text[: 2**16]:
        grid.read_in_place(delimiter, "gzip" if gzipped else "none")
    return grid


def _head(file: File) -> bytes:
    """The start of the file, enough for a few rows, ending between two characters in any encoding."""
    for size in (2**17, _HEAD_BYTES):
        head = read_bytes(file, size)
        if len(head) < size:
            return head
        if head.count(b"\n") > 50:
            break
    end = len(head)
    while end and max(head[end - 2 : end]) >= 0x80:
        end -= 2
    return head[:end]


def _decode(file: File, content: bytes) -> tuple[str, str]:
    allowed = [file.options.encoding] if file.options.encoding else _ENCODINGS
    match = from_bytes(content, cp_isolation=allowed, preemptive_behaviour=False, threshold=1e9).best()
    if match is None or "\0\0" in (text := str(match))[:1000] or text.count("\0", 0, 1000) > 100:
        cause = f"this is not {file.options.encoding or 'UTF-8, UTF-16 or Windows-1252'} text"
        raise unusable(
            file.name, cause, "Set `dataset.encoding`, or export it as CSV, Parquet or a workbook."
        )
    return text.removeprefix("\ufeff"), codecs.lookup(match.encoding).name


def _refuse_long_lines(file: File, text: str) -> None:
    for number, line in enumerate(text.splitlines() if len(text) > MAX_LINE else (), start=1):
        if len(line) > MAX_LINE:
            raise unusable(
                f"{file.name}, line {number}", "a line is at most 1 MB", "Check that this is a table."
            )


def _delimiter(file: File, text: str) -> str:
    if given := file.options.delimiter:
        return "\t" if given in ("tab", "\\t") else given
    if declared := re.match(r'"?sep=([^"\r\n])"?[\r\n]', text, re.IGNORECASE):
        return declared[1]

    def regularity(delimiter: str) -> float:
        head = islice(_records(file, text, delimiter, strict=False), 60)
        widths = Counter(len(cells) for _, cells in head if layout.filled(cells))
        rows = max((times for width, times in widths.items() if width > 1), default=0)
        # Spaces are in titles and in cells too, so they separate only when nothing else does.
        return rows / (3 if delimiter == " " else 1)

    return max([found for found in _DELIMITERS if found in text] or ",", key=regularity)


def _records(file: File, text: str, delimiter: str, strict: bool) -> Iterator[Record]:
    lines: Iterator[str] = io.StringIO(text, newline="")
    if delimiter == " ":
        lines = (line.strip(" \r\n") + "\n" for line in lines)
    backslashed = re.search(rf'\\"[^"\r\n{re.escape(delimiter)}]', text[:_HEAD_BYTES])
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        skipinitialspace=True,
        strict=strict,
        escapechar="\\" if backslashed else None,
    )
    line = 1
    try:
        for cells in reader:
            yield Record(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            cause = (
                "a line is at most 1 MB"
                if "limit" in str(error)
                else "a quote is not closed where it should be"
            )
            remedy = 'Check the quotes in this row. A quote inside a quoted cell is written twice: "".'
            raise unusable(f"{file.name}, line {line}", cause, remedy) from None
