"""Judging the gate again on other scores, and saying whether a pass survives."""

from collections.abc import Callable
from dataclasses import dataclass
from math import hypot
from typing import Literal, NamedTuple

from imbgate.core.wording import count, figure, short
from imbgate.dataset.counting import tally_for_intervals
from imbgate.dataset.scored import MethodScores
from imbgate.gate.measurement import Measurement
from imbgate.result.estimate import Estimate
from imbgate.result.record import Check
from imbgate.spec.plan import Plan
from imbgate.stats.intervals import Z_95
from imbgate.stats.metrics import metric_named


class Outcome(NamedTuple):
    verdict: Literal["fails", "holds", "too few"]
    effect: str = ""  # on the verdict. It follows the way of judging, as in "without it ..."
    change: str = ""  # of the score

    @property
    def words(self) -> str:
        return ": ".join(filter(None, (self.effect, self.change)))


@dataclass(frozen=True)
class Retrial:
    first: Measurement
    checks: list[Check]  # of the first run, but for `leakage` and `prevalence`
    checks_of: Callable[[MethodScores, Measurement], list[Check]]

    @property
    def has_passed(self) -> bool:
        return not any(check.failed for check in self.checks)

    def judge(self, scores: MethodScores, plan: Plan, noise: float = 0) -> Outcome:
        """A check that is lost by less than `noise` standard errors does not count."""
        (tally,) = tally_for_intervals(scores, plan)
        second = Measurement(tally, plan, self.first.noun)
        if not second.has_enough_positives:
            return Outcome("too few", f"too few are left to judge ({second.evidence})")
        passed = {check.id: check for check in self.checks if check.passed}
        lost = [
            (passed[check.id], check)
            for check in self.checks_of(scores, second)
            if check.failed and check.id in passed
        ]
        for before, after in lost:
            if not noise or self._is_beyond_noise(before, after, second, noise):
                return Outcome(
                    "fails", f"the gate fails {short(after.id)}", self._change(before, after, second)
                )
        if lost:
            return Outcome("holds", "the gate would fail, but within noise", self._change(*lost[0], second))
        # The floor that moves most says most.
        floors = [check for check in self.checks if check.kind == "floor"]
        floor = max(floors, key=lambda check: self._loss(check, second))
        return Outcome("holds", "the verdict is the same", self._change(floor, None, second))

    def _loss(self, floor: Check, second: Measurement) -> float:
        _, first, then = self._estimates(floor, None, second)
        return (first.value or 0) - (then.value or 0)

    def _estimates(
        self, before: Check, after: Check | None, second: Measurement
    ) -> tuple[str, Estimate, Estimate]:
        """The metric that a check is about, in each run."""
        name = before.metric or "balanced_accuracy"
        if before.slice and before.value and after and after.value:
            return name, before.value, after.value
        return name, self.first.estimates[name], second.estimates[name]

    def _is_beyond_noise(self, before: Check, after: Check, second: Measurement, noise: float) -> bool:
        name, first, then = self._estimates(before, after, second)
        rows = second.confusion.rows / self.first.confusion.rows
        is_other_budget = metric_named(name) in second.plan.budgets and not 0.8 < rows < 1.25
        # The base run had the same leak, and the top 100 of fewer rows are other rows.
        if after.kind == "drop" or (is_other_budget and "/" not in name):
            return False
        if first.value is None or then.value is None:
            return True
        gap, reaches = abs(first.value - then.value), (first.reach(then.value), then.reach(first.value))
        is_clearly_off = after.kind != "baseline" and not after.uncertain
        return is_clearly_off or gap > noise * hypot(*reaches) / Z_95

    def _change(self, before: Check, after: Check | None, second: Measurement) -> str:
        name, first, then = self._estimates(before, after, second)
        rows = second.confusion
        return (
            f"{metric_named(name).title} goes from {figure(first.value)} to "
            f"{figure(then.value)}, with {rows.tp:,} of "
            f"{rows.positives:,} caught and {count(rows.fp, 'false alarm')}"
        )
