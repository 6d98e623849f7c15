"""The summary for a terminal or a CI log. It ends with the verdict."""

from collections.abc import Sequence

from imbgate.core.wording import printable, short
from imbgate.report import sentences, tables
from imbgate.result.record import Record

_STATUS = sentences.STATUS | {None: "--  "}


def render(result: Record) -> str:
    checks, more = sentences.checks(result)
    blocks: list[Sequence[str | None]] = [
        [f"imbgate: {short(result.name)}", sentences.balance(result), sentences.subject(result)],
        [f"note: {note}" for note in sentences.notes(result)],
    ]
    if len(result.methods) > 1:
        blocks.append(_table(tables.method_table(result)))
    blocks.append(_table(tables.metric_table(result)))
    blocks.append([sentences.accuracy(result), *sentences.practice(result), sentences.change(result)])
    blocks += [[*_table(table), rest] for table, rest in tables.slice_tables(result)]
    blocks.append([*(f"{_STATUS[check.passed]}  {check.message}" for check in checks), more])
    if advice := result.advice:
        spec_lines = (f"    {line}" for line in (advice.spec or "").splitlines())
        blocks.append([f"What to try: {advice.message}", *spec_lines])
    ending = [sentences.operating_point(result), f"{sentences.verdict(result)}: {sentences.headline(result)}"]
    if result.base:
        ending += [f"The gate itself changed: {line}." for line in result.base.weakened]
    blocks.append(ending)
    return "\n\n".join("\n".join(printable(line) for line in block if line) for block in blocks if block)


def _table(table: tables.TextRows) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
