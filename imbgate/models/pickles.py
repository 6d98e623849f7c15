"""Python objects in files: pickles, which run code when loaded, and skops files."""

import re
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from imbgate.core.errors import Mistake
from imbgate.core.wording import listing, quoted

OLDEST_SCIKIT_LEARN = (1, 3)

# As Python words it before 3.14, and since.
_LOST_IN_MAIN = re.compile(r"'([\w.]+)' on <module '__main__'|module '__main__' has no attribute '([\w.]+)'")


def load_pickle(path: Path) -> Any:
    import joblib

    with _same_scikit_learn():
        try:
            return joblib.load(path)
        except Exception as error:
            raise _unloadable(error) or error from None


def load_skops(path: Path, trusted: list[str]) -> Any:
    try:
        import skops.io
    except ImportError:
        raise Mistake("skops is not installed", 'Install imbgate with its "skops" extra.') from None
    if unknown := sorted(set(skops.io.get_untrusted_types(file=path)) - set(trusted)):
        cause = f"the file holds types that skops does not trust: {listing(unknown, most=50)}"
        raise Mistake(cause, "If you trust them, list them under `model.trusted`.")
    with _same_scikit_learn():
        return skops.io.load(path, trusted=trusted)


@contextmanager
def _same_scikit_learn() -> Iterator[None]:
    from sklearn.exceptions import InconsistentVersionWarning

    with warnings.catch_warnings():
        warnings.simplefilter("error", InconsistentVersionWarning)
        try:
            yield
        except InconsistentVersionWarning as other:
            saved, here = other.original_sklearn_version, other.current_sklearn_version
            remedy = f"Install scikit-learn=={saved}, or save the model again."
            if tuple(map(int, re.findall("[0-9]+", saved)[:2])) < OLDEST_SCIKIT_LEARN:
                remedy = "imbgate does not run beside one so old. Save it again, or gate its `predictions`."
            raise Mistake(
                f"the model was saved by scikit-learn {saved}, and this is {here}", remedy
            ) from None


def _unloadable(error: Exception) -> Mistake | None:
    """A fault of the file or of what is installed, as against a crash in code that the file imports."""
    if isinstance(error, AttributeError) and (lost := _LOST_IN_MAIN.search(str(error))):
        cause = f"the model uses {quoted(lost[1] or lost[2])}, which only the script that saved it can find"
        return Mistake(cause, "Move that to a module beside the model, import it, and save again.")
    if isinstance(error, ModuleNotFoundError):
        cause = f"the model needs the module {quoted(error.name)}, which is not here"
        return Mistake(cause, "Install the version that saved the model, or put your own module beside it.")
    last = Path(traceback.extract_tb(error.__traceback__)[-1].filename).name
    if last == "pickle.py" and not isinstance(error, ImportError | AttributeError):
        remedy = "Save it again or, for another framework's format, gate it with `model.predict`."
        return Mistake("this is not a joblib or pickle file, or it is damaged", remedy)
    return None
