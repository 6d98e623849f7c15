"""What every metric can do, and the families that do it in the same way. NumPy is not loaded here."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from math import isnan, nan
from typing import TYPE_CHECKING, Any, Literal

from imbgate.result.estimate import Estimate
from imbgate.stats import intervals
from imbgate.stats.intervals import UNSEEN_ROWS, Interval, Level

if TYPE_CHECKING:
    from imbgate.core.arrays import Floats
    from imbgate.stats.counts import Counts, Pooled
    from imbgate.stats.curve import Curve, Influence
    from imbgate.stats.observations import Observations
    from imbgate.stats.tally import Tally

# Values this close to a limit meet it: 4/5 is 0.8, whatever float arithmetic makes of it.
TOLERANCE = 1e-12

# The rows that a metric is about. A check quotes their counts.
Subject = Literal["positives", "flagged", "negatives", "mistakes", "all", "scores", "money"]


@dataclass(frozen=True, eq=False)
class Metric(ABC):
    name: str  # in the spec and in results.json
    title: str  # in a sentence
    meaning: str
    _: KW_ONLY
    lower_is_better: bool = False
    allows_floor: bool = False  # although lower is better
    undefined: str = "the rows are all of one class"
    about: Subject = "scores"
    other_names: tuple[str, ...] = ()  # what other tools call it, to suggest ours
    needs_costs: bool = False
    in_money: bool = False  # it is an amount, and can be above 1

    @abstractmethod
    def value(self, tally: Tally) -> float:
        """NaN where the metric is undefined."""

    @abstractmethod
    def interval(self, tally: Tally, level: Level) -> Interval: ...

    @abstractmethod
    def influences(self, tally: Tally, rows: Observations) -> Floats:
        """How much each row moves the value, for each unit of its weight. Their sums over entities count."""

    def why_undefined(self, tally: Tally) -> str:
        return self.undefined if tally.curve else "there are decisions but no scores"

    def estimate(self, tally: Tally, seed: int) -> Estimate:
        """The value with its two-sided 95% interval."""
        value = self.value(tally)
        if isnan(value):
            return Estimate(None, reason=self.why_undefined(tally))
        return Estimate(value, *self._around_value(tally, tail=0.025, cautious=False, seed=seed))

    def bounds(self, tally: Tally, confidence: float, seed: int) -> Interval:
        """The lower and the upper one-sided bound."""
        return self._around_value(tally, tail=1 - confidence, cautious=True, seed=seed)

    def _around_value(self, tally: Tally, tail: float, cautious: bool, seed: int) -> Interval:
        value = self.value(tally)
        low, high = self.interval(
            tally, Level(tail, cautious, tally.design_effects.get(self.name, 1.0), seed)
        )
        return float(min(low, value)), float(max(high, value))


@dataclass(frozen=True, eq=False)
class CountMetric(Metric):
    """A ratio of the four counts, which a threshold moves. Resampling the counts suits any such ratio."""

    terms: Callable[[Counts], tuple[Any, Any]]  # the numerator and the denominator
    _: KW_ONLY
    about: Subject = "mistakes"
    is_objective: bool = False  # a threshold can be tuned for it
    lowest: float = 0
    unseen_rows: float = UNSEEN_ROWS  # how many of the heaviest its interval allows for

    def of(self, counts: Counts) -> Any:
        return counts.ratio(self.terms)

    def value(self, tally: Tally) -> float:
        return float(self.of(tally.counts))

    def why_undefined(self, tally: Tally) -> str:
        return self.undefined

    def interval(self, tally: Tally, level: Level) -> Interval:
        return self.interval_of(tally.counts, level)

    def interval_of(self, counts: Counts, level: Level) -> Interval:
        unseen = self.of(counts.with_unseen(self.unseen_rows * level.design_effect)).tolist()
        low, high = intervals.shifted(self._from_rows_seen(counts, level), float(self.of(counts)), unseen)
        return max(low, self.lowest), high if self.in_money else min(high, 1)

    def _from_rows_seen(self, counts: Counts, level: Level) -> Interval:
        return intervals.resampled(counts, self.of, self.lower_is_better, level)

    def gradient(self, counts: Counts, in_money: bool = False) -> Floats:
        """How much the value rises with each of the four counts, or with the money of each."""
        import numpy as np

        own = counts.in_money if in_money else counts
        steps = 1e-3 * np.array([unit or 1 for unit in own.units])
        nudged = own.with_four(np.array(own.four)[:, None] + np.diag(steps))
        values = self.of(counts._replace(money=nudged) if in_money else nudged)
        return np.asarray(np.nan_to_num(values - self.of(counts)) / steps)

    def influences(self, tally: Tally, rows: Observations) -> Floats:
        import numpy as np

        from imbgate.stats.counts import outcome_of_each

        counts, outcomes = tally.counts, outcome_of_each(rows.positive, rows.flagged)
        influences = self.gradient(counts)[outcomes]
        if self.needs_costs:
            cost = np.where(rows.positive, *tally.prices) if tally.prices else rows.cost
            assert cost is not None
            influences += cost * self.gradient(counts, in_money=True)[outcomes]
        return influences

    def variance_near(self, limit: float, counts: Counts) -> Any:
        """Roughly, if the true value were at the limit. Tuning measures its margins with this."""
        from imbgate.stats.counts import FN, FP, TP

        return share_variance(limit, counts.positives / counts.pooled(TP, FP, FN).unit)


class Proportion(CountMetric):
    """Hits in trials, which has an exact interval. One that needs costs is a share of the money."""

    def of(self, counts: Counts) -> Any:
        return self._counted(counts).ratio(self.terms)

    def _from_rows_seen(self, counts: Counts, level: Level) -> Interval:
        return intervals.weighted_binomial(*self._hits_and_misses(counts), level)

    def variance_near(self, limit: float, counts: Counts) -> Any:
        hits, misses = self._hits_and_misses(counts)
        unit = hits.unit + limit * (misses.unit - hits.unit)
        return share_variance(limit, (hits.total + misses.total) / unit)

    def _hits_and_misses(self, counts: Counts) -> tuple[Pooled, Pooled]:
        import numpy as np

        is_hit, is_trial = self.terms(counts.with_four(np.eye(4)))  # for each outcome, 1 or 0
        counted = self._counted(counts)
        return counted.pooled(*np.flatnonzero(is_hit)), counted.pooled(*np.flatnonzero(is_trial - is_hit))

    def _counted(self, counts: Counts) -> Counts:
        return counts.in_money if self.needs_costs else counts


class F1Score(CountMetric):
    """F1 rises with tp / (tp + fp + fn), which is a proportion."""

    def _from_rows_seen(self, counts: Counts, level: Level) -> Interval:
        from imbgate.stats.counts import FN, FP, TP

        low, high = intervals.weighted_binomial(counts.pooled(TP), counts.pooled(FP, FN), level)
        return 2 * low / (1 + low), 2 * high / (1 + high)


class MeanCost(CountMetric):
    def variance_near(self, limit: float, counts: Counts) -> Any:
        from imbgate.stats.counts import FN, FP, TN, TP

        money, rows = counts.in_money, counts.pooled(TP, FP, FN, TN)
        squares = money.units[FN] * money.fn + money.units[FP] * money.fp
        return (squares / rows.total / rows.unit - self.of(counts) ** 2).clip(min=TOLERANCE) / rows.rows


@dataclass(frozen=True, eq=False)
class RankingMetric(Metric):
    """A summary of the whole curve, which no threshold moves. No interval suits all, so each names one."""

    summary: Callable[[Curve], Influence]
    interval_method: Callable[[Curve, Influence, Level], Interval]

    def value(self, tally: Tally) -> float:
        return self.summary(tally.curve).value if tally.curve and all(tally.curve.totals) else nan

    def interval(self, tally: Tally, level: Level) -> Interval:
        assert tally.curve
        curve = tally.curve
        extra_positive = (
            UNSEEN_ROWS * level.design_effect * max(tally.weighted.heaviest[0] - curve.units[0], 0)
        )
        unseen = [self.summary(curve.with_worst_rows(extra_positive, 0)).value] if extra_positive else []
        low, high = intervals.shifted(
            self.interval_method(curve, self.summary(curve), level), self.value(tally), unseen
        )
        return max(low, 0), high

    def influences(self, tally: Tally, rows: Observations) -> Floats:
        assert tally.curve
        return tally.curve.row_influences(self.summary(tally.curve), rows.positive, rows.scores)


class BrierScore(Metric):
    def value(self, tally: Tally) -> float:
        if tally.calibration is None or not tally.counts.rows:
            return nan
        return tally.calibration.brier

    def interval(self, tally: Tally, level: Level) -> Interval:
        assert tally.calibration
        brier, rows = tally.calibration.brier, tally.counts.rows / max(tally.counts.units)
        # Our own correction: the rows seen may hold none of the rare large errors, so one is allowed for.
        variance = tally.calibration.brier_variance + 0.25 / rows**2
        trials = intervals.equivalent_trials(brier, variance, rows)
        return intervals.binomial(brier, trials / level.design_effect, level)

    def influences(self, tally: Tally, rows: Observations) -> Floats:
        return (rows.scores - rows.positive) ** 2 - self.value(tally)


def share_variance(share: Any, trials: Any) -> Any:
    """The binomial variance. The share stays half a trial from 0 and 1, where it would be none."""
    import numpy as np

    half_trial = 0.5 / np.maximum(trials, 1)
    share = np.clip(share, half_trial, 1 - half_trial)
    return share * (1 - share) / trials
