"""How a model is asked for its scores and decisions, whatever library it is from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.core.errors import InputError, Mistake, ModelError, input_error
from imbgate.core.table import Table
from imbgate.core.wording import count
from imbgate.dataset.scored import Scale
from imbgate.models.user_code import users_code

_ROUNDING = 1e-6


class Answers(NamedTuple):
    """What a model says of some rows, whichever class is to be caught."""

    values: Floats  # a column for each class or, of raw scores, only the second class's
    decisions: Ints  # indexes into its classes

    @property
    def nbytes(self) -> int:
        return self.values.nbytes + self.decisions.nbytes


class NoAnswer(ModelError):
    """The model's code did not crash, but gave nothing that can be judged."""

    def __init__(self, cause: str, remedy: str, row: int | None = None) -> None:
        super().__init__(cause, remedy, row)
        self.cause, self.remedy, self.row = cause, remedy, row

    def __str__(self) -> str:
        return self.cause

    def at(self, rows: Table) -> ModelError | InputError:
        """If one row is at fault, with its place in the data."""
        return self if self.row is None else input_error(rows.locate(self.row), self.cause, self.remedy)


class FitColumns(NamedTuple):
    """What a fitted model shows of the columns that it takes."""

    names: Sequence[str] = ()  # in the order of the fit
    width: int | None = None
    are_certain: bool = True  # or the names are a later step's, and an earlier one may have made some
    as_category: Sequence[str] = ()  # those that must have that dtype
    as_text: Sequence[str] = ()  # those that must be text, with no blank


class Predictor(ABC):
    flagging_class: Any = None  # the class that means "flagged" whatever the label's classes are

    def __init__(self, model: Any, classes: Sequence[Any], scale: Scale = "probability") -> None:
        self.model, self.classes, self.scale = model, list(classes), scale

    @abstractmethod
    def ask(self, inputs: Any) -> tuple[Any, Any]:
        """Its scores, and the class that it decides on for each row. None leaves that to the scores."""

    def columns(self) -> FitColumns:
        return FitColumns()

    def try_on(self, inputs: Any) -> None:
        """A few real rows, before anything else is asked."""
        self.answers(inputs)

    def answers(self, inputs: Any) -> Answers:
        with users_code("predicting"):
            scores, decided = self.ask(inputs)
            values = np.asarray(scores, dtype=np.float64)
        self._require_scores(values, len(inputs))
        if self.scale == "probability" and values.ndim == 1:
            values = np.column_stack([1 - values, values])
        if decided is None:
            decisions = values > 0 if values.ndim == 1 else values.argmax(axis=1)
            return Answers(values, decisions.astype(np.int16))
        is_class = np.asarray(decided).reshape(-1, 1) == np.asarray(self.classes)
        if len(is_class) != len(inputs) or not is_class.any(axis=1).all():
            raise NoAnswer("the model's predict did not give one of its classes for each row", "Mend it.")
        return Answers(values, is_class.argmax(axis=1).astype(np.int16))

    def _require_scores(self, values: Floats, rows: int) -> None:
        if values.shape[:1] != (rows,):
            given = count(len(np.atleast_1d(values)), "score")
            raise NoAnswer(f"the model gave {given} for {count(rows, 'row')}", "It must score every row.")
        classes = len(self.classes)
        if values.shape[1:] != (classes,) and not (values.ndim == 1 and classes == 2):
            cause = f"the model's scores have the shape {values.shape}, and it has {classes} classes"
            raise NoAnswer(cause, "Gate the positive class's scores, with `model.predict`.")
        if not np.isfinite(values).all():
            cause = "the model gave a score that is blank or infinite"
            raise NoAnswer(cause, "It must score every row.", _first_row(~np.isfinite(values)))
        if self.scale == "probability" and (outside := np.abs(values - 0.5) > 0.5 + _ROUNDING).any():
            cause = f"the model gave the score {values[outside][0]:.4g}, and a probability lies from 0 to 1"
            raise NoAnswer(cause, "For other scores, write `scale: raw` under `model`.", _first_row(outside))


def not_a_classifier(objective: str) -> Mistake:
    cause = f"the model's objective is {objective}, so it is no classifier"
    return Mistake(cause, "Gate its scores with `model.predict` and `model.scale: raw`.")


def _first_row(is_bad: Bools) -> int:
    return int(np.argwhere(is_bad)[0, 0])
