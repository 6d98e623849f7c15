"""`predictions`: a model's scores or decisions, in a column of the data or of a second file."""

from dataclasses import replace
from functools import partial

import numpy as np

from imbgate.core.batches import Engine
from imbgate.core.errors import input_error
from imbgate.core.progress import Progress, no_progress
from imbgate.core.stamps import Stamp
from imbgate.core.wording import quoted
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.hints import with_hints
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.reading import Request
from imbgate.dataset.roles import Roles, schema_for
from imbgate.dataset.rows import Rows
from imbgate.dataset.schema import Schema
from imbgate.dataset.scored import MethodScores, ModelFacts, Scale, ScoredData
from imbgate.dataset.sharing import Order
from imbgate.dataset.splits import FIRST_FOLD
from imbgate.methods.registry import AS_SHIPPED
from imbgate.models.join import joined
from imbgate.models.prediction_column import OWN_THRESHOLD, PredictionColumn, needs_score, with_scores
from imbgate.models.sources.source import ModelSource, Shared
from imbgate.models.threshold_rule import apply_threshold_rule
from imbgate.spec.plan import Plan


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
    def input_files(self) -> list[Stamp]:
        return super().input_files + (self._second_file.dataset.parts.stamps if self._second_file else [])

    def order(self, dataset: Dataset, roles: Roles) -> None:
        self._order(dataset, roles, schema_for(roles, dataset))
        if self._keys.file and roles.id:
            self._second_file = self._order_second_file(roles.id, roles.label)

    def read(self, engine: Engine) -> LabelledData:
        read_labels = partial(super().read, engine)
        if self._second_file is None:
            return read_labels()
        return joined(read_labels, self._second_file, self._second_roles, self._scale, engine, self.plan)

    def validate(self) -> tuple[LabelledData, str]:
        data = self.read(Engine())
        self.score(data, Engine(), no_progress)
        return data, "predictions"

    def score(self, data: LabelledData, engine: Engine, progress: Progress) -> ScoredData:
        plan, rows = self.plan, data.rows
        if self._second_file:
            name, *_ = self._second_file.request.columns
            is_complete = not any(rows.collect(lambda batch: np.isnan(batch.scores).any()))
        else:
            name = data.roles.score or data.roles.decision or ""
            column = PredictionColumn(name, self._scale, data.classes)
            rows = rows.map(lambda batch: with_scores(batch, column.scores(batch.table)))
            is_complete = all(rows.collect(lambda batch: column.check(batch.table, needs_score(batch, plan))))

        own_threshold = None if self._scale == "decision" else OWN_THRESHOLD
        scores = apply_threshold_rule(MethodScores(rows, self._scale), data, plan, lambda: own_threshold)
        training = None
        if is_complete and plan.threshold.kind != "point" and data.fold_sizes.training(FIRST_FOLD).has_both:
            training = scores.map(lambda batch: batch.where(batch.folds != FIRST_FOLD))
        return ScoredData(
            data,
            ModelFacts(f"the predictions in {quoted(name)}", fitted_here=False, any_row_can_tune=True),
            methods={AS_SHIPPED: scores.map(Rows.judged)},
            training_scores=lambda method: training,
        )

    def _order_second_file(self, id_column: str, label: str) -> Order:
        dataset = self.shared.files.scores(self.plan, id_column)
        schema, key = Schema.guess(dataset), "decision" if self._scale == "decision" else "score"
        column = dataset.column(getattr(self._keys, key), self.plan.at("predictions", key))
        schema = (
            schema.with_categorical([column]) if self._scale == "decision" else schema.with_numeric([column])
        )
        own_id = dataset.column(id_column, self.plan.at("id"))
        is_the_dataset = not set(dataset.parts.paths).isdisjoint(self._dataset.parts.paths)
        if column == own_id or (is_the_dataset and column == label):
            cause = f"{quoted(column)} is already `{'id' if column == own_id else 'label'}`"
            raise input_error(self.plan.at("predictions", key), cause, "Name another column.")
        ignored = [
            dataset.column(reference, self.plan.at("ignore", index))
            for index, reference in enumerate(self.plan.spec.ignore)
            if dataset.first.find(str(reference)) or not self._is_in_dataset(reference)
        ]
        taken = replace(self._roles, label=own_id, score=column, ignored=ignored)
        self._second_roles = with_hints(taken, self.plan, dataset.first_cells)
        hinted = (*self._second_roles.hints.sides, *self._second_roles.hints.weights)
        request = Request(
            (), (column, *hinted), schema, in_memory=True, id=own_id, optional=frozenset(hinted)
        )
        return self.shared.files.order(dataset, request)

    def _is_in_dataset(self, reference: str | int) -> bool:
        return isinstance(reference, int) or bool(self._dataset.first.find(reference))
