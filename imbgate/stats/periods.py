"""Calendar periods, and rows ranked within each of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from imbgate.core.arrays import Floats, Ints
from imbgate.stats.curve import Curve, bins_of
from imbgate.stats.observations import Observations, Ranked

_SECONDS = {"hour": 3600, "day": 86_400, "week": 7 * 86_400}
_NUMPY_UNITS = {"month": "M", "year": "Y"}
_SINCE_MONDAY = 3 * 86_400  # 1970 began on a Thursday


def period_numbers(seconds: Floats, period: str) -> Ints:
    """The hour, day, week, month or year that each time is in, counted from 1970 in UTC."""
    if period in _NUMPY_UNITS:
        days = period_numbers(seconds, "day").astype("datetime64[D]")
        return days.astype(f"datetime64[{_NUMPY_UNITS[period]}]").astype(np.int64)
    offset = _SINCE_MONDAY if period == "week" else 0
    return np.floor((seconds + offset) / _SECONDS[period]).astype(np.int64)


def period_name(number: int, period: str) -> str:
    """A week goes by its Monday."""
    if period == "week":
        return period_name(7 * number - _SINCE_MONDAY // _SECONDS["day"], "day")
    if period == "hour":
        return str(np.datetime64(60 * number, "m")).replace("T", " ")
    return str(np.array(number).astype(f"datetime64[{_NUMPY_UNITS.get(period, 'D')}]"))


@dataclass(frozen=True)
class PeriodCurve:
    """One curve for all the periods, laid end to end: a row's rank is its period first, then its score."""

    period: str
    numbers: Ints  # of the periods that have rows, ascending
    score_cuts: Floats
    curve: Curve  # of the ranks
    share: float = 1  # of each period's rows, if they are a random part of them

    @classmethod
    def empty(cls, period: str, numbers: Ints, positives: Observations, share: float = 1) -> PeriodCurve:
        without_cuts = cls(period, numbers, np.unique(positives.scores), Curve.empty(np.empty(0)), share)
        cuts = np.union1d(without_cuts.ranks(positives), without_cuts._borders)
        return replace(without_cuts, curve=Curve.empty(cuts))

    def counting(self, batches: Sequence[Observations]) -> PeriodCurve:
        """These rows alone, at the same cuts."""
        by_rank = [rows._replace(scores=self.ranks(rows), cost=None) for rows in batches]
        return replace(self, curve=Curve.count(self.curve.cuts, *Ranked.by_class(by_rank)))

    def __add__(self, other: PeriodCurve) -> PeriodCurve:
        return replace(self, curve=self.curve + other.curve)

    def ranks(self, rows: Observations) -> Floats:
        assert rows.time is not None
        index = np.searchsorted(self.numbers, period_numbers(rows.time, self.period))
        return np.asarray(index * self._ranks_in_period + bins_of(self.score_cuts, rows.scores), np.float64)

    @property
    def first_bins(self) -> Ints:
        """Where each period starts among the curve's bins."""
        return np.concatenate([[0], self.curve.bins(self._borders)])

    @property
    def _ranks_in_period(self) -> int:
        return 2 * len(self.score_cuts) + 1

    @property
    def _borders(self) -> Floats:
        """Cuts between the periods, so that no bin holds rows of two."""
        return np.asarray(np.arange(1, len(self.numbers)) * self._ranks_in_period - 0.5)
