"""The table of metrics. The spec, the checks, tuning and every output learn of a metric from its entry.

It loads no NumPy, so that a spec is checked at once.
"""

from functools import cache

from imbgate.core.errors import Mistake
from imbgate.core.wording import listing, quoted
from imbgate.stats import intervals
from imbgate.stats.conditions import Condition
from imbgate.stats.metric_types import (
    BrierScore,
    CountMetric,
    F1Score,
    MeanCost,
    Metric,
    Proportion,
    RankingMetric,
)
from imbgate.stats.point_metric import PointMetric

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
        lowest=-1,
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
        lambda c: (c.in_money.fn + c.in_money.fp, c.rows),
        lower_is_better=True,
        needs_costs=True,
        in_money=True,
        unseen_rows=3,  # a sum feels the tail more than a share does
        is_objective=True,
    ),
    Proportion(
        "recall_by_cost",
        "recall by cost",
        "Of what missing every positive row would cost, the share that was caught.",
        lambda money: (money.tp, money.positives),
        about="money",
        undefined="no positive row has a cost",
        unseen_rows=1,  # the largest amount seen is already far above the usual one
        needs_costs=True,
    ),
)

METRICS: dict[str, Metric] = {metric.name: metric for metric in _TABLE}
COUNT_METRICS = {metric.name: metric for metric in _TABLE if isinstance(metric, CountMetric)}

# Metrics with a parameter: an example of each, and what it means.
POINT_METRICS = {
    "recall@fpr=0.01": "The best recall of any threshold whose false positive rate is at most this.",
    "precision@recall=0.8": "The best precision of any threshold whose recall is at least this.",
    "precision@top=100": "Of the highest-scored rows, the share that are really positive.",
    "recall@top=1%": "Of the positive rows, the share that are among the highest-scored rows.",
}
_LIMITED = {"fpr": "false_positive_rate", "recall": "recall", "top": "alert_rate"}


@cache
def metric_named(name: str) -> Metric:
    """Raises a `Mistake` if what follows the @ is wrong."""
    if "@" not in name:
        return METRICS[name]
    if not any(example.partition("=")[0] == name.partition("=")[0] for example in POINT_METRICS):
        examples = listing((f"`{example}`" for example in POINT_METRICS), last="or")
        raise Mistake(f"unknown metric {quoted(name)}", f"With a parameter, write it like {examples}.")
    plain, _, written = name.partition("@")
    condition = Condition.parse(written)
    ratio, limited = METRICS[plain], METRICS[_LIMITED[condition.kind]]
    assert isinstance(ratio, Proportion) and isinstance(limited, Proportion)
    return PointMetric(
        name, name, f"The {ratio.title} {condition}.", ratio, condition, limited, about=ratio.about
    )
