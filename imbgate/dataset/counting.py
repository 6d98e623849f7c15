"""From batches of scored rows to tallies, in two passes: the positives' scores, then all rows at those."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from imbgate.core.arrays import Floats
from imbgate.core.batches import Batches
from imbgate.dataset.amounts import at_prevalence
from imbgate.dataset.rows import Rows, periods_present
from imbgate.dataset.scored import MethodScores
from imbgate.spec.plan import Plan
from imbgate.stats.groups import design_effects
from imbgate.stats.observations import Observations
from imbgate.stats.periods import PeriodCurve
from imbgate.stats.tally import Layout, Tally, TallyBuilder

Divide = Callable[[Rows], list[Rows]]  # into the same number of subsets for every batch


def _undivided(rows: Rows) -> list[Rows]:
    return [rows]


def tally_rows(scores: MethodScores, plan: Plan, extra_cuts: Floats | None = None) -> Tally:
    """For values alone: its intervals would take no account of entities."""
    (tally,) = _tally_subsets(_weighted(scores, plan), _undivided, plan, extra_cuts)
    return tally


def tally_for_intervals(
    scores: MethodScores, plan: Plan, divide: Divide = _undivided, extra_cuts: Floats | None = None
) -> list[Tally]:
    """One tally for each subset of the rows, with the effect of their entities on each interval."""
    scores = _weighted(scores, plan)
    tallies = _tally_subsets(scores, divide, plan, extra_cuts)
    if not plan.has_entities:
        return tallies
    return [
        replace(tally, design_effects=design_effects(plan.metrics, tally, rows))
        for tally, rows in zip(tallies, _gathered(scores.rows, divide), strict=True)
    ]


def score_range(rows: Batches[Rows]) -> tuple[float, float]:
    ends = rows.collect(lambda batch: (batch.scores.min(initial=np.inf), batch.scores.max(initial=-np.inf)))
    return float(min(low for low, _ in ends)), float(max(high for _, high in ends))


def _weighted(scores: MethodScores, plan: Plan) -> MethodScores:
    return replace(scores, rows=at_prevalence(scores.rows, plan))


def _gathered(batches: Batches[Rows], divide: Divide) -> Iterable[Observations]:
    """Each subset's rows, in memory."""
    found = batches.collect(lambda rows: [subset.observations for subset in divide(rows)])
    return map(Observations.joined, zip(*found, strict=True))


def _tally_subsets(
    scores: MethodScores, divide: Divide, plan: Plan, extra_cuts: Floats | None
) -> list[Tally]:
    positives = list(_gathered(scores.rows.map(Rows.positives), divide))
    periods = {period: periods_present(scores.rows, period) for period in plan.periods}

    def layout_for(positives: Observations) -> Layout:
        if scores.scale == "decision":
            return Layout(cuts=None)
        return Layout(
            np.union1d(positives.scores, [] if extra_cuts is None else extra_cuts),
            probabilities=scores.scale == "probability",
            by_period=tuple(
                PeriodCurve.empty(period, numbers, positives, plan.split.share_of_each_period)
                for period, numbers in periods.items()
            ),
        )

    layouts = list(map(layout_for, positives))

    def count(shard: Iterable[Rows]) -> list[Tally] | None:
        builders, is_empty = [TallyBuilder(layout, len(layouts)) for layout in layouts], True
        for rows in shard:
            is_empty = False
            for builder, subset in zip(builders, divide(rows), strict=True):
                builder.add(subset.observations)
        return None if is_empty else [builder.total() for builder in builders]

    by_subset = zip(*filter(None, scores.rows.each(count)), strict=True)
    return [
        replace(reduce(add, pieces), prices=plan.prices, evidence=_evidence(own))
        for pieces, own in zip(by_subset, positives, strict=True)
    ]


def _evidence(positives: Observations) -> int:
    positives = positives.with_weight()
    return len(positives.scores if positives.entity is None else np.unique(positives.entity))
