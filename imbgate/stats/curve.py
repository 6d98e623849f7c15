"""One exact summary of scored rows, whose size follows the rare class."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints

# A curve's bins take turns: below a cut, then at it. The last bin is above every cut.
BELOW_CUTS, AT_CUTS = slice(0, -1, 2), slice(1, None, 2)


class Influence(NamedTuple):
    """A metric of the ranking, and how much one more row would move it.

    The squares of all rows' influences add up to the metric's variance.
    """

    value: float
    of_positive: Floats  # at each cut
    of_negative: Floats  # in each bin


@dataclass(frozen=True)
class Curve:
    """Rows counted at ascending cuts, among which is every positive row's score.

    Every threshold worth choosing is a positive row's score, so the negatives need only be counted
    in bins: below the first cut, at it, between it and the next, and so on. Counts of batches add.
    """

    cuts: Floats
    positives: Ints
    negatives: Ints

    @classmethod
    def of(cls, positive: Bools, scores: Floats) -> Curve:
        cuts = np.unique(scores[positive])
        return cls.count(cuts, scores[positive], np.sort(scores[~positive]))

    @classmethod
    def count(cls, cuts: Floats, positive_scores: Floats, sorted_negative_scores: Floats) -> Curve:
        ends = np.zeros(2 * len(cuts) + 2, dtype=np.int64)
        ends[1:-1:2] = np.searchsorted(sorted_negative_scores, cuts, "left")
        ends[2:-1:2] = np.searchsorted(sorted_negative_scores, cuts, "right")
        ends[-1] = len(sorted_negative_scores)
        at = np.searchsorted(cuts, np.sort(positive_scores))
        return cls(cuts, np.bincount(at, minlength=len(cuts)), np.diff(ends))

    def __add__(self, other: Curve) -> Curve:
        return Curve(self.cuts, self.positives + other.positives, self.negatives + other.negatives)

    @cached_property
    def tp(self) -> Floats:
        """The positives flagged by each cut, as floats so that products cannot overflow."""
        return np.cumsum(self.positives[::-1], dtype=np.float64)[::-1]

    @cached_property
    def fp(self) -> Floats:
        return np.cumsum(self.negatives[::-1], dtype=np.float64)[::-1][AT_CUTS]

    @cached_property
    def totals(self) -> tuple[int, int]:
        """The positives and the negatives."""
        return int(self.positives.sum()), int(self.negatives.sum())

    @cached_property
    def precision(self) -> Floats:
        return self.tp / np.maximum(self.tp + self.fp, 1)

    def bins(self, scores: Floats) -> Ints:
        """The bin that each score is in."""
        return np.searchsorted(self.cuts, scores, "left") + np.searchsorted(self.cuts, scores, "right")

    @cached_property
    def roc_auc(self) -> Influence:
        """The influences are DeLong's placements: each row's share of the other class that it beats."""
        p, n = self.totals
        beaten = n - self.fp + self.negatives[AT_CUTS] / 2
        of_positive = beaten / n
        of_negative = np.zeros(len(self.negatives))
        of_negative[BELOW_CUTS] = self.tp / p
        of_negative[AT_CUTS] = (self.tp - self.positives / 2) / p
        value = float((self.positives * beaten).sum() / (p * n))
        return Influence(
            value,
            (of_positive - value) / np.sqrt(p * max(p - 1, 1)),
            (of_negative - value) / np.sqrt(n * max(n - 1, 1)),
        )

    @cached_property
    def average_precision(self) -> Influence:
        """A sum of steps. A trapezoid would credit a constant score with a half."""
        p, _ = self.totals
        value = float((self.positives * self.precision)[self.positives > 0].sum() / p)
        # A row changes the precision at every cut that flags it.
        weight = self.positives / np.maximum(self.tp + self.fp, 1)
        gain, loss = np.cumsum(weight * (1 - self.precision)), np.cumsum(weight * self.precision)
        return Influence(value, (self.precision - value + gain) / p, np.r_[0, np.repeat(-loss, 2)] / p)

    def variance(self, influence: Influence) -> float:
        positive, negative = influence.of_positive**2, influence.of_negative**2
        return float((self.positives * positive).sum() + (self.negatives * negative).sum())

    def row_influences(self, influence: Influence, positive: Bools, scores: Floats) -> Floats:
        bins = self.bins(scores)
        of_rows = influence.of_negative[bins]
        of_rows[positive] = influence.of_positive[bins[positive] // 2]
        return of_rows

    def recall_in_top(self, shares: Floats) -> Floats:
        """Recall among the highest-scored shares of the rows. A tie at the edge counts pro rata."""
        positives = np.zeros(len(self.negatives))
        positives[AT_CUTS] = self.positives
        rows = np.cumsum(np.r_[0, (positives + self.negatives)[::-1]])
        caught = np.cumsum(np.r_[0, positives[::-1]])
        return np.asarray(np.interp(shares * rows[-1], rows, caught) / caught[-1])

    def best_precision(self, recall: float) -> float:
        """The highest precision of any threshold that reaches the recall."""
        return float(self.precision[self.tp / self.totals[0] >= recall - 1e-12].max())
