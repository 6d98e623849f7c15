"""The comparison with a base run."""

from dataclasses import astuple
from math import hypot, isclose, isnan, nan

import numpy as np

from imbgate.core.errors import input_error
from imbgate.core.names import normalise, normalise_class
from imbgate.core.wording import listing, quoted
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.scored import MethodScores
from imbgate.gate.measurement import Measurement
from imbgate.gate.pairing import Pairing, Unpaired
from imbgate.result.record import Change, Comparison, Paired, Record
from imbgate.result.stored import BASE_REMEDY
from imbgate.spec.plan import Plan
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


def compare(base: Record, measured: Measurement, pairing: Pairing | Unpaired) -> Comparison:
    """How the gate itself changed is left to `weakenings`."""
    found = pairing if isinstance(pairing, Pairing) else None
    paired = _paired(found, measured) if found else None
    same_rows = found is not None and found.same_rows
    return Comparison(
        base.gated,
        {
            metric.name: _change(metric, base, measured, paired if same_rows else None)
            for metric in measured.plan.metrics
        },
        same_rows,
        paired,
        weakened=[],
        why_unpaired=pairing.reason if isinstance(pairing, Unpaired) else None,
        positives_added=found.added if found else None,
        positives_removed=found.removed if found else None,
    )


def model_changes(base: Record, scores: MethodScores, plan: Plan) -> list[str]:
    lines, before, after = [], base.gated_method.threshold, scores.threshold
    if before is not None and after is not None and not isclose(before, after, rel_tol=1e-6):
        lines.append(f"the threshold went from {before:.7g} to {after:.7g}")
    then, now = base.provenance.spec.get("predictions") if base.provenance else None, plan.spec.predictions
    if isinstance(then, dict) and now:
        old, new = then.get("score", then.get("decision")), now.decision if now.score is None else now.score
        if normalise(str(old)) != normalise(str(new)):
            lines.append(f"the column of predictions changed from {quoted(old)} to {quoted(new)}")
    return lines


def _change(metric: Metric, base: Record, measured: Measurement, paired: Paired | None) -> Change:
    now, then = measured.estimates[metric.name], base.gated_method.metrics.get(metric.name)
    before, after = _value_before(metric, base, measured), now.value
    if before is None or after is None:
        return Change(before, after, None)
    beyond_noise = None
    if paired and metric.name == "recall":
        beyond_noise = abs(after - before) > paired.recall_change.reach(towards=0)
    elif then and then.low is not None and then.high is not None and then.value is not None:
        # As for separate rows, which errs towards noise. Its prices may have been other than today's.
        scale = before / then.value if then.value else 1
        beyond_noise = abs(after - before) > hypot(
            scale * then.reach(after / (scale or 1)), now.reach(before)
        )
    return Change(before, after, after - before, beyond_noise)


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
