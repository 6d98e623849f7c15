"""Everything that is counted over scored rows, in a form that adds across batches."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.result.record import Confusion
from imbgate.stats.curve import Curve
from imbgate.stats.metrics import METRICS, Counts

# A rare class has most of its scores near zero, so the bins are narrowest there.
CALIBRATION_EDGES = np.array([0, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9])
_UNIT = 2.0**52
_CACHE_ROWS = 2**15
_SORT_AT_ONCE = 2**19


def value_of(metric: str, counts: Counts) -> Any:
    """A threshold metric of counts or arrays of counts; NaN where it is undefined."""
    ratio = METRICS[metric].ratio
    assert ratio
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(*ratio(counts))


@dataclass(frozen=True)
class Calibration:
    """Sums over probabilities, as whole multiples of 2**-52 so that batching cannot change them."""

    rows: Ints
    positives: Ints
    sums: Any  # of the scores in each bin, then of the squared errors and of their squares

    @classmethod
    def count(cls, sorted_positives: Floats, sorted_negatives: Floats) -> Calibration:
        rows, sums = np.zeros((2, len(CALIBRATION_EDGES)), dtype=np.int64), [0] * (len(CALIBRATION_EDGES) + 2)
        for truth, scores in enumerate((sorted_negatives, sorted_positives)):
            for index, part in enumerate(np.split(scores, np.searchsorted(scores, CALIBRATION_EDGES[1:]))):
                rows[truth, index] = len(part)
                for start in range(0, len(part), _CACHE_ROWS):
                    block = part[start : start + _CACHE_ROWS]
                    squares = np.square(truth - block)
                    for at, values in ((index, block), (-2, squares), (-1, np.square(squares))):
                        sums[at] += _exact_sum(values)
        return cls(rows.sum(axis=0), rows[1], np.array(sums, dtype=object))

    def __add__(self, other: Calibration) -> Calibration:
        return Calibration(self.rows + other.rows, self.positives + other.positives, self.sums + other.sums)

    @property
    def expected(self) -> Floats:
        """The positives that the scores promise in each bin."""
        return np.asarray(self.sums[:-2], dtype=np.float64) / _UNIT

    @property
    def brier(self) -> tuple[float, float]:
        """The Brier score and its variance."""
        rows = int(self.rows.sum())
        mean, mean_square = (total / _UNIT / rows for total in self.sums[-2:])
        return mean, max(mean_square - mean**2, 0) / rows


def _exact_sum(values: Floats) -> int:
    units = (values * _UNIT).astype(np.int64)
    return sum(np.add.reduceat(units, np.arange(0, len(units), 1024)).tolist())


@dataclass(frozen=True)
class Tally:
    cells: Ints  # tp, fp, fn, tn
    curve: Curve | None
    calibration: Calibration | None
    prices: tuple[float, float] | None = None
    # For grouped rows: how many times a metric's variance exceeds that of independent rows.
    design_effects: dict[str, float] = field(default_factory=dict)

    def __add__(self, other: Tally) -> Tally:
        return Tally(
            self.cells + other.cells,
            self.curve and other.curve and self.curve + other.curve,
            self.calibration and other.calibration and self.calibration + other.calibration,
        )

    @property
    def confusion(self) -> Confusion:
        return Confusion(*self.cells.tolist())

    @property
    def counts(self) -> Counts:
        return self.priced(self.cells.astype(np.float64))

    def priced(self, cells: Any) -> Counts:
        tp, fp, fn, tn = cells
        return Counts(tp, fp, fn, tn, *(self.prices or (0.0, 0.0)))

    def sweep(self) -> Counts:
        """The counts at every cut of the curve."""
        assert self.curve
        (positives, negatives), tp, fp = self.curve.totals, self.curve.tp, self.curve.fp
        return self.priced((tp, fp, positives - tp, negatives - fp))

    @property
    def metrics(self) -> list[str]:
        return [name for name in METRICS if name != "cost" or self.prices]

    def value(self, metric: str) -> float:
        """NaN where the metric is undefined."""
        if METRICS[metric].ratio:
            return float(value_of(metric, self.counts))
        if metric == "brier":
            return self.calibration.brier[0] if self.calibration and self.cells.any() else np.nan
        if self.curve is None or not all(self.curve.totals):
            return np.nan
        return float(getattr(self.curve, metric).value)


class Counter:
    """Tallies batches of rows. `cuts` holds every positive row's score, or is None for decisions."""

    def __init__(self, cuts: Floats | None, probabilities: bool, counters: int = 1) -> None:
        self._cuts, self._probabilities = cuts, probabilities
        self._room = _SORT_AT_ONCE // counters  # counters at work together share the memory
        self._cells = np.zeros(4, dtype=np.int64)
        self._positives: list[Floats] = []
        self._negatives: list[Floats] = []
        self._waiting = 0
        self._total: Tally | None = None

    def add(self, positive: Bools, scores: Floats, flagged: Bools) -> None:
        tp, positives, alerts = map(np.count_nonzero, (positive & flagged, positive, flagged))
        self._cells += (tp, alerts - tp, positives - tp, len(positive) - positives - alerts + tp)
        if self._cuts is None:
            return
        self._positives.append(scores[positive])
        self._negatives.append(scores[~positive])
        self._waiting += len(scores)
        # Each count visits every cut. Waiting for more rows than cuts keeps the time linear in the rows.
        if self._waiting >= max(self._room, 4 * len(self._cuts)):
            self.total()

    def total(self) -> Tally:
        curve = calibration = None
        if self._cuts is not None:
            positives, negatives = _sorted(self._positives), _sorted(self._negatives)
            curve = Curve.count(self._cuts, positives, negatives)
            calibration = Calibration.count(positives, negatives) if self._probabilities else None
        tally = Tally(self._cells, curve, calibration)
        self._total = self._total + tally if self._total else tally
        self._cells, self._positives, self._negatives, self._waiting = np.zeros(4, dtype=np.int64), [], [], 0
        return self._total


def _sorted(pieces: list[Floats]) -> Floats:
    scores = np.concatenate([np.empty(0), *pieces])
    scores.sort()
    return scores
