"""What a gate asks of a model's counts, and the threshold that best serves it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from imbgate.core.arrays import Bools, Floats
from imbgate.stats.metrics import METRICS, TOLERANCE, Counts, Limit
from imbgate.stats.tally import Tally, value_of

_SAFE_MARGIN = 2  # standard errors


@dataclass(frozen=True)
class Goal:
    limits: list[Limit]
    baseline_margin: float
    accuracy_margin: float | None = None

    @property
    def movable(self) -> list[Limit]:
        """The limits that depend on the threshold."""
        return [limit for limit in self.limits if METRICS[limit.metric].ratio]

    def beats_baseline(self, counts: Counts) -> Any:
        way = np.fmax(*progress(counts))
        return (way > 0) & (way >= self.baseline_margin - TOLERANCE)

    def outside_band(self, counts: Counts) -> Any:
        return self.accuracy_margin is None or _band_distance(counts) > self.accuracy_margin + TOLERANCE

    def met(self, counts: Counts) -> Bools:
        """Whether the counts pass the baseline check and every limit that a threshold can move."""
        met = self.beats_baseline(counts) & self.outside_band(counts)
        for limit in self.movable:
            met = met & limit.allows(value_of(limit.metric, counts))
        return np.asarray(met)


def baseline_accuracy(counts: Counts) -> Any:
    return np.maximum(counts.positives, counts.negatives) / counts.rows


def progress(counts: Counts) -> tuple[Any, Any]:
    """The share of the way from the baseline to a perfect score, by plain and by balanced accuracy."""
    with np.errstate(divide="ignore", invalid="ignore"):
        plain = 1 - np.divide(counts.fp + counts.fn, np.minimum(counts.positives, counts.negatives))
    return plain, 2 * value_of("balanced_accuracy", counts) - 1


def _band_distance(counts: Counts) -> Any:
    return np.abs(value_of("accuracy", counts) - baseline_accuracy(counts))


def best_threshold(tally: Tally, objective: str, goal: Goal, test_rows: int) -> float:
    """The best of all the curve's cuts. Of equally good ones, the highest."""
    assert tally.curve
    counts = tally.sweep()
    if objective == "floors":
        margin = _narrowest_margin(counts, goal, test_rows)
        safe = margin >= _SAFE_MARGIN
        merit = np.where(safe, value_of("f1", counts), np.nan) if safe.any() else margin
    else:
        merit = value_of(objective, counts) * (-1 if METRICS[objective].lower_is_better else 1)
    # Only a price on mistakes can make flagging nothing the best choice.
    candidate = (tally.curve.positives > 0) | ((counts.flagged == 0) & (objective == "cost"))
    merit = np.where(np.isnan(merit), -np.inf, merit)[candidate]
    return float(tally.curve.cuts[candidate][merit >= merit.max() - TOLERANCE][-1])


def _narrowest_margin(counts: Counts, goal: Goal, test_rows: int) -> Floats:
    """At each cut, the least margin to any limit, in standard errors of training and test rows together."""
    both_samples = 1 + counts.rows / test_rows

    def error(limit: float, trials: Any) -> Any:
        share = np.clip(limit, 0.5 / np.maximum(trials, 1), 1 - 0.5 / np.maximum(trials, 1))
        return np.sqrt(share * (1 - share) * both_samples / trials)

    with np.errstate(divide="ignore", invalid="ignore"):
        way = np.fmax(*progress(counts))
        margins = [(way - goal.baseline_margin) / error(goal.baseline_margin, counts.positives)]
        if goal.accuracy_margin is not None:
            distance = _band_distance(counts) - goal.accuracy_margin
            margins.append(distance / error(baseline_accuracy(counts), counts.rows))
        for limit in goal.movable:
            metric, value = METRICS[limit.metric], value_of(limit.metric, counts)
            assert metric.ratio
            if limit.metric == "cost":
                square = (counts.miss**2 * counts.fn + counts.false_alarm**2 * counts.fp) / counts.rows
                spread = np.sqrt(np.maximum(square - value**2, TOLERANCE) * both_samples / counts.rows)
            else:
                spread = error(
                    limit.value, metric.ratio(counts)[1] if metric.proportion else counts.positives
                )
            margins.append(limit.margin(value) / spread)
    return np.asarray(np.min(margins, axis=0))
