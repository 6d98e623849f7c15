"""The comparison with a base run."""

from dataclasses import astuple
from math import isnan, nan

import numpy as np

from imbgate.core.errors import input_error
from imbgate.core.names import normalise, normalise_class
from imbgate.core.wording import listing, quoted
from imbgate.dataset.labelled import LabelledData
from imbgate.gate.measurement import Measurement
from imbgate.gate.pairing import Pairing
from imbgate.gate.settings import weakened
from imbgate.result.file_names import IDS
from imbgate.result.record import Change, Comparison, Paired, Record, Setting
from imbgate.result.stored import BASE_REMEDY
from imbgate.stats.counts import Counts
from imbgate.stats.intervals import paired_change
from imbgate.stats.metric_types import CountMetric, Metric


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


def compare(
    base: Record, measured: Measurement, pairing: Pairing | None, settings: dict[str, Setting]
) -> Comparison:
    changes = {}
    for metric in measured.plan.metrics:
        before, after = _value_before(metric, base, measured), measured.estimates[metric.name].value
        changes[metric.name] = Change(
            before, after, None if before is None or after is None else after - before
        )
    return Comparison(
        base.gated,
        changes,
        same_rows=pairing is not None and pairing.same_rows,
        paired=_paired(pairing, measured) if pairing else None,
        weakened=weakened(base.settings, settings),
        why_unpaired=None if pairing else _why_unpaired(base, measured),
        positives_added=pairing.added if pairing else None,
        positives_removed=pairing.removed if pairing else None,
    )


def _why_unpaired(base: Record, measured: Measurement) -> str | None:
    if base.trace is None or base.trace.positive_ids is None:
        return None
    if measured.plan.spec.id is None:
        return "it has `id` and this run has none"
    return f"its positives have other ids, and its {IDS} was not kept"


def _paired(pairing: Pairing, measured: Measurement) -> Paired | None:
    rows = pairing.rows
    weights = np.ones(len(rows)) if rows.weight is None else rows.weight
    if not weights.any():
        return None
    missed, caught = pairing.was_caught & ~rows.flagged, rows.flagged & ~pairing.was_caught
    in_rows = weights * weights.sum() / (weights**2).sum()  # which add up to Kish's effective number
    design_effect = measured.tally.design_effects.get("recall", 1)
    change = paired_change(
        in_rows[caught].sum().item(), in_rows[missed].sum().item(), in_rows.sum().item(), design_effect
    )
    return Paired(int(missed.sum()), int(caught.sum()), change)


def _value_before(metric: Metric, base: Record, measured: Measurement) -> float | None:
    costs = measured.plan.spec.costs
    if not metric.needs_costs or costs is None:
        estimate = base.gated_method.metrics.get(metric.name)
        return estimate.value if estimate else None

    def at_todays_price(key: str, outcome: str) -> float:
        """NaN for a column that the base run did not add up."""
        price, then = getattr(costs, key), base.gated_method
        if not isinstance(price, str):
            return float(price * getattr(then.in_the_world, outcome))
        is_same_column = normalise(str(base.settings.get(f"costs.{key}"))) == normalise(price)
        return float(getattr(then.costs, outcome)) if then.costs and is_same_column else nan

    assert isinstance(metric, CountMetric)
    money = Counts(
        at_todays_price("miss", "tp"),
        at_todays_price("false_alarm", "fp"),
        at_todays_price("miss", "fn"),
        at_todays_price("false_alarm", "tn"),
    )
    value = float(metric.of(Counts(*astuple(base.gated_method.in_the_world))._replace(money=money)))
    return None if isnan(value) else value
