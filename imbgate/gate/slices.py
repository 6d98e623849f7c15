"""The gated method on each value of a column."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from imbgate.arrays import Floats, Ints
from imbgate.data.table import Column, Text
from imbgate.errors import unusable
from imbgate.gate.checks import Checker
from imbgate.result import Check, Slice
from imbgate.scored import Rows, Scored, gather, tally_each
from imbgate.stats.metrics import Limit
from imbgate.text import count, fold, quoted

MAX_VALUES = 500
BLANK = "(blank)"

_FEW_NUMBERS = 12  # a numeric column with more values is cut into ranges
_MOST_RANGES = 5

Division = tuple[list[str], Callable[[Column], Ints]]


def judge(
    name: str, written: str | int, scored: Scored, checker: Checker, group: str | None
) -> tuple[list[Slice], list[Check]]:
    spec = checker.spec
    values, place_of = _division(name, written, scored, checker)

    def divide(rows: Rows) -> list[Rows]:
        places = place_of(rows.table[name]).astype(np.int16)
        ends = np.cumsum(np.bincount(places, minlength=len(values)))
        return [rows.take(part) for part in np.split(np.argsort(places, kind="stable"), ends[:-1])]

    floors = [Limit(metric, value, is_floor=True) for metric, value in spec.slices[written].floors.items()]
    slices, checks = [], []
    for value, tally in zip(values, tally_each(scored, divide, spec, group), strict=True):
        if not tally.confusion.rows:
            continue
        estimates, positives = checker.estimates(tally), tally.confusion.positives
        judged, own = positives >= spec.gate.min_positives, []
        for limit in floors:
            check = checker.limit(limit, tally, estimates[limit.metric], ("slices", written, "floors"))
            if not judged:
                reason = f"{limit.metric} was not judged: {count(positives, checker.noun)}, and a verdict needs {spec.gate.min_positives}"
                check = Check(check.id, None, reason, line=check.line)
            own.append(
                replace(
                    check,
                    id=f"slice.{name}={value}.{limit.metric}",
                    message=f"where {quoted(name)} is {quoted(value)}, {check.message}",
                )
            )
        passed = all(check.passed for check in own) if judged and floors else None
        slices.append(Slice(value, passed, judged, tally.confusion, estimates))
        checks += own
    if floors and not any(found.judged for found in slices):
        message = f"no value of {quoted(name)} has the {count(spec.gate.min_positives, checker.noun)} that a verdict needs, so its floors checked nothing"
        checks.append(Check(f"slice.{name}", False, message, line=spec.at("slices", written).line))

    metric = floors[0].metric if floors else "recall"
    slices.sort(
        key=lambda found: (
            not found.judged,
            found.passed is not False,
            found.metrics[metric].value or 0,
            found.value,
        )
    )
    return slices, checks


def _division(name: str, written: str | int, scored: Scored, checker: Checker) -> Division:
    """The names of a column's slices, and the way to find each row's."""
    spec = checker.spec

    def distinct(rows: Rows) -> Counter[str] | Floats:
        column = rows.table[name]
        if isinstance(column, Text):
            counts = column.counts()
            if len(counts) > 10 * MAX_VALUES:
                raise too_many
            return counts
        return np.unique(column[~np.isnan(column)])[: _FEW_NUMBERS + 1]

    too_many = unusable(
        spec.at("slices", written),
        f"{quoted(name)} has over {MAX_VALUES} values to slice by",
        "Slice by a coarser column.",
    )
    found = scored.rows.collect(distinct)
    if isinstance(found[0], Counter):
        spellings: dict[str, str] = {}
        for level, _ in sorted(sum(found, Counter()).items(), key=lambda item: (-item[1], item[0])):  # type: ignore[arg-type]
            spellings.setdefault(fold(level), level or BLANK)
        if len(spellings) > MAX_VALUES:
            raise too_many
        places = {key: index for index, key in enumerate(spellings)}

        def by_text(column: Column) -> Ints:
            assert isinstance(column, Text)
            return np.array([places.get(fold(level), 0) for level in column.levels], dtype=np.intp).take(
                column.codes
            )

        return list(spellings.values()), by_text

    numbers = np.unique(np.concatenate(found))  # type: ignore[arg-type]
    if len(numbers) <= _FEW_NUMBERS:
        edges, names = numbers[1:], [f"{number:.12g}" for number in numbers]
    else:
        rare = gather(scored.rows.map(Rows.rare), [name])[0].table.numbers(name)
        edges = _range_edges(rare[~np.isnan(rare)], spec.gate.min_positives)
        shown = [f"{edge:.12g}" for edge in edges]
        names = (
            [
                f"under {shown[0]}",
                *(f"{low} to under {high}" for low, high in pairwise(shown)),
                f"{shown[-1]} or more",
            ]
            if shown
            else ["any number"]
        )

    def by_number(column: Column) -> Ints:
        assert not isinstance(column, Text)
        return np.where(np.isnan(column), len(names), np.searchsorted(edges, column, "right"))

    return [*names, BLANK], by_number


def _range_edges(rare: Floats, min_positives: int) -> Floats:
    """Round numbers that share out the positive rows evenly, so that each range can be judged."""
    if not len(rare):
        return rare
    ranges = min(max(2 * len(rare) // (3 * min_positives), 2), _MOST_RANGES)
    edges = np.quantile(rare, np.arange(1, ranges) / ranges, method="higher")
    spread = np.subtract(*np.quantile(rare, [0.75, 0.25])) or abs(edges[0]) or 1
    return np.unique(edges.round(min(2 - int(np.ceil(np.log10(spread))), 100)))
