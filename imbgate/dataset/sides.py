"""Columns that say which rows trained a model, in the spellings that people use."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from imbgate.core.names import NO, YES, normalise_class
from imbgate.core.table import Column, TextColumn

_TRAINING = frozenset({"train", "training"})
_TEST = frozenset({"test", "testing", "holdout", "hold_out", "hold-out"})
_VALIDATION = frozenset({"valid", "validation", "validate", "val", "dev", "eval"})

_IS_TRAINING = re.compile(r"(?i)((is|in|for)[\W_]*)?train(ing)?([\W_]*(set|row|data|flag|mask))?")
# A bare "test" is as likely a medical one.
_IS_TEST = re.compile(r"(?i)(is|in|for)[\W_]*(test|holdout)([\W_]*(set|row|data))?|test[\W_]*set|holdout")
_STRAY = 0.05  # of the rows


class Sides(NamedTuple):
    """The cells of each side, as `normalise_class` spells them."""

    training: frozenset[str]
    test: frozenset[str]

    @classmethod
    def of(cls, column: str, cells: Iterable[str]) -> "Sides":
        """`cells` must be those of the whole column: beside test rows, validation rows count as training."""
        if _TEST.isdisjoint(map(normalise_class, cells)):
            training, test = _TRAINING, _VALIDATION
        else:
            training, test = _TRAINING | _VALIDATION, _TEST
        if _IS_TRAINING.fullmatch(column):
            return cls(training.union(YES), test.union(NO))
        if _IS_TEST.fullmatch(column):
            return cls(training.union(NO), test.union(YES))
        return cls(training, test)

    def is_training(self, cell: str) -> bool:
        return normalise_class(cell) in self.training

    def is_test(self, cell: str) -> bool:
        return normalise_class(cell) in self.test


def as_text(column: Column) -> TextColumn:
    """Of numbers, only 0 and 1 can mark a side."""
    if isinstance(column, TextColumn):
        return column
    return TextColumn(np.select([column == 0, column == 1], [0, 1], 2), ["0", "1", ""])


def may_mark_sides(column: str, first_cells: Iterable[str]) -> bool:
    """The first rows may all be of one side."""
    if _IS_TRAINING.fullmatch(column) or _IS_TEST.fullmatch(column):
        return True
    return not (_TRAINING | _TEST | _VALIDATION).isdisjoint(
        cell.strip(" \"'").lower() for cell in first_cells
    )


def marks_sides(column: str, cells: Counter[str]) -> bool:
    """Whether a whole column has training rows proper, held-out rows, and little else."""
    sides = Sides.of(column, cells)
    training = sum(
        rows for cell, rows in cells.items() if normalise_class(cell) in sides.training - _VALIDATION
    )
    test = sum(rows for cell, rows in cells.items() if sides.is_test(cell))
    others = [rows for cell, rows in cells.items() if not (sides.is_training(cell) or sides.is_test(cell))]
    if _TRAINING.isdisjoint(map(normalise_class, cells)):  # a flag: a rare `is_test` marks test accounts
        is_plausible = test >= _STRAY * cells.total() or not _IS_TEST.fullmatch(column)
        is_plausible &= sum(others) <= _STRAY * cells.total()
    else:  # one more word may name a third set. More are departments, or means of travel
        is_plausible = len(others) <= 1 or sum(others) <= _STRAY * cells.total()
    return bool(training and test and is_plausible)
