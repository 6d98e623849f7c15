"""What imbgate can fit, and the built-in models."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from imbgate.core.arrays import Bools, Floats
from imbgate.core.table import Table, TextColumn
from imbgate.core.threads import cores
from imbgate.methods.preprocess import Preprocessor
from imbgate.methods.training_set import TrainingSet
from imbgate.methods.words import WordEncoder, count_words
from imbgate.models.estimators import Classifier
from imbgate.models.fitted import Encode, Fitted


class Learner(ABC):
    """A kind of model, which can be fitted any number of times."""

    # Fits that are quick and use one core each: they share their inputs, and run side by side.
    is_light = False

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def preprocess(self, training: Table) -> Encode:
        return Preprocessor(training, "codes")

    @abstractmethod
    def fit(self, encode: Encode, inputs: Any, training: TrainingSet) -> Fitted: ...


def balanced_weights(positive: Bools) -> Floats:
    negative_weight, positive_weight = len(positive) / (2 * np.bincount(positive))
    return np.asarray(np.where(positive, positive_weight, negative_weight))


class Logistic(Learner):
    is_light = True
    _PILOT_ROWS = 10_000  # of each class, at least
    _NEWTON_CELLS = 10_000_000

    def __init__(self, seed: int, texts: Mapping[str, TextColumn]) -> None:
        super().__init__(seed)
        self._word_counts = {name: count_words(column) for name, column in texts.items()}

    def preprocess(self, training: Table) -> Encode:
        return (
            WordEncoder(training, self._word_counts)
            if self._word_counts
            else Preprocessor(training, "sparse")
        )

    def fit(self, encode: Encode, inputs: Any, training: TrainingSet) -> Fitted:
        from sklearn import config_context
        from sklearn.linear_model import LogisticRegression

        positive = training.positive
        weights = balanced_weights(positive) if training.balanced else np.ones(len(positive))
        if training.rows is not None and len(training.rows) > len(positive):
            # For a linear model a repeated row is a whole-number weight, so nothing is copied.
            weights = np.bincount(training.rows, minlength=len(positive)).astype(np.float64)
        elif training.rows is not None:
            inputs, positive, weights = inputs[training.rows], positive[training.rows], weights[training.rows]

        # Newton's method needs few passes, but each costs a copy of the rows and the square of the columns.
        rows, columns = inputs.shape
        solver = "newton-cholesky" if columns <= 300 else "lbfgs"
        model = LogisticRegression(solver=solver, max_iter=2000, warm_start=True)
        with config_context(assume_finite=True):
            if rows > 5 * self._PILOT_ROWS:
                # A fit to every nth row of each class comes so near that a few steps finish it.
                negative_stride, positive_stride = (np.bincount(positive) // self._PILOT_ROWS).clip(1, 40)
                pilot = np.concatenate(
                    [
                        np.flatnonzero(~positive)[::negative_stride],
                        np.flatnonzero(positive)[::positive_stride],
                    ]
                )
                stands_for = np.where(positive[pilot], positive_stride, negative_stride)
                model.fit(inputs[pilot], positive[pilot], weights[pilot] * stands_for)
                if inputs.size > self._NEWTON_CELLS:
                    model.set_params(solver="lbfgs")
            elif solver != "lbfgs":
                model.set_params(tol=1e-6)
            return Fitted(Classifier(model.fit(inputs, positive, weights)), encode, [True], is_users=False)


class Trees(Learner):
    @abstractmethod
    def build(self, encode: Preprocessor, class_weight: str | None) -> Any: ...

    def fit(self, encode: Encode, inputs: Any, training: TrainingSet) -> Fitted:
        assert isinstance(encode, Preprocessor)
        rows = slice(None) if training.rows is None else training.rows
        model = self.build(encode, class_weight="balanced" if training.balanced else None)
        model.fit(inputs[rows], training.positive[rows])
        if hasattr(model, "n_jobs"):
            model.n_jobs = 1  # threads add up the trees in any order, which moves a score's last digit
        return Fitted(Classifier(model), encode, [True], is_users=False)


class Forest(Trees):
    def build(self, encode: Preprocessor, class_weight: str | None) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(class_weight=class_weight, n_jobs=cores(), random_state=self.seed)


class Boosting(Trees):
    def build(self, encode: Preprocessor, class_weight: str | None) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier

        # Early stopping would validate on copies of oversampled rows. The penalty keeps a leaf that
        # holds a few rare rows from taking a step so large that the fit diverges.
        return HistGradientBoostingClassifier(
            categorical_features=list(range(encode.dense_width, encode.width)) or None,
            class_weight=class_weight,
            early_stopping=False,
            l2_regularization=1.0,
            random_state=self.seed,
        )


TREES: dict[str, type[Trees]] = {"random_forest": Forest, "gradient_boosting": Boosting}
