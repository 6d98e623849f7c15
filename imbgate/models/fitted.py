"""A fitted estimator, asked for scores and decisions about the positive class."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from imbgate.core.arrays import Floats, Ints
from imbgate.core.batches import Batches
from imbgate.core.errors import ModelError
from imbgate.core.table import Table
from imbgate.dataset.rows import Output, Rows
from imbgate.dataset.scored import Scale
from imbgate.models.user_code import users_code

Encode = Callable[[Table], Any]

_BLOCK_CELLS = 2**21


class Answers(NamedTuple):
    """What a user's model says of some rows, whichever class is to be caught."""

    values: Floats  # its probabilities or margins
    decisions: Ints  # indexes into its classes

    @property
    def nbytes(self) -> int:
        return self.values.nbytes + self.decisions.nbytes


@dataclass(frozen=True)
class Fitted:
    estimator: Any
    encode: Encode
    positive: list[Any]  # as the estimator names them
    is_users: bool

    @property
    def scale(self) -> Scale:
        return "probability" if hasattr(self.estimator, "predict_proba") else "raw"

    @property
    def _is_positive_class(self) -> Any:
        return np.array([name in self.positive for name in self.estimator.classes_])

    def output(self, inputs: Any) -> Output:
        if not self.is_users:
            other, scores = self.estimator.predict_proba(inputs).T
            return Output(scores, scores > other)  # what `predict` does, without running the model again
        return self.output_of(self._answers(inputs))

    def answers_for(self, table: Table) -> Answers:
        pieces = [self._answers(self.encode(table.take(rows))) for rows in _blocks(table)]
        if not pieces:
            return Answers(np.empty((0, len(self._is_positive_class))), np.empty(0, dtype=np.intp))
        values, decisions = map(np.concatenate, zip(*pieces, strict=True))
        return Answers(values, decisions)

    def output_of(self, answers: Answers) -> Output:
        values, is_positive = answers.values, self._is_positive_class
        with users_code("predicting"):
            if self.scale == "probability":
                scores = values[:, is_positive].sum(axis=1)
            elif values.ndim == 1:  # in favour of the second class
                scores = values if is_positive[1] else -values
            else:
                scores = values[:, is_positive].max(axis=1) - values[:, ~is_positive].max(axis=1)
            if not np.isfinite(scores).all():
                raise ValueError("the model gave a score that is NaN or infinite")
            if self.scale == "probability":
                if (scores < -1e-6).any() or (scores > 1 + 1e-6).any():
                    raise ValueError("the model's predict_proba gave a value outside 0 to 1")
                scores = scores.clip(0, 1)
        return Output(scores, is_positive[answers.decisions])

    def _answers(self, inputs: Any) -> Answers:
        estimator = self.estimator
        if self.scale == "raw" and not hasattr(estimator, "decision_function"):
            remedy = (
                "To gate its decisions alone, write them to a file and use `predictions: {decision: COLUMN}`."
            )
            raise ModelError(f"the model has neither predict_proba nor decision_function. {remedy}")
        with users_code("predicting"):
            score = estimator.predict_proba if self.scale == "probability" else estimator.decision_function
            values = np.asarray(score(inputs.copy()), dtype=np.float64)  # a pipeline may change its input
            decisions = np.asarray(estimator.predict(inputs)).reshape(-1)
            if not len(values) == len(decisions) == len(inputs):
                raise ValueError(f"the model answered for {len(decisions):,} of {len(inputs):,} rows")
            is_class = decisions[:, None] == np.asarray(estimator.classes_)
            if not is_class.any(axis=1).all():
                raise ValueError("the model's predict gave a value that is not in its classes_")
        return Answers(values, is_class.argmax(axis=1).astype(np.int16))

    def own_threshold(self, rows: Batches[Rows]) -> float | None:
        """The threshold at which `score >= threshold` equals the model's `predict`, if there is one."""
        highest_left = max(rows.collect(lambda batch: batch.scores[~batch.flagged].max(initial=-np.inf)))
        lowest_flagged = min(rows.collect(lambda batch: batch.scores[batch.flagged].min(initial=np.inf)))
        for threshold in (*self._stated_thresholds(), lowest_flagged, np.nextafter(highest_left, np.inf)):
            if highest_left < threshold <= lowest_flagged and np.isfinite(threshold):
                return float(threshold)
        return None

    def _stated_thresholds(self) -> Iterator[float]:
        last = self.estimator.steps[-1][1] if hasattr(self.estimator, "steps") else self.estimator
        middle = 0.5 if self.scale == "probability" else 0.0
        stated = getattr(last, "best_threshold_", getattr(last, "threshold", None))
        candidates = [middle]
        if isinstance(stated, float | np.floating):
            # It may be stated for the other class, and is then mirrored about the middle.
            candidates = [float(stated), float(2 * middle - stated), middle]
        for threshold in candidates:
            # Where `predict` leaves out a tie, its threshold is the next float up.
            yield from (threshold, float(np.nextafter(threshold, np.inf)))


def _blocks(table: Table) -> Iterator[Ints]:
    """So that memory stays small."""
    size = max(_BLOCK_CELLS // len(table.columns), 1000)
    return (np.arange(start, min(start + size, len(table))) for start in range(0, len(table), size))


def predict(models: Mapping[str, Fitted], table: Table) -> dict[str, Output]:
    """Models with the same preprocessing share its work."""
    outputs = {name: Output(np.empty(len(table)), np.empty(len(table), dtype=bool)) for name in models}
    shared_encoders = {model.encode for model in models.values() if not model.is_users}
    for rows in _blocks(table):
        block = table.take(rows)
        shared = {encode: encode(block) for encode in shared_encoders}
        for name, model in models.items():
            # A user's model gets inputs of its own, as it may change them.
            output = model.output(model.encode(block) if model.is_users else shared[model.encode])
            outputs[name].scores[rows] = output.scores
            outputs[name].flagged[rows] = output.flagged
    return outputs
