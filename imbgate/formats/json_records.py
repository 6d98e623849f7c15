"""JSON Lines, or a JSON array, with one object for each row."""

import codecs
import re

from imbgate.core.errors import input_error
from imbgate.core.wording import quoted
from imbgate.formats import sql
from imbgate.formats.content import Content
from imbgate.formats.part import Part, describe
from imbgate.formats.workspace import Rejected

_EVERY_KEY = "sample_size=-1, maximum_depth=2, map_inference_threshold=-1, field_appearance_threshold=0"
_END_BYTES = 2**16


def recognises(start: bytes) -> bool:
    return bool(re.match(rb'\s*\[?\s*\{\s*"', start.removeprefix(codecs.BOM_UTF8)))


def open_part(content: Content) -> Part:
    content = content.without_byte_order_mark()  # DuckDB refuses one before an array
    _refuse_cut_array(content)
    path = sql.path_literal(content.path)
    source = f"{path}, compression='uncompressed', format='auto', hive_partitioning=false"
    try:
        names, types = describe(content, f"read_json({source}, records=true, {_EVERY_KEY})")
        _refuse_lost_keys(content, source, names)
    except Rejected as error:
        raise content.unreadable(error) from None
    if all(kind.startswith(("STRUCT", "MAP")) or kind.endswith("]") for kind in types):
        remedy = 'Save it again; in pandas, with `orient="records"`.'
        raise input_error(content.file.name, "this JSON does not hold one object for each row", remedy)
    columns = ", ".join(f"{sql.literal(name)}: 'VARCHAR'" for name in names)
    relation = f"read_json({source}, records=true, columns={{{columns}}})"
    return Part(content, names, sql.by_position(relation, len(names)), types)


def _refuse_cut_array(content: Content) -> None:
    """DuckDB reads an array that stops after a comma as if it were whole."""
    if content.start().lstrip().startswith(b"[") and not content.end(_END_BYTES).rstrip().endswith(b"]"):
        cause = 'the JSON array does not end with "]", so rows may be missing'
        raise input_error(content.file.name, cause, "Check that the file is whole, or export it again.")


def _refuse_lost_keys(content: Content, source: str, names: list[str]) -> None:
    """DuckDB renames the second of two keys that differ only in case, and then cannot find it."""
    if not any(name.endswith("_1") for name in names):
        return
    keys = content.workspace.rows(f"SELECT DISTINCT unnest(json_keys(json)) FROM read_json_objects({source})")
    if lost := {str(key) for (key,) in keys} - set(names):
        cause = f"the key {quoted(min(lost))} differs from another only in case"
        raise input_error(content.file.name, cause, "Rename one.")
