"""Annotations and the job summary. Outside GitHub Actions, nothing here does anything."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from imbgate.core import console
from imbgate.core.errors import Place, Problem
from imbgate.core.wording import printable

if TYPE_CHECKING:
    from imbgate.result.overview import Overview
    from imbgate.result.record import Record

_MOST_ANNOTATIONS = 10  # GitHub shows no more for one step
_SUMMARY_CHARACTERS = 200_000  # it drops a summary of over 1 MiB


def _active() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


@contextmanager
def commands_stopped() -> Iterator[None]:
    """A model's code and its libraries print column names as they are, which the runner must not obey."""
    if not _active():
        yield
        return
    token, errors = os.urandom(16).hex(), os.dup(2)
    console.echo(f"::stop-commands::{token}")
    os.dup2(1, 2)  # the runner reads two streams in any order, so there is only one until commands resume
    try:
        yield
    finally:
        sys.stderr.flush()
        os.dup2(errors, 2)
        os.close(errors)
        console.echo(f"\n::{token}::")


def report_result(result: Record | Overview, spec: Path) -> None:
    if not _active():
        return
    from imbgate.report import markdown, sentences

    for prefix, check in sentences.failures(result)[:_MOST_ANNOTATIONS]:
        annotate(
            "error", prefix + check.message, f"imbgate {prefix}{check.id}", Place(str(spec), check.line or 1)
        )
    _summarise(markdown.render(result))


def report_problems(problems: Sequence[Problem]) -> None:
    if not _active():
        return
    from imbgate.report import markdown

    for problem in problems[:_MOST_ANNOTATIONS]:
        annotate("error", str(problem), place=problem.place if isinstance(problem.place, Place) else None)
    lines = "".join(f"- {markdown.text(str(problem))}\n" for problem in problems)
    _summarise(f"## ⚠️ The gate could not run\n\n{lines}")


def annotate(level: str, message: str, title: str = "imbgate", place: Place | None = None) -> None:
    properties = {"title": title}
    if place and place.line:
        file, root = Path(place.file).resolve(), Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
        properties |= {
            "file": (file.relative_to(root) if file.is_relative_to(root) else file).as_posix(),
            "line": str(place.line),
        }
    written = ",".join(
        f"{key}={_escape(value).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items()
    )
    console.echo(f"::{level} {written}::{_escape(message)}")


def _escape(text: str) -> str:
    return printable(text).replace("%", "%25").replace("##[", "## [")


def _summarise(markdown: str) -> None:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with suppress(OSError), Path(path).open("a", encoding="utf-8", errors="replace") as stream:
            stream.write(markdown[:_SUMMARY_CHARACTERS] + "\n")


def set_outputs(outputs: dict[str, str]) -> None:
    delimiter = os.urandom(16).hex()
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as stream:
        stream.writelines(f"{name}<<{delimiter}\n{value}\n{delimiter}\n" for name, value in outputs.items())
