"""`evaluate`: columns in memory, taken down the same path as a predictions file."""

from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from imbgate.core.arrays import Floats
from imbgate.core.batches import Batches, Engine
from imbgate.core.errors import Place, input_error
from imbgate.core.progress import no_progress
from imbgate.core.table import Column, Span, Table, TextColumn
from imbgate.core.wording import quoted, suggest
from imbgate.dataset.labelled import label_rows
from imbgate.dataset.roles import Roles
from imbgate.formats.cells import blank_labels
from imbgate.models.sources.registry import source_for
from imbgate.result.stored import read_base
from imbgate.runner import provenance
from imbgate.runner.pipeline import conclude
from imbgate.runner.result import Result
from imbgate.spec.load import build
from imbgate.spec.plan import Plan
from imbgate.spec.spec_file import SpecFile

_PLACE = Place("evaluate")
_KEYS_FOR_FILES = ("label", "predictions", "model", "features", "ignore", "engine")
_NUMERIC_DTYPES = "iuf"


def evaluate_columns(
    y_true: Any, y_score: Any, y_pred: Any, base: Path | None, keys: dict[str, Any]
) -> Result:
    if (y_score is None) == (y_pred is None):
        raise input_error(_PLACE, "exactly one of `y_score` and `y_pred` is needed", "Give one.")
    keys = {key: value for key, value in keys.items() if value is not None}
    dataset = keys.pop("dataset", {})
    columns: dict[str, Column] = {"y_true": _text(y_true, "y_true")}
    if y_pred is None:
        plan = _plan(keys, {"score": "y_score"})
        columns["y_score"] = _numbers(y_score, "y_score")
    else:
        plan = _plan(keys, {"decision": "y_pred"})
        columns["y_pred"] = _text(y_pred, "y_pred")

    roles, date_columns = _roles(plan), []
    categorical = (roles.group, roles.split_column, *plan.spec.categorical)
    for name in (*roles.for_split, *roles.slices):
        values = _array(_column_of(dataset, name), name)
        is_numeric = values.dtype.kind in _NUMERIC_DTYPES and name not in categorical
        if is_numeric:
            columns[name] = _numbers(values, name)
        elif name == roles.time:
            columns[name] = _seconds(values, name)
            date_columns.append(name)
        else:
            columns[name] = _text(values, name)

    table = _labelled_table(columns, blank_labels(plan.spec.positive))
    data = label_rows(Batches.of(table), plan, roles, date_columns=date_columns)
    scored = source_for(plan).score(data, Engine(), no_progress)
    result = conclude(scored, plan, read_base(base) if base else None)
    return replace(result, provenance=provenance.describe(plan, _digest(table), commit=None))


def _plan(keys: dict[str, Any], predictions: dict[str, str]) -> Plan:
    for key in _KEYS_FOR_FILES:
        if key in keys:
            raise input_error(_PLACE, f"`{key}` is for specs of files", "Remove it, or use `imbgate.run`.")
    predictions["scale"] = keys.pop("scale", "probability")
    keys |= {"dataset": "(in memory)", "label": "y_true", "predictions": predictions}
    plan = build(keys, SpecFile(_PLACE.file, Path(), {}))
    if plan.split.kind == "file":
        raise input_error(_PLACE, "`split.test` names a file", "Use `split.column`, or `imbgate.run`.")
    return plan


def _roles(plan: Plan) -> Roles:
    def name(reference: str | int | None) -> str | None:
        return None if reference is None else str(reference)

    predictions, split = plan.spec.predictions, plan.split
    assert predictions
    return Roles(
        label="y_true",
        score=name(predictions.score),
        decision=name(predictions.decision),
        group=name(split.group),
        time=name(split.time),
        split_column=name(split.column),
        slices={str(written): written for written in plan.spec.slices},
    )


def _column_of(dataset: Any, name: str) -> Any:
    known = [str(column) for column in getattr(dataset, "columns", dataset)]
    if name not in known:
        remedy = suggest(name, known) if known else "Pass it as `dataset={name: column}`."
        raise input_error(_PLACE, f"`dataset` has no column {quoted(name)}", remedy)
    return dataset[name]


def _labelled_table(columns: dict[str, Column], blanks: frozenset[str]) -> Table:
    labels = Table(columns).text("y_true")
    for name, column in columns.items():
        if len(column) != len(labels):
            cause = f"{name} has {len(column):,} values, and y_true has {len(labels):,}"
            raise input_error(_PLACE, cause, "Give one for each row.")
    kept = ~labels.where(lambda label: label.casefold() in blanks)
    if not kept.all():
        columns = {name: column[kept] for name, column in columns.items()}
    size = int(np.count_nonzero(kept))
    span = Span(
        part=0,
        first_row=0,
        size=size,
        kept=kept,
        unlabelled=len(kept) - size,
        bad_cells={},
        locate=lambda row: f"evaluate, index {row}",
    )
    return Table(columns, (span,))


def _digest(table: Table) -> str:
    digest = sha256()
    for column in table.columns.values():
        digest.update(np.ascontiguousarray(column.codes if isinstance(column, TextColumn) else column).data)
    return digest.hexdigest()


def _array(values: Any, name: str) -> Any:
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()  # a masked value becomes None
    has_none = isinstance(values, list | tuple) and None in values
    array = np.asarray(values, dtype=object if has_none else None)
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim != 1:
        remedy = "Give one value for each row. Of predict_proba's columns, that is the positive class's."
        raise input_error(_PLACE, f"{name} has the shape {array.shape}", remedy)
    return array


def _seconds(values: Any, name: str) -> Floats:
    import pandas as pd

    try:
        times = pd.to_datetime(values, utc=True, format="ISO8601")
    except (TypeError, ValueError):
        raise input_error(
            _PLACE, f"{name} holds a value that is not a time", "Give datetimes, or 2024-01-31."
        ) from None
    return np.asarray((times - pd.Timestamp(0, tz="UTC")).total_seconds())


def _numbers(values: Any, name: str) -> Floats:
    array = _array(values, name)
    try:
        return np.asarray(array, dtype=np.float64)
    except (TypeError, ValueError):
        raise input_error(
            _PLACE, f"{name} holds a value that is not a number", "Give a number for every row."
        ) from None


def _text(values: Any, name: str) -> TextColumn:
    array = _array(values, name)
    if array.dtype.kind in "b" + _NUMERIC_DTYPES:
        levels = np.unique(array)
        return TextColumn.of(np.searchsorted(levels, array), map(_cell, levels.tolist()))
    if array.dtype.kind == "M":
        array = np.datetime_as_string(array, "auto")
    return TextColumn.from_cells(map(_cell, array.tolist()))


def _cell(value: object) -> str:
    if type(value) is str:
        return value
    return "" if value is None or str(value) in ("nan", "<NA>", "NaT") else str(value)
