"""The ways to make an interval, at a cost that does not grow with the negatives.

Each metric names its own. benchmarks/intervals.py measures how often they hold the true value.
NumPy loads only inside the functions that need it, as the table of metrics imports this module.
"""

from __future__ import annotations

from collections.abc import Callable
from math import exp, hypot, isnan, log, sqrt
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, NamedTuple

from imbgate.result.estimate import Estimate

if TYPE_CHECKING:
    from imbgate.stats.counts import Counts, Pooled
    from imbgate.stats.curve import Curve, Influence

Z_95 = NormalDist().inv_cdf(0.975)  # the standard errors from a value to an end of its interval
DRAWS = 4000
UNSEEN_ROWS = 2  # see `shifted`
# DeLong's variance needs this many misranked rows' worth of evidence in the smaller class.
_DELONG_ERRORS = 5

Interval = tuple[float, float]


class Level(NamedTuple):
    """What is asked of an interval."""

    tail: float  # the chance that the truth lies beyond each end
    cautious: bool  # each end is a one-sided bound for the gate, and must err on the safe side
    design_effect: float  # grouped rows count as this many times fewer
    seed: int


def wilson(share: float, trials: float, tail: float = 0.025) -> Interval:
    z2 = NormalDist().inv_cdf(tail) ** 2 / trials
    half = sqrt(z2 * share * (1 - share) + z2**2 / 4)
    low = (share + z2 / 2 - half) / (1 + z2) if share > 0 else 0.0
    high = (share + z2 / 2 + half) / (1 + z2) if share < 1 else 1.0
    return low, high


def clopper_pearson(share: float, trials: float, tail: float) -> Interval:
    from scipy.special import betaincinv

    hits, misses = share * trials, (1 - share) * trials
    low = float(betaincinv(hits, misses + 1, tail)) if share > 0 else 0.0
    high = float(betaincinv(hits + 1, misses, 1 - tail)) if share < 1 else 1.0
    return low, high


def binomial(share: float, trials: float, level: Level) -> Interval:
    """For a proportion of independent trials."""
    method = clopper_pearson if level.cautious else wilson
    return method(share, trials, level.tail)


def weighted_binomial(hits: Pooled, misses: Pooled, level: Level) -> Interval:
    """For the hits' share of the weight: the binomial interval of the rows seen, with each end then weighed.

    It is exact when the hits share one weight and the misses another, as under a stated prevalence.
    """
    rows = hits.rows + misses.rows
    low, high = (
        end * hits.unit / (end * hits.unit + (1 - end) * misses.unit)
        for end in binomial(hits.rows / rows, rows / level.design_effect, level)
    )
    return low, high


def combined(value: float, *sources: Interval) -> Interval:
    """Intervals that each allow for one independent source of error, as one (Zou and Donner's MOVER)."""
    below = hypot(*(max(value - low, 0) for low, _ in sources))
    above = hypot(*(max(high - value, 0) for _, high in sources))
    return max(value - below, 0), min(value + above, 1)


def shifted(interval: Interval, value: float, unseen: list[float]) -> Interval:
    """Uneven weights have a long tail, which a sample may lack. So, as Fay and Feuer do for weighted rates,
    each end allows for unseen rows of the largest weight. `unseen` are the values that those could give.
    How many is our own choice, and rests on the coverage that benchmarks/intervals.py measures.
    """
    (low, high), values = interval, [value, *(each for each in unseen if not isnan(each))]
    return low + (min(values) - value), high + (max(values) - value)


def equivalent_trials(value: float, variance: float, fewest: float) -> float:
    """The number of trials at which a proportion of this value has this variance."""
    return max(value * (1 - value) / variance, fewest) if variance else fewest


