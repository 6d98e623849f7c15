"""All that the command prints goes through here, so that users' text stays text."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

import click

from imbgate.core.wording import printable

_VERDICT = re.compile(r"^(PASS|FAIL)\b")
_QUIET_SECONDS = 2  # a run that is over by then shows no progress


def say(text: str, err: bool = False) -> None:
    lines = (_coloured(_inert(printable(line))) for line in text.split("\n"))
    echo("\n".join(lines), err)


def echo(text: str, err: bool = False, newline: bool = True) -> None:
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    with suppress(OSError):  # a closed pipe does not change the verdict
        click.echo(text.encode(encoding, "backslashreplace").decode(encoding), err=err, nl=newline)


def _inert(line: str) -> str:
    """CI runners obey `::` at the start of a line, and `##[` or `##vso[` anywhere in it."""
    return re.sub(r"##(?=\w*\[)", "## ", re.sub(r"^(\s*):(?=:)", r"\1: ", line))


def _coloured(line: str) -> str:
    return _VERDICT.sub(
        lambda word: click.style(word[0], "green" if word[0] == "PASS" else "red", bold=True), line
    )


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """On a terminal, one line that is kept up to date. In a log, a plain line for each step."""
    live, started, done = sys.stderr.isatty(), time.monotonic(), Event()
    steps: list[str] = []

    def watch() -> None:
        shown = None
        done.wait(_QUIET_SECONDS)
        while not done.is_set():
            if steps and (live or steps[-1] != shown):
                shown = steps[-1]
                line = f"imbgate: {shown}, {time.monotonic() - started:.0f} s"
                echo(f"\r{line:<78.78}" if live else line, err=True, newline=not live)
            done.wait(0.25)
        if live and shown:
            echo(f"\r{'':78}\r", err=True, newline=False)

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield steps.append
    finally:
        done.set()
        watcher.join()
