"""What a run holds open while it reads: one connection to DuckDB, and a temporary folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from arro3.core import RecordBatch, RecordBatchReader

from imbgate.core import scratch
from imbgate.core.threads import cores


class Rejected(Exception):
    """DuckDB could not read a file."""


class Workspace:
    def __init__(self) -> None:
        self._connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "temp_directory": "",
                "threads": cores(),
            }
        )
        self._connection.execute("SET GLOBAL TimeZone = 'UTC'")
        self._folder: TemporaryDirectory[str] | None = None
        self._numbers = count()

    def stream(self, query: str) -> Iterator[RecordBatch]:
        """The result in order, batch by batch, while DuckDB's threads read ahead."""
        with self._cursor() as cursor:
            yield from RecordBatchReader.from_arrow(cursor.sql(query))

    def rows(self, query: str) -> list[tuple[object, ...]]:
        with self._cursor() as cursor:
            return cursor.execute(query).fetchall()

    def temporary_file(self) -> Path:
        """A new path. What is written there lasts until `close`."""
        if self._folder is None:
            self._folder = TemporaryDirectory(
                prefix="imbgate-", dir=scratch.parent, ignore_cleanup_errors=True
            )
        return Path(self._folder.name, f"{next(self._numbers)}.tmp")

    def close(self) -> None:
        self._connection.close()
        if self._folder:
            self._folder.cleanup()

    @contextmanager
    def _cursor(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """A second query on the connection itself would end the first one's stream."""
        try:
            with self._connection.cursor() as cursor:
                yield cursor
        except Exception as error:
            # Arrow passes on a failure in mid-stream as a bare exception.
            if isinstance(error.__cause__, KeyboardInterrupt | SystemExit):
                raise error.__cause__ from None
            raise Rejected(str(error).partition("\n")[0]) from None
