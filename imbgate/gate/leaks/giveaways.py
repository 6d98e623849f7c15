"""Flags, codes, words and blanks that almost only positives have, so probably set after the outcome."""

import re
from collections import Counter
from math import log
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Bools, Floats, Hashes, Ints
from imbgate.core.table import Column, TextColumn, hashes
from imbgate.dataset.features import is_free_text
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.rows import Rows
from imbgate.gate.single_features import ClassSample
from imbgate.result.record import Confusion
from imbgate.stats.counts import count_outcomes
from imbgate.stats.curve import Curve

_FEWEST_POSITIVES = 5
_PURE = 0.95  # the share of positives among the rows with a telling value
_LIKE_THE_LABEL = 0.8  # the same, for a value that nearly all the positives have
_NEARLY_ALL = 0.9
_FEW_OTHERS = 0.03  # of the negatives. Where positives are common, purity alone says little
_CHANCE = 1e-3  # that any value of any column is pure by luck
_FEW_VALUES = 12  # a column of numbers with more is a measurement
_SHARE_OF_CODE, _SHARE_OF_SENTINEL = 0.02, 0.3  # of the positives, that a telling value must have
_SHARE_OF_WORD = 0.5  # the same. Honest texts have telling words too, but each is in few of them
_RAMP = 0.65  # ROC AUC of nearness to the telling values, among the other rows
_GRADED = 0.75  # ROC AUC of the size of a value, among the rows that have an unusual one
_WORTH_A_LOOK = 0.15  # of the positives, that all the columns give away together


class Telling(NamedTuple):
    """Some values of a column or, inverted, all but those."""

    values: Hashes
    is_inverted: bool = False

    def rows(self, column: Column) -> Bools:
        return np.isin(hashes(column), self.values, invert=self.is_inverted)


class TellingWord(NamedTuple):
    word: str

    def rows(self, column: Column) -> Bools:
        assert isinstance(column, TextColumn)
        return column.where(lambda cell: self.word in cell.lower() and self.word in _words(cell))


class Giveaways(NamedTuple):
    columns: list[str]  # the most telling first
    words: list[str]  # one for each column of free text among them
    together: Confusion  # of all the rows, were those with any telling value flagged

    @property
    def are_the_label(self) -> bool:
        found = self.together
        return found.tp >= _PURE * max(found.positives, found.tp + found.fp)


def find_giveaways(data: LabelledData, sample: ClassSample, names: list[str]) -> Giveaways | None:
    """A sample proposes the values, and all the rows confirm them."""
    sizes = data.fold_sizes.total
    # A run of this many positives is too long for luck, whatever their share.
    fewest = max(
        _FEWEST_POSITIVES, log(_CHANCE / _FEW_VALUES / max(len(names), 1), sizes.positives / sizes.rows)
    )
    proposed: dict[str, Telling | TellingWord] = {}
    for name in names:
        column = sample.rows.table[name]
        # Where a text is all that the model has, its words are what it is meant to go by.
        word = _telling_word(column, sample, fewest) if len(data.roles.features) > 1 else None
        if found := word or _telling(column, sample, fewest):
            proposed[name] = found

    def counted(columns: dict[str, Telling | TellingWord]) -> Confusion:
        def count(rows: Rows) -> Ints:
            marked = np.any([found.rows(rows.table[name]) for name, found in columns.items()], axis=0)
            return count_outcomes(rows.positive, np.asarray(marked))

        return Confusion(*data.rows.total(count).tolist())

    alone = {name: counted({name: found}) for name, found in proposed.items()}
    confirmed = [
        name
        for name, found in alone.items()
        if _is_pure(found.tp, found.fp, found.positives, found.negatives)
    ]
    if not confirmed:
        return None
    together = counted({name: proposed[name] for name in confirmed})
    if together.tp < _WORTH_A_LOOK * together.positives:
        return None
    words = [found.word for found in map(proposed.get, confirmed) if isinstance(found, TellingWord)]
    return Giveaways(sorted(confirmed, key=lambda name: -alone[name].tp), words, together)


