"""Putting the verdict and its explanation into one `Result`. Nothing is decided here."""

from imbgate.core.wording import listing, quoted
from imbgate.dataset import splits
from imbgate.dataset.scored import ScoredData
from imbgate.explain import remarks
from imbgate.explain.classes import recall_by_class
from imbgate.explain.errors import errors_of
from imbgate.explain.plots import Plots
from imbgate.gate.judge import Verdict
from imbgate.gate.single_features import FeatureFindings
from imbgate.result.file_names import ERRORS
from imbgate.result.id_data import IdData
from imbgate.result.record import FORMAT, Advice, JudgedRows, MethodResult
from imbgate.runner.base import absence_note
from imbgate.runner.result import Result
from imbgate.runner.suite import GateBase
from imbgate.spec.plan import Plan

_STRONGEST_FEATURES = 5


def assemble(
    plan: Plan,
    scored: ScoredData,
    features: FeatureFindings,
    verdict: Verdict,
    advice: Advice | None,
    plots: Plots,
    base: GateBase,
) -> Result:
    roles, classes, gated = scored.data.roles, scored.data.classes, verdict.measurements[plan.gated].tally
    notes = _notes(scored, plan) + remarks.budget_notes(gated, plan) + plots.notes
    base_absence = absence_note(base.why_absent) if base.why_absent else None
    if base_absence:
        notes.append(base_absence)
    return Result(
        format=FORMAT,
        passed=verdict.passed,
        positive=classes.positive,
        classes=classes.counts,
        features=roles.features,
        test=JudgedRows(
            gated.confusion.rows,
            gated.confusion.positives,
            verdict.measurements[plan.gated].positive_entities,
        ),
        baseline_accuracy=float(gated.counts.baseline_accuracy),
        gated=plan.gated,
        methods={method: _method_result(method, scored, verdict, plan) for method in scored.methods},
        checks=verdict.checks,
        notes=notes,
        name=plan.title,
        label=roles.label,
        model=scored.model.name,
        split=splits.describe(plan.split, roles),
        threshold_is_chosen=plan.threshold_is_chosen,
        skipped=scored.skipped,
        left_out={name: reason.value for name, reason in roles.left_out.items()},
        strongest_features=dict(list(features.strength.items())[:_STRONGEST_FEATURES]),
        trivial_costs=remarks.trivial_costs(gated.counts) if plan.spec.costs else None,
        slices=verdict.slices,
        base=verdict.comparison,
        base_absence=base_absence,
        advice=advice,
        settings=verdict.settings,
        trace=verdict.traced.trace,
        weighting=_weighting(scored, plan),
        entity=roles.entity,
        operating_point=plan.threshold.point.name if plan.threshold.point else None,
        class_recall=recall_by_class(scored, plan),
        id_data=_id_data(scored, verdict, plan, base),
        plot_data=plots.data(scored, verdict, plan),
    )


def _method_result(method: str, scored: ScoredData, verdict: Verdict, plan: Plan) -> MethodResult:
    measured, thresholds = verdict.measurements[method], list(scored.methods[method].thresholds)
    has_folds = plan.split.kind == "folds"
    return MethodResult(
        threshold=scored.methods[method].threshold,
        confusion=measured.confusion,
        metrics=measured.estimates,
        thresholds=thresholds if has_folds else None,
        would_pass=verdict.would_pass[method],
        top=remarks.top_shares(measured.tally),
        precision_at_recall_floor=remarks.precision_at_recall(measured.tally, plan.spec.floors.get("recall")),
        calibration=remarks.calibration_doubt(method, measured.tally),
        weighted_confusion=measured.weighted_confusion,
        costs=measured.tally.counts.in_money.confusion if measured.tally.money else None,
    )


def _weighting(scored: ScoredData, plan: Plan) -> str | None:
    if plan.spec.prevalence:
        return f"to a prevalence of {plan.spec.prevalence:.10g}"
    return f"by {quoted(scored.data.roles.weight)}" if plan.is_weighted else None


def _id_data(scored: ScoredData, verdict: Verdict, plan: Plan, base: GateBase) -> IdData | None:
    roles = scored.data.roles
    if roles.id is None:
        return None
    errors = errors_of(
        scored.methods[plan.gated], roles.label, verdict.pairing, base.stored.ids if base.stored else None
    )
    return IdData(verdict.traced.ids, errors)


def _notes(scored: ScoredData, plan: Plan) -> list[str]:
    notes = scored.data.notes + scored.notes
    by_reason: dict[str, list[str]] = {}
    for name, reason in scored.data.roles.left_out.items():
        by_reason.setdefault(reason, []).append(quoted(name))
    notes += [f"Left out {listing(names, most=20)}: {reason}." for reason, names in by_reason.items()]
    notes += [f"Skipped {method}: {reason}." for method, reason in scored.skipped.items()]
    if column := scored.data.roles.id:
        notes.append(f"The output folder's {ERRORS} lists the model's mistakes by {quoted(column)}.")
    if not plan.spec.gate.leakage:
        notes.append("The leakage check is turned off.")
    return notes
