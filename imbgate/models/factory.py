"""The user's own unfitted estimator or pipeline."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from imbgate.arrays import Bools
from imbgate.data.labels import Classes
from imbgate.data.table import Table, Text
from imbgate.errors import ModelError, unusable
from imbgate.models.fitted import Encode, Fitted
from imbgate.models.frames import Frames, typed_labels
from imbgate.models.learners import Learner, balanced_weights
from imbgate.models.methods import Sample, Unsupported
from imbgate.models.preprocess import Preprocessor
from imbgate.models.usercode import guarded, load_factory
from imbgate.spec.model import Spec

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
        # The file's own labels, so that settings such as class_weight={"fraud": 9} keep their meaning.
        names = sorted(classes.counts, key=lambda name: name in classes.positive)
        self.labels = np.array(typed_labels(names) if len(names) == 2 else [0, 1])

    def probe(self, table: Table, training: Table, positive: Bools) -> None:
        """Find out whether a bare estimator takes this table's text and blanks. A pipeline must."""
        parts = [self.template, *self.template.get_params().values()]
        if any(hasattr(part, "steps") or hasattr(part, "transformers") for part in parts):
            return
        rows = np.concatenate([np.flatnonzero(side)[:_PROBE_ROWS] for side in (positive, ~positive)])
        frame = self.frames(training.take(rows))
        blanks = [name for name in table.columns if _has_blanks(table, name)]
        if not blanks and not self.frames.has_text:
            return
        for name in blanks:
            frame[name] = frame[name].where(frame.index != 0)
        with guarded("fitting"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                clone(self.template).fit(frame, self.labels[positive[rows].astype(np.intp)])
            except (ValueError, TypeError):
                self.takes_frames = False
                self.notes.append(
                    "The estimator takes no text or blanks, so imbgate imputed, scaled and encoded for it."
                )

    def preprocess(self, training: Table) -> Encode:
        return self.frames if self.takes_frames else Preprocessor(training, "one_hot")

    def fit(self, encode: Encode, inputs: Any, sample: Sample) -> Fitted:
        positive = sample.positive
        if sample.rows is not None:
            inputs, positive = encode(sample.table.take(sample.rows)), positive[sample.rows]
        estimator = clone(self.template)
        options = _weigh(estimator, positive) if sample.balanced else {}
        resampled = len(positive) != len(sample.table) or sample.made_up
        try:
            with guarded("fitting"):
                estimator.fit(inputs, self.labels[positive.astype(np.intp)], **options)
        except ModelError as error:
            samples = any(hasattr(part, "fit_resample") for part in estimator.get_params().values())
            if resampled and samples and isinstance(error.__cause__, ValueError):
                raise Unsupported("the pipeline's own sampler refuses rows that are balanced") from None
            raise
        return Fitted(estimator, encode, [self.labels[1]], is_users=True)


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
