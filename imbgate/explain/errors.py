"""The rows that the gated method got wrong, by id."""

import numpy as np

from imbgate.core.arrays import Ints
from imbgate.dataset.rows import Rows, gather
from imbgate.dataset.scored import MethodScores
from imbgate.gate.pairing import Pairing
from imbgate.result.id_data import ErrorColumns, JudgedIds

MOST_FALSE_ALARMS = 1000


def errors_of(
    scores: MethodScores, label: str, pairing: Pairing | None, base: JudgedIds | None
) -> ErrorColumns:
    """Every missed positive, the costliest first, and then the highest-scored false alarms."""
    rows = gather(scores.rows.map(lambda batch: batch.take(_worst_first(batch))), [label], with_ids=True).rows
    rows = rows.take(_worst_first(rows))
    text, labels = rows.table.row_ids.text, rows.table.text(label)
    assert text is not None
    columns: ErrorColumns = {
        "id": [cell.decode() for cell in text.tolist()],
        "error": np.where(rows.positive, "missed", "false alarm").tolist(),
        "label": [labels.levels[code] for code in labels.codes.tolist()],
    }
    numbers = {
        "score": None if scores.scale == "decision" else rows.scores,
        "weight": rows.weight,
        "cost": rows.cost,
    }
    columns |= {name: values.tolist() for name, values in numbers.items() if values is not None}
    if pairing:
        columns["since_base"] = _changes(rows, pairing, base)
    return columns


def _worst_first(rows: Rows) -> Ints:
    missed, alarms = (
        np.flatnonzero(rows.positive & ~rows.flagged),
        np.flatnonzero(rows.flagged & ~rows.positive),
    )
    cost = np.zeros(len(missed)) if rows.cost is None else rows.cost[missed]
    missed = missed[np.lexsort((rows.ids[missed], rows.scores[missed], -cost))]
    alarms = alarms[np.lexsort((rows.ids[alarms], -rows.scores[alarms]))]
    return np.concatenate([missed, alarms[:MOST_FALSE_ALARMS]])


def _changes(rows: Rows, pairing: Pairing, base: JudgedIds | None) -> list[str]:
    """Blank for a mistake that the base run made too."""
    was_judged, was_caught = (
        np.isin(rows.ids, ids) for ids in (pairing.rows.ids, pairing.rows.ids[pairing.was_caught])
    )
    of_misses = np.select([was_caught, was_judged], ["newly missed", ""], "new positive")
    of_alarms = np.where(np.isin(rows.ids, base.false_alarms), "", "new false alarm") if base else "unknown"
    return list(np.where(rows.positive, of_misses, of_alarms).tolist())
