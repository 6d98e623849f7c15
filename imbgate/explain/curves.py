"""The lines, the histogram and the slider's stops, all read from a method's tally."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from imbgate.core.arrays import Floats
from imbgate.dataset.scored import Rows, Scored, gather, score_range
from imbgate.result.plot_data import Curves, Distribution, Line, Stop
from imbgate.result.record import Confusion
from imbgate.stats.tally import Calibration, Tally, value_of
from imbgate.stats.thresholds import Goal

SLIDER_METRICS = ("recall", "precision", "f1", "accuracy", "false_positive_rate", "alert_rate")

_BINS = 50
_STOPS = 100
_LINE_POINTS = 150
_ODDS_TICKS = (1e-8, 1e-6, 1e-4, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999, 0.999999)


def _log_odds(scores: Floats) -> Floats:
    scores = np.clip(scores, 1e-9, 1 - 1e-9)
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
    def of(cls, scored: Scored) -> ScoreAxis:
        rare = gather(scored.rows.map(Rows.rare))[0].scores
        lowest, highest = score_range(scored.rows)
        thresholds = [value for value in scored.thresholds if value is not None]
        # Exact zeros and ones, as a forest gives, have no place among log odds.
        log_odds = scored.scale == "probability" and ((lowest > 0 and highest < 1) or np.median(rare) < 0.02)
        scale = _log_odds if log_odds else _bounded
        ends, (first, last) = (
            scale(np.array([lowest, highest])),
            scale(np.quantile(_bounded(rare), [0.02, 0.98])),
        )
        # Outliers fall into the bins at either end, and do not flatten the rest.
        room = max(last - first, 4 if log_odds else 0) or np.ptp(ends)
        shown = [max(ends[0], first - room), min(ends[1], last + room / 2), *scale(np.array(thresholds))]
        low, high = float(min(shown)), float(max(shown))
        pad = (high - low) / 50 or max(abs(low), 1) / 2
        axis = cls(bool(log_odds), low - pad, high + pad, np.empty(0))
        stops = np.unique([*map(axis._round, axis._evenly(_STOPS)), *thresholds])
        return replace(
            axis,
            stops=stops[(stops >= 0) & (stops <= 1) | np.isin(stops, thresholds)]
            if scored.scale == "probability"
            else stops,
        )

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
        return np.asarray(
            ((_log_odds(scores) if self.log_odds else scores) - self.low) / (self.high - self.low)
        )

    def ticks(self) -> list[tuple[float, str]]:
        if not self.log_odds:
            return []
        ticks: list[tuple[float, str]] = []
        for tick, position in zip(_ODDS_TICKS, self.position(np.array(_ODDS_TICKS)), strict=True):
            if 0 <= position <= 1 and (not ticks or position - ticks[-1][0] > 0.12):
                ticks.append((float(position), f"{tick:g}"))
        return (
            ticks
            if len(ticks) > 1
            else [(index / _BINS, f"{self.edges[index - 1]:.3g}") for index in (5, 25, 45)]
        )


def distribution(axis: ScoreAxis, tally: Tally, scored: Scored, goal: Goal) -> Distribution:
    assert tally.curve
    curve, sweep = tally.curve, tally.sweep()
    shown = dict.fromkeys(
        [*SLIDER_METRICS, *(limit.metric for limit in goal.movable), *["cost"] * bool(tally.prices)]
    )
    at = np.searchsorted(curve.cuts, axis.stops)
    cells = np.array([count[at] for count in sweep[:4]]).T

    def stop(threshold: float | None, counted: Floats) -> Stop:
        counts = tally.priced(counted)
        values = {metric: float(value_of(metric, counts)) for metric in shown}
        return Stop(
            threshold,
            None if threshold is None else float(axis.position(np.array(threshold)).clip(0, 1)),
            Confusion(*map(int, counted)),
            {metric: None if np.isnan(value) else value for metric, value in values.items()},
            bool(goal.met(counts)),
        )

    stops = [stop(float(threshold), counted) for threshold, counted in zip(axis.stops, cells, strict=True)]
    if len(set(scored.thresholds)) == 1 and scored.thresholds[0] is not None:
        gated = int(np.searchsorted(axis.stops, scored.thresholds[0]))
    else:
        # No one threshold gives the judged counts, so they get a stop of their own.
        gated = int((cells[:, 0] + cells[:, 1] > tally.counts.flagged).sum())
        stops.insert(gated, stop(None, tally.cells.astype(np.float64)))

    edges = np.searchsorted(curve.cuts, axis.edges)
    positives, negatives = (
        -np.diff(np.r_[total, above[edges], 0]).astype(np.int64)
        for total, above in zip(curve.totals, (curve.tp, curve.fp), strict=True)
    )
    return Distribution(
        axis.log_odds, (axis.low, axis.high), axis.ticks(), positives, negatives, stops, gated
    )


def curves(tally: Tally) -> Curves:
    assert tally.curve
    curve = tally.curve
    (positives, negatives), at = curve.totals, np.flatnonzero(curve.positives)[::-1]
    recall, rate = curve.tp[at] / positives, curve.fp[at] / negatives
    # Each cut is approached from just above its score, so that a tie is drawn as a slope.
    before_recall, before_rate = (
        recall - curve.positives[at] / positives,
        rate - curve.negatives[1::2][at] / negatives,
    )
    roc = Line(
        np.r_[0, np.c_[before_rate, rate].ravel(), 1], np.r_[0, np.c_[before_recall, recall].ravel(), 1]
    )
    steps = Line(np.c_[before_recall, recall].ravel(), np.repeat(curve.precision[at], 2))
    return Curves(
        _thinned(roc), _thinned(steps), _reliability(tally.calibration) if tally.calibration else None
    )


def _thinned(line: Line) -> Line:
    """Points at even distances along the line."""
    if len(line.x) <= _LINE_POINTS:
        return line
    length = np.r_[0, np.cumsum(np.hypot(np.diff(line.x), np.diff(line.y)))]
    kept = np.searchsorted(length, np.linspace(0, length[-1], _LINE_POINTS // 2)[1:])
    kept = np.unique(np.r_[0, kept - 1, kept].clip(0, len(length) - 1))
    return Line(line.x[kept], line.y[kept])


def _reliability(calibration: Calibration) -> Line:
    """Mean score against the share that is positive. Bins are joined until each has enough to show."""
    joined, open_bin = [], np.zeros(3)
    for counted in np.c_[calibration.expected, calibration.positives, calibration.rows]:
        open_bin = open_bin + counted
        if max(open_bin[:2]) >= 5 and open_bin[2] >= 10:
            joined.append(open_bin)
            open_bin = np.zeros(3)
    joined.append(open_bin + (joined.pop() if joined else 0))
    expected, positives, rows = np.array(joined).T
    return Line(expected / rows, positives / rows)
