"""What to try after a failure. It is computed, from training rows where there are any."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import yaml

from imbgate.core.wording import figure, limit_figure
from imbgate.dataset.counting import score_range, tally_rows
from imbgate.dataset.scored import ScoredData
from imbgate.gate.judge import Verdict
from imbgate.gate.measurement import Measurement
from imbgate.methods.registry import AS_SHIPPED, NAIVE, TUNED
from imbgate.result.record import Advice, Check
from imbgate.spec.plan import Plan
from imbgate.stats.chance import ALPHA
from imbgate.stats.metric_types import TOLERANCE, BrierScore, Metric
from imbgate.stats.metrics import COUNT_METRICS
from imbgate.stats.point_metric import PointMetric
from imbgate.stats.tally import Tally
from imbgate.stats.thresholds import best_for_goal

_TUNE = {"threshold": {"objective": "floors"}}


def advise(scored: ScoredData, verdict: Verdict, plan: Plan) -> Advice | None:
    """For the most basic of the failures."""
    failed = [check for check in verdict.checks if check.failed]
    kinds = {check.kind for check in failed}
    adviser = _Adviser(plan, scored, verdict.measurements[plan.gated])
    if "leakage" in kinds:
        return Advice("leakage", "Mend the leak first: until then, every score here promises too much.")
    if "prevalence" in kinds:
        message = "Say how common the positives really are: until then, precision and F1 promise too much."
        return Advice("prevalence", message)
    if "evidence" in kinds:
        return adviser.too_few_positives()
    if missed := [check for check in failed if check.kind in ("floor", "ceiling", "baseline")]:
        return adviser.wrong_class() or adviser.for_limits(missed)
    if any(check.kind == "slice" and check.metric for check in failed):
        message = "The model meets its floors overall, but not in every slice."
        return Advice("slice", f"{message} Look at the worst slice's rows, or collect more of them.")
    if "slice" in kinds:
        return adviser.too_few_positives("No slice could be judged, so try a coarser column. ")
    if "drop" in kinds:
        message = "The model meets its floors, but fails the comparison with the base run."
        return Advice("drop", f"{message} Look at what changed in the model or its data.")
    return None


@dataclass(frozen=True)
class _Adviser:
    plan: Plan
    scored: ScoredData
    judged: Measurement

    def too_few_positives(self, opening: str = "") -> Advice:
        positives, split = self.judged.evidence, self.plan.split
        message = f"{opening}With {positives} judged, there are too few to tell."
        if not self.scored.model.fitted_here or split.kind != "random":
            return Advice("too_few_positives", f"{message} Judge more rows.")
        folds: dict[str, str | int] = {"folds": 5}
        if split.group is not None:
            folds["group"] = split.group
        return Advice(
            "too_few_positives", f"{message} Add rows, or let folds judge them all.", self._lines(split=folds)
        )

    def wrong_class(self) -> Advice | None:
        """Scores are never flipped, but a failure says when they look mistaken."""
        if self.scored.model.fitted_here or not self.judged.tally.curve:
            return None
        scores, auc = self.scored.methods[self.plan.gated], self.judged.estimates["roc_auc"]
        low, high = score_range(scores.rows)
        if scores.scale == "probability" and 0.5 <= low < high and (auc.value or 0) < 0.7:
            sign = "No score is under 0.5, so they look like confidence in the predicted class"
        elif auc.high is not None and auc.high < 0.5:
            sign = f"The scores rank the rows backwards (ROC AUC {figure(auc.value)}), like the other class's"
        else:
            return None
        return Advice("wrong_class", f"{sign}. Give the score of being a {self.judged.noun}.")

    def for_limits(self, failed: list[Check]) -> Advice:
        gated, judged = self.plan.gated, self.judged.tally
        if self._passes(judged):
            if self.judged.chance_of_gain > ALPHA:
                return self.too_few_positives("The values meet the limits, but so might a guess. ")
            return self.too_few_positives("The values meet the limits, but their confidence bounds do not. ")
        needs_probabilities = any(isinstance(limit.metric, BrierScore) for limit in self.plan.goal.limits)
        if needs_probabilities and judged.curve and not judged.calibration:
            return Advice(
                "improve_model", "A Brier score needs probabilities. Give those, or remove its ceiling."
            )

        point = self.plan.threshold.point
        if point and not self._missed_at_every_threshold(judged):
            return self._at_operating_point(point)

        training = self._on_training_rows(gated)
        if training and self._passes(training):
            opening = "On the training rows the model meets the limits. "
            if all(check.uncertain for check in failed):
                return self.too_few_positives(opening)
            return Advice("shift", f"{opening}On the test rows it is far off, so look at how the two differ.")
        if not judged.curve:
            message = (
                "Decisions leave no threshold to move. Gate the model's scores, to see if another would pass."
            )
            return Advice("improve_model", message, self._lines(predictions={"score": "COLUMN"}))

        tally, rows = (training, "training rows") if training else (judged, "judged rows")
        can_pass = self._some_threshold_passes(tally)
        if can_pass and gated in (NAIVE, TUNED, AS_SHIPPED):
            return self._another_threshold(tally, rows, on_training_rows=training is not None)
        if training and (method := self._passing_method()):
            message = f"On the training rows, {method} meets the limits, and {gated} does not."
            return Advice("method", message, self._lines(gate=self._gate_section(method)))
        if can_pass:
            message = f"Another threshold on {gated} would meet the limits on the {rows}."
            return Advice(
                "threshold", f"{message} Build both into your own model, and gate that as a factory."
            )
        message = f"No threshold meets the limits on the {rows}, so the model or its features must improve."
        return Advice("improve_model", f"{message} {self._best_reachable(tally)}")

    def _at_operating_point(self, point: PointMetric) -> Advice:
        """Only `baseline` is left to fail."""
        recall = self.judged.estimates["recall"].value or 0
        message = (
            "The values meet the limits, "
            f"but `baseline` goes by the rows that are flagged at {point.name}. "
            "To judge the model as it ships, give its `threshold`."
        )
        if recall < self.plan.goal.baseline_margin:
            message += f" If a recall of {figure(recall)} is all that you need, lower `gate.baseline_margin`."
        return Advice("operating_point", message)

    def _on_training_rows(self, method: str) -> Tally | None:
        scores = self.scored.training_scores(method)
        return tally_rows(scores, self.plan) if scores else None

    def _passing_method(self) -> str | None:
        for method in self.scored.methods:
            if (
                method != self.plan.gated
                and (tally := self._on_training_rows(method))
                and self._passes(tally)
            ):
                return method
        return None

    def _passes(self, tally: Tally) -> bool:
        return bool(self.plan.goal.is_met(tally.counts)) and not self._missed_at_every_threshold(tally)

    def _some_threshold_passes(self, tally: Tally) -> bool:
        if self._missed_at_every_threshold(tally):
            return False
        return bool(self.plan.goal.is_met(tally.counts_at_cuts()).any())

    def _missed_at_every_threshold(self, tally: Tally) -> Metric | None:
        return self.plan.goal.missed_at_every_threshold(lambda metric: self._tally_for(metric, tally))

    def _tally_for(self, metric: Metric, tally: Tally) -> Tally:
        """A `top` of so many rows means something else among another number of them."""
        return self.judged.tally if metric in self.plan.budgets else tally

    def _another_threshold(self, tally: Tally, rows: str, on_training_rows: bool) -> Advice:
        assert tally.curve
        goal, counts = self.plan.goal, tally.counts_at_cuts()
        is_met = goal.is_met(counts)
        cut = int(np.searchsorted(tally.curve.cuts, best_for_goal(tally, goal, self.judged.confusion.rows)))
        if not is_met[cut]:
            cut = int(np.flatnonzero(is_met)[-1])
        threshold = float(tally.curve.cuts[cut])
        recall, precision = (figure(COUNT_METRICS[name].of(counts)[cut]) for name in ("recall", "precision"))
        message = (
            f"Another threshold would meet the limits: on the {rows}, "
            f"{threshold:.4g} gives recall {recall} and precision {precision}."
        )
        if self.scored.model.fitted_here or on_training_rows:
            return Advice(
                "threshold",
                f"{message} Gate a tuned threshold, and ship the model with it.",
                self._tuning_lines(),
            )
        message += " That was read off the rows being judged, so it flatters the model."
        if self.scored.model.any_row_can_tune and self.plan.split.kind == "none":
            lines = self._lines(split={"folds": 2} if self.plan.budgets else {"test_size": 0.5}, **_TUNE)
            return Advice("threshold", f"{message} Tune on some rows and judge the rest.", lines)
        return Advice("threshold", f"{message} Confirm it on fresh rows.", self._lines(threshold=threshold))

    def _tuning_lines(self) -> str:
        """The lines that gate a tuned threshold."""
        keys: dict[str, Any] = dict(_TUNE)
        if self.scored.model.fitted_here:
            if TUNED not in self.plan.methods:
                keys["methods"] = [*self.plan.methods, TUNED]
            if TUNED not in self.plan.methods or self.plan.spec.gate.method not in (None, TUNED):
                keys["gate"] = self._gate_section(TUNED)
        return self._lines(**keys)

    def _best_reachable(self, tally: Tally) -> str:
        if metric := self._missed_at_every_threshold(tally):
            value = metric.estimate(self._tally_for(metric, tally), self.plan.spec.seed).value
            return f"Its {metric.title} is {figure(value)} at every threshold."
        floor, counts = self.plan.spec.floors.get("recall", 0), tally.counts_at_cuts()
        enough = COUNT_METRICS["recall"].of(counts) >= floor - TOLERANCE
        f1, precision = (
            figure(np.nanmax(COUNT_METRICS[name].of(counts)[enough])) for name in ("f1", "precision")
        )
        if not floor:
            return f"The best F1 that it reaches is {f1}."
        best = f"F1 {f1} and precision {precision}"
        return f"With recall of {limit_figure(floor)} or more, the best it reaches is {best}."

    def _gate_section(self, method: str) -> dict[str, Any]:
        """The whole section, so that pasting it over the old one loses no setting."""
        return self.plan.spec.gate.model_dump(exclude_unset=True) | {"method": method}

    def _lines(self, **keys: Any) -> str:
        lines = [f"# under the gate {self.plan.file.gate}:"] if self.plan.file.gate else []
        for key, value in keys.items():
            if self.plan.spec.has(key):
                lines.append(f"# in place of the old {key}:")
            # Inside a list, a lone number is written without an end-of-document mark.
            in_list = yaml.safe_dump(
                [value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**6
            )
            lines.append(f"{key}: {in_list.strip().removeprefix('[').removesuffix(']')}")
        return "\n".join(lines)
