"""Judged rows that have a duplicate: a row with the same features that their model was fitted on."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Bools, Hashes, Ints
from imbgate.core.batches import Batches
from imbgate.core.ids import mixed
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
_MORE_REPEATS = 0.3  # the share of rows that repeat an earlier one, above that of the other rows
# Of the positives' different rows. Real rows that crowd into a few patterns have a long tail of rare ones.
_FEW_SINGLES, _MANY_PATTERNS = 0.4, 20

_MIX = np.uint64(0xD6E8FEB86659FD93)  # any large odd number spreads the bits


class _Fingerprints(NamedTuple):
    """For each row, a hash of its features, and its fold."""

    hashes: Hashes
    folds: Ints

    @classmethod
    def of(cls, rows: Rows, features: list[str]) -> "_Fingerprints":
        combined = np.zeros(len(rows), dtype=np.uint64)
        for name in features:
            combined += hashes(rows.table[name])
            combined *= _MIX
            combined ^= combined >> np.uint64(29)
        return cls(combined, rows.folds)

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
        self._rows, self._features = data.rows, features
        positives = self._fingerprints(positive=True)
        self._judged = positives.take(positives.folds != TRAINING)
        self._positives = positives.sorted()
        self._matches_positive = self._judged.found_in(self._positives)
        self.judged_positives = len(self._judged.hashes)
        self.count = int(self._matches_positive.sum())  # of those, the ones with a positive duplicate

    def share_their_label(self) -> bool:
        """As copies do, and chance matches do not."""
        matches_negative = self._judged.found_in(self._negatives)
        only_positive = self._matches_positive & ~matches_negative
        return bool(only_positive.sum() >= _PURE_SHARE * (only_positive.sum() + matches_negative.sum()))

    def look_like_copies(self, scores: MethodScores) -> bool:
        if self._are_oversampled():
            return True
        if not self.share_their_label():
            return False
        if _are_distinct(self._negatives.hashes[self._negatives.folds != FIRST_FOLD]):
            return True  # the features are too fine to match by chance
        duplicated = self._matches_positive | self._judged.found_in(self._negatives)
        return _score_clearly_higher(duplicated, gather(scores.rows.map(Rows.positives)).rows)

    def removed_from(self, rows: Batches[Rows]) -> Batches[Rows]:
        """Only the rows, of either class, that have no duplicate."""
        known, features = _Fingerprints.joined([self._positives, self._negatives]).sorted(), self._features
        return rows.map(lambda batch: batch.where(~_Fingerprints.of(batch, features).found_in(known)))

    def repeated_positives(self) -> Ints:
        """The positions of all but one of each, whichever side that one is on."""
        rows, positions = gather(self._rows.map(Rows.positives), self._features)
        order = np.argsort(mixed(positions.astype(np.uint64) + np.uint64(len(positions))))
        _, kept = np.unique(_Fingerprints.of(rows, self._features).hashes[order], return_index=True)
        return np.delete(positions[order], kept)

    def _are_oversampled(self) -> bool:
        """The positives repeat far more than as many other rows do, and few of them occur just once."""
        positives, negatives = self._positives.hashes, self._negatives.hashes
        others = np.random.default_rng(0).choice(
            negatives, min(len(positives), len(negatives)), replace=False
        )
        ours, theirs = (np.unique(own, return_counts=True)[1] for own in (positives, others))
        excess = len(theirs) / len(others) - len(ours) / len(positives)
        return bool(
            excess > _MORE_REPEATS and (ours == 1).mean() < _FEW_SINGLES and len(ours) >= _MANY_PATTERNS
        )

    @cached_property
    def _negatives(self) -> _Fingerprints:
        return self._fingerprints(positive=False).sorted()

    def _fingerprints(self, positive: bool) -> _Fingerprints:
        features = self._features
        return _Fingerprints.joined(
            self._rows.collect(lambda rows: _Fingerprints.of(rows.where(rows.positive == positive), features))
        )


def without_identifiers(features: list[str], data: LabelledData) -> list[str]:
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
