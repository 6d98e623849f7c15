"""One file of any format, as a relation that DuckDB can select from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from arro3.core import RecordBatch

from imbgate.core.errors import unusable
from imbgate.core.wording import fold, quoted, tidy
from imbgate.formats import sql
from imbgate.spec.keys import Source

MAX_COLUMNS = 10_000


class File(NamedTuple):
    """All that it takes to open a part, here or on a worker."""

    path: Path
    name: str  # for messages
    options: Source
    label: str | int  # helps to find the header and the sheet


@dataclass
class Part:
    file: File
    names: list[str]
    relation: str  # its columns are c0, c1 and so on
    decimal: str | None = "."  # what to assume when no cell shows the decimal mark
    numeric: frozenset[int] = frozenset()  # columns that the format itself stores as numbers
    zoned: bool = False  # whether it stores times with a zone
    is_parquet: bool = False
    notes: list[str] = field(default_factory=list)
    repeats_header: str = "false"  # an SQL condition

    def __post_init__(self) -> None:
        refuse_width(self.file, len(self.names))
        self.unnamed = {index for index, name in enumerate(self.names) if not tidy(name)}
        self.names = [tidy(name) or f"column {index + 1}" for index, name in enumerate(self.names)]
        # Folders such as year=2024 hold a column that the files leave out.
        folders = dict(name.split("=", 1) for name in Path(self.file.name).parent.parts if "=" in name)
        self._constants = ""
        for name, value in folders.items():
            if fold(name) not in map(fold, self.names):
                value = unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "")
                self._constants += f", {sql.literal(value)} AS c{len(self.names)}"
                self.names.append(name)
        for name, times in Counter(self.names).items():
            if times > 1:
                first, second, *_ = (index + 1 for index, other in enumerate(self.names) if other == name)
                cause = f"columns {first} and {second} are both named {quoted(name)}"
                remedy = "Rename one. If that line is not the header, set `dataset.header`."
                raise unusable(self.file.name, cause, remedy)
        self._exact = {name: index for index, name in enumerate(self.names)}

    def find(self, name: str) -> list[int]:
        """The column of exactly this name, or else all that differ from it only in spelling."""
        if name in self._exact:
            return [self._exact[name]]
        return [index for index, other in enumerate(self.names) if fold(other) == fold(name)]

    def query(self, columns: str, clauses: str) -> str:
        source = f"(SELECT *{self._constants} FROM {self.relation})" if self._constants else self.relation
        return f"SELECT {columns} FROM {source} {clauses}"

    def select(self, columns: str, clauses: str = "", utc: bool = False) -> Iterator[RecordBatch]:
        try:
            yield from sql.stream(self.query(columns, clauses), utc or self.zoned)
        except sql.Rejected as error:
            raise unreadable(self.file, error) from None

    def locate(self, row: int) -> str:
        return f"{self.file.name}, row {row + 1}"


def refuse_width(file: File, columns: int) -> None:
    if columns > MAX_COLUMNS:
        cause = f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}"
        raise unusable(file.name, cause, "Keep the columns that matter, or gate the model's `predictions`.")


def unreadable(file: File, error: Exception) -> Exception:
    reason = str(error).replace(str(file.path.absolute()), file.name).rstrip(". ")[:300]
    return unusable(
        file.name, f"cannot read the file: {reason}", "Check that it is whole, or export it again."
    )
