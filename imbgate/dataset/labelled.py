"""The one path from tables to `Rows`: every model source, `evaluate` and `validate` take it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Ints
from imbgate.core.batches import Batches
from imbgate.core.errors import InputError
from imbgate.core.ids import Ids
from imbgate.core.table import Table, gather_table
from imbgate.core.wording import count
from imbgate.dataset import amounts, splits
from imbgate.dataset.classes import Classes
from imbgate.dataset.ids import require_unique
from imbgate.dataset.questions import ask_about_unused_columns
from imbgate.dataset.refusals import check_amounts, require_dates, require_days, require_entities_apart
from imbgate.dataset.roles import Roles
from imbgate.dataset.rows import Rows
from imbgate.dataset.sides import Sides
from imbgate.dataset.splits import IN_GAP, ClassSizes, FoldSizes, SplitKeys
from imbgate.spec.plan import Plan, SplitRule

FOLDS = 5
FEW_POSITIVES = 40  # to judge. With fewer, the luck of one split can decide the verdict

_BatchId = tuple[int, int]  # the part and the row at which a batch starts


@dataclass(frozen=True)
class LabelledData:
    """The rows, classed and split: as far as a run gets without a model. Their scores are still 0."""

    rows: Batches[Rows]
    plan: Plan  # with the split that was made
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
    notes: Sequence[str] = (),
) -> LabelledData:
    """`training_parts` is the number of parts before those of `split.test`."""
    label = partial(
        _label_rows,
        tables,
        roles=roles,
        training_parts=training_parts,
        date_columns=frozenset(date_columns),
    )
    data = label(plan, notes=notes)
    if plan.model.finished or plan.spec.has("split") or plan.split.kind != "random":
        return data
    judged = data.rows.first().judged().positives()
    if len(judged if judged.entity is None else np.unique(judged.entity)) >= FEW_POSITIVES:
        return data
    note = f"One split would leave few positives to judge, so {FOLDS} folds judge every row."
    in_folds = replace(plan, split=SplitRule("folds", folds=FOLDS, group=plan.split.group))
    try:
        return label(in_folds, notes=[*notes, note])
    except InputError:  # there are too few to give each fold one
        return data


def _label_rows(
    tables: Batches[Table],
    plan: Plan,
    roles: Roles,
    training_parts: int,
    date_columns: frozenset[str],
    notes: Sequence[str],
) -> LabelledData:
    require_dates(plan, roles, date_columns)
    summaries = tables.collect(lambda table: _summarise(table, roles))
    classes = Classes.of(sum((summary.labels for summary in summaries), Counter()), roles.label, plan)
    notes = list(notes)
    if unlabelled := sum(summary.unlabelled for summary in summaries):
        notes.append(f"Left out {count(unlabelled, 'row')} without a label.")
    if roles.id:
        require_unique(tables, roles.id)

    starts, start = {}, 0
    for summary in summaries:
        starts[summary.id] = start
        start += summary.labels.total()
    entities = _entities(tables, plan, roles)
    folds_of = _splitter(tables, plan, roles, classes, entities, training_parts, date_columns)

    def to_rows(table: Table) -> Rows:
        start, size = starts[_batch_id(table)], len(table)
        place, positive = slice(start, start + size), classes.is_positive(table.text(roles.label))
        rows = Rows(
            table,
            start,
            positive,
            folds=folds_of(table, place),
            scores=np.zeros(size),
            flagged=np.zeros(size, dtype=bool),
            weight=table.numbers(roles.weight) if roles.weight else None,
            cost=amounts.costs_of(table, positive, roles, plan),
            time=table.numbers(roles.time) if roles.time else None,
            entity=None if entities is None else entities[place],
            id=table.row_ids.hashes if roles.id else None,
        )
        return rows.where(rows.folds != IN_GAP) if plan.split.gap else rows

    rows = tables.map(to_rows)
    sizes = _fold_sizes(rows, plan, classes)
    sizes.refuse_unworkable(plan)
    require_entities_apart(rows, plan, roles)
    require_days(rows, plan, roles)
    ask_about_unused_columns(rows, plan, roles)
    if in_gap := classes.rows - sizes.total.rows:
        notes.append(f"Left out {count(in_gap, 'training row')} in the gap of {plan.split.gap}.")
    if weightless := check_amounts(rows, plan, roles, sizes):
        notes.append(f"No metric counts the {count(weightless, 'row')} of weight 0.")
    return LabelledData(rows, plan, roles, classes, sizes, date_columns, notes)


def _batch_id(table: Table) -> _BatchId:
    return (table.spans[0].part, table.spans[0].first_row) if table.spans else (0, 0)


def _summarise(table: Table, roles: Roles) -> _BatchSummary:
    for name in roles.times:
        table.refuse(
            np.isnan(table.numbers(name)), name, "this row has no time", "Fill it in, or remove the row."
        )
    unlabelled = sum(span.unlabelled for span in table.spans)
    return _BatchSummary(_batch_id(table), table.text(roles.label).counts(), unlabelled)


def _entities(tables: Batches[Table], plan: Plan, roles: Roles) -> Ints | None:
    """Each row's, numbered over the whole dataset."""
    name = roles.entity
    if name is None:
        return None
    column = gather_table(tables.map(lambda table: table.select([name])))
    return splits.entity_numbers(column, name, "entity" if plan.spec.has("entity") else "group")


def _splitter(
    tables: Batches[Table],
    plan: Plan,
    roles: Roles,
    classes: Classes,
    entities: Ints | None,
    training_parts: int,
    date_columns: frozenset[str],
) -> Callable[[Table, slice], Ints]:
    """A function from a batch, and its place among all the rows, to its folds."""
    split, sides = plan.split, None
    if column := roles.split_column:
        sides = Sides.of(column, tables.total(lambda table: table.text(column).counts()))

    def given_folds(table: Table) -> Ints:
        return splits.given_folds(table, split, roles, sides, training_parts)

    if split.is_given and not roles.split_group:
        return lambda table, _: given_folds(table)

    def narrowed(table: Table) -> Table:
        ids = Ids(table.row_ids.hashes) if roles.id else None
        return replace(table.select([roles.label, *roles.for_split]), ids=ids)

    # This split depends on all the rows, so its few columns are brought together.
    narrow = gather_table(tables.map(narrowed))
    keys = SplitKeys.of(narrow, classes.is_positive(narrow.text(roles.label)), roles, entities)
    start = None
    if roles.split_time and keys.time is not None:
        start = splits.start_of(plan, roles.split_time, keys.time, roles.split_time in date_columns)
    given = given_folds(narrow) if split.is_given else None
    folds = splits.assign_folds(keys.with_lots(narrow, roles), plan, roles, given, start)
    return lambda _, rows: folds[rows]


def _fold_sizes(rows: Batches[Rows], plan: Plan, classes: Classes) -> FoldSizes:
    split = plan.split
    if split.kind == "none":  # known without another pass
        total = ClassSizes(classes.positive_rows, classes.rows - classes.positive_rows)
        return FoldSizes(total, judged=[total])
    return rows.total(lambda batch: FoldSizes.count(batch.folds, batch.positive, split))
