"""Tables as the DataFrames that users' models expect: the file's names, and the types pandas would give."""

from __future__ import annotations

import re
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from imbgate.core.arrays import Floats
from imbgate.core.batches import Batches
from imbgate.core.errors import ModelError
from imbgate.core.table import Column, Table, TextColumn
from imbgate.core.wording import listing, quoted
from imbgate.dataset.roles import Roles
from imbgate.formats.part import Dtype
from imbgate.models.encoder_categories import WHOLE, EncoderCategories

# What pandas.read_csv reads as blank, and so what a model fitted through it has never seen as text.
PANDAS_BLANKS = frozenset({"NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null", "None"})

_INFERRED = ("int64", "float64", "bool", "text")  # the first that fits is taken
_BOOLEANS = {"true": True, "false": False}
_ABOUT_TYPES = re.compile(r"(?i)type|categor|convert|string|\bstr\b")
# As LightGBM, XGBoost and pandas word it.
_WANTS_CATEGORY = re.compile(
    r"pandas dtypes must|categorical_feature do not match|bool or category|\.cat accessor"
)
_PADDED = re.compile(r"0[0-9]")


class FrameColumn(NamedTuple):
    """How one column is handed over. It is decided on all the rows, so that every batch and fold agrees."""

    name: str  # the model's own
    dtype: Dtype
    values: dict[str, Any]  # for each level of text
    blanks: tuple[str, ...] = ()  # the levels of text that were taken for one
    blank: object = np.nan  # what is given for any level that has no value

    def convert(self, column: Column) -> Any:
        import pandas as pd

        if not isinstance(column, TextColumn):
            return _numbers(column, self.dtype.name)
        name, categories, ordered = self.dtype
        dtype = pd.CategoricalDtype(categories, ordered) if name == "category" else name
        cells = np.array([self.values.get(level, self.blank) for level in column.levels], dtype=object)
        return pd.Series(cells, dtype=None if name == "text" else dtype).array.take(column.codes)


@dataclass(frozen=True)
class Frames:
    columns: dict[str, FrameColumn]

    @classmethod
    def of(
        cls,
        tables: Batches[Table],
        roles: Roles,
        dtypes: Mapping[str, Dtype],
        own_names: Mapping[str, str] | None = None,
        categories: Sequence[EncoderCategories] = (),
        blanks: frozenset[str] = frozenset(),
    ) -> Frames:
        """A saved model gets each category as it learnt it, and a blank for any other of `blanks`."""
        names = own_names or {name: name for name in roles.features}

        def survey(table: Table) -> dict[str, tuple[set[str], list[str]]]:
            return {
                name: (_possible_dtypes(table[name]), table.text(name).levels if table.is_text(name) else [])
                for name in names
            }

        surveys, columns = tables.collect(survey), {}
        for name, own in names.items():
            by_batch = [each[name] for each in surveys]
            possible = set.intersection(*(found for found, _ in by_batch))
            levels = {level for _, found in by_batch for level in found}
            is_category = name in roles.categorical
            dtype = _dtype(dtypes.get(name), possible, levels, is_category)
            # An encoder that does not show its column could be this one's.
            encoders = [
                each for each in categories if each.column == own or each.column not in names.values()
            ]
            columns[name] = _frame_column(own, dtype, levels, encoders, blanks, is_category)
        return cls(columns)

    def as_array(self, table: Table) -> Any:
        return self(table).to_numpy()

    def as_texts(self, table: Table) -> Any:
        """Its one column, for a vectorizer."""
        return self.without_blanks(self.columns)(table).iloc[:, 0]

    def without_blanks(self, names: Iterable[str]) -> Frames:
        """For a step that takes none: in these columns of text, a blank is an empty text."""
        columns = dict(self.columns)
        for name in names:
            own = columns[name]
            if own.dtype.name in ("text", "category"):
                columns[name] = own._replace(dtype=Dtype("text"), blank="")
        return Frames(columns)

    def __call__(self, table: Table) -> Any:
        import pandas as pd

        return pd.DataFrame(
            {column.name: column.convert(table[name]) for name, column in self.columns.items()}
        )

    @property
    def is_numeric(self) -> bool:
        return all(re.match("(?i)u?int|float|bool", column.dtype.name) for column in self.columns.values())

    @contextmanager
    def explaining_crashes(self, roles: Roles) -> Iterator[None]:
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
            if not _ABOUT_TYPES.search(shown):
                raise
            by_type: dict[str, list[str]] = {}
            for column in self.columns.values():
                by_type.setdefault(column.dtype.name, []).append(quoted(column.name))
            given = "; ".join(f"{listing(names)} as {dtype}" for dtype, names in by_type.items())
            hints = [f"{error}", f"It was given {given}"]
            if _WANTS_CATEGORY.search(shown) and set(by_type) != {"category"}:
                hints.append("A column under `categorical` is given as a category")
            raise ModelError(". ".join(hints)) from cause


def _dtype(stored: Dtype | None, possible: set[str], levels: set[str], is_category: bool) -> Dtype:
    if stored and _still_holds(stored, possible, levels):
        return stored
    if is_category and any(map(_PADDED.match, levels)):
        return Dtype("text")  # a code such as 01234
    return Dtype(_first_inferred(possible))


