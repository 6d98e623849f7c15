"""Loading a fitted model from its file."""

import re
import traceback
import warnings
from pathlib import Path
from typing import Any

from imbgate.core.errors import InputError, Place, input_error
from imbgate.core.wording import listing, quoted
from imbgate.models.user_code import users_code
from imbgate.spec.plan import Plan


def load_model(path: Path, plan: Plan) -> Any:
    import joblib
    from sklearn.exceptions import InconsistentVersionWarning

    place = plan.at("model", "file")
    with path.open("rb") as stream:
        if stream.read(23) == b"version https://git-lfs":
            raise input_error(place, "this is a Git LFS pointer, not the model", "Run `git lfs pull`.")
    with users_code("loading"), warnings.catch_warnings():
        warnings.simplefilter("error", InconsistentVersionWarning)
        try:
            model = (
                _load_skops(path, plan.spec.model.trusted, place)
                if path.suffix.lower() == ".skops"
                else joblib.load(path)
            )
        except InconsistentVersionWarning as other:
            saved, here = other.original_sklearn_version, other.current_sklearn_version
            cause = f"the model was saved by scikit-learn {saved}, and this is {here}"
            raise input_error(
                place, cause, f"Install scikit-learn=={saved}, or save the model again."
            ) from None
        except Exception as error:
            raise _unloadable(error, place) or error from None
    if not (hasattr(model, "predict") and hasattr(model, "classes_")):
        cause = f"what the file holds ({type(model).__name__}) is not a fitted classifier"
        raise input_error(place, cause, "Save a fitted estimator or pipeline, or gate its `predictions`.")
    return model


def _unloadable(error: Exception, place: Place) -> InputError | None:
    """A fault of the file itself, as against a crash in code that it imports."""
    lost = re.search(r"'([\w.]+)' on <module '__main__'", str(error))
    if lost and isinstance(error, AttributeError):
        cause = f"the model uses {quoted(lost[1])}, which only the script that saved it can find"
        return input_error(place, cause, "Move that to a module beside the model, import it, and save again.")
    last = Path(traceback.extract_tb(error.__traceback__)[-1].filename).name
    if last == "pickle.py" and not isinstance(error, ImportError | AttributeError):
        remedy = "Save it with joblib.dump or, for another framework's format, gate its `predictions`."
        return input_error(place, "this is not a joblib or pickle file, or it is damaged", remedy)
    return None


def _load_skops(path: Path, trusted: list[str], place: Place) -> Any:
    try:
        import skops.io
    except ImportError:
        raise input_error(
            place, "skops is not installed", 'Install imbgate with its "skops" extra.'
        ) from None
    if unknown := sorted(set(skops.io.get_untrusted_types(file=path)) - set(trusted)):
        cause = f"the file holds types that skops does not trust: {listing(unknown, most=50)}"
        raise input_error(place, cause, "If you trust them, list them under `model.trusted`.")
    return skops.io.load(path, trusted=trusted)
