"""The one way into a file: it is unpacked and, if it is text, decoded, before any format looks at it.

A file that needs neither is left where it is.
"""

import codecs
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, TextIO

from xopen import xopen

from imbgate.core.errors import InputError, input_error
from imbgate.formats.files import DataFile
from imbgate.formats.workspace import Workspace

MAX_DECODED_BYTES = 2 * 2**30
MAX_UNPACKED_BYTES = 2 * 2**30  # or, if that is more, the file's own size times the ratio
MAX_PACKING_RATIO = 100

_BLOCK_BYTES = 2**16  # stays in the processor's cache
_START_BYTES = 1024


@dataclass(frozen=True)
class Content:
    file: DataFile
    path: Path  # the file itself, or a temporary copy
    workspace: Workspace

    def start(self) -> bytes:
        """Enough to recognise a format by."""
        with self.path.open("rb") as stream:
            return stream.read(_START_BYTES)

    def end(self, size: int) -> bytes:
        with self.path.open("rb") as stream:
            stream.seek(max(self.path.stat().st_size - size, 0))
            return stream.read()

    def open_text(self) -> TextIO:
        """For decoded content. Line ends are left as they are."""
        return self.path.open(encoding="utf-8-sig", newline="")

    def unreadable(self, error: Exception) -> InputError:
        reason = str(error).replace(str(self.path.absolute()), self.file.name).rstrip(". ")[:300]
        remedy = "Check that it is whole, or export it again."
        return input_error(self.file.name, f"cannot read the file: {reason}", remedy)

    def unpacked(self) -> "Content":
        """DuckDB would unpack gzip itself, but it checks no checksum, and can lose a last line."""
        try:
            descriptor = os.open(self.path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        except OSError as error:
            raise self.unreadable(error) from None
        # A stream without a name makes xopen go by what the file holds, and not by its ending.
        with os.fdopen(descriptor, "rb") as packed, xopen(packed, "rb", threads=0) as stream:
            if stream is packed:
                return self
            copy = self.workspace.temporary_file()
            with copy.open("wb") as target:
                target.writelines(self._unpacked_blocks(stream))
        return replace(self, path=copy)

    def _unpacked_blocks(self, stream: BinaryIO) -> Iterator[bytes]:
        room = max(MAX_UNPACKED_BYTES, MAX_PACKING_RATIO * self.path.stat().st_size)
        while room >= 0:
            try:
                block = stream.read(_BLOCK_BYTES)
            except Exception as error:  # each kind of packing has errors of its own
                raise self.unreadable(error) from None
            if not block:
                return
            room -= len(block)
            yield block
        gigabytes = MAX_UNPACKED_BYTES // 2**30
        cause = f"it unpacks to over {gigabytes} GB, and over {MAX_PACKING_RATIO} times its size"
        raise input_error(self.file.name, cause, "If it really is a table, unpack it first.")

    def decoded(self) -> "Content":
        """As UTF-8."""
        named = self.file.options.encoding
        named = named and codecs.lookup(named).name
        if named in (None, "utf-8", "utf-8-sig") and self._is_utf8():
            return self
        if self.path.stat().st_size > MAX_DECODED_BYTES:
            cause = f"a text file over {MAX_DECODED_BYTES // 2**30} GB must be UTF-8"
            raise input_error(self.file.name, cause, "Export it again, or split it into parts.")

        from bs4.dammit import UnicodeDammit

        # A byte-order mark settles the encoding. Latin-1 fits any bytes, so it stands for "none of these".
        found = UnicodeDammit(
            self.path.read_bytes(),
            known_definite_encodings=[named] if named else [],
            user_encodings=["utf-8", "cp1252", "latin-1"],
        )
        fits = found.original_encoding == named if named else found.original_encoding != "latin-1"
        if not fits or found.unicode_markup is None:
            raise self.not_text()
        copy = self.workspace.temporary_file()
        copy.write_text(found.unicode_markup, encoding="utf-8", errors="replace", newline="")
        return replace(self, path=copy)

    def _is_utf8(self) -> bool:
        """Block by block, so that a file of any size takes little memory."""
        with self.path.open("rb") as stream:
            try:
                for _ in codecs.iterdecode(iter(lambda: stream.read(_BLOCK_BYTES), b""), "utf-8"):
                    pass
            except UnicodeDecodeError:
                return False
        return True

    def without_byte_order_mark(self) -> "Content":
        if not self.start().startswith(codecs.BOM_UTF8):
            return self
        copy = self.workspace.temporary_file()
        with self.path.open("rb") as source, copy.open("wb") as target:
            source.seek(len(codecs.BOM_UTF8))
            shutil.copyfileobj(source, target)
        return replace(self, path=copy)

    def not_text(self) -> InputError:
        cause = f"this is not {self.file.options.encoding or 'UTF-8, UTF-16 or Windows-1252'} text"
        remedy = "Set `dataset.encoding`, or export it as CSV, Parquet or a workbook."
        return input_error(self.file.name, cause, remedy)
