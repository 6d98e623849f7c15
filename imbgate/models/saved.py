"""A fitted model from a file."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from imbgate.data.dataset import Dataset
from imbgate.data.labels import Classes
from imbgate.errors import InputError, Problem, Problems, unusable
from imbgate.models.usercode import guarded, require_file
from imbgate.spec.model import Spec
from imbgate.text import fold_truth, listing, quoted


def load(spec: Spec) -> Any:
    import joblib
    from sklearn.exceptions import InconsistentVersionWarning

    path, place = require_file(spec), spec.at("model", "file")
    assert path
    with path.open("rb") as stream:
        if stream.read(23) == b"version https://git-lfs":
            raise unusable(place, "this is a Git LFS pointer, not the model", "Run `git lfs pull`.")
    with guarded("loading"), warnings.catch_warnings():
        warnings.simplefilter("error", InconsistentVersionWarning)
        try:
            model = _load_skops(path, spec) if path.suffix.lower() == ".skops" else joblib.load(path)
        except InconsistentVersionWarning as other:
            saved, here = other.original_sklearn_version, other.current_sklearn_version
            cause = f"the model was saved by scikit-learn {saved}, and this is {here}"
            raise unusable(place, cause, f"Install scikit-learn=={saved}, or save the model again.") from None
    if not (hasattr(model, "predict") and hasattr(model, "classes_")):
        cause = f"the file holds a {type(model).__name__}, not a fitted classifier"
        raise unusable(place, cause, "Save a fitted estimator or pipeline, or gate its `predictions`.")
    return model


def _load_skops(path: Path, spec: Spec) -> Any:
    try:
        import skops.io
    except ImportError:
        raise unusable(
            spec.at("model", "file"), "skops is not installed", 'Install imbgate with its "skops" extra.'
        ) from None
    if unknown := sorted(set(skops.io.get_untrusted_types(file=path)) - set(spec.model.trusted)):
        cause = f"the file holds types that skops does not trust: {listing(unknown, most=50)}"
        raise unusable(spec.at("model", "file"), cause, "If you trust them, list them under `model.trusted`.")
    return skops.io.load(path, trusted=spec.model.trusted)


def fitted_columns(model: Any, dataset: Dataset, label: str) -> dict[str, str] | None:
    """The columns that the model was fitted on, in its order, each with its name for it, if it kept any."""
    names = [str(name) for name in getattr(model, "feature_names_in_", ())]
    # LightGBM makes up names for an array's columns, and writes spaces as underscores.
    if names == [f"Column_{index}" for index in range(len(names))]:
        return None
    spaced = {name.replace(" ", "_"): name for name in dataset.names}
    place, problems, columns = dataset.spec.at("model", "file"), Problems(), {}
    for name in names:
        try:
            columns[dataset.column(name if dataset.first.find(name) else spaced.get(name, name), place)] = (
                name
            )
        except InputError as error:
            problems += [
                problem._replace(cause=f"{problem.cause}, which the model was fitted on")
                for problem in error.problems
            ]
    if label in columns:
        problems.append(
            Problem(
                place, f"the model was fitted with the label {quoted(label)} as a feature", "Fit it without."
            )
        )
    problems.raise_any()
    return columns


def positive_classes(model: Any, classes: Classes, spec: Spec) -> list[Any]:
    """The model's own names for the positive class. They are never guessed from their order."""
    known = list(model.classes_)
    if spec.model.positive:
        wanted = set(map(fold_truth, spec.model.positive))
        found = [name for name in known if fold_truth(str(name)) in wanted]
    else:
        matches = [classes.match(str(name)) for name in known]
        found = [name for name, match in zip(known, matches, strict=True) if match in classes.positive]
        # Classes 0 and 1 beside labels 1 and 2 match by accident.
        if None in matches and not set(classes.counts) <= set(matches):
            found = []
    if not 0 < len(found) < len(known):
        own, labels = (listing(map(quoted, names)) for names in (known, classes.counts))
        cause = f"the model's classes are {own}, and the label's are {labels}"
        raise unusable(
            spec.at("model"),
            cause,
            f"Set `model.positive` to the model's name for {listing(map(quoted, classes.positive))}.",
        )
    return found


def known_categories(part: object, depth: int = 8) -> Iterator[tuple[list[str], bool]]:
    """The text categories that the model's encoders learnt, and whether it wants them typed as categories."""
    if isinstance(part, list | tuple) and depth:
        for inner in part[:100]:
            yield from known_categories(inner, depth - 1)
    elif hasattr(type(part), "get_params") and depth:
        typed = getattr(getattr(part, "_Booster", None), "pandas_categorical", None) or []  # LightGBM's
        for categories in (*vars(part).get("categories_", ()), *typed):
            yield [name for name in categories if isinstance(name, str)], bool(typed)
        yield from known_categories(list(vars(part).values()), depth)
