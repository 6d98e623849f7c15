"""What each row weighs, and what a mistake on it costs."""

from dataclasses import replace

import numpy as np

from imbgate.core.arrays import Bools, Floats
from imbgate.core.batches import Batches
from imbgate.core.table import Table
from imbgate.dataset.roles import Roles
from imbgate.dataset.rows import Rows
from imbgate.dataset.splits import ClassSizes
from imbgate.formats.cells import as_numbers
from imbgate.spec.plan import Plan
from imbgate.spec.values import MAX_AMOUNT


def costs_of(table: Table, positive: Bools, roles: Roles, plan: Plan) -> Floats | None:
    """Of a miss for a positive row, and of a false alarm for any other. None if no column has them."""
    costs = plan.spec.costs
    if costs is None or plan.prices:
        return None
    miss = _amounts(table, roles.miss_cost) if roles.miss_cost else costs.miss
    false_alarm = _amounts(table, roles.false_alarm_cost) if roles.false_alarm_cost else costs.false_alarm
    return np.where(positive, miss, false_alarm)


def refuse_bad_amounts(rows: Rows, roles: Roles) -> None:
    """A row needs only the cost of the mistake that can be made on it."""
    for column, amounts, needed, noun in (
        (roles.weight, rows.weight, True, "weight"),
        (roles.miss_cost, rows.cost, rows.positive, "cost of a miss"),
        (roles.false_alarm_cost, rows.cost, ~rows.positive, "cost of a false alarm"),
    ):
        if column and amounts is not None:
            is_bad = needed & ~((amounts >= 0) & (amounts <= MAX_AMOUNT))
            rows.table.refuse(
                is_bad, column, f"{{}} is no {noun}", f"Give a number from 0 to {MAX_AMOUNT:g}."
            )


def at_prevalence(batches: Batches[Rows], plan: Plan) -> Batches[Rows]:
    """With the negatives weighed so that these rows, by themselves, have the stated share of positives."""
    prevalence = plan.spec.prevalence
    if prevalence is None:
        return batches
    sizes = batches.total(lambda rows: ClassSizes.count(rows.positive))
    weight = sizes.positives * (1 - prevalence) / (prevalence * sizes.negatives) if sizes.has_both else 1.0
    return batches.map(lambda rows: replace(rows, weight=np.where(rows.positive, 1.0, weight)))


def _amounts(table: Table, name: str) -> Floats:
    """A cost column may also be a feature that the model takes as text."""
    return as_numbers(table.text(name)) if table.is_text(name) else table.numbers(name)
