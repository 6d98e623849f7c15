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
    r"(?:[t ,:]+(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?|t(\d\d)(\d\d)(\d\d))"
    r" ?([ap]m)? ?(?:z|utc|gmt)? ?(?:([+-])(\d\d):?(\d\d)?)?$"
)
_CENTURY_TURN = 50  # a two-digit year from here up is in the 1900s
_EPOCH = date(1970, 1, 1).toordinal()


def seconds(cell: str, order: str) -> float | None:
    """Since 1970 in UTC, or None if the cell is no date in this order."""
    text, time = cell.strip().lower(), 0.0
    if clock := _CLOCK.search(text):
        hour, minute, second = (float(clock[at] or clock[at + 3] or 0) for at in (1, 2, 3))
        if hour > 24 or minute > 59 or second >= 61:
            return None
        if clock[7]:
            hour = hour % 12 + 12 * (clock[7] == "pm")
        ahead = (60 * int(clock[9] or 0) + int(clock[10] or 0)) * (-1 if clock[8] == "-" else 1)
        text, time = text[: clock.start()], 60 * (60 * hour + minute - ahead) + second
    day = _day(text, order) if len(text) < 40 else None
    return None if day is None else 86_400 * day + time


def zone(cell: str) -> str | None:
    """The offset from UTC that a time states, as in "UTC+09:00"."""
    text = cell.strip().lower()
    if (clock := _CLOCK.search(text)) and clock[8]:
        return f"UTC{clock[8]}{clock[9]}:{clock[10] or '00'}"
    return "UTC" if clock and text.endswith(("z", "utc", "gmt")) else None


@lru_cache(2**16)
def _day(text: str, order: str) -> int | None:
    text = _NOISE.sub("", text)
    if not re.fullmatch(r"[a-z0-9 ,./-]+", text):
        return None
    parts, fields = re.findall(r"\d+|[a-z]+", text), ORDERS[order]
    if len(parts) == 1 and len(parts[0]) in (7, 8):
        digits = parts[0].zfill(8)
        year_first = digits[:2] in ("19", "20") and digits[4:6] <= "12"
        parts = [digits[:4], digits[4:6], digits[6:]] if year_first else [digits[:2], digits[2:4], digits[4:]]
    named = [index for index, part in enumerate(parts) if part in _MONTH]
    if len(parts) == 2:  # a month, whose year must be unmistakable
        fields = "ym" if len(parts[0]) == 4 and parts[0].isdigit() else "my"
        if not named and max(map(len, parts)) < 4:
            return None
    elif len(parts) != 3:
        return None
    elif len(parts[0]) == 4 and parts[0].isdigit():
        fields = "ymd"
    elif named:
        fields = "mdy" if named == [0] else "ymd" if order == "year_first" and len(parts[2]) < 4 else "dmy"
    found = dict(zip(fields, parts, strict=True))
    try:
        year = int(found["y"])
        if len(found["y"]) == 2:
            year += 1900 if year >= _CENTURY_TURN else 2000
        elif not 1800 <= year <= 2200:
            return None
        return (
            date(year, int(_MONTH.get(found["m"], found["m"])), int(found.get("d", 1))).toordinal() - _EPOCH
        )
    except ValueError:
        return None


def is_date(cell: str) -> bool:
    return any(seconds(cell, order) is not None for order in ORDERS)


def possible_orders(cells: Iterable[str]) -> list[str]:
    """The orders that fit every date in a column. Of orders that read it alike, only the first."""
    orders, differ = list(ORDERS), False
    for cell in cells:
        readings = {order: time for order in orders if (time := seconds(cell, order)) is not None}
        if re.search("[A-Za-z]{3}", cell.partition(":")[0]) and "day_first" in readings:
            readings.pop("year_first", None)  # 04-Nov-22 is a standard, with the day first
        orders, differ = list(readings) or orders, differ or len(set(readings.values())) > 1
        if len(orders) == 1:
            break
    return orders if differ else orders[:1]
