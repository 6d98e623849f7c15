"""A batch of labelled rows, with what a model made of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from imbgate.core.arrays import Bools, Floats, Hashes, Ints
from imbgate.core.batches import Batches
from imbgate.core.ids import Ids
from imbgate.core.table import Table, join
from imbgate.dataset.splits import TRAINING
from imbgate.stats.observations import Observations
from imbgate.stats.periods import period_numbers

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # its multiples spread evenly over 64 bits


class Output(NamedTuple):
    scores: Floats  # 0 or 1 for decisions
    flagged: Bools

    @property
    def nbytes(self) -> int:
        return self.scores.nbytes + self.flagged.nbytes

    def take(self, rows: Ints | None) -> Output:
        return self if rows is None else Output(self.scores[rows], self.flagged[rows])


@dataclass(frozen=True)
class Rows:
    """Every array here has one value for each row, and is taken and gathered with the rest."""

    table: Table
    start: int  # the place of the table's first row among all the dataset's
    positive: Bools
    folds: Ints
    scores: Floats
    flagged: Bools
    weight: Floats | None = None
    cost: Floats | None = None  # of a mistake on the row, if a column has it
    time: Floats | None = None
    entity: Ints | None = None  # numbered over the whole dataset
    id: Hashes | None = None

    def __len__(self) -> int:
        return len(self.positive)

    @property
    def arrays(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    @property
    def nbytes(self) -> int:
        return self.table.nbytes + sum(array.nbytes for array in self.arrays.values())

    @property
    def positions(self) -> Ints:
        """Each row's place among all the dataset's."""
        return self.start + (np.arange(len(self)) if self.table.index is None else self.table.index)

    @property
    def ids(self) -> Hashes:
        assert self.id is not None
        return self.id

    @property
    def times(self) -> Floats:
        assert self.time is not None
        return self.time

    @property
    def observations(self) -> Observations:
        return Observations(
            self.positive, self.scores, self.flagged, self.weight, self.cost, self.time, self.entity
        )

    def own_part_of(self, values: Any) -> Any:
        """Of an array with a value for each of the dataset's rows."""
        return (
            values[self.start : self.start + len(self)]
            if self.table.index is None
            else values[self.positions]
        )

    def take(self, rows: Ints) -> Rows:
        return Rows(
            self.table.take(rows), self.start, **{name: array[rows] for name, array in self.arrays.items()}
        )

    def where(self, keep: Bools) -> Rows:
        return self if keep.all() else self.take(np.flatnonzero(keep))

    def judged(self) -> Rows:
        return self.where(self.folds != TRAINING)

    def positives(self) -> Rows:
        return self.where(self.positive)

    def with_output(self, output: Output) -> Rows:
        return replace(self, scores=output.scores, flagged=output.flagged)

    def at_thresholds(self, thresholds: Sequence[float]) -> Rows:
        """Flag each row by its own fold's threshold."""
        threshold = thresholds[0] if len(thresholds) == 1 else np.take(thresholds, self.folds)
        return replace(self, flagged=self.scores >= threshold)


def periods_present(batches: Batches[Rows], period: str) -> Ints:
    """The numbers of the days, weeks or months that have rows."""
    present = batches.collect(lambda rows: np.unique(period_numbers(rows.times, period)))
    return np.unique(np.concatenate(present))


class Gathered(NamedTuple):
    rows: Rows
    positions: Ints  # among all the dataset's rows


def gather(batches: Batches[Rows], columns: Sequence[str] = (), with_ids: bool = False) -> Gathered:
    """Bring rows into memory with only these columns, and their ids as written only if asked."""

    def pack(rows: Rows) -> tuple[Table, dict[str, Any], Ints]:
        return (
            Table({name: rows.table[name] for name in columns}, ids=rows.table.row_ids if with_ids else None),
            rows.arrays,
            rows.positions,
        )

    tables, arrays, positions = zip(*batches.collect(pack), strict=True)
    table = Table({name: join([piece[name] for piece in tables]) for name in columns})
    if with_ids:
        table = replace(table, ids=Ids.joined([piece.row_ids for piece in tables]))
    joined = {name: np.concatenate([piece[name] for piece in arrays]) for name in arrays[0]}
    return Gathered(Rows(table, 0, **joined), np.concatenate(positions))


def subsample(batches: Batches[Rows], negatives: float, positives: float, columns: Sequence[str]) -> Gathered:
    """About these shares of each class, for the steps that need not see every row.

    A row's position alone decides, so the sample is the same however the rows are batched.
    """
    negative_limit, positive_limit = (min(share, 1) * 2.0**53 for share in (negatives, positives))

    def keep(rows: Rows) -> Rows:
        draws = (rows.positions.astype(np.uint64) * _GOLDEN_RATIO) >> np.uint64(11)
        return rows.where(draws < np.where(rows.positive, positive_limit, negative_limit))

    return gather(batches.map(keep), columns)
