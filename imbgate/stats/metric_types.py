"""What every metric can do, and the families that do it in the same way. NumPy is not loaded here."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from math import isnan, nan
from typing import TYPE_CHECKING, Any, Literal

from imbgate.result.estimate import Estimate
from imbgate.stats import intervals
from imbgate.stats.intervals import Interval, Level

if TYPE_CHECKING:
    from imbgate.core.arrays import Bools, Floats
    from imbgate.stats.counts import Counts
    from imbgate.stats.curve import Curve, Influence
    from imbgate.stats.tally import Tally

# Values this close to a limit meet it: 4/5 is 0.8, whatever float arithmetic makes of it.
TOLERANCE = 1e-12

# The rows that a metric is about. A check quotes their counts.
Subject = Literal["positives", "flagged", "negatives", "mistakes", "all", "scores"]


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
    in_money: bool = False  # it needs `costs`, and can be above 1

    @abstractmethod
    def value(self, tally: Tally) -> float:
        """NaN where the metric is undefined."""

    @abstractmethod
    def interval(self, tally: Tally, level: Level) -> Interval: ...

    @abstractmethod
    def influences(self, tally: Tally, positive: Bools, scores: Floats, flagged: Bools) -> Floats:
        """How much each row moves the value. Their sums over groups widen the interval."""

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

    def of(self, counts: Counts) -> Any:
        return counts.ratio(self.terms)

    def value(self, tally: Tally) -> float:
        return float(self.of(tally.counts))

    def why_undefined(self, tally: Tally) -> str:
        return self.undefined

    def interval(self, tally: Tally, level: Level) -> Interval:
        return intervals.resampled(tally, self.of, self.lower_is_better, level)

    def influences(self, tally: Tally, positive: Bools, scores: Floats, flagged: Bools) -> Floats:
        import numpy as np

        from imbgate.stats.counts import outcome_of_each

        step = 1e-3
        nudged = tally.with_costs(tally.outcomes[:, None] + step * np.eye(4))
        gradient: Floats = np.nan_to_num(self.of(nudged) - self.value(tally)) / step
        return gradient[outcome_of_each(positive, flagged)]

    def variance_near(self, limit: float, counts: Counts) -> Any:
        """Roughly, if the true value were at the limit. Tuning measures its margins with this."""
        return share_variance(limit, counts.positives)


class Proportion(CountMetric):
    """Successes in trials, which has an exact interval."""

    def interval(self, tally: Tally, level: Level) -> Interval:
        _, trials = self.terms(tally.counts)
        return intervals.binomial(self.value(tally), trials / level.design_effect, level)

    def variance_near(self, limit: float, counts: Counts) -> Any:
        _, trials = self.terms(counts)
        return share_variance(limit, trials)


class F1Score(CountMetric):
    """F1 rises with tp / (tp + fp + fn), which is a proportion."""

    def interval(self, tally: Tally, level: Level) -> Interval:
        f1, counts = self.value(tally), tally.counts
        low, high = intervals.binomial(
            f1 / (2 - f1), (counts.flagged + counts.fn) / level.design_effect, level
        )
        return 2 * low / (1 + low), 2 * high / (1 + high)


class MeanCost(CountMetric):
    def variance_near(self, limit: float, counts: Counts) -> Any:
        squares = counts.miss_cost**2 * counts.fn + counts.false_alarm_cost**2 * counts.fp
        return (squares / counts.rows - self.of(counts) ** 2).clip(min=TOLERANCE) / counts.rows


@dataclass(frozen=True, eq=False)
class RankingMetric(Metric):
    """A summary of the whole curve, which no threshold moves. No interval suits all, so each names one."""

    summary: Callable[[Curve], Influence]
    interval_method: Callable[[Curve, Influence, Level], Interval]

    def value(self, tally: Tally) -> float:
        if tally.curve is None or not all(tally.curve.totals):
            return nan
        return self.summary(tally.curve).value

    def interval(self, tally: Tally, level: Level) -> Interval:
        assert tally.curve
        return self.interval_method(tally.curve, self.summary(tally.curve), level)

    def influences(self, tally: Tally, positive: Bools, scores: Floats, flagged: Bools) -> Floats:
        assert tally.curve
        return tally.curve.row_influences(self.summary(tally.curve), positive, scores)


class BrierScore(Metric):
    def value(self, tally: Tally) -> float:
        if tally.calibration is None or not tally.confusion.rows:
            return nan
        return tally.calibration.brier

    def interval(self, tally: Tally, level: Level) -> Interval:
        assert tally.calibration
        brier, rows = tally.calibration.brier, tally.counts.rows
        # Our own correction: the rows seen may hold none of the rare large errors, so one is allowed for.
        variance = tally.calibration.brier_variance + 0.25 / rows**2
        trials = intervals.equivalent_trials(brier, variance, rows)
        return intervals.binomial(brier, trials / level.design_effect, level)

    def influences(self, tally: Tally, positive: Bools, scores: Floats, flagged: Bools) -> Floats:
        return (scores - positive) ** 2 - self.value(tally)


def share_variance(share: Any, trials: Any) -> Any:
    """The binomial variance. The share stays half a trial from 0 and 1, where it would be none."""
    import numpy as np

    half_trial = 0.5 / np.maximum(trials, 1)
    share = np.clip(share, half_trial, 1 - half_trial)
    return share * (1 - share) / trials
