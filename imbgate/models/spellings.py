"""How a model that does not show its categories spelt them. It would ignore any other spelling.

CatBoost keeps only hashes, and a function or an ONNX graph can only be run. But a spelling that a model
does not know scores like any nonsense, and one that it knows does not.
"""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from imbgate.core.arrays import Floats
from imbgate.core.errors import ModelError
from imbgate.core.table import Table, TextColumn
from imbgate.models.frames import FrameColumn, Frames
from imbgate.models.predictor import Predictor

_ROWS = 500
_NONSENSE = "no such category"

# What the fit may have made of a cell. Each raises ValueError or KeyError where it does not apply.
_RESPELLINGS: tuple[Callable[[str], str], ...] = (
    " {}".format,  # pandas keeps the space after a comma
    lambda cell: str(int(cell.removesuffix(".0"))),
    lambda cell: str(float(cell)),
    lambda cell: {"true": "True", "false": "False"}[cell.lower()],
    lambda cell: {"true": "1", "false": "0"}[cell.lower()],  # as CatBoost takes a boolean
)


def with_known_spellings(
    frames: Frames, table: Table, predictor: Predictor, only_text: Sequence[str]
) -> Frames:
    """`only_text` are the columns that can hold no blank, so that the fit must have had a word for one."""
    rows = table.take(np.arange(0, len(table), len(table) // _ROWS + 1))
    texts = [name for name, own in frames.columns.items() if own.dtype.name == "text" and rows.is_text(name)]
    if not texts:
        return frames
    inputs = frames(rows).fillna({frames.columns[name].name: _NONSENSE for name in only_text})
    columns = dict(frames.columns)
    for name in texts:
        trial = _Trial(predictor, inputs, columns[name].name)
        columns[name] = _respelt(columns[name], rows.text(name), trial)
        if name in only_text:
            columns[name] = _with_words_for_blanks(columns[name], trial)
    return Frames(columns)


class _Trial:
    def __init__(self, predictor: Predictor, inputs: Any, column: str) -> None:
        self._predictor, self._inputs, self._column = predictor, inputs, column
        self._unknown = self._scores(_NONSENSE)

    def knows(self, cells: Any, rows: Any = slice(None)) -> bool:
        """Whether these cells move a score of those rows. A model that refuses nonsense ignores nothing."""
        scores = None if self._unknown is None else self._scores(cells)
        if scores is None or self._unknown is None:
            return False
        return not np.allclose(scores[rows], self._unknown[rows], rtol=1e-6, atol=1e-9)

    def _scores(self, cells: Any) -> Floats | None:
        with suppress(ModelError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return self._predictor.answers(self._inputs.assign(**{self._column: cells})).values
        return None


def _respelt(column: FrameColumn, cells: TextColumn, trial: _Trial) -> FrameColumn:
    def given(values: dict[str, Any]) -> Any:
        return np.array([values.get(cells.levels[code], _NONSENSE) for code in cells.codes], dtype=object)

    seen = {level: column.values[level] for level in cells.counts() if level in column.values}
    for respell in _RESPELLINGS:
        ours, theirs = given(seen), given(_applied(respell, seen))
        differs = ours != theirs
        if differs.any() and not trial.knows(ours, differs) and trial.knows(theirs, differs):
            return column._replace(values=_applied(respell, column.values))
    return column


def _applied(respell: Callable[[str], str], values: dict[str, Any]) -> dict[str, Any]:
    respelt = dict(values)
    for level, value in values.items():
        with suppress(ValueError, KeyError):
            respelt[level] = respell(value)
    return respelt


def _with_words_for_blanks(column: FrameColumn, trial: _Trial) -> FrameColumn:
    """A cell such as "None" may be a category, and `astype(str)` makes "nan" of a blank."""
    values = dict(column.values)
    for level in column.blanks:
        if word := next(filter(trial.knows, filter(None, (level, "nan"))), None):
            values[level] = word
    return column._replace(values=values)
