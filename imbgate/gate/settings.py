"""How hard a gate is, so that a pull request cannot pass unnoticed by weakening it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from imbgate.core.wording import fold
from imbgate.spec.keys import Spec


def settings_of(spec: Spec, slices: dict[str, str | int], split: str) -> dict[str, Any]:
    """All that decides how hard the gate is, flat, under the spec's own keys."""
    gate = spec.gate
    settings: dict[str, Any] = {f"{limit.kind}s.{limit.metric}": limit.value for limit in spec.limits}
    settings |= {f"gate.max_drop.{metric}": value for metric, value in gate.max_drop.items()}
    for name, written in slices.items():
        settings |= {
            f"slices.{fold(name)}.floors.{metric}": value
            for metric, value in spec.slices[written].floors.items()
        }
    settings |= {
        f"gate.{key}": value
        for key, value in gate.model_dump(exclude={"method", "max_drop"}, exclude_none=True).items()
    }
    settings |= {
        f"costs.{key}": value for key, value in (spec.costs.model_dump() if spec.costs else {}).items()
    }
    test = spec.holdout and spec.holdout.test
    return settings | {
        "gate.method": spec.gated,
        "seed": spec.seed,
        "split": split + (f" ({Path(test).name})" if test else ""),
        "dataset": Path(spec.dataset.path).name,
        "judged": _judged(spec),
    }


def _judged(spec: Spec) -> str:
    if spec.finished:
        return "predictions" if spec.predictions else "a saved model"
    return "a factory's model" if spec.model.factory else "a built-in model"


def weakened(then: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    for key, before in then.items():
        after = now.get(key)
        if after is None:
            yield f"{key} was removed; it was {before}"
        elif key == "gate.leakage":
            yield from ["gate.leakage was turned off"] * (before and not after)
        elif key == "seed" or isinstance(before, str) or isinstance(after, str):
            yield from [f"{key} changed from {before} to {after}"] * (before != after)
        elif key.startswith(("ceilings.", "gate.max_drop.")):
            yield from [f"{key} was raised from {before:g} to {after:g}"] * (after > before)
        elif after < before:
            yield f"{key} was lowered from {before:g} to {after:g}"
        elif (
            key == "gate.min_positives" and after > before and any(name.startswith("slices.") for name in now)
        ):
            yield f"{key} was raised from {before:g} to {after:g}, so fewer slices may be judged"
