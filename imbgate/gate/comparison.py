"""The comparison with an earlier run: of the model, and of the gate itself."""

import base64
import json
from dataclasses import astuple
from functools import partial
from hashlib import sha256
from math import isnan
from pathlib import Path
from typing import Any

import numpy as np

from imbgate.core.arrays import Bools, Hashes
from imbgate.core.errors import unusable
from imbgate.core.table import hashes
from imbgate.core.wording import figure, fold, fold_truth, limit_figure, listing, quoted
from imbgate.dataset.scored import Rows, Scored, Trial, gather
from imbgate.gate.settings import weakened
from imbgate.result.record import FORMAT, Change, Check, Comparison, Paired, Result, Trace
from imbgate.spec.keys import Spec
from imbgate.stats.intervals import paired_change
from imbgate.stats.metrics import METRICS, TOLERANCE
from imbgate.stats.tally import Tally, value_of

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

    def sums(rows: Rows) -> Hashes:
        # Sums of products wrap around, and so add across batches.
        odd = rows.positions.astype(np.uint64) * np.uint64(2) + np.uint64(1) if names else np.uint64(1)
        return np.array(
            [len(rows), *((hashes(rows.table[name]) * odd).sum() for name in names)], dtype=np.uint64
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


def compare(base: Result, tally: Tally, now: Trace, settings: dict[str, Any]) -> Comparison:
    earlier = {name: estimate.value for name, estimate in base.gated_method.metrics.items()}
    if tally.prices:  # at today's prices, whatever they were then
        earlier["cost"] = float(value_of("cost", tally.priced(astuple(base.gated_method.confusion))))
    changes = {}
    for name in tally.metrics:
        before, after = earlier.get(name), None if isnan(tally.value(name)) else tally.value(name)
        changes[name] = Change(before, after, None if before is None or after is None else after - before)
    paired = None
    if base.trace and _same_rows(base.trace, now):
        was, caught = (_caught(found, base.test.positives) for found in (base.trace, now))
        missed, gained = int((was & ~caught).sum()), int((caught & ~was).sum())
        paired = Paired(
            missed, gained, paired_change(gained, missed, len(caught), tally.design_effects.get("recall", 1))
        )
    return Comparison(
        base.gated, changes, paired is not None, paired, list(weakened(base.settings, settings))
    )


def drop_checks(spec: Spec, comparison: Comparison | None) -> list[Check]:
    return [_drop_check(metric, spec, comparison) for metric in spec.gate.max_drop]


def _drop_check(metric: str, spec: Spec, comparison: Comparison | None) -> Check:
    title, allowed = METRICS[metric].title, spec.gate.max_drop[metric]
    made = partial(Check, f"drop.{metric}", line=spec.at("gate", "max_drop", metric).line)
    if comparison is None:
        return made(None, f"the change in {title} was not judged: there is no base run")
    change = comparison.changes[metric]
    if change.after is None:
        return made(False, f"{title} is undefined, so it cannot be compared with the base run")
    if change.change is None:
        remedy = "Leave it out of `gate.max_drop` until the base has one"
        return made(False, f"the base run has no value for {title} to compare with. {remedy}")
    drop = change.change if METRICS[metric].lower_is_better else -change.change
    passed = drop <= allowed + TOLERANCE
    message = f"{title} went from {figure(change.before)} to {figure(change.after)}"
    if drop > TOLERANCE:
        verb = "within" if passed else "more than"
        message += f", worse by {figure(drop, allowed)}, which is {verb} the {limit_figure(allowed)} allowed"
    return made(passed, message + ("" if comparison.same_rows else " (on other rows than the base run's)"))
