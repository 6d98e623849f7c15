"""`evaluate`: columns in memory, taken down the same path as a predictions file."""

from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from imbgate.core.arrays import Floats
from imbgate.core.batches import Batches, Engine
from imbgate.core.errors import Place, input_error
from imbgate.core.ids import MAX_ID_BYTES, Ids
from imbgate.core.progress import no_progress
from imbgate.core.table import Column, Span, Table, TextColumn
from imbgate.core.wording import quoted, suggest
from imbgate.dataset.hints import FIRST_ROWS, with_hints
from imbgate.dataset.labelled import label_rows
from imbgate.dataset.roles import assign_roles
from imbgate.formats.cells import BLANK_LABELS, blank_labels
from imbgate.formats.dates import SORTED_DIGITS
from imbgate.models.sources.registry import source_for
from imbgate.models.sources.source import Shared
from imbgate.runner import provenance
from imbgate.runner.base import BaseRun
from imbgate.runner.pipeline import conclude
from imbgate.runner.result import Result, Results
from imbgate.runner.suite import GateBase, Gates
from imbgate.spec.gates import Suite, each_gate
from imbgate.spec.load import build, build_suite
from imbgate.spec.plan import Plan
from imbgate.spec.spec_file import SpecFile

_PLACE = Place("evaluate")
_IN_MEMORY = "(in memory)"
_KEYS_FOR_FILES = ("label", "predictions", "model", "features", "engine")
_COLUMN_KEYS = ("weight", "id", "entity", "time")
_NUMERIC_DTYPES = "iuf"


def evaluate_columns(
    y_true: Any, y_score: Any, y_pred: Any, base: Path | None, keys: dict[str, Any]
) -> Result | Results:
    keys = {key: value for key, value in keys.items() if value is not None}
    outputs = {
        name: values for name, values in (("y_score", y_score), ("y_pred", y_pred)) if values is not None
    }
    if len(outputs) > 1 or not (outputs or "gates" in keys):
        raise input_error(_PLACE, "exactly one of `y_score` and `y_pred` is needed", "Give one.")
    dataset = keys.pop("dataset", {})
    if not (hasattr(dataset, "columns") or isinstance(dataset, Mapping)):
        raise input_error(_PLACE, "`dataset` is not a table", "Give a DataFrame, or a dict of columns.")
    given = {str(name): dataset[name] for name in getattr(dataset, "columns", dataset)}
    given |= {"y_true": y_true} | outputs
    gates = Gates(_spec(_with_column_names(keys, given), outputs), BaseRun(base))
    _require_one_order(given)
    return gates.result(
        each_gate(gates.plans, lambda name: _judge(gates.plans[name], given, gates.bases[name]))
    )


def _require_one_order(given: dict[str, Any]) -> None:
    """Rows are paired by position, where pandas would pair them by index."""
    indexes: dict[str, Any] = {}
    for name, column in given.items():
        index = getattr(column, "index", None)
        if index is None or not hasattr(index, "equals") or any(map(index.equals, indexes.values())):
            continue
        for other, known in indexes.items():
            is_alike = (len(index), index.nlevels) == (len(known), known.nlevels)
            if is_alike and index.isin(known).all() and known.isin(index).all():
                cause = f"the indexes of {other} and {name} hold the same labels in different orders"
                remedy = (
                    "If they are in one order already, pass `.to_numpy()`. If the "
                    "labels pair them, use `reindex`."
                )
                raise input_error(_PLACE, cause, remedy)
        indexes[name] = index


