"""From a trial to a `Result`: the order of the checks."""

from dataclasses import replace

import numpy as np

from imbgate.core.errors import ModelError
from imbgate.core.wording import listing, percent, positive_noun, quoted
from imbgate.dataset import splits
from imbgate.dataset.scored import Scored, Trial, goal_of, tally
from imbgate.explain import boundary as plane
from imbgate.explain import curves
from imbgate.explain.advice import advise
from imbgate.gate import comparison as bases
from imbgate.gate import leakage, single_features, slices
from imbgate.gate.checks import Checker, all_pass
from imbgate.gate.settings import settings_of
from imbgate.result.plot_data import Exhibits
from imbgate.result.record import FORMAT, Judged, Method, Result, Top
from imbgate.spec.keys import TUNED, Spec
from imbgate.stats.metrics import Counts
from imbgate.stats.tally import Tally
from imbgate.stats.thresholds import baseline_accuracy

_TOP_SHARES = (0.01, 0.05, 0.1)
_REBALANCING = ("oversample", "undersample", "class_weight", "smote")
_STRONGEST = 5


def judge(trial: Trial, spec: Spec, base: Result | None) -> Result:
    roles, classes, scored = trial.roles, trial.classes, trial.methods[spec.gated]
    if base is not None:
        bases.require_same_target(base, trial)
    checker = Checker(spec, positive_noun(roles.label, classes.positive))
    findings = single_features.examine(trial, spec) if roles.features else None
    notes, strength, drawn = trial.notes + _notes(trial, spec), findings.strength if findings else {}, None
    try:
        drawn = plane.build(trial, strength, spec, checker.noun)
    except ModelError:
        notes.append("No boundary is drawn, as the model refused the made-up rows of the plot's grid.")
    # With no plane to draw on, each method is shown by its scores.
    shown = [] if scored.scale == "decision" else [spec.gated] if drawn else list(trial.methods)
    axes = {name: curves.ScoreAxis.of(trial.methods[name]) for name in shown}
    tallies = {
        name: tally(rows, spec, roles.group, axes[name].cuts if name in axes else ())
        for name, rows in trial.methods.items()
    }
    methods = {
        name: _method(name, trial.methods[name], counted, checker) for name, counted in tallies.items()
    }
    gated, metrics = tallies[spec.gated], methods[spec.gated].metrics

    split = splits.describe(spec, roles)
    settings, trace = settings_of(spec, roles.slices, split), bases.trace(scored, roles.features)
    comparison = None if base is None else bases.compare(base, gated, trace, settings)

    core, further, sliced = checker.core(gated, metrics), bases.drop_checks(spec, comparison), {}
    for name in roles.slices:
        sliced[name], own = slices.judge(name, scored, roles, checker)
        further += own

    def would_fail(rows: Scored, counted: Tally) -> bool:
        again = checker.core(counted, checker.estimates(counted))
        # A base run on the same rows had the same twins, so it is no measure for the rest of them.
        if base is not None and comparison and not comparison.same_rows:
            again += bases.drop_checks(spec, bases.compare(base, counted, trace, settings))
        again += [check for name in roles.slices for check in slices.judge(name, rows, roles, checker)[1]]
        return all_pass(core + further) and not all_pass(again)

    leaks = [leakage.check(trial, findings, checker, would_fail)] if spec.gate.leakage else []
    if not all_pass(leaks):
        methods = {name: replace(method, would_pass=False) for name, method in methods.items()}
    checks = core + leaks + further
    passed = all_pass(checks)
    methods[spec.gated] = replace(methods[spec.gated], would_pass=passed)

    exhibits = Exhibits(
        {name: curves.curves(counted) for name, counted in tallies.items() if counted.curve},
        {
            name: curves.distribution(axis, tallies[name], trial.methods[name], goal_of(spec))
            for name, axis in axes.items()
        },
        drawn,
    )
    counts = gated.counts
    return Result(
        format=FORMAT,
        passed=passed,
        positive=classes.positive,
        classes=classes.counts,
        features=roles.features,
        test=Judged(gated.confusion.rows, gated.confusion.positives),
        baseline_accuracy=float(baseline_accuracy(counts)),
        gated=spec.gated,
        methods=methods,
        checks=checks,
        notes=notes,
        name=spec.title,
        label=roles.label,
        model=_model(spec, trial),
        split=split,
        threshold_is_chosen=spec.gated == TUNED or (spec.finished and (spec.has("threshold") or spec.tunes)),
        skipped=trial.skipped,
        left_out=roles.left_out,
        strongest_features=dict(list(strength.items())[:_STRONGEST]),
        trivial_costs=_trivial_costs(counts) if spec.costs else None,
        slices=sliced,
        base=comparison,
        advice=advise(trial, gated, checks, checker),
        settings=settings,
        trace=trace,
        exhibits=exhibits,
    )


def _method(name: str, scored: Scored, counted: Tally, checker: Checker) -> Method:
    metrics, curve, spec = checker.estimates(counted), counted.curve, checker.spec
    folded = len(scored.thresholds) > 1
    recalls = curve.recall_in_top(np.array(_TOP_SHARES)).tolist() if curve else []
    return Method(
        threshold=None if folded else scored.thresholds[0],
        confusion=counted.confusion,
        metrics=metrics,
        thresholds=list(scored.thresholds) if folded else None,
        would_pass=all_pass(checker.core(counted, metrics)),
        top=[Top(share, recall, recall / share) for share, recall in zip(_TOP_SHARES, recalls, strict=False)],
        precision_at_recall_floor=curve.best_precision(spec.floors["recall"])
        if curve and "recall" in spec.floors
        else None,
        calibration=_calibration(name, counted),
    )


def _trivial_costs(counts: Counts) -> dict[str, float]:
    return {
        "flag_nothing": float(counts.miss * counts.positives / counts.rows),
        "flag_everything": float(counts.false_alarm * counts.negatives / counts.rows),
    }


def _calibration(name: str, counted: Tally) -> str | None:
    """Why the scores cannot be read as probabilities, if they cannot."""
    if not counted.calibration:
        return None
    promised, seen, rows = (
        counted.calibration.expected.sum(),
        counted.confusion.positives,
        counted.confusion.rows,
    )
    off = abs(promised - seen) > 3 * np.sqrt(max(promised, seen)) and not 1 / 1.5 < promised / seen < 1.5
    if not off and name not in _REBALANCING:
        return None
    cause = "after rebalancing, " if name in _REBALANCING else ""
    evidence = f"they average {percent(promised / rows)}, and {percent(seen / rows)} of the rows are positive"
    return f"{cause}its scores cannot be read as probabilities: {evidence}"


def _notes(trial: Trial, spec: Spec) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in trial.roles.left_out.items():
        by_reason.setdefault(reason, []).append(quoted(name))
    notes = [f"Left out {listing(names, most=20)}: {reason}." for reason, names in by_reason.items()]
    notes += [f"Skipped {method}: {reason}." for method, reason in trial.skipped.items()]
    return notes + ["The leakage check is turned off."] * (not spec.gate.leakage)


def _model(spec: Spec, trial: Trial) -> str:
    if spec.predictions:
        return f"the predictions in {quoted(trial.roles.output)}"
    if spec.model.builtin:
        return spec.model.builtin.replace("_", " ")
    return spec.path(spec.model.file or spec.model.factory or "").name
