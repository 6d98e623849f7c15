"""How much less certain a metric is when its rows come in groups that resemble each other.

To first order, resampling whole groups moves a metric by the sums of their rows' influences. So the
variance that endless resampling would show has a closed form, and needs one pass over the rows.
"""

from collections.abc import Iterable
from math import isnan
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.stats.intervals import Z_95
from imbgate.stats.metric_types import Metric
from imbgate.stats.observations import Observations
from imbgate.stats.point_metric import PointMetric
from imbgate.stats.tally import Tally


class _Class(NamedTuple):
    rows: Bools
    group_size: float


def design_effects(metrics: Iterable[Metric], tally: Tally, rows: Observations) -> dict[str, float]:
    """For each metric, its variance over entities as a multiple of its variance over rows."""
    rows = rows.with_weight()
    assert rows.entity is not None
    if not len(rows.entity):
        return {}
    _, group = np.unique(rows.entity, return_inverse=True)  # so that the work follows the rows' number
    classes = [_Class(own, _typical_size(group[own])) for own in (rows.positive, ~rows.positive) if own.any()]

    def effect(metric: Metric, tally: Tally, rows: Observations) -> float:
        influences = metric.influences(tally, rows)
        if rows.weight is not None:
            influences = influences * rows.weight
        found = _design_effect(metric, influences, group, classes)
        if isinstance(metric, PointMetric):  # where the point lies may rest on fewer entities still
            return max(found, effect(metric.limited, *metric.at_point(tally, rows)))
        return found

    return {metric.name: effect(metric, tally, rows) for metric in metrics if not isnan(metric.value(tally))}


def _design_effect(metric: Metric, influences: Floats, group: Ints, classes: list[_Class]) -> float:
    squares = influences**2
    over_rows = squares.sum()
    # The class that the metric rests on decides how many groups count as evidence.
    main = max(classes, key=lambda each: squares[each.rows].sum())
    if over_rows < 1e-24:
        # No mistake was seen, so nothing shows that a group is worth more than one row.
        return classes[-1].group_size if metric.about == "negatives" else main.group_size

    observed = (np.bincount(group, influences) ** 2).sum() / over_rows
    # At worst, the rows of a group that bear on the metric count as one.
    worst = (np.bincount(group, squares > 0) * np.bincount(group, squares)).sum() / over_rows
    # Our own correction: the large groups may have been lucky, so they are taken to be as alike
    # within as the rest are. The formula is Kish's, 1 + (size - 1) * correlation.
    correlation = (observed - 1) / (worst - 1) if worst > 1 + 1e-9 else 0
    size = _typical_size(group[main.rows & (squares > 0)])
    effect = max(observed, 1 + (size - 1) * correlation)
    if main.group_size > 1:
        effect *= _few_groups_factor(max(main.rows.sum() / main.group_size, 2))
    return float(np.clip(effect, 1, max(worst, size)))


def _few_groups_factor(groups: float) -> float:
    """The usual correction of a variance from few clusters: Student's t for the normal, and n / (n - 1)."""
    from scipy.special import stdtrit

    return float((stdtrit(groups - 1, 0.975) / Z_95) ** 2 * groups / (groups - 1))


def _typical_size(group: Ints) -> float:
    """The size of the group that a typical row is in."""
    sizes = np.bincount(group).astype(np.float64)
    return float((sizes**2).sum() / sizes.sum())
