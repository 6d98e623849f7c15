"""What teams ask about a method, beyond its metrics."""

import numpy as np

from imbgate.core.wording import percent
from imbgate.methods.registry import METHODS
from imbgate.result.record import TopShare
from imbgate.stats.counts import Counts
from imbgate.stats.tally import Tally

_TOP_SHARES = (0.01, 0.05, 0.1)


def top_shares(tally: Tally) -> list[TopShare]:
    if not tally.curve:
        return []
    recalls = tally.curve.recall_in_top(np.array(_TOP_SHARES)).tolist()
    return [
        TopShare(share, recall, lift=recall / share)
        for share, recall in zip(_TOP_SHARES, recalls, strict=True)
    ]


def precision_at_recall(tally: Tally, floor: float | None) -> float | None:
    if floor is None or not tally.curve:
        return None
    return tally.curve.best_precision(floor)


def trivial_costs(counts: Counts) -> dict[str, float]:
    return {
        "flag_nothing": float(counts.miss_cost * counts.positives / counts.rows),
        "flag_everything": float(counts.false_alarm_cost * counts.negatives / counts.rows),
    }


def calibration_doubt(method: str, tally: Tally) -> str | None:
    """Why the scores cannot be read as probabilities, if they cannot."""
    if not tally.calibration:
        return None
    promised, seen, rows = tally.calibration.expected.sum(), tally.confusion.positives, tally.confusion.rows
    doubt = (
        "its scores cannot be read as probabilities: "
        f"they average {percent(promised / rows)}, and {percent(seen / rows)} of the rows are positive"
    )
    if method in METHODS and METHODS[method].rebalances:
        return f"after rebalancing, {doubt}"
    beyond_chance = abs(promised - seen) > 3 * np.sqrt(max(promised, seen))
    is_near = 1 / 1.5 < promised / seen < 1.5
    return doubt if beyond_chance and not is_near else None
