"""Columns that say which rows trained a model, in the spellings that people use."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from imbgate.core.names import NO, YES, normalise_class
from imbgate.core.table import Column, TextColumn

_TRAINING = frozenset({"train", "training", "trn"})
_TEST = frozenset({"test", "testing", "tst", "holdout", "heldout", "oot", "oos"})
_VALIDATION = frozenset({"valid", "validation", "validate", "val", "dev", "eval"})

_AROUND_THE_WORD = re.compile(r"[\W\d_]+|(set|data|split|csv|parquet)$")  # as in 1_Training and test.csv
_IS, _ROWS = r"(is|in|for|used[\W_]*(for|in))[\W_]*", r"[\W_]*(set|row|data|flag|mask)"
_IS_TRAINING = re.compile(rf"(?i)({_IS})?train(ing)?({_ROWS})?")
# A bare "test" is as likely a medical one.
_IS_TEST = re.compile(rf"(?i){_IS}(test|holdout|val|valid|validation)({_ROWS})?|test{_ROWS}|holdout")
_NAMES_A_SPLIT = re.compile(r"(?i)(data[\W_]*)?(split|set|subset|partition|part|sample|fold)")
_OTHER_NUMBER = "2"
_STRAY = 0.05  # of the rows


class Sides(NamedTuple):
    """The cells of each side, as `_word` spells them."""

    training: frozenset[str]
    test: frozenset[str]

    @classmethod
    def of(cls, column: str, cells: Iterable[str]) -> "Sides":
        """`cells` must be those of the whole column: beside test rows, validation rows count as training."""
        if _TEST.isdisjoint(map(_word, cells)):
            training, test = _TRAINING, _VALIDATION
        else:
            training, test = _TRAINING | _VALIDATION, _TEST
        if _IS_TRAINING.fullmatch(column):
            return cls(training.union(YES), test.union(NO))
        if _IS_TEST.fullmatch(column):
            return cls(training.union(NO), test.union(YES))
        return cls(training, test)

    def is_training(self, cell: str) -> bool:
        return _word(cell) in self.training

    def is_test(self, cell: str) -> bool:
        return _word(cell) in self.test


def as_text(column: Column) -> TextColumn:
    """Of numbers, only 0 and 1 can mark a side."""
    if isinstance(column, TextColumn):
        return column
    return TextColumn(
        np.select([column == 0, column == 1, np.isnan(column)], [0, 1, 2], 3), ["0", "1", "", _OTHER_NUMBER]
    )


def may_mark_sides(column: str, first_cells: Iterable[str]) -> bool:
    """The first rows may all be of one side."""
    if any(name.fullmatch(column) for name in (_IS_TRAINING, _IS_TEST, _NAMES_A_SPLIT)):
        return True
    return not (_TRAINING | _TEST | _VALIDATION).isdisjoint(map(_word, first_cells))


def marks_sides(column: str, cells: Counter[str]) -> bool:
    """Whether a whole column has training rows proper, held-out rows, and little else."""
    sides = Sides.of(column, cells)
    training = sum(rows for cell, rows in cells.items() if _word(cell) in sides.training - _VALIDATION)
    test = sum(rows for cell, rows in cells.items() if sides.is_test(cell))
    others = [rows for cell, rows in cells.items() if not (sides.is_training(cell) or sides.is_test(cell))]
    stray = _STRAY * cells.total()
    if _IS_TRAINING.fullmatch(column) or _NAMES_A_SPLIT.fullmatch(column):
        # Its name leaves no doubt, whatever the rest are called. But `training` may count courses.
        return 0 < training < cells.total() and (
            not _TRAINING.isdisjoint(map(_word, cells)) or cells[_OTHER_NUMBER] <= stray
        )
    if _IS_TEST.fullmatch(column):  # a rare one marks test accounts, and a common one valid records
        return stray <= test <= training
    # One more word may name a third set. More are departments, or means of travel.
    return bool(training and test) and (len(others) <= 1 or sum(others) <= stray)


def _word(cell: str) -> str:
    key = normalise_class(cell)
    return _AROUND_THE_WORD.sub("", key) or key
