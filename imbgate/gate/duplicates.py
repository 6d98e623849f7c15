"""Judged rows that have a duplicate: a row with the same features that their model was fitted on."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Bools, Hashes, Ints
from imbgate.core.batches import Batches
from imbgate.core.table import hashes
from imbgate.dataset.features import exclusion_reason
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.rows import Rows, gather
from imbgate.dataset.scored import MethodScores
from imbgate.dataset.splits import FIRST_FOLD, TRAINING, has_both_classes
from imbgate.stats.curve import Curve

# Coarse features give honest rows duplicates too. Copies are told from those by these signs.
FEWEST_DUPLICATES = 10
_PURE_SHARE = 0.9
_DISTINCT_SHARE = 0.99
_CLEARLY_HIGHER = 0.65  # how often a duplicated positive outscores another

_MIX = np.uint64(0xD6E8FEB86659FD93)  # any large odd number spreads the bits


class _Fingerprints(NamedTuple):
    """For each row, a hash of its features, and its fold."""

    hashes: Hashes
    folds: Ints

    @classmethod
    def of(cls, rows: Rows, features: list[str]) -> "_Fingerprints":
        mixed = np.zeros(len(rows), dtype=np.uint64)
        for name in features:
            mixed += hashes(rows.table[name])
            mixed *= _MIX
            mixed ^= mixed >> np.uint64(29)
        return cls(mixed, rows.folds)

    @classmethod
    def joined(cls, pieces: list["_Fingerprints"]) -> "_Fingerprints":
        return cls(
            np.concatenate([each.hashes for each in pieces]), np.concatenate([each.folds for each in pieces])
        )

    def take(self, rows: Bools | Ints) -> "_Fingerprints":
        return _Fingerprints(self.hashes[rows], self.folds[rows])

    def sorted(self) -> "_Fingerprints":
        return self.take(np.lexsort((self.folds, self.hashes)))

    def found_in(self, known: "_Fingerprints") -> Bools:
        """Whether each row is among the sorted known rows of another fold, which its model was fitted on."""
        if not len(known.hashes):
            return np.zeros(len(self.hashes), dtype=bool)
        first = np.searchsorted(known.hashes, self.hashes, "left")
        end = np.searchsorted(known.hashes, self.hashes, "right")
        lowest_fold, highest_fold = known.folds[first.clip(max=len(known.folds) - 1)], known.folds[end - 1]
        return np.asarray((end > first) & ((lowest_fold != self.folds) | (highest_fold != self.folds)))


class Duplicates:
    """The negative rows are many, so they are hashed only if the positives raise a suspicion."""

    def __init__(self, data: LabelledData, features: list[str]) -> None:
        self._rows, self._features = data.rows, _without_identifiers(features, data)
        positives = self._fingerprints(positive=True)
        self._judged = positives.take(positives.folds != TRAINING)
        self._positives = positives.sorted()
        self._matches_positive = self._judged.found_in(self._positives)
        self.judged_positives = len(self._judged.hashes)
        self.count = int(self._matches_positive.sum())  # of those, the ones with a positive duplicate

    def look_like_copies(self, scores: MethodScores) -> bool:
        matches_negative = self._judged.found_in(self._negatives)
        duplicated = self._matches_positive | matches_negative
        if (duplicated & ~matches_negative).sum() < _PURE_SHARE * duplicated.sum():
            return False
        if _are_distinct(self._negatives.hashes[self._negatives.folds != FIRST_FOLD]):
            return True  # the features are too fine to match by chance
        return _score_clearly_higher(duplicated, gather(scores.rows.map(Rows.positives)).rows)

    def removed_from(self, rows: Batches[Rows]) -> Batches[Rows]:
        """Only the rows, of either class, that have no duplicate."""
        known, features = _Fingerprints.joined([self._positives, self._negatives]).sorted(), self._features
        return rows.map(lambda batch: batch.where(~_Fingerprints.of(batch, features).found_in(known)))

    @cached_property
    def _negatives(self) -> _Fingerprints:
        return self._fingerprints(positive=False).sorted()

    def _fingerprints(self, positive: bool) -> _Fingerprints:
        features = self._features
        return _Fingerprints.joined(
            self._rows.collect(lambda rows: _Fingerprints.of(rows.where(rows.positive == positive), features))
        )


def _without_identifiers(features: list[str], data: LabelledData) -> list[str]:
    """An identifier among the features would make every copy look new."""
    if not data.roles.features_are_named:
        return features
    table = data.rows.map(lambda rows: rows.table).first()
    return [name for name in features if not exclusion_reason(name, table[name], unnamed=False)] or features


def _are_distinct(ordered: Hashes) -> bool:
    return len(ordered) >= 100 and bool((ordered[1:] != ordered[:-1]).mean() >= _DISTINCT_SHARE)


def _score_clearly_higher(duplicated: Bools, positives: Rows) -> bool:
    """Whether the duplicated positives have clearly higher scores, or recall, than the rest."""
    if duplicated.all():
        return True
    with_duplicate, without = int(duplicated.sum()), int((~duplicated).sum())
    auc = Curve.of(duplicated, positives.scores).roc_auc.value
    # In standard errors: Mann and Whitney's test of the scores, and a test of the two recalls.
    z_scores = (auc - 0.5) / np.sqrt((with_duplicate + without + 1) / (12 * with_duplicate * without))
    z_recall = 0.0
    if has_both_classes(positives.flagged):
        z_recall = np.corrcoef(duplicated, positives.flagged)[0, 1] * np.sqrt(len(positives))
    if max(z_scores, z_recall) >= 3:
        return True
    return bool(auc >= _CLEARLY_HIGHER and (z_scores >= 2 or without < FEWEST_DUPLICATES))
