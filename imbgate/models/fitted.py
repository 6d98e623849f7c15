"""A fitted model, asked for scores and decisions about the positive class."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from imbgate.core.arrays import Ints
from imbgate.core.batches import Batches
from imbgate.core.table import Table
from imbgate.dataset.rows import Output, Rows
from imbgate.dataset.scored import Scale
from imbgate.models.predictor import Answers, NoAnswer, Predictor

Encode = Callable[[Table], Any]

_BLOCK_CELLS = 2**21


@dataclass(frozen=True)
class Fitted:
    predictor: Predictor
    encode: Encode
    positive: list[Any]  # as the model names them
    is_users: bool

    @property
    def scale(self) -> Scale:
        return self.predictor.scale

    @property
    def _is_positive_class(self) -> Any:
        return np.array([name in self.positive for name in self.predictor.classes])

    def output(self, inputs: Any) -> Output:
        if not self.is_users:
            other, scores = self.predictor.model.predict_proba(inputs).T
            return Output(scores, scores > other)  # what `predict` does, without running the model again
        return self.output_of(self.predictor.answers(inputs))

    def answers_for(self, table: Table) -> Answers:
        pieces = []
        for block in map(table.take, _blocks(table)):
            try:
                pieces.append(self.predictor.answers(self.encode(block)))
            except NoAnswer as error:
                raise error.at(block) from None
        if not pieces:
            return Answers(np.empty((0, len(self._is_positive_class))), np.empty(0, dtype=np.intp))
        values, decisions = map(np.concatenate, zip(*pieces, strict=True))
        return Answers(values, decisions)

    def output_of(self, answers: Answers) -> Output:
        values, is_positive = answers.values, self._is_positive_class
        if self.scale == "probability":
            scores = values[:, is_positive].sum(axis=1).clip(0, 1)
        elif values.ndim == 1:  # in favour of the second class
            scores = values if is_positive[1] else -values
        else:
            scores = values[:, is_positive].max(axis=1) - values[:, ~is_positive].max(axis=1)
        return Output(scores, is_positive[answers.decisions])

    def own_threshold(self, rows: Batches[Rows]) -> float | None:
        """The threshold at which `score >= threshold` equals the model's `predict`, if there is one."""
        highest_left = max(rows.collect(lambda batch: batch.scores[~batch.flagged].max(initial=-np.inf)))
        lowest_flagged = min(rows.collect(lambda batch: batch.scores[batch.flagged].min(initial=np.inf)))
        for threshold in (*self._stated_thresholds(), lowest_flagged, np.nextafter(highest_left, np.inf)):
            if highest_left < threshold <= lowest_flagged and np.isfinite(threshold):
                return float(threshold)
        return None

    def _stated_thresholds(self) -> Iterator[float]:
        model = self.predictor.model
        last = model.steps[-1][1] if hasattr(model, "steps") else model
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
