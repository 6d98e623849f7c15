"""What a cell means, and what kind of column a set of cells makes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from imbgate.text import tidy

BLANK_LABELS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "?"})
BLANK_NUMBERS = BLANK_LABELS | {"none"}  # as a label, "None" is a class


def blank_labels(positive: set[str]) -> frozenset[str]:
    """A spelling of a blank is a class if the spec names it as the positive one."""
    return BLANK_LABELS - positive | {""}


_PLAIN = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?")
_AMBIGUOUS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_DRESSED = re.compile(
    r"(?P<sign>[+-]?)(?:[A-Z]{0,2}[$€£¥₹] ?)?(?P<digits>[+-]?[0-9.,][0-9.,' eE+-]*?) ?(?P<unit>[$€£¥₹%]?)"
)
_GROUPED = re.compile(
    r"[+-]?[1-9][0-9]{0,2}(?P<gap>[., '])(?:[0-9]{2,3}(?P=gap))*[0-9]{3}(?:(?!(?P=gap))(?P<mark>[.,])[0-9]+)?"
)
_LONG_ID = re.compile(r"[0-9]{16,}")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d{{4}}|\d\d)|\d{{4}}-(0[1-9]|1[0-2])"
    rf"|\d\d?[- ]{_MONTH}[-, ]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})([T, ]+\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
# A column with this few values, and words in more than a stray cell or two, is a scale such as 0, 1, 2, 3+.
_SCALE_LEVELS, _SCALE_WORDS, _SCALE_SHARE = 12, 5, 0.02


@dataclass(frozen=True)
class Numbers:
    decimal: str | None  # None while nothing shows what "1,234" would mean
    plain: bool = True  # DuckDB can parse the cells, which is far quicker than `parse_number`
    strict: bool = False  # the mark is a guess, which a cell with the other mark overturns


@dataclass(frozen=True)
class Words:
    dates: bool = False


@dataclass(frozen=True)
class Times:
    order: str


Kind = Numbers | Words | Times


class Number(NamedTuple):
    value: float | None  # None if it depends on a decimal mark that is not known
    mark: str | None  # the decimal mark that the cell proves
    plain: bool


def parse_number(cell: str, decimal: str | None) -> Number | None:
    """Read "12,5", "1.234,5", "$1,200", "(3.50)" or "45%". None if the cell is no number."""
    if _PLAIN.fullmatch(cell):
        mark = "." if "." in cell else "," if "," in cell else None
        if not _AMBIGUOUS.fullmatch(cell):
            return Number(float(cell.replace(",", ".")), mark, plain=True)
        if mark == decimal:
            return Number(float(cell.replace(",", ".")), None, plain=True)
        return Number(float(cell.replace(mark or "", "")) if decimal else None, None, plain=False)
    if cell.lstrip("+-").lower() in ("inf", "infinity"):
        return Number(float(cell), None, plain=True)

    cell = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("’", "'")
    dressed = _DRESSED.fullmatch(f"-{cell[1:-1]}" if cell[:1] + cell[-1:] == "()" else cell)
    if not dressed:
        return None
    digits, mark = dressed["sign"] + dressed["digits"], None
    if not _PLAIN.fullmatch(digits):
        if not (grouped := _GROUPED.fullmatch(digits)):
            return None
        mark = grouped["mark"] or {".": ",", ",": "."}.get(grouped["gap"])
        digits = digits.replace(grouped["gap"], "")
    number = parse_number(digits, decimal)
    assert number
    value = number.value
    if value is not None and dressed["unit"] == "%":
        value = float(f"{value / 100:.15g}")  # so that 12.3% is the float 0.123
    return Number(value, mark or number.mark, plain=False)


class Survey(NamedTuple):
    """What a sample of one column holds."""

    numeric: bool
    dates: bool
    marks: frozenset[str]
    odd: list[str]  # numbers that are ambiguous, or more than digits and a mark

    def kind(self, decimal: str | None, fallback: str | None) -> Kind:
        """The spec's decimal mark comes first, then the column's own, then the rest of the file's."""
        if not self.numeric:
            return Words(self.dates)
        guessed = not decimal and len(self.marks) < 2
        if guessed:
            decimal = next(iter(self.marks), fallback)
        odd = (parse_number(cell, decimal) for cell in self.odd)
        plain = self.marks <= {decimal} and all(number and number.plain for number in odd)
        return Numbers(decimal, plain, guessed)


def survey(cells: Counter[str], blanks: frozenset[str]) -> Survey:
    marks: set[str] = set()
    odd: list[str] = []
    numbers = words = dates = long_ids = levels = 0
    for raw, times in cells.items():
        cell = raw.strip()
        if cell.casefold() in blanks:
            continue
        levels += 1
        if number := parse_number(cell, None) or parse_number(tidy(cell), None):
            numbers += times
            long_ids += times * (len(cell) > 15 and bool(_LONG_ID.fullmatch(cell)))
            marks.update(number.mark or "")
            if not number.plain or cell != tidy(cell):
                odd.append(cell)
        else:
            words += times
            dates += times * bool(_DATE.fullmatch(cell))
    scale = levels <= _SCALE_LEVELS and words >= max(_SCALE_WORDS, _SCALE_SHARE * numbers)
    numeric = numbers >= words and not scale and 2 * long_ids <= numbers
    return Survey(numeric, 2 * dates > numbers + words, frozenset(marks), odd)


def is_number(cell: str) -> bool:
    return parse_number(tidy(cell), None) is not None


def shared_mark(surveys: Iterable[Survey]) -> str | None:
    """The one decimal mark that a file's numeric columns show, if they agree."""
    marks = {mark for found in surveys if found.numeric for mark in found.marks}
    return marks.pop() if len(marks) == 1 else None
