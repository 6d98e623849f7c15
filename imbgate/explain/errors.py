"""The rows that the gated method got wrong, by id."""

import numpy as np

from imbgate.core.arrays import Floats
from imbgate.dataset.rows import Rows
from imbgate.dataset.scored import MethodScores
from imbgate.gate.pairing import Pairing
from imbgate.result.id_data import ErrorRow, JudgedIds

MOST_FALSE_ALARMS = 1000

_MISSED, _FALSE_ALARM = "missed", "false alarm"


def errors_of(
    scores: MethodScores, label: str, pairing: Pairing | None, base: JudgedIds | None
) -> list[ErrorRow]:
    """Every missed positive, the costliest first, and then the highest-scored false alarms."""
    has_scores = scores.scale != "decision"

    def wrong(rows: Rows) -> list[tuple[int, ErrorRow]]:
        alarms = np.flatnonzero(rows.flagged & ~rows.positive)
        highest = alarms[np.lexsort((rows.ids[alarms], -rows.scores[alarms]))[:MOST_FALSE_ALARMS]]
        rows = rows.take(np.concatenate([np.flatnonzero(rows.positive & ~rows.flagged), highest]))
        text, labels = rows.table.row_ids.text, rows.table.text(label)
        assert text is not None
        columns = (
            [cell.decode() for cell in text.tolist()],
            np.where(rows.positive, _MISSED, _FALSE_ALARM).tolist(),
            [labels.levels[code] for code in labels.codes.tolist()],
            *(
                _cells(values, len(rows))
                for values in (rows.scores if has_scores else None, rows.weight, rows.cost)
            ),
            [None] * len(rows),
        )
        return list(zip(rows.ids.tolist(), map(ErrorRow._make, zip(*columns, strict=True)), strict=True))

    found = sorted((pair for batch in scores.rows.collect(wrong) for pair in batch), key=_worst_first)
    missed = sum(row.error == _MISSED for _, row in found)
    found = found[: missed + MOST_FALSE_ALARMS]
    if pairing is None:
        return [row for _, row in found]

    ids = np.array([key for key, _ in found], dtype=np.uint64)
    was_judged, was_caught = (
        np.isin(ids[:missed], each) for each in (pairing.rows.ids, pairing.rows.ids[pairing.was_caught])
    )
    marks = np.select([was_caught, was_judged], ["newly missed", ""], "new positive").tolist()
    if base:
        marks += np.where(np.isin(ids[missed:], base.false_alarms), "", "new false alarm").tolist()
    else:
        marks += ["unknown"] * (len(found) - missed)
    return [row._replace(since_base=mark) for (_, row), mark in zip(found, marks, strict=True)]


def _cells(values: Floats | None, rows: int) -> list[float | None]:
    return [None] * rows if values is None else list(values.tolist())


def _worst_first(pair: tuple[int, ErrorRow]) -> tuple[bool, float, float, int]:
    key, row = pair
    if row.error == _MISSED:
        return False, -(row.cost or 0), row.score or 0, key
    return True, 0, -(row.score or 0), key
