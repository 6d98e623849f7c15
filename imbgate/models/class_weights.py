"""Making a user's estimator weigh the classes equally, and only once."""

from typing import Any

from sklearn.utils.validation import has_fit_parameter

from imbgate.core.arrays import Bools
from imbgate.methods.training_set import Unsupported
from imbgate.models.learners import balanced_weights
from imbgate.models.parts import estimators_within, settings_within

# The libraries' own ways to weigh a class, each with the value that turns it off.
_OWN_WEIGHTS: dict[str, Any] = {
    "class_weight": None,
    "scale_pos_weight": 1,
    "is_unbalance": False,
    "unbalance": False,
    "unbalanced_sets": False,
    "auto_class_weights": "None",
}


def weigh_equally(estimator: Any, positive: Bools) -> dict[str, Any]:
    """Sets up the last step. Returns what `fit` must be given."""
    step, prefix, resamples = estimator, "", False
    while hasattr(step, "steps"):
        resamples |= any(hasattr(earlier, "fit_resample") for _, earlier in step.steps)
        prefix, step = f"{prefix}{step.steps[-1][0]}__", step.steps[-1][1]
    _drop_own_weights(step)
    if "class_weight" in step.get_params(deep=False):
        step.set_params(class_weight="balanced")
        return {}
    # Weights made for the rows would not match those that a sampler leaves.
    if has_fit_parameter(step, "sample_weight") and not resamples:
        return {f"{prefix}sample_weight": balanced_weights(positive)}
    # A wrapper, such as a search or a calibrator, can do it only by a setting of the estimator within.
    inner = getattr(step, "estimator", None)
    if hasattr(inner, "get_params") and weigh_equally(inner, positive) == {}:
        return {}
    raise Unsupported(f"{type(step).__name__} takes neither class weights nor, here, sample weights")


def _drop_own_weights(step: Any) -> None:
    """They would multiply with ours."""
    grids = [value for value in settings_within(step) if isinstance(value, dict)]
    searched = {str(key).rpartition("__")[2] for grid in grids for key in grid}
    if searched.intersection([*_OWN_WEIGHTS, "class_weights"]):
        raise Unsupported(f"{type(step).__name__} searches for class weights of its own")
    if any(hasattr(type(part), "predict") for grid in grids for part in estimators_within(grid)):
        raise Unsupported(f"{type(step).__name__} searches among estimators")
    for part in estimators_within(step):
        settings = part.get_params(deep=False)
        if "sampling_strategy" in settings and hasattr(part, "predict"):
            raise Unsupported(f"{type(part).__name__} balances the classes by itself")
        off = {key: value for key, value in _OWN_WEIGHTS.items() if settings.get(key) is not None}
        if (own := settings.get("class_weights")) is not None:  # CatBoost's, which cannot be unset
            off["class_weights"] = dict.fromkeys(own, 1) if isinstance(own, dict) else [1] * len(own)
        if off:
            part.set_params(**off)
