"""The output folder: it gets all four files of a run, or none."""

from __future__ import annotations

import json
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from imbgate.core.errors import InputError, input_error

if TYPE_CHECKING:
    from imbgate.result.plot_data import PlotData
    from imbgate.result.record import Record

REPORT, SUMMARY, JUNIT, RESULTS = OUTPUTS = ("report.html", "summary.md", "junit.xml", "results.json")


def clear(folder: Path) -> None:
    """Remove an earlier run's verdict, so that nothing can upload it as this run's."""
    try:
        for name in reversed(OUTPUTS):
            (folder / name).unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(folder, error.strerror) from None
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not os.access(nearest, os.W_OK):
        raise _unwritable(folder, "Permission denied")


def write(result: Record, plots: PlotData | None, folder: Path, inputs: Collection[Path]) -> Path:
    from imbgate.report import html, junit, markdown

    if any((folder / name).resolve() in inputs for name in OUTPUTS):
        raise input_error(str(folder), "writing there would replace an input", "Write to another folder.")
    contents = {
        REPORT: html.render(result, plots),
        SUMMARY: markdown.render(result),
        JUNIT: junit.render(result),
        RESULTS: json.dumps(result.to_dict(), indent=2, ensure_ascii=False, allow_nan=False) + "\n",
    }
    drafts = {name: folder / f".{name}.{os.getpid()}.part" for name in contents}
    clear(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, draft in drafts.items():
            draft.write_text(contents[name], encoding="utf-8", errors="replace", newline="\n")
        for name, draft in drafts.items():
            draft.replace(folder / name)
    except BaseException as error:
        for path in (*drafts.values(), *(folder / name for name in OUTPUTS)):
            with suppress(OSError):
                path.unlink()
        if isinstance(error, OSError):
            raise _unwritable(folder, error.strerror) from None
        raise
    return folder / REPORT


def _unwritable(folder: Path, reason: str | None) -> InputError:
    return input_error(
        str(folder), f"cannot write the outputs here: {reason}", "Free some space, or choose another folder."
    )
