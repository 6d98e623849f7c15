"""The sentences that every output shares, as plain text."""

from collections import Counter

from imbgate.core.wording import (
    amount,
    capitalised,
    count,
    figure,
    limit_figure,
    listing,
    percent,
    positive_noun,
    quoted,
    short,
)
from imbgate.methods.registry import AS_SHIPPED
from imbgate.result.overview import Overview
from imbgate.result.record import Check, Comparison, MethodResult, Record

MOST_CHECKS = 40
STATUS = {True: "PASS", False: "FAIL", None: "not judged"}

_LEVEL = 0.01  # accuracy this near the baseline is level with it


def noun(result: Record) -> str:
    return positive_noun(result.label, result.positive)


def verdict(result: Record) -> str:
    """A chosen threshold is part of the pass: the model has not passed at any other."""
    method = result.gated_method
    if not (result.passed and result.threshold_is_chosen):
        return STATUS[result.passed]
    return f"PASS at threshold {threshold(method)}"


def threshold(method: MethodResult) -> str:
    """The one to ship, or else the range of the folds' own."""
    return (
        _threshold_range(method.thresholds or [])
        if method.threshold is None
        else _short_threshold(method.threshold)
    )


def _threshold_range(thresholds: list[float | None]) -> str:
    values = [value for value in thresholds if value is not None]
    if not values:
        return "none"
    lowest, highest = _short_threshold(min(values)), _short_threshold(max(values))
    return lowest if lowest == highest else f"{lowest} to {highest}"


def _short_threshold(value: float) -> str:
    return f"{value:.4g}" if abs(value - 1) > 1e-3 else f"{value:.8g}"


def headline(result: Record) -> str:
    c = result.gated_method.confusion
    text = f"caught {c.tp:,} of {count(c.positives, noun(result))}, with {count(c.fp, 'false alarm')}"
    return f"{text} in the sample" if result.weighting else text


def weighting(result: Record) -> str | None:
    c = result.gated_method.weighted_confusion
    if c is None:
        return None
    return (
        f"Every metric is weighted {result.weighting}. That makes "
        f"{amount(c.tp)} of {amount(c.positives)} caught, with "
        f"{count(c.fp, 'false alarm')}, in {count(c.rows, 'row')}."
    )


def money(result: Record) -> str | None:
    costs = result.gated_method.costs
    if costs is None:
        return None
    return (
        f"The misses cost {amount(costs.fn)} of a possible {amount(costs.positives)}, and "
        f"the false alarms {amount(costs.fp)}."
    )


def by_class(result: Record) -> str | None:
    if not result.class_recall:
        return None
    own = (
        f"{quoted(name)} {figure(found.recall.value)} ({found.caught:,} of {found.rows:,})"
        for name, found in result.class_recall.items()
    )
    return f"Recall of each class: {listing(own, most=20)}."


def beside_headline(result: Record) -> list[str]:
    """What the headline's counts leave out."""
    return [line for line in (weighting(result), money(result), by_class(result)) if line]


def key_metrics(result: Record) -> list[str]:
    """The usual three, and those that are reported only because the spec asks for them."""
    asked = [name for name in result.gated_method.metrics if "@" in name or name == "recall_by_cost"]
    return ["recall", "precision", "f1", *asked]


def subject(result: Record) -> str:
    by = "" if result.gated == AS_SHIPPED else f" ({result.gated})"
    text = f"Judged {result.model}{by} on {count(result.test.rows, 'row')}: {result.split}."
    if result.entity:
        text += (
            f" Rows with the same {quoted(result.entity)} are one entity, and move together in the intervals."
        )
    return text


def operating_point(result: Record) -> str | None:
    method = result.gated_method
    if result.operating_point:
        return (
            f"These counts are those of {result.operating_point}, which is found on the judged rows. "
            "The verdict is about the ranking, and names no threshold to ship."
        )
    if not result.threshold_is_chosen:
        return None
    if method.threshold is None:
        return "Each fold has its own threshold; results.json lists them."
    if method.thresholds and set(method.thresholds) != {method.threshold}:
        return (
            f"Each fold was judged at a threshold tuned without it ({_threshold_range(method.thresholds)}). "
            f"The one to ship is tuned on all their scores: flag rows with score >= {method.threshold!r}."
        )
    return f"These counts hold only if the model flags rows with score >= {method.threshold!r}."


def accuracy(result: Record) -> str:
    value, baseline = result.gated_method.metrics["accuracy"].value or 0, result.baseline_accuracy
    if abs(value - baseline) <= _LEVEL:
        relation = "level with"
    elif value > baseline:
        relation = "above"
    else:
        relation = "below"
    text = (
        f"Accuracy {figure(value, baseline)} is {relation} the baseline: "
        f"always giving the commonest answer scores {figure(baseline, value)}."
    )
    counts = result.gated_method.in_the_world
    if counts.positives < counts.negatives:
        text += " That answer catches nothing."
    return text


