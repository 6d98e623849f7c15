"""How hard a gate is, so that a pull request cannot pass unnoticed by weakening it.

The settings follow from the spec's keys. Any change to a new key is reported until it is listed here.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from imbgate.core.names import normalise
from imbgate.core.wording import quoted
from imbgate.dataset import splits
from imbgate.dataset.roles import Roles
from imbgate.result.findings import FINDING_KINDS
from imbgate.result.record import Setting
from imbgate.spec.plan import Plan

# They say what the model is, how the data is spelt, or how the run is shown. A base run about another
# label or class is refused before this, by `require_same_target`.
_NOT_COMPARED = {
    "label",
    "positive",
    "name",
    "features",
    "ignore",
    "categorical",
    "model",
    "predictions",
    "methods",
    "threshold",
    "plot",
    "engine",
    "gates",
}
_HIGHER_IS_HARDER = (
    "floors.",
    "slices.",
    "costs.",
    "gate.baseline_margin",
    "gate.accuracy_margin",
    "gate.min_positives",
    "gate.confidence",
)
_ACCEPT = "gate.accept."
_LOWER_IS_HARDER = ("ceilings.", "gate.max_drop.")


def settings_of(plan: Plan, roles: Roles) -> dict[str, Setting]:
    """Flat, under the spec's own keys. Stored runs hold these, so their spellings must not change."""
    keys = plan.spec.model_dump(exclude=_NOT_COMPARED, exclude_none=True)
    keys["slices"] = {normalise(name): keys["slices"][written] for name, written in roles.slices.items()}
    keys["gate"]["method"] = plan.gated
    kinds = [name for name in keys["gate"]["accept"] if name in FINDING_KINDS]
    keys["gate"]["accept"] = dict.fromkeys([*kinds, *roles.accepted], True)
    keys["dataset"] = Path(plan.spec.dataset.path).name
    keys["split"] = splits.describe(plan.split, roles)
    if plan.split.test_path:
        keys["split"] += f" ({Path(plan.split.test_path).name})"
    keys["judged"] = plan.model.noun
    if plan.threshold.point:
        keys["operating_point"] = plan.threshold.point.name
    limits = {key: keys.pop(key) for key in ("floors", "ceilings", "slices", "gate")}  # they matter most
    return dict(_flattened(limits | keys, prefix=""))


def _flattened(keys: dict[str, Any], prefix: str) -> Iterator[tuple[str, Setting]]:
    for key, value in keys.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif not isinstance(value, list):
            yield f"{prefix}{key}", value
        elif value:
            yield f"{prefix}{key}", ", ".join(map(str, value))


def weakened(then: dict[str, Setting], now: dict[str, Setting]) -> list[str]:
    """A line for each change that may have made the gate easier."""
    has_slice_floors = any(key.startswith("slices.") for key in now)
    lines = [_weakening(key, before, now.get(key), has_slice_floors) for key, before in then.items()]
    for key, after in now.items():
        # A limit that is added only makes the gate harder.
        if key.startswith(_ACCEPT) and key not in then:
            lines.append(f"gate.accept now has {quoted(key.removeprefix(_ACCEPT))}")
        elif then and key not in then and not key.startswith(_HIGHER_IS_HARDER + _LOWER_IS_HARDER):
            lines.append(f"{key} was set to {after}")
    return [line for line in lines if line]


def _weakening(key: str, before: Setting, after: Setting | None, has_slice_floors: bool) -> str | None:
    if key.startswith(_ACCEPT):
        return None
    if after is None:
        return f"{key} was removed; it was {before}"
    if after == before:
        return None
    if key == "gate.leakage":
        return None if after else "gate.leakage was turned off"
    has_direction = key.startswith(_HIGHER_IS_HARDER + _LOWER_IS_HARDER)
    if isinstance(before, str) or isinstance(after, str) or not has_direction:
        return f"{key} changed from {before} to {after}"
    if after < before:
        return (
            f"{key} was lowered from {before:g} to {after:g}" if key.startswith(_HIGHER_IS_HARDER) else None
        )
    raised = f"{key} was raised from {before:g} to {after:g}"
    if key == "gate.min_positives" and has_slice_floors:
        return f"{raised}, so fewer slices may be judged"
    return raised if key.startswith(_LOWER_IS_HARDER) else None
