"""Finding one's way in a model that is made of others: a pipeline, a search or a calibrator."""

from collections.abc import Iterator
from contextlib import suppress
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


def settings_of(part: Any) -> dict[str, Any]:
    """A user's own step may predict well and still be unable to list them."""
    with suppress(Exception):
        return dict(part.get_params(deep=False))
    return {}


def settings_within(value: Any) -> Iterator[Any]:
    """An estimator and all its settings' values, however deep: steps, splitters, a search's candidates."""
    yield value
    if hasattr(type(value), "get_params"):
        value = settings_of(value)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for inner in value:
            yield from settings_within(inner)


def estimators_within(model: Any) -> list[Any]:
    return [part for part in settings_within(model) if hasattr(type(part), "get_params")]


def is_vectorizer(part: Any) -> bool:
    return hasattr(part, "build_analyzer")


def reads_text(model: Any) -> bool:
    parts = estimators_within(model)
    return any(is_vectorizer(part) or settings_of(part).get("text_features") for part in parts)


def columns_without_blanks(model: Any, names: list[str]) -> list[str]:
    """Those that its first step hands to a vectorizer, or that an unfitted CatBoost takes as words."""
    settings = settings_of(steps_of(model)[0])
    chosen = [own for _, step, own in settings.get("transformers", ()) if starts_with_vectorizer(step)]
    for key in ("cat_features", "text_features"):
        chosen += list(settings[key]) if settings.get(key) is not None else []
    return [name for place, name in enumerate(names) if any(own in (place, name) for own in chosen)]


def starts_with_vectorizer(model: Any) -> bool:
    """It takes one column of texts. Given a table, it would read the columns' names."""
    first = steps_of(model)[0]
    branches = [branch for _, branch in getattr(first, "transformer_list", ())]
    return is_vectorizer(first) or any(map(starts_with_vectorizer, branches))
