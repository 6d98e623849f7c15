"""The output folder: it gets all the files of a run, or none."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from imbgate.core.errors import InputError, input_error
from imbgate.core.names import GATE_NAME
from imbgate.result.file_names import ERRORS, ID_FILES, IDS, OUTPUTS, REPORT, RESULTS

# How imbgate's own files start. A user's may have the same names.
_ERRORS_START = re.compile(rb"(\xef\xbb\xbf)?id,error,label(,score)?(,weight)?(,cost)?(,since_base)?\r?\n")
_IDS_START = re.compile(rb"PK.{28}positives\.npy", re.DOTALL)
_RESULTS_START = re.compile(rb'\{\s*"format": \d+,\s*"passed"')


def gate_folders(folder: Path, gates: Iterable[str] = ()) -> list[Path]:
    """The folder, and in it that of each of these gates and of those of the run that it holds."""
    names = list(gates)
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        names += filter(GATE_NAME.fullmatch, json.loads((folder / RESULTS).read_bytes())["gates"])
    return [folder, *(folder / name for name in dict.fromkeys(names))]


def earlier_outputs(folder: Path, gates: Iterable[str] = ()) -> list[Path]:
    """All that `clear` removes."""
    paths, listed = [], gate_folders(folder)
    for own in gate_folders(folder, gates):
        if own in listed or _starts_with(own / RESULTS, _RESULTS_START):
            paths += [own / name for name in OUTPUTS]
        if _starts_with(own / ERRORS, _ERRORS_START) or _starts_with(own / IDS, _IDS_START):
            paths += [own / name for name in ID_FILES]
    return paths


def _starts_with(path: Path, pattern: re.Pattern[bytes]) -> bool:
    with suppress(OSError), path.open("rb") as stream:
        return bool(pattern.match(stream.read(100)))
    return False


def clear(folder: Path, gates: Iterable[str] = ()) -> None:
    """Remove an earlier run's verdict, so that nothing can upload it as this run's."""
    try:
        paths = earlier_outputs(folder, gates)
        for path in reversed(paths):  # results.json names the gates, so theirs go first
            path.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(folder, error.strerror) from None
    for emptied in {path.parent for path in paths} - {folder}:
        with suppress(OSError):
            emptied.rmdir()
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not os.access(nearest, os.W_OK):
        raise _unwritable(folder, "Permission denied")


def write(contents: Mapping[Path, str | bytes], folder: Path, inputs: Collection[Path]) -> Path:
    """`contents` go by their paths within the folder. Returns the report's path."""
    gates = [name.parts[0] for name in contents if len(name.parts) > 1]
    files = {folder / name: content for name, content in contents.items()}
    earlier = earlier_outputs(folder, gates)
    if any(path.resolve() in inputs for path in (*files, *earlier)):
        raise input_error(str(folder), "writing there would replace an input", "Write to another folder.")
    for path in files.keys() - earlier:
        if path.exists():
            raise input_error(
                str(path),
                "this file is not imbgate's, and would be replaced",
                "Move it, or write to another folder.",
            )
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}.part") for path in files}
    clear(folder, gates)
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path].write_bytes(
                content.encode(errors="replace") if isinstance(content, str) else content
            )
        for path, draft in drafts.items():
            draft.replace(path)
    except BaseException as error:
        for path in (*drafts.values(), *files):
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
