"""Scored rows, counted: what a check looks at."""

from dataclasses import dataclass
from functools import cached_property

from imbgate.core.wording import count
from imbgate.result.estimate import Estimate
from imbgate.result.record import Confusion, WeightedConfusion
from imbgate.spec.plan import Plan
from imbgate.stats.limits import chance_of_gain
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
        return self.tally.evidence >= self.plan.spec.gate.min_positives

    @property
    def weighted_confusion(self) -> WeightedConfusion | None:
        return self.tally.counts.confusion if self.plan.is_weighted else None

    @property
    def positive_entities(self) -> int | None:
        return self.tally.evidence if self.plan.has_entities else None

    @property
    def evidence(self) -> str:
        """What a verdict would rest on, in words."""
        if self.plan.has_entities:
            return f"{count(self.confusion.positives, self.noun)} of {_entities(self.tally.evidence)}"
        rows = count(self.tally.evidence, self.noun)
        return rows if self.tally.evidence == self.confusion.positives else f"{rows} of weight above 0"

    @property
    def evidence_needed(self) -> str:
        needed = self.plan.spec.gate.min_positives
        return f"a verdict needs {_entities(needed) if self.plan.has_entities else f'{needed:,}'}"

    @property
    def chance_of_gain(self) -> float:
        return chance_of_gain(self.tally.counts, self.tally.design_effects.get("balanced_accuracy", 1))

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return {metric.name: metric.estimate(self.tally, self.plan.spec.seed) for metric in self.plan.metrics}


def _entities(number: int) -> str:
    return count(number, "entity", "entities")
