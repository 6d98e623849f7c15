"""The user's own unfitted estimator or pipeline."""

import warnings
from contextlib import nullcontext, suppress
from copy import deepcopy
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone

from imbgate.core.errors import ModelError, input_error
from imbgate.core.table import Table, TextColumn, blanks
from imbgate.dataset.classes import Classes
from imbgate.formats.cells import as_numbers, is_blank, is_number
from imbgate.methods.preprocess import Preprocessor
from imbgate.methods.training_set import TrainingSet, Unsupported
from imbgate.models.class_weights import weigh_equally
from imbgate.models.estimators import is_outlier_detector, predictor_of
from imbgate.models.fitted import Encode, Fitted
from imbgate.models.frames import Frames, typed_labels
from imbgate.models.learners import Learner
from imbgate.models.parts import columns_without_blanks, reads_text, settings_within, starts_with_vectorizer
from imbgate.models.user_code import Function, users_code

_PROBE_ROWS = 300  # of each class


class UsersEstimator(Learner):
    def __init__(self, template: Any, seed: int, frames: Frames, classes: Classes) -> None:
        super().__init__(seed)
        self.template, self.frames = template, frames
        self.form: Encode | None = frames  # None for imbgate's own encoding
        self.numeric_text = [
            name
            for name, column in frames.columns.items()
            if column.dtype.name == "text"
            and all(is_blank(cell) or is_number(cell) for cell in column.values)
        ]
        # The file's own labels, so that settings such as class_weight={"fraud": 9} keep their meaning.
        self.labels, self.positive_classes = np.array(typed_labels(classes.ordered)), len(classes.positive)

    def probe(self, table: Table, training: TrainingSet) -> list[str]:
        """Try on a few rows whether it takes text, blanks and the label's own classes. Returns notes."""
        assert training.classes is not None
        forms, with_blanks = self._forms(table)
        numbered = np.arange(len(self.labels))  # XGBoost takes no other classes
        label_choices = [self.labels] if set(self.labels) == set(numbered) else [self.labels, numbered]
        self.form = forms[-1]
        if len(forms) == len(label_choices) == 1:
            return []
        rows = np.concatenate([np.flatnonzero(training.classes == each)[:_PROBE_ROWS] for each in numbered])
        few, classes = training.table.take(rows), training.classes[rows]

        def fits(form: Encode | None, labels: Any) -> bool:
            inputs = (form or self._encoded(few))(few)
            if form is self.frames:
                for name in with_blanks:  # these few rows may have none
                    inputs[name] = inputs[name].where(inputs.index != 0)
            with suppress(ModelError), users_code("fitting"), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                _fresh(self.template).fit(inputs, labels[classes])
                return True
            return False  # the real fit will show any fault that is not about the inputs

        working = (choice for choice in product(forms, label_choices) if fits(*choice))
        self.form, self.labels = next(working, (self.form, self.labels))
        if self.form:
            return []
        return ["The estimator refused the table as it is, so imbgate imputed, scaled and encoded."]

    def _forms(self, table: Table) -> tuple[list[Encode | None], list[str]]:
        """The ways to give it the table, in the order to try them, and the columns to try with a blank."""
        frames, settings = self.frames, self.template.get_params()
        if starts_with_vectorizer(self.template):
            return [frames.as_texts], []
        if reads_text(self.template) and len(frames.columns) == 1:  # behind a step of the user's own
            return [frames.as_texts, frames], []
        if names := columns_without_blanks(self.template, list(frames.columns)):
            return [frames.without_blanks(names)], []
        parts = [self.template, *settings.values()]
        if any(hasattr(part, "steps") or hasattr(part, "transformers") for part in parts):
            return [frames], []
        with_blanks = [name for name in table.columns if blanks(table[name]).any()]
        return [frames, None] if with_blanks or not frames.is_numeric else [frames], with_blanks

    def preprocess(self, training: Table) -> Encode:
        return self.form or self._encoded(training)

    def _encoded(self, training: Table) -> Encode:
        numeric = self.numeric_text
        encode = Preprocessor(_parsed(training, numeric), "one_hot")
        return lambda table: encode(_parsed(table, numeric))

    def fit(self, encode: Encode, inputs: Any, training: TrainingSet) -> Fitted:
        assert training.classes is not None
        positive, classes = training.positive, training.classes
        if training.rows is not None:
            inputs = encode(training.table.take(training.rows))
            positive, classes = positive[training.rows], classes[training.rows]
        resampled = len(positive) != len(training.table) or training.synthetic
        if (resampled or training.balanced) and is_outlier_detector(self.template):
            raise Unsupported("an outlier detector learns from the rare rows being rare")
        estimator = _fresh(self.template)
        options = weigh_equally(estimator, positive) if training.balanced else {}
        # Routing would have every step say whether it wants the weights, which are for the last alone.
        routing = config_context(enable_metadata_routing=False) if options else nullcontext()
        try:
            with users_code("fitting"), routing:
                estimator.fit(inputs, self.labels[classes], **options)
        except ModelError as error:
            has_sampler = any(hasattr(part, "fit_resample") for part in estimator.get_params().values())
            if resampled and has_sampler and isinstance(error.__cause__, ValueError):
                raise Unsupported("the pipeline's own sampler refuses rows that are balanced") from None
            raise
        predictor = predictor_of(estimator)
        if predictor is None:
            raise ModelError(f"the fitted {type(estimator).__name__} has no classes_, so it is no classifier")
        own_positive = list(self.labels[-self.positive_classes :])
        if predictor.flagging_class is not None:
            own_positive = [predictor.flagging_class]
        return Fitted(predictor, encode, own_positive, is_users=True)


def template_of(factory: Function, seed: int) -> Any:
    """An unfitted estimator to clone for each fit, with the seed wherever it has none."""
    build = factory.load()
    with users_code("building the model"):
        built = build()
        owners = [type(built)] if isinstance(built, type) else [type(built), built]
        if not all(
            any(hasattr(owner, name) for owner in owners) for name in ("fit", "predict", "get_params")
        ):
            cause = f"the factory returned {type(built).__name__}, not a scikit-learn-compatible estimator"
            raise input_error(factory.place, cause, "Return an object with fit, predict and get_params.")
        template = _fresh(built)
        _seed(template, seed)
    return template


def _fresh(estimator: Any) -> Any:
    """CatBoost copies its lists of settings, which `clone` takes for a fault."""
    try:
        return clone(estimator)
    except RuntimeError:
        return deepcopy(estimator)


def _seed(template: Any, seed: int) -> None:
    for part in list(settings_within(template)):
        if hasattr(type(part), "get_params"):
            settings = part.get_params(deep=False)
            if unset := [key for key in settings if key.endswith("random_state") and settings[key] is None]:
                part.set_params(**dict.fromkeys(unset, seed))
        elif hasattr(part, "get_n_splits") and getattr(part, "random_state", seed) is None:
            part.random_state = seed


def _parsed(table: Table, names: list[str]) -> Table:
    """Numbers that a Parquet file stores as text, as numbers."""
    columns = dict(table.columns)
    for name in names:
        text = columns[name]
        assert isinstance(text, TextColumn)
        columns[name] = as_numbers(text)
    return replace(table, columns=columns)
