"""The order of the checks, and the verdict."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from imbgate.core.arrays import Floats
from imbgate.dataset.counting import tally_for_intervals
from imbgate.dataset.scored import MethodScores, ScoredData
from imbgate.gate.checks import baseline, drop, evidence, leakage, limits, prevalence, slices
from imbgate.gate.comparison import compare, model_changes
from imbgate.gate.measurement import Measurement
from imbgate.gate.pairing import Pairing, Traced, Unpaired
from imbgate.gate.retrial import Retrial
from imbgate.gate.settings import settings_of
from imbgate.gate.single_features import FeatureFindings
from imbgate.gate.weakenings import weakenings
from imbgate.result.record import Check, Comparison, Setting, Slice
from imbgate.result.stored import StoredGate
from imbgate.spec.plan import Plan

# These need only a method's counts, so every method is held to them.
_OVERALL_CHECKS = (limits.check, baseline.check, evidence.check)


@dataclass(frozen=True)
class Verdict:
    checks: list[Check]
    measurements: dict[str, Measurement]  # by method
    would_pass: dict[str, bool]
    slices: dict[str, list[Slice]]
    comparison: Comparison | None
    settings: dict[str, Setting]
    traced: Traced
    pairing: Pairing | None

    @property
    def passed(self) -> bool:
        return none_failed(self.checks)


def judge(
    scored: ScoredData,
    features: FeatureFindings,
    plan: Plan,
    base: StoredGate | None,
    extra_cuts: Mapping[str, Floats],
) -> Verdict:
    """`extra_cuts` are scores at which the plots need counts. They share the pass, and change no check."""
    measurements = {}
    for method, scores in scored.methods.items():
        (tally,) = tally_for_intervals(scores, plan, extra_cuts=extra_cuts.get(method))
        measurements[method] = Measurement(tally, plan, scored.noun)
    overall = {method: _overall_checks(measured) for method, measured in measurements.items()}

    roles, gated = scored.data.roles, scored.methods[plan.gated]
    settings, traced = settings_of(plan, roles), Traced(gated, roles)
    pairing = traced.paired_with(base) if base else Unpaired()
    comparison = compare(base.record, measurements[plan.gated], pairing) if base else None
    by_slice = slices.check(gated, scored, plan)
    drops_and_slices = drop.check(comparison, plan) + by_slice.checks

    def checks_of(scores: MethodScores, measured: Measurement) -> list[Check]:
        checks = _overall_checks(measured) + slices.check(scores, scored, measured.plan).checks
        # A base run on the same rows had the same suspect rows, so it is no measure for the rest of them.
        if base and comparison and not comparison.same_rows:
            checks += drop.check(compare(base.record, measured, pairing), plan)
        return checks

    retrial = Retrial(measurements[plan.gated], overall[plan.gated] + drops_and_slices, checks_of)
    mistakes = leakage.check(scored, features, retrial)
    mistakes += prevalence.check(scored, base.record if base else None, retrial)
    checks = overall[plan.gated] + mistakes + drops_and_slices
    would_pass = {method: none_failed(own_checks + mistakes) for method, own_checks in overall.items()}
    would_pass[plan.gated] = none_failed(checks)
    if base and comparison:
        lines = weakenings(
            base.record, settings, comparison, measurements[plan.gated], by_slice.slices, mistakes
        )
        comparison = replace(
            comparison, weakened=lines, model_changes=model_changes(base.record, gated, plan)
        )
    paired = pairing if isinstance(pairing, Pairing) else None
    return Verdict(checks, measurements, would_pass, by_slice.slices, comparison, settings, traced, paired)


def none_failed(checks: Iterable[Check]) -> bool:
    return not any(check.failed for check in checks)


def _overall_checks(measured: Measurement) -> list[Check]:
    return [found for check in _OVERALL_CHECKS for found in check(measured)]
