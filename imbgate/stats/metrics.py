"""The table of metrics. It imports no NumPy, so that a spec is checked at once."""

from collections.abc import Callable
from typing import Any, NamedTuple

# Values this close to a limit meet it: 4/5 is 0.8, whatever float arithmetic makes of it.
TOLERANCE = 1e-12


class Counts(NamedTuple):
    """Confusion counts as floats or arrays of floats, with the price of each kind of mistake."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any
    miss: float = 0.0
    false_alarm: float = 0.0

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


class Metric(NamedTuple):
    title: str
    meaning: str
    # Numerator and denominator. None for a metric of the scores, which no threshold moves.
    ratio: Callable[[Counts], tuple[Any, Any]] | None = None
    # Whether the ratio is successes in trials, which has an exact interval.
    proportion: bool = False
    lower_is_better: bool = False
    undefined: str = "the rows are all of one class"


def _mcc(c: Counts) -> tuple[Any, Any]:
    return c.tp * c.tn - c.fp * c.fn, (c.flagged * (c.tn + c.fn) * c.positives * c.negatives) ** 0.5


METRICS = {
    "accuracy": Metric(
        "accuracy",
        "The share of all rows classed correctly. Flagging nothing already scores high.",
        lambda c: (c.tp + c.tn, c.rows),
        proportion=True,
    ),
    "balanced_accuracy": Metric(
        "balanced accuracy",
        "The mean of the accuracy on each class. Guessing scores 0.5.",
        lambda c: (c.tp * c.negatives + c.tn * c.positives, 2 * c.positives * c.negatives),
    ),
    "precision": Metric(
        "precision",
        "Of the rows flagged, the share that are really positive.",
        lambda c: (c.tp, c.flagged),
        proportion=True,
        undefined="no row was flagged",
    ),
    "recall": Metric(
        "recall",
        "Of the positive rows, the share that were caught.",
        lambda c: (c.tp, c.positives),
        proportion=True,
        undefined="there is no positive row",
    ),
    "specificity": Metric(
        "specificity",
        "Of the other rows, the share that were left alone.",
        lambda c: (c.tn, c.negatives),
        proportion=True,
        undefined="every row is positive",
    ),
    "false_positive_rate": Metric(
        "false positive rate",
        "Of the other rows, the share that raised a false alarm.",
        lambda c: (c.fp, c.negatives),
        proportion=True,
        lower_is_better=True,
        undefined="every row is positive",
    ),
    "f1": Metric(
        "F1",
        "Precision and recall in one number, high only when both are.",
        lambda c: (2 * c.tp, 2 * c.tp + c.fp + c.fn),
        undefined="no row is positive or flagged",
    ),
    "f2": Metric(
        "F2",
        "Like F1, but a miss weighs four times as much as a false alarm.",
        lambda c: (5 * c.tp, 5 * c.tp + c.fp + 4 * c.fn),
        undefined="no row is positive or flagged",
    ),
    "mcc": Metric(
        "MCC",
        "The correlation between flags and labels: 0 is guessing and 1 is perfect.",
        _mcc,
        undefined="the labels or the decisions are all of one class",
    ),
    "alert_rate": Metric(
        "alert rate",
        "The share of all rows that were flagged: the reviewers' workload.",
        lambda c: (c.flagged, c.rows),
        proportion=True,
        lower_is_better=True,
    ),
    "roc_auc": Metric(
        "ROC AUC",
        "How often a positive row outscores another row, at any threshold. Guessing scores 0.5.",
    ),
    "average_precision": Metric(
        "average precision",
        "Precision averaged over every level of recall. Guessing scores the positive rows' share.",
    ),
    "brier": Metric(
        "Brier score",
        "The mean squared error of the scores as probabilities. Lower is better.",
        lower_is_better=True,
        undefined="the scores are not probabilities",
    ),
    "cost": Metric(
        "cost",
        "What the misses and false alarms cost, per row. Lower is better.",
        lambda c: (c.miss * c.fn + c.false_alarm * c.fp, c.rows),
        lower_is_better=True,
    ),
}


class Limit(NamedTuple):
    metric: str
    value: float
    is_floor: bool

    @property
    def kind(self) -> str:
        return "floor" if self.is_floor else "ceiling"

    def margin(self, measured: Any) -> Any:
        """How far a value is on the right side of the limit."""
        return measured - self.value if self.is_floor else self.value - measured

    def allows(self, measured: Any) -> Any:
        """False for NaN, so that an undefined value never passes."""
        return self.margin(measured) >= -TOLERANCE
