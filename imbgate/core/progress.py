"""How long work says which step it is at."""

from collections.abc import Callable

Progress = Callable[[str], None]


def no_progress(step: str) -> None:
    """For callers that show none."""
