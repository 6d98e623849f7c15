"""A fitted estimator, asked for scores and decisions about the positive class."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from imbgate.core.arrays import Floats
from imbgate.core.batches import Batches
from imbgate.core.errors import ModelError
from imbgate.core.table import Table
from imbgate.dataset.rows import Output, Rows
from imbgate.dataset.scored import Scale
from imbgate.models.user_code import users_code

Encode = Callable[[Table], Any]

_BLOCK_CELLS = 2**21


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
        with users_code("predicting"):
            # A copy, as a pipeline may change its input in place.
            scores = self._scores(inputs.copy())
            decisions = np.asarray(self.estimator.predict(inputs)).reshape(-1)
            if not len(scores) == len(decisions) == len(inputs):
                raise ValueError(f"the model answered for {len(decisions):,} of {len(inputs):,} rows")
            if not np.isin(decisions, self.estimator.classes_).all():
                raise ValueError("the model's predict gave a value that is not in its classes_")
            if not np.isfinite(scores).all():
                raise ValueError("the model gave a score that is NaN or infinite")
            if self.scale == "probability":
                if scores.min() < -1e-6 or scores.max() > 1 + 1e-6:
                    raise ValueError("the model's predict_proba gave a value outside 0 to 1")
                scores = scores.clip(0, 1)
            return Output(
                scores, np.isin(decisions, np.asarray(self.estimator.classes_)[self._is_positive_class])
            )

    def _scores(self, inputs: Any) -> Floats:
        if self.scale == "probability":
            probabilities = np.asarray(self.estimator.predict_proba(inputs), dtype=np.float64)
            return np.asarray(probabilities[:, self._is_positive_class].sum(axis=1))
        if not hasattr(self.estimator, "decision_function"):
            remedy = (
                "To gate its decisions alone, write them to a file and use `predictions: {decision: COLUMN}`."
            )
            raise ModelError(f"the model has neither predict_proba nor decision_function. {remedy}")
        margins = np.asarray(self.estimator.decision_function(inputs), dtype=np.float64)
        if margins.ndim == 1:  # in favour of the second class
            return margins if self._is_positive_class[1] else -margins
        return np.asarray(
            margins[:, self._is_positive_class].max(axis=1) - margins[:, ~self._is_positive_class].max(axis=1)
        )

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


def predict(models: Mapping[str, Fitted], table: Table) -> dict[str, Output]:
    """Block by block, so that memory stays small. Models with the same preprocessing share its work."""
    outputs = {name: Output(np.empty(len(table)), np.empty(len(table), dtype=bool)) for name in models}
    shared_encoders = {model.encode for model in models.values() if not model.is_users}
    size = max(_BLOCK_CELLS // len(table.columns), 1000)
    for start in range(0, len(table), size):
        end = min(start + size, len(table))
        block = table.take(np.arange(start, end))
        shared = {encode: encode(block) for encode in shared_encoders}
        for name, model in models.items():
            # A user's model gets inputs of its own, as it may change them.
            output = model.output(model.encode(block) if model.is_users else shared[model.encode])
            outputs[name].scores[start:end] = output.scores
            outputs[name].flagged[start:end] = output.flagged
    return outputs
