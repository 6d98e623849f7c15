"""Rows, each counted at some weight: the real rows that it stands for, or what a mistake on it costs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.stats.counts import FN, FP, TN, TP, Counts, weights_by_outcome
from imbgate.stats.curve import Curve


@dataclass(frozen=True)
class Sums:
    """Metrics are made from the totals. The rest says how far luck moves those, however large they are."""

    totals: Floats  # tp, fp, fn, tn
    squares: Floats
    heaviest: Floats  # the largest weight of a positive, and of a negative
    curve: Curve | None = None  # None for decisions

    @classmethod
    def of(cls, positive: Bools, flagged: Bools, weights: Floats) -> Sums:
        parts = weights_by_outcome(positive, flagged, weights)
        largest = np.array([part.max(initial=0) for part in parts])
        return cls(
            np.array([part.sum() for part in parts]),
            np.array([np.square(part).sum() for part in parts]),
            np.maximum(largest[[TP, FP]], largest[[FN, TN]]),
        )

    @classmethod
    def unweighted(cls, outcomes: Ints) -> Sums:
        return cls(outcomes.astype(np.float64), outcomes.astype(np.float64), np.ones(2))

    def __add__(self, other: Sums) -> Sums:
        return Sums(
            self.totals + other.totals,
            self.squares + other.squares,
            np.maximum(self.heaviest, other.heaviest),
            self.curve + other.curve if self.curve and other.curve else None,
        )

    def counts(self, default_unit: float | None = None) -> Counts:
        """A count with no weight takes the unit of its class, or else the default, or else that of all."""

        def unit(outcomes: list[int]) -> float:
            squares = self.squares[outcomes].sum()
            return float(squares / self.totals[outcomes].sum()) if squares else 0.0

        if default_unit is None:
            default_unit = unit([TP, FP, FN, TN]) or 1.0
        classes = ([TP, FN], [FP, TN]) * 2
        units = tuple(unit([outcome]) or unit(own) or default_unit for outcome, own in enumerate(classes))
        tp, fp, fn, tn = self.totals
        return Counts(tp, fp, fn, tn, units, (self.heaviest[0], self.heaviest[1]))

    def at_cuts(self) -> Counts:
        """Each count has the unit of its whole class."""
        assert self.curve
        (positives, negatives), tp, fp = self.curve.totals, self.curve.tp, self.curve.fp
        return Counts(tp, fp, (positives - tp).clip(0), (negatives - fp).clip(0), self.curve.units * 2)
