"""The comparison with a base run."""

import base64
from dataclasses import astuple
from hashlib import sha256

import numpy as np

from imbgate.core.arrays import Bools, Hashes
from imbgate.core.errors import input_error
from imbgate.core.names import normalise, normalise_class
from imbgate.core.table import hashes
from imbgate.core.wording import listing, quoted
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.rows import Rows, gather
from imbgate.dataset.scored import MethodScores
from imbgate.gate.measurement import Measurement
from imbgate.gate.settings import weakened
from imbgate.result.record import Change, Comparison, Paired, Record, Setting, Trace
from imbgate.result.stored import BASE_REMEDY
from imbgate.stats.intervals import paired_change
from imbgate.stats.metric_types import CountMetric, Metric

_TRACED_COLUMNS = 8


def has_same_target(base: Record, data: LabelledData) -> bool:
    same_label = not base.label or normalise(base.label) == normalise(data.roles.label)
    return same_label and set(map(normalise_class, base.positive)) == set(
        map(normalise_class, data.classes.positive)
    )


def require_same_target(base: Record, data: LabelledData) -> None:
    if not has_same_target(base, data):
        then = f"{listing(map(quoted, base.positive))} of {quoted(base.label)}"
        now = f"{listing(map(quoted, data.classes.positive))} of {quoted(data.roles.label)}"
        raise input_error("--base", f"the base run is about {then}, and this one about {now}", BASE_REMEDY)


def compare(base: Record, measured: Measurement, trace: Trace, settings: dict[str, Setting]) -> Comparison:
    changes = {}
    for metric in measured.plan.metrics:
        before, after = _value_before(metric, base, measured), measured.estimates[metric.name].value
        changes[metric.name] = Change(
            before, after, None if before is None or after is None else after - before
        )
    paired = None
    if base.trace and _same_rows(base.trace, trace):
        was_caught, is_caught = _caught(base.trace, base.test.positives), _caught(trace, base.test.positives)
        newly_missed, newly_caught = (
            int((was_caught & ~is_caught).sum()),
            int((is_caught & ~was_caught).sum()),
        )
        design_effect = measured.tally.design_effects.get("recall", 1)
        paired = Paired(
            newly_missed,
            newly_caught,
            paired_change(newly_caught, newly_missed, len(is_caught), design_effect),
        )
    return Comparison(base.gated, changes, paired is not None, paired, weakened(base.settings, settings))


def _value_before(metric: Metric, base: Record, measured: Measurement) -> float | None:
    if metric.in_money and isinstance(metric, CountMetric):  # at today's prices, whatever they were then
        return float(metric.of(measured.tally.with_costs(astuple(base.gated_method.confusion))))
    estimate = base.gated_method.metrics.get(metric.name)
    return estimate.value if estimate else None


def trace_of(scores: MethodScores, features: list[str]) -> Trace:
    """Stored runs hold these digests, so the way that they are made must not change."""
    positives, positions = gather(scores.rows.map(Rows.positives))
    names = sorted(features, key=normalise)[:_TRACED_COLUMNS]

    def sums(rows: Rows) -> Hashes:
        """The number of rows, then a sum for each column. They wrap around, and so add across batches."""
        totals = [np.uint64(len(rows))]
        if names:
            odd_weights = rows.positions.astype(np.uint64) * np.uint64(2) + np.uint64(1)
            totals += [(hashes(rows.table[name]) * odd_weights).sum() for name in names]
        return np.array(totals, dtype=np.uint64)

    rows, *totals = scores.rows.total(sums).tolist()
    return Trace(
        rows=sha256(str(rows).encode() + positions.astype("<i8").tobytes()).hexdigest()[:32],
        columns={
            normalise(name): sha256(str(total).encode()).hexdigest()[:16]
            for name, total in zip(names, totals, strict=True)
        },
        caught=base64.b64encode(np.packbits(positives.flagged).tobytes()).decode(),
    )


def _caught(trace: Trace, positives: int) -> Bools:
    packed = np.frombuffer(base64.b64decode(trace.caught), dtype=np.uint8)
    return np.unpackbits(packed, count=positives).astype(bool)


def _same_rows(then: Trace, now: Trace) -> bool:
    """The same labels in the same places. A pull request may rework some features, but not most."""
    alike = [now.columns[name] == digest for name, digest in then.columns.items() if name in now.columns]
    return then.rows == now.rows and 2 * sum(alike) >= len(alike)
