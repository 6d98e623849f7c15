"""Refusing rows that cannot give what the spec asks of their times, entities, weights and costs."""

from imbgate.core.batches import Batches
from imbgate.core.errors import input_error
from imbgate.core.wording import count, quoted
from imbgate.dataset import amounts, splits
from imbgate.dataset.roles import Roles
from imbgate.dataset.rows import Rows, periods_present
from imbgate.dataset.splits import FoldSizes
from imbgate.spec.plan import Plan

_LIGHTEST = 1e-100  # the squares of much lighter weights are 0


def require_dates(plan: Plan, roles: Roles, date_columns: frozenset[str]) -> None:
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


def require_days(batches: Batches[Rows], plan: Plan, roles: Roles) -> None:
    """2026-09 is read as the month's first day, which would then get one day's budget."""
    if not {"day", "week"}.intersection(plan.periods):
        return
    days = periods_present(batches, "day").astype("datetime64[D]")
    if len(days) > 1 and (days == days.astype("datetime64[M]")).all():
        cause = f"{quoted(roles.time)} gives only each row's month"
        raise input_error(plan.at("time"), cause, "Use `/month`, or a column that has the days.")


def require_entities_apart(batches: Batches[Rows], plan: Plan, roles: Roles) -> None:
    """A random split by some other group must not part an entity's rows either."""
    if plan.model.finished or plan.split.kind not in ("random", "folds") or roles.entity == roles.split_group:
        return
    rows = batches.first()  # a model that is fitted has only one
    assert rows.entity is not None
    if shared := splits.on_both_sides(rows.entity, rows.folds):
        cause = f"{count(shared, 'value')} of {quoted(roles.entity)} would be on both sides of the split"
        remedy = f"They are in several of {quoted(roles.split_group)}. Remove `split.group` to split by them."
        raise input_error(plan.at("split", "group"), cause, remedy)


def check_amounts(rows: Batches[Rows], plan: Plan, roles: Roles, sizes: FoldSizes) -> int:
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