def _still_holds(dtype: Dtype, possible: set[str], levels: set[str]) -> bool:
    """A type comes from the first rows or the first part, and later cells may not fit it."""
    if dtype.name.startswith(("int", "uint")):
        return "int64" in possible  # pandas makes floats of whole numbers that have blanks
    if dtype.name.lower().startswith(("int", "uint", "float")):
        return _as_floats(levels) is not None
    return True


def _as_floats(levels: Iterable[str]) -> Floats | None:
    try:
        return np.array([float(level) if level else np.nan for level in levels])
    except ValueError:
        return None


def _frame_column(
    name: str,
    dtype: Dtype,
    levels: set[str],
    encoders: list[EncoderCategories],
    blanks: frozenset[str],
    is_category: bool,
) -> FrameColumn:
    if not levels:
        return FrameColumn(name, dtype, {})
    filled = levels - blanks - {""}
    if dtype.categories:
        encoder: EncoderCategories | None = EncoderCategories(
            name, list(dtype.categories), needs_category_dtype=True
        )
    else:
        encoder = _encoder_of(levels, filled, encoders)
    spellings = encoder.spellings(levels) if encoder else {}

    if any(isinstance(value, str) for value in spellings.values()):
        value_dtype = "text"
    elif spellings:
        value_dtype = _first_inferred(_possible_dtypes(_of_levels(levels)))
    else:
        value_dtype = "text" if dtype.name == "category" else dtype.name
    values = {level: _convert(level, value_dtype) for level in filled} | spellings

    if is_category or dtype.name == "category" or (encoder and encoder.needs_category_dtype):
        new = sorted(
            set(values.values()) - set(dtype.categories), key=lambda value: (isinstance(value, str), value)
        )
        return FrameColumn(name, Dtype("category", (*dtype.categories, *new), dtype.ordered), values)
    if value_dtype == "bool" and "" in levels:
        return FrameColumn(name, Dtype("object"), values)
    return FrameColumn(name, Dtype(value_dtype), values, tuple(sorted(levels - set(values))))


def _encoder_of(
    levels: set[str], filled: set[str], encoders: list[EncoderCategories]
) -> EncoderCategories | None:
    """The one that knows the most levels, if it knows half. Of two, the one that spells more alike."""

    def known(encoder: EncoderCategories) -> tuple[int, int]:
        spellings = encoder.spellings(levels)
        return len(spellings), len(levels.intersection(spellings.values()))

    best = max(encoders, key=known, default=None)
    return best if best and 2 * len(best.spellings(levels)) >= len(filled) else None


def _first_inferred(possible: set[str]) -> str:
    return next(dtype for dtype in _INFERRED if dtype in possible)


def _numbers(values: Floats, dtype: str) -> Any:
    import pandas as pd

    if dtype.startswith("date"):
        # In older pandas, a float of microseconds loses digits on its way to nanoseconds.
        times = pd.to_datetime(np.rint(values * 1e6).astype("datetime64[us]"), utc="," in dtype)
        return times.date if dtype == "date" else times.astype(dtype)
    if dtype.startswith("timedelta"):
        return np.rint(values).astype(dtype)
    if "int" in dtype.lower():  # the rows of a plot's grid and of SMOTE are made up, so they may not fit
        limits = np.iinfo(dtype.lower())
        values = np.rint(values).clip(limits.min, limits.max)
    is_nullable = dtype[0].isupper()  # as in Int16
    return pd.array(values, dtype=dtype) if is_nullable else values.astype(dtype, copy=False)


def _of_levels(levels: Sequence[str] | set[str]) -> TextColumn:
    return TextColumn(np.arange(len(levels)), list(levels))


def _possible_dtypes(column: Column) -> set[str]:
    """The types that could hold the column."""
    if not isinstance(column, TextColumn):
        whole = (np.abs(column) < 2**53).all() and (column == np.rint(column)).all()
        return {"int64", "float64"} if whole else {"float64"}
    filled = [level for level in column.levels if level]
    kinds = {"text"}
    if all(level.lower() in _BOOLEANS for level in filled):
        kinds.add("bool")
    if all(map(WHOLE.fullmatch, column.levels)):
        return kinds | {"int64", "float64"}
    numbers = _as_floats(column.levels)
    if numbers is None:
        return kinds
    exact = all(len(level) < 16 and "_" not in level for level in filled)
    return kinds | _possible_dtypes(numbers) if exact else kinds


def _convert(level: str, dtype: str) -> object:
    if "int" in dtype.lower():
        return int(level) if WHOLE.fullmatch(level) else int(float(level))
    if "float" in dtype.lower():
        return float(level)
    return _BOOLEANS[level.lower()] if dtype.startswith("bool") else level


def typed_labels(names: list[str]) -> list[Any]:
    """Class names as pandas would read them: whole numbers, booleans or text."""
    dtype = _first_inferred(_possible_dtypes(_of_levels(names)) - {"float64"})
    typed = [_convert(name, dtype) for name in names]
    return typed if len(set(typed)) == len(names) else names
