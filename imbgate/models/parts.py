"""Finding one's way in a model that is made of others: a pipeline, a search or a calibrator."""

from collections.abc import Iterator
from typing import Any


def steps_of(model: Any) -> list[Any]:
    """What a row passes through, in turn. Of a wrapper that is fitted, these are the fitted ones."""
    own = getattr(model, "__dict__", {})
    if own.get("steps"):
        acting = [step for _, step in own["steps"] if step is not None and not isinstance(step, str)]
        return [inner for step in acting for inner in steps_of(step)]
    if own.get("calibrated_classifiers_"):
        return steps_of(own["calibrated_classifiers_"][0])
    # An ensemble's `estimator_` is only the pattern of its members, and a user's wrapper may do anything.
    is_wrapper = is_scikit_learns(model) and "estimators_" not in own and not hasattr(model, "transform")
    for name in ("best_estimator_", "estimator_", "estimator") if is_wrapper else ():
        if hasattr(own.get(name), "fit"):
            return steps_of(own[name])
    return [model]


def deciding_step(model: Any) -> Any:
    """The one whose answers are the model's, unchanged."""
    own = getattr(model, "__dict__", {})
    if own.get("steps"):
        return deciding_step(own["steps"][-1][1])
    return deciding_step(own["best_estimator_"]) if "best_estimator_" in own else model


def is_scikit_learns(part: Any) -> bool:
    return type(part).__module__.startswith("sklearn.")


def settings_within(value: Any) -> Iterator[Any]:
    """An estimator and all its settings' values, however deep: steps, splitters, a search's candidates."""
    yield value
    if hasattr(type(value), "get_params"):
        value = value.get_params(deep=False)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for inner in value:
            yield from settings_within(inner)


def estimators_within(model: Any) -> list[Any]:
    return [part for part in settings_within(model) if hasattr(type(part), "get_params")]


def is_vectorizer(part: Any) -> bool:
    return hasattr(part, "build_analyzer")


def has_vectorizer(model: Any) -> bool:
    return any(map(is_vectorizer, estimators_within(model)))


def starts_with_vectorizer(model: Any) -> bool:
    """It takes one column of texts. Given a table, it would read the columns' names."""
    first = steps_of(model)[0]
    branches = [branch for _, branch in getattr(first, "transformer_list", ())]
    return is_vectorizer(first) or any(map(starts_with_vectorizer, branches))
