"""Fit a model by each method, and tune its threshold, on training rows alone."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from imbgate.core.arrays import Ints
from imbgate.core.batches import Batches, Engine
from imbgate.core.errors import ModelError, input_error
from imbgate.core.progress import Progress
from imbgate.core.table import Table
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.rows import Output, Rows
from imbgate.dataset.scored import MethodScores, ModelFacts, ScoredData
from imbgate.dataset.splits import FIRST_FOLD, Fold, SplitKeys, has_both_classes, tuning_folds
from imbgate.methods.registry import TUNED
from imbgate.methods.training_set import Unsupported
from imbgate.models.fitted import Fitted, predict
from imbgate.models.fitting import Crashed, Fit, FitInputs, Fits, Job, run_jobs
from imbgate.models.threshold_rule import tune, with_threshold_to_ship

_OutOfFold = MethodScores | Crashed | None  # None if the rows are too few


def train(
    data: LabelledData, inputs: FitInputs, model: ModelFacts, engine: Engine, progress: Progress
) -> ScoredData:
    plan, trainer = data.plan, _Trainer(data, inputs, engine, progress)
    methods, skipped = trainer.fit_methods()
    if plan.gated in skipped:
        cause = f"the gated method {plan.gated} cannot be run: {skipped[plan.gated]}"
        raise input_error(plan.at("gate", "method"), cause, "Gate another method with `gate.method`.")
    if TUNED in methods:
        methods[TUNED] = with_threshold_to_ship(methods[TUNED], data)

    def refit(other: LabelledData) -> MethodScores:
        rows = other.rows.first()
        classes = (
            None if inputs.classes is None else other.classes.numbers(rows.table.text(other.roles.label))
        )
        own = FitInputs(rows.table.select(other.roles.features), rows.positive, inputs.learner, classes)
        return train(replace(other, plan=other.plan.gated_alone), own, model, engine, progress).methods[
            plan.gated
        ]

    return ScoredData(data, model, methods, trainer.training_scores, trainer.predict, refit, skipped)


class _Trainer:
    def __init__(self, data: LabelledData, inputs: FitInputs, engine: Engine, progress: Progress) -> None:
        plan = data.plan
        rows = data.rows.first()
        # Whatever the split, scores on an entity that the fit has seen would tune the threshold wrongly.
        by_entity = replace(data.roles, split_group=data.roles.split_group or data.roles.entity)
        self._split_keys = SplitKeys.of(rows.table, rows.positive, by_entity, rows.entity)
        self._rows, self._inputs, self._plan = rows, inputs, plan
        self._engine, self._progress = engine, progress
        self._folds = [
            Fold(np.flatnonzero(rows.folds != fold), np.flatnonzero(rows.folds == fold))
            for fold in range(plan.split.folds)
        ]
        # These three are of the first fold, which the plots and the advice are about.
        self._models: dict[str, Fitted] = {}
        self._tuned_threshold = 0.0
        self._out_of_fold: dict[str, _OutOfFold] = {}

    def fit_methods(self) -> tuple[dict[str, MethodScores], dict[str, str]]:
        """Each method's judged rows, and the reason for each method that was skipped."""
        plan, tuned_fit = self._plan, self._plan.fit_of(TUNED)
        to_fit = list(dict.fromkeys(map(plan.fit_of, plan.methods)))
        main_jobs = [Job(fold, to_fit, plan.fit_of(plan.gated)) for fold in self._folds]
        tunes_out_of_fold = plan.threshold.kind == "tuned" and not plan.threshold.in_sample
        tuning_jobs = [
            self._tuning_jobs(fold, tuned_fit, is_gated=plan.gated == TUNED) if tunes_out_of_fold else []
            for fold in self._folds
        ]

        # All in one go, so that a cluster has them all at once.
        done = self._run([*main_jobs, *chain.from_iterable(tuning_jobs)])
        fits_by_fold, done = done[: len(main_jobs)], done[len(main_jobs) :]
        out_of_fold = []
        for jobs in tuning_jobs:
            out_of_fold.append(self._pooled(jobs, done[: len(jobs)], tuned_fit))
            done = done[len(jobs) :]
        if tunes_out_of_fold:
            self._out_of_fold[tuned_fit] = out_of_fold[FIRST_FOLD]

        methods, skipped = {}, {}
        for method in plan.methods:
            try:
                fits = [_require_fit(by_method[plan.fit_of(method)]) for by_method in fits_by_fold]
                methods[method] = self._judged_rows(method, fits, out_of_fold)
                self._models[method] = fits[FIRST_FOLD].model
            except Unsupported as reason:
                skipped[method] = str(reason)
            except ModelError as error:
                if method == plan.gated:
                    raise
                skipped[method] = str(Crashed.of(error))
        return methods, skipped

    def training_scores(self, method: str) -> MethodScores | None:
        fitted_as = self._plan.fit_of(method)
        if fitted_as not in self._out_of_fold:
            jobs = self._tuning_jobs(self._folds[FIRST_FOLD], fitted_as)
            self._out_of_fold[fitted_as] = self._pooled(jobs, self._run(jobs), fitted_as)
        scores = self._out_of_fold[fitted_as]
        if isinstance(scores, Crashed):
            return None
        if scores and method == TUNED:
            return scores.map(lambda rows: rows.at_thresholds([self._tuned_threshold]))
        return scores

    def predict(self, table: Table) -> dict[str, Output]:
        fit_of = self._plan.fit_of
        by_fit = predict({fit_of(method): model for method, model in self._models.items()}, table)
        outputs = {method: by_fit[fit_of(method)] for method in self._models}
        if TUNED in outputs:
            scores = outputs[TUNED].scores
            outputs[TUNED] = Output(scores, scores >= self._tuned_threshold)
        return outputs

    def _judged_rows(self, method: str, fits: list[Fit], out_of_fold: list[_OutOfFold]) -> MethodScores:
        by_fold = list(zip(self._folds, fits, strict=True))
        rows = self._with_outputs((fold.held_out, fit.output) for fold, fit in by_fold)
        thresholds: Sequence[float | None]
        if method == TUNED:
            tuned = [
                self._threshold(fold, fit.model, scores)
                for (fold, fit), scores in zip(by_fold, out_of_fold, strict=True)
            ]
            self._tuned_threshold = tuned[FIRST_FOLD]
            rows, thresholds = rows.at_thresholds(tuned), tuned
        else:
            thresholds = [
                fit.model.own_threshold(Batches.of(rows.take(fold.held_out))) for fold, fit in by_fold
            ]
        return MethodScores(Batches.of(rows.judged()), fits[FIRST_FOLD].model.scale, thresholds)

    def _threshold(self, fold: Fold, model: Fitted, out_of_fold: _OutOfFold) -> float:
        if isinstance(out_of_fold, Crashed):
            raise out_of_fold
        rule, training = self._plan.threshold, out_of_fold
        if rule.value is not None:
            return rule.value
        if rule.in_sample:
            output = predict({TUNED: model}, self._inputs.features.take(fold.fit_on))[TUNED]
            training = MethodScores(Batches.of(self._rows.take(fold.fit_on).with_output(output)), model.scale)
        if training is None:
            positives = np.count_nonzero(self._rows.positive[fold.fit_on])
            reason = (
                f"the {positives:,} positive training rows cannot be spread over folds to tune a threshold"
            )
            gap = self._plan.split.gap
            raise Unsupported(f"with a gap of {gap} before each fold, {reason}" if gap else reason)
        return tune(training, self._plan, len(fold.held_out))

    def _tuning_jobs(self, outer: Fold, method: str, is_gated: bool = False) -> list[Job]:
        training, gap = outer.fit_on, self._plan.split.parsed_gap
        folds = tuning_folds(self._split_keys.take(training), self._plan.spec.seed, gap.length if gap else 0)
        gated = method if is_gated else None
        return [Job(Fold(training[fold.fit_on], training[fold.held_out]), [method], gated) for fold in folds]

    def _pooled(self, jobs: list[Job], done: list[Fits], method: str) -> _OutOfFold:
        """The scores that tuning folds gave to the rows that they did not fit."""
        attempts = [(job.fold.held_out, fits[method]) for job, fits in zip(jobs, done, strict=True)]
        if crashes := [attempt for _, attempt in attempts if isinstance(attempt, Crashed)]:
            return crashes[0]
        fitted = [(held_out, fit) for held_out, fit in attempts if isinstance(fit, Fit)]
        if not fitted:
            return None
        rows = self._with_outputs((held_out, fit.output) for held_out, fit in fitted)
        rows = rows.take(np.concatenate([held_out for held_out, _ in fitted]))
        _, first_fit = fitted[0]
        can_tune = has_both_classes(rows.observations.with_weight().positive)
        return MethodScores(Batches.of(rows), first_fit.model.scale) if can_tune else None

    def _with_outputs(self, outputs: Iterable[tuple[Ints, Output]]) -> Rows:
        """All the rows, with each output put in at its own."""
        scores, flagged = self._rows.scores.copy(), self._rows.flagged.copy()
        for rows, output in outputs:
            scores[rows], flagged[rows] = output
        return self._rows.with_output(Output(scores, flagged))

    def _run(self, jobs: list[Job]) -> list[Fits]:
        return run_jobs(jobs, self._inputs, self._engine, self._progress)


def _require_fit(attempt: Fit | Unsupported) -> Fit:
    if isinstance(attempt, Unsupported):
        raise attempt
    return attempt
