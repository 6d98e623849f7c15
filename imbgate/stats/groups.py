"""How much less certain a metric is when its rows come in groups that resemble each other.

To first order, resampling whole groups moves a metric by the sums of their rows' influences. So the
variance that endless resampling would show has a closed form, and needs one pass over the rows.
"""

from math import isnan
from statistics import NormalDist

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.stats.metrics import METRICS
from imbgate.stats.tally import Tally, value_of


def design_effects(
    tally: Tally, positive: Bools, scores: Floats, flagged: Bools, group: Ints
) -> dict[str, float]:
    """For each metric, its variance over groups as a multiple of its variance over rows."""
    from scipy.special import stdtrit

    if not len(group):
        return {}
    cell = ~positive + 2 * ~flagged
    ranked = tally.curve.cells(scores) if tally.curve else cell
    classes = [(rows, _typical_size(group[rows])) for rows in (positive, ~positive) if rows.any()]
    effects = {}
    for metric in tally.metrics:
        if isnan(tally.value(metric)):
            continue
        if METRICS[metric].ratio:
            influence = _gradient(tally, metric)[cell]
        elif metric == "brier":
            influence = (scores - positive) ** 2 - tally.value(metric)
        else:
            ranking = getattr(tally.curve, metric)
            influence = ranking.of_negative[ranked]
            influence[positive] = ranking.of_positive[ranked[positive] // 2]

        squares = influence**2
        over_rows, over_groups = squares.sum(), (np.bincount(group, influence) ** 2).sum()
        # The class that the metric rests on decides how many groups count as evidence.
        rows, size = max(classes, key=lambda pair: squares[pair[0]].sum())
        if over_rows < 1e-24:
            # No mistake was seen, so nothing shows that a group is worth more than one row.
            effects[metric] = classes[-1][1] if metric in ("specificity", "false_positive_rate") else size
            continue
        groups = max(rows.sum() / size, 2)
        few_groups = (stdtrit(groups - 1, 0.975) / NormalDist().inv_cdf(0.975)) ** 2 * groups / (groups - 1)
        # At worst, the rows of a group that bear on the metric count as one.
        worst = (np.bincount(group, squares > 0) * np.bincount(group, squares)).sum() / over_rows
        seen = over_groups / over_rows
        # The large groups may have been lucky, so they are taken to be as alike within as the rest are.
        likeness = (seen - 1) / (worst - 1) if worst > 1 + 1e-9 else 0
        bearing = _typical_size(group[rows & (squares > 0)])
        effect = max(seen, 1 + (bearing - 1) * likeness) * (few_groups if size > 1 else 1)
        effects[metric] = float(np.clip(effect, 1, max(worst, bearing)))
    return effects


def _typical_size(group: Ints) -> float:
    """The size of the group that a typical row is in."""
    sizes = np.bincount(group).astype(np.float64)
    return float((sizes**2).sum() / sizes.sum())


def _gradient(tally: Tally, metric: str) -> Floats:
    step = 1e-3
    nudged = tally.priced(tally.cells[:, None] + step * np.eye(4))
    return np.asarray(np.nan_to_num(value_of(metric, nudged) - tally.value(metric)) / step)
