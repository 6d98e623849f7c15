"""The sentences and tables that every output shares, as plain text."""

from imbgate.core.wording import count, figure, limit_figure, listing, percent, positive_noun, quoted, short
from imbgate.result.record import NO_BASE, Check, Estimate, Method, Result, Slice
from imbgate.stats.metrics import METRICS

Table = list[list[str]]  # the first row is the header

MOST_CHECKS = 40
MOST_SLICES = 25
STATUS = {True: "PASS", False: "FAIL", None: "not judged"}

_LEVEL = 0.01  # accuracy this near the baseline is level with it


def noun(result: Result) -> str:
    return positive_noun(result.label, result.positive)


def verdict(result: Result) -> str:
    """A chosen threshold is part of the pass: the model has not passed at any other."""
    method = result.gated_method
    if not (result.passed and result.threshold_is_chosen):
        return STATUS[result.passed]
    return f"PASS at threshold {threshold(method)}"


def threshold(method: Method) -> str:
    values = sorted(value for value in method.thresholds or [method.threshold] if value is not None)
    shown = [
        f"{value:.4g}" if abs(value - 1) > 1e-3 else f"{value:.8g}" for value in values[:1] + values[-1:]
    ]
    return " to ".join(dict.fromkeys(shown)) or "none"


def headline(result: Result) -> str:
    c = result.gated_method.confusion
    return f"caught {c.tp:,} of {count(c.positives, noun(result))}, with {count(c.fp, 'false alarm')}"


def subject(result: Result) -> str:
    by = "" if result.gated == "model" else f" ({result.gated})"
    return f"Judged {result.model}{by} on {count(result.test.rows, 'row')}: {result.split}."


def operating_point(result: Result) -> str | None:
    method = result.gated_method
    if not result.threshold_is_chosen:
        return None
    if method.threshold is None:
        return "Each fold has its own threshold; results.json lists them."
    return f"These counts hold only if the model flags rows with score >= {method.threshold!r}."


def accuracy(result: Result) -> str:
    value, baseline = result.gated_method.metrics["accuracy"].value or 0, result.baseline_accuracy
    relation = "level with" if abs(value - baseline) <= _LEVEL else "above" if value > baseline else "below"
    return (
        f"Accuracy {figure(value, baseline)} is {relation} the baseline: "
        f"always giving the commonest answer scores {figure(baseline, value)}."
    ) + " That answer catches nothing." * (2 * result.test.positives < result.test.rows)


def balance(result: Result) -> str:
    rows = sum(result.classes.values())
    positives = sum(result.classes[name] for name in result.positive)
    few, many = sorted((positives, rows - positives))
    text = (
        f"Of {count(rows, 'row')}, {positives:,} ({percent(positives / rows)}) have {quoted(result.label)} = "
        f"{listing(map(quoted, result.positive), last='or')}: an imbalance of {many / few:,.1f} to 1."
    )
    commonest, most = max(result.classes.items(), key=lambda item: item[1])
    if most > 0.9 * rows:
        share = percent(most / rows)
        text += f" {quoted(commonest)} is over 90% of the rows ({share}), so accuracy alone says little."
    return text


def practice(result: Result) -> list[str]:
    """What teams ask about a rare class."""
    method, lines = result.gated_method, []
    if method.top:
        tops = (f"the top {top.share:.0%} hold {top.recall:.0%} (lift {top.lift:.1f})" for top in method.top)
        lines.append(f"Of the {noun(result)}s, by score, {listing(tops)}.")
    if method.precision_at_recall_floor is not None:
        floor, best = limit_figure(result.settings["floors.recall"]), figure(method.precision_at_recall_floor)
        lines.append(f"At recall {floor} or more, the best precision on these rows is {best}.")
    if costs := result.trivial_costs:
        lines.append(
            f"Mistakes cost {figure(method.metrics['cost'].value)} a row. Flagging nothing would cost "
            f"{figure(costs['flag_nothing'])}, and flagging everything {figure(costs['flag_everything'])}."
        )
    return lines


