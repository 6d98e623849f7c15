"""What a cell means: a blank, or a number in one of its spellings."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Floats
from imbgate.core.names import normalise, tidy
from imbgate.core.table import TextColumn

BLANK_LABELS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "?"})
BLANK_NUMBERS = BLANK_LABELS | {"none"}  # as a label, "None" is a class

_OTHER_MARK = {".": ",", ",": "."}
_PLAIN = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?")
_AMBIGUOUS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_FORMATTED = re.compile(
    r"(?P<sign>[+-]?)(?:[A-Z]{0,2}[$€£¥₹] ?)?(?P<digits>[+-]?[0-9.,][0-9.,' eE+-]*?) ?(?P<unit>[$€£¥₹%]?)"
)
_TRAILING_MINUS = re.compile(r"[0-9][0-9.,' ]*[.,][0-9]+-")  # only with a mark, as "2-" may be a grade
_GROUPED = re.compile(
    r"[+-]?[1-9][0-9]{0,2}(?P<gap>[., '])(?:[0-9]{2,3}(?P=gap))*[0-9]{3}(?:(?!(?P=gap))(?P<mark>[.,])[0-9]+)?"
)


class Number(NamedTuple):
    value: float | None  # None if it depends on a decimal mark that is not known
    mark: str | None  # the decimal mark that the cell proves
    plain: bool  # it is only digits and the decimal mark


def parse_number(cell: str, decimal: str | None) -> Number | None:
    """Read "12,5", "1.234,5", "$1,200", "(3.50)" or "45%". None if the cell is no number."""
    if _PLAIN.fullmatch(cell):
        return _plain_number(cell, decimal)
    if cell.lstrip("+-").lower() in ("inf", "infinity"):
        return Number(float(cell), None, plain=True)

    cell = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("’", "'")
    if cell.startswith("(") and cell.endswith(")"):  # as accountants write a loss
        cell = f"-{cell[1:-1]}"
    elif _TRAILING_MINUS.fullmatch(cell):
        cell = f"-{cell[:-1]}"
    formatted = _FORMATTED.fullmatch(cell)
    if not formatted:
        return None
    digits, mark = formatted["sign"] + formatted["digits"], None
    if not _PLAIN.fullmatch(digits):
        if not (grouped := _GROUPED.fullmatch(digits)):
            return None
        mark = grouped["mark"] or _OTHER_MARK.get(grouped["gap"])
        digits = digits.replace(grouped["gap"], "")
    number = _plain_number(digits, decimal)
    value = number.value
    if value is not None and formatted["unit"] == "%":
        value = float(f"{value / 100:.15g}")  # so that 12.3% is the float 0.123
    return Number(value, mark or number.mark, plain=False)


def _plain_number(cell: str, decimal: str | None) -> Number:
    mark = next((mark for mark in ".," if mark in cell), None)
    value = float(cell.replace(",", "."))
    if mark is None or not _AMBIGUOUS.fullmatch(cell):
        return Number(value, mark, plain=True)
    if mark == decimal:
        return Number(value, None, plain=True)
    if decimal is None:
        return Number(None, None, plain=False)
    return Number(float(cell.replace(mark, "")), None, plain=False)  # the mark separates thousands


def as_numbers(text: TextColumn) -> Floats:
    """Numbers that are held as text. Any other cell is a blank."""
    numbers = [parse_number(level, ".") for level in text.levels]
    values = [number.value if number else np.nan for number in numbers]
    return np.array(values, dtype=np.float64)[text.codes]


def is_blank(cell: str) -> bool:
    return tidy(cell).casefold() in BLANK_NUMBERS


def is_number(cell: str) -> bool:
    return parse_number(tidy(cell), None) is not None


def blank_labels(positive: Iterable[str] | None) -> frozenset[str]:
    """A spelling of a blank is a class if the spec names it as the positive one."""
    return BLANK_LABELS - set(map(normalise, positive or ())) | {""}
