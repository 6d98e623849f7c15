"""What each column is for, and which columns are no features."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

import numpy as np

from imbgate.core.arrays import Floats
from imbgate.core.errors import Problem, Problems
from imbgate.core.table import Column, Text
from imbgate.core.wording import quoted
from imbgate.dataset import dtypes
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.kinds import Times, Words
from imbgate.formats.cells import BLANK_LABELS, is_number
from imbgate.formats.dates import is_date
from imbgate.spec.keys import Key, Predictions, Split

_ID_WORD = re.compile(
    r"(?i:(^|[\W_])(id|uid|uuid|idx|index|key|no|nr|num|number|rownames?)[\W_]*$|^id[\W_])|[a-z](ID|Id)$"
)
_PANDAS_INDEX = re.compile(r"Unnamed: \d+|__index_level_\d+__")


@dataclass(frozen=True)
class Roles:
    label: str
    output: str | None  # a model's scores or decisions
    group: str | None
    time: str | None
    side: str | None  # says train or test
    slices: dict[str, str | int]  # each with the spec's name for it
    plot: list[str]
    categorical: list[str]
    dated: list[str]  # held as seconds since 1970
    features: list[str]  # unless the spec names them, `useless` has yet to see these
    left_out: dict[str, str]
    dtypes: dict[str, dtypes.Dtype] = field(default_factory=dict)  # for a user's model

    @property
    def for_split(self) -> list[str]:
        return [name for name in (self.group, self.time, self.side) if name]

    def to_read(self, features: list[str]) -> list[str]:
        names = [self.label, self.output, *self.for_split, *self.slices, *features]
        return list(dict.fromkeys(filter(None, names)))


def assign(dataset: Dataset) -> Roles:
    """Find the spec's columns, report all that are wrong together, and settle how to read each."""
    spec, problems = dataset.spec, Problems()
    taken: dict[str, Key] = {}

    def find(reference: str | int | None, *key: str | int) -> str | None:
        if reference is not None:
            with problems.gathered():
                return dataset.column(reference, spec.at(*key))
        return None

    def claim(reference: str | int | None, *key: str) -> str | None:
        name = find(reference, *key)
        if name and taken.setdefault(name, key) != key:
            cause = f"{quoted(name)} is already `{'.'.join(map(str, taken[name]))}`"
            problems.append(Problem(spec.at(*key), cause, "Name another column."))
        return name

    def find_all(key: str) -> list[str]:
        found = (find(reference, key, index) for index, reference in enumerate(getattr(spec, key) or ()))
        return list(dict.fromkeys(filter(None, found)))

    label, predictions, split = (
        claim(spec.label, "label"),
        spec.predictions or Predictions(),
        spec.holdout or Split(),
    )
    score = claim(predictions.score, "predictions", "score")
    decision = claim(predictions.decision, "predictions", "decision")
    group, time, side = (claim(getattr(split, key), "split", key) for key in ("group", "time", "column"))
    features, ignore, categorical, plot = map(find_all, ("features", "ignore", "categorical", "plot"))
    slices = {name: reference for reference in spec.slices if (name := find(reference, "slices", reference))}
    for name in features:
        if name == label or name in ignore:
            cause = f"{quoted(name)} is {'the label' if name == label else 'also under `ignore`'}"
            problems.append(Problem(spec.at("features"), cause, "Take it out of `features`."))
    if len(slices) < len(spec.slices) and not problems:
        problems.append(Problem(spec.at("slices"), "one column is named twice", "Keep one."))
    problems.raise_any()
    assert label

    for name in filter(None, (*categorical, decision, group, side)):
        if name not in (score, time):
            dataset.as_words(name)
    if score:
        dataset.as_numbers(score)
    if time:
        dataset.as_times(time)

    for name in features if spec.model.builtin else ():
        if dataset.kind(name) == Words(dates=True):
            dataset.as_times(name)

    left_out = {}
    for name in [] if spec.predictions else dataset.names:
        if name == label or name in features:
            continue
        if name in ignore:
            left_out[name] = "listed under ignore"
        elif name in (group, time, side):
            left_out[name] = "used by the split"
        elif spec.features:
            left_out[name] = "not listed under features"
        elif dataset.kind(name) == Words(dates=True):
            left_out[name] = "dates"
    if not (spec.predictions or features):
        features = [name for name in dataset.first.names if name != label and name not in left_out]
    dated = [
        name for name in dict.fromkeys([time, *features]) if name and isinstance(dataset.kind(name), Times)
    ]
    roles = Roles(
        label, score or decision, group, time, side, slices, plot, categorical, dated, features, left_out
    )
    return for_users_model(dataset, roles) if spec.model.factory else roles


def for_users_model(dataset: Dataset, roles: Roles) -> Roles:
    found = dtypes.settle(dataset, roles.features, roles.time)
    dated = [name for name, dtype in found.items() if dtype.is_time and name not in roles.dated]
    return replace(roles, dtypes=found, dated=roles.dated + dated)


def is_named_like_id(name: str) -> bool:
    return bool(_ID_WORD.search(name))


def useless(name: str, column: Column, unnamed: bool) -> str | None:
    """Why a column is no feature. In a file sorted by label, a row number alone scores perfectly."""
    if isinstance(column, Text):
        counts = column.counts()
        filled = [rows for level, rows in counts.items() if level.casefold() not in BLANK_LABELS]
        if len(counts) < 2 or not filled:
            return "one value in every row" if filled else "empty"
        if all(is_date(level) or not level for level in list(counts)[:20]) and any(
            not level.isdigit() for level in counts if level
        ):
            return "dates"
        # A user's model gets a Parquet file's text as text, even if it holds measurements.
        measured = sum("." in level and is_number(level) for level in list(counts)[:20]) > 10
        distinct = len(filled) > max(0.9 * sum(filled), 0.5 * len(column))
        return "identifies the rows" if distinct and not measured else None

    start = column[:1000]
    if np.isfinite(start).all() and start.min() < start.max() and (start != np.round(start)).any():
        return None
    values = column[~np.isnan(column)]
    if not len(values):
        return "empty"
    if values.min() == values.max():
        return "one value in every row" if len(values) == len(column) else None
    if (values != np.round(values)).any() or 2 * len(values) < len(column):
        return None
    if unnamed or _PANDAS_INDEX.fullmatch(name) or _counts_rows(values):
        return "numbers the rows"
    if np.ptp(values) + 1 < 0.99 * len(values) or len(np.unique(values)) < 0.99 * len(values):
        return None
    steps = np.diff(values)
    if max((steps > 0).mean(), (steps < 0).mean()) >= 0.99 or np.ptp(values) <= 1.5 * len(values):
        return "numbers the rows"
    return "identifies the rows" if is_named_like_id(name) else None


def _counts_rows(values: Floats) -> bool:
    """A counter that starts again a few times, where files were joined."""
    restarts = np.count_nonzero(np.diff(values) != 1)
    return bool(restarts <= min(20, len(values) // 50))
