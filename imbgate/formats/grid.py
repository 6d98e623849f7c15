"""Rows of text cells, from a text file or a sheet, as a part.

DuckDB reads a regular text file in place. A sheet, and a file that DuckDB refuses for its mixed line
ends or ragged empty cells, is first written out as a regular one.
"""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from arro3.core import RecordBatch

from imbgate.core.errors import input_error
from imbgate.core.names import tidy
from imbgate.core.wording import count
from imbgate.formats import header, sql
from imbgate.formats.content import Content
from imbgate.formats.header import Line
from imbgate.formats.part import Part
from imbgate.formats.workspace import Rejected

MAX_LINE = 2**20

_HEADER_CELLS = 6  # enough to tell a repeated header from a row


class Grid(Part):
    assumed_decimal: str | None = None
    is_all_text = True

    def __init__(self, content: Content, head: list[Line], every_line: Callable[[], Iterator[Line]]) -> None:
        layout = header.find_layout(content.file, head)
        super().__init__(content, layout.names, relation="", types=[])
        self.notes, self.start, self.width = layout.notes, layout.start, len(layout.names)
        self._header, self._every_line, self._in_place = layout.header, every_line, False
        self.repeats_header = self._header_condition()

    def read_in_place(self, delimiter: str) -> None:
        self.relation = self._read_csv(
            self.content.path, f"delim={sql.literal(delimiter)}, skip={self.start}"
        )
        self._in_place = True

    def select(self, columns: list[str], clauses: str = "") -> Iterator[RecordBatch]:
        given = 0
        if self._in_place:
            with suppress(Rejected):
                for batch in self._stream(columns, clauses):
                    given += batch.num_rows
                    yield batch
                if given:  # no rows at all is DuckDB's other way to fail
                    return
            self._in_place, self.relation = False, ""
        if not self.relation:
            self.relation = self._rewrite()  # which either mends the file, or names the line at fault
        yield from _skipping(given, super().select(columns, clauses))

    def locate(self, row: int) -> str:
        place = super().locate(row)
        line = next(islice(self._rows(), row, None), None)
        return f"{place} (line {line.number})" if line else place

    def _header_condition(self) -> str:
        names = [tidy(name) for name in self._header or ()]
        named = [index for index, name in enumerate(names) if name]
        if not named or len(names) != self.width:
            return "false"
        named.sort(key=lambda index: -len(names[index]))
        padding = sql.literal(' "\ufeff')
        same = " AND ".join(
            f"lower(trim(c{index}, {padding})) = lower({sql.literal(names[index])})"
            for index in named[:_HEADER_CELLS]
        )
        # Most cells are shorter than the name or lack its letters, which spares them the comparison.
        first = next((index for index in self.find(str(self.file.label)) if index in named), named[0])
        signs = [f"strlen(c{first}) >= {len(names[first])}"]
        for letter in re.findall("[A-Za-z]", names[first])[:2]:
            signs.append(
                f"(contains(c{first}, '{letter.lower()}') OR contains(c{first}, '{letter.upper()}'))"
            )
        return f"CASE WHEN {' AND '.join(signs)} THEN coalesce({same}, false) ELSE false END"

    def _rows(self) -> Iterator[Line]:
        """The lines below the header, each as wide as the table."""
        width = self.width
        for line in islice(self._every_line(), self.start, None):
            number, cells = line
            if len(cells) == width:
                yield line
            elif len(cells) > width and not header.count_filled(cells[width:]):
                yield Line(number, cells[:width])
            elif not header.count_filled(cells) or cells == self._header:
                continue
            elif len(cells) < width and self.unnamed.issuperset(range(len(cells), width)):
                yield Line(number, cells + [""] * (width - len(cells)))
            else:
                cause = f"this row has {count(len(cells), 'cell')}, but the table has {width:,}"
                remedy = (
                    f"Fix the row, or set `{self.file.key}.delimiter` or "
                    f"`{self.file.key}.header` if they were misjudged."
                )
                raise input_error(f"{self.file.name}, line {number}", cause, remedy)

    def _rewrite(self) -> str:
        path = self.content.workspace.temporary_file()
        with path.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_ALL)
            writer.writerows(line.cells for line in self._rows())
        # Left to itself, DuckDB takes the first line break for the line ending, even one inside quotes.
        return self._read_csv(path, r"delim=',', new_line='\n'")

    def _read_csv(self, path: Path, dialect: str) -> str:
        # Every column is text here. DuckDB's own guess would round a late 0.7 in a column of whole numbers.
        columns = ", ".join(f"'c{index}': 'VARCHAR'" for index in range(self.width))
        return (
            f"read_csv({sql.path_literal(path)}, auto_detect=false, header=false, columns={{{columns}}}, "
            f"""{dialect}, quote='"', escape='"', strict_mode=true, compression='none', """
            f"hive_partitioning=false, max_line_size={MAX_LINE}, buffer_size={8 * MAX_LINE})"
        )


def _skipping(rows: int, batches: Iterator[RecordBatch]) -> Iterator[RecordBatch]:
    for batch in batches:
        if rows < batch.num_rows:
            yield batch.slice(rows) if rows else batch
        rows = max(rows - batch.num_rows, 0)
