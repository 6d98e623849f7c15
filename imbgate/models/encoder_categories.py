"""The categories that a saved model learnt. It would ignore one spelt otherwise, with no error."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from imbgate.core.names import tidy
from imbgate.dataset.schema import Schema
from imbgate.models.native import lightgbm, xgboost

WHOLE = re.compile(r"-?[0-9]{1,18}")  # fits 64 bits

_SURVIVES_AS_NUMBER = re.compile(r"0|-?[1-9][0-9]*(\.0)?")


class EncoderCategories(NamedTuple):
    """The categories that one of a saved model's encoders knows for one column."""

    column: str | None  # if the model shows which
    values: list[Any]
    needs_category_dtype: bool

    def spellings(self, levels: set[str]) -> dict[str, Any]:
        """The model's own value for each level that it knows."""
        known = {tidy(str(value)): value for value in self.values} | {value: value for value in self.values}
        found = {}
        for level in levels:
            if level in known:
                found[level] = known[level]
            elif WHOLE.fullmatch(level) and int(level) in known:
                found[level] = known[int(level)]
        return found


def encoder_categories(
    part: object, columns: Sequence[str] = (), within: tuple[int, ...] = ()
) -> Iterator[EncoderCategories]:
    """Search a model and all its parts. `columns` are those of the nearest step that kept their names."""
    if id(part) in within:
        return
    within = (*within, id(part))
    if isinstance(part, list | tuple):
        for inner in part[:100]:
            yield from encoder_categories(inner, columns, within)
    elif lightgbm.is_booster(part) or xgboost.is_booster(part):
        library = lightgbm if lightgbm.is_booster(part) else xgboost
        for column, values in library.categories(part):
            yield EncoderCategories(column, _plain(values), needs_category_dtype=library is lightgbm)
    elif hasattr(type(part), "get_params") or "estimator" in getattr(part, "__dict__", ()):
        columns = list(getattr(part, "feature_names_in_", columns))
        by_column = vars(part).get("categories_", ())
        for index, values in enumerate(by_column):
            column = columns[index] if len(columns) == len(by_column) else None
            yield EncoderCategories(column, _plain(values), needs_category_dtype=False)
        for inner in vars(part).values():
            yield from encoder_categories(inner, columns, within)


def _plain(values: Any) -> list[Any]:
    return [value for value in np.asarray(values, dtype=object) if type(value) in (str, int)]


def learnt_as_text(
    categories: list[EncoderCategories], own_names: dict[str, str], schema: Schema
) -> Iterator[str]:
    """Columns with cells such as 01234 and 10%, which are numbers unless the model learnt them as text."""
    for name, own in own_names.items():
        values = (value for each in categories if each.column == own for value in each.values)
        words = {tidy(value) for value in values if type(value) is str}
        if not all(map(_SURVIVES_AS_NUMBER.fullmatch, words.intersection(schema.samples[name].cells))):
            yield name
