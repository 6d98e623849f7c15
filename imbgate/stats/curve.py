"""One exact summary of scored rows, whose size follows the rare class."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.stats.observations import Observations, Ranked

# A curve's bins take turns: below a cut, then at it. The last bin is above every cut.
BELOW_CUTS, AT_CUTS = slice(0, -1, 2), slice(1, None, 2)


class Influence(NamedTuple):
    """A metric of the ranking, and how much one more row of weight 1 would move it.

    The squares of all rows' influences, each times its weight, add up to the metric's variance.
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
    positives: Floats  # the weight at each cut
    negatives: Floats  # the weight in each bin
    positive_squares: Floats  # the sums of the squared weights, likewise
    negative_squares: Floats

    @classmethod
    def of(cls, positive: Bools, scores: Floats) -> Curve:
        positives, negatives = Ranked.by_class([Observations(positive, scores, flagged=positive)])
        return cls.count(np.unique(positives.scores), positives, negatives)

    @classmethod
    def empty(cls, cuts: Floats) -> Curve:
        return cls.count(cuts, Ranked(np.empty(0)), Ranked(np.empty(0)))

    @classmethod
    def count(cls, cuts: Floats, positives: Ranked, negatives: Ranked) -> Curve:
        at_cuts = np.bincount(np.searchsorted(cuts, positives.scores), minlength=len(cuts))
        of_positives, positive_squares = _weigh(at_cuts, positives.weight)
        of_negatives, negative_squares = _weigh(_bin_sizes(cuts, negatives.scores), negatives.weight)
        return cls(cuts, of_positives, of_negatives, positive_squares, negative_squares)

    def __add__(self, other: Curve) -> Curve:
        return Curve(
            self.cuts,
            self.positives + other.positives,
            self.negatives + other.negatives,
            self.positive_squares + other.positive_squares,
            self.negative_squares + other.negative_squares,
        )

    @cached_property
    def tp(self) -> Floats:
        """The positives flagged by each cut."""
        return np.cumsum(self.positives[::-1])[::-1]

    @cached_property
    def fp(self) -> Floats:
        return np.cumsum(self.negatives[::-1])[::-1][AT_CUTS]

    @cached_property
    def totals(self) -> tuple[float, float]:
        """The positives and the negatives."""
        return float(self.positives.sum()), float(self.negatives.sum())

    @cached_property
    def units(self) -> tuple[float, float]:
        """What a row of each class typically weighs: a total over its unit is Kish's effective rows."""
        p, n = self.totals
        return float(self.positive_squares.sum() / (p or 1)), float(self.negative_squares.sum() / (n or 1))

    @cached_property
    def precision(self) -> Floats:
        return self._per_flagged(self.tp)

    def _per_flagged(self, amounts: Floats) -> Floats:
        flagged = self.tp + self.fp
        return np.divide(amounts, flagged, out=np.zeros(len(flagged)), where=flagged > 0)

    def bins(self, scores: Floats) -> Ints:
        return bins_of(self.cuts, scores)

    @cached_property
    def roc_auc(self) -> Influence:
        """The influences are DeLong's placements: each row's share of the other class that it beats."""
        (p, n), (positive_unit, negative_unit) = self.totals, self.units
        beaten = n - self.fp + self.negatives[AT_CUTS] / 2
        of_positive = beaten / n
        of_negative = np.zeros(len(self.negatives))
        of_negative[BELOW_CUTS] = self.tp / p
        of_negative[AT_CUTS] = (self.tp - self.positives / 2) / p
        value = float((self.positives * beaten).sum() / (p * n))
        return Influence(
            value,
            (of_positive - value) / np.sqrt(p * max(p - positive_unit, positive_unit)),
            (of_negative - value) / np.sqrt(n * max(n - negative_unit, negative_unit)),
        )

    @cached_property
    def average_precision(self) -> Influence:
        """A sum of steps. A trapezoid would credit a constant score with a half."""
        p, _ = self.totals
        value = float((self.positives * self.precision)[self.positives > 0].sum() / p)
        # A row changes the precision at every cut that flags it.
        weight = self._per_flagged(self.positives)
        gain, loss = np.cumsum(weight * (1 - self.precision)), np.cumsum(weight * self.precision)
        return Influence(value, (self.precision - value + gain) / p, np.r_[0, np.repeat(-loss, 2)] / p)

    def variance(self, influence: Influence) -> float:
        positive, negative = influence.of_positive**2, influence.of_negative**2
        return float((self.positive_squares * positive).sum() + (self.negative_squares * negative).sum())

    def row_influences(self, influence: Influence, positive: Bools, scores: Floats) -> Floats:
        bins = self.bins(scores)
        of_rows = influence.of_negative[bins]
        of_rows[positive] = influence.of_positive[bins[positive] // 2]
        return of_rows

    def with_worst_rows(self, positive: float, negative: float) -> Curve:
        """With more weight where it hurts most: a positive under every row, and a negative above them all."""
        return Curve(
            np.r_[-np.inf, self.cuts],
            np.r_[positive, self.positives],
            np.r_[0, 0, self.negatives[:-1], self.negatives[-1] + negative],
            np.r_[positive**2, self.positive_squares],
            np.r_[0, 0, self.negative_squares[:-1], self.negative_squares[-1] + negative**2],
        )


def bins_of(cuts: Floats, scores: Floats) -> Ints:
    """The bin that each score is in."""
    order = np.argsort(scores)  # searching in order is several times quicker
    ordered, bins = scores[order], np.empty(len(scores), dtype=np.intp)
    bins[order] = np.searchsorted(cuts, ordered, "left") + np.searchsorted(cuts, ordered, "right")
    return bins


def _bin_sizes(cuts: Floats, sorted_scores: Floats) -> Ints:
    ends = np.zeros(2 * len(cuts) + 2, dtype=np.int64)
    ends[1:-1:2] = np.searchsorted(sorted_scores, cuts, "left")
    ends[2:-1:2] = np.searchsorted(sorted_scores, cuts, "right")
    ends[-1] = len(sorted_scores)
    return np.diff(ends)


def _weigh(sizes: Ints, weights: Floats | None) -> tuple[Floats, Floats]:
    """For runs of rows of these sizes, the sums of their weights and of the squares."""
    totals = sizes.astype(np.float64)
    if weights is None:
        return totals, totals
    filled, squares = np.flatnonzero(sizes), totals.copy()
    starts = (np.cumsum(sizes) - sizes)[filled]
    totals[filled], squares[filled] = np.add.reduceat(weights, starts), np.add.reduceat(weights**2, starts)
    return totals, squares


def auc_lead(positive: Bools, scores: Floats, others: Floats) -> float:
    """DeLong's paired test: by how many standard errors the ROC AUC of `scores` is the higher."""

    def influences(own: Floats) -> tuple[float, Floats]:
        curve = Curve.of(positive, own)
        return curve.roc_auc.value, curve.row_influences(curve.roc_auc, positive, own)

    (auc, of_rows), (other_auc, other_of_rows) = influences(scores), influences(others)
    error = float(np.linalg.norm(of_rows - other_of_rows))
    return (auc - other_auc) / error if error else 0.0
