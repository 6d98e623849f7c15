"""Finding a dataset's files, and opening each by what it holds, whatever its ending."""

import glob
import os
import re
from pathlib import Path

from imbgate.core.errors import Place, unusable
from imbgate.core.wording import quoted, suggest
from imbgate.formats import delimited, sql
from imbgate.formats.part import File, Part, refuse_width, unreadable

_NOT_DATA = {".md", ".yaml", ".yml", ".py", ".html", ".xml", ".crc", ".dvc", ".joblib", ".pkl", ".skops"}
_NUMERIC_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DVC = "Fetch the data with `dvc pull` first, and name the data file itself."


def find(path: Path, folder: Path, place: Place) -> dict[Path, str]:
    """The files that a path, a folder or a glob stands for, in order, each with a name for messages."""
    written = str(path.relative_to(folder) if path.is_relative_to(folder) else path)
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        return {path: path.name}
    if os.path.isdir(path):  # noqa: PTH112
        root, found = path, [file for file in path.rglob("*") if _is_part(file.relative_to(path))]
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
        raise unusable(place, f"{quoted(written)} is missing, and only its DVC pointer is there", _DVC)
    hint = suggest(path.name, os.listdir(path.parent)) if os.path.isdir(path.parent) else ""  # noqa: PTH112, PTH208
    remedy = f"{hint if hint.endswith('?') else ''} Paths start at the spec's folder."
    raise unusable(place, f"there is no data file at {quoted(written)}", remedy.strip())


def _is_part(file: Path) -> bool:
    hidden = any(name.startswith((".", "_", "~$")) for name in file.parts)
    return (
        not hidden
        and file.suffix.lower() not in _NOT_DATA
        and file.stem.lower() not in ("readme", "license")
        and file.name != "results.json"
    )


def _natural_order(file: Path) -> list[str]:
    """part-2 comes before part-10."""
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"([0-9]+)", str(file))]


def open_part(file: File) -> Part:
    start = delimited.read_bytes(file, 1024)
    with file.path.open("rb") as stream:
        gzipped = stream.read(2) == delimited.GZIP
    if start.startswith(b"version https://git-lfs"):
        remedy = "Run `git lfs pull`, or give actions/checkout `lfs: true`."
        raise unusable(file.name, "this is a Git LFS pointer, not the data", remedy)
    if re.search(rb"^outs:\s*- ", start, re.MULTILINE) and b"md5:" in start:
        raise unusable(file.name, "this is a DVC pointer, not the data", _DVC)
    if start.startswith(_WORKBOOKS):
        from imbgate.formats.workbook import open_workbook

        return open_workbook(file)
    try:
        if start.startswith(b"PAR1") and b"\0" in start:
            return _open_parquet(file)
        if re.match(rb'\s*\[?\s*\{\s*"', start.removeprefix(b"\xef\xbb\xbf")):
            return _open_json(file, gzipped)
    except sql.Rejected as error:
        raise unreadable(file, error) from None
    return delimited.open_text(file, gzipped)


def _open_parquet(file: File) -> Part:
    path = sql.path_literal(file.path)
    relation = f"read_parquet({path}, hive_partitioning=false)"
    names, types = _describe(file, relation)
    # DuckDB renames the second of two equal names, which the schema still shows.
    schema = sql.rows(f"SELECT name, num_children FROM parquet_schema({path})")[1:]
    if not any(children for _, children in schema):
        names[: len(schema)] = [str(name) for name, _ in schema]
    zoned = any("TIME ZONE" in kind for kind in types)
    return Part(
        file, names, _by_position(relation, names), numeric=_numeric(types), zoned=zoned, is_parquet=True
    )


def _open_json(file: File, gzipped: bool) -> Part:
    compression = "gzip" if gzipped else "uncompressed"
    source = (
        f"{sql.path_literal(file.path)}, compression='{compression}', format='auto', hive_partitioning=false"
    )
    every_key = "sample_size=-1, maximum_depth=2, map_inference_threshold=-1, field_appearance_threshold=0"
    names, types = _describe(file, f"read_json({source}, records=true, {every_key})")
    if all(kind.startswith(("STRUCT", "MAP")) or kind.endswith("]") for kind in types):
        remedy = 'Save it again; in pandas, with `orient="records"`.'
        raise unusable(file.name, "this JSON does not hold one object for each row", remedy)
    # DuckDB renames the second of two keys that differ only in case, and then cannot find it.
    if any(name.endswith("_1") for name in names):
        keys = sql.rows(f"SELECT DISTINCT unnest(json_keys(json)) FROM read_json_objects({source})")
        if lost := {str(key) for (key,) in keys} - set(names):
            raise unusable(
                file.name, f"the key {quoted(min(lost))} differs from another only in case", "Rename one."
            )
    columns = ", ".join(f"{sql.literal(name)}: 'VARCHAR'" for name in names)
    relation = f"read_json({source}, records=true, columns={{{columns}}})"
    return Part(file, names, _by_position(relation, names), numeric=_numeric(types))


def _numeric(types: list[str]) -> frozenset[int]:
    return frozenset(index for index, kind in enumerate(types) if _NUMERIC_TYPE.fullmatch(kind))


def _describe(file: File, relation: str) -> tuple[list[str], list[str]]:
    described = sql.rows(f"SELECT column_name, column_type FROM (DESCRIBE FROM {relation})")
    refuse_width(file, len(described))
    return [str(name) for name, _ in described], [str(kind) for _, kind in described]


def _by_position(relation: str, names: list[str]) -> str:
    return f"{relation} AS part({', '.join(f'c{index}' for index in range(len(names)))})"
