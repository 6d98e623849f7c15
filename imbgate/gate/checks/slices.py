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
from imbgate.stats.chance import ALPHA
from imbgate.stats.limits import Limit
from imbgate.stats.metric_types import CountMetric


class SliceFindings(NamedTuple):
    slices: dict[str, list[Slice]]  # by column, worst first
    checks: list[Check]


def check(scores: MethodScores, scored: ScoredData, plan: Plan) -> SliceFindings:
    roles = scored.data.roles
    measured = {column: _measure(column, scores, scored, plan) for column in roles.slices}
    thin = sum(
        not each.has_enough_positives
        and any(each.estimates[floor.metric.name].value is not None for floor in floors)
        for column, written in roles.slices.items()
        for floors in [plan.slice_floors(written)]
        for each in measured[column].values()
    )
    findings = SliceFindings({}, [])
    for column in roles.slices:
        # Bonferroni's correction: each thin slice is one more chance of a wrong failure.
        findings.slices[column], checks = _check_column(
            column, measured[column], ALPHA / max(thin, 1), scored, plan
        )
        findings.checks.extend(checks)
    return findings


def _measure(column: str, scores: MethodScores, scored: ScoredData, plan: Plan) -> dict[str, Measurement]:
    """Each value that has rows."""
    place, needed = plan.at("slices", scored.data.roles.slices[column]), plan.spec.gate.min_positives
    slicing = slicing_of(column, scores.rows, column in scored.data.date_columns, needed, place)
    tallies = zip(slicing.values, tally_for_intervals(scores, plan, slicing.divide), strict=True)
    return {value: Measurement(tally, plan, scored.noun) for value, tally in tallies if tally.confusion.rows}


def _check_column(
    column: str, by_value: dict[str, Measurement], alpha: float, scored: ScoredData, plan: Plan
) -> tuple[list[Slice], list[Check]]:
    written, needed = scored.data.roles.slices[column], plan.spec.gate.min_positives
    floors, place = plan.slice_floors(written), plan.at("slices", written)

    slices: list[tuple[Slice, list[Check]]] = []
    for value, measured in by_value.items():
        own = [_check_floor(floor, SliceKey(column, value), written, measured, alpha) for floor in floors]
        is_judged = measured.has_enough_positives
        passed = True if is_judged and floors else None
        if any(each.failed for each in own):
            passed = False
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


def _check_floor(
    floor: Limit, key: SliceKey, written: str | int, measured: Measurement, alpha: float
) -> Check:
    plan, name = measured.plan, floor.metric.name
    line = plan.at("slices", written, "floors", name).line
    where = f"where {quoted(key.column)} is {quoted(key.value)}"
    if not (measured.has_enough_positives or _is_surely_under(floor, measured, alpha)):
        message = f"{where}, {name} was not judged: {measured.evidence}, and {measured.evidence_needed}"
        return Check("slice", None, message, name, key, line=line)
    found = check_limit(floor, measured, line)
    message = f"{where}, {found.message}"
    if not measured.has_enough_positives:
        message += ". The slice is thin, but the gap is beyond noise even so"
    elif (
        found.failed and found.value and found.value.value is not None and not floor.allows(found.value.value)
    ):
        message += ". So the gap may be noise" if found.uncertain else ". The gap is beyond noise"
    return replace(found, kind="slice", slice=key, message=message)


def _is_surely_under(floor: Limit, measured: Measurement, alpha: float) -> bool:
    """Only metrics of the counts have such a test. One mistake is never enough, however high the floor."""
    metric, rows = floor.metric, measured.confusion
    misses = min(rows.fn, measured.tally.evidence)  # those of one entity are one
    false_alarms = 0 if metric.about in ("positives", "money") else rows.fp
    if not isinstance(metric, CountMetric) or misses + false_alarms < 2:
        return False
    value = measured.estimates[metric.name].value
    if value is None or floor.allows(value):
        return False
    _, upper = metric.bounds(measured.tally, 1 - alpha, measured.plan.spec.seed)
    return not floor.allows(upper)


def _worst_first(found: Slice, metric: str) -> tuple[bool, bool, float, str]:
    return found.passed is not False, not found.judged, found.metrics[metric].value or 0, found.value
