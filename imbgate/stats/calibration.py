"""How well scores serve as probabilities, in sums that add across batches."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from imbgate.core.arrays import Floats, Ints

# A rare class has most of its scores near zero, so the bins are narrowest there.
_BIN_EDGES = np.array([0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9])
_UNITS = 2.0**52  # in 1
_BLOCK_ROWS = 2**15  # stays in the processor's cache


@dataclass(frozen=True)
class Calibration:
    """The sums are whole multiples of 2**-52, so that batching cannot change them."""

    rows: Ints  # in each bin
    positives: Ints
    score_sums: Any  # in each bin, as Python's unbounded integers
    squared_errors: int
    fourth_power_errors: int

    @classmethod
    def count(cls, sorted_positives: Floats, sorted_negatives: Floats) -> Calibration:
        rows = np.zeros((2, len(_BIN_EDGES) + 1), dtype=np.int64)
        score_sums = np.zeros(len(_BIN_EDGES) + 1, dtype=object)
        squared_errors = fourth_power_errors = 0
        for truth, scores in enumerate((sorted_negatives, sorted_positives)):
            for index, in_bin in enumerate(np.split(scores, np.searchsorted(scores, _BIN_EDGES))):
                rows[truth, index] = len(in_bin)
                for start in range(0, len(in_bin), _BLOCK_ROWS):
                    block = in_bin[start : start + _BLOCK_ROWS]
                    squares = np.square(truth - block)
                    score_sums[index] += _exact_sum(block)
                    squared_errors += _exact_sum(squares)
                    fourth_power_errors += _exact_sum(np.square(squares))
        return cls(rows.sum(axis=0), rows[1], score_sums, squared_errors, fourth_power_errors)

    def __add__(self, other: Calibration) -> Calibration:
        return Calibration(
            self.rows + other.rows,
            self.positives + other.positives,
            self.score_sums + other.score_sums,
            self.squared_errors + other.squared_errors,
            self.fourth_power_errors + other.fourth_power_errors,
        )

    @property
    def expected(self) -> Floats:
        """The positives that the scores promise in each bin."""
        return np.asarray(self.score_sums, dtype=np.float64) / _UNITS

    @property
    def brier(self) -> float:
        return self.squared_errors / _UNITS / int(self.rows.sum())

    @property
    def brier_variance(self) -> float:
        rows = int(self.rows.sum())
        return max(self.fourth_power_errors / _UNITS / rows - self.brier**2, 0) / rows


def _exact_sum(values: Floats) -> int:
    """Of values from 0 to 1. 1,024 of them at a time cannot overflow 64 bits."""
    units = (values * _UNITS).astype(np.int64)
    return sum(np.add.reduceat(units, np.arange(0, len(units), 1024)).tolist())
