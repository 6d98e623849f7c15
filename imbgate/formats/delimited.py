"""Delimited text: its encoding, its delimiter and its records."""

from __future__ import annotations

import codecs
import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from charset_normalizer import from_bytes

from imbgate.core.errors import InputError, unusable
from imbgate.formats import header as layout
from imbgate.formats.grid import MAX_LINE, Grid
from imbgate.formats.header import Record
from imbgate.formats.part import File, Part, unreadable

MAX_REWRITE = 2 * 2**30
GZIP = b"\x1f\x8b"

_HEAD_BYTES = 4 * MAX_LINE
_DELIMITERS = "\t;|, "  # the first wins a tie: "1,5;2,5" has two cells
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "ascii"]


def _blocks(file: File, size: int) -> Iterator[bytes]:
    try:
        with file.path.open("rb") as stream:
            source = gzip.open(stream) if stream.peek(2)[:2] == GZIP else stream  # noqa: SIM115
            while block := source.read(size):
                yield block
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable(file, error) from None


def read_bytes(file: File, most: int) -> bytes:
    return next(_blocks(file, most), b"")


def _whole(file: File) -> bytes:
    """All of the file, unless it shows on the way that it is past a limit."""
    blocks: list[bytes] = []
    for block in _blocks(file, _HEAD_BYTES):
        if len(block) == _HEAD_BYTES and b"\n" not in block and b"\r" not in block:
            raise _too_long(file, 1 + sum(earlier.count(b"\n") for earlier in blocks))
        blocks.append(block)
        if len(blocks) * _HEAD_BYTES > MAX_REWRITE:
            cause = (
                f"a file over {MAX_REWRITE // 2**30} GB must be UTF-8, with equal line ends and no ragged row"
            )
            raise unusable(file.name, cause, "Export it again, or split it into parts.")
    return b"".join(blocks)


def open_text(file: File, gzipped: bool) -> Part:
    text, encoding = _decode(file, _head(file))
    _refuse_long_lines(file, text)
    delimiter = _delimiter(file, text)
    head = list(islice(_records(file, text, delimiter, strict=False), layout.HEAD_ROWS))

    def records() -> Iterator[Record]:
        return _records(file, _decode(file, _whole(file))[0], delimiter, strict=True)

    grid = Grid(file, head, records)
    grid.decimal = "." if delimiter == "," else None
    regular = (
        encoding in ("utf-8", "utf-8-sig", "ascii") and delimiter != " " and _skips_safely(text, grid.start)
    )
    if regular and (gzipped or _ends_whole(file, delimiter, grid.width)):
        grid.read_in_place(delimiter, "gzip" if gzipped else "none")
    return grid


def _skips_safely(text: str, records: int) -> bool:
    """DuckDB can lose every row, with no error, if the lines that it skips are unlike the data's."""
    lines = list(islice(io.StringIO(text, newline=""), records + 1))
    endings = {line[len(line.rstrip("\r\n")) :] for line in lines}
    titles, header = lines[:-2], lines[-2:-1]
    return len(endings) == 1 and '"' not in "".join(titles) and "".join(header).count('"') % 2 == 0


def _ends_whole(file: File, delimiter: str, width: int) -> bool:
    """DuckDB drops a last line that is cut short or too long, if it lies across two of its buffers."""
    with file.path.open("rb") as stream:
        stream.seek(max(file.path.stat().st_size - MAX_LINE, 0))
        tail = stream.read()
    unended = tail[max(tail.rfind(b"\n"), tail.rfind(b"\r")) + 1 :]
    has_break = b"\n" in tail[:-2] or b"\r" in tail[:-2]
    return has_break and (not unended or unended.count(delimiter.encode()) >= width - 1)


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
            raise _too_long(file, number)


def _too_long(file: File, line: int) -> InputError:
    return unusable(f"{file.name}, line {line}", "a line is at most 1 MB", "Check that this is a table.")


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
        lines = (line.strip(" \r\n").removeprefix("# ") + "\n" for line in lines)
    # Spark and R write a quote within a cell as \", where the standard doubles it.
    ends = rf"\r\n{re.escape(delimiter)}"
    if re.search(rf'\\"([^"{ends}]|"[{ends}])', text[:_HEAD_BYTES]):
        lines = (line.replace("\\\\", "\0\0").replace('\\"', '""').replace("\0\0", "\\") for line in lines)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield Record(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        if strict and "limit" in str(error) and reader.line_num == line:
            raise _too_long(file, line) from None
        if strict:
            cause = "a quote is not closed where it should be"
            remedy = 'Check the quotes in this row. A quote inside a quoted cell is written twice: "".'
            raise unusable(f"{file.name}, line {line}", cause, remedy) from None
