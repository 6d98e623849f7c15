"""What teams ask about a method, beyond its metrics."""

import numpy as np

from imbgate.core.wording import amount, percent
from imbgate.methods.registry import METHODS
from imbgate.result.record import TopShare
from imbgate.spec.plan import Plan
from imbgate.stats.conditions import Condition
from imbgate.stats.counts import FN, TP, Counts
from imbgate.stats.operating_points import OperatingPoint
from imbgate.stats.tally import Tally

_TOP_SHARES = (0.01, 0.05, 0.1)


def top_shares(tally: Tally) -> list[TopShare]:
    if not tally.curve:
        return []
    points = (OperatingPoint.of(Condition("top", share), tally).counts for share in _TOP_SHARES)
    recalls = [float(counts.tp / counts.positives) for counts in points]
    return [
        TopShare(share, recall, lift=recall / share)
        for share, recall in zip(_TOP_SHARES, recalls, strict=True)
    ]


def precision_at_recall(tally: Tally, floor: float | None) -> float | None:
    if floor is None or not tally.curve:
        return None
    counts = OperatingPoint.of(Condition("recall", floor), tally).counts
    return float(counts.tp / counts.flagged)


def budget_notes(tally: Tally, plan: Plan) -> list[str]:
    notes, share = [], plan.split.share_of_each_period
    for metric in plan.budgets if tally.curve else ():
        period = metric.condition.period
        if period and share < 1:
            room = amount(share * metric.condition.value)
            notes.append(
                f"A random {share * 100:.6g}% of the rows is judged, so "
                f"{metric.name} takes {room} a {period}."
            )
        if metric.point(tally).flagged_shares.min() == 1:
            notes.append(
                f"There is room for every judged row in {metric.name}, so it says nothing of the scores."
            )
    return notes


def trivial_costs(counts: Counts) -> dict[str, float]:
    return {
        "flag_nothing": float(counts.in_money.positives / counts.rows),
        "flag_everything": float(counts.in_money.negatives / counts.rows),
    }


def calibration_doubt(method: str, tally: Tally) -> str | None:
    """Why the scores cannot be read as probabilities, if they cannot."""
    if not tally.calibration:
        return None
    promised, seen, rows = tally.calibration.expected.sum(), tally.counts.positives, tally.counts.rows
    doubt = (
        "its scores cannot be read as probabilities: "
        f"they average {percent(promised / rows)}, and {percent(seen / rows)} of the rows are positive"
    )
    if method in METHODS and METHODS[method].rebalances:
        return f"after rebalancing, {doubt}"
    beyond_chance = abs(promised - seen) > 3 * np.sqrt(max(promised, seen) * tally.counts.pooled(TP, FN).unit)
    is_near = 1 / 1.5 < promised / seen < 1.5
    return doubt if beyond_chance and not is_near else None
