"""Telling rows apart by id, and finding them in a second file."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Hashes, Ints
from imbgate.core.batches import Batches
from imbgate.core.errors import input_error
from imbgate.core.ids import NO_ID
from imbgate.core.table import Table
from imbgate.core.threads import cores, in_threads
from imbgate.core.wording import count, quoted

ABSENT, REPEATED = -1, -2

_BLOCK_ROWS = 2**16
_SEARCHED_AT_ONCE = 2**20  # ids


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


class SortedIds(NamedTuple):
    hashes: Hashes  # ascending
    rows: Ints  # that have them

    @classmethod
    def of(cls, hashes: Hashes) -> "SortedIds":
        """Sorting is several times quicker than `argsort`, so each row's number rides in its hash's lowest
        bits. The few hashes that differ only there are then put right.
        """
        bits = np.uint64(len(hashes).bit_length())
        low_bits = (np.uint64(1) << bits) - np.uint64(1)
        packed = hashes & ~low_bits
        rows: Ints = np.empty(len(hashes), dtype=np.int32 if len(hashes) < 2**31 else np.int64)
        for block in _blocks(len(hashes)):
            packed[block] |= np.arange(block.start, block.stop, dtype=np.uint64)
        packed.sort()
        np.bitwise_and(packed, low_bits, out=rows, casting="unsafe")
        packed >>= bits
        ties = np.flatnonzero(packed[1:] == packed[:-1])
        tied = np.union1d(ties, ties + 1)
        rows[tied] = rows[tied][np.argsort(hashes[rows[tied]])]
        packed[:] = hashes
        packed.sort()
        return cls(packed, rows)

    def rows_with(self, batches: Sequence[Hashes]) -> Ints:
        """For each id, the one row here that has it, or else ABSENT or REPEATED."""
        at_once = max(_SEARCHED_AT_ONCE * len(batches) // max(sum(map(len, batches)), 1), 1)
        runs = (batches[start : start + at_once] for start in range(0, len(batches), at_once))
        return np.concatenate(
            list(in_threads(lambda run: self._find(np.concatenate(run)), runs, min(cores(), 2)))
        )

    def _find(self, hashes: Hashes) -> Ints:
        """Searching in order is several times quicker."""
        wanted, last = SortedIds.of(hashes), len(self.rows) - 1
        found = np.full(len(hashes), ABSENT, dtype=self.rows.dtype)
        for block in _blocks(len(found)) if last >= 0 else ():
            own = wanted.hashes[block]
            low, high = np.searchsorted(self.hashes, own[[0, -1]])
            at = (low + np.searchsorted(self.hashes[low:high], own)).clip(max=last)
            is_repeated = (at < last) & (self.hashes.take(at + 1, mode="clip") == own)
            found[wanted.rows[block]] = np.select(
                [is_repeated, self.hashes[at] == own], [REPEATED, self.rows[at]], ABSENT
            )
        return found


def _blocks(rows: int) -> list[slice]:
    """So that no step needs another array as long as the data."""
    return [slice(start, min(start + _BLOCK_ROWS, rows)) for start in range(0, rows, _BLOCK_ROWS)]
