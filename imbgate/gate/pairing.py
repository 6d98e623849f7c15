"""Finding a run's positive rows again in a base run: by id, or else by their places."""

import base64
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Bools, Hashes
from imbgate.core.names import normalise
from imbgate.core.table import hashes
from imbgate.dataset.roles import Roles
from imbgate.dataset.rows import Rows, gather
from imbgate.dataset.scored import MethodScores
from imbgate.result.file_names import IDS
from imbgate.result.id_data import JudgedIds
from imbgate.result.record import Trace
from imbgate.result.stored import StoredGate
from imbgate.stats.chance import ALPHA, chance_of_overlap
from imbgate.stats.counts import count_outcomes

_TRACED_COLUMNS = 8
_IRREGULAR_GAPS = 5  # different distances from one positive row to the next


class Pairing(NamedTuple):
    """The positive rows that both runs judged."""

    rows: Rows
    was_caught: Bools
    same_rows: bool  # the other rows are the same too
    added: int | None = None  # known only by id
    removed: int | None = None


class Unpaired(NamedTuple):
    reason: str | None = None  # None if the rows are known to be others


class Traced:
    """The judged rows. Stored runs hold their digests, so the way that those are made must not change."""

    def __init__(self, scores: MethodScores, roles: Roles) -> None:
        self._rows, self._roles = scores.rows, roles
        self._positives, self._positions = gather(scores.rows.map(Rows.positives))

    @property
    def trace(self) -> Trace:
        return self._by_id if self._roles.id else self._by_place

    @cached_property
    def ids(self) -> JudgedIds:
        positives = self._in_order_of_id
        false_alarms = self._rows.collect(lambda rows: rows.ids[rows.flagged & ~rows.positive])
        return JudgedIds(positives.ids, positives.flagged, np.sort(np.concatenate(false_alarms)))

    def paired_with(self, base: StoredGate) -> Pairing | Unpaired:
        then = base.record.trace
        if then is None:
            return Unpaired()
        if then.positive_ids is None:
            return self._paired_by_place(then, base)
        if not self._roles.id:
            return Unpaired("it has `id` and this run has none")
        positives = self._in_order_of_id
        if then.positive_ids == self._by_id.positive_ids:
            return Pairing(positives, base.caught, then.rows == self._by_id.rows, added=0, removed=0)
        if base.ids is None:
            return Unpaired(f"its positives have other ids, and its {IDS} was not kept")
        both, ours, theirs = np.intersect1d(positives.ids, base.ids.positives, return_indices=True)
        added, removed = len(positives) - len(both), len(base.ids.positives) - len(both)
        return Pairing(positives.take(ours), base.caught[theirs], False, added, removed)

    def _paired_by_place(self, then: Trace, base: StoredGate) -> Pairing | Unpaired:
        """Any two files that are sorted by label have their labels in the same places, so more must agree."""
        now = self._by_place
        features = _alike(then.columns, now.columns)
        # A pull request may rework some features, but not most.
        if then.rows != now.rows or 2 * sum(features) < len(features):
            return Unpaired()
        has_same_cells = features or base.has_same_data or any(_alike(then.first_cells, now.first_cells))
        if has_same_cells or self._catches_alike(base.caught):
            return Pairing(self._positives, base.caught, True)
        return Unpaired("only their labels are known to match, and there is no `id`")

    def _catches_alike(self, was_caught: Bools) -> bool:
        """Two models tend to miss the same rows. In a regular order, that could come from the sorting."""
        is_irregular = len(np.unique(np.diff(self._positions))) >= _IRREGULAR_GAPS
        agreement = count_outcomes(was_caught, self._positives.flagged).tolist()
        return is_irregular and chance_of_overlap(*agreement) <= ALPHA

    @cached_property
    def _in_order_of_id(self) -> Rows:
        return self._positives.take(np.argsort(self._positives.ids))

    @cached_property
    def _by_id(self) -> Trace:
        # A sum that wraps around is the same in any order.
        totals = self._rows.total(
            lambda rows: np.array([np.uint64(len(rows)), rows.ids.sum()], dtype=np.uint64)
        )
        digest = sha256(totals.astype("<u8").tobytes()).hexdigest()[:32]
        return Trace(digest, {}, _packed(self.ids.caught), positive_ids=self.ids.digest)

    @cached_property
    def _by_place(self) -> Trace:
        names = sorted(self._roles.features, key=normalise)[:_TRACED_COLUMNS]

        def sums(rows: Rows) -> Hashes:
            """The number of rows, then a sum for each column. They wrap around, and so add across batches."""
            totals = [np.uint64(len(rows))]
            if names:
                odd_weights = rows.positions.astype(np.uint64) * np.uint64(2) + np.uint64(1)
                totals += [(hashes(rows.table[name]) * odd_weights).sum(dtype=np.uint64) for name in names]
            return np.array(totals, dtype=np.uint64)

        rows, *totals = self._rows.total(sums).tolist()
        return Trace(
            rows=sha256(str(rows).encode() + self._positions.astype("<i8").tobytes()).hexdigest()[:32],
            columns={
                normalise(name): sha256(str(total).encode()).hexdigest()[:16]
                for name, total in zip(names, totals, strict=True)
            },
            caught=_packed(self._positives.flagged),
            first_cells=self._roles.hints.digests,
        )


def _packed(caught: Bools) -> str:
    return base64.b64encode(np.packbits(caught).tobytes()).decode()


def _alike(then: dict[str, str], now: dict[str, str]) -> list[bool]:
    """For each column that both runs have a digest of."""
    return [now[name] == digest for name, digest in then.items() if name in now]
