"""Target encoding before the split: a column that is the mean label of the rows that share its value."""

import numpy as np

from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.rows import gather
from imbgate.gate.single_features import ClassSample

_ROUNDING = 0.0051  # to two decimals
_AGREEING = 0.95  # of each class's rows
_FEWEST_VALUES = 3  # with two, it is the label itself
_MANY_POSITIVES = 20  # in a group, so that a row's own label hardly moves its mean


def is_label_mean(name: str, data: LabelledData, sample: ClassSample) -> bool:
    if sample.rows.table.is_text(name):
        return False
    column, sizes = sample.rows.table.numbers(name), data.fold_sizes.total
    if not 0 <= np.fmin.reduce(column) < np.fmax.reduce(column) <= 100:
        return False
    scale = 100 if np.fmax.reduce(column) > 1 else 1  # it may be a percentage
    # Means of groups average to the mean of all, which spares nearly every column the pass below.
    average = np.average(np.nan_to_num(column), weights=sample.weights) / scale
    if not 0.7 < average / (sizes.positives / sizes.rows) < 1.3:
        return False

    rows = gather(data.rows, [name]).rows
    rows = rows.where(~np.isnan(rows.table.numbers(name)))
    values, value_of, group_sizes = np.unique(
        rows.table.numbers(name) / scale, return_inverse=True, return_counts=True
    )
    positives = np.bincount(value_of[rows.positive], minlength=len(values))
    agrees = (np.abs(positives / group_sizes - values) <= _ROUNDING)[value_of]
    if len(values) < _FEWEST_VALUES or not rows.positive.any() or agrees.mean() < _AGREEING:
        return False
    # Groups with one mean cannot be told apart, so each mean is taken in its lowest terms.
    in_group = (positives // np.gcd(positives, group_sizes))[value_of[rows.positive]]
    return bool(agrees[rows.positive].mean() >= _AGREEING and np.median(in_group) < _MANY_POSITIVES)
