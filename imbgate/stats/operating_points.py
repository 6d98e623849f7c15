"""The rows that a condition such as `fpr=0.01` or `top=100/day` flags, read off a curve."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt
from statistics import NormalDist

import numpy as np

from imbgate.core.arrays import Floats, Ints
from imbgate.stats.conditions import Condition
from imbgate.stats.counts import FN, FP, TN, TP, Counts
from imbgate.stats.curve import AT_CUTS, Curve
from imbgate.stats.intervals import Interval, Level, combined
from imbgate.stats.metric_types import Proportion
from imbgate.stats.observations import Observations
from imbgate.stats.periods import PeriodCurve
from imbgate.stats.sums import Sums
from imbgate.stats.tally import Tally

_SLACK = 1e-9  # a rate that meets its condition exactly must not miss it by the rounding of summed weights


@dataclass(frozen=True)
class OperatingPoint:
    condition: Condition
    curve: Curve
    by_period: PeriodCurve | None
    heaviest: Floats

    @classmethod
    def of(cls, condition: Condition, tally: Tally) -> OperatingPoint:
        assert tally.curve
        by_period = tally.by_period[condition.period] if condition.period else None
        return cls(
            condition, by_period.curve if by_period else tally.curve, by_period, tally.weighted.heaviest
        )

    @cached_property
    def flagged_shares(self) -> Floats:
        """Of each of the curve's bins. Only the one at the edge of a `top` is flagged in part."""
        if self.condition.kind == "top":
            return self._top_shares()
        cut = self._cut_for_rate() if self.condition.kind == "fpr" else self._cut_for_recall()
        shares = np.zeros(len(self.curve.negatives))
        shares[max(2 * cut + 1, 0) :] = 1
        return shares

    @cached_property
    def sums(self) -> Sums:
        curve, shares = self.curve, self.flagged_shares

        def by_outcome(positives: Floats, negatives: Floats) -> Floats:
            parts = [(positives * part[AT_CUTS], negatives * part) for part in (shares, 1 - shares)]
            return np.array([of_class.sum() for part in parts for of_class in part])

        return Sums(
            by_outcome(curve.positives, curve.negatives),
            by_outcome(curve.positive_squares, curve.negative_squares),
            self.heaviest,
        )

    @cached_property
    def counts(self) -> Counts:
        return self.sums.counts()

    def bins(self, rows: Observations) -> Ints:
        return self.curve.bins(self.by_period.ranks(rows) if self.by_period else rows.scores)

    def interval(self, ratio: Proportion, level: Level) -> Interval:
        """Chance moves the counts at the point, and also where the point lies."""
        counts, value = self.counts, float(ratio.of(self.counts))
        if self.condition.kind == "top":
            effect = level.design_effect * self._capacity_effect(ratio, level)
            return ratio.interval_of(counts, level._replace(design_effect=effect))
        neighbours = [other.counts for other in self._neighbours(level)]
        if self.condition.kind == "recall":  # at the true point, recall is still the stated one
            neighbours = [counts._replace(fp=other.fp) for other in neighbours]
        moved = [float(ratio.of(other)) for other in neighbours]
        return combined(value, ratio.interval_of(counts, level), (min(moved), max(moved)))

    def influences(self, ratio: Proportion, level: Level) -> list[Floats]:
        """Of a row of each outcome. One that enters a `top` pushes out a row at its edge, whose influence
        it therefore loses. Each neighbour gives an estimate of that.
        """
        counts = self.counts
        own, is_flagged = ratio.gradient(_padded(counts)), np.isin(np.arange(4), (TP, FP))
        if self.condition.kind != "top":
            return [own]
        changes = [np.subtract(other.counts.four, counts.four) for other in self._neighbours(level)]
        of_edge = [own @ change / change[is_flagged].sum() for change in changes if change[is_flagged].any()]
        return [own - each * is_flagged for each in of_edge] or [own]

    def _capacity_effect(self, ratio: Proportion, level: Level) -> float:
        """The variance within a fixed capacity, as a multiple of that at a fixed threshold."""
        padded = _padded(self.counts)
        squares = np.multiply(padded.four, padded.units)
        within = max(float(squares @ each**2) for each in self.influences(ratio, level))
        at_threshold = float(squares @ ratio.gradient(padded) ** 2)
        return within / at_threshold if within and at_threshold else 1

    def _neighbours(self, level: Level) -> list[OperatingPoint]:
        """The points that chance may have mistaken for this one, as Woodruff bounds a quantile."""
        condition, counts = self.condition, self.counts
        if condition.kind == "top":
            error = condition.value * sqrt(level.design_effect / counts.pooled(TP, FP).rows)
            half_row = 0.0
        else:
            inside, outside = (FP, TN) if condition.kind == "fpr" else (TP, FN)
            rate, total = condition.value, counts.four[inside] + counts.four[outside]
            unit = (1 - rate) * counts.units[inside] + rate * counts.units[outside]
            step = level.design_effect * unit / total  # what one row adds to the rate
            error, half_row = sqrt(rate * (1 - rate) * step), step / 2
        reach = -NormalDist().inv_cdf(level.tail) * error
        if level.cautious or not error:
            reach += half_row
        values = (condition.value - reach, condition.value + reach)
        return [replace(self, condition=condition._replace(value=each)) for each in values]

    def _cut_for_rate(self) -> int:
        """The highest cut with the best recall. Past the last one, nothing is flagged."""
        curve = self.curve
        allowed = curve.fp <= self.condition.value * curve.totals[1] * (1 + _SLACK)
        return int(np.flatnonzero(allowed & (curve.positives > 0)).min(initial=len(curve.cuts) + 1))

    def _cut_for_recall(self) -> int:
        """The lowest cut with the best precision. A recall above 1 flags every row."""
        curve = self.curve
        enough = curve.tp >= self.condition.value * curve.totals[0] * (1 - _SLACK)
        cuts = np.flatnonzero(enough & (curve.positives > 0))
        return int(cuts[curve.precision[cuts].argmax()]) if len(cuts) else -1

    def _top_shares(self) -> Floats:
        rows = self.curve.negatives.astype(np.float64)
        rows[AT_CUTS] += self.curve.positives
        starts = self.by_period.first_bins if self.by_period else np.zeros(1, dtype=np.intp)
        sizes = np.diff(starts, append=len(rows))
        up_to = np.cumsum(rows)
        above = np.repeat(up_to[starts + sizes - 1], sizes) - up_to  # in the bin's own period
        room: float | Floats = self.condition.value
        if self.condition.is_share:
            room *= np.repeat(np.add.reduceat(rows, starts), sizes)
        elif self.by_period:
            room *= self.by_period.share
        left = room - above
        return np.asarray(np.divide(left, rows, out=np.sign(left), where=rows > 0).clip(0, 1))


def _padded(counts: Counts) -> Counts:
    """With half a row more of each outcome, so that none looks certain."""
    return counts.with_four(np.add(counts.four, np.multiply(counts.units, 0.5)))
