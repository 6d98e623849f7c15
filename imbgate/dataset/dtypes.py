"""The type that pandas would give a column, where the values that imbgate holds no longer show it."""

import json
import re
from typing import Any, NamedTuple

from arro3.core import DataType, dictionary_dictionary

from imbgate.core.errors import unusable
from imbgate.core.wording import quoted, tidy
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.kinds import Numbers, Times
from imbgate.formats import dates
from imbgate.formats.part import File, unreadable

_SIZED = re.compile(r"(?i)u?int\d+|float\d+|boolean")


class Dtype(NamedTuple):
    name: str  # pandas's, or "text", or "date" for objects of that class
    categories: tuple[Any, ...] = ()
    ordered: bool = False

    @property
    def is_time(self) -> bool:
        return self.name.startswith("date")


def settle(dataset: Dataset, names: list[str], time: str | None) -> dict[str, Dtype]:
    """Read these columns as a user's model knows them: a Parquet string stays one, even if it is digits."""
    stored = _stored(dataset.first.file) if dataset.first.is_parquet else {}
    found = {}
    for name in names:
        dtype = stored.get(name)
        worded = dtype is not None and dtype.name in ("text", "category")
        if dtype and dtype.is_time:
            dataset.as_times(name)
        elif (
            name == time
            and not dataset.survey(name).dates
            and (worded or isinstance(dataset.kind(name), Times))
        ):
            cause = f"the split must read {quoted(name)} otherwise than the model does"
            raise unusable(dataset.spec.at("split", "time"), cause, "Split by a copy of the column.")
        elif worded and name != time:
            dataset.as_words(name)
        elif isinstance(kind := dataset.kind(name), Times):
            zones = set(filter(None, map(dates.zone, dataset.sample[name])))
            dtype = _times("us", "UTC" if len(zones) > 1 else next(iter(zones), None))
        elif not dtype and isinstance(kind, Numbers) and dataset.survey(name).marks:
            dtype = Dtype("float64")  # 1.0 is no whole number to pandas
        if dtype:
            found[name] = dtype
    return found


def _times(unit: str | None, zone: str | None) -> Dtype:
    return Dtype(f"datetime64[{unit}, {zone}]" if zone else f"datetime64[{unit}]")


def _stored(file: File) -> dict[str, Dtype]:
    """DuckDB shows neither a time's zone nor the order of categories, so Arrow's own reader looks."""
    from arro3.io import read_parquet

    try:
        reader = read_parquet(str(file.path), batch_size=1)
        schema, first = reader.schema, next(iter(reader), None)
        written = json.loads(schema.metadata.get(b"pandas", "{}")).get("columns", [])
    except Exception as error:  # Arrow's errors have no class of their own
        raise unreadable(file, error) from None
    by_pandas = {column.get("field_name"): column for column in written}
    found = {}
    for index, (name, kind) in enumerate(zip(schema.names, schema.types, strict=True)):
        column = by_pandas.get(name, {})
        if DataType.is_dictionary(kind):
            # pandas restores categories of text, and reads any others as plain values.
            levels: Any = dictionary_dictionary(first.column(index)).to_pylist() if first is not None else []
            if all(isinstance(level, str) for level in levels):
                ordered = bool((column.get("metadata") or {}).get("ordered"))
                found[tidy(name)] = Dtype("category", tuple(levels), ordered)
        elif DataType.is_timestamp(kind):
            found[tidy(name)] = _times(kind.time_unit, kind.tz)
        elif DataType.is_date(kind):
            found[tidy(name)] = Dtype("date")
        elif DataType.is_duration(kind):
            found[tidy(name)] = Dtype(f"timedelta64[{kind.time_unit}]")
        elif kind in (DataType.string(), DataType.large_string(), DataType.string_view()):
            found[tidy(name)] = Dtype("text")
        elif _SIZED.fullmatch(own := str(column.get("numpy_type"))):
            found[tidy(name)] = Dtype(own)
        elif DataType.is_floating(kind) or DataType.is_integer(kind):
            family = (
                "float"
                if DataType.is_floating(kind)
                else "uint"
                if DataType.is_unsigned_integer(kind)
                else "int"
            )
            found[tidy(name)] = Dtype(f"{family}{kind.bit_width}")
    return found
