"""Fit a model by each method, and tune its threshold, on training rows alone."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from imbgate.core.arrays import Bools, Ints
from imbgate.core.batches import Batches, Engine
from imbgate.core.errors import unusable
from imbgate.core.table import Table
from imbgate.core.threads import in_threads
from imbgate.core.wording import listing, quoted
from imbgate.dataset import features as load
from imbgate.dataset import splits
from imbgate.dataset.classes import Classes
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.roles import Roles
from imbgate.dataset.scored import Output, Rows, Scored, Trial, at_thresholds, tune
from imbgate.methods.preprocess import MAX_CATEGORIES
from imbgate.methods.registry import RESAMPLE, Sample, Unsupported
from imbgate.models.fitted import Encode, Fitted, predict
from imbgate.models.frames import Frames
from imbgate.models.learners import BUILT_IN, Learner
from imbgate.spec.keys import TUNED, Spec

_SMALL_CELLS = 100_000  # threads would cost more than they save
_LARGE_CELLS = 20_000_000  # beyond this, over two fits at once would need too much memory


class Job(NamedTuple):
    fit_on: Ints
    score: Ints
    methods: Sequence[str]
    threads: int = 1


class Fit(NamedTuple):
    model: Fitted
    output: Output


Fits = dict[str, Fit | Unsupported]


@dataclass(frozen=True)
class Bench:
    """What every job needs, here or on a worker."""

    features: Table
    positive: Bools
    learner: Learner
    classes: Ints | None = None

    def sample(self, rows: Ints) -> Sample:
        return Sample(
            self.features.take(rows),
            self.positive[rows],
            None if self.classes is None else self.classes[rows],
        )

    def work(self, job: Job) -> Fits:
        training = self.sample(job.fit_on)
        encode = self.learner.preprocess(training.table)
        fits = dict(zip(job.methods, self._fit(encode, training, job), strict=True))
        models = {method: fit for method, fit in fits.items() if isinstance(fit, Fitted)}
        outputs = predict(models, self.features.take(job.score))
        return {
            method: Fit(fit, outputs[method]) if isinstance(fit, Fitted) else fit
            for method, fit in fits.items()
        }

    def _fit(self, encode: Encode, training: Sample, job: Job) -> list[Fitted | Unsupported]:
        inputs = encode(training.table)

        def fit(method: str) -> Fitted | Unsupported:
            try:
                sample = RESAMPLE[method](training, self.learner.seed)
                return self.learner.fit(encode, encode(sample.table) if sample.made_up else inputs, sample)
            except Unsupported as reason:
                return reason

        return list(in_threads(fit, job.methods, job.threads))


class Prepared(NamedTuple):
    """The data, read and split: as far as a run gets without a model."""

    rows: Rows
    keys: splits.Keys
    classes: Classes
    roles: Roles
    notes: list[str]


def prepare(dataset: Dataset, roles: Roles, engine: Engine) -> Prepared:
    spec = dataset.spec
    table = load.load(dataset, roles, engine)
    classes, notes = load.survey_labels(Batches.of(table), spec, roles.label)
    roles = load.with_usable_features(table, dataset, roles)
    load.require_plot_columns(table, dataset, roles)
    keys = splits.Keys.of(table, classes.is_positive(table.text(roles.label)), roles)
    folds = splits.assign_folds(table, keys, spec, roles, dataset.training_parts)
    splits.refuse_unworkable(splits.census(folds, keys.positive, spec), spec)
    rows = Rows(table, keys.positive, folds, np.zeros(len(table)), np.zeros(len(table), dtype=bool))
    return Prepared(rows, keys, classes, roles, dataset.first.notes + notes)


def train(prepared: Prepared, spec: Spec, engine: Engine, progress: Callable[[str], None]) -> Trial:
    blank, keys, classes, roles, notes = prepared
    features = blank.table.select(roles.features)
    if spec.model.builtin:
        bench = Bench(features, keys.positive, BUILT_IN[spec.model.builtin](spec.seed))
        explained: AbstractContextManager[None] = nullcontext()
    else:
        from imbgate.models.factory import Factory

        frames = Frames.of(Batches.of(features), {name: name for name in roles.features}, roles)
        factory = Factory(spec, frames, classes)
        bench = Bench(features, keys.positive, factory, classes.numbers(blank.table.text(roles.label)))
        factory.probe(features, bench.sample(np.flatnonzero(blank.folds != 0)))
        explained = frames.explained(roles)
    trainer = _Trainer(spec, bench, blank, keys, engine, progress)
    with explained:
        methods, skipped = trainer.fit_all()
    if spec.gated in skipped:
        cause = f"the gated method {spec.gated} cannot be run: {skipped[spec.gated]}"
        raise unusable(spec.at("gate", "method"), cause, "Gate another method with `gate.method`.")
    return Trial(
        classes,
        roles,
        Batches.of(trainer.rows[spec.gated]),
        methods,
        trainer.training_scores,
        trainer.predict,
        skipped,
        notes + bench.learner.notes + (_preprocessing_notes(features) if spec.model.builtin else []),
    )


def _preprocessing_notes(features: Table) -> list[str]:
    words = [name for name in features.columns if features.is_text(name)]
    many = [quoted(name) for name in words if len(features.text(name).levels) > MAX_CATEGORIES]
    blanks = {
        name: np.count_nonzero(np.isnan(features.numbers(name)))
        for name in features.columns
        if name not in words
    }
    gaps = [f"{quoted(name)} ({cells:,})" for name, cells in blanks.items() if cells]
    return [f"Blank cells were imputed in {listing(gaps)}."] * bool(gaps) + [
        f"The model tells apart only the {MAX_CATEGORIES} commonest values of {listing(many)}."
    ] * bool(many)


class _Trainer:
    def __init__(
        self,
        spec: Spec,
        bench: Bench,
        blank: Rows,
        keys: splits.Keys,
        engine: Engine,
        progress: Callable[[str], None],
    ) -> None:
        self.spec, self.bench, self.blank, self.keys = spec, bench, blank, keys
        self.engine, self.progress = engine, progress
        self.outer = [
            (np.flatnonzero(blank.folds != k), np.flatnonzero(blank.folds == k))
            for k in range(blank.folds.max() + 1)
        ]
        self.rows: dict[str, Rows] = {}
        self.models: dict[str, Fitted] = {}  # those of the first fold
        self.first_threshold = 0.0
        self._held_out: dict[str, Scored | None] = {}

    def fit_all(self) -> tuple[dict[str, Scored], dict[str, str]]:
        spec = self.spec
        fitted = list(dict.fromkeys(map(_fit_of, spec.methods)))
        out_of_fold = spec.tunes and spec.threshold.tune_on == "out_of_fold"
        tuning = [self._tuning_jobs(fit_on, "naive") if out_of_fold else [] for fit_on, _ in self.outer]
        done = self._run(
            [Job(*fold, fitted) for fold in self.outer] + [job for jobs in tuning for job in jobs]
        )
        outer, inner = done[: len(self.outer)], iter(done[len(self.outer) :])
        held_out = [self._pool(jobs, [next(inner) for _ in jobs], "naive") for jobs in tuning]
        if out_of_fold:
            self._held_out["naive"] = held_out[0]

        methods, skipped = {}, {}
        for method in spec.methods:
            try:
                methods[method] = self._judged(
                    method, [_usable(fits[_fit_of(method)]) for fits in outer], held_out
                )
            except Unsupported as reason:
                skipped[method] = str(reason)
        return methods, skipped

    def _judged(self, method: str, fits: list[Fit], held_out: list[Scored | None]) -> Scored:
        rows = self._filled(zip((held for _, held in self.outer), fits, strict=True))
        thresholds: Sequence[float | None]
        if method == TUNED:
            tuned = [self._threshold(*each) for each in zip(self.outer, fits, held_out, strict=True)]
            rows, thresholds, self.first_threshold = at_thresholds(rows, tuned), tuned, tuned[0]
        else:
            thresholds = [
                fit.model.own_threshold(Batches.of(rows.take(held)))
                for (_, held), fit in zip(self.outer, fits, strict=True)
            ]
        if method == self.spec.gated:
            self.rows[method] = rows
        self.models[method] = fits[0].model
        return Scored(Batches.of(rows.judged()), fits[0].model.scale, thresholds)

    def _threshold(self, fold: tuple[Ints, Ints], fit: Fit, held_out: Scored | None) -> float:
        if self.spec.threshold.value is not None:
            return self.spec.threshold.value
        fit_on, held = fold
        if self.spec.threshold.tune_on == "in_sample":
            own = Fit(fit.model, predict({TUNED: fit.model}, self.bench.features.take(fit_on))[TUNED])
            held_out = Scored(Batches.of(self._filled([(fit_on, own)]).take(fit_on)), fit.model.scale)
        if held_out is None:
            positives = np.count_nonzero(self.keys.positive[fit_on])
            raise Unsupported(
                f"the {positives:,} positive training rows cannot be spread over folds to tune a threshold"
            )
        return tune(held_out, self.spec, len(held))

    def training_scores(self, method: str) -> Scored | None:
        fit = _fit_of(method)
        if fit not in self._held_out:
            jobs = self._tuning_jobs(self.outer[0][0], fit)
            self._held_out[fit] = self._pool(jobs, self._run(jobs), fit)
        scored, threshold = self._held_out[fit], self.first_threshold
        if scored and method == TUNED:
            return replace(scored, rows=scored.rows.map(lambda rows: at_thresholds(rows, [threshold])))
        return scored

    def predict(self, table: Table) -> dict[str, Output]:
        fits = predict({_fit_of(method): model for method, model in self.models.items()}, table)
        outputs = {method: fits[_fit_of(method)] for method in self.models}
        if TUNED in outputs:
            outputs[TUNED] = Output(outputs[TUNED].scores, outputs[TUNED].scores >= self.first_threshold)
        return outputs

    def _tuning_jobs(self, training: Ints, method: str) -> list[Job]:
        pairs = splits.tuning_folds(self.keys.take(training), self.spec.seed)
        return [Job(training[fit_on], training[held], [method]) for fit_on, held in pairs]

    def _pool(self, jobs: list[Job], done: list[Fits], method: str) -> Scored | None:
        """The scores that tuning folds gave to the rows that they did not fit."""
        fits = [
            (job.score, fit)
            for job, fits in zip(jobs, done, strict=True)
            if isinstance(fit := fits[method], Fit)
        ]
        if not fits:
            return None
        rows = self._filled(fits).take(np.concatenate([held for held, _ in fits]))
        return (
            Scored(Batches.of(rows), fits[0][1].model.scale) if 0 < rows.positive.sum() < len(rows) else None
        )

    def _filled(self, fits: Iterable[tuple[Ints, Fit]]) -> Rows:
        scores, flagged = self.blank.scores.copy(), self.blank.flagged.copy()
        for held, fit in fits:
            scores[held], flagged[held] = fit.output
        return replace(self.blank, scores=scores, flagged=flagged)

    def _run(self, jobs: list[Job]) -> list[Fits]:
        learner, features = self.bench.learner, self.bench.features
        tasks = [
            (number, job._replace(methods=methods))
            for number, job in enumerate(jobs)
            for methods in ([job.methods] if learner.light else [[method] for method in job.methods])
        ]
        cells, threads = len(features) * len(features.columns), 1
        if learner.light and cells > _SMALL_CELLS:
            threads = self.engine.cores if cells <= _LARGE_CELLS else min(self.engine.cores, 2)

        def results() -> Iterator[Fits]:
            # A job with several methods has the cores to itself, so its fits share one copy of the rows.
            for alone, group in groupby(
                (job for _, job in tasks), lambda job: min(len(job.methods), threads) > 1
            ):
                inner, outer = (threads, 1) if alone else (1, threads)
                yield from self.engine.run(
                    Bench.work, self.bench, [job._replace(threads=inner) for job in group], outer
                )

        done, fits = [Fits() for _ in jobs], results()
        # NumPy and SciPy each bring a pool of BLAS threads, which spin against each other for no gain.
        with threadpool_limits(1) if learner.light else nullcontext():
            for step, (number, job) in enumerate(tasks, start=1):
                self.progress(f"fitting {listing(job.methods)} ({step} of {len(tasks)})")
                done[number] |= next(fits)
        return done


def _fit_of(method: str) -> str:
    return "naive" if method == TUNED else method


def _usable(fit: Fit | Unsupported) -> Fit:
    if isinstance(fit, Unsupported):
        raise fit
    return fit
