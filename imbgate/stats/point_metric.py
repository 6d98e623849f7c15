"""Metrics with a parameter, such as `recall@fpr=0.01`. NumPy is not loaded here."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import nan
from typing import TYPE_CHECKING

from imbgate.stats.conditions import Condition
from imbgate.stats.intervals import Interval, Level
from imbgate.stats.metric_types import Metric, Proportion

if TYPE_CHECKING:
    from imbgate.core.arrays import Floats
    from imbgate.stats.observations import Observations
    from imbgate.stats.operating_points import OperatingPoint
    from imbgate.stats.tally import Tally


@dataclass(frozen=True, eq=False)
class PointMetric(Metric):
    """Recall or precision at the operating point that a condition picks. No threshold moves it."""

    ratio: Proportion
    condition: Condition
    limited: Proportion  # what the condition holds to its value

    def point(self, tally: Tally) -> OperatingPoint:
        from imbgate.stats.operating_points import OperatingPoint

        return OperatingPoint.of(self.condition, tally)

    def value(self, tally: Tally) -> float:
        return (
            float(self.ratio.of(self.point(tally).counts)) if tally.curve and all(tally.curve.totals) else nan
        )

    def interval(self, tally: Tally, level: Level) -> Interval:
        return self.point(tally).interval(self.ratio, level)

    def influences(self, tally: Tally, rows: Observations) -> Floats:
        from imbgate.stats.counts import outcome_of_each

        by_outcome = self.point(tally).influences(self.ratio, Level(0.025, False, design_effect=1, seed=0))
        _, rows = self.at_point(tally, rows)
        return (sum(by_outcome[1:], by_outcome[0]) / len(by_outcome))[
            outcome_of_each(rows.positive, rows.flagged)
        ]

    def at_point(self, tally: Tally, rows: Observations) -> tuple[Tally, Observations]:
        """As if the point were the model's decision."""
        point = self.point(tally)
        flagged = point.flagged_shares[point.bins(rows)] >= 0.5
        return replace(tally, weighted=point.sums), rows._replace(flagged=flagged)
