"""`model.factory`: the user's own unfitted estimator or pipeline, which imbgate fits."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from imbgate.core.batches import Batches, Engine
from imbgate.core.progress import Progress
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.features import with_candidate_features, with_one_text, without_free_text
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.roles import Roles, schema_for
from imbgate.dataset.scored import ModelCode, ModelFacts, ScoredData
from imbgate.dataset.splits import FIRST_FOLD
from imbgate.models import user_code
from imbgate.models.dtypes import with_pandas_dtypes
from imbgate.models.fitting import FitInputs
from imbgate.models.frames import Frames
from imbgate.models.parts import reads_text, starts_with_vectorizer
from imbgate.models.sources.source import ModelSource, Shared
from imbgate.models.trainer import train
from imbgate.models.training_traces import fitted_part
from imbgate.spec.plan import Plan


class FactorySource(ModelSource):
    libraries = ("sklearn.linear_model",)  # with it comes most of what any estimator needs

    def __init__(self, plan: Plan, shared: Shared) -> None:
        super().__init__(plan, shared)
        assert plan.spec.model.factory
        self._function = user_code.Function(plan.spec.model.factory, plan, plan.at("model", "factory"))

    @property
    def model_file(self) -> Path | None:
        return self._function.path

    def require_files(self) -> None:
        self._function.require_file()

    def order(self, dataset: Dataset, roles: Roles) -> None:
        schema = schema_for(roles, dataset)
        roles = with_candidate_features(roles, schema, dataset)
        schema, self._dtypes = with_pandas_dtypes(schema, roles, dataset)
        self._order(dataset, roles, schema)

    def score(self, data: LabelledData, engine: Engine, progress: Progress) -> ScoredData:
        from imbgate.models.users_estimator import UsersEstimator, template_of

        rows, seed = data.rows.first(), self.plan.spec.seed
        template = template_of(self._function, seed)
        if starts_with_vectorizer(template):
            data = replace(data, roles=with_one_text(data.roles, rows.table, self._dataset))
        elif not reads_text(template):
            data = replace(data, roles=without_free_text(data.roles, rows.table, self._dataset))
        roles = data.roles
        features = rows.table.select(roles.features)
        frames = Frames.of(Batches.of(features), roles, self._dtypes)
        learner = UsersEstimator(template, seed, frames, data.classes)
        inputs = FitInputs(
            features, rows.positive, learner, data.classes.numbers(rows.table.text(roles.label))
        )
        notes = learner.probe(features, inputs.training_set(np.flatnonzero(rows.folds != FIRST_FOLD)))
        code = ModelCode(self._function.sha256, user_code.libraries_of(template))
        facts = ModelFacts(
            self._function.name, fitted_here=True, seen_judged_rows=fitted_part(template), code=code
        )
        with frames.explaining_crashes(roles):
            return replace(train(data, inputs, facts, engine, progress), notes=notes)
