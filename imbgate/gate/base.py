"""The comparison with an earlier run: of the model, and of the gate itself."""

import base64
import json
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from imbgate.arrays import Bools
from imbgate.data.table import hashes
from imbgate.errors import unusable
from imbgate.result import FORMAT, Change, Check, Comparison, Estimate, Paired, Result, Trace
from imbgate.scored import Rows, Scored, Trial, gather
from imbgate.spec.model import Spec
from imbgate.stats.intervals import paired_change
from imbgate.stats.metrics import METRICS, TOLERANCE
from imbgate.text import figure, fold, fold_truth, limit_figure, listing, quoted

_REMEDY = "Give `--base` the output folder of an earlier run of this gate."
_TRACED_COLUMNS = 8


def read(folder: Path) -> Result:
    path = folder / "results.json"
    try:
        fields = json.loads(path.read_bytes(), parse_constant=_not_a_number)
        if fields["format"] > FORMAT:
            raise unusable(
                str(path), f"a later imbgate wrote this, in format {fields['format']}", "Upgrade imbgate."
            )
        base = Result.from_dict(fields)
        base.gated_method  # noqa: B018 (it must be there)
        if base.trace:
            _caught(base.trace, base.test.positives)
    except OSError as error:
        raise unusable(str(path), f"cannot read the base run: {error.strerror}", _REMEDY) from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise unusable(str(path), "this is damaged, or is not imbgate's results.json", _REMEDY) from None
    return base


def _not_a_number(name: str) -> None:
    raise ValueError(name)


def same_target(base: Result, trial: Trial) -> bool:
    label, positive = trial.roles.label, trial.classes.positive
    return fold(base.label or label) == fold(label) and set(map(fold_truth, base.positive)) == set(
        map(fold_truth, positive)
    )


def require_same_target(base: Result, trial: Trial) -> None:
    if not same_target(base, trial):
        label, positive = trial.roles.label, trial.classes.positive
        then, now = (
            f"{listing(map(quoted, names))} of {quoted(column)}"
            for names, column in ((base.positive, base.label), (positive, label))
        )
        raise unusable("--base", f"the base run is about {then}, and this one about {now}", _REMEDY)


def trace(scored: Scored, features: list[str]) -> Trace:
    rare, positions = gather(scored.rows.map(Rows.rare))
    names = sorted(features, key=fold)[:_TRACED_COLUMNS]

    def sums(rows: Rows) -> Any:
        # Sums of products wrap around, and add across batches.
        odd = (
            rows.positions.astype(np.uint64) * np.uint64(2) + np.uint64(1)
            if names or rows.table.index is not None
            else None
        )
        return np.array(
            [len(rows), *(0 if odd is None else (hashes(rows.table[name]) * odd).sum() for name in names)],
            dtype=np.uint64,
        )

    rows, *columns = scored.rows.total(sums).tolist()
    return Trace(
        sha256(f"{rows}".encode() + positions.astype("<i8").tobytes()).hexdigest()[:32],
        {
            fold(name): sha256(f"{total}".encode()).hexdigest()[:16]
            for name, total in zip(names, columns, strict=True)
        },
        base64.b64encode(np.packbits(rare.flagged).tobytes()).decode(),
    )


def _caught(trace: Trace, positives: int) -> Bools:
    bits = np.unpackbits(np.frombuffer(base64.b64decode(trace.caught), dtype=np.uint8))
    if not positives <= len(bits) < positives + 8:
        raise ValueError("the trace does not fit the counts")
    return bits[:positives].astype(bool)


def _same_rows(then: Trace, now: Trace) -> bool:
    """The same labels in the same places. A pull request may rework some features, but not most."""
    alike = [now.columns[name] == digest for name, digest in then.columns.items() if name in now.columns]
    return then.rows == now.rows and 2 * sum(alike) >= len(alike)


def compare(
    base: Result, metrics: dict[str, Estimate], now: Trace, settings: dict[str, Any], recall_effect: float
) -> Comparison:
    changes = {}
    for name, estimate in metrics.items():
        before, after = base.gated_method.metrics.get(name, Estimate(None)).value, estimate.value
        changes[name] = Change(before, after, None if before is None or after is None else after - before)
    paired = None
    if base.trace and _same_rows(base.trace, now):
        was, caught = (_caught(found, base.test.positives) for found in (base.trace, now))
        missed, gained = int((was & ~caught).sum()), int((caught & ~was).sum())
        paired = Paired(missed, gained, paired_change(gained, missed, len(caught), recall_effect))
    return Comparison(
        base.gated, changes, paired is not None, paired, list(_weakened(base.settings, settings))
    )


def drop_checks(spec: Spec, comparison: Comparison | None) -> Iterator[Check]:
    for metric, allowed in spec.gate.max_drop.items():
        title, id_, line = METRICS[metric].title, f"drop.{metric}", spec.at("gate", "max_drop", metric).line
        if comparison is None:
            yield Check(id_, None, f"the change in {title} was not judged: there is no base run", line=line)
            continue
        change = comparison.changes[metric]
        if change.change is None:
            passed = change.after is not None
            cause = (
                "was undefined in the base run, so it cannot have worsened"
                if passed
                else "is undefined, so it cannot be compared with the base run"
            )
            yield Check(id_, passed, f"{title} {cause}", line=line)
            continue
        drop = change.change if METRICS[metric].lower_is_better else -change.change
        passed, move = (
            drop <= allowed + TOLERANCE,
            f"{title} went from {figure(change.before)} to {figure(change.after)}",
        )
        if drop > TOLERANCE:
            move += f", worse by {figure(drop, allowed)}, which is {'within' if passed else 'more than'} the {limit_figure(allowed)} allowed"
        yield Check(
            id_,
            passed,
            move + ("" if comparison.same_rows else " (on other rows than the base run's)"),
            line=line,
        )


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
        "judged": "predictions"
        if spec.predictions
        else "a saved model"
        if spec.model.file
        else "a factory's model"
        if spec.model.factory
        else "a built-in model",
    }


def _weakened(then: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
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
