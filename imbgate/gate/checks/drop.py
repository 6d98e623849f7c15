"""`drop.METRIC`: a value that is much worse than the base run's."""

from imbgate.core.wording import figure, limit_figure
from imbgate.result.record import Check, Comparison
from imbgate.spec.plan import Plan
from imbgate.stats.metric_types import TOLERANCE, Metric
from imbgate.stats.metrics import metric_named


def check(comparison: Comparison | None, plan: Plan) -> list[Check]:
    checks = []
    for name, allowed in plan.spec.gate.max_drop.items():
        passed, message = _judge(metric_named(name), allowed, comparison)
        checks.append(Check("drop", passed, message, name, line=plan.at("gate", "max_drop", name).line))
    return checks


def _judge(metric: Metric, allowed: float, comparison: Comparison | None) -> tuple[bool | None, str]:
    title = metric.title
    if comparison is None:
        return None, f"the change in {title} was not judged: there is no base run"
    change = comparison.changes[metric.name]
    if change.after is None:
        return False, f"{title} is undefined, so it cannot be compared with the base run"
    if change.change is None:
        remedy = "Leave it out of `gate.max_drop` until the base has one"
        return False, f"the base run has no value for {title} to compare with. {remedy}"

    drop = change.change if metric.lower_is_better else -change.change
    passed = drop <= allowed + TOLERANCE
    message = f"{title} went from {figure(change.before)} to {figure(change.after)}"
    if drop > TOLERANCE:
        verb = "within" if passed else "more than"
        message += f", worse by {figure(drop, allowed)}, which is {verb} the {limit_figure(allowed)} allowed"
    if not comparison.same_rows and not comparison.why_unpaired:
        message += " (on other rows than the base run's)"
    if not passed and change.beyond_noise is not None:
        message += ". The change is beyond noise" if change.beyond_noise else ". The change may be noise"
    return passed, message
