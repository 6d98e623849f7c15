"""All that the command prints goes through here, so that users' text stays text."""

import os
import re
import sys

import click

from imbgate.core.wording import printable

_VERDICT = re.compile(r"^(PASS|FAIL)\b")


def replace_closed_streams() -> None:
    """Otherwise the next file to be opened would take a closed stream's place, and get its output."""
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            _discard(descriptor)
            setattr(sys, name, os.fdopen(descriptor, "r" if name == "stdin" else "w", closefd=False))


def say(text: str, err: bool = False) -> OSError | None:
    """Print text that may hold users' words."""
    lines = (_coloured(_inert(printable(line))) for line in text.split("\n"))
    return echo("\n".join(lines), err)


def echo(text: str, err: bool = False, newline: bool = True) -> OSError | None:
    """Print text as it is. An error is returned, not raised: a closed pipe does not change a verdict."""
    stream = sys.stderr if err else sys.stdout
    encoding = stream.encoding or "utf-8"
    try:
        click.echo(text.encode(encoding, "backslashreplace").decode(encoding), err=err, nl=newline)
    except OSError as error:
        _discard(stream.fileno())  # or the flush at exit would fail too, and change the exit code
        return error
    return None


def _discard(descriptor: int) -> None:
    null = os.open(os.devnull, os.O_RDWR)
    if null != descriptor:
        os.dup2(null, descriptor)
        os.close(null)
    os.set_inheritable(descriptor, True)


def _inert(line: str) -> str:
    """CI runners obey `::` at the start of a line, and `##[` or `##vso[` anywhere in it."""
    line = re.sub(r"^(\s*):(?=:)", r"\1: ", line)
    return re.sub(r"##(?=\w*\[)", "## ", line)


def _coloured(line: str) -> str:
    return _VERDICT.sub(
        lambda word: click.style(word[0], "green" if word[0] == "PASS" else "red", bold=True), line
    )
