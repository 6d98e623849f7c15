"""The table of metrics. The spec, the checks, tuning and every output learn of a metric from its entry.

It loads no NumPy, so that a spec is checked at once.
"""

from imbgate.stats import intervals
from imbgate.stats.metric_types import (
    BrierScore,
    CountMetric,
    F1Score,
    MeanCost,
    Metric,
    Proportion,
    RankingMetric,
)

_TABLE = (
    Proportion(
        "accuracy",
        "accuracy",
        "The share of all rows classed correctly. Flagging nothing already scores high.",
        lambda c: (c.tp + c.tn, c.rows),
        about="all",
    ),
    CountMetric(
        "balanced_accuracy",
        "balanced accuracy",
        "The mean of the accuracy on each class. Guessing scores 0.5.",
        lambda c: (c.tp * c.negatives + c.tn * c.positives, 2 * c.positives * c.negatives),
        is_objective=True,
    ),
    Proportion(
        "precision",
        "precision",
        "Of the rows flagged, the share that are really positive.",
        lambda c: (c.tp, c.flagged),
        about="flagged",
        undefined="no row was flagged",
        other_names=("ppv",),
    ),
    Proportion(
        "recall",
        "recall",
        "Of the positive rows, the share that were caught.",
        lambda c: (c.tp, c.positives),
        about="positives",
        undefined="there is no positive row",
        other_names=("sensitivity", "tpr"),
    ),
    Proportion(
        "specificity",
        "specificity",
        "Of the other rows, the share that were left alone.",
        lambda c: (c.tn, c.negatives),
        about="negatives",
        undefined="every row is positive",
    ),
    Proportion(
        "false_positive_rate",
        "false positive rate",
        "Of the other rows, the share that raised a false alarm.",
        lambda c: (c.fp, c.negatives),
        about="negatives",
        lower_is_better=True,
        undefined="every row is positive",
        other_names=("fpr",),
    ),
    F1Score(
        "f1",
        "F1",
        "Precision and recall in one number, high only when both are.",
        lambda c: (2 * c.tp, 2 * c.tp + c.fp + c.fn),
        undefined="no row is positive or flagged",
        is_objective=True,
    ),
    CountMetric(
        "f2",
        "F2",
        "Like F1, but a miss weighs four times as much as a false alarm.",
        lambda c: (5 * c.tp, 5 * c.tp + c.fp + 4 * c.fn),
        undefined="no row is positive or flagged",
        is_objective=True,
    ),
    CountMetric(
        "mcc",
        "MCC",
        "The correlation between flags and labels: 0 is guessing and 1 is perfect.",
        lambda c: (c.tp * c.tn - c.fp * c.fn, (c.flagged * (c.tn + c.fn) * c.positives * c.negatives) ** 0.5),
        undefined="the labels or the decisions are all of one class",
        is_objective=True,
    ),
    Proportion(
        "alert_rate",
        "alert rate",
        "The share of all rows that were flagged: the reviewers' workload.",
        lambda c: (c.flagged, c.rows),
        about="all",
        lower_is_better=True,
        allows_floor=True,
    ),
    RankingMetric(
        "roc_auc",
        "ROC AUC",
        "How often a positive row outscores another row, at any threshold. Guessing scores 0.5.",
        lambda curve: curve.roc_auc,
        intervals.delong,
        other_names=("auc", "auroc"),
    ),
    RankingMetric(
        "average_precision",
        "average precision",
        "Precision averaged over every level of recall. Guessing scores the positive rows' share.",
        lambda curve: curve.average_precision,
        intervals.widened_binomial,
        other_names=("pr_auc", "auprc", "aucpr", "auc_pr", "ap"),
    ),
    BrierScore(
        "brier",
        "Brier score",
        "The mean squared error of the scores as probabilities. Lower is better.",
        lower_is_better=True,
        undefined="the scores are not probabilities",
    ),
    MeanCost(
        "cost",
        "cost",
        "What the misses and false alarms cost, per row. Lower is better.",
        lambda c: (c.miss_cost * c.fn + c.false_alarm_cost * c.fp, c.rows),
        lower_is_better=True,
        in_money=True,
        is_objective=True,
    ),
)

METRICS: dict[str, Metric] = {metric.name: metric for metric in _TABLE}
COUNT_METRICS = {metric.name: metric for metric in _TABLE if isinstance(metric, CountMetric)}
