"""Tables as the DataFrames that users' models expect: the file's names, and the types pandas would give."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from imbgate.batches import Batches
from imbgate.data.table import Column, Table, Text

_TRUTHS = {"true": True, "false": False}


@dataclass(frozen=True)
class Frames:
    """Types are settled on the whole column, so that every batch and fold has the same."""

    names: dict[str, str]  # the model's name for each column
    types: dict[str, str]
    categories: dict[str, list[Any]]

    @classmethod
    def of(
        cls, tables: Batches[Table], names: dict[str, str], categorical: list[str], dates: list[str]
    ) -> Frames:
        def look(table: Table) -> dict[str, tuple[set[str], set[str]]]:
            return {
                name: (
                    _fitting(table[name]),
                    set(table.text(name).levels) if name in categorical and table.is_text(name) else set(),
                )
                for name in names
            }

        seen, types, categories = tables.collect(look), {}, {}
        for name in names:
            fitting = set.intersection(*(batch[name][0] for batch in seen))
            types[name] = (
                "date"
                if name in dates
                else next(kind for kind in ("int", "float", "bool", "text") if kind in fitting)
            )
            if levels := set.union(*(batch[name][1] for batch in seen)) - {""}:
                categories[name] = sorted({_convert(level, types[name]) for level in levels})
        return cls(names, types, categories)

    def __call__(self, table: Table) -> Any:
        import pandas as pd

        columns = {}
        for name, as_known in self.names.items():
            column, kind = table[name], self.types[name]
            if isinstance(column, Text):
                cells = [_convert(level, kind) if level else np.nan for level in column.levels]
                values: Any = np.array(
                    cells,
                    dtype=object if kind == "text" or (kind == "bool" and "" in column.levels) else None,
                )
                values = values.take(column.codes)
            elif kind == "date":
                values = pd.to_datetime(column, unit="s")
            else:
                values = np.rint(column).astype(np.int64) if kind == "int" else column
            columns[as_known] = (
                pd.Categorical(values, self.categories[name]) if name in self.categories else values
            )
        return pd.DataFrame(columns)


def _fitting(column: Column) -> set[str]:
    """The types that could hold the column."""
    if not isinstance(column, Text):
        whole = (np.abs(column) < 2**53).all() and (column == np.rint(column)).all()
        return {"int", "float"} if whole else {"float"}
    filled = [level for level in column.levels if level]
    kinds = {"text"} | ({"bool"} if all(level.lower() in _TRUTHS for level in filled) else set())
    try:
        numbers = np.array([float(level) if level else np.nan for level in column.levels])
    except ValueError:
        return kinds
    return (
        kinds | _fitting(numbers) if all(len(level) < 16 and "_" not in level for level in filled) else kinds
    )


def _convert(level: str, kind: str) -> object:
    if kind in ("int", "float"):
        return int(float(level)) if kind == "int" else float(level)
    return _TRUTHS[level.lower()] if kind == "bool" else level


def typed_labels(names: list[str]) -> list[Any]:
    """Class names as pandas would read them: whole numbers, booleans or text."""
    fitting = _fitting(Text(np.arange(len(names)), names))
    typed = [
        _convert(name, next(kind for kind in ("int", "bool", "text") if kind in fitting)) for name in names
    ]
    return typed if len(set(typed)) == len(names) else names