def _is_pure(
    positives: Floats | float, negatives: Floats | float, all_positives: float, all_negatives: float
) -> Bools:
    needed = np.where(positives >= _NEARLY_ALL * all_positives, _LIKE_THE_LABEL, _PURE)
    return np.asarray(
        (positives >= needed * (positives + negatives)) & (negatives <= _FEW_OTHERS * all_negatives)
    )


def _telling(column: Column, sample: ClassSample, fewest: float) -> Telling | None:
    positive = sample.rows.positive
    if not isinstance(column, TextColumn) and _is_all_different(column[positive], column[~positive]):
        return None
    values, first_rows, value_of = np.unique(hashes(column), return_index=True, return_inverse=True)
    positives = np.bincount(value_of, positive).astype(np.float64)
    # In positives of the sample, so that purity is that of the data.
    negatives = np.bincount(value_of, ~positive) * sample.positive_share / sample.negative_share
    total = positives.sum()

    # A refund of any size, or a reference that is otherwise blank.
    usual = negatives.argmax()
    unusual, unusual_negatives = total - positives[usual], negatives.sum() - negatives[usual]
    if (
        unusual >= fewest
        and _is_pure(unusual, unusual_negatives, total, negatives.sum())
        and not _is_graded(column, positive, value_of != usual)
    ):
        return Telling(values[[usual]], is_inverted=True)

    is_measurement = not isinstance(column, TextColumn) and len(values) > _FEW_VALUES
    share = _SHARE_OF_SENTINEL if is_measurement else _SHARE_OF_CODE
    if isinstance(column, TextColumn):
        is_blank = np.zeros(len(values), dtype=bool)
    else:
        is_blank = np.isnan(column[first_rows])
    needed = np.maximum(fewest, np.where(is_blank, _SHARE_OF_CODE, share) * total)
    is_telling = (positives >= needed) & _is_pure(positives, negatives, total, negatives.sum())
    if not isinstance(column, TextColumn) and _is_end_of_ramp(column, positive, is_telling[value_of]):
        is_telling &= is_blank
    return Telling(values[is_telling]) if is_telling.any() else None


def _telling_word(column: Column, sample: ClassSample, fewest: float) -> TellingWord | None:
    """Such as "chargeback", in notes that were written once the case was closed."""
    if not isinstance(column, TextColumn) or not is_free_text(column):
        return None
    positive, weights = sample.rows.positive, sample.weights
    rows_with = Counter(word for code in column.codes[positive] for word in _words(column.levels[code]))
    for word, rows in rows_with.most_common():
        if rows < max(fewest, _SHARE_OF_WORD * positive.sum()):
            break
        has_it = TellingWord(word).rows(column)
        sizes = (has_it & positive, has_it & ~positive, positive, ~positive)
        if _is_pure(*(weights[each].sum() for each in sizes)):
            return TellingWord(word)
    return None


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"\w+", text.lower())))


def _is_all_different(positives: Floats, negatives: Floats) -> bool:
    """As most measurements show at once."""
    start = np.concatenate([positives[:: len(positives) // 300 + 1], negatives[:: len(negatives) // 300 + 1]])
    return len(np.unique(start)) == len(start)


def _is_graded(column: Column, positive: Bools, is_unusual: Bools) -> bool:
    """A sensor may be at rest for most rows. The few other rows that move it then move it least."""
    if isinstance(column, TextColumn):
        return False
    rows = is_unusual & ~np.isnan(column)
    if np.count_nonzero(rows & ~positive) < 3 or not positive[rows].any():
        return False
    return Curve.of(positive[rows], np.abs(column[rows])).roc_auc.value >= _GRADED


def _is_end_of_ramp(column: Floats, positive: Bools, is_telling: Bools) -> bool:
    """On a scale, the risk rises towards the values that are pure. A flag comes out of nowhere."""
    known = ~np.isnan(column)
    pure, others = np.unique(column[is_telling & known]), known & ~is_telling
    if not len(pure) or not 0 < positive[others].sum() < others.sum():
        return False
    distance = np.abs(column[others, None] - pure).min(axis=1)
    return Curve.of(positive[others], -distance).roc_auc.value >= _RAMP
