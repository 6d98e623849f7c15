"""`evidence`: too few positive rows for any verdict."""

from imbgate.core.wording import count
from imbgate.gate.measurement import Measurement
from imbgate.result.record import Check


def check(measured: Measurement) -> list[Check]:
    plan = measured.plan
    judged = count(measured.confusion.positives, measured.noun)
    message = f"{judged} judged, and a verdict needs {plan.spec.gate.min_positives:,}"
    line = plan.at("gate", "min_positives").line or plan.at("dataset").line
    return [Check("evidence", measured.has_enough_positives, message, line=line)]
