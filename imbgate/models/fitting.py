"""Running fits, side by side where that pays, in this process or on a cluster."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from imbgate.core.arrays import Bools, Ints
from imbgate.core.batches import Engine
from imbgate.core.errors import ModelError
from imbgate.core.progress import Progress
from imbgate.core.table import Table
from imbgate.core.threads import in_threads
from imbgate.core.wording import listing
from imbgate.dataset.rows import Output
from imbgate.dataset.splits import Fold
from imbgate.methods.registry import METHODS
from imbgate.methods.training_set import TrainingSet, Unsupported
from imbgate.models.fitted import Encode, Fitted, predict
from imbgate.models.learners import Learner

_SMALL_CELLS = 100_000  # threads would cost more than they save
_LARGE_CELLS = 20_000_000  # beyond this, over two fits at once would need too much memory


class Job(NamedTuple):
    """Fit each method on a fold's training rows, and score its held-out rows."""

    fold: Fold
    methods: Sequence[str]
    gated: str | None = None  # the one of them that the verdict needs. Only its crash ends the run
    threads: int = 1


class Crashed(Unsupported):
    @classmethod
    def of(cls, error: ModelError) -> Crashed:
        """The exception's own words might hold a row's text."""
        return cls(f"{error}, with {type(error.__cause__).__name__}" if error.__cause__ else str(error))


class Fit(NamedTuple):
    model: Fitted
    output: Output  # on the held-out rows


Fits = dict[str, Fit | Unsupported]  # by method


@dataclass(frozen=True)
class FitInputs:
    """What every job needs, here or on a worker."""

    features: Table
    positive: Bools
    learner: Learner
    classes: Ints | None = None

    def training_set(self, rows: Ints) -> TrainingSet:
        classes = None if self.classes is None else self.classes[rows]
        return TrainingSet(self.features.take(rows), self.positive[rows], classes, self.learner.seed)

    def run(self, job: Job) -> Fits:
        try:
            return self._run(job)
        except ModelError as error:  # only a user's model raises it, and that has a job for each method
            if job.gated in job.methods:
                raise
            return dict.fromkeys(job.methods, Crashed.of(error))

    def _run(self, job: Job) -> Fits:
        training = self.training_set(job.fold.fit_on)
        attempts = self._fit(self.learner.preprocess(training.table), training, job)
        models = {method: model for method, model in attempts.items() if isinstance(model, Fitted)}
        outputs = predict(models, self.features.take(job.fold.held_out))
        return {
            method: Fit(model, outputs[method]) if isinstance(model, Fitted) else model
            for method, model in attempts.items()
        }

    def _fit(self, encode: Encode, training: TrainingSet, job: Job) -> dict[str, Fitted | Unsupported]:
        shared_inputs = encode(training.table)

        def fit(method: str) -> Fitted | Unsupported:
            try:
                prepared = METHODS[method].prepare(training)
                inputs = encode(prepared.table) if prepared.synthetic else shared_inputs
                return self.learner.fit(encode, inputs, prepared)
            except Unsupported as reason:
                return reason

        return dict(zip(job.methods, in_threads(fit, job.methods, job.threads), strict=True))


def run_jobs(jobs: list[Job], inputs: FitInputs, engine: Engine, progress: Progress) -> list[Fits]:
    """The fits of each job."""
    is_light = inputs.learner.is_light
    tasks: list[tuple[int, Job]] = []  # each with the number of its job
    for number, job in enumerate(jobs):
        if is_light:
            tasks.append((number, job))
        else:
            tasks += [(number, job._replace(methods=[method])) for method in job.methods]

    done: list[Fits] = [{} for _ in jobs]
    results = _results([task for _, task in tasks], inputs, engine)
    # NumPy and SciPy each bring a pool of BLAS threads, which spin against each other for no gain.
    # The limit is lifted again after the fits, so a caller of the library is left as it was.
    with threadpool_limits(1) if is_light else nullcontext():
        for step, (number, task) in enumerate(tasks, start=1):
            progress(f"fitting {listing(task.methods)} ({step} of {len(tasks)})")
            done[number] |= next(results)
    return done


def _results(tasks: list[Job], inputs: FitInputs, engine: Engine) -> Iterator[Fits]:
    threads = _threads(inputs, engine)
    for has_several_methods, alike in groupby(tasks, lambda task: len(task.methods) > 1):
        if has_several_methods:
            # Each has the cores to itself, so that its fits share one copy of the rows.
            yield from engine.run(
                FitInputs.run, inputs, [task._replace(threads=threads) for task in alike], 1
            )
        else:
            yield from engine.run(FitInputs.run, inputs, list(alike), threads)


def _threads(inputs: FitInputs, engine: Engine) -> int:
    cells = len(inputs.features) * len(inputs.features.columns)
    if not inputs.learner.is_light or cells <= _SMALL_CELLS:
        return 1
    return engine.cores if cells <= _LARGE_CELLS else min(engine.cores, 2)
