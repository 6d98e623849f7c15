"""Tables as the DataFrames that users' models expect: the file's names, and the types pandas would give."""

from __future__ import annotations

import re
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from imbgate.core.arrays import Floats
from imbgate.core.batches import Batches
from imbgate.core.errors import ModelError
from imbgate.core.table import Column, Table, Text
from imbgate.core.wording import listing, quoted
from imbgate.dataset.dtypes import Dtype
from imbgate.dataset.roles import Roles
from imbgate.models.encoder_categories import WHOLE, Learnt

# What pandas.read_csv reads as blank, and so what a model fitted through it has never seen as text.
PANDAS_BLANKS = frozenset({"NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null", "None"})

_TYPES = ("int64", "float64", "bool", "text")  # the first that fits is taken
_TRUTHS = {"true": True, "false": False}
_PADDED = re.compile(r"0[0-9]")


class Typed(NamedTuple):
    """How one column is handed over. It is settled on all the rows, so that every batch and fold agrees."""

    name: str  # the model's own
    dtype: Dtype
    values: dict[str, Any]  # for each level of text

    def convert(self, column: Column) -> Any:
        import pandas as pd

        if not isinstance(column, Text):
            return _numbers(column, self.dtype.name)
        name, categories, ordered = self.dtype
        dtype = pd.CategoricalDtype(categories, ordered) if name == "category" else name
        cells = np.array([self.values.get(level, np.nan) for level in column.levels], dtype=object)
        return pd.Series(cells, dtype=None if name == "text" else dtype).array.take(column.codes)


@dataclass(frozen=True)
class Frames:
    columns: dict[str, Typed]

    @classmethod
    def of(
        cls,
        tables: Batches[Table],
        names: dict[str, str],
        roles: Roles,
        learnt: Sequence[Learnt] = (),
        blanks: frozenset[str] = frozenset(),
    ) -> Frames:
        """A saved model gets each category as it learnt it, and a blank for any other of `blanks`."""

        def look(table: Table) -> list[tuple[set[str], list[str]]]:
            return [(_fitting(table[name]), getattr(table[name], "levels", [])) for name in names]

        columns = {}
        for name, seen in zip(names, zip(*tables.collect(look), strict=True), strict=True):
            fitting = set.intersection(*(kinds for kinds, _ in seen))
            levels = {level for _, found in seen for level in found}
            own = [each for each in learnt if each.column == names[name] or each.column not in names.values()]
            dtype = _dtype(roles.dtypes.get(name), fitting, levels, name in roles.categorical)
            columns[name] = _typed(names[name], dtype, levels, own, blanks, name in roles.categorical)
        return cls(columns)

    def __call__(self, table: Table) -> Any:
        import pandas as pd

        return pd.DataFrame({typed.name: typed.convert(table[name]) for name, typed in self.columns.items()})

    @property
    def is_numeric(self) -> bool:
        return all(re.match("(?i)u?int|float|bool", typed.dtype.name) for typed in self.columns.values())

    @contextmanager
    def explained(self, roles: Roles) -> Iterator[None]:
        """A model's crash is often its surprise at a missing column, or at a column's type."""
        try:
            yield
        except ModelError as error:
            if not (cause := error.__cause__):
                raise
            shown = "".join(traceback.format_exception(cause, limit=0))  # with the errors that led to it
            if lacking := [quoted(name) for name in roles.left_out if repr(name) in shown]:
                raise ModelError(
                    f"{error}. It was not given {listing(lacking)}, unless `features` names that"
                ) from cause
            by_type: dict[str, list[str]] = {}
            for typed in self.columns.values():
                by_type.setdefault(typed.dtype.name, []).append(quoted(typed.name))
            given = "; ".join(f"{listing(names)} as {dtype}" for dtype, names in by_type.items())
            remedy = "A column under `categorical` is given as a category"
            raise ModelError(f"{error}. It was given {given}. {remedy}") from cause


