"""Predictors for fitted estimators with scikit-learn's interface."""

from typing import Any

from imbgate.core.errors import ModelError
from imbgate.models.native import catboost, lightgbm, xgboost
from imbgate.models.parts import deciding_step, is_scikit_learns, steps_of
from imbgate.models.predictor import FitColumns, Predictor


class Estimator(Predictor):
    def columns(self) -> FitColumns:
        """A first step that keeps no names may hand the table on to one that does."""
        steps = steps_of(self.model)
        first = _columns_of(steps[0])
        if names := _names_of(self.model):
            return first._replace(names=names)
        if first.names:
            return first
        for step in steps:
            own = _columns_of(step)
            if own.names:
                return FitColumns(own.names, are_certain=False)
            if own.width and is_scikit_learns(step):
                break  # it was given an array, so any later names are made up
        return first


class Classifier(Estimator):
    def __init__(self, model: Any) -> None:
        super().__init__(model, model.classes_, "probability" if hasattr(model, "predict_proba") else "raw")

    def ask(self, inputs: Any) -> tuple[Any, Any]:
        methods = ["predict_proba", "decision_function"]
        if self.scale == "raw":
            methods.reverse()
        score = next((getattr(self.model, name) for name in methods if hasattr(self.model, name)), None)
        if score is None:
            raise ModelError(
                "the model has neither predict_proba nor decision_function. To gate its decisions "
                "alone, write them to a file and use `predictions: {decision: COLUMN}`."
            )
        return score(inputs.copy()), self.model.predict(inputs)  # a pipeline may change its input


class CustomLossLightGBM(Estimator):
    """It gives raw scores in place of probabilities and of decisions. As log odds, they flag above 0."""

    def __init__(self, model: Any) -> None:
        super().__init__(model, model.classes_, "raw")

    def ask(self, inputs: Any) -> tuple[Any, None]:
        return self.model.predict_proba(inputs), None


class OutlierDetector(Estimator):
    """It flags with -1, and gives those rows its lowest scores."""

    flagging_class = -1

    def __init__(self, model: Any) -> None:
        super().__init__(model, [1, -1], "raw")

    def ask(self, inputs: Any) -> tuple[Any, Any]:
        return -self.model.decision_function(inputs.copy()), self.model.predict(inputs)


def is_outlier_detector(model: Any) -> bool:
    from sklearn.base import OutlierMixin

    return isinstance(deciding_step(model), OutlierMixin)


def predictor_of(model: Any) -> Predictor | None:
    """None for what is not a fitted classifier."""
    if lightgbm.is_booster(model):
        return lightgbm.Booster(model)
    if xgboost.is_booster(model):
        return xgboost.Booster(model)
    if not hasattr(model, "predict"):
        return None
    last = deciding_step(model)
    if is_outlier_detector(model):
        return OutlierDetector(model) if hasattr(last, "offset_") else None
    classes = getattr(model, "classes_", None)
    if classes is None or not len(classes):
        return None
    if type(model).__module__.startswith("catboost."):  # a subclass of the user's may predict otherwise
        return catboost.Model(model)
    if hasattr(last, "booster_") and callable(last.objective):
        return CustomLossLightGBM(model)
    return Classifier(model)


def _columns_of(step: Any) -> FitColumns:
    if booster := lightgbm.booster_of(step):
        return lightgbm.columns(booster)
    if booster := xgboost.booster_of(step):
        return xgboost.columns(booster)
    if catboost.is_model(step):
        return catboost.columns(step)
    return FitColumns(_names_of(step), getattr(step, "n_features_in_", None))


def _names_of(model: Any) -> list[str]:
    names = [str(name) for name in getattr(model, "feature_names_in_", ())]
    return [] if lightgbm.are_made_up(names) else names
