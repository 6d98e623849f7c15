"""`predictions`: a model's scores or decisions, in a column of the data or of a second file."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from imbgate.core.arrays import Bools, Floats, Hashes, Ints
from imbgate.core.batches import Batches, Engine
from imbgate.core.errors import Problem, Problems, input_error
from imbgate.core.progress import Progress, no_progress
from imbgate.core.table import Table
from imbgate.core.wording import count, listing, quoted
from imbgate.dataset.classes import Classes
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.ids import ABSENT, REPEATED, SortedIds
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.reading import Request
from imbgate.dataset.roles import Roles, schema_for
from imbgate.dataset.rows import Output, Rows
from imbgate.dataset.schema import Schema
from imbgate.dataset.scored import MethodScores, ModelFacts, Scale, ScoredData
from imbgate.dataset.sharing import Order
from imbgate.dataset.splits import FIRST_FOLD, TRAINING
from imbgate.methods.registry import AS_SHIPPED
from imbgate.models.sources.source import ModelSource, Shared
from imbgate.models.threshold_rule import apply_threshold_rule
from imbgate.spec.plan import Plan

_OWN_THRESHOLD = 0.5


class PredictionsSource(ModelSource):
    def __init__(self, plan: Plan, shared: Shared) -> None:
        super().__init__(plan, shared)
        assert plan.spec.predictions
        self._keys = plan.spec.predictions
        self._scale: Scale = "raw" if self._keys.scale == "raw" else "probability"
        if self._keys.decision is not None:
            self._scale = "decision"
        self._second_file: Order | None = None

    @property
    def input_files(self) -> list[Path]:
        return super().input_files + (self._second_file.dataset.parts.paths if self._second_file else [])

    def order(self, dataset: Dataset, roles: Roles) -> None:
        self._order(dataset, roles, schema_for(roles, dataset))
        if self._keys.file and roles.id:
            self._second_file = self._order_second_file(roles.id, roles.label)

    def read(self, engine: Engine) -> LabelledData:
        second_file = self._second_file
        if second_file is None:
            return super().read(engine)

        def read_second() -> tuple[Table, SortedIds]:
            table = second_file.tables(engine).first()
            return table, SortedIds.of(table.row_ids.hashes)

        with ThreadPoolExecutor(1) as background:
            pending = background.submit(read_second)
            data = super().read(engine)
            wanted = SortedIds.of(np.concatenate(data.rows.collect(_every_id)))
            second, ids = pending.result()
        found = ids.rows_with(wanted)
        del pending, ids, wanted
        (column,) = second_file.request.columns
        return _joined(data, found, second, _Column(column, self._scale, data.classes), self.plan)

    def validate(self) -> tuple[LabelledData, str]:
        data = self.read(Engine())
        self.score(data, Engine(), no_progress)
        return data, "predictions"

    def score(self, data: LabelledData, engine: Engine, progress: Progress) -> ScoredData:
        plan, rows = self.plan, data.rows
        if self._second_file:
            (name,) = self._second_file.request.columns
        else:
            name = data.roles.score or data.roles.decision or ""
            column = _Column(name, self._scale, data.classes)
            rows = rows.map(lambda batch: _with_scores(batch, column.scores(batch.table)))
            rows.collect(lambda batch: column.refuse_faults(batch.table, _needs_score(batch, plan)))

        own_threshold = None if self._scale == "decision" else _OWN_THRESHOLD
        scores = apply_threshold_rule(MethodScores(rows, self._scale), data, plan, lambda: own_threshold)
        training = None
        has_training_rows = plan.threshold.kind != "point" and data.fold_sizes.training(FIRST_FOLD).has_both
        if has_training_rows and not any(rows.collect(lambda batch: np.isnan(batch.scores).any())):
            training = scores.map(lambda batch: batch.where(batch.folds != FIRST_FOLD))
        return ScoredData(
            data,
            ModelFacts(f"the predictions in {quoted(name)}", fitted_here=False, any_row_can_tune=True),
            methods={AS_SHIPPED: scores.map(Rows.judged)},
            training_scores=lambda method: training,
        )

    def _order_second_file(self, id_column: str, label: str) -> Order:
        dataset, key = self.shared.files.scores(self.plan, id_column), "score"
        schema = Schema.guess(dataset)
        if self._scale == "decision":
            key = "decision"
        column = dataset.column(getattr(self._keys, key), self.plan.at("predictions", key))
        schema = (
            schema.with_categorical([column]) if self._scale == "decision" else schema.with_numeric([column])
        )
        own_id = dataset.column(id_column, self.plan.at("id"))
        is_the_dataset = not set(dataset.parts.paths).isdisjoint(self._dataset.parts.paths)
        if column == own_id or (is_the_dataset and column == label):
            cause = f"{quoted(column)} is already `{'id' if column == own_id else 'label'}`"
            raise input_error(self.plan.at("predictions", key), cause, "Name another column.")
        return self.shared.files.order(dataset, Request((), (column,), schema, in_memory=True, id=own_id))


class _Column:
    """A column of predictions."""

    def __init__(self, name: str, scale: Scale, classes: Classes) -> None:
        self.name, self._scale, self._classes = name, scale, classes

    def scores(self, table: Table) -> Floats:
        """A decision scores 0 or 1, and a bad prediction NaN."""
        if self._scale == "decision":
            classes = self._classes
            flagged = table.text(self.name).where(
                lambda decision: classes.match(decision) in classes.positive
            )
            scores = flagged.astype(np.float64)
        else:
            scores = table.numbers(self.name)
        for bad, _, _ in self._faults(table):
            if bad.any():
                scores = np.where(bad, np.nan, scores)
        return scores

    def refuse_faults(self, table: Table, needed: Bools) -> None:
        for bad, cause, remedy in self._faults(table):
            table.refuse(bad & needed, self.name, cause, remedy)

    def _faults(self, table: Table) -> list[tuple[Bools, str, str]]:
        """For each way in which a prediction can be bad: the rows, the cause and the remedy."""
        if self._scale == "decision":
            unknown = table.text(self.name).where(lambda decision: self._classes.match(decision) is None)
            classes = listing(map(quoted, self._classes.counts), last="or")
            return [
                (
                    unknown,
                    "{} is not one of the label's classes",
                    f"A decision is {classes}. For scores, use `score`.",
                )
            ]
        scores = table.numbers(self.name)
        faults = [(~np.isfinite(scores), "{} is no score", "Score every labelled row, or remove this one.")]
        if self._scale == "probability":
            remedy = "Fix the cell or, if the scores are not probabilities, set `scale: raw`."
            faults.append(((scores < 0) | (scores > 1), "{} is not a probability", remedy))
        return faults


def _with_scores(rows: Rows, scores: Floats) -> Rows:
    return rows.with_output(Output(scores, scores >= _OWN_THRESHOLD))


def _needs_score(rows: Rows, plan: Plan) -> Bools:
    """Training rows need none unless they tune."""
    return np.asarray((rows.folds != TRAINING) | (plan.threshold.kind == "tuned"))


def _joined(data: LabelledData, found: Ints, second: Table, column: _Column, plan: Plan) -> LabelledData:
    """The rows, with their scores from the second file. No row is lost to the join."""
    if (found < 0).any():
        _require_one_score(data.rows, found, plan)
    scores = column.scores(second)
    if np.isnan(scores).any():
        is_needed = np.zeros(len(second), dtype=bool)
        for own in data.rows.collect(lambda rows: found[rows.positions[_needs_score(rows, plan)]]):
            is_needed[own] = True
        column.refuse_faults(second, is_needed)
    aligned = scores[found.clip(0)]
    aligned[found < 0] = np.nan

    notes = data.notes
    if spare := len(second) - int(np.count_nonzero(found >= 0)):
        notes = [*notes, f"Left out {count(spare, 'prediction')} that no labelled row was joined to."]
    rows = data.rows.map(lambda batch: _with_scores(batch, batch.own_part_of(aligned)))
    return replace(data, rows=rows, notes=notes)


def _every_id(rows: Rows) -> Hashes:
    """Of the rows in a gap too, so that they are in the order of the positions."""
    assert rows.table.ids
    return rows.table.ids.hashes


def _require_one_score(batches: Batches[Rows], found: Ints, plan: Plan) -> None:
    def lacking(rows: Rows, fault: int) -> tuple[int, int, str]:
        bad = rows.where((rows.own_part_of(found) == fault) & _needs_score(rows, plan))
        return len(bad), int(bad.positive.sum()), bad.table.locate(0) if len(bad) else ""

    problems = Problems()
    noun = "row" if plan.threshold.kind == "tuned" else "judged row"
    for fault, what, remedy in (
        (ABSENT, "no prediction", "Score every row, and spell its id alike in both files."),
        (REPEATED, "more than one prediction", "Keep one for each id."),
    ):
        sizes, positives, places = zip(*batches.collect(partial(lacking, fault=fault)), strict=True)
        if total := sum(sizes):
            cause = (
                f"{count(total, noun)} {'has' if total == 1 else 'have'} {what} in "
                f"this file, {sum(positives):,} of "
                f"them positive. The first is {next(filter(None, places))}"
            )
            problems.append(Problem(plan.at("predictions", "file"), cause, remedy))
    problems.raise_any()
