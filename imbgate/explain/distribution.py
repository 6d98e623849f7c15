"""A method's histogram of scores, and the stops of the threshold slider."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from imbgate.core.arrays import Floats
from imbgate.dataset.counting import score_range
from imbgate.dataset.rows import Rows, gather
from imbgate.dataset.scored import MethodScores
from imbgate.result.plot_data import Distribution, SliderStop
from imbgate.spec.plan import Plan
from imbgate.stats.chance import ALPHA
from imbgate.stats.counts import Counts
from imbgate.stats.limits import chance_of_gain
from imbgate.stats.metric_types import CountMetric
from imbgate.stats.metrics import COUNT_METRICS
from imbgate.stats.tally import Tally

_SLIDER_METRICS = ("recall", "precision", "f1", "accuracy", "false_positive_rate", "alert_rate")
_BINS = 50
_STOPS = 100
_ODDS_TICKS = (1e-8, 1e-6, 1e-4, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999, 0.999999)


def to_log_odds(scores: Floats, nearest: float = 1e-9) -> Floats:
    """Probabilities are first kept this near to 0 and 1, and no nearer."""
    scores = np.clip(scores, nearest, 1 - nearest)
    return np.asarray(np.log(scores / (1 - scores)))


def _bounded(scores: Floats) -> Floats:
    return scores.clip(-1e150, 1e150)  # so that no distance along the axis overflows


@dataclass(frozen=True)
class ScoreAxis:
    """Where a score lies across the histogram. A rare class's probabilities need log odds to spread out."""

    log_odds: bool
    low: float
    high: float
    stops: Floats

    @classmethod
    def of(cls, scores: MethodScores) -> ScoreAxis:
        positives = gather(scores.rows.map(Rows.positives)).rows.scores
        lowest, highest = score_range(scores.rows)
        thresholds = [value for value in scores.thresholds if value is not None]
        are_probabilities = scores.scale == "probability"
        # Exact zeros and ones, as a forest gives, have no place among log odds.
        log_odds = are_probabilities and bool((lowest > 0 and highest < 1) or np.median(positives) < 0.02)
        scale = to_log_odds if log_odds else _bounded

        # Outliers fall into the bins at either end, and do not flatten the rest.
        start, end = scale(np.array([lowest, highest]))
        bulk_start, bulk_end = scale(np.quantile(_bounded(positives), [0.02, 0.98]))
        room = max(bulk_end - bulk_start, 4 if log_odds else 0) or end - start
        shown = [max(start, bulk_start - room), min(end, bulk_end + room / 2), *scale(np.array(thresholds))]
        low, high = float(min(shown)), float(max(shown))
        pad = (high - low) / 50 or max(abs(low), 1) / 2
        axis = cls(log_odds, low - pad, high + pad, stops=np.empty(0))

        stops = [axis._round(score) for score in axis._evenly(_STOPS)]
        if are_probabilities:
            stops = [stop for stop in stops if 0 <= stop <= 1]
        return replace(axis, stops=np.unique([*stops, *thresholds]))

    def _round(self, score: float) -> float:
        """The slider shows its thresholds whole, so they are short numbers."""
        size = min(score, 1 - score) if self.log_odds else self.high - self.low
        digits = min(2 - int(np.floor(np.log10(max(size, 1e-12)))), 14)
        return round(float(score), digits)

    def _evenly(self, steps: int) -> Floats:
        spaced = np.linspace(self.low, self.high, steps + 1)
        return 1 / (1 + np.exp(-spaced)) if self.log_odds else spaced

    @property
    def edges(self) -> Floats:
        return self._evenly(_BINS)[1:-1]

    @property
    def cuts(self) -> Floats:
        return np.concatenate([self.edges, self.stops])

    def position(self, scores: Floats) -> Floats:
        """From 0 to 1 along the axis."""
        scaled = to_log_odds(scores) if self.log_odds else scores
        return np.asarray((scaled - self.low) / (self.high - self.low))

    def ticks(self) -> list[tuple[float, str]]:
        if not self.log_odds:
            return []
        ticks: list[tuple[float, str]] = []
        for tick, position in zip(_ODDS_TICKS, self.position(np.array(_ODDS_TICKS)), strict=True):
            if 0 <= position <= 1 and (not ticks or position - ticks[-1][0] > 0.12):
                ticks.append((float(position), f"{tick:g}"))
        if len(ticks) > 1:
            return ticks
        return [(index / _BINS, f"{self.edges[index - 1]:.3g}") for index in (5, 25, 45)]


def distribution_of(
    axis: ScoreAxis, tally: Tally, thresholds: Sequence[float | None], plan: Plan
) -> Distribution:
    curve, metrics = tally.curve, _slider_metrics(plan)
    assert curve
    can_pass = plan.goal.missed_at_every_threshold(lambda _: tally) is None

    def stop(threshold: float | None, counts: Counts) -> SliderStop:
        values = {name: float(metric.of(counts)) for name, metric in metrics.items()}
        return SliderStop(
            threshold,
            position=None if threshold is None else float(axis.position(np.array(threshold)).clip(0, 1)),
            confusion=counts.confusion,
            metrics={name: None if np.isnan(value) else value for name, value in values.items()},
            meets_limits=can_pass and bool(plan.goal.is_met(counts)) and chance_of_gain(counts) <= ALPHA,
        )

    counts, at = tally.counts_at_cuts(), np.searchsorted(curve.cuts, axis.stops)
    stops = [stop(float(threshold), counts.at(cut)) for threshold, cut in zip(axis.stops, at, strict=True)]
    if len(set(thresholds)) == 1 and thresholds[0] is not None:
        gated = int(np.searchsorted(axis.stops, thresholds[0]))
    else:
        # No one threshold gives the judged counts, so they get a stop of their own.
        gated = int((counts.flagged[at] > tally.counts.flagged).sum())
        stops.insert(gated, stop(None, tally.counts))

    edges, (positives, negatives) = np.searchsorted(curve.cuts, axis.edges), curve.totals
    return Distribution(
        log_odds=axis.log_odds,
        span=(axis.low, axis.high),
        ticks=axis.ticks(),
        positives=_in_bins(positives, curve.tp[edges]),
        negatives=_in_bins(negatives, curve.fp[edges]),
        stops=stops,
        gated_stop=gated,
    )


def _slider_metrics(plan: Plan) -> dict[str, CountMetric]:
    metrics = [COUNT_METRICS[name] for name in _SLIDER_METRICS]
    metrics += [metric for _, metric in plan.goal.count_limits]
    metrics += [metric for metric in plan.metrics if metric.needs_costs and isinstance(metric, CountMetric)]
    return {metric.name: metric for metric in metrics}


def _in_bins(total: float, above_each_edge: Floats) -> Floats:
    amounts = -np.diff(above_each_edge, prepend=total, append=0)
    return np.where(amounts > 1e-12 * total, amounts, 0)  # an empty bin of summed weights is only near 0
