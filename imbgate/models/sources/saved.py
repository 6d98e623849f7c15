"""`model.file`: a fitted model, judged as it ships."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from imbgate.core.batches import Batches, Engine
from imbgate.core.errors import InputError, Problem, Problems, input_error
from imbgate.core.names import normalise_class
from imbgate.core.progress import Progress
from imbgate.core.stamps import Stamp
from imbgate.core.table import Table
from imbgate.core.wording import listing, quoted
from imbgate.dataset.classes import Classes
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.features import require_plot_columns, with_candidate_features, with_usable_features
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.roles import Exclusion, Roles, schema_for
from imbgate.dataset.rows import Output, Rows
from imbgate.dataset.scored import MethodScores, ModelCode, ModelFacts, ScoredData
from imbgate.methods.registry import AS_SHIPPED
from imbgate.models import user_code
from imbgate.models.dtypes import with_pandas_dtypes
from imbgate.models.encoder_categories import encoder_categories, learnt_as_text
from imbgate.models.fitted import Answers, Fitted, predict
from imbgate.models.frames import PANDAS_BLANKS, Frames
from imbgate.models.model_files import load_model
from imbgate.models.sources.source import ModelSource, Shared
from imbgate.models.threshold_rule import apply_threshold_rule
from imbgate.models.training_traces import fitted_on_judged_rows
from imbgate.spec.plan import Plan


class SavedSource(ModelSource):
    def __init__(self, plan: Plan, shared: Shared) -> None:
        super().__init__(plan, shared)
        assert plan.spec.model.file
        self._written = plan.spec.model.file
        self._path, self._place = plan.file.path(self._written), plan.at("model", "file")

    @property
    def model_file(self) -> Path | None:
        return self._path

    @property
    def code_folders(self) -> list[Path]:
        return user_code.code_folders(self.plan, self._path)

    def require_files(self) -> None:
        user_code.require_file(self._path, self._written, self._place)

    def order_for_validating(self, dataset: Dataset, roles: Roles) -> None:
        # Which columns the model needs is inside its file.
        self._order(dataset, replace(roles, features=[]), schema_for(roles, dataset))

    def validate(self) -> tuple[LabelledData, str]:
        return super().read(Engine()), "a saved model, not loaded"

    def order(self, dataset: Dataset, roles: Roles) -> None:
        """It loads the model, which says what to read."""
        schema, key = schema_for(roles, dataset), (self._path.resolve(), *self.plan.spec.model.trusted)
        estimator, self._code = self.shared.once(key, self._load)
        self._estimator = estimator
        own_names = self._own_names = self._fitted_columns(estimator, dataset, roles)
        categories = self._categories = list(encoder_categories(estimator))
        if own_names:
            roles = self._with_fitted_columns(roles, list(own_names), dataset)
            free = {name: own for name, own in own_names.items() if name not in roles.times}
            schema = schema.with_categorical(learnt_as_text(categories, free, schema))
        else:
            roles = with_candidate_features(roles, schema, dataset)
        schema, self._dtypes = with_pandas_dtypes(schema, roles, dataset)
        self._order(dataset, roles, schema)

    def read(self, engine: Engine) -> LabelledData:
        dataset, roles, estimator, own_names = self._dataset, self._roles, self._estimator, self._own_names
        tables = self._all_tables = self._tables(engine)
        data = self._labelled(tables)
        first = tables.first()
        if not own_names:
            roles = with_usable_features(roles, first, dataset)
            self._require_width(estimator, len(roles.features))
            note = "The model kept no column names, so it was given the features in the order listed."
            data = replace(data, roles=roles, notes=[*data.notes, note])
        require_plot_columns(roles, first, self.plan)

        blanks = PANDAS_BLANKS if dataset.first.is_all_text else frozenset()
        frames = self._frames = Frames.of(tables, roles, self._dtypes, own_names, self._categories, blanks)
        encode = frames if own_names else frames.as_array
        self._model = Fitted(
            estimator, encode, self._positive_classes(estimator, data.classes), is_users=True
        )
        return data

    def score(self, data: LabelledData, engine: Engine, progress: Progress) -> ScoredData:
        model, features, rule = self._model, data.roles.features, self.plan.threshold

        def own_output(table: Table) -> Output:
            return predict({AS_SHIPPED: model}, table.select(features))[AS_SHIPPED]

        with self._frames.explaining_crashes(data.roles):
            outputs = self._answers(features).map(model.output_of).cache()
            rows = data.rows.beside(
                outputs, lambda batch, output: batch.with_output(output.take(batch.table.index))
            )
            scores = apply_threshold_rule(
                MethodScores(rows, model.scale), data, self.plan, lambda: model.own_threshold(rows)
            )

        threshold = None if rule.kind == "own" else scores.thresholds[0]
        if rule.point:  # only to draw
            threshold = min(
                scores.rows.collect(lambda batch: batch.scores[batch.flagged].min(initial=np.inf))
            )

        def gated_output(table: Table) -> dict[str, Output]:
            output = own_output(table)
            return {
                AS_SHIPPED: output if threshold is None else Output(output.scores, output.scores >= threshold)
            }

        def rescore(other: LabelledData) -> MethodScores:
            again = other.rows.map(lambda batch: batch.with_output(own_output(batch.table))).cache()
            return apply_threshold_rule(MethodScores(again, model.scale), other, self.plan, lambda: None).map(
                Rows.judged
            )

        seen = fitted_on_judged_rows(model, data) if self.plan.spec.gate.leakage else None
        notes = []
        if rule.kind == "tuned":
            notes.append(
                "The threshold was tuned on rows that the model may have been fitted on, so it may be poor."
            )
        return ScoredData(
            replace(data, rows=rows),
            ModelFacts(self._path.name, fitted_here=False, seen_judged_rows=seen, code=self._code),
            methods={AS_SHIPPED: scores.map(Rows.judged)},
            # It has probably seen its training rows, so its scores on them promise too much.
            training_scores=lambda method: None,
            predict=gated_output,
            rescore=rescore,
            notes=notes,
        )

    def _load(self) -> tuple[Any, ModelCode]:
        stamp, estimator = Stamp.of(self._path), load_model(self._path, self.plan)
        return estimator, ModelCode(stamp.sha256(), user_code.libraries_of(estimator))

    def _answers(self, features: list[str]) -> Batches[Answers]:
        """Gates that give one model the same rows ask it once, whatever class each is about."""
        tables, frames, model = self._all_tables, self._frames, self._model
        known: list[tuple[Batches[Table], Frames, Batches[Answers]]] = self.shared.once(
            id(self._estimator), list
        )
        for their_tables, their_frames, answers in known:
            if their_tables is tables and list(their_frames.columns.items()) == list(frames.columns.items()):
                return answers
        known.append(
            (tables, frames, tables.map(lambda table: model.answers_for(table.select(features))).cache())
        )
        return known[-1][-1]

    def _fitted_columns(self, estimator: Any, dataset: Dataset, roles: Roles) -> dict[str, str]:
        """The columns of the model's fit, in its order, each with its own name. Empty if it kept no names."""
        own_names = [str(name) for name in getattr(estimator, "feature_names_in_", ())]
        # LightGBM makes up names for an array's columns, and writes spaces as underscores.
        if own_names == [f"Column_{index}" for index in range(len(own_names))]:
            return {}
        with_spaces = {name.replace(" ", "_"): name for name in dataset.names}
        problems, columns = Problems(), {}
        for own in own_names:
            wanted = own if dataset.first.find(own) else with_spaces.get(own, own)
            try:
                columns[dataset.column(wanted, self._place)] = own
            except InputError as error:
                for place, cause, remedy in error.problems:
                    problems.append(Problem(place, f"{cause}, which the model was fitted on", remedy))
        for name, noun in roles.never_features.items():
            if name in columns:
                cause = f"the model was fitted with {noun} {quoted(name)} as a feature"
                problems.append(Problem(self._place, cause, "Fit it without."))
        problems.raise_any()
        return columns

    def _with_fitted_columns(self, roles: Roles, columns: list[str], dataset: Dataset) -> Roles:
        names_others = roles.features_are_named and set(roles.features) != set(columns)
        if names_others or set(roles.ignored) & set(columns):
            cause = f"the model was fitted on {listing(map(quoted, columns))}, and is given exactly those"
            raise input_error(
                self.plan.at("features" if names_others else "ignore"), cause, "Remove the key."
            )
        unused = [name for name in dataset.names if name != roles.label and name not in columns]
        left_out = dict.fromkeys(unused, Exclusion.UNUSED)
        return replace(roles, features=columns, features_are_named=True, left_out=left_out)

    def _require_width(self, estimator: Any, features: int) -> None:
        wanted = getattr(estimator, "n_features_in_", features)
        if wanted != features:
            cause = f"the model takes {wanted} unnamed columns, and the data has {features} to give"
            raise input_error(self._place, cause, "List them under `features`, in the order of the fit.")

    def _positive_classes(self, estimator: Any, classes: Classes) -> list[Any]:
        """The model's own names for the positive class. They are never guessed from their order."""
        known = list(estimator.classes_)
        if named := self.plan.spec.model.positive:
            wanted = set(map(normalise_class, named))
            found = [name for name in known if normalise_class(str(name)) in wanted]
        else:
            matches = [classes.match(str(name)) for name in known]
            found = [name for name, match in zip(known, matches, strict=True) if match in classes.positive]
            # Classes 0 and 1 beside labels 1 and 2 match by accident.
            if None in matches and not set(classes.counts) <= set(matches):
                found = []
        if not 0 < len(found) < len(known):
            cause = (
                f"the model's classes are {listing(map(quoted, known))}, "
                f"and the label's are {listing(map(quoted, classes.counts))}"
            )
            remedy = f"Set `model.positive` to the model's name for {listing(map(quoted, classes.positive))}."
            raise input_error(self.plan.at("model"), cause, remedy)
        return found
