"""CatBoost's models, and its .cbm files."""

from pathlib import Path
from typing import Any

import numpy as np

from imbgate.core.wording import quoted
from imbgate.models.predictor import FitColumns, NoAnswer, Predictor, not_a_classifier


class Model(Predictor):
    def __init__(self, model: Any) -> None:
        super().__init__(model, model.classes_)

    def ask(self, inputs: Any) -> tuple[Any, Any]:
        import pandas as pd

        categories = pd.DataFrame(inputs).iloc[:, self.model.get_cat_feature_indices()]
        for row, column in np.argwhere(categories.isna())[:1]:
            name = quoted(categories.columns[column])
            cause = f"pandas would read {name} as blank here, and CatBoost takes no blank category"
            remedy = "Fill it as it was filled for the fit, in the data or in a function for `model.predict`."
            raise NoAnswer(cause, remedy, int(row))
        kind = "RawFormulaVal" if self.scale == "raw" else "Probability"
        return self.model.predict(inputs, kind), self.model.predict(inputs, "Class")

    def columns(self) -> FitColumns:
        return columns(self.model)


def load(path: Path) -> Any:
    import catboost

    model = catboost.CatBoost().load_model(str(path))
    if not len(model.classes_):
        raise not_a_classifier(model.get_all_params().get("loss_function"))
    return model


def is_model(part: Any) -> bool:
    return hasattr(type(part), "get_cat_feature_indices")


def columns(model: Any) -> FitColumns:
    names = model.feature_names_ or []
    if names == list(map(str, range(len(names)))):  # made up, for an array's columns
        return FitColumns(width=len(names))
    places = [*model.get_cat_feature_indices(), *model.get_text_feature_indices()]
    return FitColumns(names, len(names), as_text=[names[place] for place in places])
