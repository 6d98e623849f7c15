"""From batches of scored rows to tallies, in two passes: the positives' scores, then all rows at those."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from imbgate.core.arrays import Floats
from imbgate.core.batches import Batches
from imbgate.dataset.rows import Rows
from imbgate.dataset.scored import MethodScores
from imbgate.spec.plan import Plan
from imbgate.stats.groups import design_effects
from imbgate.stats.tally import Tally, TallyBuilder

Divide = Callable[[Rows], list[Rows]]  # into the same number of subsets for every batch


def _undivided(rows: Rows) -> list[Rows]:
    return [rows]


def tally_rows(scores: MethodScores, plan: Plan, extra_cuts: Floats | None = None) -> Tally:
    """For values alone: its intervals would take no account of groups."""
    (tally,) = _tally_subsets(scores, _undivided, plan, extra_cuts)
    return tally


def tally_for_intervals(
    scores: MethodScores, plan: Plan, divide: Divide = _undivided, extra_cuts: Floats | None = None
) -> list[Tally]:
    """One tally for each subset of the rows, with the effect of their groups on each interval."""
    tallies = _tally_subsets(scores, divide, plan, extra_cuts)
    if plan.split.group is None:
        return tallies
    batches = scores.rows.collect(
        lambda rows: [
            (subset.positive, subset.scores, subset.flagged, subset.group) for subset in divide(rows)
        ]
    )
    for index, pieces in enumerate(zip(*batches, strict=True)):
        positive, values, flagged, group = map(np.concatenate, zip(*pieces, strict=True))
        _, renumbered = np.unique(group, return_inverse=True)  # so that the work follows the subset's size
        effects = design_effects(plan.metrics, tallies[index], positive, values, flagged, renumbered)
        tallies[index] = replace(tallies[index], design_effects=effects)
    return tallies


def score_range(rows: Batches[Rows]) -> tuple[float, float]:
    ends = rows.collect(lambda batch: (batch.scores.min(initial=np.inf), batch.scores.max(initial=-np.inf)))
    return float(min(low for low, _ in ends)), float(max(high for _, high in ends))


def _tally_subsets(
    scores: MethodScores, divide: Divide, plan: Plan, extra_cuts: Floats | None
) -> list[Tally]:
    scale = scores.scale
    if extra_cuts is None:
        extra_cuts = np.empty(0)
    found = scores.rows.collect(lambda rows: [subset.scores for subset in divide(rows.positives())])
    cuts = [np.unique(np.concatenate([*pieces, extra_cuts])) for pieces in zip(*found, strict=True)]

    def count(shard: Iterable[Rows]) -> list[Tally]:
        builders = [
            TallyBuilder(None if scale == "decision" else each, scale == "probability", len(cuts))
            for each in cuts
        ]
        for rows in shard:
            for builder, subset in zip(builders, divide(rows), strict=True):
                builder.add(subset.positive, subset.scores, subset.flagged)
        return [builder.total() for builder in builders]

    shards = scores.rows.each(count)
    return [replace(reduce(add, pieces), costs=plan.costs) for pieces in zip(*shards, strict=True)]
