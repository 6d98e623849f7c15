"""The threshold that best serves an objective."""

import numpy as np

from imbgate.core.arrays import Floats
from imbgate.stats.counts import FN, FP, TN, TP, Counts
from imbgate.stats.limits import Goal, accuracy_gap, trivial_cost, youden_index
from imbgate.stats.metric_types import TOLERANCE, CountMetric, share_variance
from imbgate.stats.metrics import COUNT_METRICS
from imbgate.stats.tally import Tally

_SAFE_MARGIN = 2  # standard errors


def best_for_metric(tally: Tally, metric: CountMetric) -> float:
    values = metric.of(tally.counts_at_cuts())
    # Only a price on mistakes can make flagging nothing the best choice.
    return _best_cut(tally, -values if metric.lower_is_better else values, may_flag_nothing=metric.in_money)


def best_for_goal(tally: Tally, goal: Goal, test_rows: int) -> float:
    """The best F1 among the thresholds that meet the goal safely, or else the widest margin."""
    counts = tally.counts_at_cuts()
    margin = _narrowest_margin(counts, goal, both_samples=1 + tally.confusion.rows / test_rows)
    safe = margin >= _SAFE_MARGIN
    merit = np.where(safe, COUNT_METRICS["f1"].of(counts), np.nan) if safe.any() else margin
    return _best_cut(tally, merit, may_flag_nothing=False)


def _best_cut(tally: Tally, merit: Floats, may_flag_nothing: bool) -> float:
    """Of equally good cuts, the highest."""
    curve = tally.curve
    assert curve
    candidates = curve.positives > 0
    if may_flag_nothing:
        candidates |= curve.tp + curve.fp == 0
    merit = np.where(np.isnan(merit), -np.inf, merit)[candidates]
    return float(curve.cuts[candidates][merit >= merit.max() - TOLERANCE][-1])


def _narrowest_margin(counts: Counts, goal: Goal, both_samples: float) -> Floats:
    """At each cut, the least margin to any limit, in standard errors of training and test rows together."""
    with np.errstate(divide="ignore", invalid="ignore"):
        gain = youden_index(counts) - goal.baseline_margin
        margins = [(gain, share_variance(goal.baseline_margin, counts.pooled(TP, FN).rows))]
        if goal.accuracy_margin is not None:
            gap = accuracy_gap(counts) - goal.accuracy_margin
            margins.append(
                (gap, share_variance(counts.baseline_accuracy, counts.pooled(TP, FP, FN, TN).rows))
            )
        if counts.money:
            cost, highest = COUNT_METRICS["cost"], trivial_cost(counts)
            margins.append((highest - cost.of(counts), cost.variance_near(highest, counts)))
        for limit, metric in goal.count_limits:
            margins.append((limit.margin(metric.of(counts)), metric.variance_near(limit.value, counts)))

        in_errors = [margin / np.sqrt(variance * both_samples) for margin, variance in margins]
    return np.asarray(np.min(in_errors, axis=0))
