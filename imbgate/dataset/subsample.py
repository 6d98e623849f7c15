"""A bounded sample of the rows, for the steps that need not see them all."""

from collections.abc import Sequence

import numpy as np

from imbgate.core.arrays import Ints
from imbgate.core.batches import Batches
from imbgate.dataset.scored import Rows, gather

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def thin(rows: Batches[Rows], shares: tuple[float, float], columns: Sequence[str]) -> tuple[Rows, Ints]:
    """About these shares of the negatives and of the positives.

    A row's position alone decides, so the sample is the same however the rows are batched.
    """
    limits = np.array([min(share, 1) * 2.0**53 for share in shares])

    def keep(batch: Rows) -> Rows:
        draw = (batch.positions.astype(np.uint64) * _GOLDEN) >> np.uint64(11)
        return batch.where(draw < limits.take(batch.positive))

    return gather(rows.map(keep), columns)
