"""Hashing a file, with proof that the hash is of the bytes that were read."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from imbgate.core.errors import input_error


class Stamp(NamedTuple):
    """Taken before a file is read."""

    path: Path
    state: tuple[int, ...] | None

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        try:
            found = path.stat()
        except OSError:
            return cls(path, None)
        return cls(path, (found.st_ino, found.st_size, found.st_mtime_ns))

    def sha256(self) -> str:
        """For after it is read."""
        if self == Stamp.of(self.path):
            with self.path.open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
            if self == Stamp.of(self.path):
                return digest
        raise input_error(
            self.path.name, "the file changed while it was read", "Run again once it is written."
        )
