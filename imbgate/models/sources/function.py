"""`model.predict`: the user's own function from a DataFrame to the positive class's scores."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from imbgate.core.batches import Engine
from imbgate.core.progress import Progress
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.features import require_features, require_plot_columns, with_candidate_features
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.roles import Roles, schema_for
from imbgate.dataset.scored import ModelCode, ModelFacts, Scale, ScoredData
from imbgate.models import user_code
from imbgate.models.dtypes import with_pandas_dtypes
from imbgate.models.fitted import Fitted
from imbgate.models.frames import Frames
from imbgate.models.prediction_column import OWN_THRESHOLD
from imbgate.models.predictor import NoAnswer, Predictor
from imbgate.models.sources.finished import FinishedSource
from imbgate.models.sources.source import Shared
from imbgate.spec.plan import Plan


class FunctionSource(FinishedSource):
    libraries = ("pandas",)

    def __init__(self, plan: Plan, shared: Shared) -> None:
        super().__init__(plan, shared)
        assert plan.spec.model.predict
        self._function = user_code.Function(plan.spec.model.predict, plan, self._place)

    @property
    def model_file(self) -> Path | None:
        return self._function.path

    def require_files(self) -> None:
        self._function.require_file()

    def order(self, dataset: Dataset, roles: Roles) -> None:
        """It can learn nothing from a date or an identifier here, and may need one, so none is left out."""
        schema = schema_for(roles, dataset)
        roles = with_candidate_features(roles, schema, dataset, keeps_dates=True)
        roles = replace(roles, features=[name for name in roles.features if name in dataset.names])
        require_features(roles, dataset)
        schema, self._dtypes = with_pandas_dtypes(schema, roles, dataset)
        self._order(dataset, roles, schema)

    def validate(self) -> tuple[LabelledData, str]:
        return super().read(Engine()), "a function, not loaded"

    def read(self, engine: Engine) -> LabelledData:
        tables = self._all_tables = self._tables(engine)
        data = self._labelled(tables)
        require_plot_columns(self._roles, tables.first(), self.plan)
        self._frames = Frames.of(tables, self._roles, self._dtypes, blanks=self._blanks)
        return data

    def score(self, data: LabelledData, engine: Engine, progress: Progress) -> ScoredData:
        scale: Scale = "raw" if self.plan.has_raw_scores else "probability"
        scorer = _Scorer(self._function.load(), scale)
        data = replace(data, notes=[*data.notes, *self._respell(scorer)])
        self._model = Fitted(scorer, self._frames, [True], is_users=True)
        return super().score(data, engine, progress)

    def _facts(self, data: LabelledData) -> ModelFacts:
        return ModelFacts(self._function.name, fitted_here=False, code=ModelCode(self._function.sha256, {}))


class _Scorer(Predictor):
    def __init__(self, function: Callable[[Any], Any], scale: Scale) -> None:
        super().__init__(function, [False, True], scale)

    def ask(self, inputs: Any) -> tuple[Any, Any]:
        import pandas as pd

        index = inputs.index  # the function may change its input
        answer = self.model(inputs)
        if isinstance(answer, pd.Series | pd.DataFrame) and answer.index.sort_values().equals(index):
            answer = answer.sort_index()  # as after a sort or a grouping
        cells = np.asarray(answer)
        if cells.ndim == 0 or cells.shape[1:] not in ((), (1,)):
            shape = f" of shape {cells.shape}" if cells.ndim else ""
            cause = f"the function returned {type(answer).__name__}{shape}, not one score a row"
            raise NoAnswer(cause, "Return the positive class's alone, as in `predict_proba(rows)[:, 1]`.")
        try:
            scores = np.where(pd.isna(cells), np.nan, cells).astype(np.float64).ravel()
        except (TypeError, ValueError):
            cause = "the function returned something else than numbers"
            raise NoAnswer(cause, "Return the positive class's scores.") from None
        return scores, scores >= OWN_THRESHOLD
