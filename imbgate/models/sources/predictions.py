"""`predictions`: a model's scores or decisions, in a column of the data."""

import numpy as np

from imbgate.core.arrays import Bools
from imbgate.core.batches import Engine
from imbgate.core.progress import Progress, no_progress
from imbgate.core.wording import listing, quoted
from imbgate.dataset.classes import Classes
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.roles import Roles, schema_for
from imbgate.dataset.rows import Output, Rows
from imbgate.dataset.scored import MethodScores, ModelFacts, Scale, ScoredData
from imbgate.dataset.splits import FIRST_FOLD, TRAINING
from imbgate.methods.registry import AS_SHIPPED
from imbgate.models.sources.source import ModelSource, read_in_batches
from imbgate.models.threshold_rule import apply_threshold_rule

_OWN_THRESHOLD = 0.5


class PredictionsSource(ModelSource):
    def read(self, dataset: Dataset, roles: Roles, engine: Engine) -> LabelledData:
        return read_in_batches(dataset, roles, schema_for(roles, dataset), engine)

    def validate(self, dataset: Dataset, roles: Roles) -> tuple[LabelledData, str]:
        data = self.read(dataset, roles, Engine())
        self.score(data, Engine(), no_progress)
        return data, "predictions"

    def score(self, data: LabelledData, engine: Engine, progress: Progress) -> ScoredData:
        column, classes, scale = data.roles.score or data.roles.decision, data.classes, self._scale()
        assert column
        tunes = self.plan.threshold.kind == "tuned"
        rows = data.rows.map(lambda batch: batch.with_output(_output(batch, column, scale, classes)))
        is_complete = all(rows.collect(lambda batch: _check(batch, column, scale, classes, tunes)))

        own_threshold = None if scale == "decision" else _OWN_THRESHOLD
        scores = apply_threshold_rule(MethodScores(rows, scale), data, self.plan, lambda: own_threshold)
        training = None
        if is_complete and data.fold_sizes.training(FIRST_FOLD).has_both:
            training = scores.map(lambda batch: batch.where(batch.folds != FIRST_FOLD))
        return ScoredData(
            data,
            ModelFacts(f"the predictions in {quoted(column)}", fitted_here=False, any_row_can_tune=True),
            methods={AS_SHIPPED: scores.map(Rows.judged)},
            training_scores=lambda method: training,
        )

    def _scale(self) -> Scale:
        predictions = self.plan.spec.predictions
        assert predictions
        if predictions.decision is not None:
            return "decision"
        return "raw" if predictions.scale == "raw" else "probability"


def _output(rows: Rows, column: str, scale: Scale, classes: Classes) -> Output:
    if scale == "decision":
        flagged = rows.table.text(column).where(lambda decision: classes.match(decision) in classes.positive)
        return Output(flagged.astype(np.float64), flagged)
    scores = rows.table.numbers(column)
    return Output(scores, scores >= _OWN_THRESHOLD)


def _check(rows: Rows, column: str, scale: Scale, classes: Classes, tunes: bool) -> bool:
    """Refuse a bad prediction. Training rows need none unless they tune; returns whether all have one."""
    is_complete = True
    for bad, cause, remedy in _faults(rows, column, scale, classes):
        if bad.any():
            rows.table.refuse(bad if tunes else bad & (rows.folds != TRAINING), column, cause, remedy)
            is_complete = False
    return is_complete


def _faults(rows: Rows, column: str, scale: Scale, classes: Classes) -> list[tuple[Bools, str, str]]:
    """For each way in which a prediction can be bad: the rows, the cause and the remedy."""
    if scale == "decision":
        unknown = rows.table.text(column).where(lambda decision: classes.match(decision) is None)
        remedy = f"A decision is {listing(map(quoted, classes.counts), last='or')}. For scores, use `score`."
        return [(unknown, "{} is not one of the label's classes", remedy)]
    faults = [(~np.isfinite(rows.scores), "{} is no score", "Score every labelled row, or remove this one.")]
    if scale == "probability":
        remedy = "Fix the cell or, if the scores are not probabilities, set `scale: raw`."
        faults.append(((rows.scores < 0) | (rows.scores > 1), "{} is not a probability", remedy))
    return faults
