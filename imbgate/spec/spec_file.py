"""Where a spec came from."""

import os
from pathlib import Path
from typing import NamedTuple

from imbgate.core.errors import Place

Key = tuple[str | int, ...]  # a path into the spec, as in ("gate", "max_drop", "recall")


class SpecFile(NamedTuple):
    name: str
    folder: Path  # where its paths start
    places: dict[Key, Place]
    gate: str | None = None  # which of its `gates`

    def at(self, *key: str | int) -> Place:
        """The place of a key, or of its nearest parent that was written out."""
        while key and key not in self.places:
            key = key[:-1]
        return self.places.get(key, Place(self.name))

    def path(self, written: str) -> Path:
        # The spec is UTF-8, and so are file names, whatever the locale claims.
        return self.folder / os.fsdecode(written.encode(errors="surrogateescape"))
