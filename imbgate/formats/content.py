"""The one way into a file: it is unpacked and, if it is text, decoded, before any format looks at it.

A file that needs neither is left where it is.
"""

import codecs
import shutil
from collections.abc import Iterator
from contextlib import suppress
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
# By their first bytes. xopen also knows bz2 and xz, but Python's readers of those end early, with no
# error, at a later stream that is damaged or padded.
_PACKINGS = {b"\x1f\x8b": "gz", b"\x28\xb5\x2f\xfd": "zst"}


@dataclass(frozen=True)
class Content:
    file: DataFile
    path: Path  # the file itself, or a temporary copy
    workspace: Workspace

    def start(self) -> bytes:
        """Enough to recognise a format by."""
        try:
            with self.path.open("rb") as stream:
                return stream.read(_START_BYTES)
        except OSError as error:
            raise self.unreadable(error) from None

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
        start = self.start()
        packing = next((name for magic, name in _PACKINGS.items() if start.startswith(magic)), None)
        if packing is None:
            return self
        copy = self.workspace.temporary_file()
        with xopen(self.path, "rb", format=packing, threads=0) as stream, copy.open("wb") as target:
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
        if named is None and self.start().startswith(codecs.BOM_UTF8):
            named = "utf-8"
        if codecs.lookup(named or "utf-8").name in ("utf-8", "utf-8-sig") and self._is_utf8():
            return self
        if self.path.stat().st_size > MAX_DECODED_BYTES:
            cause = f"a text file over {MAX_DECODED_BYTES // 2**30} GB must be UTF-8"
            raise input_error(self.file.name, cause, "Export it again, or split it into parts.")
        text = _decode(self.path.read_bytes(), named)
        if text is None:
            raise self.not_text()
        copy = self.workspace.temporary_file()
        copy.write_text(text, encoding="utf-8", errors="replace", newline="")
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
        remedy = f"Set `{self.file.key}.encoding`, or export it as CSV, Parquet or a workbook."
        return input_error(self.file.name, cause, remedy)


def _decode(data: bytes, encoding: str | None) -> str | None:
    if encoding:
        with suppress(UnicodeError):
            return data.decode(encoding)
        return None
    from bs4.dammit import UnicodeDammit

    # Latin-1 fits any bytes, so it stands for "none of these", and keeps the library from guessing.
    found = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"])
    return None if found.original_encoding == "latin-1" else found.unicode_markup
