"""Intervals and one-sided bounds for every metric, at a cost that does not grow with the negatives."""

from collections.abc import Callable
from functools import partial
from math import exp, isnan, log, sqrt
from statistics import NormalDist

import numpy as np

from imbgate.result.record import Estimate
from imbgate.stats.curve import Curve
from imbgate.stats.metrics import METRICS
from imbgate.stats.tally import Tally, value_of

DRAWS = 4000
# DeLong's variance needs this many misranked rows' worth of evidence in the smaller class.
_DELONG_ERRORS = 5

Interval = tuple[float, float]


def estimate(tally: Tally, metric: str, seed: int) -> Estimate:
    """The metric with its two-sided 95% interval."""
    value = tally.value(metric)
    if isnan(value):
        scoreless = tally.curve is None and not METRICS[metric].ratio
        return Estimate(
            None, reason="there are decisions but no scores" if scoreless else METRICS[metric].undefined
        )
    return Estimate(value, *_interval(tally, metric, 0.025, seed, exact=False))


def bounds(tally: Tally, metric: str, confidence: float, seed: int) -> Interval:
    """The lower and the upper one-sided bound. They err on the safe side, as a gate must."""
    return _interval(tally, metric, 1 - confidence, seed, exact=True)


def wilson(share: float, trials: float, tail: float = 0.025) -> Interval:
    z2 = NormalDist().inv_cdf(tail) ** 2 / trials
    half = sqrt(z2 * share * (1 - share) + z2**2 / 4)
    low, high = ((share + z2 / 2 + side * half) / (1 + z2) for side in (-1, 1))
    return (low if share > 0 else 0.0, high if share < 1 else 1.0)


def clopper_pearson(share: float, trials: float, tail: float) -> Interval:
    from scipy.special import betaincinv

    hits, misses = share * trials, (1 - share) * trials
    return (
        float(betaincinv(hits, misses + 1, tail)) if share > 0 else 0.0,
        float(betaincinv(hits + 1, misses, 1 - tail)) if share < 1 else 1.0,
    )


def paired_change(gained: int, lost: int, rows: int, design_effect: float = 1) -> Estimate:
    """The change in a proportion measured twice on the same rows, by Bonett and Price's method."""
    change, trials = (gained - lost) / rows, rows / design_effect + 2
    up, down = ((moved / design_effect + 1) / trials for moved in (gained, lost))
    half = NormalDist().inv_cdf(0.975) * sqrt((up + down - (up - down) ** 2) / trials)
    return Estimate(change, max(-1, min(change, up - down - half)), min(1, max(change, up - down + half)))


def _interval(tally: Tally, name: str, tail: float, seed: int, exact: bool) -> Interval:
    metric, value, counts = METRICS[name], tally.value(name), tally.counts
    effect = tally.design_effects.get(name, 1.0)
    binomial = clopper_pearson if exact else wilson
    if metric.ratio and metric.proportion:
        low, high = binomial(value, metric.ratio(counts)[1] / effect, tail)
    elif name == "f1":
        # F1 rises with tp / (tp + fp + fn), which is a proportion.
        trials = (counts.flagged + counts.fn) / effect
        low, high = (2 * share / (1 + share) for share in binomial(value / (2 - value), trials, tail))
    elif metric.ratio:
        low, high = _resampled(tally, name, effect, tail, seed, exact)
    elif name == "brier":
        assert tally.calibration
        # One more row with the largest error, as the rows seen may hold none of the rare large ones.
        variance = tally.calibration.brier[1] + 0.25 / counts.rows**2
        low, high = binomial(value, _trials(value, variance, counts.rows) / effect, tail)
    else:
        assert tally.curve
        ranking = _roc_auc if name == "roc_auc" else partial(_average_precision, binomial=binomial)
        low, high = ranking(tally.curve, effect, tail)
    return float(min(low, value)), float(max(high, value))


def _trials(value: float, variance: float, fewest: float) -> float:
    """The number of trials at which a proportion of this value has this variance."""
    return max(value * (1 - value) / variance, fewest) if variance else fewest


def _average_precision(
    curve: Curve, effect: float, tail: float, binomial: Callable[[float, float, float], Interval]
) -> Interval:
    """A binomial interval with the curve's own variance.

    Few positives understate that variance, and one lucky rank lifts the value. The two corrections
    fade as positives grow; benchmarks/intervals.py measures the result.
    """
    value, positives = curve.average_precision.value, max(curve.totals[0] / effect, 1)
    variance = curve.variance(curve.average_precision) * effect + value * (1 - value) / positives**1.5
    trials = _trials(value, variance, 1) if value < 1 - 1e-9 else positives
    unlucky = max(value - (1 - value) / (4 * positives), 0)
    return binomial(unlucky, trials, tail)[0], binomial(value, trials, tail)[1]


def _resampled(tally: Tally, metric: str, effect: float, tail: float, seed: int, exact: bool) -> Interval:
    """Resample the four counts, which is the same as resampling the rows.

    Added rows keep an empty cell from looking certain. For a one-sided bound they all count against
    the model, as in Clopper and Pearson's bound; otherwise each cell gets half a row.
    """

    def quantiles(added: tuple[float, ...]) -> Interval:
        shapes = tally.cells / effect + added
        draws = np.random.default_rng(seed).gamma(shapes[:, None], size=(4, DRAWS))
        values = np.sort(np.nan_to_num(value_of(metric, tally.priced(draws))))
        edge = int(tail * DRAWS)
        return values[edge], values[-1 - edge]

    if not exact:
        return quantiles((0.5, 0.5, 0.5, 0.5))
    worse, better = quantiles((0, 1, 1, 0)), quantiles((1, 0, 0, 1))
    return (better[0], worse[1]) if METRICS[metric].lower_is_better else (worse[0], better[1])


def _roc_auc(curve: Curve, effect: float, tail: float) -> Interval:
    """DeLong's interval on the logit scale, joined with a score interval where it has little to go on."""
    auc, z = curve.roc_auc.value, -NormalDist().inv_cdf(tail)
    positives, negatives = (max(total / effect, 1) for total in curve.totals)
    variance = curve.variance(curve.roc_auc) * effect
    low = high = auc
    if 0 < auc < 1:
        centre, half = log(auc / (1 - auc)), min(z * sqrt(variance) / (auc * (1 - auc)), 100)
        low, high = 1 / (1 + exp(half - centre)), 1 / (1 + exp(-half - centre))
    if variance and min(auc, 1 - auc) * min(positives, negatives) >= _DELONG_ERRORS:
        return low, high

    # The true values from which the measured one is within z errors, by Hanley and McNeil's variance.
    true = 1 / (1 + np.exp(-np.linspace(-16, 16, 4001)))
    shape = (1 - true) / (2 - true) + true / (1 + true)
    spread = true * (1 - true) * (1 + ((positives + negatives) / 2 - 1) * shape) / (positives * negatives)
    near = true[(true - auc) ** 2 <= z**2 * spread]
    return near.min(initial=low), near.max(initial=high)
