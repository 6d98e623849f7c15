"""`model: NAME`, or no model at all: one of imbgate's own, to show what the data allows."""

from dataclasses import replace

import numpy as np

from imbgate.core.batches import Engine
from imbgate.core.progress import Progress
from imbgate.core.table import Table
from imbgate.core.wording import listing, quoted
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.features import with_candidate_features
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.roles import Roles, schema_for
from imbgate.dataset.scored import ModelFacts, ScoredData
from imbgate.dataset.times import with_times
from imbgate.methods.preprocess import MAX_CATEGORIES
from imbgate.models.fitting import FitInputs
from imbgate.models.learners import BUILT_IN_LEARNERS
from imbgate.models.sources.source import ModelSource
from imbgate.models.trainer import train


class BuiltInSource(ModelSource):
    libraries = ("sklearn.linear_model",)

    def order(self, dataset: Dataset, roles: Roles) -> None:
        schema = schema_for(roles, dataset)
        roles = with_candidate_features(roles, schema, dataset)
        # Dates are features only if the spec names them.
        for name in [name for name in roles.features if schema.looks_like_dates(name)]:
            schema = with_times(schema, name, dataset)
        self._order(dataset, roles, schema)

    def score(self, data: LabelledData, engine: Engine, progress: Progress) -> ScoredData:
        name, rows = self.plan.spec.model.builtin, data.rows.first()
        assert name
        features = rows.table.select(data.roles.features)
        inputs = FitInputs(features, rows.positive, BUILT_IN_LEARNERS[name](self.plan.spec.seed))
        facts = ModelFacts(name.replace("_", " "), fitted_here=True, uses_every_feature=True)
        scored = train(data, inputs, facts, engine, progress)
        return replace(scored, notes=_preprocessing_notes(features))


def _preprocessing_notes(features: Table) -> list[str]:
    imputed, capped = [], []
    for name in features.columns:
        if features.is_text(name):
            if len(features.text(name).levels) > MAX_CATEGORIES:
                capped.append(quoted(name))
        elif blanks := np.count_nonzero(np.isnan(features.numbers(name))):
            imputed.append(f"{quoted(name)} ({blanks:,})")
    notes = []
    if imputed:
        notes.append(f"Blank cells were imputed in {listing(imputed)}.")
    if capped:
        notes.append(
            f"The model tells apart only the {MAX_CATEGORIES} commonest values of {listing(capped)}."
        )
    return notes
