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
from imbgate.core.errors import ModelError, unusable
from imbgate.core.table import Table, Text
from imbgate.dataset.classes import Classes
from imbgate.formats.cells import is_blank, is_number, parse_number
from imbgate.methods.preprocess import Preprocessor
from imbgate.methods.registry import Sample, Unsupported
from imbgate.models.fitted import Encode, Fitted
from imbgate.models.frames import Frames, typed_labels
from imbgate.models.learners import Learner, balanced_weights
from imbgate.models.user_code import guarded, load_factory
from imbgate.spec.keys import Spec

_PROBE_ROWS = 300  # of each class


class Factory(Learner):
    def __init__(self, spec: Spec, frames: Frames, classes: Classes) -> None:
        super().__init__(spec.seed)
        build = load_factory(spec)
        with guarded("building the model"):
            built = build()
        if not all(hasattr(type(built), name) for name in ("fit", "predict", "get_params")):
            cause = f"the factory returned {type(built).__name__}, not a scikit-learn-compatible estimator"
            raise unusable(
                spec.at("model", "factory"), cause, "Return an object with fit, predict and get_params."
            )
        with guarded("building the model"):
            self.template = clone(built)
            settings = self.template.get_params()
            unseeded = [
                key for key, value in settings.items() if key.endswith("random_state") and value is None
            ]
            if unseeded:
                self.template.set_params(**dict.fromkeys(unseeded, spec.seed))
        self.frames, self.takes_frames = frames, True
        texts = {name: typed.values for name, typed in frames.columns.items() if typed.dtype.name == "text"}
        self.numeric_text = [
            name for name, cells in texts.items() if all(is_blank(cell) or is_number(cell) for cell in cells)
        ]
        # The file's own labels, so that settings such as class_weight={"fraud": 9} keep their meaning.
        self.labels, self.positives = np.array(typed_labels(classes.ordered)), len(classes.positive)

    def probe(self, table: Table, training: Sample) -> None:
        """Find out on a few rows what the estimator takes: text and blanks, and the label's own classes."""
        assert training.classes is not None
        parts = [self.template, *self.template.get_params().values()]
        bare = not any(hasattr(part, "steps") or hasattr(part, "transformers") for part in parts)
        blanks = [name for name in table.columns if bare and _has_blanks(table, name)]
        numbered = np.arange(len(self.labels))  # XGBoost takes no other classes
        spellings = [self.labels] if set(self.labels) == set(numbered) else [self.labels, numbered]
        framings = [True, False] if blanks or (bare and not self.frames.is_numeric) else [True]
        if len(spellings) == len(framings) == 1:
            return
        rows = np.concatenate([np.flatnonzero(training.classes == each)[:_PROBE_ROWS] for each in numbered])
        few, classes = training.table.take(rows), training.classes[rows]

        def works(framed: bool, labels: Any) -> bool:
            inputs = self.frames(few) if framed else self._encoded(few)(few)
            for name in blanks if framed else ():
                inputs[name] = inputs[name].where(inputs.index != 0)
            with suppress(ModelError), guarded("fitting"), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                clone(self.template).fit(inputs, labels[classes])
                return True
            return False  # the real fit will show any fault that is not about the inputs

        ways = (way for way in product(framings, spellings) if works(*way))
        self.takes_frames, self.labels = next(ways, (framings[-1], self.labels))
        if not self.takes_frames:
            self.notes.append(
                "The estimator refused the table as it is, so imbgate imputed, scaled and encoded."
            )

    def preprocess(self, training: Table) -> Encode:
        return self.frames if self.takes_frames else self._encoded(training)

    def _encoded(self, training: Table) -> Encode:
        numeric = self.numeric_text
        encode = Preprocessor(_parsed(training, numeric), "one_hot")
        return lambda table: encode(_parsed(table, numeric))

    def fit(self, encode: Encode, inputs: Any, sample: Sample) -> Fitted:
        assert sample.classes is not None
        positive, classes = sample.positive, sample.classes
        if sample.rows is not None:
            inputs = encode(sample.table.take(sample.rows))
            positive, classes = positive[sample.rows], classes[sample.rows]
        estimator = clone(self.template)
        options = _weigh(estimator, positive) if sample.balanced else {}
        resampled = len(positive) != len(sample.table) or sample.made_up
        try:
            with guarded("fitting"):
                estimator.fit(inputs, self.labels[classes], **options)
        except ModelError as error:
            samples = any(hasattr(part, "fit_resample") for part in estimator.get_params().values())
            if resampled and samples and isinstance(error.__cause__, ValueError):
                raise Unsupported("the pipeline's own sampler refuses rows that are balanced") from None
            raise
        return Fitted(estimator, encode, list(self.labels[-self.positives :]), is_users=True)


def _parsed(table: Table, names: list[str]) -> Table:
    """Numbers that a Parquet file stores as text, as numbers."""
    columns = dict(table.columns)
    for name in names:
        text = columns[name]
        assert isinstance(text, Text)
        numbers = [(parse_number(level, ".") or [np.nan])[0] for level in text.levels]
        columns[name] = np.array(numbers).take(text.codes)
    return replace(table, columns=columns)


def _has_blanks(table: Table, name: str) -> bool:
    column = table[name]
    return "" in column.counts() if isinstance(column, Text) else bool(np.isnan(column).any())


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
    if hasattr(inner := getattr(step, "estimator", None), "get_params") and not _weigh(inner, positive):
        return {}
    raise Unsupported(f"{type(step).__name__} takes neither class weights nor, here, sample weights")
