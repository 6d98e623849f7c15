"""A sign of a leak, with the way to find out whether the verdict depends on it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from imbgate.core.arrays import Ints
from imbgate.core.batches import Batches
from imbgate.core.table import Column, Table, TextColumn
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.rows import Rows, subsample
from imbgate.dataset.scored import MethodScores, ScoredData
from imbgate.dataset.splits import FoldSizes
from imbgate.result.findings import FindingKind
from imbgate.spec.plan import Plan

_USUAL_FROM = 2000  # negative rows


@dataclass(frozen=True)
class SecondLook:
    how: str  # as in "without it"
    scores: Callable[[], tuple[MethodScores, Plan]]  # raises InputError if too few rows are left
    noise: float = 0  # in standard errors: a smaller loss is put down to luck


@dataclass(frozen=True)
class Suspicion:
    kind: FindingKind
    sign: str
    remedy: str
    columns: list[str] = field(default_factory=list)
    is_certain: bool = False  # it spoils every number, so it fails whatever the second look shows
    second_look: SecondLook | None = None
    # For copies: this one comes first and costs no fit. The other is for when it leaves too few rows.
    unseen_rows: SecondLook | None = None


def rescored(scored: ScoredData, how: str, data: Callable[[], LabelledData], noise: float = 0) -> SecondLook:
    def scores() -> tuple[MethodScores, Plan]:
        assert scored.rescore
        other = data()
        return scored.rescore(other), other.plan

    return SecondLook(how, scores, noise)


def without_columns(scored: ScoredData, names: Sequence[str]) -> LabelledData:
    """They stay, as a pipeline may name them, but say nothing of the label."""
    data = scored.data
    names = [name for name in names if name in data.roles.features]
    if not names:
        return data
    if scored.model.fitted_here and not scored.model.uses_every_feature:
        return _shuffled(data, names)  # a user's estimator may not take a constant
    return _levelled(data, names)


def _shuffled(data: LabelledData, names: Sequence[str]) -> LabelledData:
    rows, rng = data.rows.first(), np.random.default_rng(data.plan.spec.seed)
    columns = {name: rows.table.columns[name] for name in names}
    shuffled = {name: column[rng.permutation(len(column))] for name, column in columns.items()}
    return replace(data, rows=Batches.of(replace(rows, table=with_columns(rows.table, shuffled))))


def _levelled(data: LabelledData, names: Sequence[str]) -> LabelledData:
    """Each holds its commonest value among the negatives."""
    negatives = subsample(data.rows, _USUAL_FROM / data.fold_sizes.total.negatives, 0, names).rows.table
    usual = {name: _commonest(negatives[name]) for name in names}

    def levelled(rows: Rows) -> Rows:
        columns = rows.table.columns
        same = {name: cell[np.zeros(len(columns[name]), dtype=np.intp)] for name, cell in usual.items()}
        return replace(rows, table=with_columns(rows.table, same))

    return replace(data, rows=data.rows.map(levelled))


def leaving_out(positions: Ints, rows: Rows) -> Rows:
    return rows.where(~np.isin(rows.positions, positions))


def without_rows(data: LabelledData, positions: Ints) -> LabelledData:
    split, rows = data.plan.split, data.rows.map(partial(leaving_out, positions))
    sizes = rows.total(lambda batch: FoldSizes.count(batch.folds, batch.positive, split))
    sizes.refuse_unworkable(data.plan)
    return replace(data, rows=rows, fold_sizes=sizes)


def with_columns(table: Table, columns: dict[str, Column]) -> Table:
    return replace(table, columns=table.columns | columns)


def _commonest(column: Column) -> Column:
    """As a column of one row."""
    values = column.codes if isinstance(column, TextColumn) else column
    _, first_rows, sizes = np.unique(values, return_index=True, return_counts=True)
    return column[first_rows[[sizes.argmax()]]]
