"""The summary for a terminal or a CI log. It ends with the verdict."""

from collections.abc import Sequence

from imbgate.core.wording import printable, short
from imbgate.report import sentences, tables
from imbgate.result.overview import Overview
from imbgate.result.record import Record

_STATUS = sentences.STATUS | {None: "--  "}
_Blocks = list[Sequence[str | None]]


def render(result: Record | Overview) -> str:
    blocks = _overview(result) if isinstance(result, Overview) else _gate(result)
    return "\n\n".join("\n".join(printable(line) for line in block if line) for block in blocks if any(block))


def _overview(overview: Overview) -> _Blocks:
    """The report has each gate's tables."""
    blocks: _Blocks = [[f"imbgate: {short(overview.name)}"]]
    for name, gate in overview.gates.items():
        opening = [
            f"{name}: {sentences.subject(gate)}",
            *sentences.beside_headline(gate),
            sentences.change(gate),
        ]
        blocks.append([*opening, *_checks(gate), *_advice(gate), sentences.operating_point(gate)])
    ending = f"{sentences.STATUS[overview.passed]}: {sentences.gates_headline(overview)}"
    return [*blocks, _table(tables.gate_table(overview)), [ending, *_changes(overview.weakened)]]


def _gate(result: Record) -> _Blocks:
    blocks: _Blocks = [
        [f"imbgate: {short(result.name)}", sentences.balance(result), sentences.subject(result)],
        [f"note: {note}" for note in sentences.notes(result)],
    ]
    if len(result.methods) > 1:
        blocks.append(_table(tables.method_table(result)))
    blocks.append(_table(tables.metric_table(result)))
    blocks.append([sentences.accuracy(result), *sentences.practice(result), sentences.change(result)])
    blocks += [[*_table(table), rest] for table, rest in tables.slice_tables(result)]
    ending = [
        sentences.operating_point(result),
        *sentences.beside_headline(result),
        f"{sentences.verdict(result)}: {sentences.headline(result)}",
        *_changes(result.base.weakened if result.base else []),
    ]
    return [*blocks, _checks(result), _advice(result), ending]


def _checks(result: Record) -> list[str | None]:
    checks, more = sentences.checks(result)
    return [*(f"{_STATUS[check.passed]}  {check.message}" for check in checks), more]


def _advice(result: Record) -> list[str]:
    if result.advice is None:
        return []
    spec_lines = (f"    {line}" for line in (result.advice.spec or "").splitlines())
    return [f"What to try: {result.advice.message}", *spec_lines]


def _changes(weakened: list[str]) -> list[str]:
    return [f"The gate itself changed: {line}." for line in weakened]


def _table(table: tables.TextRows) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
