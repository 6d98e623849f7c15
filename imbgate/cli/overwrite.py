"""A run first removes its outputs, so it must know by then that none of them is an input."""

import glob
import os
import re
from collections.abc import Collection
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path, PurePath

from imbgate.core.errors import input_error
from imbgate.report.folder import earlier_outputs, gate_folders
from imbgate.result.file_names import ID_FILES, OUTPUTS

_REMEDY = "Write to another folder."
_SPEC_CHARACTERS = 2**18
_COMMENT = re.compile(r"(?m)(^|\s)#.*")
_BETWEEN_VALUES = re.compile(r"""[\n"',{}\0]|: | #""")


def refuse_overwrite(spec: Path | None, out: Path, base: Path | None, gates: Collection[str] = ()) -> None:
    written = set(map(os.path.realpath, gate_folders(out, gates)))
    if base is not None and written.intersection(map(os.path.realpath, gate_folders(base))):
        raise input_error("--out", "this is also the `--base` folder, which must stay as it is", _REMEDY)
    if spec is None:
        return
    inputs = {os.path.realpath(path) for path in (spec, *_paths_named_like_outputs(spec))}
    for path in earlier_outputs(out, gates):
        if os.path.realpath(path) in inputs:
            raise input_error("--out", f"writing {path.name} there would replace an input", _REMEDY)


def _paths_named_like_outputs(spec: Path) -> list[Path]:
    """The spec may be broken, so its text is searched."""
    text = ""
    with suppress(OSError):
        if spec.is_file():
            with spec.open(encoding="utf-8", errors="replace") as stream:
                text = stream.read(_SPEC_CHARACTERS)
    paths = []
    for value in map(str.strip, _BETWEEN_VALUES.split(_COMMENT.sub("", text))):
        pattern = PurePath(value).name[:100]  # a long run of brackets is slow to match, and is no file's name
        if any(fnmatch(name, pattern) for name in (*OUTPUTS, *ID_FILES)):
            matches = glob.glob(value, root_dir=spec.parent, recursive=True)  # noqa: PTH207
            paths += [spec.parent / path for path in (value, *matches)]
    return paths
