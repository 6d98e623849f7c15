"""The checks on one set of counts, each with the sentence that every output shows."""

from dataclasses import dataclass, replace
from math import ceil, floor, isnan, log10

from imbgate.core.wording import count, figure, limit_figure
from imbgate.dataset.scored import goal_of
from imbgate.result.record import Check, Estimate
from imbgate.spec.keys import Key, Spec
from imbgate.stats import intervals
from imbgate.stats.metrics import METRICS, Limit
from imbgate.stats.tally import Tally
from imbgate.stats.thresholds import baseline_accuracy, progress

_ABOUT_NEGATIVES = ("accuracy", "specificity", "false_positive_rate", "alert_rate")


@dataclass(frozen=True)
class Checker:
    spec: Spec
    noun: str  # what a positive row is called, as in "fraud row"

    def estimates(self, tally: Tally) -> dict[str, Estimate]:
        return {metric: intervals.estimate(tally, metric, self.spec.seed) for metric in tally.metrics}

    def core(self, tally: Tally, estimates: dict[str, Estimate]) -> list[Check]:
        limits = [
            self.limit(limit, tally, estimates[limit.metric], (f"{limit.kind}s",))
            for limit in self.spec.limits
        ]
        return [*limits, self._baseline(tally), self._evidence(tally)]

    def limit(self, limit: Limit, tally: Tally, estimate: Estimate, key: Key) -> Check:
        spec, title, value = self.spec, METRICS[limit.metric].title, estimate.value
        target = f"the {limit.kind} {limit_figure(limit.value)}"
        check = Check(
            f"{limit.kind}.{limit.metric}",
            False,
            "",
            estimate,
            limit.value,
            line=spec.at(*key, limit.metric).line,
        )
        if value is None:
            return replace(
                check, message=f"{title} is undefined, as {estimate.reason}, so it cannot meet {target}"
            )

        assert estimate.low is not None and estimate.high is not None
        subject, bound = f"{title} {figure(value, limit.value)}", None
        if confidence := spec.gate.confidence:
            bound = intervals.bounds(tally, limit.metric, confidence, spec.seed)[not limit.is_floor]
            side = "lower" if limit.is_floor else "upper"
            subject += f" has a {confidence * 100:g}% {side} bound of {figure(bound, limit.value)}, which"
        passed = bool(limit.allows(value if bound is None else bound))
        verb = "meets" if passed else "is below" if limit.is_floor else "is above"
        message = (
            f"{subject} {verb} {target}: {self._counts(limit.metric, tally)} "
            f"(95% interval {figure(estimate.low)} to {figure(estimate.high)})"
        )
        uncertain = estimate.low < limit.value < estimate.high
        if uncertain:
            reach = value - estimate.low if value > limit.value else estimate.high - value
            settle = self._to_settle(tally, reach, abs(value - limit.value))
            message += f". The interval straddles the {limit.kind}; {settle}"
        return replace(check, passed=passed, message=message, bound=bound, uncertain=uncertain)

    def _counts(self, metric: str, tally: Tally) -> str:
        c = tally.confusion
        caught = f"caught {c.tp:,} of {count(c.positives, self.noun)}"
        if not METRICS[metric].ratio:
            return f"measured on {count(c.positives, self.noun)} among {c.rows:,}"
        if metric == "precision":
            return f"{c.tp:,} of {count(c.tp + c.fp, 'flagged row')} {'was' if c.tp == 1 else 'were'} right"
        if metric in _ABOUT_NEGATIVES:
            return f"{caught}, with {count(c.fp, 'false alarm')} among {count(c.negatives, 'other row')}"
        return caught if metric == "recall" else f"{caught}, with {count(c.fp, 'false alarm')}"

    def _to_settle(self, tally: Tally, reach: float, gap: float) -> str:
        """An interval narrows with the square root of the rows."""
        if gap < reach / 100:
            return "the value is too near it for more rows to settle that"
        rows = max(tally.confusion.positives * (reach / gap) ** 2, tally.confusion.positives + 1)
        step = 10 ** max(floor(log10(rows)) - 1, 0)
        return f"about {count(ceil(rows / step) * step, self.noun)} would settle it"

    def _baseline(self, tally: Tally) -> Check:
        goal, counts = goal_of(self.spec), tally.counts
        baseline, margin = float(baseline_accuracy(counts)), goal.baseline_margin
        way = max(map(float, progress(counts)))
        way = 0.0 if isnan(way) else way
        accuracy, level = figure(tally.value("accuracy")), figure(baseline)
        covered = (
            f"by plain or per-class accuracy it covers {figure(way, margin)} of the way "
            f"to a perfect score, and needs {limit_figure(margin) if margin else 'more than 0'}"
        )
        passed, key = bool(goal.beats_baseline(counts)), "baseline_margin"
        if not passed:
            message = f"the model's accuracy {accuracy} is no real gain on the baseline {level}: {covered}"
        elif not goal.outside_band(counts):
            passed, key = False, "accuracy_margin"
            band = limit_figure(goal.accuracy_margin or 0)
            message = f"accuracy {accuracy} is within {band} of the baseline {level}"
        else:
            message = f"the model is clear of the baseline: {covered} (accuracy {accuracy}, baseline {level})"
        line = self.spec.at("gate", key).line or self.spec.at("floors").line
        return Check("baseline", passed, message, Estimate(way), margin, line=line)

    def _evidence(self, tally: Tally) -> Check:
        positives, needed = tally.confusion.positives, self.spec.gate.min_positives
        message = f"{count(positives, self.noun)} judged, and a verdict needs {needed:,}"
        line = self.spec.at("gate", "min_positives").line or self.spec.at("dataset").line
        return Check("evidence", positives >= needed, message, line=line)


def all_pass(checks: list[Check]) -> bool:
    return all(check.passed is not False for check in checks)
