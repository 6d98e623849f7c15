"""The connection to DuckDB. Users' column names never reach it: columns go by their position."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from arro3.core import RecordBatch, RecordBatchReader

from imbgate.core.threads import cores

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    "threads": cores(),
}


class Rejected(Exception):
    """DuckDB could not read a file."""


def literal(text: str) -> str:
    return "'" + text.replace("\0", "").replace("'", "''") + "'"


def path_literal(path: Path) -> str:
    """DuckDB takes every path as a pattern, and as UTF-8 whatever the locale."""
    return literal(glob.escape(os.fsencode(path.absolute()).decode(errors="replace")))


@contextmanager
def _connection(utc: bool = False) -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        with duckdb.connect(config=_SETTINGS) as connection:
            connection.execute("SET enable_progress_bar = false" + "; SET TimeZone = 'UTC'" * utc)
            yield connection
    except Exception as error:
        # Arrow passes on a failure in mid-stream as a bare exception.
        if isinstance(error.__cause__, KeyboardInterrupt | SystemExit):
            raise error.__cause__ from None
        raise Rejected(str(error).partition("\n")[0]) from None


def stream(query: str, utc: bool = False) -> Iterator[RecordBatch]:
    """The result in order, batch by batch, while DuckDB's threads read ahead."""
    with _connection(utc) as connection:
        yield from RecordBatchReader.from_arrow(connection.sql(query))


def rows(query: str) -> list[tuple[object, ...]]:
    with _connection() as connection:
        return connection.execute(query).fetchall()
