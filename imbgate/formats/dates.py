"""Dates in their usual spellings. The order of day and month is proved by the column, never guessed."""

import re
from collections.abc import Iterable
from datetime import date
from functools import lru_cache

ORDERS = {"day_first": "dmy", "month_first": "mdy", "year_first": "ymd"}
ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(:\d\d)?)?)?")
SORTED_DIGITS = re.compile(r"(19|20)\d\d(0\d|1[0-2])\d\d")  # 20240131
YEARLESS = re.compile(r"[0-3]?\d\.(0[1-9]|1[0-2])")

_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:size]: str(number) for number, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)}
_NOISE = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b")
_CLOCK = re.compile(
    r"(?:[t ,:]+(?P<clock>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?)|t(?P<digits>\d{6}))"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)? ?(?:(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?$"
)
_CENTURY_TURN = 50  # a two-digit year from here up is in the 1900s
_EPOCH = date(1970, 1, 1).toordinal()


def seconds(cell: str, order: str) -> float | None:
    """Since 1970 in UTC, or None if the cell is no date in this order."""
    text = cell.strip().lower()
    time: float | None = 0.0
    if clock := _CLOCK.search(text):
        text, time = text[: clock.start()], _seconds_from_midnight(clock)
    day = _day(text, order) if len(text) < 40 else None
    if day is None or time is None:
        return None
    return 86_400 * day + time


def _seconds_from_midnight(clock: re.Match[str]) -> float | None:
    """In UTC, so it can be negative or over a day."""
    fields = clock["clock"].split(":") if clock["clock"] else re.findall("..", clock["digits"])
    hour, minute, second = map(float, [*fields, "0"][:3])
    if hour > 24 or minute > 59 or second >= 61:
        return None
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "pm" else 0)
    minutes_ahead = 60 * int(clock["hours"] or 0) + int(clock["minutes"] or 0)
    if clock["sign"] == "-":
        minutes_ahead = -minutes_ahead
    return 60 * (60 * hour + minute - minutes_ahead) + second


def zone(cell: str) -> str | None:
    """The offset from UTC that a time states, as in "UTC+09:00"."""
    text = cell.strip().lower()
    clock = _CLOCK.search(text)
    if clock and clock["sign"]:
        return f"UTC{clock['sign']}{clock['hours']}:{clock['minutes'] or '00'}"
    return "UTC" if clock and text.endswith(("z", "utc", "gmt")) else None


@lru_cache(2**16)
def _day(text: str, order: str) -> int | None:
    """Since 1970."""
    text = _NOISE.sub("", text)
    if not re.fullmatch(r"[a-z0-9 ,./-]+", text):
        return None
    parts = re.findall(r"\d+|[a-z]+", text)
    if len(parts) == 1 and len(parts[0]) in (7, 8):
        parts = _split_digits(parts[0].zfill(8))
    fields = _field_order(parts, order)
    if fields is None:
        return None
    found = dict(zip(fields, parts, strict=True))
    try:
        year = int(found["y"])
        if len(found["y"]) == 2:
            year += 1900 if year >= _CENTURY_TURN else 2000
        elif not 1800 <= year <= 2200:
            return None
        month = int(_MONTH.get(found["m"], found["m"]))
        return date(year, month, int(found.get("d", 1))).toordinal() - _EPOCH
    except ValueError:
        return None


def _split_digits(digits: str) -> list[str]:
    """20240131 or 31012024."""
    if digits[:2] in ("19", "20") and digits[4:6] <= "12":
        return [digits[:4], digits[4:6], digits[6:]]
    return [digits[:2], digits[2:4], digits[4:]]


def _field_order(parts: list[str], order: str) -> str | None:
    """As in "dmy". What the parts show for themselves comes before the column's order."""
    if len(parts) not in (2, 3):
        return None
    starts_with_year = len(parts[0]) == 4 and parts[0].isdigit()
    month_names = [index for index, part in enumerate(parts) if part in _MONTH]
    if len(parts) == 2:  # a month, whose year must be unmistakable
        if not month_names and max(map(len, parts)) < 4:
            return None
        return "ym" if starts_with_year else "my"
    if starts_with_year:
        return "ymd"
    if not month_names:
        return ORDERS[order]
    if month_names == [0]:
        return "mdy"
    return "ymd" if order == "year_first" and len(parts[2]) < 4 else "dmy"


def is_date(cell: str) -> bool:
    return any(seconds(cell, order) is not None for order in ORDERS)


def possible_orders(cells: Iterable[str]) -> list[str]:
    """The orders that fit every date in a column. Of orders that read it alike, only the first."""
    orders, differ = list(ORDERS), False
    for cell in cells:
        readings = {order: time for order in orders if (time := seconds(cell, order)) is not None}
        if re.search("[A-Za-z]{3}", cell.partition(":")[0]) and "day_first" in readings:
            readings.pop("year_first", None)  # 04-Nov-22 is a standard, with the day first
        if readings:
            orders = list(readings)
        if len(set(readings.values())) > 1:
            differ = True
        if len(orders) == 1:
            break
    return orders if differ else orders[:1]
