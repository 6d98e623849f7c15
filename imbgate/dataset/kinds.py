"""What kind of column a sample of cells makes."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from imbgate.core.wording import tidy
from imbgate.formats import dates
from imbgate.formats.cells import parse_number

_LONG_ID = re.compile(r"[0-9]{16,}")  # more digits than a float holds
_FILLER = re.compile(r"\W+|#[A-Z/0]+[!?]?")  # a dash or a spreadsheet's error stands where a number should
# A column with this few values, and words in more than a stray cell or two, is a scale such as 0, 1, 2, 3+.
_SCALE_LEVELS, _SCALE_WORDS, _SCALE_SHARE = 12, 5, 0.02


@dataclass(frozen=True)
class Numbers:
    decimal: str | None  # None while nothing shows what "1,234" would mean
    plain: bool  # DuckDB can parse the cells, which is far quicker than Python


@dataclass(frozen=True)
class Times:
    order: str
    plain: bool


@dataclass(frozen=True)
class Words:
    dates: bool = False


Kind = Numbers | Times | Words


class Survey(NamedTuple):
    numeric: bool
    dates: bool
    marks: dict[str, str]  # each decimal mark that the cells prove, with a cell that does
    odd: list[str]  # numbers that are ambiguous, or more than digits and a mark
    all_ambiguous: bool  # every number is like "1,234"

    @classmethod
    def of(cls, cells: Counter[str], blanks: frozenset[str]) -> Survey:
        numbers, words, marks, odd, ambiguous = Counter[str](), Counter[str](), {}, [], 0
        for raw, times in cells.items():
            cell = raw.strip()
            if cell.casefold() in blanks:
                continue
            number = parse_number(cell, None) or parse_number(tidy(cell), None)
            (numbers if number else words)[cell] += times
            if number and number.mark:
                marks[number.mark] = cell
            if number and (not number.plain or cell != tidy(cell)):
                odd.append(cell)
                ambiguous += times * (number.value is None and "," in cell)
        dated = sum(dates.is_date(cell) for cell in list(words)[:50]) > min(len(words), 50) / 2
        dated = dated and words.total() > numbers.total()
        numeric = not dated and _is_numeric(numbers, words)
        return cls(numeric, dated, marks, odd, 0 < ambiguous == numbers.total())

    def kind(self, decimal: str | None, usual: str | None) -> Kind:
        """The spec's decimal mark comes first, then the column's own, then the file's usual one."""
        if not self.numeric:
            return Words(self.dates)
        if not decimal and len(self.marks) < 2:
            decimal = next(iter(self.marks), usual)
        odd = (parse_number(cell, decimal) for cell in self.odd)
        return Numbers(
            decimal, set(self.marks) <= {decimal} and all(number and number.plain for number in odd)
        )


def _is_numeric(numbers: Counter[str], words: Counter[str]) -> bool:
    if not numbers:
        return not words
    if (
        2 * sum(times for cell, times in numbers.items() if len(cell) > 15 and _LONG_ID.fullmatch(cell))
        > numbers.total()
    ):
        return False
    words = Counter({cell: times for cell, times in words.items() if not _FILLER.fullmatch(cell)})
    if len(numbers) + len(words) <= _SCALE_LEVELS:
        return words.total() < min(max(_SCALE_WORDS, _SCALE_SHARE * numbers.total()), numbers.total())
    return numbers.total() >= words.total() or len(numbers) > 4 * len(words)
