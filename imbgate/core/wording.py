"""Writing names and numbers into sentences."""

import json
import re
from collections.abc import Collection, Iterable

from imbgate.core.names import NO, YES, normalise, normalise_class

_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_GENERIC_LABEL = re.compile(r"(?i)y_|column |label|target|class|outcome")
_LONGEST_NAME = 80


def printable(text: str) -> str:
    """Users' text on one line, without characters that a terminal or an XML parser would act on."""
    return _UNPRINTABLE.sub(" ", text)


def short(name: str) -> str:
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "..."


def quoted(name: object) -> str:
    return f'"{short(str(name))}"'


def as_yaml(name: str) -> str:
    """In ASCII, which survives any shell's redirection. Quotes keep 1 from being a position."""
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_./-]*", name):
        return name
    return json.dumps(name, ensure_ascii=False).encode("ascii", "backslashreplace").decode()


def capitalised(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]


def listing(items: Iterable[str], most: int = 10, last: str = "and") -> str:
    names = list(items)
    if len(names) > most:
        names[most:] = [f"{len(names) - most:,} more"]
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def did_you_mean(name: object, known: Iterable[str]) -> str | None:
    """The nearest known name, as a question, if one is near."""
    from difflib import get_close_matches

    options = {normalise(option): option for option in known}
    close = get_close_matches(normalise(str(name))[:_LONGEST_NAME], options, n=1)
    return f"Did you mean {quoted(options[close[0]])}?" if close else None


def suggest(name: object, known: Collection[str]) -> str:
    """A remedy for an unknown name: the nearest valid one, or else all of them."""
    return did_you_mean(name, known) or f"Choose from {listing(map(quoted, known), most=20, last='or')}."


def positive_noun(label: str, positive: list[str]) -> str:
    """What to call a positive row: a "fraud row", whether the label or the class says "fraud"."""
    name = positive[0] if len(positive) == 1 else ""
    if normalise_class(name) in NO:  # "positive" would suggest the other class
        return f"{short(label)}={short(name)} row"
    if normalise_class(name) in YES:
        is_generic = len(label) <= 2 or _GENERIC_LABEL.match(label)
        name = "" if is_generic else label
    if not any(map(str.isalpha, name)):
        return "positive row"
    return f"{short(name)} row"


def amount(number: float) -> str:
    """A count, or a sum of weights or of money."""
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def count(number: float, noun: str, plural: str | None = None) -> str:
    shown = amount(number)
    return f"{shown} {noun if shown == '1' else plural or noun + 's'}"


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
    if share in (0, 1) or 0.002 <= share <= 0.998:
        return f"{share:.1%}"
    return f"{share:.3%}"
