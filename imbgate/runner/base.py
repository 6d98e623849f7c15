"""The base run that a gate is to be compared with."""

from pathlib import Path
from typing import NamedTuple


class BaseRun(NamedTuple):
    folder: Path | None = None
    # The action finds the base itself, so there a base that is no use is noted, and is no error.
    is_optional: bool = False
    why_absent: str | None = None


def absence_note(reason: str) -> str:
    return f"The base run is absent: {reason}."
