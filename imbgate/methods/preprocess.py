"""Imputing, scaling and encoding, learnt from training rows alone."""

from typing import Any, Literal, NamedTuple

import numpy as np

from imbgate.core.arrays import Floats, Ints
from imbgate.core.table import Table, TextColumn
from imbgate.core.threads import cores, in_threads

MAX_CATEGORIES = 100

Style = Literal["one_hot", "sparse", "codes"]

_BLOCK_CELLS = 2**17  # stays in the processor's cache while it is turned from columns to rows
_SHARED_CELLS = 2**24  # a larger matrix is filled by every core
_DENSE_CELLS = 2**22
_HUGE = 1e120  # its square must not overflow
_LARGEST = 1e30  # trees work in 32-bit floats


class Preprocessor:
    """Numbers are standardised, with a blank at the mean and marked in a column of its own.

    Categories are numbered from the commonest. The rarest, and any not seen in training, share a last number.
    Every table that it is given must have the levels of the one that it learnt from.
    """

    def __init__(self, training: Table, style: Style) -> None:
        self.numeric = [name for name in training.columns if not training.is_text(name)]
        moments = [_moments(training.numbers(name)) for name in self.numeric]
        self.mean = np.array([each.mean for each in moments]).reshape(-1, 1)
        self.spread = np.array([each.spread for each in moments]).reshape(-1, 1)
        self.with_blanks = np.flatnonzero([each.has_blanks for each in moments])
        self.codes = {
            name: _ranks(training.text(name)) for name in training.columns if training.is_text(name)
        }
        self.dense_width = len(self.numeric) + len(self.with_blanks)
        categories = [min(int(ranks.max()) + 1, MAX_CATEGORIES + 1) for ranks in self.codes.values()]
        self.offsets = np.cumsum([0, *categories])  # where each text column's one-hot columns start
        self.width = self.dense_width + int(len(self.codes) if style == "codes" else self.offsets[-1])
        fits_dense = len(training) * self.width <= _DENSE_CELLS or self.width <= 2 * len(training.columns)
        self.style = "one_hot" if style == "sparse" and fits_dense else style

    def __call__(self, table: Table) -> Any:
        rows = len(table)
        matrix = np.zeros((rows, self.dense_width if self.style == "sparse" else self.width))
        self._fill_numbers(table, matrix)
        if not self.codes:
            return matrix
        codes = np.column_stack([ranks.take(table.text(name).codes) for name, ranks in self.codes.items()])
        if self.style == "codes":
            matrix[:, self.dense_width :] = codes
        elif self.style == "one_hot":
            np.put_along_axis(matrix, codes + self.offsets[:-1] + self.dense_width, 1, axis=1)
        else:
            return self._with_sparse_categories(matrix, codes)
        return matrix

    def _with_sparse_categories(self, numbers: Floats, codes: Ints) -> Any:
        from scipy import sparse

        columns = (codes + self.offsets[:-1]).ravel()
        row_starts = np.arange(0, codes.size + 1, len(self.codes))
        one_hot = sparse.csr_matrix(
            (np.ones(codes.size), columns, row_starts), (len(codes), self.offsets[-1])
        )
        return sparse.hstack([sparse.csr_matrix(numbers), one_hot], format="csr")

    def _fill_numbers(self, table: Table, matrix: Floats) -> None:
        if not self.numeric:
            return
        size, count = max(_BLOCK_CELLS // len(self.numeric), 512), len(self.numeric)

        def fill(start: int) -> None:
            part = table.take(np.arange(start, min(start + size, len(table))))
            block = np.empty((count, len(part)))
            for name, row in zip(self.numeric, block, strict=True):
                row[:] = part.numbers(name)
            block.clip(-_HUGE, _HUGE, out=block)
            block -= self.mean
            block /= self.spread
            if not -_LARGEST <= block.min() <= block.max() <= _LARGEST:  # a blank fails this too
                blank = np.isnan(block)
                matrix[start : start + size, count : self.dense_width] = blank[self.with_blanks].T
                block = np.where(blank, 0, block.clip(-_LARGEST, _LARGEST))
            matrix[start : start + size, :count] = block.T

        threads = cores() if matrix.size > _SHARED_CELLS else 1
        stretches = np.array_split(np.arange(0, len(table), size), threads)
        list(in_threads(lambda starts: list(map(fill, starts.tolist())), stretches, threads))


class _Moments(NamedTuple):
    mean: float
    spread: float  # the standard deviation, or 1 for a constant
    has_blanks: bool


def _moments(values: Floats) -> _Moments:
    blank = np.isnan(values)
    has_blanks = bool(blank.any())
    values = (values[~blank] if has_blanks else values).clip(-_HUGE, _HUGE)
    if not len(values):
        return _Moments(0.0, 1.0, False)
    mean = values.mean()
    values -= mean
    spread = np.sqrt(np.square(values, out=values).mean())
    varies = spread > 1e-12 * abs(mean)
    return _Moments(mean, spread if varies else 1.0, has_blanks)


def _ranks(column: TextColumn) -> Ints:
    """For each level, its place among the training rows' categories. Spellings of one category share it."""
    category = TextColumn(np.arange(len(column.levels)), column.levels).normalised().codes
    rows = np.bincount(category, np.bincount(column.codes, minlength=len(column.levels)))
    ranks = np.empty(len(rows), dtype=np.int32)
    ranks[np.argsort(-rows, kind="stable")] = np.arange(len(rows))
    return ranks.clip(max=min(int(np.count_nonzero(rows)), MAX_CATEGORIES))[category]
