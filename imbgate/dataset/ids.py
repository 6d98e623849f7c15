"""Telling rows apart by id, and finding them in a second file."""

import numpy as np

from imbgate.core.arrays import Hashes, Ints
from imbgate.core.batches import Batches
from imbgate.core.errors import input_error
from imbgate.core.ids import NO_ID
from imbgate.core.table import Table
from imbgate.core.threads import cores, in_threads
from imbgate.core.wording import count, quoted

ABSENT, REPEATED = -1, -2

_BLOCK_ROWS = 2**19


def require_unique(tables: Batches[Table], column: str) -> None:
    """Messages reach the log and the comment, so they give an id's rows and never the id."""
    ordered = np.concatenate(tables.collect(lambda table: table.row_ids.hashes))
    ordered.sort()

    def places_of(wanted: np.uint64) -> list[str]:
        found = tables.collect(
            lambda table: [
                table.locate(row) for row in np.flatnonzero(table.row_ids.hashes == wanted)[:2].tolist()
            ]
        )
        return [place for places in found for place in places]

    if blanks := int(np.searchsorted(ordered, NO_ID, "right")):
        cause = f"this row has no id ({count(blanks, 'row')} in all)"
        raise input_error(f"{places_of(NO_ID)[0]}, column {quoted(column)}", cause, "Give every row its own.")
    repeats = ordered[1:][ordered[1:] == ordered[:-1]]
    if len(repeats):
        first, second, *_ = places_of(repeats[0])
        cause = f"this row's id is repeated from {first} ({count(len(repeats), 'repeat')} in all)"
        remedy = (
            "Give every row its own. For a column that several rows share, such as a patient, use `entity`."
        )
        raise input_error(f"{second}, column {quoted(column)}", cause, remedy)


def rows_with(wanted: Hashes, among: Hashes) -> Ints:
    """For each wanted id, the one row that has it, or else ABSENT or REPEATED."""
    found: Ints = np.full(len(wanted), ABSENT, dtype=np.int32 if len(among) < 2**31 else np.int64)
    if not len(among):
        return found
    rows = np.argsort(among).astype(found.dtype)
    ordered = np.sort(among)  # quicker than taking them in that order
    rows[:-1][ordered[:-1] == ordered[1:]] = REPEATED

    def find(start: int) -> None:
        block = wanted[start : start + _BLOCK_ROWS]
        order = np.argsort(block)  # searching in order is several times quicker
        at = np.searchsorted(ordered, block[order]).clip(max=len(ordered) - 1)
        found[start + order] = np.where(ordered[at] == block[order], rows[at], ABSENT)

    list(in_threads(find, range(0, len(wanted), _BLOCK_ROWS), cores()))
    return found
