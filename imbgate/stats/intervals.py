"""The ways to make an interval, at a cost that does not grow with the negatives.

Each metric names its own. benchmarks/intervals.py measures how often they hold the true value.
NumPy loads only inside the functions that need it, as the table of metrics imports this module.
"""

from __future__ import annotations

from collections.abc import Callable
from math import exp, log, sqrt
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, NamedTuple

from imbgate.result.estimate import Estimate

if TYPE_CHECKING:
    from imbgate.stats.counts import Counts
    from imbgate.stats.curve import Curve, Influence
    from imbgate.stats.tally import Tally

DRAWS = 4000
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


def equivalent_trials(value: float, variance: float, fewest: float) -> float:
    """The number of trials at which a proportion of this value has this variance."""
    return max(value * (1 - value) / variance, fewest) if variance else fewest


def resampled(
    tally: Tally, formula: Callable[[Counts], Any], lower_is_better: bool, level: Level
) -> Interval:
    """Resample the four counts, which is the same as resampling the rows.

    Added rows keep a count of 0 from looking certain. For a one-sided bound they all count against
    the model, as in Clopper and Pearson's bound; otherwise each count gets half a row, as in Jeffreys's.
    """
    import numpy as np

    def quantiles(tp: float, fp: float, fn: float, tn: float) -> Interval:
        shapes = tally.outcomes / level.design_effect + (tp, fp, fn, tn)
        draws = np.random.default_rng(level.seed).gamma(shapes[:, None], size=(4, DRAWS))
        values = np.sort(np.nan_to_num(formula(tally.with_costs(draws))))
        beyond = int(level.tail * DRAWS)
        return values[beyond], values[-1 - beyond]

    if not level.cautious:
        return quantiles(tp=0.5, fp=0.5, fn=0.5, tn=0.5)
    worse, better = quantiles(tp=0, fp=1, fn=1, tn=0), quantiles(tp=1, fp=0, fn=0, tn=1)
    return (better[0], worse[1]) if lower_is_better else (worse[0], better[1])


def widened_binomial(curve: Curve, influence: Influence, level: Level) -> Interval:
    """For average precision: a binomial interval with the curve's own variance, and two corrections.

    Both are our own, not from the literature. Their sizes rest on the coverage that
    benchmarks/intervals.py measures, and both fade as the positives grow.
    """
    value = influence.value
    positives = max(curve.totals[0] / level.design_effect, 1)
    # A few positives seldom show the whole variance.
    variance = curve.variance(influence) * level.design_effect + value * (1 - value) / positives**1.5
    trials = equivalent_trials(value, variance, 1) if value < 1 - 1e-9 else positives
    # One positive that ranks high by luck lifts the value, so the low end starts from a little less.
    without_luck = max(value - (1 - value) / (4 * positives), 0)
    low, _ = binomial(without_luck, trials, level)
    _, high = binomial(value, trials, level)
    return low, high


def delong(curve: Curve, influence: Influence, level: Level) -> Interval:
    """For ROC AUC: DeLong's on the logit scale, joined with a score interval where it has little to go on."""
    import numpy as np

    auc, z = influence.value, -NormalDist().inv_cdf(level.tail)
    positives, negatives = (max(total / level.design_effect, 1) for total in curve.totals)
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


def paired_change(gained: int, lost: int, rows: int, design_effect: float = 1) -> Estimate:
    """The change in a proportion measured twice on the same rows, by Bonett and Price's method."""
    change = (gained - lost) / rows
    trials = rows / design_effect + 2
    up = (gained / design_effect + 1) / trials
    down = (lost / design_effect + 1) / trials
    half = NormalDist().inv_cdf(0.975) * sqrt((up + down - (up - down) ** 2) / trials)
    low, high = min(change, up - down - half), max(change, up - down + half)
    return Estimate(change, max(-1, low), min(1, high))
