"""Dates in their usual spellings. The order of day and month is proved by the column, never guessed."""

from imbgate.data.part import Part
from imbgate.data.sql import literal

# The numeric spellings that each order adds to those that can be read only one way.
ORDERS = {
    "day_first": ("%d-%m-%Y", "%d-%m-%y"),
    "month_first": ("%m-%d-%Y", "%m-%d-%y"),
    "year_first": (None, "%y-%m-%d"),
}
_NAMED = [f"{day} {year}" for year in ("%y", "%Y") for day in ("%d %b", "%d %B", "%b %d", "%B %d")]
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")


def seconds(cell: str, order: str) -> str:
    """SQL for a text cell as seconds since 1970, or NULL."""
    text = f"trim({cell})"
    dashed = rf"regexp_replace({text}, '^(\d+)[./-](\d+)[./-](\d+)[T, ]*', '\1-\2-\3 ')"
    spaced = rf"regexp_replace({text}, '[-,. ]+(\D|\d+$|\d+[-, ]|\d+:)', ' \1', 'g')"

    def parse(source: str, *days: str | None) -> str:
        formats = [literal(day + clock) for day in days if day for clock in _CLOCKS]
        return f"epoch(try_strptime(trim({source}), [{', '.join(formats)}]))" if formats else "NULL"

    long_year, short_year = ORDERS[order]
    return rf"""CASE
        WHEN regexp_matches({text}, '^\d{{4}}-\d\d$') THEN {parse(text, "%Y-%m")}
        WHEN regexp_matches({text}, '^\d{{4}}[./-]') THEN
            coalesce(epoch(try_cast({text} AS TIMESTAMPTZ)), {parse(dashed, "%Y-%m-%d")})
        WHEN regexp_matches({text}, '^\d+[./-]\d+[./-]\d{{4}}') THEN {parse(dashed, long_year)}
        WHEN regexp_matches({text}, '^\d+[./-]\d+[./-]') THEN {parse(dashed, short_year)}
        ELSE {parse(spaced, *_NAMED)} END"""


def possible_orders(columns: list[tuple[Part, int]]) -> list[str]:
    """The orders that read the most cells of a column. Orders that read it alike count once."""
    totals = dict.fromkeys(ORDERS, (0, 0))
    for part, index in columns:
        cell = f"c{index}::VARCHAR"
        sums = (
            f"count({seconds(cell, order)}), bit_xor(hash({cell}, {seconds(cell, order)}))"
            for order in ORDERS
        )
        doubtful = rf"WHERE regexp_matches({cell}, '^\s*\d\d?[./-]\d')"
        (batch,) = part.select(", ".join(sums), doubtful, utc=True)
        found = [column[0].as_py() or 0 for column in batch.columns]
        for order, parsed, digest in zip(ORDERS, found[::2], found[1::2], strict=True):
            totals[order] = (totals[order][0] + parsed, totals[order][1] + digest)
    most = max(parsed for parsed, _ in totals.values())
    return sorted({digest: order for order, (parsed, digest) in totals.items() if parsed == most}.values())
