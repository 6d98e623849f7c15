"""Which step a long run is at."""

import sys
import time
from typing import Self

from imbgate.core.console import echo

_QUIET_SECONDS = 2  # a run that is over by then shows no progress
_LOG_SECONDS = 1  # between two lines of a log
_WIDTH = 78


class ProgressLine:
    """On a terminal, one line that is kept up to date. In a log, a plain line for each slow step."""

    def __init__(self) -> None:
        self.step: str | None = None
        self._shown: str | None = None
        self._shown_at = 0.0
        self._is_live, self._started = sys.stderr.isatty(), time.monotonic()

    def show(self) -> None:
        seconds = time.monotonic() - self._started
        if self.step is None or seconds < _QUIET_SECONDS:
            return
        line = f"imbgate: {self.step}, {seconds:.0f} s"
        if self._is_live:
            echo("\r" + line.ljust(_WIDTH)[:_WIDTH], err=True, newline=False)
        elif self.step != self._shown and seconds - self._shown_at >= _LOG_SECONDS:
            echo(line, err=True)
        else:
            return
        self._shown, self._shown_at = self.step, seconds

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_live and self._shown:
            echo("\r" + " " * _WIDTH + "\r", err=True, newline=False)
