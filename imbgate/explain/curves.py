"""The ROC, precision-recall and reliability lines of a method."""

import numpy as np

from imbgate.core.arrays import Floats
from imbgate.result.plot_data import Curves, Line
from imbgate.stats.calibration import Calibration
from imbgate.stats.curve import AT_CUTS
from imbgate.stats.tally import Tally

_LINE_POINTS = 150


def curves_of(tally: Tally) -> Curves:
    curve = tally.curve
    assert curve
    positives, negatives = curve.totals
    cuts = np.flatnonzero(curve.positives)[::-1]  # the positives' scores, from the highest down
    recall, rate = curve.tp[cuts] / positives, curve.fp[cuts] / negatives
    # Each cut is approached from just above its score, so that a tie is drawn as a slope.
    recalls = _interleaved(recall - curve.positives[cuts] / positives, recall)
    rates = _interleaved(rate - curve.negatives[AT_CUTS][cuts] / negatives, rate)
    return Curves(
        roc=_thinned(Line(np.r_[0, rates, 1], np.r_[0, recalls, 1])),
        precision_recall=_thinned(Line(recalls, np.repeat(curve.precision[cuts], 2))),
        reliability=_reliability(tally.calibration, curve.units[0]) if tally.calibration else None,
    )


def _interleaved(first: Floats, second: Floats) -> Floats:
    return np.column_stack([first, second]).ravel()


def _thinned(line: Line) -> Line:
    """Pairs of points at even distances along the line."""
    if len(line.x) <= _LINE_POINTS:
        return line
    length = np.r_[0, np.cumsum(np.hypot(np.diff(line.x), np.diff(line.y)))]
    kept = np.searchsorted(length, np.linspace(0, length[-1], _LINE_POINTS // 2)[1:])
    kept = np.unique(np.r_[0, kept - 1, kept].clip(0, len(length) - 1))
    return Line(line.x[kept], line.y[kept])


def _reliability(calibration: Calibration, unit: float) -> Line:
    """Mean score against the share that is positive. Bins are joined until each has enough to show.

    `unit` is what a positive row typically weighs.
    """
    joined, waiting = [], np.zeros(3)
    for counted in np.column_stack([calibration.expected, calibration.positives, calibration.rows]):
        waiting = waiting + counted
        expected, positives, rows = waiting
        if max(expected, positives) >= 5 * unit and rows >= 10 * unit:
            joined.append(waiting)
            waiting = np.zeros(3)
    if joined:
        joined[-1] = joined[-1] + waiting
    else:
        joined.append(waiting)
    expected, positives, rows = np.array(joined).T
    return Line(expected / rows, positives / rows)
