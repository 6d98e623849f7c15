"""The four counts of a confusion matrix, in the form that metrics are computed from."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.result.record import WeightedConfusion

TP, FP, FN, TN = range(4)


class Counts(NamedTuple):
    """Each count is a sum of weights: a float, or an array with one for each threshold or draw."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any
    # What one row adds to each count. A count over its unit is the rows that it rests on.
    units: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    heaviest: tuple[float, float] = (0.0, 0.0)  # the largest weight of a positive and of a negative
    money: Counts | None = None  # the same rows, each counted at what a mistake on it costs

    @property
    def four(self) -> tuple[Any, Any, Any, Any]:
        return self.tp, self.fp, self.fn, self.tn

    @property
    def confusion(self) -> WeightedConfusion:
        return WeightedConfusion(*map(float, self.four))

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
    def in_money(self) -> Counts:
        assert self.money
        return self.money

    @property
    def baseline_accuracy(self) -> Any:
        """The accuracy of always giving the commonest answer."""
        return np.maximum(self.positives, self.negatives) / self.rows

    def ratio(self, terms: Callable[[Counts], tuple[Any, Any]]) -> Any:
        """A numerator over a denominator; NaN where both are 0."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.divide(*terms(self))

    def with_four(self, four: Any) -> Counts:
        tp, fp, fn, tn = four
        return self._replace(tp=tp, fp=fp, fn=fn, tn=tn)

    def at(self, index: int) -> Counts:
        """One threshold's."""
        return self.with_four(count[index] for count in self.four)._replace(
            money=self.money and self.money.at(index)
        )

    def at_prices(self, miss: float, false_alarm: float) -> Counts:
        """With the money of mistakes that cost the same on every row."""
        prices = (miss, false_alarm, miss, false_alarm)
        money = self.with_four(count * price for count, price in zip(self.four, prices, strict=True))
        units = tuple(unit * price for unit, price in zip(self.units, prices, strict=True))
        heaviest = (self.heaviest[0] * miss, self.heaviest[1] * false_alarm)
        return self._replace(money=money._replace(units=units, heaviest=heaviest))

    def with_unseen(self, rows: float) -> Counts:
        """Four versions. In each, some rows of one outcome are as heavy as the heaviest of its class."""
        extra = rows * (np.array(self.heaviest * 2) - self.units).clip(0)
        four = np.array(self.four)[:, None] + np.diag(extra)
        return self.with_four(four)._replace(money=self.money and self.money.with_unseen(rows))

    def pooled(self, *outcomes: int) -> Pooled:
        """Some outcomes as one count. Each is given one more row, so that an empty one has a say too."""
        parts = [(self.four[outcome], self.units[outcome]) for outcome in outcomes]
        total = sum(count for count, _ in parts)
        squares = sum((count + unit) * unit for count, unit in parts)
        return Pooled(total, squares / (total + sum(unit for _, unit in parts)))


class Pooled(NamedTuple):
    total: Any
    unit: Any

    @property
    def rows(self) -> Any:
        """Kish's effective number of rows."""
        return self.total / self.unit


def outcome_of_each(positive: Bools, flagged: Bools) -> Ints:
    """TP, FP, FN or TN for each row."""
    return np.where(flagged, np.where(positive, TP, FP), np.where(positive, FN, TN))


def count_outcomes(positive: Bools, flagged: Bools) -> Ints:
    """The rows of each outcome: tp, fp, fn and tn."""
    tp = np.count_nonzero(positive & flagged)
    fp = np.count_nonzero(flagged) - tp
    fn = np.count_nonzero(positive) - tp
    return np.array([tp, fp, fn, len(positive) - tp - fp - fn], dtype=np.int64)


def weights_by_outcome(positive: Bools, flagged: Bools, weights: Floats) -> list[Floats]:
    outcomes = (positive & flagged, ~positive & flagged, positive & ~flagged, ~positive & ~flagged)
    return [weights[rows] for rows in outcomes]
