"""The one path from tables to `Rows`: every model source, `evaluate` and `validate` take it."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Ints
from imbgate.core.batches import Batches
from imbgate.core.table import Table, gather_table
from imbgate.core.wording import count
from imbgate.dataset import splits
from imbgate.dataset.classes import Classes
from imbgate.dataset.roles import Roles
from imbgate.dataset.rows import Rows
from imbgate.dataset.splits import ClassSizes, FoldSizes, SplitKeys
from imbgate.spec.plan import Plan

_BatchId = tuple[int, int]  # the part and the row at which a batch starts


@dataclass(frozen=True)
class LabelledData:
    """The rows, classed and split: as far as a run gets without a model. Their scores are still 0."""

    rows: Batches[Rows]
    roles: Roles
    classes: Classes
    fold_sizes: FoldSizes
    date_columns: frozenset[str]  # held as seconds since 1970
    notes: list[str]


class _BatchSummary(NamedTuple):
    id: _BatchId
    labels: Counter[str]
    unlabelled: int


def label_rows(
    tables: Batches[Table],
    plan: Plan,
    roles: Roles,
    training_parts: int = 1,
    date_columns: Iterable[str] = (),
    notes: Iterable[str] = (),
) -> LabelledData:
    """`training_parts` is the number of parts before those of `split.test`."""
    summaries = tables.collect(lambda table: _summarise(table, roles.label))
    classes = Classes.of(sum((summary.labels for summary in summaries), Counter()), roles.label, plan)
    notes = list(notes)
    if unlabelled := sum(summary.unlabelled for summary in summaries):
        notes.append(f"Left out {count(unlabelled, 'row')} without a label.")

    starts, start = {}, 0
    for summary in summaries:
        starts[summary.id] = start
        start += summary.labels.total()
    split_of = _splitter(tables, plan, roles, classes, training_parts)

    def to_rows(table: Table) -> Rows:
        start, size = starts[_batch_id(table)], len(table)
        folds, group = split_of(table, slice(start, start + size))
        return Rows(
            table,
            start,
            positive=classes.is_positive(table.text(roles.label)),
            folds=folds,
            scores=np.zeros(size),
            flagged=np.zeros(size, dtype=bool),
            group=group,
            time=table.numbers(roles.time) if roles.time else None,
        )

    rows = tables.map(to_rows)
    sizes = _fold_sizes(rows, plan, classes)
    sizes.refuse_unworkable(plan)
    return LabelledData(rows, roles, classes, sizes, frozenset(date_columns), notes)


def _batch_id(table: Table) -> _BatchId:
    return (table.spans[0].part, table.spans[0].first_row) if table.spans else (0, 0)


def _summarise(table: Table, label: str) -> _BatchSummary:
    unlabelled = sum(span.unlabelled for span in table.spans)
    return _BatchSummary(_batch_id(table), table.text(label).counts(), unlabelled)


def _splitter(
    tables: Batches[Table], plan: Plan, roles: Roles, classes: Classes, training_parts: int
) -> Callable[[Table, slice], tuple[Ints, Ints | None]]:
    """A function from a batch, and its place among all the rows, to its folds and its groups."""
    split = plan.split
    if split.is_given and not roles.group:
        return lambda table, _: (splits.given_folds(table, split, roles, training_parts), None)

    # This split depends on all the rows, so its few columns are brought together.
    narrow = gather_table(tables.map(lambda table: table.select([roles.label, *roles.for_split])))
    keys = SplitKeys.of(narrow, classes.is_positive(narrow.text(roles.label)), roles)
    folds, group = splits.assign_folds(narrow, keys, plan, roles, training_parts), keys.group
    return lambda _, rows: (folds[rows], None if group is None else group[rows])


def _fold_sizes(rows: Batches[Rows], plan: Plan, classes: Classes) -> FoldSizes:
    split = plan.split
    if split.kind == "none":  # known without another pass
        total = ClassSizes(classes.positive_rows, classes.rows - classes.positive_rows)
        return FoldSizes(total, judged=[total])
    return rows.total(lambda batch: FoldSizes.count(batch.folds, batch.positive, split))
