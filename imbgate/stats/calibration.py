"""How well scores serve as probabilities, in sums that add across batches."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from imbgate.core.arrays import Floats
from imbgate.stats.observations import Ranked

# A rare class has most of its scores near zero, so the bins are narrowest there.
_BIN_EDGES = np.array([0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9])
_UNITS = 2**52  # in 1
_BLOCK_ROWS = 2**15  # stays in the processor's cache


@dataclass(frozen=True)
class Calibration:
    """The sums are in units of 2**-52. Without weights they are whole, so batching cannot change them."""

    rows: Floats  # in each bin, by weight
    positives: Floats
    score_sums: Any  # in each bin, as Python's unbounded numbers
    # Of each row's weight w and squared error e: the sums of we, ww, wwe and wwee.
    error_sums: Any

    @classmethod
    def count(cls, positives: Ranked, negatives: Ranked) -> Calibration:
        rows = np.zeros((2, len(_BIN_EDGES) + 1))
        score_sums, error_sums = np.zeros(len(_BIN_EDGES) + 1, dtype=object), np.zeros(4, dtype=object)
        for truth, (scores, weights, _) in enumerate((negatives, positives)):
            ends = [0, *np.searchsorted(scores, _BIN_EDGES).tolist(), len(scores)]
            for index in range(len(ends) - 1):
                for start in range(ends[index], ends[index + 1], _BLOCK_ROWS):
                    block = slice(start, min(start + _BLOCK_ROWS, ends[index + 1]))
                    size, score_sum, *errors = _sums(
                        scores[block], truth, None if weights is None else weights[block]
                    )
                    rows[truth, index] += size
                    score_sums[index] += score_sum
                    error_sums += np.array(errors, dtype=object)
        return cls(rows.sum(axis=0), rows[1], score_sums, error_sums)

    def __add__(self, other: Calibration) -> Calibration:
        return Calibration(
            self.rows + other.rows,
            self.positives + other.positives,
            self.score_sums + other.score_sums,
            self.error_sums + other.error_sums,
        )

    @property
    def expected(self) -> Floats:
        """The positives that the scores promise in each bin."""
        return np.asarray(self.score_sums, dtype=np.float64) / _UNITS

    @property
    def brier(self) -> float:
        return float(self.error_sums[0] / _UNITS / self.rows.sum())

    @property
    def brier_variance(self) -> float:
        _, squares, errors, squared_errors = (total / _UNITS for total in self.error_sums)
        spread = squared_errors - 2 * self.brier * errors + self.brier**2 * squares
        return float(max(spread, 0) / self.rows.sum() ** 2)


def _sums(scores: Floats, truth: int, weights: Floats | None) -> list[float]:
    """The rows, then their part of `score_sums` and of each of `error_sums`."""
    errors = np.square(truth - scores)
    if weights is None:
        total = _exact_sum(errors)
        return [len(scores), _exact_sum(scores), total, len(scores) * _UNITS, total, _exact_sum(errors**2)]
    weighted = weights * errors
    terms = (weights * scores, weighted, weights**2, weights * weighted, weighted**2)
    return [float(weights.sum()), *(float(each.sum()) * _UNITS for each in terms)]


def _exact_sum(values: Floats) -> int:
    """Of values from 0 to 1. 1,024 of them at a time cannot overflow 64 bits."""
    units = (values * _UNITS).astype(np.int64)
    return sum(np.add.reduceat(units, np.arange(0, len(units), 1024)).tolist())
