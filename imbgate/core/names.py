"""Comparing names and cells as people mean them."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

YES, NO = ("1", "yes", "y", "t"), ("0", "no", "n", "f")  # as `normalise_class` spells them

GATE_NAME = re.compile(r"[A-Za-z0-9_-]{1,60}")  # it is also the name of a folder

# No leading zeros: "010" is a code, and another class than "10".
_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]*)(\.[0-9]*|,0{1,2})?(e[+-]?[0-9]{1,2})?")


def tidy(cell: str) -> str:
    """A cell without the padding and quotes that exports put around it."""
    if cell.isascii() and cell[:1].isalnum() and cell[-1:].isalnum():  # as millions of identifiers are
        return cell
    quotes = "'\"" if cell[:1] in " \ufeff" else "'"  # a reader keeps double quotes that something precedes
    cell = unicodedata.normalize("NFC", cell).strip().strip("\0\ufeff")
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] and cell[0] in quotes
    return cell[1:-1] if is_quoted else cell


@lru_cache(2**17)
def normalise(name: str) -> str:
    """One key for all spellings of a name or a label: " Yes" and "yes", "1" and "1.0"."""
    name = " ".join(tidy(name).casefold().split())
    if name.isdigit() or not _NUMBER.fullmatch(name):
        return name
    number = Decimal(name.replace(",", "."))
    # Only whole numbers: 250.1 and 250.10 are two codes.
    return str(int(number)) if number == number.to_integral_value() else name


def normalise_class(name: str) -> str:
    """Like `normalise`, but true is also 1 and false is also 0."""
    key = normalise(name)
    return {"true": "1", "false": "0"}.get(key, key)


def at_position(names: list[str], position: int) -> str | None:
    """1 is the first name and -1 the last."""
    if not 0 < abs(position) <= len(names):
        return None
    return names[position - 1] if position > 0 else names[position]
