"""What a run with `id` knows of single rows. It stays out of the four outputs, which get uploaded."""

import io
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from imbgate.core.arrays import Bools, Hashes

ErrorColumns = dict[str, list[Any]]  # those of errors.csv


class JudgedIds(NamedTuple):
    """What a later run needs to pair its rows with these, when some have come and gone."""

    positives: Hashes  # ascending
    caught: Bools
    false_alarms: Hashes  # ascending

    @property
    def digest(self) -> str:
        """Of the positives."""
        return sha256(self.positives.astype("<u8").tobytes()).hexdigest()[:32]

    def to_bytes(self) -> bytes:
        np.savez(stream := io.BytesIO(), **self._asdict())
        return stream.getvalue()

    @classmethod
    def read(cls, path: Path) -> "JudgedIds | None":
        try:
            with np.load(path, allow_pickle=False) as arrays:
                return cls(*(arrays[name] for name in cls._fields))
        except (OSError, ValueError, EOFError, KeyError, TypeError, BadZipFile):
            return None  # the comparison then says that it could not pair the rows


class IdData(NamedTuple):
    judged: JudgedIds
    errors: ErrorColumns
