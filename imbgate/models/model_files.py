"""Loading a fitted model from its file."""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from imbgate.core.errors import Mistake, input_error
from imbgate.core.wording import printable
from imbgate.models.estimators import predictor_of
from imbgate.models.native import catboost, lightgbm, onnx, xgboost
from imbgate.models.pickles import load_pickle, load_skops
from imbgate.models.predictor import Predictor
from imbgate.models.user_code import users_code
from imbgate.spec.plan import Plan


class NativeFormat(NamedTuple):
    name: str
    library: str
    opening: bytes  # a pattern for its first bytes
    suffixes: tuple[str, ...]
    load: Callable[[Path], Any]


_FORMATS = (
    NativeFormat("LightGBM", "lightgbm", rb"tree\r?\n", (".txt", ".lgb"), lightgbm.load),
    NativeFormat("XGBoost", "xgboost", rb"\{", (".json", ".ubj"), xgboost.load),
    NativeFormat("CatBoost", "catboost", rb"CBM1", (".cbm",), catboost.load),
    NativeFormat("ONNX", "onnxruntime", rb"\x08", (".onnx",), onnx.Graph),
)


def load_model(path: Path, plan: Plan) -> Predictor:
    try:
        with users_code("loading"):
            model = _load(path, plan.spec.model.trusted)
            predictor = model if isinstance(model, Predictor) else predictor_of(model)
    except Mistake as mistake:
        raise input_error(plan.at("model", "file"), *mistake.args) from None
    if predictor is None:
        cause = f"what the file holds ({type(model).__name__}) is not a fitted classifier"
        remedy = "Save a fitted estimator or pipeline, or gate it through a function, with `model.predict`."
        raise input_error(plan.at("model", "file"), cause, remedy)
    if plan.spec.model.scale == "raw":
        predictor.scale = "raw"
    return predictor


def _load(path: Path, trusted: list[str]) -> Any:
    with path.open("rb") as stream:
        opening = stream.read(23)
    if opening == b"version https://git-lfs":
        raise Mistake("this is a Git LFS pointer, not the model", "Run `git lfs pull`.")
    for native in _FORMATS:
        if re.match(native.opening, opening):
            return _load_native(path, native)
    suffix = path.suffix.lower()
    for native in _FORMATS:
        if suffix in native.suffixes:  # such a name promises that no code runs
            cause = f"this is not a model in {native.name}'s own format"
            raise Mistake(cause, "Save it again. A pickle, which runs code, must be named .pkl or .joblib.")
    return load_skops(path, trusted) if suffix == ".skops" else load_pickle(path)


def _load_native(path: Path, native: NativeFormat) -> Any:
    try:
        import_module(native.library)
    except ImportError as error:
        problem = "is not installed" if error.name == native.library else f"cannot be imported ({error})"
        cause = f"this is {native.name}'s format, and {native.library} {problem}"
        raise Mistake(cause, f"Run `pip install {native.library}`, at the model's own version.") from None
    try:
        return native.load(path)
    except Mistake:
        raise
    except Exception as error:
        reason = printable(str(error).partition("\n")[0][:200])
        cause = f"{native.library} cannot read this file as a model: {reason.rstrip('.')}"
        remedy = "Save it again, or gate it through a function, with `model.predict`."
        raise Mistake(cause, remedy) from None
