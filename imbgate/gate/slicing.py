"""Dividing rows by the values of a column, or by ranges of them."""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Floats, Ints
from imbgate.core.batches import Batches
from imbgate.core.errors import Place, input_error
from imbgate.core.names import normalise
from imbgate.core.table import Table
from imbgate.core.wording import quoted
from imbgate.dataset.classes import largest_first
from imbgate.dataset.rows import Rows, gather

MAX_VALUES = 500
BLANK = "(blank)"

_FEW_NUMBERS = 12  # a numeric column with more values is cut into ranges
_MOST_RANGES = 5
_DAY = 86_400


class Slicing(NamedTuple):
    values: list[str]
    indexes: Callable[[Table], Ints]  # each row's index into the values

    def divide(self, rows: Rows) -> list[Rows]:
        """The rows of each value."""
        indexes = self.indexes(rows.table).astype(np.int16)  # which NumPy sorts in linear time
        ends = np.cumsum(np.bincount(indexes, minlength=len(self.values)))
        return [rows.take(part) for part in np.split(np.argsort(indexes, kind="stable"), ends[:-1])]


def slicing_of(
    column: str, batches: Batches[Rows], is_dates: bool, min_positives: int, place: Place
) -> Slicing:
    if batches.map(lambda rows: rows.table.is_text(column)).first():
        return _by_text(column, batches, place)
    return _by_number(column, batches, min_positives, is_dates)


def _by_text(name: str, batches: Batches[Rows], place: Place) -> Slicing:
    def spellings_of(counts: Counter[str]) -> dict[str, str]:
        spellings: dict[str, str] = {}
        for level in largest_first(counts):
            spellings.setdefault(normalise(level or BLANK), level or BLANK)
            if len(spellings) > MAX_VALUES:
                cause = f"{quoted(name)} has over {MAX_VALUES} values to slice by"
                raise input_error(place, cause, "Slice by a coarser column.")
        return spellings

    def counted(rows: Rows) -> Counter[str]:
        counts = rows.table.text(name).counts()
        spellings_of(counts)  # refuses at the first batch that shows too many
        return counts

    counts = batches.total(counted)
    spellings = spellings_of(counts)
    if len(spellings) > 0.9 * counts.total():
        cause = f"{quoted(name)} identifies the rows, and its values would be printed in the report"
        raise input_error(place, cause, "Slice by a coarser column.")
    index = {key: number for number, key in enumerate(spellings)}

    def indexes(table: Table) -> Ints:
        return table.text(name).lookup(lambda level: index.get(normalise(level or BLANK), 0))

    return Slicing(list(spellings.values()), indexes)


def _by_number(name: str, batches: Batches[Rows], min_positives: int, is_dates: bool) -> Slicing:
    def known(values: Floats) -> Floats:
        return values[np.isfinite(values)]

    def shown(number: float) -> str:
        if is_dates:
            return str(np.datetime_as_string(np.datetime64(int(number), "s"), "auto"))
        return f"{number:.12g}"

    lowest = batches.collect(lambda rows: np.unique(known(rows.table.numbers(name)))[: _FEW_NUMBERS + 1])
    numbers = np.unique(np.concatenate(lowest))
    if len(numbers) <= _FEW_NUMBERS:
        edges, values = numbers[1:], list(map(shown, numbers)) or ["any number"]
    else:
        rare = known(gather(batches.map(Rows.positives), [name]).rows.table.numbers(name))
        unit = _DAY if is_dates else 1
        edges = _range_edges(rare / unit, min_positives) * unit
        ends = list(map(shown, edges))
        between = [f"{low} to under {high}" for low, high in pairwise(ends)]
        values = [f"under {ends[0]}", *between, f"{ends[-1]} or more"] if ends else ["any number"]

    def indexes(table: Table) -> Ints:
        column = table.numbers(name)
        return np.where(np.isnan(column), len(values), np.searchsorted(edges, column, "right"))

    return Slicing([*values, BLANK], indexes)


def _range_edges(rare: Floats, min_positives: int) -> Floats:
    """Round numbers that share out the positive rows evenly, so that each range can be judged."""
    if not len(rare):
        return rare
    ranges = min(max(2 * len(rare) // (3 * min_positives), 2), _MOST_RANGES)
    edges = np.quantile(rare, np.arange(1, ranges) / ranges, method="higher")
    # A value that fills a range by itself, as 0 often does, must not swallow the values above it.
    heavy = [edge for edge in edges if ranges * np.count_nonzero(rare == edge) >= len(rare)]
    above = [rare[rare > edge].min() for edge in heavy if edge < rare.max()]
    lower_quartile, upper_quartile = np.quantile(rare, [0.25, 0.75])
    decimals = min(2 - int(np.ceil(np.log10(upper_quartile - lower_quartile or 1))), 100)
    rounded = np.setdiff1d(edges, heavy).round(decimals)
    return np.unique([*rounded, *heavy, *above])
