"""The four counts of a confusion matrix, in the form that metrics are computed from."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from imbgate.core.arrays import Bools, Ints

TP, FP, FN, TN = range(4)


class Counts(NamedTuple):
    """Each count is a float, or an array of floats with one for each threshold or draw."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any
    miss_cost: float = 0.0
    false_alarm_cost: float = 0.0

    @property
    def positives(self) -> Any:
        return self.tp + self.fn

    @property
    def negatives(self) -> Any:
        return self.fp + self.tn

    @property
    def flagged(self) -> Any:
        return self.tp + self.fp

    @property
    def rows(self) -> Any:
        return self.positives + self.negatives

    @property
    def baseline_accuracy(self) -> Any:
        """The accuracy of always giving the commonest answer."""
        return np.maximum(self.positives, self.negatives) / self.rows

    def ratio(self, terms: Callable[[Counts], tuple[Any, Any]]) -> Any:
        """A numerator over a denominator; NaN where both are 0."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.divide(*terms(self))


def outcome_of_each(positive: Bools, flagged: Bools) -> Ints:
    """TP, FP, FN or TN for each row."""
    return np.where(flagged, np.where(positive, TP, FP), np.where(positive, FN, TN))


def count_outcomes(positive: Bools, flagged: Bools) -> Ints:
    """The rows of each outcome: tp, fp, fn and tn."""
    tp = np.count_nonzero(positive & flagged)
    fp = np.count_nonzero(flagged) - tp
    fn = np.count_nonzero(positive) - tp
    return np.array([tp, fp, fn, len(positive) - tp - fp - fn], dtype=np.int64)
