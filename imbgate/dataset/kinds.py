"""The kinds of column, and which one a sample of cells suggests."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from imbgate.core.names import tidy
from imbgate.formats import dates
from imbgate.formats.cells import parse_number

_LONG_ID = re.compile(r"[0-9]{16,}")  # more digits than a float holds
_FILLER = re.compile(r"\W+|#[A-Z/0]+[!?]?")  # a dash or a spreadsheet's error stands where a number should
# A column with this few values, and words in more than a stray cell or two, is a scale such as 0, 1, 2, 3+.
_SCALE_LEVELS, _SCALE_WORDS, _SCALE_SHARE = 12, 5, 0.02


@dataclass(frozen=True)
class Numeric:
    decimal: str | None  # None while nothing shows what "1,234" would mean
    plain: bool  # DuckDB can parse the cells, which is far quicker than Python


@dataclass(frozen=True)
class Temporal:
    """Held as seconds since 1970."""

    order: str
    plain: bool


@dataclass(frozen=True)
class Categorical:
    looks_like_dates: bool = False


Kind = Numeric | Temporal | Categorical


class ColumnProfile(NamedTuple):
    is_numeric: bool
    is_dates: bool
    marks: dict[str, str]  # each decimal mark that the cells prove, with a cell that does
    formatted: list[str]  # numbers that are ambiguous, or more than digits and a mark
    all_ambiguous: bool  # every number is like "1,234"

    @classmethod
    def of(cls, cells: Counter[str], blanks: frozenset[str]) -> ColumnProfile:
        numbers, words = Counter[str](), Counter[str]()
        marks, formatted, ambiguous = {}, [], 0
        for raw, times in cells.items():
            cell = raw.strip()
            if cell.casefold() in blanks:
                continue
            number = parse_number(cell, None) or parse_number(tidy(cell), None)
            if number is None:
                words[cell] += times
                continue
            numbers[cell] += times
            if number.mark:
                marks[number.mark] = cell
            if not number.plain or cell != tidy(cell):
                formatted.append(cell)
            if number.value is None and "," in cell:
                ambiguous += times
        is_dates = words.total() > numbers.total() and _mostly_dates(list(words)[:50])
        is_numeric = not is_dates and _is_numeric(numbers, words)
        return cls(is_numeric, is_dates, marks, formatted, 0 < ambiguous == numbers.total())

    def is_plain(self, decimal: str | None) -> bool:
        """Whether every number is just digits and this decimal mark."""
        numbers = (parse_number(cell, decimal) for cell in self.formatted)
        return set(self.marks) <= {decimal} and all(number and number.plain for number in numbers)


def _mostly_dates(words: list[str]) -> bool:
    return 2 * sum(map(dates.is_date, words)) > len(words)


def _is_numeric(numbers: Counter[str], words: Counter[str]) -> bool:
    if not numbers:
        return not words
    long_ids = sum(times for cell, times in numbers.items() if len(cell) > 15 and _LONG_ID.fullmatch(cell))
    if 2 * long_ids > numbers.total():
        return False
    words = Counter({cell: times for cell, times in words.items() if not _FILLER.fullmatch(cell)})
    if len(numbers) + len(words) <= _SCALE_LEVELS:
        enough_for_a_scale = max(_SCALE_WORDS, _SCALE_SHARE * numbers.total())
        return words.total() < min(enough_for_a_scale, numbers.total())
    return numbers.total() >= words.total() or len(numbers) > 4 * len(words)
