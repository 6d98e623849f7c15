"""`model: NAME`, or no model at all: one of imbgate's own, to show what the data allows."""

from dataclasses import replace

import numpy as np

from imbgate.core.batches import Engine
from imbgate.core.progress import Progress
from imbgate.core.table import Table, TextColumn
from imbgate.core.wording import listing, quoted
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.features import (
    differs_in_each_row,
    is_free_text,
    with_candidate_features,
    without_free_text,
)
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.roles import Roles, schema_for
from imbgate.dataset.scored import ModelFacts, ScoredData
from imbgate.dataset.times import with_times
from imbgate.methods.preprocess import MAX_CATEGORIES
from imbgate.models.fitting import FitInputs
from imbgate.models.learners import TREES, Logistic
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

    def read(self, engine: Engine) -> LabelledData:
        data = super().read(engine)
        if self.plan.spec.model.builtin not in TREES:
            return data
        return replace(data, roles=without_free_text(data.roles, data.rows.first().table, self._dataset))

    def score(self, data: LabelledData, engine: Engine, progress: Progress) -> ScoredData:
        name, seed, rows = self.plan.spec.model.builtin, self.plan.spec.seed, data.rows.first()
        assert name
        features = rows.table.select(data.roles.features)
        texts = {} if name in TREES else _texts(features, data.roles)
        learner = TREES[name](seed) if name in TREES else Logistic(seed, texts)
        facts = ModelFacts(name.replace("_", " "), fitted_here=True, uses_every_feature=True)
        scored = train(data, FitInputs(features, rows.positive, learner), facts, engine, progress)
        return replace(scored, notes=_preprocessing_notes(features, list(texts)))


def _texts(features: Table, roles: Roles) -> dict[str, TextColumn]:
    """Those to read word by word. One that differs in every row would be of no use as categories."""
    names = [name for name in features.columns if features.is_text(name) and name not in roles.categorical]
    columns = {name: features.text(name) for name in names}
    return {name: own for name, own in columns.items() if is_free_text(own) or differs_in_each_row(own)}


def _preprocessing_notes(features: Table, texts: list[str]) -> list[str]:
    imputed, capped = [], []
    for name in features.columns:
        if features.is_text(name):
            if name not in texts and len(features.text(name).levels) > MAX_CATEGORIES:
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
    if texts:
        notes.append(
            f"The model reads the words of {listing(map(quoted, texts))}. "
            "List any text that is written after the outcome under `ignore`."
        )
    return notes
