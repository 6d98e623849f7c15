"""`model.file`: a fitted model, judged as it ships."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from imbgate.core.batches import Engine
from imbgate.core.errors import ModelError, input_error
from imbgate.core.names import normalise_class
from imbgate.core.stamps import Stamp
from imbgate.core.table import Table
from imbgate.core.wording import count, listing, quoted
from imbgate.dataset.classes import Classes
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.features import (
    require_plot_columns,
    with_candidate_features,
    with_one_text,
    with_usable_features,
)
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.roles import Roles, schema_for
from imbgate.dataset.scored import ModelCode, ModelFacts
from imbgate.formats.part import Dtype
from imbgate.models import user_code
from imbgate.models.category_codes import require_known_codes
from imbgate.models.dtypes import with_pandas_dtypes
from imbgate.models.encoder_categories import encoder_categories, learnt_as_text
from imbgate.models.fit_columns import ASK_FOR_FEATURES, find_columns, with_fit_columns
from imbgate.models.fitted import Encode, Fitted
from imbgate.models.frames import Frames
from imbgate.models.model_files import load_model
from imbgate.models.parts import columns_without_blanks, reads_text, starts_with_vectorizer
from imbgate.models.predictor import NoAnswer, Predictor
from imbgate.models.sources.finished import FinishedSource
from imbgate.models.sources.source import Shared
from imbgate.models.training_traces import fitted_on_judged_rows
from imbgate.spec.plan import Plan

_TRIAL_ROWS = 50


class SavedSource(FinishedSource):
    def __init__(self, plan: Plan, shared: Shared) -> None:
        super().__init__(plan, shared)
        assert plan.spec.model.file
        self._written = plan.spec.model.file
        self._path = plan.file.path(self._written)

    @property
    def model_file(self) -> Path | None:
        return self._path

    def require_files(self) -> None:
        if self._path.is_dir():
            remedy = "Name the model's file in it, or load it in a function for `model.predict`."
            raise input_error(self._place, f"{quoted(self._written)} is a folder", remedy)
        user_code.require_file(self._path, self._written, self._place)

    def order_for_validating(self, dataset: Dataset, roles: Roles) -> None:
        # Which columns the model needs is inside its file.
        self._order(dataset, replace(roles, features=[]), schema_for(roles, dataset))

    def validate(self) -> tuple[LabelledData, str]:
        return super().read(Engine()), "a saved model, not loaded"

    def order(self, dataset: Dataset, roles: Roles) -> None:
        """It loads the model, which says what to read."""
        keys = self.plan.spec.model
        self._predictor, self._code = self.shared.once(
            (self._path.resolve(), keys.scale, *keys.trusted), self._load
        )
        with user_code.users_code("loading"):
            wanted = self._wanted = self._predictor.columns()
            self._categories = list(encoder_categories(self._predictor.model))
        own_names = self._own_names = find_columns(wanted, dataset, roles)
        # A time is read as a time, whatever the model takes it for.
        free = {name: own for name, own in own_names.items() if name not in roles.times}
        as_category = [name for name, own in free.items() if own in wanted.as_category]
        as_text = self._as_text = [name for name, own in free.items() if own in wanted.as_text]
        roles = replace(roles, categorical=[*roles.categorical, *as_category])
        schema = schema_for(roles, dataset)
        schema = schema.with_categorical([*as_text, *learnt_as_text(self._categories, free, schema)])
        if own_names:
            roles = with_fit_columns(roles, list(own_names), dataset)
        else:
            roles = with_candidate_features(roles, schema, dataset)
        schema, dtypes = with_pandas_dtypes(schema, roles, dataset)
        self._dtypes = dtypes | dict.fromkeys(as_text, Dtype("text"))
        self._order(dataset, roles, schema)

    def read(self, engine: Engine) -> LabelledData:
        predictor, tables = self._predictor, self._tables(engine)
        data, first = self._labelled(tables), tables.first()
        if not self._own_names:
            data = replace(data, roles=self._without_names(first))
            if len(data.roles.features) > 1:
                note = "The model kept no column names, so it was given the features in the order listed."
                data = replace(data, notes=[*data.notes, note])
        require_plot_columns(data.roles, first, self.plan)

        frames = Frames.of(tables, data.roles, self._dtypes, self._own_names, self._categories, self._blanks)
        self._all_tables, self._frames = tables, frames.without_blanks(self._for_vectorizers())
        notes = self._respell(predictor, self._as_text) if self._own_names else []
        trial = first.take(np.arange(min(len(first), _TRIAL_ROWS)))
        with self._asking(data):
            encode = self._working_form(trial)
        if self._has_borrowed_names:
            self._require_no_other_column(encode(trial), data.roles)
        self._model = Fitted(predictor, encode, self._positive_classes(data.classes), is_users=True)
        notes += require_known_codes(self._model, frames, self._dtypes, data, self._place)
        return replace(data, notes=[*data.notes, *notes])

    @property
    def _has_borrowed_names(self) -> bool:
        """Its columns are only those that a later step names."""
        return bool(self._own_names) and not self._wanted.are_certain and not self.plan.spec.features

    def _for_vectorizers(self) -> list[str]:
        wanted = columns_without_blanks(self._predictor.model, list(self._own_names.values()))
        return [name for name, own in self._own_names.items() if own in wanted and name not in self._as_text]

    def _require_no_other_column(self, inputs: Any, roles: Roles) -> None:
        """The first step may make do without a column that it is meant to have, as `get_dummies` does."""
        import pandas as pd

        scores = self._predictor.answers(inputs.copy()).values
        for name in [name for name in roles.left_out if name not in (*roles.ignored, *roles.for_split)]:
            cells = pd.Series(np.resize(self._dataset.first_cells[name], len(inputs)))
            with suppress(ValueError):
                cells = pd.to_numeric(cells)
            with suppress(ModelError):
                if not np.allclose(self._predictor.answers(inputs.assign(**{name: cells})).values, scores):
                    cause = f"the model's first step keeps no column names, and it reads {quoted(name)} too"
                    raise input_error(self._place, cause, ASK_FOR_FEATURES)

    def _facts(self, data: LabelledData) -> ModelFacts:
        seen = fitted_on_judged_rows(self._model, data) if self.plan.spec.gate.leakage else None
        return ModelFacts(self._path.name, fitted_here=False, seen_judged_rows=seen, code=self._code)

    def _load(self) -> tuple[Predictor, ModelCode]:
        stamp, predictor = Stamp.of(self._path), load_model(self._path, self.plan)
        return predictor, ModelCode(stamp.sha256(), user_code.libraries_of(predictor.model))

    def _without_names(self, first: Table) -> Roles:
        """The features of a model that kept no names: those that the spec lists, or the only one."""
        model, width = self._predictor.model, self._wanted.width
        roles = with_usable_features(self._roles, first, self._dataset)
        if starts_with_vectorizer(model):
            return with_one_text(roles, first, self._dataset)
        if width and width != len(roles.features):
            takes = count(width, "unnamed column")
            cause = f"the model takes {takes}, and the data has {len(roles.features):,} to give"
            raise input_error(self._place, cause, ASK_FOR_FEATURES)
        if len(roles.features) > 1 and not roles.features_are_named:
            cause = "the model kept no column names, and their order in the file may not be the fit's"
            raise input_error(self._place, cause, ASK_FOR_FEATURES)
        return roles

    def _working_form(self, rows: Table) -> Encode:
        """A first step of the user's own may take a table, an array or texts. A few rows show which."""
        frames, model = self._frames, self._predictor.model
        forms: list[Encode] = [frames]
        if starts_with_vectorizer(model):
            forms = [frames.as_texts]
        elif not self._own_names:
            forms = [frames.as_array] if self._wanted.width else [frames, frames.as_array]
            if len(frames.columns) == 1 and reads_text(model):
                forms.insert(0, frames.as_texts)
        errors = []
        for form in forms:
            try:
                self._predictor.try_on(form(rows))
                return form
            except ModelError as error:
                errors.append(error)
        crash = errors[0].__cause__
        if crash and self._has_borrowed_names:
            cause = (
                "the model's first step keeps no column names, and with a later step's "
                f"({listing(map(quoted, self._own_names))}) it crashes with {type(crash).__name__}"
            )
            raise input_error(self._place, cause, ASK_FOR_FEATURES)
        raise errors[0].at(rows) if isinstance(errors[0], NoAnswer) else errors[0]

    def _positive_classes(self, classes: Classes) -> list[Any]:
        """The model's own names for the positive class. They are never guessed from their order."""
        known = self._predictor.classes
        if named := self.plan.spec.model.positive:
            wanted = set(map(normalise_class, named))
            found = [name for name in known if normalise_class(str(name)) in wanted]
        elif self._predictor.flagging_class is not None:
            found = [self._predictor.flagging_class]
        else:
            matches = [classes.match(str(name)) for name in known]
            found = [name for name, match in zip(known, matches, strict=True) if match in classes.positive]
            # Classes 0 and 1 beside labels 1 and 2 match by accident.
            if None in matches and not set(classes.counts) <= set(matches):
                found = []
            # So does the 0 of a model of two classes, beside a label of more.
            if found == [0] and len(known) == 2 < len(classes.counts):
                found = []
        if not 0 < len(found) < len(known):
            cause = (
                f"the model's classes are {listing(map(quoted, known))}, "
                f"and the label's are {listing(map(quoted, classes.counts))}"
            )
            remedy = f"Set `model.positive` to the model's name for {listing(map(quoted, classes.positive))}."
            raise input_error(self.plan.at("model"), cause, remedy)
        return found
