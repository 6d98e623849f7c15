"""What a gate asks of a model's counts. NumPy is not loaded here."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from imbgate.stats.chance import chance_of_overlap
from imbgate.stats.metric_types import TOLERANCE, CountMetric, Metric
from imbgate.stats.metrics import COUNT_METRICS

if TYPE_CHECKING:
    from imbgate.stats.counts import Counts
    from imbgate.stats.tally import Tally


class Limit(NamedTuple):
    kind: Literal["floor", "ceiling"]
    metric: Metric
    value: float

    @property
    def is_floor(self) -> bool:
        return self.kind == "floor"

    def margin(self, measured: Any) -> Any:
        """How far a value is on the right side of the limit."""
        return measured - self.value if self.is_floor else self.value - measured

    def allows(self, measured: Any) -> Any:
        """False for NaN, so that an undefined value never passes."""
        return self.margin(measured) >= -TOLERANCE


@dataclass(frozen=True)
class Goal:
    """The limits and the baseline check together. Counts may be arrays, with one for each threshold."""

    limits: list[Limit]
    baseline_margin: float
    accuracy_margin: float | None = None

    @property
    def count_limits(self) -> list[tuple[Limit, CountMetric]]:
        """The limits that depend on the threshold, each with its metric."""
        return [(limit, limit.metric) for limit in self.limits if isinstance(limit.metric, CountMetric)]

    def missed_at_every_threshold(self, tally_for: Callable[[Metric], Tally]) -> Metric | None:
        """A metric that misses its limit, and that no threshold moves."""
        for limit in self.limits:
            metric = limit.metric
            if not isinstance(metric, CountMetric) and not limit.allows(metric.value(tally_for(metric))):
                return metric
        return None

    def beats_baseline(self, counts: Counts) -> Any:
        gain = youden_index(counts)
        return (gain > 0) & (gain >= self.baseline_margin - TOLERANCE)

    def clears_accuracy_margin(self, counts: Counts) -> Any:
        return self.accuracy_margin is None or accuracy_gap(counts) > self.accuracy_margin + TOLERANCE

    def is_met(self, counts: Counts) -> Any:
        """Whether the counts pass the baseline check and every limit that a threshold can move."""
        met = self.beats_baseline(counts) & self.clears_accuracy_margin(counts) & saves_money(counts)
        for limit, metric in self.count_limits:
            met = met & limit.allows(metric.of(counts))
        return met


def youden_index(counts: Counts) -> Any:
    """Recall less the false positive rate: how far balanced accuracy is from guessing (0) to perfect (1).

    Plain accuracy never gets further from its own baseline than this, so it needs no test of its own.
    """
    return 2 * COUNT_METRICS["balanced_accuracy"].of(counts) - 1


def trivial_cost(counts: Counts) -> Any:
    """Per row, of flagging nothing or everything, whichever is cheaper."""
    import numpy as np

    return np.minimum(counts.in_money.positives, counts.in_money.negatives) / counts.rows


def saves_money(counts: Counts) -> Any:
    """Whether it costs no more than having no model."""
    if counts.money is None:
        return True
    return COUNT_METRICS["cost"].of(counts) <= trivial_cost(counts) * (1 + TOLERANCE)


def chance_of_gain(counts: Counts, design_effect: float = 1) -> float:
    """That a model which guesses would do as well, on the rows that each class's weights amount to."""
    from imbgate.stats.counts import FN, FP, TN, TP

    units = (counts.pooled(TP, FN).unit, counts.pooled(FP, TN).unit) * 2
    return chance_of_overlap(
        *(float(n / unit / design_effect) for n, unit in zip(counts.four, units, strict=True))
    )


def as_balanced_accuracy(youden: float) -> float:
    return (1 + youden) / 2


def accuracy_gap(counts: Counts) -> Any:
    """How far accuracy is from the baseline, on either side."""
    return abs(COUNT_METRICS["accuracy"].of(counts) - counts.baseline_accuracy)
