"""Labels that were made by cutting the model's own scores, so that it is judged against itself."""

import numpy as np

from imbgate.core.arrays import Floats, Ints
from imbgate.core.batches import Batches
from imbgate.core.wording import count
from imbgate.dataset.counting import score_range
from imbgate.dataset.rows import Rows, subsample
from imbgate.dataset.scored import ScoredData
from imbgate.gate.leaks.suspicion import Suspicion
from imbgate.gate.measurement import Measurement

_CLOSE = 0.1  # of the distance between the classes' medians
# The rows of each class that must be close: this share of the rarer class, within these bounds.
_CLOSE_SHARE, _FEWEST_CLOSE, _ENOUGH_CLOSE = 0.04, 3, 15
_STEEP = 3  # how many times more rows lie in the next stretch, on the slopes of a valley
_SAMPLE = 5000  # of each class, for its median


def suspect_labels(scored: ScoredData, measured: Measurement) -> list[Suspicion]:
    """A model that is really perfect leaves a gap between the classes, or at least a valley."""
    if scored.model.fitted_here or (measured.estimates["roc_auc"].value or 0) < 1 - 1e-12:
        return []
    rows, sizes = scored.methods[measured.plan.gated].rows, measured.confusion
    lowest_positive, _ = score_range(rows.map(Rows.positives))
    _, highest_negative = score_range(rows.map(lambda batch: batch.where(~batch.positive)))
    cut = lowest_positive / 2 + highest_negative / 2
    sample = subsample(rows, _SAMPLE / sizes.negatives, _SAMPLE / sizes.positives, ()).rows
    stretch = _CLOSE * (
        np.median(sample.scores[sample.positive]) - np.median(sample.scores[~sample.positive])
    )
    close, further = _by_distance(rows, cut, stretch * np.array([1, 2]))
    needed = np.clip(_CLOSE_SHARE * min(sizes.positives, sizes.negatives), _FEWEST_CLOSE, _ENOUGH_CLOSE)
    if close.min() < needed or (further - close > _STEEP * close).all():
        return []
    sign = (
        f"the label is the score cut at {cut:.4g} in all {count(sizes.rows, 'row')}, with "
        f"{close.sum():,} of them close to the cut, so the labels seem to be made from the scores"
    )
    return [
        Suspicion(
            "label_from_score",
            sign,
            "Judge the model against outcomes that it had no part in",
            is_certain=True,
        )
    ]


def _by_distance(batches: Batches[Rows], cut: float, reaches: Floats) -> Ints:
    """For each reach, the negatives and the positives that lie within it."""

    def within(rows: Rows) -> Ints:
        distance = np.abs(rows.scores - cut)
        return np.array([np.bincount(rows.positive[distance <= reach], minlength=2) for reach in reaches])

    return batches.total(within)
