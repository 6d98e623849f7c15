"""All that may have made the gate easier than the base run's: its settings, and the rows that it judges."""

from collections.abc import Iterator

from imbgate.core.names import normalise
from imbgate.core.wording import listing, percent, quoted
from imbgate.gate.measurement import Measurement
from imbgate.gate.settings import weakened
from imbgate.result.record import Check, Comparison, Record, Setting, Slice

_OTHER_SHARE = 1.1  # times, either way
_CHOOSE_THE_ROWS = ("seed", "split", "dataset")


def weakenings(
    base: Record,
    settings: dict[str, Setting],
    comparison: Comparison,
    measured: Measurement,
    slices: dict[str, list[Slice]],
    checks: list[Check],
) -> list[str]:
    lines = [
        *weakened(base.settings, settings),
        *_of_rows(base, measured),
    ]
    is_explained = any(base.settings.get(key) != settings.get(key) for key in _CHOOSE_THE_ROWS)
    if not (comparison.same_rows or comparison.why_unpaired or is_explained):
        lines.append("the judged rows are not the base run's")
    return [*lines, *_of_slices(base, slices, settings), *_of_findings(base, checks, settings)]


def _of_rows(base: Record, measured: Measurement) -> Iterator[str]:
    then, now = base.test, measured.confusion
    if now.positives < then.positives:
        yield f"{now.positives:,} positive rows are judged, where the base run had {then.positives:,}"
    before, after = then.positives / max(then.rows, 1), now.positives / now.rows
    if not before / _OTHER_SHARE <= after <= before * _OTHER_SHARE:
        yield f"the share of positives among the judged rows went from {percent(before)} to {percent(after)}"


def _of_slices(base: Record, slices: dict[str, list[Slice]], settings: dict[str, Setting]) -> Iterator[str]:
    """A removed floor is among the settings already."""
    now = {
        normalise(column): {normalise(found.value): found for found in own} for column, own in slices.items()
    }
    for column, own in base.slices.items():
        if not any(key.startswith(f"slices.{normalise(column)}.floors.") for key in settings):
            continue
        kept = now.get(normalise(column), {})
        gated = [found.value for found in own if found.passed is not None]
        if gone := [quoted(value) for value in gated if normalise(value) not in kept]:
            yield f"slices of {quoted(column)} were merged or dropped: {listing(gone)}"
        thinned = [
            value for value in gated if normalise(value) in kept and kept[normalise(value)].passed is None
        ]
        if thinned:
            yield f"slices of {quoted(column)} are no longer judged: {listing(map(quoted, thinned))}"


def _of_findings(base: Record, checks: list[Check], settings: dict[str, Setting]) -> Iterator[str]:
    """An accepted kind also lets later findings of that kind stand."""

    def accepted(checks: list[Check]) -> list[tuple[str, str]]:
        findings = (found for check in checks for found in check.findings if found.status == "accepted")
        return [(found.kind, column) for found in findings for column in found.columns or [""]]

    known = accepted(base.checks)
    for kind, column in accepted(checks):
        keys = (f"gate.accept.{kind}", f"gate.accept.{column}")
        is_new_key = any(key in settings and key not in base.settings for key in keys)
        if (kind, column) not in known and not is_new_key:
            yield f"a new finding is accepted: {kind}" + (f", in {quoted(column)}" if column else "")
