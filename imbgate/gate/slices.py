"""The gated method on each value of a column."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Floats, Ints
from imbgate.core.errors import Place, unusable
from imbgate.core.table import Table
from imbgate.core.wording import count, fold, quoted
from imbgate.dataset.classes import largest_first
from imbgate.dataset.roles import Roles
from imbgate.dataset.scored import Rows, Scored, gather, tally_each
from imbgate.gate.checks import Checker
from imbgate.result.record import Check, Estimate, Slice
from imbgate.stats.metrics import Limit
from imbgate.stats.tally import Tally

MAX_VALUES = 500
BLANK = "(blank)"

_FEW_NUMBERS = 12  # a numeric column with more values is cut into ranges
_MOST_RANGES = 5
_DAY = 86_400


class Division(NamedTuple):
    values: list[str]
    places: Callable[[Table], Ints]  # each row's index into the values


def judge(name: str, scored: Scored, roles: Roles, checker: Checker) -> tuple[list[Slice], list[Check]]:
    spec, written = checker.spec, roles.slices[name]
    needed, place = spec.gate.min_positives, spec.at("slices", written)
    if scored.rows.map(lambda rows: rows.table.is_text(name)).first():
        values, places_of = _by_text(name, scored, place)
    else:
        values, places_of = _by_number(name, scored, needed, name in roles.dated)

    def divide(rows: Rows) -> list[Rows]:
        places = places_of(rows.table).astype(np.int16)
        ends = np.cumsum(np.bincount(places, minlength=len(values)))
        return [rows.take(part) for part in np.split(np.argsort(places, kind="stable"), ends[:-1])]

    def check(value: str, limit: Limit, tally: Tally, estimate: Estimate) -> Check:
        found = checker.limit(limit, tally, estimate, ("slices", written, "floors"))
        if (positives := tally.confusion.positives) < needed:
            reason = f"{count(positives, checker.noun)}, and a verdict needs {needed}"
            found = Check("", None, f"{limit.metric} was not judged: {reason}", line=found.line)
        message = f"where {quoted(name)} is {quoted(value)}, {found.message}"
        return replace(found, id=f"slice.{name}={value}.{limit.metric}", message=message)

    floors = [Limit(metric, value, is_floor=True) for metric, value in spec.slices[written].floors.items()]
    judged: list[tuple[Slice, list[Check]]] = []
    for value, tally in zip(values, tally_each(scored, divide, spec, roles.group), strict=True):
        if tally.confusion.rows:
            estimates, enough = checker.estimates(tally), tally.confusion.positives >= needed
            own = [check(value, limit, tally, estimates[limit.metric]) for limit in floors]
            passed = all(each.passed for each in own) if enough and floors else None
            judged.append((Slice(value, passed, enough, tally.confusion, estimates), own))

    def rank(found: Slice) -> tuple[object, ...]:
        value = found.metrics[floors[0].metric if floors else "recall"].value
        return not found.judged, found.passed is not False, value or 0, found.value

    judged.sort(key=lambda pair: rank(pair[0]))
    slices, worst_first = [found for found, _ in judged], [each for _, own in judged for each in own]
    if floors and not any(found.judged for found in slices):
        message = (
            f"no value of {quoted(name)} has {count(needed, checker.noun)}, so its floors checked nothing"
        )
        worst_first.append(Check(f"slice.{name}", False, message, line=place.line))
    return slices, worst_first


def _by_text(name: str, scored: Scored, place: Place) -> Division:
    def spellings_of(counts: Counter[str]) -> dict[str, str]:
        spellings: dict[str, str] = {}
        for level in largest_first(counts):
            spellings.setdefault(fold(level or BLANK), level or BLANK)
            if len(spellings) > MAX_VALUES:
                cause = f"{quoted(name)} has over {MAX_VALUES} values to slice by"
                raise unusable(place, cause, "Slice by a coarser column.")
        return spellings

    def counted(rows: Rows) -> Counter[str]:
        counts = rows.table.text(name).counts()
        spellings_of(counts)  # refuses at the first batch that shows too many
        return counts

    counts = scored.rows.total(counted)
    spellings = spellings_of(counts)
    if len(spellings) > 0.9 * counts.total():
        cause = f"{quoted(name)} identifies the rows, and its values would be printed in the report"
        raise unusable(place, cause, "Slice by a coarser column.")
    index = {key: number for number, key in enumerate(spellings)}

    def places(table: Table) -> Ints:
        column = table.text(name)
        return np.array([index.get(fold(level or BLANK), 0) for level in column.levels], dtype=np.intp).take(
            column.codes
        )

    return Division(list(spellings.values()), places)


def _by_number(name: str, scored: Scored, min_positives: int, dated: bool) -> Division:
    def known(values: Floats) -> Floats:
        return values[np.isfinite(values)]

    def shown(number: float) -> str:
        return (
            str(np.datetime_as_string(np.datetime64(int(number), "s"), "auto")) if dated else f"{number:.12g}"
        )

    lowest = scored.rows.collect(lambda rows: np.unique(known(rows.table.numbers(name)))[: _FEW_NUMBERS + 1])
    numbers = np.unique(np.concatenate(lowest))
    if len(numbers) <= _FEW_NUMBERS:
        edges, values = numbers[1:], list(map(shown, numbers)) or ["any number"]
    else:
        rare, unit = (
            known(gather(scored.rows.map(Rows.rare), [name])[0].table.numbers(name)),
            _DAY if dated else 1,
        )
        edges = _range_edges(rare / unit, min_positives) * unit
        ends = list(map(shown, edges))
        between = [f"{low} to under {high}" for low, high in pairwise(ends)]
        values = [f"under {ends[0]}", *between, f"{ends[-1]} or more"] if ends else ["any number"]

    def places(table: Table) -> Ints:
        column = table.numbers(name)
        return np.where(np.isnan(column), len(values), np.searchsorted(edges, column, "right"))

    return Division([*values, BLANK], places)


def _range_edges(rare: Floats, min_positives: int) -> Floats:
    """Round numbers that share out the positive rows evenly, so that each range can be judged."""
    if not len(rare):
        return rare
    ranges = min(max(2 * len(rare) // (3 * min_positives), 2), _MOST_RANGES)
    edges = np.quantile(rare, np.arange(1, ranges) / ranges, method="higher")
    # A value that fills a range by itself, as 0 often does, must not swallow the values above it.
    heavy = [edge for edge in edges if ranges * np.count_nonzero(rare == edge) >= len(rare)]
    above = [rare[rare > edge].min() for edge in heavy if edge < rare.max()]
    spread = np.subtract(*np.quantile(rare, [0.75, 0.25])) or 1
    rounded = np.setdiff1d(edges, heavy).round(min(2 - int(np.ceil(np.log10(spread))), 100))
    return np.unique([*rounded, *heavy, *above])
