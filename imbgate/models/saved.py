"""A fitted model from a file."""

import re
import traceback
import warnings
from pathlib import Path
from typing import Any

from imbgate.core.errors import InputError, Place, Problem, Problems, unusable
from imbgate.core.wording import fold_truth, listing, quoted
from imbgate.dataset.classes import Classes
from imbgate.dataset.dataset import Dataset
from imbgate.models.user_code import guarded, require_file
from imbgate.spec.keys import Spec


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
        except Exception as error:
            raise _unloadable(error, place) or error from None
    if not (hasattr(model, "predict") and hasattr(model, "classes_")):
        cause = f"what the file holds ({type(model).__name__}) is not a fitted classifier"
        raise unusable(place, cause, "Save a fitted estimator or pipeline, or gate its `predictions`.")
    return model


def _unloadable(error: Exception, place: Place) -> InputError | None:
    """A fault of the file itself, as against a crash in code that it imports."""
    if isinstance(error, AttributeError) and (
        lost := re.search(r"'([\w.]+)' on <module '__main__'", str(error))
    ):
        cause = f"the model uses {quoted(lost[1])}, which only the script that saved it can find"
        return unusable(place, cause, "Move that to a module beside the model, import it, and save again.")
    last = Path(traceback.extract_tb(error.__traceback__)[-1].filename).name
    if last == "pickle.py" and not isinstance(error, ImportError | AttributeError):
        remedy = "Save it with joblib.dump or, for another framework's format, gate its `predictions`."
        return unusable(place, "this is not a joblib or pickle file, or it is damaged", remedy)
    return None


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