def _dtype(stored: Dtype | None, fitting: set[str], levels: set[str], categorical: bool) -> Dtype:
    if stored and not (stored.name.startswith(("int", "uint")) and "int64" not in fitting):
        return stored
    if categorical and any(map(_PADDED.match, levels)):
        return Dtype("text")  # a code such as 01234
    return Dtype(next(kind for kind in _TYPES if kind in fitting))


def _typed(
    name: str, dtype: Dtype, levels: set[str], learnt: list[Learnt], blanks: frozenset[str], categorical: bool
) -> Typed:
    if not levels:
        return Typed(name, dtype, {})
    if dtype.categories:
        learnt = [Learnt(name, list(dtype.categories), typed=True)]
    matches = [(each.spellings(levels), each.typed) for each in learnt]
    spellings, typed = max(
        matches,
        key=lambda match: (len(match[0]), len(levels.intersection(match[0].values()))),
        default=({}, False),
    )
    if 2 * len(spellings) < len(levels - blanks - {""}) and not dtype.categories:
        spellings, typed = {}, False
    kind = "text" if dtype.name == "category" else dtype.name
    if spellings:
        worded = any(isinstance(value, str) for value in spellings.values())
        kind = "text" if worded else next(kind for kind in _TYPES if kind in _fitting(_of_levels(levels)))
    values = {level: _convert(level, kind) for level in levels - blanks - {""}} | spellings
    if typed or categorical or dtype.name == "category":
        others = sorted(set(values.values()) - set(dtype.categories), key=lambda v: (isinstance(v, str), v))
        return Typed(name, Dtype("category", (*dtype.categories, *others), dtype.ordered), values)
    return Typed(name, Dtype("object" if kind == "bool" and "" in levels else kind), values)


def _numbers(values: Floats, dtype: str) -> Any:
    import pandas as pd

    if dtype.startswith("date"):
        times = pd.to_datetime(np.rint(values * 1e6), unit="us", utc="," in dtype)
        return times.date if dtype == "date" else times.astype(dtype)
    if dtype.startswith("timedelta"):
        return np.rint(values).astype(dtype)
    if "int" in dtype.lower():  # the rows of a plot's grid and of SMOTE are made up, so they may not fit
        limits = np.iinfo(dtype.lower())
        values = np.rint(values).clip(limits.min, limits.max)
    return values.astype(dtype, copy=False) if dtype.islower() else pd.array(values, dtype=dtype)


def _of_levels(levels: Sequence[str] | set[str]) -> Text:
    return Text(np.arange(len(levels)), list(levels))


def _fitting(column: Column) -> set[str]:
    """The types that could hold the column."""
    if not isinstance(column, Text):
        whole = (np.abs(column) < 2**53).all() and (column == np.rint(column)).all()
        return {"int64", "float64"} if whole else {"float64"}
    filled = [level for level in column.levels if level]
    kinds = {"text"} | ({"bool"} if all(level.lower() in _TRUTHS for level in filled) else set())
    if all(map(WHOLE.fullmatch, column.levels)):
        return kinds | {"int64", "float64"}
    try:
        numbers = np.array([float(level) if level else np.nan for level in column.levels])
    except ValueError:
        return kinds
    exact = all(len(level) < 16 and "_" not in level for level in filled)
    return kinds | _fitting(numbers) if exact else kinds


def _convert(level: str, dtype: str) -> object:
    if "int" in dtype.lower():
        return int(level) if WHOLE.fullmatch(level) else int(float(level))
    if "float" in dtype.lower():
        return float(level)
    return _TRUTHS[level.lower()] if dtype.startswith("bool") else level


def typed_labels(names: list[str]) -> list[Any]:
    """Class names as pandas would read them: whole numbers, booleans or text."""
    kind = next(kind for kind in _TYPES if kind in _fitting(_of_levels(names)) - {"float64"})
    typed = [_convert(name, kind) for name in names]
    return typed if len(set(typed)) == len(names) else names
