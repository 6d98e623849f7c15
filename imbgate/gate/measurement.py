"""Scored rows, counted: what a check looks at."""

from dataclasses import dataclass
from functools import cached_property

from imbgate.result.estimate import Estimate
from imbgate.result.record import Confusion
from imbgate.spec.plan import Plan
from imbgate.stats.tally import Tally


@dataclass(frozen=True)
class Measurement:
    tally: Tally
    plan: Plan
    noun: str  # what a positive row is called, as in "fraud row"

    @property
    def confusion(self) -> Confusion:
        return self.tally.confusion

    @property
    def has_enough_positives(self) -> bool:
        return self.confusion.positives >= self.plan.spec.gate.min_positives

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return {metric.name: metric.estimate(self.tally, self.plan.spec.seed) for metric in self.plan.metrics}
