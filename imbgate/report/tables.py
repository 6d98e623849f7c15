"""The tables that every output shares, as rows of text. The first row is the header."""

from imbgate.core.wording import figure, short
from imbgate.report.sentences import STATUS, gate_summary, signed
from imbgate.result.estimate import Estimate
from imbgate.result.overview import Overview
from imbgate.result.record import Record, Slice
from imbgate.stats.metrics import metric_named

TextRows = list[list[str]]

_MOST_SLICES = 25  # of one column
_MOST_SLICES_IN_ALL = 200


def interval(estimate: Estimate) -> str:
    if estimate.value is None:
        return estimate.reason or ""
    return f"{figure(estimate.low)} to {figure(estimate.high)}"


def metric_title(result: Record, name: str) -> str:
    """Accuracy is never shown without its baseline."""
    if name == "accuracy":
        return f"accuracy (baseline {figure(result.baseline_accuracy)})"
    return metric_named(name).title


def metric_table(result: Record) -> TextRows:
    header = ["metric", "value", "95% interval"]
    if result.base:
        header += ["base run", "change"]
    table = [header]
    for name, estimate in result.gated_method.metrics.items():
        row = [metric_title(result, name), figure(estimate.value), interval(estimate)]
        if result.base:
            change = result.base.changes[name]
            row += [figure(change.before), signed(change.change)]
        table.append(row)
    return table


def method_table(result: Record) -> TextRows:
    shown = ("recall", "precision", "f1", "accuracy")
    table = [["method", *(metric_title(result, name) for name in shown), "would pass"]]
    for name, method in result.methods.items():
        title = f"{name} (gated)" if name == result.gated else name
        estimates = (_with_interval(method.metrics[metric]) for metric in shown)
        table.append([title, *estimates, "yes" if method.would_pass else "no"])
    return table


def gate_table(overview: Overview) -> TextRows:
    rows = ([name, STATUS[gate.passed], gate_summary(gate)] for name, gate in overview.gates.items())
    return [["gate", "verdict", "result"], *rows]


def slice_tables(result: Record) -> list[tuple[TextRows, str | None]]:
    """Each column's worst slices, and a word on the rest."""
    tables = []
    for column, slices in result.slices.items():
        most = max(min(_MOST_SLICES, _MOST_SLICES_IN_ALL // len(result.slices)), 1)
        floors = (check.metric for check in result.checks if check.slice and check.slice.column == column)
        shown = list(dict.fromkeys(["recall", "precision", "f1", *filter(None, floors)]))
        entities = ["positive entities"] if result.entity else []
        titles = (metric_named(name).title for name in shown)
        header = [short(column), "rows", *entities, "caught", "false alarms", *titles, "verdict"]
        rest = f"results.json has {len(slices) - most:,} more." if len(slices) > most else None
        tables.append(([header, *(_slice_row(found, shown) for found in slices[:most])], rest))
    return tables


def _slice_row(found: Slice, metrics: list[str]) -> list[str]:
    c = found.confusion
    estimates = (_with_interval(found.metrics[name]) for name in metrics)
    entities = [] if found.positive_entities is None else [f"{found.positive_entities:,}"]
    status = "no floor" if found.judged and found.passed is None else STATUS[found.passed]
    return [
        short(found.value),
        f"{c.rows:,}",
        *entities,
        f"{c.tp:,} of {c.positives:,}",
        f"{c.fp:,}",
        *estimates,
        status,
    ]


def _with_interval(estimate: Estimate) -> str:
    if estimate.value is None:
        return "undefined"
    return f"{figure(estimate.value)} ({estimate.low:.2f}-{estimate.high:.2f})"
