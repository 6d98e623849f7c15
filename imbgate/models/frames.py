"""Tables as the DataFrames that users' models expect: the file's names, and the types pandas would give."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from imbgate.batches import Batches
from imbgate.data.roles import Roles
from imbgate.data.table import Column, Table, Text
from imbgate.text import tidy

# What pandas.read_csv reads as blank, and so what a model fitted through it has never seen as text.
PANDAS_BLANKS = frozenset({"NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null", "None"})

_TYPES = ("int", "float", "bool", "text")  # the first that fits is taken
_TRUTHS = {"true": True, "false": False}


class Typed(NamedTuple):
    """How one column is handed over. It is settled on all the rows, so that every batch and fold agrees."""

    name: str  # the model's own
    kind: str
    values: dict[str, Any]  # for each level of text
    is_category: bool

    def convert(self, column: Column) -> Any:
        import pandas as pd

        if self.kind == "date":
            return pd.to_datetime(column, unit="s")
        if not isinstance(column, Text):
            return np.rint(column).astype(np.int64) if self.kind == "int" else column
        plain = self.kind != "text" and (self.kind != "bool" or "" not in column.levels)
        cells = np.array(
            [self.values.get(level, np.nan) for level in column.levels], None if plain else object
        )
        values = cells.take(column.codes)
        return pd.Categorical(values, sorted(set(self.values.values()))) if self.is_category else values


@dataclass(frozen=True)
class Frames:
    columns: dict[str, Typed]

    @classmethod
    def of(
        cls,
        tables: Batches[Table],
        names: dict[str, str],
        roles: Roles,
        known: Sequence[tuple[list[str], bool]] = (),
        blanks: frozenset[str] = frozenset(),
    ) -> Frames:
        """A saved model gets each category as it learnt it, from `known`, and a blank for `blanks`."""

        def look(table: Table) -> list[tuple[set[str], list[str]]]:
            return [(_fitting(table[name]), getattr(table[name], "levels", [])) for name in names]

        columns = {}
        for name, seen in zip(names, zip(*tables.collect(look), strict=True), strict=True):
            kind = next(kind for kind in _TYPES if all(kind in fitting for fitting, _ in seen))
            levels = {level for _, found in seen for level in found if level}
            learnt, is_category = max(
                known, key=lambda each: len(levels & set(map(tidy, each[0]))), default=([], False)
            )
            spellings = {tidy(word): word for word in learnt} | {word: word for word in learnt}
            if 2 * len(levels & set(spellings)) < len(levels - blanks) or not levels:
                spellings, is_category = {}, False
            kind = "date" if name in roles.dated else "text" if spellings else kind
            values = {
                level: spellings.get(level) or _convert(level, kind)
                for level in levels - (blanks - set(spellings))
            }
            columns[name] = Typed(names[name], kind, values, is_category or name in roles.categorical)
        return cls(columns)

    def __call__(self, table: Table) -> Any:
        import pandas as pd

        return pd.DataFrame({typed.name: typed.convert(table[name]) for name, typed in self.columns.items()})

    @property
    def has_text(self) -> bool:
        return any(typed.kind == "text" or typed.is_category for typed in self.columns.values())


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
    kind = next(kind for kind in _TYPES if kind in _fitting(Text(np.arange(len(names)), names)) - {"float"})
    typed = [_convert(name, kind) for name in names]
    return typed if len(set(typed)) == len(names) else names
