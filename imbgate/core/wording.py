"""Comparing names as people mean them, and writing names and numbers into sentences."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache

# No leading zeros: "010" is a code, and another class than "10".
_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]*)(\.[0-9]*|,0{1,2})?(e[+-]?[0-9]{1,2})?")
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_LONGEST_NAME = 80

YES, NO = ("1", "yes", "y", "t"), ("0", "no", "n", "f")


def tidy(cell: str) -> str:
    """A cell without the padding and quotes that exports put around it."""
    if cell.isascii() and cell[:1].isalnum() and cell[-1:].isalnum():  # as millions of identifiers are
        return cell
    quotes = "'\"" if cell[:1] in " \ufeff" else "'"  # a reader keeps double quotes that something precedes
    cell = unicodedata.normalize("NFC", cell).strip().strip("\0\ufeff")
    return cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in quotes else cell


@lru_cache(2**17)
def fold(name: str) -> str:
    """One key for all spellings of a name or a label: " Yes" and "yes", "1" and "1.0"."""
    name = " ".join(tidy(name).casefold().split())
    if name.isdigit() or not _NUMBER.fullmatch(name):
        return name
    number = Decimal(name.replace(",", "."))
    # Only whole numbers: 250.1 and 250.10 are two codes.
    return str(int(number)) if number == number.to_integral_value() else name


def fold_truth(name: str) -> str:
    """Like `fold`, but true is also 1 and false is also 0."""
    key = fold(name)
    return {"true": "1", "false": "0"}.get(key, key)


def printable(text: str) -> str:
    """Users' text on one line, without characters that a terminal or an XML parser would act on."""
    return _UNPRINTABLE.sub(" ", text)


def short(name: str) -> str:
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "..."


def quoted(name: object) -> str:
    return f'"{short(str(name))}"'


def listing(items: Iterable[str], most: int = 10, last: str = "and") -> str:
    names = list(items)
    if len(names) > most:
        names[most:] = [f"{len(names) - most:,} more"]
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def suggest(name: object, known: Iterable[str]) -> str:
    """A remedy for an unknown name: the nearest valid one, or else all of them."""
    from difflib import get_close_matches

    options = {fold(option): option for option in known}
    if close := get_close_matches(fold(str(name))[:_LONGEST_NAME], options, n=1):
        return f"Did you mean {quoted(options[close[0]])}?"
    return f"Choose from {listing(map(quoted, options.values()), most=20, last='or')}."


def positive_noun(label: str, positive: list[str]) -> str:
    """What to call a positive row: a "fraud row", whether the label or the class says "fraud"."""
    name = positive[0] if len(positive) == 1 else ""
    if fold_truth(name) in YES:
        name = (
            label
            if len(label) > 2 and not re.match(r"(?i)y_|column |label|target|class|outcome", label)
            else ""
        )
    elif fold_truth(name) in NO:  # "positive" would suggest the other class
        return f"{short(label)}={short(name)} row"
    return f"{short(name) if any(map(str.isalpha, name)) else 'positive'} row"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figure(value: float | None, beside: float | None = None) -> str:
    """Three decimals, or as many as it takes to tell the value from `beside`, or else from 0 and 1."""
    if value is None:
        return "undefined"
    apart = [other for other in (beside, 0, 1) if other is not None and abs(value - other) > 1e-12]
    digits = 3
    while digits < 12 and any(round(value, digits) == round(other, digits) for other in apart):
        digits += 1
    return f"{value:.{digits}f}"


def limit_figure(limit: float) -> str:
    """A limit as the user gave it, with at least two decimals."""
    return f"{limit:.2f}" if round(limit, 2) == limit else f"{limit:.12g}"


def percent(share: float) -> str:
    return f"{share:.{1 if share in (0, 1) or 0.002 <= share <= 0.998 else 3}%}"
