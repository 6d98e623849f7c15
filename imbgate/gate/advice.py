"""What to try after a failure. It is computed, from training rows where there are any, and moves no verdict."""

from dataclasses import dataclass

import numpy as np

from imbgate.gate.checks import Checker
from imbgate.result import Advice, Check
from imbgate.scored import Trial, goal_of, score_range, tally
from imbgate.stats import intervals
from imbgate.stats.metrics import METRICS
from imbgate.stats.tally import Tally, value_of
from imbgate.stats.thresholds import best_threshold
from imbgate.text import count, figure, limit_figure

TUNED = "tuned_threshold"


def advise(trial: Trial, judged: Tally, checks: list[Check], checker: Checker) -> Advice | None:
    failed = [check for check in checks if check.passed is False]
    kinds = {check.id.partition(".")[0] for check in failed}
    adviser = _Adviser(trial, judged, checker)
    if "leakage" in kinds:
        return Advice("leakage", "Mend the leak first: until then, every score here promises too much.")
    if "evidence" in kinds:
        return adviser.too_few()
    if kinds & {"floor", "ceiling", "baseline"}:
        limits = [check for check in failed if check.id.startswith(("floor.", "ceiling.", "baseline"))]
        return adviser.wrong_class() or adviser.for_limits(all(check.uncertain for check in limits))
    if "slice" in kinds:
        return Advice(
            "slice",
            "The model meets its floors overall, but not in every slice. Look at the worst slice's rows and features, or collect more of them.",
        )
    return (
        Advice(
            "drop",
            "The model meets its floors, but is worse than the base run's. Look at what changed in the model or its data.",
        )
        if kinds
        else None
    )


