"""`evaluate`: columns in memory, taken down the same path as a predictions file."""

from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from imbgate.core.batches import Batches
from imbgate.core.errors import Place, unusable
from imbgate.core.table import Column, Origin, Table, Text
from imbgate.core.wording import quoted, suggest
from imbgate.dataset import features as load
from imbgate.dataset.roles import Roles
from imbgate.formats import cells
from imbgate.gate import comparison as bases
from imbgate.gate.judge import judge
from imbgate.models import predictions as finished
from imbgate.result.record import Result
from imbgate.runner import provenance
from imbgate.spec import keys as model
from imbgate.spec import load as specs

_PLACE = Place("evaluate")
_NOT_HERE = ("label", "predictions", "model", "features", "ignore", "engine")


def evaluate(y_true: Any, y_score: Any, y_pred: Any, base: Path | None, keys: dict[str, Any]) -> Result:
    if (y_score is None) == (y_pred is None):
        raise unusable(_PLACE, "exactly one of `y_score` and `y_pred` is needed", "Give one.")
    keys = {key: value for key, value in keys.items() if value is not None}
    for key in set(_NOT_HERE) & set(keys):
        raise unusable(_PLACE, f"`{key}` is for specs of files", "Remove it, or use `imbgate.run`.")
    extra, output = keys.pop("dataset", {}), "y_score" if y_pred is None else "y_pred"
    predictions = {
        "score" if y_pred is None else "decision": output,
        "scale": keys.pop("scale", "probability"),
    }
    keys |= {"dataset": "(in memory)", "label": "y_true", "predictions": predictions}
    spec = specs.build(keys, model.Origin(_PLACE.file, Path(), {}))

    split = spec.holdout or model.Split()
    if split.test:
        raise unusable(_PLACE, "`split.test` names a file", "Use `split.column`, or `imbgate.run`.")
    group, time, side = (
        None if name is None else str(name) for name in (split.group, split.time, split.column)
    )
    slices = {str(name): name for name in spec.slices}
    roles = Roles("y_true", output, group, time, side, slices, [], [], [], [], {})
    columns: dict[str, Column] = {"y_true": _text(y_true, "y_true")}
    columns[output] = _text(y_pred, output) if y_score is None else _numbers(y_score, output)
    for name in (*roles.for_split, *slices):
        known = [str(column) for column in getattr(extra, "columns", extra)]
        if name not in known:
            raise unusable(
                _PLACE,
                f"`dataset` has no column {quoted(name)}",
                suggest(name, known) if known else "Pass it as `dataset={name: column}`.",
            )
        values = _array(extra[name], name)
        numeric = values.dtype.kind in "iuf" and name not in (group, side, *spec.categorical)
        if name == time and not numeric:
            columns[name] = _seconds(values, name)
            roles.dated.append(name)
        else:
            columns[name] = _numbers(values, name) if numeric else _text(values, name)

    table = _labelled(columns, cells.blank_labels(spec.positive))
    classes, notes = load.survey_labels(Batches.of(table), spec, "y_true")
    trial = finished.from_tables(Batches.of(table), spec, roles, classes, training_parts=1)
    result = judge(replace(trial, notes=notes), spec, bases.read(base) if base else None)
    digest = sha256()
    for column in table.columns.values():
        digest.update(np.ascontiguousarray(column.codes if isinstance(column, Text) else column).data)
    return replace(result, provenance=provenance.describe(spec, digest.hexdigest(), None))


def _labelled(columns: dict[str, Column], blanks: frozenset[str]) -> Table:
    labels = Table(columns).text("y_true")
    for name, column in columns.items():
        if len(column) != len(labels):
            raise unusable(
                _PLACE,
                f"{name} has {len(column):,} values, and y_true has {len(labels):,}",
                "Give one for each row.",
            )
    kept = ~labels.where(lambda label: label.casefold() in blanks)
    size = int(np.count_nonzero(kept))
    origin = Origin(0, 0, size, kept, len(kept) - size, lambda row: f"evaluate, index {row}")
    return Table(
        columns if kept.all() else {name: column[kept] for name, column in columns.items()}, (origin,)
    )


def _array(values: Any, name: str) -> Any:
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()  # a masked value becomes None
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) and None in values else None)
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim != 1:
        remedy = "Give one value for each row. Of predict_proba's columns, that is the positive class's."
        raise unusable(_PLACE, f"{name} has the shape {array.shape}", remedy)
    return array


def _seconds(values: Any, name: str) -> Column:
    import pandas as pd

    try:
        times = pd.to_datetime(values, utc=True, format="ISO8601")
    except (TypeError, ValueError):
        raise unusable(
            _PLACE, f"{name} holds a value that is not a time", "Give datetimes, or 2024-01-31."
        ) from None
    return np.asarray((times - pd.Timestamp(0, tz="UTC")).total_seconds())


def _numbers(values: Any, name: str) -> Column:
    array = _array(values, name)
    try:
        return np.asarray(array, dtype=np.float64)
    except (TypeError, ValueError):
        raise unusable(
            _PLACE, f"{name} holds a value that is not a number", "Give a number for every row."
        ) from None


def _text(values: Any, name: str) -> Text:
    array = _array(values, name)
    if array.dtype.kind not in "biuf":
        items = (np.datetime_as_string(array, "auto") if array.dtype.kind == "M" else array).tolist()
        blank = ("nan", "<NA>", "NaT")
        return Text.from_cells(
            cell if type(cell) is str else "" if cell is None or str(cell) in blank else str(cell)
            for cell in items
        )
    levels = np.unique(array)
    return Text.of(
        np.searchsorted(levels, array), ("" if level != level else str(level) for level in levels.tolist())
    )
