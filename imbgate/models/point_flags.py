"""Flagging a finished model's judged rows at the operating point of a floor such as `precision@top=100`."""

from dataclasses import replace

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.core.ids import mixed
from imbgate.dataset.amounts import at_prevalence
from imbgate.dataset.counting import tally_rows
from imbgate.dataset.rows import Rows, gather
from imbgate.dataset.scored import MethodScores
from imbgate.spec.plan import Plan
from imbgate.stats.point_metric import PointMetric

_SLACK = 1e-9  # of a row


def at_operating_point(scores: MethodScores, metric: PointMetric, plan: Plan, all_rows: int) -> MethodScores:
    judged = scores.map(Rows.judged)
    point = metric.point(tally_rows(judged, plan))
    shares = point.flagged_shares

    reached = at_prevalence(judged.rows, plan).map(
        lambda rows: rows.where(shares[point.bins(rows.observations)] > 0)
    )
    rows, positions = gather(reached)
    bins = point.bins(rows.observations)
    edge = np.flatnonzero(shares[bins] < 1)
    flagged = np.zeros(all_rows, dtype=bool)
    flagged[positions] = True
    flagged[positions[edge]] = _pro_rata(rows.take(edge), positions[edge], bins[edge], shares)
    return replace(
        scores.map(lambda batch: replace(batch, flagged=batch.own_part_of(flagged))),
        thresholds=[None] * plan.split.folds,
    )


def _pro_rata(rows: Rows, positions: Ints, bins: Ints, shares: Floats) -> Bools:
    """Each class of a tie gets its share, whatever the file's order. Rounding goes against the model."""
    if not len(rows):
        return rows.flagged
    lots = mixed(positions.astype(np.uint64)) if rows.id is None else rows.id
    ties = 2 * bins + rows.positive
    order = np.lexsort((lots, -rows.scores, ties))
    weights = np.ones(len(rows)) if rows.weight is None else rows.weight[order]
    _, starts, sizes = np.unique(ties[order], return_index=True, return_counts=True)
    before = np.cumsum(weights) - weights
    before -= np.repeat(before[starts], sizes)
    room = shares[bins[order]] * np.repeat(np.add.reduceat(weights, starts), sizes) - before
    flagged = np.empty(len(rows), dtype=bool)
    flagged[order] = np.where(rows.positive[order], room >= weights * (1 - _SLACK), room > weights * _SLACK)
    return flagged