def balance(result: Record) -> str:
    rows = sum(result.classes.values())
    positives = sum(result.classes[name] for name in result.positive)
    few, many = sorted((positives, rows - positives))
    text = (
        f"Of {count(rows, 'row')}, {positives:,} ({percent(positives / rows)}) have {quoted(result.label)} = "
        f"{listing(map(quoted, result.positive), last='or')}: an imbalance of {many / few:,.1f} to 1."
    )
    if weighted := result.gated_method.weighted_confusion:
        text += f" By weight, {percent(weighted.positives / weighted.rows)} of the judged rows are positive."
    if len(result.classes) > 2:
        others = (quoted(name) for name in result.classes if name not in result.positive)
        text += f" Counted as negative: {listing(others, most=20)}."
    commonest, most = max(result.classes.items(), key=lambda item: item[1])
    if most > 0.9 * rows:
        share = percent(most / rows)
        text += f" {quoted(commonest)} is over 90% of the rows ({share}), so accuracy alone says little."
    return text


def practice(result: Record) -> list[str]:
    """What teams ask about a rare class."""
    method, lines = result.gated_method, []
    if method.top:
        tops = (f"the top {top.share:.0%} hold {top.recall:.0%} (lift {top.lift:.1f})" for top in method.top)
        lines.append(f"Of the {noun(result)}s, by score, {listing(tops)}.")
    if method.precision_at_recall_floor is not None:
        floor, best = (
            limit_figure(float(result.settings["floors.recall"])),
            figure(method.precision_at_recall_floor),
        )
        lines.append(f"At recall {floor} or more, the best precision on these rows is {best}.")
    if costs := result.trivial_costs:
        lines.append(
            f"Mistakes cost {figure(method.metrics['cost'].value)} a row. Flagging nothing would cost "
            f"{figure(costs['flag_nothing'])}, and flagging everything {figure(costs['flag_everything'])}."
        )
    return lines


def change(result: Record) -> str | None:
    base = result.base
    if base is None:
        return result.base_absence
    return " ".join(
        [*(f"{capitalised(line)}." for line in base.model_changes), _change_of_rows(base, result)]
    )


def _change_of_rows(base: Comparison, result: Record) -> str:
    if base.why_unpaired:
        return (
            f"The base run's rows could not be paired, as {base.why_unpaired}. Part of "
            "any change may come from the rows."
        )
    if not base.same_rows and base.positives_added is None:
        return "The base run judged other rows, so part of any change may come from the rows."
    lines, rows = [], "the same rows as the base run"
    if not base.same_rows:
        added = count(base.positives_added or 0, noun(result))
        lines.append(
            f"The rows have changed since the base run: {added} added, and "
            f"{base.positives_removed:,} removed."
        )
        rows = "those that both runs judged"
    if paired := base.paired:
        low, high = (signed(end) for end in (paired.recall_change.low, paired.recall_change.high))
        lines.append(
            f"On {rows}: {count(paired.newly_missed, noun(result))} newly missed and "
            f"{paired.newly_caught:,} newly caught. Recall changed by {signed(paired.recall_change.value)} "
            f"(95% interval {low} to {high})."
        )
    return " ".join(lines)


def notes(result: Record) -> list[str]:
    """All but the base run's absence, which `change` gives."""
    lines = [note for note in result.notes if note != result.base_absence]
    if doubt := result.gated_method.calibration:
        lines.append(f"Calibration: {doubt}.")
    return lines


def checks(result: Record) -> tuple[list[Check], str | None]:
    """Failures first, and a word on any that are not shown. Slices that pass are in their own table."""
    ranked = sorted(
        result.checks, key=lambda check: (not check.failed, check.kind == "slice", check.passed is None)
    )
    shown: list[Check] = []
    hidden: Counter[bool | None] = Counter()
    for check in ranked:
        if len(shown) < MOST_CHECKS and (check.failed or check.kind != "slice"):
            shown.append(check)
        else:
            hidden[check.passed] += 1
    if not hidden:
        return shown, None
    outcomes = {False: "failed", True: "passed", None: "not judged"}
    totals = [f"{hidden[passed]:,} {word}" for passed, word in outcomes.items() if hidden[passed]]
    return shown, f"Other checks on slices: {listing(totals)}."


def gates_headline(overview: Overview) -> str:
    failed = [name for name, gate in overview.gates.items() if not gate.passed]
    of_all = count(len(overview.gates), "gate")
    return (
        f"{len(failed):,} of {of_all} failed: {listing(failed)}"
        if failed
        else f"{len(overview.gates):,} of {of_all} passed"
    )


def gate_summary(result: Record) -> str:
    """One gate's line of an overview."""
    text = f"The model {headline(result)}."
    if failed := [short(check.id) for check in result.checks if check.failed]:
        return f"{text} It fails {listing(failed, most=5)}."
    return (
        f"{text} That is at threshold {threshold(result.gated_method)}."
        if result.threshold_is_chosen
        else text
    )


def failures(result: Record | Overview) -> list[tuple[str, Check]]:
    """Each after its gate's name, if there are gates."""
    gates = (
        {f"{name}: ": gate for name, gate in result.gates.items()}
        if isinstance(result, Overview)
        else {"": result}
    )
    return [(prefix, check) for prefix, gate in gates.items() for check in gate.checks if check.failed]


def signed(value: float | None) -> str:
    if value is None:
        return ""
    return f"+{figure(value)}" if value > 0 else figure(value)