def resampled(
    counts: Counts, formula: Callable[[Counts], Any], lower_is_better: bool, level: Level
) -> Interval:
    """Resample the four counts, which is the same as resampling the rows.

    Added rows keep a count of 0 from looking certain. For a one-sided bound they all count against
    the model, as in Clopper and Pearson's bound; otherwise each count gets half a row, as in Jeffreys's.
    """
    import numpy as np

    def drawn(of: Counts, added: tuple[float, ...]) -> Counts:
        units = np.array(of.units)
        rows = np.divide(of.four, units, out=np.zeros(4), where=units > 0)
        # With one seed, the money and the counts move together.
        shapes = rows / level.design_effect + added
        draws = np.random.default_rng(level.seed).gamma(shapes[:, None], size=(4, DRAWS))
        return of.with_four(draws * units[:, None])._replace(money=of.money and drawn(of.money, added))

    def quantiles(tp: float, fp: float, fn: float, tn: float) -> Interval:
        values = np.sort(np.nan_to_num(formula(drawn(counts, (tp, fp, fn, tn)))))
        beyond = int(level.tail * DRAWS)
        return values[beyond], values[-1 - beyond]

    if not level.cautious:
        return quantiles(tp=0.5, fp=0.5, fn=0.5, tn=0.5)
    worse, better = quantiles(tp=0, fp=1, fn=1, tn=0), quantiles(tp=1, fp=0, fn=0, tn=1)
    return (better[0], worse[1]) if lower_is_better else (worse[0], better[1])


def widened_binomial(curve: Curve, influence: Influence, level: Level) -> Interval:
    """For average precision: a binomial interval with the curve's own variance, and three corrections.

    They are our own, not from the literature. Their sizes rest on the coverage that
    benchmarks/intervals.py measures, and they fade as the rows grow.
    """
    value = influence.value
    positive_unit, negative_unit = curve.units
    positives = max(curve.totals[0] / positive_unit / level.design_effect, 1)
    # A few positives seldom show the whole variance.
    variance = curve.variance(influence) * level.design_effect + value * (1 - value) / positives**1.5
    trials = equivalent_trials(value, variance, 1) if value < 1 - 1e-9 else positives
    # One positive that ranks high by luck lifts the value, so the low end starts from a little less.
    without_luck = max(value - (1 - value) / (4 * positives), 0)
    low, _ = binomial(without_luck, trials, level)
    _, high = binomial(value, trials, level)
    if negative_unit <= positive_unit:
        return low, high
    # A sample of the negatives may lack the few that outscore the positives.
    unseen = curve.with_worst_rows(0, (negative_unit - positive_unit) * level.design_effect)
    return combined(value, (low, high), (unseen.average_precision.value, value))


def delong(curve: Curve, influence: Influence, level: Level) -> Interval:
    """For ROC AUC: DeLong's on the logit scale, joined with a score interval where it has little to go on."""
    import numpy as np

    auc, z = influence.value, -NormalDist().inv_cdf(level.tail)
    positives, negatives = (
        max(total / unit / level.design_effect, 1)
        for total, unit in zip(curve.totals, curve.units, strict=True)
    )
    variance = curve.variance(influence) * level.design_effect
    low = high = auc
    if 0 < auc < 1:
        centre = log(auc / (1 - auc))
        half = min(z * sqrt(variance) / (auc * (1 - auc)), 100)
        low, high = 1 / (1 + exp(half - centre)), 1 / (1 + exp(-half - centre))
    if variance and min(auc, 1 - auc) * min(positives, negatives) >= _DELONG_ERRORS:
        return low, high

    # The true values from which the measured one is within z errors, by Hanley and McNeil's variance.
    true = 1 / (1 + np.exp(-np.linspace(-16, 16, 4001)))
    shape = (1 - true) / (2 - true) + true / (1 + true)
    spread = true * (1 - true) * (1 + ((positives + negatives) / 2 - 1) * shape) / (positives * negatives)
    near = true[(true - auc) ** 2 <= z**2 * spread]
    return near.min(initial=low), near.max(initial=high)


def paired_change(gained: float, lost: float, rows: float, design_effect: float = 1) -> Estimate:
    """The change in a proportion measured twice on the same rows, by Bonett and Price's method."""
    change = (gained - lost) / rows
    trials = rows / design_effect + 2
    up = (gained / design_effect + 1) / trials
    down = (lost / design_effect + 1) / trials
    half = Z_95 * sqrt((up + down - (up - down) ** 2) / trials)
    low, high = min(change, up - down - half), max(change, up - down + half)
    return Estimate(change, max(-1, low), min(1, high))
