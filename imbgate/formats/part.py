"""One file of any format, as a relation that DuckDB can select from."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from arro3.core import RecordBatch

from imbgate.core.errors import input_error
from imbgate.core.names import normalise, tidy
from imbgate.core.wording import quoted, suggest
from imbgate.formats import sql
from imbgate.formats.content import Content
from imbgate.formats.files import DataFile
from imbgate.formats.workspace import Rejected

MAX_COLUMNS = 10_000

_NUMERIC_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)")


class Dtype(NamedTuple):
    """A column's type in a DataFrame."""

    name: str  # pandas's, or "text", or "date" for objects of that class
    categories: tuple[Any, ...] = ()
    ordered: bool = False

    @classmethod
    def for_times(cls, unit: str | None, zone: str | None) -> "Dtype":
        return cls(f"datetime64[{unit}, {zone}]" if zone else f"datetime64[{unit}]")

    @property
    def is_time(self) -> bool:
        return self.name.startswith("date")


class Part:
    """As it stands, it serves a format that has types of its own. Others override what differs."""

    assumed_decimal: str | None = "."  # when no cell shows the decimal mark
    is_all_text = False  # the format cannot tell a blank from a cell such as "NA"
    repeats_header = "false"  # an SQL condition on a row

    def __init__(self, content: Content, names: list[str], relation: str, types: list[str]) -> None:
        """The relation's columns are c0, c1 and so on. `types` are DuckDB's, as the format stores them."""
        self.content, self.file, self.relation = content, content.file, relation
        refuse_width(self.file, len(names))
        self.notes: list[str] = []
        self.numeric = {index for index, name in enumerate(types) if _NUMERIC_TYPE.fullmatch(name)}
        self.unnamed = {index for index, name in enumerate(names) if not tidy(name)}
        self.names = [tidy(name) or f"column {index + 1}" for index, name in enumerate(names)]
        self._constants = []
        for name, value in _partition_values(self.file).items():
            if normalise(name) not in map(normalise, self.names):
                self._constants.append(f"{sql.literal(value)} AS c{len(self.names)}")
                self.names.append(name)
        _refuse_repeated_name(self.file, self.names)
        self._indexes = {name: index for index, name in enumerate(self.names)}

    def find(self, name: str) -> list[int]:
        """The column of exactly this name, or else all that differ from it only in spelling."""
        if name in self._indexes:
            return [self._indexes[name]]
        return [index for index, other in enumerate(self.names) if normalise(other) == normalise(name)]

    def index_of(self, name: str) -> int:
        """Where this part has a column of the dataset's first."""
        found = self.find(name)
        if len(found) != 1:
            cause = f"there is no column {quoted(name)}, as there is in the first file"
            raise input_error(self.file.name, cause, suggest(name, self.names))
        return found[0]

    def select(self, columns: list[str], clauses: str = "") -> Iterator[RecordBatch]:
        try:
            yield from self._stream(columns, clauses)
        except Rejected as error:
            raise self.content.unreadable(error) from None

    def _stream(self, columns: list[str], clauses: str) -> Iterator[RecordBatch]:
        source = self.relation
        if self._constants:
            source = f"(SELECT *, {', '.join(self._constants)} FROM {source})"
        return self.content.workspace.stream(f"SELECT {', '.join(columns)} FROM {source} {clauses}")

    def locate(self, row: int) -> str:
        """A row's place, for a message."""
        return f"{self.file.name}, row {row + 1}"

    def stored_dtypes(self) -> dict[str, Dtype]:
        """The types that pandas would restore from this format."""
        return {}


def describe(content: Content, relation: str) -> tuple[list[str], list[str]]:
    """The names and the types of a relation's columns."""
    described = content.workspace.rows(f"SELECT column_name, column_type FROM (DESCRIBE FROM {relation})")
    refuse_width(content.file, len(described))
    return [str(name) for name, _ in described], [str(kind) for _, kind in described]


def refuse_width(file: DataFile, columns: int) -> None:
    if columns > MAX_COLUMNS:
        cause = f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}"
        raise input_error(
            file.name, cause, "Keep the columns that matter, or gate the model's `predictions`."
        )


def _partition_values(file: DataFile) -> dict[str, str]:
    """Folders such as year=2024 hold a column that the files leave out."""
    folders = dict(name.split("=", 1) for name in Path(file.name).parent.parts if "=" in name)
    return {name: unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for name, value in folders.items()}


def _refuse_repeated_name(file: DataFile, names: list[str]) -> None:
    for name, times in Counter(names).items():
        if times > 1:
            first, second, *_ = (index + 1 for index, other in enumerate(names) if other == name)
            cause = f"columns {first} and {second} are both named {quoted(name)}"
            remedy = f"Rename one. If that line is not the header, set `{file.key}.header`."
            raise input_error(file.name, cause, remedy)
