"""Everything that is counted over scored rows, in a form that adds across batches."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Floats, Ints
from imbgate.result.record import Confusion
from imbgate.stats.calibration import Calibration
from imbgate.stats.counts import Counts, count_outcomes
from imbgate.stats.curve import Curve
from imbgate.stats.observations import Observations, Ranked
from imbgate.stats.periods import PeriodCurve
from imbgate.stats.sums import Sums

_SORT_AT_ONCE = 2**19


@dataclass(frozen=True)
class Tally:
    outcomes: Ints  # the rows seen: tp, fp, fn, tn
    weighted: Sums  # the rows that they stand for, which metrics are made from
    calibration: Calibration | None = None  # None unless the scores are probabilities
    money: Sums | None = None  # if each row has a cost of its own
    by_period: dict[str, PeriodCurve] = field(default_factory=dict)

    # These do not add, and are set once every row is counted.
    prices: tuple[float, float] | None = None  # of a miss and of a false alarm, if every row has the same
    evidence: int = 0  # the positive entities, or else rows, that have any weight
    # For rows of one entity: how many times a metric's variance exceeds that of independent rows.
    design_effects: dict[str, float] = field(default_factory=dict)

    def __add__(self, other: Tally) -> Tally:
        return Tally(
            self.outcomes + other.outcomes,
            self.weighted + other.weighted,
            self.calibration + other.calibration if self.calibration and other.calibration else None,
            self.money + other.money if self.money and other.money else None,
            {period: curve + other.by_period[period] for period, curve in self.by_period.items()},
        )

    @property
    def curve(self) -> Curve | None:
        return self.weighted.curve

    @property
    def confusion(self) -> Confusion:
        return Confusion(*self.outcomes.tolist())

    @cached_property
    def counts(self) -> Counts:
        counts = self.weighted.counts()
        if self.money:  # a class's mistakes may be free
            return counts._replace(money=self.money.counts(default_unit=0))
        return counts.at_prices(*self.prices) if self.prices else counts

    def counts_at_cuts(self) -> Counts:
        """The counts that each cut of the curve would give as the threshold."""
        counts = self.weighted.at_cuts()
        if self.money:
            return counts._replace(money=self.money.at_cuts())
        return counts.at_prices(*self.prices) if self.prices else counts


class Layout(NamedTuple):
    """Where rows are counted. Only tallies of one layout add."""

    cuts: Floats | None  # among them every positive row's score; None for decisions
    probabilities: bool = False
    by_period: tuple[PeriodCurve, ...] = ()  # with no row counted yet


class TallyBuilder:
    """Tallies one or more batches of rows."""

    def __init__(self, layout: Layout, builders: int = 1) -> None:
        self._layout = layout
        self._room = _SORT_AT_ONCE // builders  # builders at work together share the memory
        self._waiting: list[Observations] = []
        self._waiting_rows = 0
        self._total: Tally | None = None

    def add(self, rows: Observations) -> None:
        self._waiting.append(rows)
        self._waiting_rows += len(rows.scores)
        # Each count visits every cut. Waiting for more rows than cuts keeps the time linear in the rows.
        cuts = self._layout.cuts
        if self._waiting_rows >= max(self._room, 0 if cuts is None else 4 * len(cuts)):
            self.total()

    def total(self) -> Tally:
        """Count the rows that are waiting, and give the tally of all so far."""
        if self._waiting:
            tally = _tally(self._waiting, self._layout)
            self._total = self._total + tally if self._total else tally
            self._waiting, self._waiting_rows = [], 0
        assert self._total
        return self._total


def _tally(batches: list[Observations], layout: Layout) -> Tally:
    outcomes = np.sum([count_outcomes(rows.positive, rows.flagged) for rows in batches], axis=0)
    weighted = _sums(batches, [rows.weight for rows in batches])
    weighted = weighted or Sums.unweighted(outcomes)
    money = _sums(batches, [rows.money for rows in batches])
    if layout.cuts is None:
        return Tally(outcomes, weighted, money=money)

    positives, negatives = Ranked.by_class(batches)
    if money:
        money = replace(money, curve=Curve.count(layout.cuts, positives.by_money(), negatives.by_money()))
    return Tally(
        outcomes,
        replace(weighted, curve=Curve.count(layout.cuts, positives, negatives)),
        Calibration.count(positives, negatives) if layout.probabilities else None,
        money,
        {empty.period: empty.counting(batches) for empty in layout.by_period},
    )


def _sums(batches: list[Observations], weights: list[Floats | None]) -> Sums | None:
    sums = [
        Sums.of(rows.positive, rows.flagged, own)
        for rows, own in zip(batches, weights, strict=True)
        if own is not None
    ]
    return reduce(add, sums) if sums else None
