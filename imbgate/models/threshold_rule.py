"""Choosing a threshold, as the plan's rule says."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from imbgate.core.batches import Batches
from imbgate.dataset.counting import score_range, tally_rows
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.rows import Rows
from imbgate.dataset.scored import MethodScores
from imbgate.models.point_flags import at_operating_point
from imbgate.spec.plan import Plan
from imbgate.stats.thresholds import best_for_goal, best_for_metric


def tune(training: MethodScores, plan: Plan, test_rows: int) -> float:
    """It sees the number of test rows, and nothing else of them."""
    objective = plan.threshold.objective
    if objective is None:
        return best_for_goal(tally_rows(training, plan), plan.goal, test_rows)
    if not objective.in_money:
        return best_for_metric(tally_rows(training, plan), objective)
    _, highest = score_range(training.rows)
    flags_nothing = np.array([np.nextafter(highest, np.inf)])
    return best_for_metric(tally_rows(training, plan, flags_nothing), objective)


def with_threshold_to_ship(scores: MethodScores, data: LabelledData) -> MethodScores:
    """Folds each have a threshold of their own, and none of those has seen every row."""
    plan = data.plan
    if plan.split.kind != "folds" or plan.threshold.kind != "tuned":
        return scores
    return replace(scores, tuned_on_all=tune(scores, plan, data.fold_sizes.total.rows))


def apply_threshold_rule(
    scores: MethodScores, data: LabelledData, plan: Plan, own_threshold: Callable[[], float | None]
) -> MethodScores:
    """For a finished model's scores on all the rows: flag each by the threshold of its fold."""
    rule, folds = plan.threshold, plan.split.folds
    if rule.kind == "own":
        return replace(scores, thresholds=[own_threshold()] * folds)
    if rule.point:
        return at_operating_point(scores, rule.point, plan, data.classes.rows)

    def tuned_without(fold: int) -> float:
        others = scores.map(lambda rows: rows.where(rows.folds != fold))
        return tune(others, plan, data.fold_sizes.judged[fold].rows)

    if rule.value is None:
        thresholds = [tuned_without(fold) for fold in range(folds)]
        scores = with_threshold_to_ship(scores, data)
    else:
        thresholds = [_as_stored(rule.value, scores.rows)] * folds
    return replace(scores.map(lambda rows: rows.at_thresholds(thresholds)), thresholds=thresholds)


def _as_stored(threshold: float, rows: Batches[Rows]) -> float:
    """A 32-bit score of 0.7 is a little under the threshold 0.7, which was meant to flag it."""
    in_32_bits = float(np.float32(np.clip(threshold, -1e38, 1e38)))
    if in_32_bits < threshold and any(rows.collect(lambda batch: (batch.scores == in_32_bits).any())):
        return in_32_bits
    return threshold
