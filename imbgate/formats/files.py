"""Finding a dataset's files."""

import glob
import os
import re
from pathlib import Path
from typing import NamedTuple

from imbgate.core.errors import Place, input_error
from imbgate.core.wording import did_you_mean, quoted
from imbgate.result.file_names import ID_FILES, IDS, RESULTS
from imbgate.spec.keys import DatasetSection

DVC_REMEDY = "Fetch the data with `dvc pull` first, and name the data file itself."

_NOT_DATA = {".md", ".yaml", ".yml", ".py", ".html", ".xml", ".crc", ".dvc", ".joblib", ".pkl", ".skops"}


class DataFile(NamedTuple):
    """All that it takes to open a part, here or on a worker."""

    path: Path
    name: str  # for messages
    options: DatasetSection
    label: str | int  # helps to find the header and the sheet
    key: str = "dataset"  # where the spec has the options, for messages


def find_files(path: Path, folder: Path, place: Place) -> dict[Path, str]:
    """The files that a path, a folder or a glob stands for, in order, each with a name for messages."""
    written = str(path.relative_to(folder) if path.is_relative_to(folder) else path)
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        return {path: path.name}
    if os.path.isdir(path):  # noqa: PTH112
        root, found = (
            path,
            [file for file in path.rglob("*") if _is_part(file.relative_to(path)) and not _is_output(file)],
        )
    else:
        root = folder
        found = [folder / name for name in glob.glob(written, root_dir=folder, recursive=True)]  # noqa: PTH207
    # Spark writes an empty file for a partition with no rows, and one called _SUCCESS.
    files = sorted((file for file in found if file.is_file() and file.stat().st_size), key=_natural_order)
    if files:
        return {
            file: str(file.relative_to(root)) if file.is_relative_to(root) else file.name for file in files
        }
    if os.path.exists(f"{path}.dvc"):  # noqa: PTH110
        raise input_error(
            place, f"{quoted(written)} is missing, and only its DVC pointer is there", DVC_REMEDY
        )
    remedy = "Paths start at the spec's folder."
    if os.path.isdir(path.parent):  # noqa: PTH112
        hint = did_you_mean(path.name, (neighbour.name for neighbour in path.parent.iterdir()))
        if hint:
            remedy = f"{hint} {remedy}"
    raise input_error(place, f"there is no data file at {quoted(written)}", remedy)


def _is_part(file: Path) -> bool:
    hidden = any(name.startswith((".", "_", "~$")) for name in file.parts)
    return (
        not hidden and file.suffix.lower() not in _NOT_DATA and file.stem.lower() not in ("readme", "license")
    )


def _is_output(file: Path) -> bool:
    """A run's output folder may lie inside the dataset's."""
    return file.name == RESULTS or (file.name in ID_FILES and file.with_name(IDS).exists())


def _natural_order(file: Path) -> list[str]:
    """part-2 comes before part-10."""
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"([0-9]+)", str(file))]