def change(result: Result) -> str | None:
    base = result.base
    if base is None:
        return next((note for note in result.notes if note.startswith(NO_BASE)), None)
    if not base.paired:
        return "The base run judged other rows, so part of any change may come from the rows."
    paired = base.paired
    low, high = (signed(end) for end in (paired.recall_change.low, paired.recall_change.high))
    return (
        f"On the same rows as the base run: {count(paired.newly_missed, noun(result))} newly missed and "
        f"{paired.newly_caught:,} newly caught. Recall changed by {signed(paired.recall_change.value)} "
        f"(95% interval {low} to {high})."
    )


def notes(result: Result) -> list[str]:
    doubt = result.gated_method.calibration
    return [note for note in result.notes if note != change(result)] + [f"Calibration: {doubt}."] * bool(
        doubt
    )


def checks(result: Result) -> tuple[list[Check], str | None]:
    """Failures first, and a word on any that are not shown. Slices that pass are in their own table."""
    order = {False: 0, True: 1, None: 2}
    ranked = sorted(
        result.checks,
        key=lambda check: (check.passed is not False, check.id.startswith("slice."), order[check.passed]),
    )
    shown = [check for check in ranked if check.passed is False or not check.id.startswith("slice.")][
        :MOST_CHECKS
    ]
    hidden = [check for check in ranked if not any(check is other for other in shown)]
    tally = {
        word: sum(check.passed is status for check in hidden)
        for status, word in ((False, "failed"), (True, "passed"), (None, "not judged"))
    }
    return (
        shown,
        f"Other checks on slices: {listing(f'{n:,} {word}' for word, n in tally.items() if n)}."
        if hidden
        else None,
    )


def signed(value: float | None) -> str:
    return "" if value is None else ("+" if value > 0 else "") + figure(value)


def interval(estimate: Estimate) -> str:
    return (
        estimate.reason or ""
        if estimate.value is None
        else f"{figure(estimate.low)} to {figure(estimate.high)}"
    )


def with_interval(estimate: Estimate) -> str:
    return (
        "undefined"
        if estimate.value is None
        else f"{figure(estimate.value)} ({estimate.low:.2f}-{estimate.high:.2f})"
    )


def metric_table(result: Result) -> Table:
    table = [["metric", "value", "95% interval", *["base run", "change"] * (result.base is not None)]]
    for name, estimate in result.gated_method.metrics.items():
        title = METRICS[name].title + f" (baseline {figure(result.baseline_accuracy)})" * (name == "accuracy")
        table.append([title, figure(estimate.value), interval(estimate)])
        if result.base:
            table[-1] += [figure(result.base.changes[name].before), signed(result.base.changes[name].change)]
    return table


def method_table(result: Result) -> Table:
    shown = ("recall", "precision", "f1", "accuracy")
    titles = [
        METRICS[name].title + f" (baseline {figure(result.baseline_accuracy)})" * (name == "accuracy")
        for name in shown
    ]
    return [["method", *titles, "would pass"]] + [
        [
            name + " (gated)" * (name == result.gated),
            *(with_interval(method.metrics[metric]) for metric in shown),
            "yes" if method.would_pass else "no",
        ]
        for name, method in result.methods.items()
    ]


def slice_status(found: Slice) -> str:
    return STATUS[found.passed] if found.passed is not None or not found.judged else "no floor"


def slice_tables(result: Result) -> list[tuple[Table, str | None]]:
    """Each column's worst slices, and a word on the rest."""
    tables, most = [], max(min(MOST_SLICES, 200 // max(len(result.slices), 1)), 1)
    for column, slices in result.slices.items():
        table = [[short(column), "rows", "caught", "false alarms", "recall", "precision", "F1", "verdict"]]
        for found in slices[:most]:
            c = found.confusion
            estimates = (with_interval(found.metrics[name]) for name in ("recall", "precision", "f1"))
            table.append(
                [
                    short(found.value),
                    f"{c.rows:,}",
                    f"{c.tp:,} of {c.positives:,}",
                    f"{c.fp:,}",
                    *estimates,
                    slice_status(found),
                ]
            )
        tables.append(
            (table, f"results.json has {len(slices) - most:,} more." if len(slices) > most else None)
        )
    return tables
