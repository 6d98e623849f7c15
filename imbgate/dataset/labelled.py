"""The one path from tables to `Rows`: every model source, `evaluate` and `validate` take it."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Ints
from imbgate.core.batches import Batches
from imbgate.core.errors import input_error
from imbgate.core.ids import Ids
from imbgate.core.table import Table, gather_table
from imbgate.core.wording import count, quoted
from imbgate.dataset import amounts, splits
from imbgate.dataset.classes import Classes
from imbgate.dataset.ids import require_unique
from imbgate.dataset.roles import Roles
from imbgate.dataset.rows import Rows, periods_present
from imbgate.dataset.splits import IN_GAP, ClassSizes, FoldSizes, SplitKeys
from imbgate.spec.plan import Plan

_BatchId = tuple[int, int]  # the part and the row at which a batch starts
_LIGHTEST = 1e-100  # the squares of much lighter weights are 0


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
    date_columns = frozenset(date_columns)
    _require_dates(plan, roles, date_columns)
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
    folds_of = _splitter(tables, plan, roles, classes, training_parts, date_columns)
    entities = None
    if roles.entity:  # numbered over all the rows
        column = gather_table(tables.map(lambda table: table.select([roles.entity or ""])))
        entities = splits.entity_numbers(
            column, roles.entity, "entity" if plan.spec.has("entity") else "group"
        )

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
    _require_entities_apart(rows, plan, roles)
    _require_days(rows, plan, roles)
    if in_gap := classes.rows - sizes.total.rows:
        notes.append(f"Left out {count(in_gap, 'training row')} in the gap of {plan.split.gap}.")
    if weightless := _check_amounts(rows, plan, roles, sizes):
        notes.append(f"No metric counts the {count(weightless, 'row')} of weight 0.")
    return LabelledData(rows, roles, classes, sizes, date_columns, notes)


def _require_dates(plan: Plan, roles: Roles, date_columns: frozenset[str]) -> None:
    """The unit of a column of numbers is never guessed."""
    split, gap = plan.split, plan.split.parsed_gap
    is_dates = roles.split_time in date_columns
    numbers = "holds numbers, not dates, so"
    if plan.periods and roles.time not in date_columns:
        cause = f"{quoted(roles.time)} {numbers} it has no {plan.periods[0]}s"
        raise input_error(plan.at("time"), cause, "Write its times as 2026-09-16 or 2026-09-16 09:30.")
    if gap and gap.in_seconds and not is_dates:
        cause = f"{quoted(roles.split_time)} {numbers} `gap` cannot be {quoted(split.gap)}"
        raise input_error(plan.at("split", "gap"), cause, "Give a number, in the column's own units.")
    if gap and gap.length and not gap.in_seconds and is_dates:
        raise input_error(plan.at("split", "gap"), "the gap has no unit", "Write it as `12h`, `7d` or `2w`.")


def _require_days(batches: Batches[Rows], plan: Plan, roles: Roles) -> None:
    """2026-09 is read as the month's first day, which would then get one day's budget."""
    if not {"day", "week"}.intersection(plan.periods):
        return
    days = periods_present(batches, "day").astype("datetime64[D]")
    if len(days) > 1 and (days == days.astype("datetime64[M]")).all():
        cause = f"{quoted(roles.time)} gives only each row's month"
        raise input_error(plan.at("time"), cause, "Use `/month`, or a column that has the days.")


def _require_entities_apart(batches: Batches[Rows], plan: Plan, roles: Roles) -> None:
    """A random split by some other group must not part an entity's rows either."""
    if plan.model.finished or plan.split.kind not in ("random", "folds") or roles.entity == roles.split_group:
        return
    rows = batches.first()  # a model that is fitted has only one
    assert rows.entity is not None
    if shared := splits.on_both_sides(rows.entity, rows.folds):
        cause = f"{count(shared, 'value')} of {quoted(roles.entity)} would be on both sides of the split"
        remedy = (
            f"They are in more than one {quoted(roles.split_group)}. Remove "
            "`split.group`, to split by the entity."
        )
        raise input_error(plan.at("split", "group"), cause, remedy)


def _check_amounts(rows: Batches[Rows], plan: Plan, roles: Roles, sizes: FoldSizes) -> int:
    """Refuse a bad weight or cost. Returns the number of rows of weight 0."""
    if not roles.amounts:
        return 0

    def with_weight(batch: Rows) -> FoldSizes:
        amounts.refuse_bad_amounts(batch, roles)
        kept = batch if batch.weight is None else batch.where(batch.weight > _LIGHTEST)
        return FoldSizes.count(kept.folds, kept.positive, plan.split)

    weighed = rows.total(with_weight)
    weighed.refuse_unworkable(plan, by_weight=True)
    return sizes.total.rows - weighed.total.rows


def _batch_id(table: Table) -> _BatchId:
    return (table.spans[0].part, table.spans[0].first_row) if table.spans else (0, 0)


def _summarise(table: Table, roles: Roles) -> _BatchSummary:
    for name in roles.times:
        table.refuse(
            np.isnan(table.numbers(name)), name, "this row has no time", "Fill it in, or remove the row."
        )
    unlabelled = sum(span.unlabelled for span in table.spans)
    return _BatchSummary(_batch_id(table), table.text(roles.label).counts(), unlabelled)


def _splitter(
    tables: Batches[Table],
    plan: Plan,
    roles: Roles,
    classes: Classes,
    training_parts: int,
    date_columns: frozenset[str],
) -> Callable[[Table, slice], Ints]:
    """A function from a batch, and its place among all the rows, to its folds."""
    split = plan.split
    if split.is_given and not roles.split_group:
        return lambda table, _: splits.given_folds(table, split, roles, training_parts)

    def narrowed(table: Table) -> Table:
        ids = Ids(table.row_ids.hashes) if roles.id else None
        return replace(table.select([roles.label, *roles.for_split]), ids=ids)

    # This split depends on all the rows, so its few columns are brought together.
    narrow = gather_table(tables.map(narrowed))
    keys = SplitKeys.of(narrow, classes.is_positive(narrow.text(roles.label)), roles)
    start = None
    if roles.split_time and keys.time is not None:
        start = splits.start_of(plan, roles.split_time, keys.time, roles.split_time in date_columns)
    folds = splits.assign_folds(narrow, keys, plan, roles, training_parts, start)
    return lambda _, rows: folds[rows]


def _fold_sizes(rows: Batches[Rows], plan: Plan, classes: Classes) -> FoldSizes:
    split = plan.split
    if split.kind == "none":  # known without another pass
        total = ClassSizes(classes.positive_rows, classes.rows - classes.positive_rows)
        return FoldSizes(total, judged=[total])
    return rows.total(lambda batch: FoldSizes.count(batch.folds, batch.positive, split))
