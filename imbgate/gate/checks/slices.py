"""`slice.COLUMN=VALUE.METRIC`: a value of a column for which the model is below that column's floors."""

from dataclasses import replace
from typing import NamedTuple

from imbgate.core.wording import count, quoted
from imbgate.dataset.counting import tally_for_intervals
from imbgate.dataset.scored import MethodScores, ScoredData
from imbgate.gate.checks.limits import check_limit
from imbgate.gate.measurement import Measurement
from imbgate.gate.slicing import slicing_of
from imbgate.result.record import Check, Slice, SliceKey
from imbgate.spec.plan import Plan
from imbgate.stats.limits import Limit


class SliceFindings(NamedTuple):
    slices: dict[str, list[Slice]]  # by column, worst first
    checks: list[Check]


def check(scores: MethodScores, scored: ScoredData, plan: Plan) -> SliceFindings:
    findings = SliceFindings({}, [])
    for column in scored.data.roles.slices:
        findings.slices[column], checks = _check_column(column, scores, scored, plan)
        findings.checks.extend(checks)
    return findings


def _check_column(
    column: str, scores: MethodScores, scored: ScoredData, plan: Plan
) -> tuple[list[Slice], list[Check]]:
    written, needed = scored.data.roles.slices[column], plan.spec.gate.min_positives
    floors, place = plan.slice_floors(written), plan.at("slices", written)
    slicing = slicing_of(column, scores.rows, column in scored.data.date_columns, needed, place)

    slices: list[tuple[Slice, list[Check]]] = []
    for value, tally in zip(slicing.values, tally_for_intervals(scores, plan, slicing.divide), strict=True):
        measured = Measurement(tally, plan, scored.noun)
        if not measured.confusion.rows:
            continue
        own = [_check_floor(floor, SliceKey(column, value), written, measured) for floor in floors]
        is_judged = measured.has_enough_positives
        passed = all(each.passed for each in own) if is_judged and floors else None
        found = Slice(
            value,
            passed,
            is_judged,
            measured.confusion,
            measured.estimates,
            measured.weighted_confusion,
            measured.positive_entities,
        )
        slices.append((found, own))

    ranked_by = floors[0].metric.name if floors else "recall"
    slices.sort(key=lambda pair: _worst_first(pair[0], ranked_by))
    checks = [each for _, own in slices for each in own]
    if floors and not any(found.judged for found, _ in slices):
        enough = (
            f"{count(needed, 'entity', 'entities')} with {scored.noun}s"
            if plan.has_entities
            else count(needed, scored.noun)
        )
        message = f"no value of {quoted(column)} has {enough}, so its floors checked nothing"
        checks.append(Check("slice", False, message, slice=SliceKey(column), line=place.line))
    return [found for found, _ in slices], checks


def _check_floor(floor: Limit, key: SliceKey, written: str | int, measured: Measurement) -> Check:
    plan, name = measured.plan, floor.metric.name
    line = plan.at("slices", written, "floors", name).line
    where = f"where {quoted(key.column)} is {quoted(key.value)}"
    if not measured.has_enough_positives:
        message = f"{where}, {name} was not judged: {measured.evidence}, and {measured.evidence_needed}"
        return Check("slice", None, message, name, key, line=line)
    found = check_limit(floor, measured, line)
    return replace(found, kind="slice", slice=key, message=f"{where}, {found.message}")


def _worst_first(found: Slice, metric: str) -> tuple[bool, bool, float, str]:
    return not found.judged, found.passed is not False, found.metrics[metric].value or 0, found.value
