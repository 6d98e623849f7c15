"""The Python interface. Libraries load only once there is work for them, so a mistake is reported at once."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from imbgate.runner.result import Result, Results

StrPath = str | PathLike[str]


def run(spec: StrPath, base: StrPath | None = None) -> Result | Results:
    """Judge the model that a spec describes, beside an earlier run's output folder if `base` is given.

    A spec with `gates` gives `Results`, which holds a `Result` for each.
    Raises `InputError` for an unusable spec or data, and `ModelError` if the model's own code crashes.
    """
    from imbgate.spec.load import load

    plan = load(Path(spec))
    from imbgate.runner import pipeline
    from imbgate.runner.base import BaseRun

    return pipeline.run(plan, BaseRun(None if base is None else Path(base)))


def evaluate(
    y_true: Any, y_score: Any = None, *, y_pred: Any = None, base: StrPath | None = None, **keys: Any
) -> Result | Results:
    """Judge scores, or with `y_pred` predicted classes, given as lists, arrays or columns.

    The keyword arguments are the spec's keys: `floors`, `ceilings`, `threshold`, `gate` and so on.
    `scale="raw"` is for scores that are not probabilities. The columns that other keys
    name go in `dataset`, a DataFrame or a dict of columns. `weight`, `id`, `entity`, `time` and
    the costs also take the column itself.
    """
    from imbgate.runner.evaluate import evaluate_columns

    return evaluate_columns(y_true, y_score, y_pred, None if base is None else Path(base), keys)
