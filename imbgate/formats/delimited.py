"""Delimited text: its delimiter and its records."""

import csv
import io
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import islice

from imbgate.core.errors import InputError, input_error
from imbgate.formats import header
from imbgate.formats.content import Content
from imbgate.formats.files import DataFile
from imbgate.formats.grid import MAX_LINE, Grid
from imbgate.formats.header import Line
from imbgate.formats.part import Part

_DELIMITERS = "\t;|, "  # the first wins a tie: "1,5;2,5" has two cells
_HEAD_CHARACTERS, _WIDE_HEAD_CHARACTERS = 2**17, 4 * MAX_LINE
_BACKSLASHED = re.compile(r'\\(["\\])')


def recognises(start: bytes) -> bool:
    return True


def open_part(content: Content) -> Part:
    file, head = content.file, _head(content)
    if "\0\0" in head[:1000] or head.count("\0", 0, 1000) > 100:
        raise content.not_text()
    delimiter = _delimiter(file, head)

    def every_line() -> Iterator[Line]:
        with content.open_text() as stream:
            backslashes = _has_backslashed_quotes(stream.read(_WIDE_HEAD_CHARACTERS), delimiter)
            stream.seek(0)
            texts = iter(lambda: stream.readline(MAX_LINE + 1), "")
            yield from _parse(file, texts, delimiter, backslashes, strict=True)

    grid = Grid(content, _first_lines(file, head, delimiter, header.HEAD_ROWS), every_line)
    if delimiter == ",":
        grid.assumed_decimal = "."
    if delimiter != " " and _skips_safely(head, grid.start) and _ends_whole(content, delimiter, grid.width):
        grid.read_in_place(delimiter)
    return grid


def _head(content: Content) -> str:
    """The start of the file, enough for a few rows."""
    with content.open_text() as stream:
        head = stream.read(_HEAD_CHARACTERS)
        if head.count("\n") <= 50:
            head += stream.read(_WIDE_HEAD_CHARACTERS - _HEAD_CHARACTERS)
    return head


def _skips_safely(head: str, skipped: int) -> bool:
    """DuckDB can lose every row, with no error, if the lines that it skips are unlike the data's."""
    lines = list(islice(io.StringIO(head, newline=""), skipped + 1))
    endings = {line[len(line.rstrip("\r\n")) :] for line in lines}
    titles, names = "".join(lines[:-2]), "".join(lines[-2:-1])
    return len(endings) == 1 and '"' not in titles and names.count('"') % 2 == 0


def _ends_whole(content: Content, delimiter: str, width: int) -> bool:
    """DuckDB drops a last line that is cut short or too long, if it lies across two of its buffers."""
    end = content.end(MAX_LINE)
    has_line_break = b"\n" in end[:-2] or b"\r" in end[:-2]
    unended = end[max(end.rfind(b"\n"), end.rfind(b"\r")) + 1 :]
    return has_line_break and (not unended or unended.count(delimiter.encode()) >= width - 1)


def _delimiter(file: DataFile, head: str) -> str:
    if given := file.options.delimiter:
        return "\t" if given in ("tab", "\\t") else given
    if declared := re.match(r'"?sep=([^"\r\n])"?[\r\n]', head, re.IGNORECASE):
        return declared[1]

    def regularity(delimiter: str) -> float:
        lines = _first_lines(file, head, delimiter, 60)
        widths = Counter(len(line.cells) for line in lines if header.count_filled(line.cells))
        rows = max((times for width, times in widths.items() if width > 1), default=0)
        # Spaces are in titles and in cells too, so they separate only when nothing else does.
        return rows / 3 if delimiter == " " else rows

    return max((found for found in _DELIMITERS if found in head), key=regularity, default=",")


def _first_lines(file: DataFile, head: str, delimiter: str, most: int) -> list[Line]:
    """Leniently, as the head may end anywhere and the delimiter may be the wrong one."""
    texts, backslashes = io.StringIO(head, newline=""), _has_backslashed_quotes(head, delimiter)
    with closing(_parse(file, texts, delimiter, backslashes, strict=False)) as lines:
        return list(islice(lines, most))


def _has_backslashed_quotes(text: str, delimiter: str) -> bool:
    """Spark and R write a quote within a cell as \\", where the standard doubles it."""
    cell_ends = rf"\r\n{re.escape(delimiter)}"
    return bool(re.search(rf'\\"([^"{cell_ends}]|"[{cell_ends}])', text))


def _parse(
    file: DataFile, texts: Iterable[str], delimiter: str, backslashes: bool, strict: bool
) -> Generator[Line, None, None]:
    def standard_lines() -> Iterator[str]:
        for number, text in enumerate(texts, start=1):
            if len(text) > MAX_LINE:
                raise _too_long(file, number)
            if delimiter == " ":
                text = text.strip(" \r\n").removeprefix("# ") + "\n"
            if backslashes:
                text = _BACKSLASHED.sub(lambda found: '""' if found[1] == '"' else "\\", text)
            yield text

    reader = csv.reader(standard_lines(), delimiter=delimiter, skipinitialspace=True, strict=strict)
    # This limit is the whole process's, so the caller gets its own back.
    callers_limit = csv.field_size_limit(MAX_LINE)
    number = 1
    try:
        for cells in reader:
            yield Line(number, cells)
            number = reader.line_num + 1
    except csv.Error:
        if strict:
            cause = "a quote is not closed where it should be"
            remedy = 'Check the quotes in this row. A quote inside a quoted cell is written twice: "".'
            raise input_error(f"{file.name}, line {number}", cause, remedy) from None
    finally:
        csv.field_size_limit(callers_limit)


def _too_long(file: DataFile, line: int) -> InputError:
    return input_error(f"{file.name}, line {line}", "a line is at most 1 MB", "Check that this is a table.")
