"""`floor.METRIC` and `ceiling.METRIC`."""

from dataclasses import replace
from math import ceil, floor, log10

from imbgate.core.wording import amount, count, figure, limit_figure
from imbgate.gate.measurement import Measurement
from imbgate.result.record import Check, Confusion, WeightedConfusion
from imbgate.stats.limits import Limit
from imbgate.stats.metric_types import Metric, Subject
from imbgate.stats.point_metric import PointMetric


def check(measured: Measurement) -> list[Check]:
    plan = measured.plan
    return [
        check_limit(limit, measured, plan.at(f"{limit.kind}s", limit.metric.name).line)
        for limit in plan.goal.limits
    ]


def check_limit(limit: Limit, measured: Measurement, line: int) -> Check:
    metric, spec = limit.metric, measured.plan.spec
    estimate = measured.estimates[metric.name]
    value, low, high = estimate.value, estimate.low, estimate.high
    target = f"the {limit.kind} {limit_figure(limit.value)}"
    found = Check(limit.kind, False, "", metric.name, value=estimate, limit=limit.value, line=line)
    if value is None or low is None or high is None:
        return replace(
            found, message=f"{metric.title} is undefined, as {estimate.reason}, so it cannot meet {target}"
        )

    subject, bound = f"{metric.title} {figure(value, limit.value)}", None
    if isinstance(metric, PointMetric):
        subject = f"{metric.ratio.title} {figure(value, limit.value)}, {metric.condition},"
    if confidence := spec.gate.confidence:
        lower, upper = metric.bounds(measured.tally, confidence, spec.seed)
        side, bound = ("lower", lower) if limit.is_floor else ("upper", upper)
        subject += f" has a {confidence * 100:g}% {side} bound of {figure(bound, limit.value)}, which"
    passed = bool(limit.allows(value if bound is None else bound))
    misses = "is below" if limit.is_floor else "is above"
    message = (
        f"{subject} {'meets' if passed else misses} {target}: {_counts(metric, measured)} "
        f"(95% interval {figure(low)} to {figure(high)})"
    )
    uncertain = low < limit.value < high
    if uncertain:
        settle = _rows_to_settle(measured, estimate.reach(limit.value), gap=abs(value - limit.value))
        message += f". The interval straddles the {limit.kind}; {settle}"
    return replace(found, passed=passed, message=message, bound=bound, uncertain=uncertain)


def _counts(metric: Metric, measured: Measurement) -> str:
    noun, tally = measured.noun, measured.tally
    if isinstance(metric, PointMetric):
        at_point = _in_words(
            "flagged" if metric.about == "flagged" else "mistakes", metric.point(tally).counts.confusion, noun
        )
        return f"by weight, {at_point}" if measured.plan.is_weighted else at_point
    seen = _in_words(metric.about, measured.confusion, noun)
    if metric.about == "money":
        money = tally.counts.in_money
        return f"{seen}, worth {amount(money.tp)} of {amount(money.positives)}"
    weighted = _in_words(metric.about, tally.counts.confusion, noun)
    if weighted == seen or metric.about == "scores":
        return seen
    rows = measured.confusion
    return (
        f"by weight, {weighted}; that is from {rows.tp:,} caught and "
        f"{count(rows.fp, 'false alarm')} in the sample"
    )


def _in_words(about: Subject, c: Confusion | WeightedConfusion, noun: str) -> str:
    caught = f"caught {amount(c.tp)} of {count(c.positives, noun)}"
    mistakes = f"{caught}, with {count(c.fp, 'false alarm')}"
    match about:
        case "scores":
            return f"measured on {count(c.positives, noun)} among {amount(c.rows)}"
        case "flagged":
            return (
                f"{amount(c.tp)} of {count(c.tp + c.fp, 'flagged row')} "
                f"{'was' if c.tp == 1 else 'were'} right"
            )
        case "positives" | "money":
            return caught
        case "mistakes":
            return mistakes
        case "negatives" | "all":
            return f"{mistakes} among {count(c.negatives, 'other row')}"


def _rows_to_settle(measured: Measurement, reach: float, gap: float) -> str:
    """An interval's reach from the value narrows with the square root of the rows."""
    if gap < reach / 100:
        return "the value is too near it for more rows to settle that"
    positives = measured.confusion.positives
    rows = max(positives * (reach / gap) ** 2, positives + 1)
    step = 10 ** max(floor(log10(rows)) - 1, 0)  # two significant digits
    return f"about {count(ceil(rows / step) * step, measured.noun)} would settle it"
