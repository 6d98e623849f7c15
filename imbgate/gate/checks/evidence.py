"""`evidence`: too few positive rows, or entities that have them, for any verdict."""

from imbgate.gate.measurement import Measurement
from imbgate.result.record import Check


def check(measured: Measurement) -> list[Check]:
    plan = measured.plan
    message = f"{measured.evidence} judged, and {measured.evidence_needed}"
    line = plan.at("gate", "min_positives").line or plan.at("dataset").line
    return [Check("evidence", measured.has_enough_positives, message, line=line)]
