"""Scored rows, as the statistics see them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints


class Observations(NamedTuple):
    positive: Bools
    scores: Floats
    flagged: Bools
    weight: Floats | None = None  # None if every row stands for itself
    cost: Floats | None = None  # of a mistake on the row, if that differs between the rows of a class
    time: Floats | None = None
    entity: Ints | None = None

    @classmethod
    def joined(cls, pieces: Sequence[Observations]) -> Observations:
        arrays = zip(*pieces, strict=True)
        joined: list[Any] = [None if each[0] is None else np.concatenate(each) for each in arrays]
        return cls(*joined)

    def where(self, keep: Bools) -> Observations:
        kept: list[Any] = [None if array is None else array[keep] for array in self]
        return Observations(*kept)

    def with_weight(self) -> Observations:
        """A row of weight zero is no evidence."""
        return self if self.weight is None or self.weight.all() else self.where(self.weight > 0)

    @property
    def money(self) -> Floats | None:
        """What mistakes on all the rows that each stands for would cost."""
        return self.cost if self.cost is None or self.weight is None else self.cost * self.weight


class Ranked(NamedTuple):
    """The rows of one class, by ascending score."""

    scores: Floats
    weight: Floats | None = None
    money: Floats | None = None

    @classmethod
    def by_class(cls, batches: Sequence[Observations]) -> tuple[Ranked, Ranked]:
        """The positives, then the negatives."""
        columns = [cls(rows.scores, rows.weight, rows.money) for rows in batches]
        positive = [rows.positive for rows in batches]
        return cls._sorted(columns, positive), cls._sorted(columns, [~rows for rows in positive])

    @classmethod
    def _sorted(cls, batches: list[Ranked], kept: list[Bools]) -> Ranked:
        def joined(pieces: Sequence[Any]) -> Any:
            if pieces[0] is None:
                return None
            return np.concatenate([piece[rows] for piece, rows in zip(pieces, kept, strict=True)])

        scores, weight, money = map(joined, zip(*batches, strict=True))
        if weight is None and money is None:  # sorting is several times quicker than finding the order
            scores.sort()
            return cls(scores)
        order = np.argsort(scores)
        return cls._make(None if array is None else array[order] for array in (scores, weight, money))

    def by_money(self) -> Ranked:
        return Ranked(self.scores, self.money)
