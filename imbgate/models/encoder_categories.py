"""The categories that a saved model learnt. It would ignore one spelt otherwise, with no error."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from imbgate.core.wording import tidy
from imbgate.dataset.dataset import Dataset

WHOLE = re.compile(r"-?[0-9]{1,18}")  # fits 64 bits


class Learnt(NamedTuple):
    """The categories that one of a saved model's encoders knows."""

    column: str | None  # if the model shows which
    values: list[Any]
    typed: bool  # the model wants pandas's category type

    def spellings(self, levels: set[str]) -> dict[str, Any]:
        """The model's own value for each level that it knows."""
        known = {tidy(str(value)): value for value in self.values} | {value: value for value in self.values}
        numbers = {level: int(level) for level in levels if WHOLE.fullmatch(level)}
        keys = {level: level if level in known else numbers.get(level) for level in levels}
        return {level: known[key] for level, key in keys.items() if key in known}


def learnt_categories(
    part: object, columns: Sequence[str] = (), within: tuple[int, ...] = ()
) -> Iterator[Learnt]:
    """What the model's encoders learnt. `columns` are those of the nearest step that kept their names."""
    if id(part) in within:
        return
    within = (*within, id(part))
    if isinstance(part, list | tuple):
        for inner in part[:100]:
            yield from learnt_categories(inner, columns, within)
    elif hasattr(type(part), "get_params") or "estimator" in getattr(part, "__dict__", ()):
        columns = list(getattr(part, "feature_names_in_", columns))
        typed = getattr(getattr(part, "_Booster", None), "pandas_categorical", None) or []  # LightGBM's
        lists = [*vars(part).get("categories_", ()), *typed]
        for index, values in enumerate(lists):
            known = [value for value in np.asarray(values, dtype=object) if type(value) in (str, int)]
            yield Learnt(columns[index] if len(columns) == len(lists) else None, known, bool(typed))
        for inner in vars(part).values():
            yield from learnt_categories(inner, columns, within)


def keep_learnt_text(learnt: list[Learnt], named: dict[str, str], dataset: Dataset) -> None:
    """Cells such as 01234 and 10% are numbers, unless the model learnt them as text."""
    for name, own in named.items():
        words = {
            tidy(value)
            for each in learnt
            if each.column == own
            for value in each.values
            if type(value) is str
        }
        if any(
            not re.fullmatch(r"0|-?[1-9][0-9]*(\.0)?", cell)
            for cell in words.intersection(dataset.sample[name])
        ):
            dataset.as_words(name)
