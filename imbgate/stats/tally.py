"""Everything that is counted over scored rows, in a form that adds across batches."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.result.record import Confusion
from imbgate.stats.calibration import Calibration
from imbgate.stats.counts import Counts, count_outcomes
from imbgate.stats.curve import Curve

_SORT_AT_ONCE = 2**19


@dataclass(frozen=True)
class Tally:
    outcomes: Ints  # tp, fp, fn, tn
    curve: Curve | None  # None for decisions
    calibration: Calibration | None  # None unless the scores are probabilities
    costs: tuple[float, float] = (0.0, 0.0)  # of a miss and of a false alarm
    # For grouped rows: how many times a metric's variance exceeds that of independent rows.
    design_effects: dict[str, float] = field(default_factory=dict)

    def __add__(self, other: Tally) -> Tally:
        curve = self.curve + other.curve if self.curve and other.curve else None
        calibration = self.calibration + other.calibration if self.calibration and other.calibration else None
        return Tally(self.outcomes + other.outcomes, curve, calibration, self.costs)

    @property
    def confusion(self) -> Confusion:
        return Confusion(*self.outcomes.tolist())

    @property
    def counts(self) -> Counts:
        return self.with_costs(self.outcomes.astype(np.float64))

    def with_costs(self, outcomes: Any) -> Counts:
        """Any four counts, with this tally's costs."""
        tp, fp, fn, tn = outcomes
        return Counts(tp, fp, fn, tn, *self.costs)

    def counts_at_cuts(self) -> Counts:
        """The counts that each cut of the curve would give as the threshold."""
        assert self.curve
        positives, negatives = self.curve.totals
        tp, fp = self.curve.tp, self.curve.fp
        return self.with_costs((tp, fp, positives - tp, negatives - fp))


class TallyBuilder:
    """Tallies batches of rows. `cuts` holds every positive row's score, or is None for decisions."""

    def __init__(self, cuts: Floats | None, probabilities: bool, builders: int = 1) -> None:
        self._cuts, self._probabilities = cuts, probabilities
        self._room = _SORT_AT_ONCE // builders  # builders at work together share the memory
        self._total: Tally | None = None
        self._start_over()

    def add(self, positive: Bools, scores: Floats, flagged: Bools) -> None:
        self._outcomes += count_outcomes(positive, flagged)
        if self._cuts is None:
            return
        self._positives.append(scores[positive])
        self._negatives.append(scores[~positive])
        self._waiting += len(scores)
        # Each count visits every cut. Waiting for more rows than cuts keeps the time linear in the rows.
        if self._waiting >= max(self._room, 4 * len(self._cuts)):
            self.total()

    def total(self) -> Tally:
        """Count the rows that are waiting, and give the tally of all so far."""
        curve = calibration = None
        if self._cuts is not None:
            positives, negatives = _sorted(self._positives), _sorted(self._negatives)
            curve = Curve.count(self._cuts, positives, negatives)
            if self._probabilities:
                calibration = Calibration.count(positives, negatives)
        tally = Tally(self._outcomes, curve, calibration)
        self._total = self._total + tally if self._total else tally
        self._start_over()
        return self._total

    def _start_over(self) -> None:
        self._outcomes = np.zeros(4, dtype=np.int64)
        self._positives: list[Floats] = []
        self._negatives: list[Floats] = []
        self._waiting = 0


def _sorted(pieces: list[Floats]) -> Floats:
    scores = np.concatenate([np.empty(0), *pieces])
    scores.sort()
    return scores
