"""Parquet."""

import json
import re
from typing import Any

from arro3.core import Array, DataType, dictionary_dictionary

from imbgate.core.names import tidy
from imbgate.formats import sql
from imbgate.formats.content import Content
from imbgate.formats.part import Dtype, Part, describe

_TEXT_TYPES = (DataType.string(), DataType.large_string(), DataType.string_view())
_PANDAS_NUMBER = re.compile(r"(?i)u?int\d+|float\d+|boolean")


def recognises(start: bytes) -> bool:
    return start.startswith(b"PAR1") and b"\0" in start


def open_part(content: Content) -> Part:
    path = sql.path_literal(content.path)
    relation = f"read_parquet({path}, hive_partitioning=false)"
    names, types = describe(content, relation)
    # DuckDB renames the second of two equal names, which the file's own schema still shows.
    fields = content.workspace.rows(f"SELECT name, num_children FROM parquet_schema({path})")[1:]
    if not any(children for _, children in fields):
        names[: len(fields)] = [str(name) for name, _ in fields]
    return _ParquetPart(content, names, sql.by_position(relation, len(names)), types)


class _ParquetPart(Part):
    def stored_dtypes(self) -> dict[str, Dtype]:
        """DuckDB shows neither a time's zone nor the order of categories, so Arrow's own reader looks."""
        from arro3.io import read_parquet

        try:
            reader = read_parquet(str(self.content.path), batch_size=1)
            schema = reader.schema
            # The reader ends the process at a category of booleans.
            is_safe = DataType.bool() not in map(_level_type, schema.types)
            first_row = next(iter(reader), None) if is_safe else None
            pandas_columns = json.loads(schema.metadata.get(b"pandas", "{}")).get("columns", [])
        except Exception as error:  # Arrow's errors have no class of their own
            raise self.content.unreadable(error) from None
        by_name = {column.get("field_name"): column for column in pandas_columns}
        dtypes = {}
        for index, (name, arrow_type) in enumerate(zip(schema.names, schema.types, strict=True)):
            metadata = by_name.get(name, {})
            level_type = _level_type(arrow_type)
            if level_type is None:
                dtype = _dtype(arrow_type, metadata)
            elif level_type in _TEXT_TYPES:
                dtype = _category(None if first_row is None else first_row.column(index), metadata)
            else:  # pandas restores only categories of text, and reads any others as plain values
                dtype = _dtype(level_type, {})
            if dtype:
                dtypes[tidy(name)] = dtype
        return dtypes


def _level_type(arrow_type: DataType) -> DataType | None:
    return arrow_type.value_type if DataType.is_dictionary(arrow_type) else None


def _category(column: Array | None, metadata: dict[str, Any]) -> Dtype:
    """Where the levels cannot be read, it claims no order."""
    levels: Any = [] if column is None else dictionary_dictionary(column).to_pylist()
    is_ordered = bool(levels and (metadata.get("metadata") or {}).get("ordered"))
    return Dtype("category", tuple(levels), is_ordered)


def _dtype(arrow_type: DataType, metadata: dict[str, Any]) -> Dtype | None:
    if DataType.is_timestamp(arrow_type):
        return Dtype.for_times(arrow_type.time_unit, arrow_type.tz)
    if DataType.is_date(arrow_type):
        return Dtype("date")
    if DataType.is_duration(arrow_type):
        return Dtype(f"timedelta64[{arrow_type.time_unit}]")
    if arrow_type in _TEXT_TYPES:
        return Dtype("text")
    if _PANDAS_NUMBER.fullmatch(written := str(metadata.get("numpy_type"))):
        return Dtype(written)
    if DataType.is_floating(arrow_type):
        return Dtype(f"float{arrow_type.bit_width}")
    if DataType.is_unsigned_integer(arrow_type):
        return Dtype(f"uint{arrow_type.bit_width}")
    if DataType.is_integer(arrow_type):
        return Dtype(f"int{arrow_type.bit_width}")
    return None
