"""LightGBM's boosters, and its text files."""

import re
from pathlib import Path
from typing import Any

from imbgate.models.predictor import FitColumns, Predictor, not_a_classifier

_OF_PROBABILITIES = ("binary", "multiclass", "multiclassova", "cross_entropy")


class Booster(Predictor):
    """It keeps no names of classes, only their numbers."""

    def __init__(self, booster: Any) -> None:
        stated = re.search(r"^objective=(\w+)", _text(booster), re.MULTILINE)
        objective = stated[1] if stated else "custom"
        if objective not in (*_OF_PROBABILITIES, "custom"):
            raise not_a_classifier(objective)
        classes = range(max(booster.num_model_per_iteration(), 2))
        super().__init__(booster, classes, "raw" if objective == "custom" else "probability")

    def ask(self, inputs: Any) -> tuple[Any, None]:
        return self.model.predict(inputs, raw_score=self.scale == "raw"), None

    def columns(self) -> FitColumns:
        return columns(self.model)


def load(path: Path) -> Any:
    import lightgbm

    text = path.read_text(encoding="utf-8")  # LightGBM cannot read the line ends that git may give it
    if "\nend of trees" not in text:  # it would end the process
        raise ValueError("the trees are cut off")
    return lightgbm.Booster(model_str=text)


def is_booster(model: Any) -> bool:
    return hasattr(type(model), "model_to_string")


def booster_of(model: Any) -> Any:
    return next(filter(is_booster, (model, getattr(model, "__dict__", {}).get("_Booster"))), None)


def are_made_up(names: list[str]) -> bool:
    """For an array's columns."""
    return names == [f"Column_{index}" for index in range(len(names))]


def columns(booster: Any) -> FitColumns:
    names = booster.feature_name()
    if are_made_up(names):
        return FitColumns(width=len(names))
    return FitColumns(names, len(names), as_category=[name for name, _ in categories(booster) if name])


def categories(booster: Any) -> list[tuple[str | None, list[Any]]]:
    """Those of each column that was a pandas category, with its name if the model shows which it was."""
    by_column, names = booster.pandas_categorical or [], booster.feature_name()
    stated = re.search(r"^\[categorical_feature: ([0-9,]+)\]", _text(booster), re.MULTILINE)
    places = sorted(map(int, stated[1].split(","))) if stated else []
    if len(places) != len(by_column):
        return [(None, values) for values in by_column]
    return [(names[place], values) for place, values in zip(places, by_column, strict=True)]


def _text(booster: Any) -> str:
    return str(booster.model_to_string(num_iteration=1))
