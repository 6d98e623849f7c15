"""The user's own unfitted estimator or pipeline."""

import warnings
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from imbgate.core.arrays import Bools
from imbgate.core.errors import ModelError, input_error
from imbgate.core.table import Table, TextColumn
from imbgate.dataset.classes import Classes
from imbgate.formats.cells import as_numbers, is_blank, is_number
from imbgate.methods.preprocess import Preprocessor
from imbgate.methods.training_set import TrainingSet, Unsupported
from imbgate.models.fitted import Encode, Fitted
from imbgate.models.frames import Frames, typed_labels
from imbgate.models.learners import Learner, balanced_weights
from imbgate.models.user_code import Function, users_code

_PROBE_ROWS = 300  # of each class


class UsersEstimator(Learner):
    def __init__(self, factory: Function, seed: int, frames: Frames, classes: Classes) -> None:
        super().__init__(seed)
        self.template = _template(factory, seed)
        self.frames, self.takes_frames = frames, True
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
        parts = [self.template, *self.template.get_params().values()]
        is_bare = not any(hasattr(part, "steps") or hasattr(part, "transformers") for part in parts)
        with_blanks = [name for name in table.columns if _has_blanks(table, name)] if is_bare else []
        may_need_encoding = is_bare and (with_blanks or not self.frames.is_numeric)
        frame_choices = [True, False] if may_need_encoding else [True]
        numbered = np.arange(len(self.labels))  # XGBoost takes no other classes
        label_choices = [self.labels] if set(self.labels) == set(numbered) else [self.labels, numbered]
        if len(frame_choices) == len(label_choices) == 1:
            return []
        rows = np.concatenate([np.flatnonzero(training.classes == each)[:_PROBE_ROWS] for each in numbered])
        few, classes = training.table.take(rows), training.classes[rows]

        def fits(as_frame: bool, labels: Any) -> bool:
            inputs = self.frames(few) if as_frame else self._encoded(few)(few)
            if as_frame:
                for name in with_blanks:  # these few rows may have none
                    inputs[name] = inputs[name].where(inputs.index != 0)
            with suppress(ModelError), users_code("fitting"), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                clone(self.template).fit(inputs, labels[classes])
                return True
            return False  # the real fit will show any fault that is not about the inputs

        working = (choice for choice in product(frame_choices, label_choices) if fits(*choice))
        self.takes_frames, self.labels = next(working, (frame_choices[-1], self.labels))
        if self.takes_frames:
            return []
        return ["The estimator refused the table as it is, so imbgate imputed, scaled and encoded."]

    def preprocess(self, training: Table) -> Encode:
        return self.frames if self.takes_frames else self._encoded(training)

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
        estimator = clone(self.template)
        options = _weigh(estimator, positive) if training.balanced else {}
        resampled = len(positive) != len(training.table) or training.synthetic
        try:
            with users_code("fitting"):
                estimator.fit(inputs, self.labels[classes], **options)
        except ModelError as error:
            has_sampler = any(hasattr(part, "fit_resample") for part in estimator.get_params().values())
            if resampled and has_sampler and isinstance(error.__cause__, ValueError):
                raise Unsupported("the pipeline's own sampler refuses rows that are balanced") from None
            raise
        return Fitted(estimator, encode, list(self.labels[-self.positive_classes :]), is_users=True)


def _template(factory: Function, seed: int) -> Any:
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
        template = clone(built)
        settings = template.get_params()
        if unseeded := [
            key for key, value in settings.items() if key.endswith("random_state") and value is None
        ]:
            template.set_params(**dict.fromkeys(unseeded, seed))
    return template


def _parsed(table: Table, names: list[str]) -> Table:
    """Numbers that a Parquet file stores as text, as numbers."""
    columns = dict(table.columns)
    for name in names:
        text = columns[name]
        assert isinstance(text, TextColumn)
        columns[name] = as_numbers(text)
    return replace(table, columns=columns)


def _has_blanks(table: Table, name: str) -> bool:
    column = table[name]
    return "" in column.counts() if isinstance(column, TextColumn) else bool(np.isnan(column).any())


def _weigh(estimator: Any, positive: Bools) -> dict[str, Any]:
    """Make the last step weigh the classes equally. Returns what `fit` must be given for that."""
    step, prefix, resamples = estimator, "", False
    while hasattr(step, "steps"):
        resamples |= any(hasattr(earlier, "fit_resample") for _, earlier in step.steps)
        prefix, step = f"{prefix}{step.steps[-1][0]}__", step.steps[-1][1]
    if "class_weight" in step.get_params(deep=False):
        step.set_params(class_weight="balanced")
        return {}
    # Weights made for the rows would not match those that a sampler leaves.
    if has_fit_parameter(step, "sample_weight") and not resamples:
        return {f"{prefix}sample_weight": balanced_weights(positive)}
    # A wrapper, such as a search or a calibrator, can do it only by a setting of the estimator within.
    inner = getattr(step, "estimator", None)
    if hasattr(inner, "get_params") and _weigh(inner, positive) == {}:
        return {}
    raise Unsupported(f"{type(step).__name__} takes neither class weights nor, here, sample weights")