def _with_column_names(keys: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """A key may be given the column itself. That joins the others, under the key's name."""

    def named(name: str, value: Any) -> Any:
        if isinstance(value, str) or not hasattr(value, "__len__"):
            return value
        while name in given:
            name += "_"
        given[name] = value
        return name

    keys = {key: named(key, value) if key in _COLUMN_KEYS else value for key, value in keys.items()}
    if isinstance(keys.get("gates"), dict):
        entries = keys["gates"].items()
        keys["gates"] = {
            name: _with_column_names(own, given) if isinstance(own, dict) else own for name, own in entries
        }
    if isinstance(keys.get("costs"), dict):
        keys["costs"] = {key: named(f"{key}_cost", value) for key, value in keys["costs"].items()}
    return keys


def _spec(keys: dict[str, Any], outputs: dict[str, Any]) -> Plan | Suite:
    for key in _KEYS_FOR_FILES:
        if key in keys:
            raise input_error(_PLACE, f"`{key}` is for specs of files", "Remove it, or use `imbgate.run`.")
    predictions = {"decision" if name == "y_pred" else "score": name for name in outputs}
    predictions["scale"] = keys.pop("scale", "probability")
    keys |= {"dataset": _IN_MEMORY, "label": "y_true", "predictions": predictions}
    file = SpecFile(_PLACE.file, Path(), {})
    return build_suite(keys, file) if "gates" in keys else build(keys, file)


def _judge(plan: Plan, given: dict[str, Any], base: GateBase) -> Result:
    spec = plan.spec
    if plan.split.kind == "file":
        raise input_error(_PLACE, "`split.test` names a file", "Use `split.column`, or `imbgate.run`.")
    if spec.predictions is None or spec.predictions.file or spec.dataset.path != _IN_MEMORY:
        raise input_error(
            _PLACE, "a gate here takes no model and no file", "Remove it, or use `imbgate.run`."
        )

    def find(reference: str | int, place: Place) -> str:
        if str(reference) not in given:
            known = [name for name in given if name not in ("y_true", "y_score", "y_pred")]
            remedy = suggest(reference, known) if known else "Pass it as `dataset={name: column}`."
            raise input_error(_PLACE, f"`dataset` has no column {quoted(reference)}", remedy)
        return str(reference)

    roles, date_columns = with_hints(assign_roles(plan, find), plan, _first_cells(given)), []
    columns: dict[str, Column] = {}
    for name in (*roles.columns, *roles.only_hinted):
        values = _array(given[name], name)
        if name in roles.times and plan.needs_dates and _are_dates_as_digits(values):
            values = values.astype(str)
        holds_numbers = values.dtype.kind in _NUMERIC_DTYPES
        if name in (roles.score, *roles.amounts) and name != roles.label:
            columns[name] = _numbers(values, name)
        elif name in roles.times and not holds_numbers:
            columns[name] = _seconds(values, name)
            date_columns.append(name)
        elif holds_numbers and (
            name in roles.times or name not in (roles.label, *roles.always_text, *roles.categorical)
        ):
            columns[name] = _numbers(values, name)
        else:
            columns[name] = _text(values, name)

    table = _table(columns, _ids(given[roles.id], roles.id) if roles.id else None, roles.label)
    table = table.labelled(roles.label, blank_labels(spec.positive))
    data = label_rows(Batches.of(table), plan, roles, date_columns=date_columns)
    scored, digest = source_for(plan, Shared()).score(data, Engine(), no_progress), _digest(table)
    result = conclude(scored, base, lambda: digest)
    return replace(result, provenance=provenance.describe(plan, digest))


def _first_cells(given: dict[str, Any]) -> dict[str, list[str]]:
    """Of the columns that have one value for each row. `dataset` may hold anything else beside them."""
    rows = len(_array(given["y_true"], "y_true"))
    return {
        name: [_cell(value) for value in islice(column, FIRST_ROWS)]
        for name, column in given.items()
        if hasattr(column, "__len__") and len(column) == rows and getattr(column, "ndim", 1) == 1
    }


def _table(columns: dict[str, Column], ids: Ids | None, label: str) -> Table:
    size = len(columns[label])
    sizes = {name: len(column) for name, column in columns.items()} | ({"id": len(ids.hashes)} if ids else {})
    for name, own in sizes.items():
        if own != size:
            raise input_error(
                _PLACE, f"{name} has {own:,} values, and {label} has {size:,}", "Give one for each row."
            )
    span = Span(
        0, 0, size, kept=None, unlabelled=0, bad_cells={}, locate=lambda row: f"evaluate, index {row}"
    )
    return Table(columns, (span,), ids=ids)


def _ids(values: Any, name: str) -> Ids:
    array = _array(values, name)
    if array.dtype.kind in "iu":
        return Ids.of(array.astype(np.bytes_), BLANK_LABELS)
    cells = [_cell(value).encode(errors="replace") for value in array.tolist()]
    if max(map(len, cells), default=0) > MAX_ID_BYTES:
        raise input_error(_PLACE, f"an id is at most {MAX_ID_BYTES} bytes long", "Check `id`.")
    return Ids.of(np.array(cells, dtype=np.bytes_), BLANK_LABELS)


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


def _are_dates_as_digits(values: Any) -> bool:
    return values.dtype.kind in "iu" and all(map(SORTED_DIGITS.fullmatch, np.unique(values).astype(str)))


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
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return "" if value is None or str(value) in ("nan", "<NA>", "NaT") else str(value)
