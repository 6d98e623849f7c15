"""What to try after a failure. It is computed, from training rows where there are any."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import yaml

from imbgate.core.wording import count, figure, limit_figure
from imbgate.dataset.scored import Trial, goal_of, score_range, tally
from imbgate.gate.checks import Checker
from imbgate.result.record import Advice, Check
from imbgate.spec.keys import TUNED, Spec
from imbgate.stats import intervals
from imbgate.stats.metrics import METRICS, TOLERANCE
from imbgate.stats.tally import Tally, value_of
from imbgate.stats.thresholds import Goal, best_threshold

_TUNE = {"threshold": {"objective": "floors"}}


def advise(trial: Trial, judged: Tally, checks: list[Check], checker: Checker) -> Advice | None:
    failed = {check.id: check for check in checks if check.passed is False}
    limits = [check for name, check in failed.items() if name.startswith(("floor.", "ceiling.", "baseline"))]
    slices = [check for name, check in failed.items() if name.startswith("slice.")]
    adviser = _Adviser(checker.spec, goal_of(checker.spec), trial, judged, checker.noun)
    if "leakage" in failed:
        return Advice("leakage", "Mend the leak first: until then, every score here promises too much.")
    if "evidence" in failed:
        return adviser.too_few()
    if limits:
        return adviser.wrong_class() or adviser.for_limits(limits)
    if any(check.value for check in slices):
        message = "The model meets its floors overall, but not in every slice."
        return Advice("slice", f"{message} Look at the worst slice's rows, or collect more of them.")
    if slices:
        return adviser.too_few("No slice could be judged, so try a coarser column. ")
    if failed:
        message = "The model meets its floors, but fails the comparison with the base run."
        return Advice("drop", f"{message} Look at what changed in the model or its data.")
    return None


@dataclass(frozen=True)
class _Adviser:
    spec: Spec
    goal: Goal
    trial: Trial
    judged: Tally
    noun: str

    def too_few(self, opening: str = "") -> Advice:
        judged, split = count(self.judged.confusion.positives, self.noun), self.spec.holdout
        message = f"{opening}With {judged} judged, there are too few to tell."
        if self.spec.finished or not split or split.model_fields_set - {"test_size", "group"}:
            return Advice("too_few_positives", f"{message} Judge more rows.")
        folds = {"folds": 5} | split.model_dump(include={"group"}, exclude_none=True)
        return Advice(
            "too_few_positives", f"{message} Add rows, or let folds judge them all.", self._lines(split=folds)
        )

    def wrong_class(self) -> Advice | None:
        """Scores are never flipped, but a failure says when they look mistaken."""
        scored = self.trial.methods[self.spec.gated]
        if not self.spec.finished or not self.judged.curve:
            return None
        auc = intervals.estimate(self.judged, "roc_auc", self.spec.seed)
        low, high = score_range(scored.rows)
        if scored.scale == "probability" and 0.5 <= low < high and (auc.value or 0) < 0.7:
            sign = "No score is under 0.5, so they look like confidence in the predicted class"
        elif auc.high is not None and auc.high < 0.5:
            sign = f"The scores rank the rows backwards (ROC AUC {figure(auc.value)}), like the other class's"
        else:
            return None
        return Advice("wrong_class", f"{sign}. Give the score of being a {self.noun}.")

    def for_limits(self, failed: list[Check]) -> Advice:
        gated = self.spec.gated
        if self._passes(self.judged):
            return self.too_few("The values meet the limits, but their confidence bounds do not. ")
        if self.judged.curve and not self.judged.calibration and "brier" in self.spec.ceilings:
            return Advice(
                "improve_model", "A Brier score needs probabilities. Give those, or remove its ceiling."
            )
        training = self._on_training_rows(gated)
        found, rows = training or self.judged, "training rows" if training else "judged rows"
        if self._passes(found):
            opening = "On the training rows the model meets the limits. "
            if all(check.uncertain for check in failed):
                return self.too_few(opening)
            return Advice("shift", f"{opening}On the test rows it is far off, so look at how the two differ.")
        if not found.curve:
            message = (
                "Decisions leave no threshold to move. Gate the model's scores, to see if another would pass."
            )
            return Advice("improve_model", message, self._lines(predictions={"score": "COLUMN"}))
        if self._reachable(found) and (self.spec.finished or gated in ("naive", TUNED)):
            return self._threshold(found, rows)
        for method in self.trial.methods if training else ():
            other = None if method == gated else self._on_training_rows(method)
            if other and self._passes(other):
                message = f"On the training rows, {method} meets the limits, and {gated} does not."
                return Advice("method", message, self._lines(gate=self._gate(method)))
        if self._reachable(found):
            message = f"Another threshold on {gated} would meet the limits on the {rows}."
            return Advice(
                "threshold", f"{message} Build both into your own model, and gate that as a factory."
            )
        message = f"No threshold meets the limits on the {rows}, so the model or its features must improve."
        return Advice("improve_model", f"{message} {self._best(found)}")

    def _on_training_rows(self, method: str) -> Tally | None:
        scored = self.trial.training(method)
        return tally(scored, self.spec) if scored else None

    def _passes(self, found: Tally) -> bool:
        return bool(self.goal.met(found.counts)) and self._stuck(found) is None

    def _reachable(self, found: Tally) -> bool:
        return self._stuck(found) is None and bool(self.goal.met(found.sweep()).any())

    def _stuck(self, found: Tally) -> str | None:
        """A metric that misses its limit, and that no threshold moves."""
        fixed = [limit for limit in self.goal.limits if limit not in self.goal.movable]
        return next((limit.metric for limit in fixed if not limit.allows(found.value(limit.metric))), None)

    def _threshold(self, found: Tally, rows: str) -> Advice:
        assert found.curve
        spec, sweep = self.spec, found.sweep()
        met, best = (
            self.goal.met(sweep),
            best_threshold(found, "floors", self.goal, self.judged.confusion.rows),
        )
        at = int(np.searchsorted(found.curve.cuts, best))
        at = at if met[at] else int(np.flatnonzero(met)[-1])
        recall, precision = (figure(value_of(metric, sweep)[at]) for metric in ("recall", "precision"))
        message = (
            f"Another threshold would meet the limits: on the {rows}, "
            f"{found.curve.cuts[at]:.4g} gives recall {recall} and precision {precision}."
        )
        keys: dict[str, Any] = dict(_TUNE)
        remedy = "Gate a tuned threshold, and ship the model with it."
        if not spec.finished and TUNED not in spec.methods:
            keys |= {"methods": [*spec.methods, TUNED], "gate": self._gate(TUNED)}
        elif not spec.finished and spec.gate.method not in (None, TUNED):
            keys |= {"gate": self._gate(TUNED)}
        elif spec.finished and rows == "judged rows":
            remedy = "That was read off the rows being judged, so it flatters the model. "
            if spec.predictions and not spec.holdout:
                remedy, keys = (
                    f"{remedy}Tune on some rows and judge the rest.",
                    {"split": {"test_size": 0.5}} | keys,
                )
            else:
                remedy, keys = (
                    f"{remedy}Confirm it on fresh rows.",
                    {"threshold": float(found.curve.cuts[at])},
                )
        return Advice("threshold", f"{message} {remedy}", self._lines(**keys))

    def _best(self, found: Tally) -> str:
        if stuck := self._stuck(found):
            value = intervals.estimate(found, stuck, self.spec.seed).value
            return f"Its {METRICS[stuck].title} is {figure(value)} at every threshold."
        floor, sweep = self.spec.floors.get("recall", 0), found.sweep()
        enough = value_of("recall", sweep) >= floor - TOLERANCE
        f1, precision = (figure(np.nanmax(value_of(metric, sweep)[enough])) for metric in ("f1", "precision"))
        if not floor:
            return f"The best F1 that it reaches is {f1}."
        best = f"F1 {f1} and precision {precision}"
        return f"With recall of {limit_figure(floor)} or more, the best it reaches is {best}."

    def _gate(self, method: str) -> dict[str, Any]:
        """The whole section, so that pasting it over the old one loses no setting."""
        return self.spec.gate.model_dump(exclude_unset=True) | {"method": method}

    def _lines(self, **keys: Any) -> str:
        def line(key: str) -> str:
            text = yaml.safe_dump(
                [keys[key]], default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**6
            )
            return f"# in place of the old {key}:\n" * self.spec.has(key) + f"{key}: {text.strip()[1:-1]}"

        return "\n".join(map(line, keys))
