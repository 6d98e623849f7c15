"""XGBoost's boosters, and its JSON and UBJSON files."""

import json
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from imbgate.models.predictor import FitColumns, Predictor, not_a_classifier

_OF_PROBABILITIES = ("binary:logistic", "binary:hinge", "reg:logistic", "multi:softprob")
_OF_MARGINS = ("binary:logitraw", "multi:softmax")


class Booster(Predictor):
    """It keeps no names of classes, only their numbers."""

    def __init__(self, booster: Any) -> None:
        learner = settings(booster)
        objective = learner["objective"]["name"]
        if objective not in (*_OF_PROBABILITIES, *_OF_MARGINS):
            raise not_a_classifier(objective)
        classes = range(max(int(learner["learner_model_param"]["num_class"]), 2))
        super().__init__(booster, classes, "raw" if objective in _OF_MARGINS else "probability")
        # After early stopping, XGBClassifier uses the best trees, and a plain booster all of them.
        is_classifiers = bool(booster.attr("scikit_learn"))
        best = booster.attr("best_iteration") if is_classifiers else None
        self._rounds = int(best) + 1 if best else 0
        self._cuts_margin_at_half = is_classifiers and objective == "binary:logitraw"  # as its predict does

    def ask(self, inputs: Any) -> tuple[Any, Any]:
        import xgboost

        matrix = xgboost.DMatrix(inputs, enable_categorical=True)
        is_raw = self.scale == "raw"
        scores = self.model.predict(matrix, output_margin=is_raw, iteration_range=(0, self._rounds))
        return scores, scores > 0.5 if self._cuts_margin_at_half else None

    def columns(self) -> FitColumns:
        return columns(self.model)


def load(path: Path) -> Any:
    import xgboost

    return xgboost.Booster(model_file=bytearray(path.read_bytes()))  # from a path, it goes by the suffix


def is_booster(model: Any) -> bool:
    return hasattr(type(model), "save_raw")


def booster_of(model: Any) -> Any:
    return next(filter(is_booster, (model, getattr(model, "__dict__", {}).get("_Booster"))), None)


def settings(booster: Any) -> Any:
    return json.loads(booster.save_config())["learner"]


def columns(booster: Any) -> FitColumns:
    names = booster.feature_names or []
    as_category = [names[place] for place in _category_places(booster)] if names else []
    return FitColumns(names, booster.num_features(), as_category=as_category)


def categories(booster: Any) -> list[tuple[str | None, list[Any]]]:
    """Those of each categorical column, with its name. Before 3.1 they were not kept."""
    places = _category_places(booster)
    kept = _trees(booster).get("cats", {}).get("enc") if places else None
    names = booster.feature_names
    return [(names[place] if names else None, _values(kept[place])) for place in places] if kept else []


def highest_codes(booster: Any) -> dict[str, int]:
    """If it keeps codes alone: for each categorical column, the highest that a tree asks about."""
    if not _category_places(booster) or categories(booster):
        return {}
    highest = dict.fromkeys(_category_places(booster), 0)
    for tree in _trees(booster)["trees"]:
        ends = pairwise([*tree["categories_segments"], len(tree["categories"])])
        for node, (start, end) in zip(tree["categories_nodes"], ends, strict=True):
            place = tree["split_indices"][node]
            highest[place] = max([highest[place], *tree["categories"][start:end]])
    names = booster.feature_names
    return {names[place] if names else str(place): code for place, code in highest.items()}


def _category_places(booster: Any) -> list[int]:
    return [place for place, kind in enumerate(booster.feature_types or ()) if kind == "c"]


def _trees(booster: Any) -> Any:
    own = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    return own.get("gbtree", own)["model"]  # DART holds its trees one level down


def _values(column: dict[str, Any]) -> list[Any]:
    """Words are kept as their bytes, end to end."""
    if "offsets" not in column:
        return list(column["values"])
    text = np.array(column["values"]).astype(np.uint8).tobytes()
    return [text[start:end].decode(errors="replace") for start, end in pairwise(column["offsets"])]