@dataclass(frozen=True)
class _Adviser:
    trial: Trial
    judged: Tally
    checker: Checker

    def too_few(self, opening: str = "") -> Advice:
        spec, positives = self.checker.spec, self.judged.confusion.positives
        message = f"{opening}With {count(positives, self.checker.noun)} judged, there are too few to tell. "
        split = spec.holdout
        if spec.finished or not split or split.folds or split.time or split.column or split.test:
            return Advice("too_few_positives", message + "Judge more rows.")
        group = f", group: {_yaml(str(self.trial.roles.group))}" if split.group else ""
        return Advice(
            "too_few_positives",
            message + "Add rows, or let folds judge every row.",
            f"split: {{folds: 5{group}}}",
        )

    def wrong_class(self) -> Advice | None:
        """Scores are never flipped, but a failure says when they look mistaken."""
        spec, scored = self.checker.spec, self.trial.methods[self.checker.spec.gated]
        if not spec.finished or not self.judged.curve:
            return None
        auc = intervals.estimate(self.judged, "roc_auc", spec.seed)
        low, high = score_range(scored.rows)
        remedy = f"Give the score of being a {self.checker.noun}."
        if scored.scale == "probability" and 0.5 <= low < high and (auc.value or 0) < 0.7:
            return Advice(
                "wrong_class",
                f"No score is under 0.5, so these look like confidence in the predicted class, or the other class's scores. {remedy}",
            )
        if auc.high is not None and auc.high < 0.5:
            return Advice(
                "wrong_class",
                f"The scores rank the classes backwards (ROC AUC {figure(auc.value)}), so they look like those of the other class. {remedy}",
            )
        return None

    def _evidence(self, method: str) -> Tally | None:
        scored = self.trial.training(method)
        return scored and tally(scored, self.checker.spec)

    def _reachable(self, found: Tally) -> bool:
        """Whether some threshold passes. Limits that no threshold moves must hold as they are."""
        goal = goal_of(self.checker.spec)
        fixed = all(
            limit.allows(found.value(limit.metric)) for limit in goal.limits if limit not in goal.movable
        )
        return fixed and found.curve is not None and bool(goal.met(found.sweep()).any())

    def _passes(self, found: Tally) -> bool:
        goal = goal_of(self.checker.spec)
        return bool(goal.met(found.counts)) and all(
            limit.allows(found.value(limit.metric)) for limit in goal.limits
        )

    def for_limits(self, all_uncertain: bool) -> Advice:
        spec = self.checker.spec
        training = self._evidence(spec.gated)
        found, rows = training or self.judged, "training rows" if training else "judged rows"
        if self._passes(found):
            opening = f"On the {rows} the model meets the limits. "
            if all_uncertain or not training:
                return self.too_few(opening)
            return Advice(
                "shift",
                opening
                + "On the test rows it misses them by more than chance, so look at how the two differ.",
            )
        if not found.curve:
            return Advice(
                "improve_model",
                "Decisions leave no threshold to move. Gate the model's scores to see whether another threshold would pass.",
                "predictions: {score: COLUMN}",
            )
        if self._reachable(found):
            return self._threshold(found, rows)
        for method in self.trial.methods if training and not spec.finished else ():
            other = self._evidence(method) if method != spec.gated else None
            if other and (self._passes(other) or (method == TUNED and self._reachable(other))):
                message = (
                    f"On the training rows, {method} meets the limits, and no threshold on {spec.gated} does."
                )
                return Advice("method", message, f"gate: {{method: {method}}}")
        return Advice(
            "improve_model",
            f"No threshold meets the limits on the {rows}, so the model or its features must improve. {self._best(found)}",
        )

    def _threshold(self, found: Tally, rows: str) -> Advice:
        spec, goal = self.checker.spec, goal_of(self.checker.spec)
        assert found.curve
        sweep = found.sweep()
        met = goal.met(sweep)
        at = int(
            np.searchsorted(
                found.curve.cuts, best_threshold(found, "floors", goal, self.judged.confusion.rows)
            )
        )
        at = at if met[at] else int(np.flatnonzero(met)[-1])
        threshold = float(found.curve.cuts[at])
        scores = f"recall {figure(value_of('recall', sweep)[at])} and precision {figure(value_of('precision', sweep)[at])}"
        message = f"Another threshold would meet the limits: on the {rows}, {threshold:.4g} gives {scores}. "
        if not spec.finished:
            if spec.gated not in ("naive", TUNED):
                other = self._evidence("naive")
                if not (other and self._reachable(other)):
                    return Advice(
                        "threshold",
                        message
                        + f"Build {spec.gated} and that threshold into your own model, and gate it as a factory.",
                    )
            lines = [f"methods: [{', '.join([*spec.methods, TUNED])}]"] * (TUNED not in spec.methods)
            lines += ["threshold: {objective: floors}"] + [f"gate: {{method: {TUNED}}}"] * bool(
                spec.gate.method or lines
            )
            return Advice(
                "threshold", message + "Gate a tuned threshold, and ship the model with it.", "\n".join(lines)
            )
        if rows == "training rows":
            return Advice(
                "threshold",
                message + "Tune it there, and ship the model with it.",
                "threshold: {objective: floors}",
            )
        message += "That was read off the rows being judged, so it flatters the model. "
        if spec.predictions:
            return Advice(
                "threshold",
                message + "Tune on some rows and judge the rest.",
                "split: {test_size: 0.5}\nthreshold: {objective: floors}",
            )
        return Advice(
            "threshold",
            message + "Confirm it on fresh rows, and ship the model with it.",
            f"threshold: {threshold!r}",
        )

    def _best(self, found: Tally) -> str:
        spec, goal, sweep = self.checker.spec, goal_of(self.checker.spec), found.sweep()
        for limit in goal.limits:
            if limit not in goal.movable and not limit.allows(value := found.value(limit.metric)):
                return f"Its {METRICS[limit.metric].title} is {figure(None if np.isnan(value) else value, limit.value)} at every threshold."
        floor = spec.floors.get("recall", 0)
        enough = value_of("recall", sweep) >= floor - 1e-12
        f1, precision = (np.nanmax(value_of(metric, sweep)[enough]) for metric in ("f1", "precision"))
        if floor:
            return f"With recall of {limit_figure(floor)} or more, the best it reaches is F1 {figure(f1)} and precision {figure(precision)}."
        return f"The best F1 that it reaches is {figure(f1)}."


def _yaml(name: str) -> str:
    import json

    return name if name.isidentifier() else json.dumps(name, ensure_ascii=False)
