"""Rows of text cells, from a text file or a sheet, as a part.

DuckDB reads a regular UTF-8 file in place. Anything else is first written out as one.
"""

import csv
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from arro3.core import RecordBatch

from imbgate.core.errors import unusable
from imbgate.core.wording import count, tidy
from imbgate.formats import header as layout
from imbgate.formats import sql
from imbgate.formats.header import Record
from imbgate.formats.part import File, Part

MAX_LINE = 2**20

_HEADER_CELLS = 6  # enough to tell a repeated header from a row


class Grid(Part):
    def __init__(self, file: File, head: list[Record], records: Callable[[], Iterator[Record]]) -> None:
        self._records, self._layout = records, layout.find(file, head)
        self._in_place = False
        super().__init__(file, self._layout.names, "", decimal=None, notes=self._layout.notes)
        self.start, self.width = self._layout.start, len(self._layout.names)
        self.repeats_header = self._header_test()

    def read_in_place(self, delimiter: str, compression: str) -> None:
        self.relation = self._read_csv(
            self.file.path, f"delim={sql.literal(delimiter)}, skip={self.start}, compression='{compression}'"
        )
        self._in_place = True

    def select(self, columns: str, clauses: str = "", utc: bool = False) -> Iterator[RecordBatch]:
        done = 0
        if self._in_place:
            with suppress(sql.Rejected):
                for batch in sql.stream(self.query(columns, clauses), utc):
                    done += batch.num_rows
                    yield batch
                if done:
                    return
            # Rewriting either mends the file, as with mixed line ends, or names the line at fault.
            # No rows at all is DuckDB's other way to fail.
            self._in_place, self.relation = False, ""
        self.relation = self.relation or self._rewrite()
        for batch in super().select(columns, clauses, utc):
            if done < batch.num_rows:
                yield batch.slice(done) if done else batch
            done = max(done - batch.num_rows, 0)

    def _header_test(self) -> str:
        header = [tidy(name) for name in self._layout.header or ()]
        named = sorted(
            (index for index, name in enumerate(header) if name), key=lambda index: -len(header[index])
        )
        if not named or len(header) != self.width:
            return "false"
        padding = sql.literal(' "\ufeff')
        same = " AND ".join(
            f"lower(trim(c{index}, {padding})) = lower({sql.literal(header[index])})"
            for index in named[:_HEADER_CELLS]
        )
        # A label's cells are mostly shorter than its name, which spares nearly every row the comparison.
        first = next((index for index in self.find(str(self.file.label)) if index in named), named[0])
        return (
            f"CASE WHEN strlen(c{first}) >= {len(header[first])} THEN coalesce({same}, false) ELSE false END"
        )

    def locate(self, row: int) -> str:
        record = next(islice(self._rows(), row, None), None)
        return super().locate(row) + (f" (line {record.line})" if record else "")

    def _rows(self) -> Iterator[Record]:
        width, header = self.width, self._layout.header
        for record in islice(self._records(), self.start, None):
            line, cells = record
            if len(cells) == width:
                yield record
            elif len(cells) > width and not layout.filled(cells[width:]):
                yield Record(line, cells[:width])
            elif layout.filled(cells) and cells != header:
                if not self.unnamed.issuperset(range(len(cells), width)) or len(cells) > width:
                    cause = f"this row has {count(len(cells), 'cell')}, but the table has {width:,}"
                    remedy = (
                        "Fix the row, or set `dataset.delimiter` or `dataset.header` if they were misjudged."
                    )
                    raise unusable(f"{self.file.name}, line {line}", cause, remedy)
                yield Record(line, cells + [""] * (width - len(cells)))

    def _rewrite(self) -> str:
        self._scratch = tempfile.TemporaryDirectory(prefix="imbgate-")
        path = Path(self._scratch.name, "part.csv")
        with path.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_ALL)
            writer.writerows(record.cells for record in self._rows())
        # Left to itself, DuckDB takes the first line break for the line ending, even one inside quotes.
        return self._read_csv(path, r"delim=',', new_line='\n'")

    def _read_csv(self, path: Path, dialect: str) -> str:
        # Every column is text here. DuckDB's own guess would round a late 0.7 in a column of whole numbers.
        columns = ", ".join(f"'c{index}': 'VARCHAR'" for index in range(self.width))
        return (
            f"read_csv({sql.path_literal(path)}, auto_detect=false, header=false, columns={{{columns}}}, "
            f"""{dialect}, quote='"', escape='"', strict_mode=true, hive_partitioning=false, """
            f"max_line_size={MAX_LINE}, buffer_size={8 * MAX_LINE})"
        )
